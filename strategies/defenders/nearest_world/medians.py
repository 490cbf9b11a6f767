"""For `nearest-world`: a mean that planted points have dragged goes back to its cluster's median.

Planted points drag a mean along the line to their own, and along that line the median is the best that any
estimate can promise.
"""

import numpy as np

from advgame.toolkit import Floats

from ...mixture.model import Model

_REACH = 100  # squared standard deviations, plus four for each column; farther points have dragged nothing
_LEEWAY = 0.2  # standard deviations that a mean may stay off its median, as in any skewed real cluster
_DIRECTIONS = 2  # a budget that is split among more drags too little along each
_SEEDS, _STEPS = 16, 6  # of 2-means; a third of the cluster is found from nearly any seed, in a few steps
_QUARTILE = 0.67  # standard deviations from a Gaussian's median


def towards_medians(model: Model, z: Floats, weights: Floats) -> None:
    """Move the first start's means, in place. Trimmed points count too, since trimming may have taken the true ones."""
    squares, d = model.squares(z), z.shape[1]
    owners = (model.heights()[0] - 0.5 * squares).argmax(axis=1)
    for k, (mean, whitener) in enumerate(zip(model.means[0], model.whiteners[0])):
        mine = (owners == k) & (squares[:, k] < _REACH + 4 * d)
        if np.count_nonzero(mine) > 2:
            mean += np.linalg.solve(
                whitener, _shift((z[mine] - mean) @ whitener.T, weights[mine] / weights[mine].sum())
            )


def _shift(y: Floats, shares: Floats) -> Floats:
    """From the origin towards the median of these whitened points, along the splits where it is farthest off."""
    shift = np.zeros(y.shape[1])
    for _ in range(min(_DIRECTIONS, y.shape[1])):
        directions = _splits(y, shares)
        along = y @ directions.T
        low, median, high = _quartiles(along, shares)
        j = np.abs(median).argmax()
        # The spread is measured on the side away from the mean, which is the clean one.
        spread = (high[j] - median[j] if median[j] > 0 else median[j] - low[j]) / _QUARTILE
        step = abs(median[j]) - _LEEWAY * min(spread, 1)
        if step <= 0:
            break
        shift += np.sign(median[j]) * step * directions[j]
        y = y - np.outer(along[:, j], directions[j])  # or a slanted direction would see the same points again
    return shift


def _splits(y: Floats, shares: Floats) -> Floats:
    """The direction of the points' mean, and those along which 2-means divides them."""
    y = y / np.maximum(
        np.linalg.norm(y, axis=1, keepdims=True) / (4 + y.shape[1] ** 0.5), 1
    )  # far points pull no harder
    mean = shares @ y
    offsets = y - mean
    directions = _unit(np.vstack([mean, offsets[np.linspace(0, len(y) - 1, _SEEDS).astype(int)]]))
    to_the_mean, bars = directions[:1], np.full(len(directions), 0.5)
    for _ in range(_STEPS):
        beyond = (directions @ offsets.T > bars[:, None]) * shares
        share, pull = beyond.sum(axis=1).clip(1e-9, 1 - 1e-9), beyond @ offsets
        directions = _unit(pull)
        bars = np.linalg.norm(pull, axis=1) * (1 / share - 1 / (1 - share)) / 2  # half way between the two means
    return np.vstack([to_the_mean, directions])


def _quartiles(values: Floats, shares: Floats) -> list[Floats]:
    order, columns = np.argsort(values, axis=0), np.arange(values.shape[1])
    below = np.cumsum(shares[order], axis=0)
    return [values[order[(below < level - 1e-9).sum(axis=0), columns], columns] for level in (0.25, 0.5, 0.75)]


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-300))
