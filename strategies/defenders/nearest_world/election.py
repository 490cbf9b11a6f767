"""For `nearest-world`: the points elect a world, and each has one vote.

A likelihood lets a few points outweigh all the others, since a spike gains without bound. Clipping each
point's log ratio is Huber's (1965) robust test, and playing it between all pairs is close to the
rho-estimator of Baraud, Birgé and Sart (2017).
"""

import numpy as np

from advgame.toolkit import Floats, kernel

from ...mixture.loop import Fits
from ...mixture.rows import Sample

_WHOLE_VOTE = 0.6  # nats, or odds of about 2 to 1; a point that prefers a world by less casts that part of a vote
_SWING = 2.0  # votes that a changed point is worth: it leaves one side and joins the other
_LEAST_SIZE = 2.0  # times m; no defender can keep a smaller cluster, so nothing is lost by doubting one


def standings(batches: list[Fits], sample: Sample, eta: float, doubts: Floats | float) -> Floats:
    """Each world's worst result against any other, as a share of the vote. They are numbered through the batches.

    Each world's `doubts` are a share of the points that count against it, as do those that its clusters lack.
    """
    sizes = np.concatenate([fits.model.weights for fits in batches]) * (1 - eta)
    doubts = doubts + np.maximum(_LEAST_SIZE * eta - sizes, 0).sum(axis=1)
    leads = _leads(_scores(batches, len(sample.z)), sample.weights / sample.blocks.total)
    leads -= _SWING * np.subtract.outer(doubts, doubts)
    np.fill_diagonal(leads, np.inf)
    return np.asarray(leads.min(axis=1))


def _scores(batches: list[Fits], points: int) -> Floats:
    """Each world's log density at each point. A point that every world trims has the same in all, and so abstains."""
    scores = np.concatenate([fits.scores.reshape(fits.model.starts, -1)[:, :points] for fits in batches])
    return np.asarray(np.maximum(scores, min(fits.state.cutoffs.min() for fits in batches)))


def _leads(scores: Floats, shares: Floats) -> Floats:
    """The share of the vote by which each world leads each other."""
    leads = np.zeros((len(scores), len(scores)))
    _count(scores, shares, leads)
    return leads


@kernel
def _count(scores: Floats, shares: Floats, leads: Floats) -> None:
    for world in range(len(scores)):
        for other in range(world):
            lead = 0.0
            for i in range(len(shares)):
                lead += shares[i] * min(max(scores[world, i] - scores[other, i], -_WHOLE_VOTE), _WHOLE_VOTE)
            leads[world, other], leads[other, world] = lead / _WHOLE_VOTE, -lead / _WHOLE_VOTE
