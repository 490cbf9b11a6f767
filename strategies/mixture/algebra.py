"""Small matrices go straight to LAPACK, since NumPy's checks take five times as long as the work does."""

import numpy as np
from scipy.linalg.lapack import dgesv, dsyev

from advgame.toolkit import Floats

_THINNEST = 1e-13  # of the largest eigenvalue; a far point can leave the others below rounding


def eigen(matrix: Floats) -> tuple[Floats, Floats]:
    """A symmetric matrix's eigenvalues, rising, and its eigenvectors as columns."""
    return dsyev(matrix, lower=1)[:2]


def eigenvalues(matrix: Floats) -> Floats:
    return np.asarray(dsyev(matrix, compute_v=0, lower=1)[0])


def whitener(values: Floats, vectors: Floats) -> Floats:
    """The W for which rows @ W have unit covariance, if theirs has these eigenvalues and eigenvectors."""
    return np.asarray(vectors / np.sqrt(np.maximum(values, _THINNEST * values[-1] + 1e-300)))


def solve(matrix: Floats, right: Floats) -> tuple[Floats, float]:
    """The x for which matrix @ x = right, and the log of the size of the matrix's determinant."""
    factors, _, solution, _ = dgesv(matrix, right)
    return solution, float(np.log(np.abs(factors.diagonal())).sum())


def squared_lengths(columns: Floats) -> Floats:
    return np.asarray(np.add.reduce(columns * columns))
