"""For `nearest-world`: a mean that planted points have dragged goes back to its cluster's median.

Planted points can stretch a cluster, and in that shape they would look ordinary. So distances are in the shape of
the other clusters, except where the cluster is thinner than they are.
"""

import math

import numpy as np

from advgame.toolkit import Floats

from ...mixture.model import Model

# Standard deviations that a mean may be off its median, as in many a skewed real cluster. It is divided by the
# root of the number of columns, since in more of them a drag hides better, and a median is nearly as precise.
_LEEWAY = 0.3
_NEAR = 0.4  # of a typical point's distance; nearer ones pull no harder, or the median would snap to a spike
_STEPS = 12  # of Weiszfeld's, after which the median moves by far less than the leeway
_SETTLED = 0.01  # of that distance: a shorter step is far less than the leeway too
_QUARTILE = 0.6745  # standard deviations from a Gaussian's median
_TINY = 1e-12  # so that a cluster without spread, or without others, divides nothing by zero


def restore_medians(model: Model, z: Floats, weights: Floats, reach: float) -> None:
    """Move the first start's means, in place.

    Trimmed points count too, up to the squared distance `reach`, since trimming may have taken the true ones.
    """
    squares = model.squares(z)
    owners = (model.heights()[0] - 0.5 * squares).argmax(axis=1)
    shapes = model.weights[0][:, None, None] * model.covariances[0]
    for k, mean in enumerate(model.means[0]):
        mine = (owners == k) & (squares[:, k] < reach)
        if not mine.any():
            continue
        offsets = z[mine] - mean
        root = _axes(offsets, weights[mine], np.delete(shapes, k, axis=0).sum(axis=0))
        y = offsets @ np.linalg.inv(root).T
        median = _spatial_median(y, weights[mine])
        # Planted points stretch a cluster where they pull, and along one line the plain median gives way least.
        median[-1] = _quantile(y[:, -1], weights[mine], 0.5)
        if _is_off(median, y, weights[mine]):
            mean += root @ median


def _axes(points: Floats, weights: Floats, others: Floats) -> Floats:
    """The unit steps to measure a cluster in, as columns. The last is where it is longest against the `others`."""
    d = len(others)
    root = np.linalg.cholesky(others + _TINY * (1 + others.trace()) * np.eye(d))
    y = (points - weights @ points / weights.sum()) @ np.linalg.inv(root).T
    variances, axes = np.linalg.eigh((y.T * weights) @ y)
    variances = variances.clip(_TINY * (1 + variances[-1]))
    thinness = np.minimum(variances / variances[(d - 1) // 2], 1)
    return np.asarray(root @ axes * np.sqrt(thinness))


def _spatial_median(y: Floats, weights: Floats) -> Floats:
    near = _NEAR * _quantile(np.linalg.norm(y, axis=1), weights, 0.5) + _TINY
    point, columns = np.zeros(y.shape[1]), np.ascontiguousarray(y.T)
    for _ in range(_STEPS):
        offsets = columns - point[:, None]
        pulls = weights / np.maximum(np.sqrt(np.add.reduce(offsets * offsets)), near)
        step = offsets @ pulls / pulls.sum()
        point += step
        if step @ step < (_SETTLED * near) ** 2:
            break
    return point


def _is_off(median: Floats, y: Floats, weights: Floats) -> bool:
    """Whether the mean, which is the origin, is farther from `median` than the leeway."""
    gap = float(np.linalg.norm(median))
    along = y @ median / (gap + _TINY)
    # The spread is measured on the side away from the mean, which is the clean one.
    sigma = (_quantile(along, weights, 0.75) - _quantile(along, weights, 0.5)) / _QUARTILE
    return gap > _LEEWAY / math.sqrt(len(median)) * sigma


def _quantile(values: Floats, weights: Floats, level: float) -> float:
    """Half way between two values, if the level falls between their weights."""
    order = np.argsort(values)
    below = np.cumsum(weights[order]) / weights.sum()
    low, high = values[order[below.searchsorted((level - _TINY, level + _TINY))]]
    return float(low + high) / 2
