"""For `nearest-world`: a mean that planted points have dragged goes back to its cluster's median.

Planted points can stretch a cluster, and in that shape they would look ordinary. So distances are in the shape of
the other clusters, except where the cluster is thinner than they are.
"""

import math

import numpy as np

from advgame.toolkit import Floats

from ...mixture.algebra import eigen, solve, squared_lengths, whitener
from ...mixture.model import Model

# Standard deviations that a mean may be off its median, as in many a skewed real cluster. It is divided by the
# root of the number of columns, since in more of them a drag hides better, and a median is nearly as precise.
_LEEWAY = 0.3
_THIN_LEEWAY = 0.4  # likewise along the most skewed direction, where chance alone leaves a larger gap
_THIN = 0.8  # of the others' spread; along a wider direction, the spatial median has done all that is safe
_SKEW_COLUMNS = 12  # with more, a cluster's third moments are too many to estimate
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
    shapes, columns = model.weights[0][:, None, None] * model.covariances[0], np.ascontiguousarray(z.T)
    for k, mean in enumerate(model.means[0]):
        mine = (owners == k) & (squares[:, k] < reach)
        if mine.any():
            offsets, shares = columns.compress(mine, axis=1) - mean[:, None], weights[mine] / weights[mine].sum()
            mean += _correction(offsets, shares, shapes.sum(axis=0) - shapes[k])


def _correction(offsets: Floats, shares: Floats, others: Floats) -> Floats:
    """How far to move a mean, from which the cluster's points have these `offsets`. Each point is a column."""
    d, centred = len(others), offsets - (offsets @ shares)[:, None]
    shape, others = (centred * shares) @ centred.T, others + _TINY * (1 + others.trace()) * np.eye(d)
    correction = _to_the_median(offsets, shares, _axes(shape, others))
    if not 1 < d <= _SKEW_COLUMNS:
        return correction
    # A drag along a thin axis is short in the others' shape. So go on away from the longest tail, but never back.
    away = -_most_skewed(centred, shares, shape)
    median, sigma = _median_and_sigma(away @ offsets, shares)
    gap = median - away @ correction
    step = others @ away  # a step in the cluster's own shape would follow the points that stretched it
    if gap <= _THIN_LEEWAY * sigma or sigma >= _THIN * math.sqrt(away @ step):
        return correction
    return np.asarray(correction + step * (gap / (away @ step)))


def _to_the_median(offsets: Floats, shares: Floats, axes: Floats) -> Floats:
    """The spatial median in the coordinates `axes @ offsets`, or zeros if it is within the leeway."""
    y = axes @ offsets
    median = _spatial_median(y, shares)
    # Planted points stretch a cluster where they pull, and along one line the plain median gives way least.
    median[-1] = _quantiles(y[-1], shares, 0.5)[0]
    gap = math.hypot(*median)
    sigma = _median_and_sigma(median / (gap + _TINY) @ y, shares)[1]
    return solve(axes, median)[0] if gap > _LEEWAY / math.sqrt(len(y)) * sigma else np.zeros(len(y))


def _most_skewed(centred: Floats, shares: Floats, shape: Floats) -> Floats:
    """The projection of unit variance that has the most of the third moments. It points along the longer tail."""
    rounding = whitener(*eigen(shape))
    y = rounding.T @ centred
    moments = (y[:, None] * y).reshape(-1, len(shares)) @ (y * shares).T
    direction = eigen(moments.T @ moments)[1][:, -1]
    return np.asarray(rounding @ direction * math.copysign(1, (direction @ y) ** 3 @ shares))


def _axes(shape: Floats, others: Floats) -> Floats:
    """The coordinates to measure a cluster in, as rows. In the last, its `shape` is longest against the `others`."""
    d = len(others)
    rounding = whitener(*eigen(others))
    variances, axes = eigen(rounding.T @ shape @ rounding)
    variances = np.maximum(variances, _TINY * (1 + variances[-1]))
    thinness = np.minimum(variances / variances[(d - 1) // 2], 1)
    return np.asarray(rounding @ axes / np.sqrt(thinness)).T


def _spatial_median(y: Floats, shares: Floats) -> Floats:
    near = _NEAR * math.sqrt(_quantiles(squared_lengths(y), shares, 0.5)[0]) + _TINY
    point = np.zeros(len(y))
    for _ in range(_STEPS):
        offsets = y - point[:, None]
        pulls = shares / np.maximum(np.sqrt(squared_lengths(offsets)), near)
        step = offsets @ pulls / pulls.sum()
        point += step
        if step @ step < (_SETTLED * near) ** 2:
            break
    return point


def _median_and_sigma(values: Floats, shares: Floats) -> tuple[float, float]:
    """The spread is measured above the median, which is the side away from the mean, and so the clean one."""
    median, quartile = _quantiles(values, shares, 0.5, 0.75)
    return median, (quartile - median) / _QUARTILE


def _quantiles(values: Floats, shares: Floats, *levels: float) -> list[float]:
    """Each is half way between two values, if its level falls between their shares."""
    order = values.argsort()
    places = shares[order].cumsum().searchsorted(np.add.outer(levels, (-_TINY, _TINY)))
    return [(low + high) / 2 for low, high in values[order[places]].tolist()]
