"""Each cluster's standard deviations, in which the tolerance is measured."""

import numpy as np

from ...support.arrays import Bools, Floats
from ..board import Board
from ..rules import Rules, UnforgivingRules

_EPS = float(np.finfo(float).eps)
_ROUNDING = 1e-12  # of a column's spread: what a few thousand additions can lose
_ULPS = 256  # of a centre's own size, for data far from the origin
_TINY = 1e-150  # its square is still a normal number
_THINNEST = 1e-13  # eigenvalue of a correlation matrix; below it there is only rounding
_FLAT = 1e-10  # of a matrix's largest eigenvalue: above rounding, even of float32 data, and below any real spread


def whiteners(board: Board, rules: Rules) -> Floats:
    """For each cluster, the matrix that turns an offset from its centre into standard deviations."""
    if has_flat_direction(board) and not isinstance(rules, UnforgivingRules):
        return _borrowing(board)
    return _own(board, rules.tolerance)


def has_flat_direction(board: Board) -> bool:
    """Whether the board has spread, but some cluster has none in some direction."""
    if board.flat:
        return False
    sigmas = np.sqrt(np.einsum("kjj->kj", board.covariances))
    if not sigmas.all():
        return True
    return bool(_is_flat(np.linalg.eigvalsh(board.covariances / sigmas[:, :, None] / sigmas[:, None, :])).any())


def _is_flat(values: Floats) -> Bools:
    return values <= _FLAT * values[..., -1:]


def _borrowing(board: Board) -> Floats:
    """Where a cluster is flat it takes the pooled spread, and where all are flat, that of the whole data.

    A direction in which no clean row differs is not scored.
    """
    points = board.points[board.counts > 0]
    pooled = np.average(board.covariances, axis=0, weights=board.sizes)
    units = np.sqrt(pooled.diagonal())
    units = np.where(units > 0, units, np.ptp(points, axis=0))
    units = np.where(units > 0, units, np.inf)
    values, vectors = np.linalg.eigh(pooled / np.outer(units, units))
    flat = _is_flat(values)
    across = ((points - points[0]) / units) @ vectors[:, flat]
    across -= across.mean(axis=0)
    between, turn = np.linalg.eigh(across.T @ across / len(points))
    differs = between > _FLAT * values[-1]
    axes = np.hstack([vectors[:, ~flat], (vectors[:, flat] @ turn)[:, differs]]) / units[:, None]
    lent = np.concatenate([values[~flat], between[differs]])
    result = []
    for covariance in board.covariances:
        values, vectors = np.linalg.eigh(axes.T @ covariance @ axes)
        flat = _is_flat(values)
        values[flat], turn = np.linalg.eigh((vectors[:, flat].T * lent) @ vectors[:, flat])
        vectors[:, flat] = vectors[:, flat] @ turn
        result.append(axes @ vectors / np.sqrt(values))
    return np.array(result)


def _own(board: Board, tolerance: float) -> Floats:
    low, high = board.box
    span = np.where(high > low, high - low, np.maximum((high - low).max(), 1e-100))
    variances = np.einsum("kjj->kj", board.covariances)
    # All that is forgiven along a direction of zero variance is rounding, whatever the tolerance.
    rounding = _ROUNDING * np.where(variances > 0, np.sqrt(variances), span) + _ULPS * _EPS * np.abs(board.centres)
    rounding = np.maximum(rounding / tolerance, _TINY)
    unit = np.sqrt(variances + rounding**2)
    correlations = board.covariances / unit[:, :, None] / unit[:, None, :]
    correlations[:, *np.diag_indices(unit.shape[1])] = 1.0
    values, vectors = np.linalg.eigh(correlations)
    return vectors / unit[:, :, None] / np.sqrt(np.maximum(values, _THINNEST))[:, None, :]
