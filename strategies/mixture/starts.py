"""Starts that outliers cannot capture: k-means++ with capped distances, then trimmed Lloyd steps."""

from typing import NamedTuple

import numpy as np

from advgame.toolkit import Floats, Ints, borrowed, helper, inlined, kernel

from .model import Model, new_model
from .scaling import spread_sample
from .sweep import aligned_zeros

_TRIALS = 3  # candidates for each centre, as in greedy k-means++
_LLOYD_STEPS = 3  # enough to leave a stray seed; EM does the rest
_SETTLED = 0.01  # of the sum of squares: a Lloyd step that gains less is the last
_LOOKED_AT = 256  # rows, for each axis's spread
_EXPONENTS = 2047  # of a float64, whose last is infinity's
_RUN = 64  # points that a draw can skip at once
_PRIOR = 1e-3  # of the weight, spread over the components, so that none starts empty
_FAR, _NEAR = 1e300, 1e-200  # squared distances that are beyond, and within, any real one


class _Points(NamedTuple):
    """Each array has an entry for each point. `z` has a row of them for each column."""

    z: Floats
    weights: Floats
    nearest: Floats  # the squared distance from the nearest centre
    owners: Floats  # that centre's number
    work: Floats


@helper
def _squares(z: Floats, centre: Floats, stretch: Floats, out: Floats) -> None:
    for i in range(len(out)):
        out[i] = 0.0
    for j in range(len(z)):
        at, factor = centre[j], stretch[j] * stretch[j]
        for i in range(len(out)):
            out[i] += factor * (z[j, i] - at) * (z[j, i] - at)


@helper
def _cap(squares: Floats, weights: Floats, amount: float) -> float:
    """The least power of two that at most `amount` of the weight reaches, by bisection on its exponent."""
    low, high = 0, _EXPONENTS
    while amount > 0 and high - low > 1:
        middle = (low + high) // 2
        cap, beyond = np.int64(middle << 52).view(np.float64), 0.0
        for i in range(len(squares)):
            beyond += weights[i] * (squares[i] >= cap)
        low, high = (middle, high) if beyond > amount else (low, middle)
    return max(np.int64(high << 52).view(np.float64), _NEAR)


@helper
def _draw(odds: Floats, target: float) -> int:
    """The point at which the running sum of the `odds` passes the `target`."""
    start = 0
    while start + _RUN < len(odds):
        run = 0.0
        for i in range(np.uint64(start), np.uint64(start + _RUN)):
            run += odds[i]
        if run > target:
            break
        start, target = start + _RUN, target - run
    for i in range(start, len(odds)):
        target -= odds[i]
        if target < 0:
            return i
    return len(odds) - 1


@inlined
def _seed(points: _Points, draws: Floats, stretch: Floats, amount: float, greedy: bool, means: Floats) -> None:
    """Choose the `means` by k-means++ if it is `greedy`, and else at random."""
    z, weights, nearest, odds, trial = points
    for i in range(len(nearest)):
        nearest[i] = _FAR
    for k in range(len(means)):
        is_greedy = greedy and k > 0
        cap, total = _cap(nearest, weights, amount) if is_greedy else _NEAR, 0.0
        for i in range(len(odds)):
            odds[i] = weights[i] * min(nearest[i], cap)
            total += odds[i]
        least, chosen = np.inf, _draw(odds, total * draws[k, 0])
        for t in range(_TRIALS if is_greedy else 0):
            row, loss = _draw(odds, total * draws[k, t]), 0.0
            for j in range(len(z)):
                means[k, j] = z[j, row]
            _squares(z, means[k], stretch, trial)
            for i in range(len(odds)):
                loss += min(odds[i], weights[i] * trial[i])
            if loss < least:
                least, chosen = loss, row
        for j in range(len(z)):
            means[k, j] = z[j, chosen]
        _squares(z, means[k], stretch, trial)
        for i in range(len(nearest)):
            nearest[i] = min(nearest[i], trial[i]) + 0.0  # the sum avoids a masked store, which is slow


@inlined
def _assign(points: _Points, means: Floats, stretch: Floats) -> None:
    z, _, nearest, owners, trial = points
    for k in range(len(means)):
        _squares(z, means[k], stretch, trial)
        reset = 0.0 if k else np.inf
        for i in range(len(nearest)):
            owners[i] = max(owners[i] * (k > 0), k * (trial[i] < nearest[i]))
            nearest[i] = min(trial[i], nearest[i] + reset)


