"""The coordinates that a fit works in: centred, free of units, and without redundant columns."""

import math
from dataclasses import dataclass

import numpy as np

from advgame.toolkit import Floats, Ints

from . import sweep
from .model import Blocks

_LEVELS = (np.arange(128) + 0.5) / 128  # quantiles, fine enough to see a window within each of 32 clusters
_LOOKED_AT = 4096  # rows that give those quantiles to about 1%


@dataclass(frozen=True)
class Scaling:
    """z = (x[columns] - centre[columns]) / scale, and x = centre + z @ basis."""

    columns: Ints
    centre: Floats
    scale: Floats
    basis: Floats

    @property
    def log_volume(self) -> float:
        """What a log density in the fit's coordinates exceeds the same one in the data's units by."""
        return float(np.log(self.scale).sum())

    def inside(self, X: Floats) -> Floats:
        with np.errstate(over="ignore"):
            z = (X[..., self.columns] - self.centre[self.columns]) / self.scale
        return z.clip(-sweep.FARTHEST, sweep.FARTHEST)

    def blocks(self, X: Floats, weights: Floats | None) -> Blocks:
        n = len(X)
        count = -(-n // sweep.BLOCK)
        width = -(-n // (16 * count)) * 16
        count = -(-n // width)
        x = np.zeros((count, len(self.columns), width))
        rows = np.ascontiguousarray(X).view()
        rows.flags.writeable = False  # one compiled signature
        sweep.pack(rows, self.columns, self.centre[self.columns], self.scale, x)
        # Unit weights need only two rows: one for the full blocks and one for the last.
        lanes = np.zeros((min(count, 2) if weights is None else count, width))
        lanes.reshape(-1)[: n - (count - len(lanes)) * width] = 1.0 if weights is None else weights
        return Blocks(x, lanes, float(n if weights is None else weights.sum()))


def scaling_of(X: Floats, weights: Floats | None, clusters: int, per_column: bool) -> Scaling:
    """Without `per_column`, all columns share one scale, so shapes and ratios are those of the raw data."""
    quantiles = _quantiles(X, weights)
    centre, scale = quantiles[len(_LEVELS) // 2], _local_spread(quantiles, clusters)
    for j in np.flatnonzero(scale == 0):  # nearly or wholly constant
        steps = np.abs(X[:, j] - centre[j])
        scale[j] = steps[steps > 0].min() if steps.any() else 0.0
    columns = np.flatnonzero(scale)
    if not len(columns):
        columns, scale = np.zeros(1, np.int64), np.where(centre == 0, 1.0, np.abs(centre))
    scaling = _without_dependent(X, Scaling(columns, centre, scale[columns], np.diag(scale)[columns]))
    if per_column:
        return scaling
    common = math.exp(scaling.log_volume / len(scaling.scale))
    return Scaling(
        scaling.columns,
        scaling.centre,
        np.full_like(scaling.scale, common),
        scaling.basis * (common / scaling.scale[:, None]),
    )


def _quantiles(X: Floats, weights: Floats | None) -> Floats:
    if len(X) > 4 * _LOOKED_AT:
        X, weights = X[spread_sample(len(X), weights, _LOOKED_AT, np.random.default_rng(0))], None
    if weights is None:
        return np.sort(X, axis=0)[(_LEVELS * len(X)).astype(np.int64)]
    result = np.empty((len(_LEVELS), X.shape[1]))
    for j, column in enumerate(X.T):
        order = np.argsort(column)
        below = np.cumsum(weights[order])
        result[:, j] = column[order[np.searchsorted(below, _LEVELS * below[-1], side="right")]]
    return result


def spread_sample(n: int, weights: Floats | None, size: int, rng: np.random.Generator) -> Ints:
    """Row numbers drawn by weight, one from each equal slice of the total, so that no stretch is missed."""
    at = (np.arange(size) + rng.random(size)) / size
    if weights is None:
        return np.minimum(at * n, n - 1).astype(np.int64)
    below = np.cumsum(weights)
    return np.minimum(np.searchsorted(below, at * below[-1], side="right"), n - 1)


def _local_spread(quantiles: Floats, clusters: int) -> Floats:
    """The typical width of a window that holds a quarter of a cluster's share; 0 if there is none.

    Unlike the MAD it does not grow with the distance between clusters, and far points leave it alone.
    """
    step = max(len(quantiles) // (4 * clusters), 1)
    widths = np.sort(quantiles[step:] - quantiles[:-step], axis=0)
    empty = (widths == 0).sum(axis=0)
    return widths[np.minimum(empty + (len(widths) - empty) * 2 // 5, len(widths) - 1), np.arange(widths.shape[1])]


def _without_dependent(X: Floats, scaling: Scaling) -> Scaling:
    """Drop each column that earlier ones determine, and let the basis restore it."""
    d = len(scaling.columns)
    if d < 2:
        return scaling
    few = X[:: max(len(X) // (256 + 4 * d), 1)]
    z = scaling.inside(few)
    anchor = np.einsum("ij,ij->i", z, z).argmin()
    z -= z[anchor].copy()
    # Unit rows keep every linear relation, and stop one far point from looking like one.
    z /= np.sqrt(1 + np.einsum("ij,ij->i", z, z))[:, None]
    gram = z.T @ z
    values = np.linalg.eigvalsh(gram)
    if values[0] > 1e-11 * values[-1] or len(np.unique(few, axis=0)) <= d + 1:
        return scaling
    centre, basis, kept = few[anchor].copy(), scaling.basis.copy(), [0]
    whole = Scaling(scaling.columns, centre, scaling.scale, basis).inside(X)
    for j in range(1, d):
        slopes = np.linalg.lstsq(z[:, kept], z[:, j], rcond=None)[0]
        parts = whole[:, kept] * slopes
        if (np.abs(parts.sum(axis=1) - whole[:, j]) <= 1e-5 + 1e-7 * np.abs(parts).sum(axis=1)).all():
            basis[kept, scaling.columns[j]] = slopes * scaling.scale[j]
        else:
            kept.append(j)
    return Scaling(scaling.columns[kept], centre, scaling.scale[kept], basis[kept])
