"""The centre of a cluster that a richer fit divides into parts, some of which may be planted."""

from itertools import product

import numpy as np

from advgame.arrays import Bools, Floats

from . import loop, starts
from .density import log_joint
from .frame import Frame
from .median import guarded_centre, thinned, weighted_median

_MOST_ROWS = 400
_MOST_PARTS = 4
_STARTS = 4
_LEAN = 0.6  # at most this many of the tighter side's standard deviations, from the median towards it
_TIGHT = 8  # a group this many times narrower is a spike, whose shape says nothing of directions


def centre_by_parts(
    z: Floats, weights: Floats, guess: Floats, anchors: Floats, rng: np.random.Generator
) -> Floats:
    """Improve on a guess, unless one Gaussian fits the points as well as several.

    Parts are peeled off for as long as a majority is left. That core has the shape that planted points have
    bent least. It may still be the wrong majority, so the centre moves from it towards what was peeled
    off, about as far as the median of all the points.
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
    own = weights * np.exp(joint[:, core] - np.logaddexp.reduce(joint, axis=1)[:, None]).sum(axis=1)
    held = own > 1e-3 * weights
    if held.sum() > 3:
        centre = guarded_centre(z[held], own[held] * size, anchors, core.sum() > 1)[0]

    longest, best = 0.0, centre
    for group in peeled:
        target, shape = _merged(parts[group])
        line = target - centre
        # A slanted projection overstates the step, so of a few estimates of the right one, take that which
        # ends nearest the tighter side.
        normals = [_normal(line, metric) for metric in (covariance, shape, _merged(parts[core | group])[1])]
        own, other = (float(np.sqrt(normals[2] @ side @ normals[2])) for side in (covariance, shape))
        steps = [weighted_median((z - centre) @ normal, weights) for normal in normals]
        thin = other < own / _TIGHT or parts[group, -1, 0].sum() < 0.3
        step = min(steps[0], steps[2], key=abs) if own < other or thin else max(steps[1:])
        # The median errs on the side of the wide group if that is planted, and little if the tight one is.
        step += _LEAN * min(own, other) * (own - other) / (max(own, other) + 1e-300)
        step = float(np.clip(step, 0, 1))
        if (length := step**2 * (line @ np.linalg.solve(covariance, line))) > longest:
            longest, best = length, centre + step * line
    # Between this answer and the guess, the points vote.
    vote = weighted_median((z - best) @ _normal(guess - best, covariance), weights)
    return best + (guess - best) * np.clip(vote, 0, 0.5)


def _normal(line: Floats, covariance: Floats) -> Floats:
    """The projection that best tells the ends of a line apart, and puts them 1 apart."""
    normal = np.linalg.solve(covariance, line)
    return normal / (line @ normal + 1e-300)


def _majority(parts: Floats, among: Bools) -> Bools | None:
    """The larger side of the split that is most like two Gaussians, if it holds half of all the points."""
    sides = [among & side for side in product((True, False), repeat=len(parts))]
    sides = [side for side in sides if (among & ~side).any() and parts[side, -1, 0].sum() > 0.499]
    return max(
        sides, key=lambda side: _likelihood(parts[side]) + _likelihood(parts[among & ~side]), default=None
    )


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
    data = Frame(np.arange(d), np.zeros(d), np.ones(d), np.eye(d)).blocks(z, weights)
    method = loop.Method(floor=max(2e-3 * np.median(((z - guess) ** 2).sum(axis=1)) / d, 1e-12))
    price = 0.5 * (d + 1) * (d + 2) + 3  # of one more part: 1 for each parameter, and a margin
    best = starts.of_groups(z, weights[None])
    score = loop.run(data, best, method, 1, 0.0).objective[0] * total - price
    # Two parts also start from a cut across the line from the guess to the mean.
    along = (z - guess) @ (best[0, 0, d + 1 : -1].T @ best[0, 0, d + 1 : -1] @ (best[0, 0, 0] - guess))
    beyond = along > along.max() / 4
    for k in range(2, min(_MOST_PARTS, len(z)) + 1):
        model = starts.drawn(z, weights, k, np.zeros(_STARTS + k - 2), rng)
        if k == 2 and beyond.any():
            model = np.concatenate([model, starts.of_groups(z, weights * [beyond, ~beyond])])
        objectives = loop.run(data, model, method, 16, 2e-3).objective
        found = objectives.max() * total - k * price
        if found > score:
            best, score = model[[objectives.argmax()]], found
        elif k > 2 or found < score - price / 2:
            break
    return best[0, best[0, :, -1, 0] > 1e-6]