@inlined
def _lloyd(points: _Points, stretch: Floats, amount: float, moves: bool, model: Model, s: int) -> bool:
    """Give start `s` the weights and spreads of the points nearest to its means; and if it `moves`, their means.

    Have the means settled?
    """
    z, weights, nearest, owners, own = points
    means, (components, d) = model.means[s], model.means.shape[1:]
    _assign(points, means, stretch)
    cap, total, spread = _cap(nearest, weights, amount), 0.0, 0.0
    for i in range(len(own)):
        kept = weights[i] * (nearest[i] < cap)
        total += kept
        spread += kept * nearest[i]
    prior, gain = _PRIOR * total / components, 0.0
    for k in range(components):
        held = 0.0
        for i in range(len(own)):
            own[i] = weights[i] * ((nearest[i] < cap) & (owners[i] == k))
            held += own[i]
        for j in range(d):
            at, first, second = means[k, j], 0.0, 0.0
            for i in range(len(own)):
                first += own[i] * (z[j, i] - at)
                second += own[i] * (z[j, i] - at) * (z[j, i] - at)
            pooled = spread / (total * d * stretch[j] * stretch[j])
            model.covariances[s, k, j, j] = (second + prior * pooled) / (held + prior)
            shift = first / held if moves and held > 0 else 0.0
            means[k, j] += shift
            gain += first * shift * stretch[j] * stretch[j]
        model.weights[s, k] = (held + prior) / ((1 + _PRIOR) * total)
    return gain <= _SETTLED * spread


@kernel
def _start(points: _Points, draws: Floats, stretches: Floats, amounts: Floats, steps: Ints, model: Model) -> None:
    """Without `draws`, it keeps the model's means as the seeds."""
    points, draws, stretches, model = borrowed((points, draws, stretches, model))
    for s in range(len(model.means)):
        if len(draws):  # a start without Lloyd steps is a plain random one, for variety
            _seed(points, draws[s], stretches[s], amounts[s], steps[s] > 0, model.means[s])
        for step in range(steps[s] + 1):
            if _lloyd(points, stretches[s], amounts[s], step < steps[s], model, s):
                break


def _points(z: Floats, weights: Floats) -> _Points:
    return _Points(np.array(z.T, order="C"), np.array(weights), *aligned_zeros(3, len(z)))


def drawn(z: Floats, weights: Floats, k: int, trims: Floats, stretched: int, rng: np.random.Generator) -> Model:
    """A start for each share in `trims`, which is the share of the weight that it may ignore.

    The last `stretched` of them measure distances with each axis stretched by the data's spread along it.
    Whitening makes every direction as wide as the few in which clusters differ, and this restores those few.
    """
    number, d = len(trims), z.shape[1]
    model, stretches = new_model(np.zeros((number, k, d)), 0.0, 0.0), np.ones((number, d))
    if stretched:
        stretches[-stretched:] = _spreads(z, weights, rng)
    steps = np.full(number, _LLOYD_STEPS)
    steps[2::3] = 0
    _start(_points(z, weights), rng.random((number, k, _TRIALS)), stretches, trims * weights.sum(), steps, model)
    return model


def _spreads(z: Floats, weights: Floats, rng: np.random.Generator) -> Floats:
    """The range of the middle three quarters of each column, as a share of the widest."""
    few = np.sort(z.T.take(spread_sample(len(z), weights, _LOOKED_AT, rng), axis=1))
    ranges = few[:, -_LOOKED_AT // 8] - few[:, _LOOKED_AT // 8]
    return np.asarray(np.maximum(ranges / max(ranges.max(), _NEAR), 1e-3))


def around(z: Floats, weights: Floats, means: Floats, trim: float) -> Model:
    """One start with these means, and the weights and spreads of the points nearest to each."""
    model = new_model(means[None], 0.0, 0.0)
    amounts, steps = np.full(1, trim * weights.sum()), np.zeros(1, np.int64)
    _start(_points(z, weights), np.empty((0, 0, 0)), np.ones((1, z.shape[1])), amounts, steps, model)
    return model


def from_subsets(z: Floats, weights: Floats, k: int, number: int, rng: np.random.Generator) -> Model:
    """Starts whose components each have the mean and covariance of d + 1 random rows, as in R's tclust.

    They assume nothing of the clusters' shape, so they find long thin ones that k-means would cut across.
    """
    below = np.cumsum(weights)
    draws = rng.random((number, k, z.shape[1] + 1)) * below[-1]
    rows = z.take(below.searchsorted(draws, side="right"), axis=0, mode="clip")
    means = rows.sum(axis=2) / rows.shape[2]
    offsets = rows - means[:, :, None]
    return new_model(means, offsets.swapaxes(2, 3) @ offsets / rows.shape[2], 1 / k)


def joined(*models: Model) -> Model:
    return Model(*map(np.concatenate, zip(*models)))
