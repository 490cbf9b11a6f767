"""For `nearest-world`: the points elect a world, and each has one vote.

A likelihood lets a few points outweigh all the others, since a spike gains without bound. Clipping each
point's log ratio is Huber's (1965) robust test, and playing it between all pairs is close to the
rho-estimator of Baraud, Birgé and Sart (2017).
"""

import numpy as np

from advgame.toolkit import Floats

from ...mixture.loop import Fits
from ...mixture.rows import Sample

_WHOLE_VOTE = 0.6  # nats, or odds of about 2 to 1; a point that prefers a world by less casts that part of a vote
_SWING = 2.0  # votes that a changed point is worth: it leaves one side and joins the other
_LEAST_SIZE = 2.0  # times m; no defender can keep a smaller cluster, so nothing is lost by doubting one


def elected(batches: list[Fits], sample: Sample, eta: float, doubts: Floats | float = 0.0) -> int:
    """The world whose worst defeat by any other is the mildest, numbered through the batches.

    Each world's `doubts` are a share of the points that count against it, as do those that its clusters lack.
    """
    sizes = np.concatenate([fits.model.weights for fits in batches]) * (1 - eta)
    doubts = doubts + np.maximum(_LEAST_SIZE * eta - sizes, 0).sum(axis=1)
    leads = _leads(_scores(batches, len(sample.z)), sample.weights / sample.blocks.total)
    leads -= _SWING * np.subtract.outer(doubts, doubts)
    return int(leads.min(axis=1).argmax())


def _scores(batches: list[Fits], points: int) -> Floats:
    """Each world's log density at each point. A point that every world trims has the same in all, and so abstains."""
    scores = np.concatenate([fits.scores.reshape(fits.model.starts, -1)[:, :points] for fits in batches])
    return np.asarray(np.maximum(scores, min(fits.state.cutoffs.min() for fits in batches)))


def _leads(scores: Floats, shares: Floats) -> Floats:
    """The share of the vote by which each world leads each other."""
    votes, leads = scores / _WHOLE_VOTE, np.zeros((len(scores), len(scores)))
    for world in range(1, len(scores)):
        margins = votes[world] - votes[:world]
        leads[world, :world] = margins.clip(-1, 1, out=margins) @ shares
    return leads - leads.T
