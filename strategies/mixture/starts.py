"""Starts that outliers cannot capture: k-means++ with capped distances, then trimmed Lloyd steps."""

import numpy as np

from advgame.toolkit import Floats, Ints, allocating, helper

from .model import Model, new_model
from .scaling import spread_sample

_TRIALS = 3  # candidates for each centre, as in greedy k-means++
_LLOYD_STEPS = 3  # enough to leave a stray seed; EM does the rest
_LOOKED_AT = 256  # rows, for each axis's spread
_BINS = 2048  # one for each exponent of a float64
_PRIOR = 1e-3  # of the weight, spread over the components, so that none starts empty


@helper
def _squares(z: Floats, centre: Floats, out: Floats) -> None:
    for i in range(len(out)):
        out[i] = 0.0
    for j in range(len(z)):
        at = centre[j]
        for i in range(len(out)):
            out[i] += (z[j, i] - at) * (z[j, i] - at)


@helper
def _cap(squares: Floats, weights: Floats, amount: float, bins: Floats) -> float:
    """A power of two that at most `amount` of the weight reaches, and that is not needlessly large."""
    if amount <= 0:
        return np.inf
    top = 0
    for b in range(_BINS):
        bins[b] = 0.0
    for i in range(len(squares)):
        exponent = int(np.float64(squares[i]).view(np.int64) >> 52)
        bins[exponent] += weights[i]
        top = max(top, exponent)
    while top > 0 and bins[top] <= amount:
        amount -= bins[top]
        top -= 1
    return np.int64((top + 1) << 52).view(np.float64)


@helper
def _draw(weights: Floats, squares: Floats, cap: float, u: float) -> int:
    target = 0.0
    for i in range(len(weights)):
        target += weights[i] * min(squares[i], cap)
    target *= u
    last = 0
    for i in range(len(weights)):
        if squares[i] > 0:
            last = i
            target -= weights[i] * min(squares[i], cap)
            if target < 0:
                break
    return last


@allocating
def _start(z: Floats, weights: Floats, draws: Floats, trims: Floats, steps: Ints, model: Model) -> None:
    d, n, components = z.shape[0], z.shape[1], model.means.shape[1]
    nearest, trial, owner = np.empty(n), np.empty(n), np.empty(n, np.int64)
    bins, shift = np.empty(_BINS), np.empty((components, d))
    for s in range(len(model.means)):
        means, covariances, shares = model.means[s], model.covariances[s], model.weights[s]
        for i in range(n):
            nearest[i] = 1e300
        for k in range(components if draws.shape[2] else 0):
            # A start without Lloyd steps is a plain random one, for variety.
            greedy = k > 0 and steps[s] > 0
            cap = max(_cap(nearest, weights, trims[s], bins), 1e-200) if greedy else 1e-200
            least, chosen = np.inf, 0
            for t in range(_TRIALS if greedy else 1):
                row = _draw(weights, nearest, cap, draws[s, k, t])
                for j in range(d):
                    shift[0, j] = z[j, row]
                _squares(z, shift[0], trial)
                loss = 0.0
                for i in range(n):
                    loss += weights[i] * min(min(nearest[i], trial[i]), cap)
                if loss < least or t == 0:
                    least, chosen = loss, row
            for j in range(d):
                means[k, j] = z[j, chosen]
            _squares(z, means[k], trial)
            for i in range(n):
                nearest[i] = min(nearest[i], trial[i]) + 0.0
        for step in range(steps[s] + 1):
            for k in range(components):
                _squares(z, means[k], trial)
                for i in range(n):
                    owner[i] = max(owner[i] * (k > 0), k * (trial[i] < nearest[i]))
                    nearest[i] = min(trial[i], nearest[i] + (0.0 if k else np.inf))
                shares[k] = 0.0
                for j in range(d):
                    shift[k, j] = 0.0
            cap, total, spread = _cap(nearest, weights, trims[s], bins), 0.0, 0.0
            for i in range(n):
                if nearest[i] < cap:
                    k, w = owner[i], weights[i]
                    shares[k] += w
                    total += w
                    spread += w * nearest[i]
                    for j in range(d):
                        offset = z[j, i] - means[k, j]
                        shift[k, j] += w * offset
                        if step == steps[s]:
                            covariances[k, j, j] += w * offset * offset
            for k in range(components):
                held, prior = shares[k], _PRIOR * total / components
                for j in range(d):
                    if step == steps[s]:
                        covariances[k, j, j] = (covariances[k, j, j] + prior * spread / (total * d)) / (held + prior)
                    elif held > 0:
                        means[k, j] += shift[k, j] / held
                shares[k] = (held + prior) / ((1 + _PRIOR) * total)


def drawn(z: Floats, weights: Floats, k: int, trims: Floats, rng: np.random.Generator) -> Model:
    """A start for each share in `trims`, which is the share of the weight that it may ignore."""
    model = new_model(np.zeros((len(trims), k, z.shape[1])), 0.0, 0.0)
    steps = np.where(np.arange(len(trims)) % 3 == 2, 0, _LLOYD_STEPS)
    draws = rng.random((len(trims), k, _TRIALS))
    _start(np.array(z.T, order="C"), np.array(weights), draws, trims * weights.sum(), steps, model)
    return model


def around(z: Floats, weights: Floats, means: Floats, trim: float) -> Model:
    """One start with these means, and the weights and spreads of the points nearest to each."""
    model = new_model(means[None], 0.0, 0.0)
    amounts, steps = np.full(1, trim * weights.sum()), np.zeros(1, np.int64)
    _start(np.array(z.T, order="C"), np.array(weights), np.empty((1, 1, 0)), amounts, steps, model)
    return model


def from_subsets(z: Floats, weights: Floats, k: int, number: int, rng: np.random.Generator) -> Model:
    """Starts whose components each have the mean and covariance of d + 1 random rows, as in R's tclust.

    They assume nothing of the clusters' shape, so they find long thin ones that k-means would cut across.
    """
    below = np.cumsum(weights)
    draws = rng.random((number, k, z.shape[1] + 1)) * below[-1]
    rows = z[np.searchsorted(below, draws, side="right").clip(max=len(z) - 1)]
    means = rows.mean(axis=2)
    offsets = rows - means[:, :, None]
    return new_model(means, offsets.swapaxes(2, 3) @ offsets / rows.shape[2], 1 / k)


def joined(*models: Model) -> Model:
    return Model(*map(np.concatenate, zip(*models)))


def stretched(z: Floats, weights: Floats, k: int, trims: Floats, rng: np.random.Generator) -> Model:
    """Starts for whitened rows, drawn with each axis stretched by the data's spread along it.

    Whitening makes every direction as loud as the few in which clusters differ, and this turns those up again.
    """
    few = z[spread_sample(len(z), weights, _LOOKED_AT, rng)]
    low, high = np.sort(few, axis=0)[[_LOOKED_AT // 8, -_LOOKED_AT // 8]]
    stretch = np.maximum((high - low) / max((high - low).max(), 1e-300), 1e-3)
    model = drawn(z * stretch, weights, k, trims, rng)
    return new_model(model.means / stretch, model.covariances / np.outer(stretch, stretch), model.weights)
