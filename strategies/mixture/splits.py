"""Ways out of a local optimum: remove one component, and split another in two (Ueda et al., 2000)."""

import math

import numpy as np

from advgame.toolkit import Floats, Ints

from .model import Model

_MOST = 12  # pairs, which is all of them for up to four components
_HALF_MEAN = math.sqrt(2 / math.pi)  # standard deviations from a Gaussian's mean to the mean of one half


def splits(model: Model) -> Model:
    """New starts that each differ from the first start of `model` by one removal and one split."""
    variances, axes = np.linalg.eigh(model.covariances[0])
    removed, split = _pairs(model, variances[:, -1])
    # In three columns or more, two clusters that lie side by side often differ along their second axis.
    longest = [-1, -2] if variances.shape[1] > 2 else [-1]
    halves = axes * (_HALF_MEAN * np.sqrt(np.maximum(variances, 0)))[:, None, :]
    steps = np.concatenate([halves[split, :, axis] for axis in longest])
    removed, split = np.tile(removed, len(longest)), np.tile(split, len(longest))
    new, each = model.take(np.zeros(len(split), np.int64)), np.arange(len(split))
    means, weights = model.means[0, split], model.weights[0, split] / 2
    covariances = model.covariances[0, split] - steps[:, :, None] * steps[:, None, :]
    for place, side in ((removed, -1), (split, 1)):
        new.means[each, place] = means + side * steps
        new.covariances[each, place], new.weights[each, place] = covariances, weights
    new.weights[:] /= new.weights.sum(axis=1, keepdims=True)
    return new


def _pairs(model: Model, lengths: Floats) -> tuple[Ints, Ints]:
    """Components to remove, and to split. A light one near another is missed least, and a long one hides most."""
    weights = model.weights[0]
    removed, split = np.nonzero(~np.eye(len(weights), dtype=bool) & (weights > 0))
    if len(split) <= _MOST:
        return removed, split
    to_the_nearest = np.partition(model.squares(model.means[0]), 1, axis=1)[:, 1]
    costs, gains = weights * np.log1p(to_the_nearest), weights * lengths
    best = np.argsort(costs[removed] / gains[split], kind="stable")[:_MOST]
    return removed[best], split[best]
