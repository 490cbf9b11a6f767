"""The coordinates that a fit works in: centred, free of units, and without redundant columns."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from advgame.toolkit import Floats, Ints

from .algebra import eigenvalues, solve
from .loop import BLAS_FROM
from .model import Blocks
from .sweep import BLOCK, FARTHEST, aligned_zeros, pack

_LEVELS = (np.arange(128) + 0.5) / 128  # quantiles, fine enough to see a window within each of 32 clusters
_LOOKED_AT = 2048  # rows that give those quantiles to about 1%
_LANES = 16  # points that one turn of a vectorised loop takes
_WIDE_BLOCK = 512  # points, for BLAS: fewer starve it, and more leave the cache
_TURNED_AT_ONCE = 64  # blocks, so that the copy stays small
_OFF_THE_PLANE = 1e-3  # of a redundant column's scale: a hundred times what the fit itself forgave
_ROUNDING = 1e-6  # of a value; float32 data is off by a tenth of that


@dataclass(frozen=True)
class Scaling:
    """z = (x[columns] - centre[columns]) / scale @ turn, and x = centre + z @ basis. Without a turn, it is skipped."""

    columns: Ints
    centre: Floats
    scale: Floats
    basis: Floats
    turn: Floats | None = None
    log_turn: float = 0.0  # the log of the factor by which the turn changes volumes

    @cached_property
    def log_volume(self) -> float:
        """What a log density in these coordinates exceeds the same one in the data's units by."""
        return float(np.log(self.scale).sum() - self.log_turn)

    def turned(self, turn: Floats) -> "Scaling":
        basis, log_turn = solve(turn, self.basis)
        return Scaling(self.columns, self.centre, self.scale, basis, turn, log_turn)

    def inside(self, X: Floats) -> Floats:
        z = np.empty((1, len(self.columns), len(X)))
        self._pack(X, z)
        return z[0].T if self.turn is None else (self.turn.T @ z[0]).T

    def _pack(self, X: Floats, x: Floats) -> None:
        rows = np.ascontiguousarray(X).view()
        rows.flags.writeable = False  # one compiled signature
        pack(rows, self.columns, self.centre, self.scale, x)

    def covariances_inside(self, covariances: Floats) -> Floats:
        scaled = covariances[:, self.columns[:, None], self.columns] / np.outer(self.scale, self.scale)
        return scaled if self.turn is None else self.turn.T @ scaled @ self.turn

    def strays(self, X: Floats) -> Floats:
        """How far each row is from keeping the constant and redundant columns as they were: half a square."""
        restored = np.setdiff1d(np.arange(len(self.centre)), self.columns)
        z, basis = self.inside(X), self.basis[:, restored]
        slack = _OFF_THE_PLANE * np.abs(basis).sum(axis=0) + _ROUNDING * (
            np.abs(self.centre[restored]) + np.abs(z) @ np.abs(basis)
        )
        with np.errstate(over="ignore"):
            steps = np.abs(X[:, restored] - self.centre[restored] - z @ basis) / np.maximum(
                slack, _ROUNDING * self.scale.min()
            )
        return np.asarray(0.5 * ((steps - 1).clip(0, FARTHEST) ** 2).sum(axis=1))

    def blocks(self, X: Floats, weights: Floats | None) -> Blocks:
        n, d = len(X), len(self.columns)
        count = -(-n // (BLOCK if d < BLAS_FROM else _WIDE_BLOCK))
        width = -(-n // (_LANES * count)) * _LANES
        count = -(-n // width)
        x = aligned_zeros(count, d, width)
        self._pack(X, x)
        if self.turn is not None:
            for start in range(0, count, _TURNED_AT_ONCE):
                x[start : start + _TURNED_AT_ONCE] = self.turn.T @ x[start : start + _TURNED_AT_ONCE]
        # Unit weights need only two rows: one for the full blocks and one for the last.
        lanes = aligned_zeros(min(count, 2) if weights is None else count, width)
        lanes.reshape(-1)[: n - (count - len(lanes)) * width] = 1.0 if weights is None else weights
        if weights is None:
            return Blocks(x, lanes, float(n), True)
        return Blocks(x, lanes, float(weights.sum()), bool((weights == np.rint(weights)).all()))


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
    return replace(
        scaling, scale=np.full_like(scaling.scale, common), basis=scaling.basis * (common / scaling.scale[:, None])
    )


def _quantiles(X: Floats, weights: Floats | None) -> Floats:
    if len(X) > _LOOKED_AT:
        X, weights = X[spread_sample(len(X), weights, _LOOKED_AT, np.random.default_rng(0))], None
    if weights is None or weights.min() == weights.max():
        return np.sort(np.ascontiguousarray(X.T), axis=1)[:, (_LEVELS * len(X)).astype(np.int64)].T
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
    values = eigenvalues(z.T @ z)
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
