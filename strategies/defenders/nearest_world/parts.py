"""The centre of a cluster that a richer fit divides into parts, some of which may be planted."""

from itertools import product

import numpy as np

from advgame.toolkit import Bools, Floats

from ...mixture import loop, starts
from ...mixture.scaling import Scaling
from .median import guarded_centre, thinned, weighted_median
from .packed import log_joint, of_groups, packed, run

_MOST_ROWS = 400
_MOST_PARTS = 4
_STARTS = 4
_LEAN = 0.6  # at most this many of the tighter side's standard deviations, from the median towards it
_SPIKE = 12  # times narrower than the core, past which even a large group is dropped
_RIVAL = 0.4  # the share at which a group could be most of the true cluster


def centre_by_parts(z: Floats, weights: Floats, guess: Floats, anchors: Floats, rng: np.random.Generator) -> Floats:
    """Improve on a guess, unless one Gaussian fits the points as well as several.

    Parts are peeled off for as long as a majority is left. That core has the shape that planted points have
    bent least. A group far thinner than it is no piece of the same Gaussian, and is dropped. Against any
    other, the core may be the wrong majority, so the centre moves from it to about the median.
    """
    size = min(weights.sum(), _MOST_ROWS)
    z, weights = thinned(z, weights / weights.sum(), _MOST_ROWS)
    parts = _richer_fit(z, weights * size, guess, rng)
    if len(parts) < 2:
        return guess
    core, peeled = np.ones(len(parts), bool), []
    while (major := _majority(parts, core)) is not None:
        peeled.append(core & ~major)
        core = major
    centre, covariance = _merged(parts[core])
    joint = log_joint(parts, z)
    held = weights[:, None] * np.exp(joint - np.logaddexp.reduce(joint, axis=1)[:, None])
    inner = held[:, core].sum(axis=1)
    if (mine := inner > 1e-3 * weights).sum() > 3:
        centre = guarded_centre(z[mine], inner[mine] * size, anchors, core.sum() > 1)[0]

    rivals = [group for group in peeled if not _thin(parts[group], parts[core])]
    weights = held[:, np.any([core, *rivals], axis=0)].sum(axis=1)
    weights /= weights.sum()
    steps = [_step(z - centre, weights, centre, parts[core], parts[group]) for group in rivals]
    centre = centre + max(steps, key=lambda step: step @ np.linalg.solve(covariance, step), default=0)
    # Between this answer and the guess, the points vote.
    vote = weighted_median((z - centre) @ _normal(guess - centre, covariance), weights)
    return centre + (guess - centre) * np.clip(vote, 0, 0.5)


def _thin(group: Floats, core: Floats) -> bool:
    """Whether the group is far narrower than each part of the core, across the line between them.

    Along that line, a piece of the true cluster is narrow too, beside a core of widely planted points.
    """
    mean, shape = _merged(group)
    d, factor = len(mean), _SPIKE if group[:, -1, 0].sum() > _RIVAL else _SPIKE / 2
    across = np.linalg.svd((mean - _merged(core)[0])[None])[2][1:]
    rivals = core[core[:, -1, 0] > 0.08, 1 : d + 1]
    return d > 1 and bool(np.linalg.eigvalsh(across @ (factor**2 * shape - rivals) @ across.T)[:, 0].max() < 0)


def _step(offsets: Floats, weights: Floats, centre: Floats, core: Floats, group: Floats) -> Floats:
    """From the core's centre towards a group: to the median, leaning to the tighter of the two."""
    (target, shape), covariance = _merged(group), _merged(core)[1]
    line = target - centre
    normals = [_normal(line, metric) for metric in (covariance, _merged(np.concatenate([core, group]))[1])]
    medians = [weighted_median(offsets @ normal, weights) for normal in normals]
    own, other = (float(np.sqrt(normals[1] @ side @ normals[1])) for side in (covariance, shape))
    # A wide core beside a tight group of about its size may be planted points and the cluster's fringe.
    doubtful = other < own and group[:, -1, 0].sum() > _RIVAL
    # Otherwise take the shorter of two estimates, since a slanted projection overstates the step.
    step = medians[1] if doubtful else min(medians, key=abs)
    if doubtful or own < other:
        step += _LEAN * min(own, other) * (own - other) / max(own, other)
    elif own > 4 * other:
        step -= _LEAN * own / 3
    return line * np.clip(step, 0, 1)


def _normal(line: Floats, covariance: Floats) -> Floats:
    """The projection that best tells the ends of a line apart, and puts them 1 apart."""
    normal = np.linalg.solve(covariance, line)
    return normal / (line @ normal + 1e-300)


def _majority(parts: Floats, among: Bools) -> Bools | None:
    """The larger side of the split that is most like two Gaussians, if it holds half of all the points."""
    sides = [among & side for side in product((True, False), repeat=len(parts))]
    sides = [side for side in sides if (among & ~side).any() and parts[side, -1, 0].sum() > 0.499]
    return max(sides, key=lambda side: _likelihood(parts[side]) + _likelihood(parts[among & ~side]), default=None)


def _likelihood(parts: Floats) -> float:
    """What one Gaussian over these parts adds to the mean log likelihood, up to a constant."""
    share = parts[:, -1, 0].sum()
    return float(share * (np.log(share) - 0.5 * np.linalg.slogdet(_merged(parts)[1])[1]))


def _merged(parts: Floats) -> tuple[Floats, Floats]:
    shares = parts[:, -1, 0] / parts[:, -1, 0].sum()
    mean = shares @ parts[:, 0]
    offsets = parts[:, 0] - mean
    return mean, np.tensordot(shares, parts[:, 1 : len(mean) + 1], 1) + (offsets.T * shares) @ offsets


def _richer_fit(z: Floats, weights: Floats, guess: Floats, rng: np.random.Generator) -> Floats:
    """The mixture of a few parts that has the best penalised likelihood."""
    d, total = z.shape[1], weights.sum()
    data = Scaling(np.arange(d), np.zeros(d), np.ones(d), np.eye(d)).blocks(z, weights)
    method = loop.Method(floor=max(5e-4 * np.median(((z - guess) ** 2).sum(axis=1)) / d, 1e-12))
    price = 0.5 * (d + 1) * (d + 2) + 3  # of one more part: 1 for each parameter, and a margin
    best = of_groups(z, weights[None])
    score = run(data, best, method, 1, 0.0).objective[0] * total - price
    # Two parts also start from a cut across the line from the guess to the mean.
    along = (z - guess) @ (best[0, 0, d + 1 : -1].T @ best[0, 0, d + 1 : -1] @ (best[0, 0, 0] - guess))
    beyond = along > along.max() / 4
    for k in range(2, min(_MOST_PARTS, len(z)) + 1):
        model = packed(starts.drawn(z, weights, k, np.zeros(_STARTS + k - 2), rng))
        if k == 2 and beyond.any():
            model = np.concatenate([model, of_groups(z, weights * [beyond, ~beyond])])
        objectives = run(data, model, method, 16, 2e-3).objective
        found = objectives.max() * total - k * price
        if found > score:
            best, score = model[[objectives.argmax()]], found
        elif k > 2 or found < score - price / 2:
            break
    return best[0, best[0, :, -1, 0] > 1e-6]
