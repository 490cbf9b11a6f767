"""A robust whitening by the shape within clusters, found before the clusters are.

The closest pairs of rows mostly share a cluster, so their differences have its shape (Art, Gnanadesikan and
Kettenring, 1982). Every step is the same in any linear coordinates, so a fit is too: turning the data, or
choosing other columns that span it, changes no label.
"""

from functools import cache

import numpy as np

from advgame.toolkit import Floats, Ints

_MOST_COLUMNS = 8  # beyond this, the closest pairs are hardly closer than the rest, and scaled columns do better
_ROWS_FOR_EACH_COLUMN = 10  # with fewer, the shape would be noise
_PAIRS = 2048  # so that the closest twelfth still gives a covariance in eight columns
_CLOSEST = 1 / 3  # of the pairs that share a cluster, if K clusters are equal
_FAR = 400  # times an ordinary pair's squared length; nearer pairs may join two true clusters
_STEPS = 8  # each shrinks a direction's error severalfold
_RIDGE = 0.02  # of the mean variance, at each step, so that rounded data cannot collapse a direction
_COARSE = 0.2  # the share of pairs that tie in a column of flags or grades, whose closest pairs never differ
_ORDINARY = 0.6  # of the pairs; longer ones are shortened, so that far points do not choose the axes
_FLAT = 1e5  # a longer stretch means that most rows lie on a plane, where it would only magnify rounding
_THINNEST = 1e-13  # of the largest eigenvalue; a far point can leave the others below rounding


@cache
def _draws() -> Floats:
    return np.random.default_rng(0).random((2, _PAIRS))


def by_radius(z: Floats, weights: Floats) -> Ints:
    """An order of the rows that is the same in any linear coordinates."""
    offsets = z - np.average(z, axis=0, weights=weights)
    y = offsets @ _inverse_root((offsets.T * weights) @ offsets)
    return np.argsort(np.einsum("ij,ij->i", y, y).astype(np.float32), kind="stable")


def suits(rows: int, columns: int) -> bool:
    return 1 < columns <= _MOST_COLUMNS and rows >= _ROWS_FOR_EACH_COLUMN * columns


def whitening(z: Floats, weights: Floats, clusters: int) -> Floats | None:
    """The matrix that makes the clusters round, with the whole data's axes as its own. None if coarse or flat."""
    below = np.cumsum(weights)
    first, second = np.searchsorted(below, _draws() * below[-1], side="right").clip(max=len(z) - 1)
    steps = (z[first] - z[second])[first != second]
    closest, d = int(len(steps) * _CLOSEST / clusters), z.shape[1]
    if closest < _ROWS_FOR_EACH_COLUMN * d or (steps == 0).mean(axis=0).max() > _COARSE:
        return None
    turn, ordinary = _inverse_root(steps.T @ steps), int(_ORDINARY * len(steps))
    # One far point squashes its direction by more than a ridge lets the steps undo, so first drop its pairs.
    stages = [(ordinary, 1, 0.0), (ordinary, 1, 0.0), (ordinary, _FAR, 0.0)] + [(closest, 1, _RIDGE)] * _STEPS
    for kept, reach, ridge in stages:
        y = steps @ turn
        lengths = np.einsum("ij,ij->i", y, y)
        near = y[lengths <= reach * np.partition(lengths, kept)[kept] * (1 + 1e-9)]  # a rounded tie is still a tie
        shape = near.T @ near / len(near)
        shape.flat[:: d + 1] += ridge * shape.trace() / d
        if not shape.trace() > 0:
            return None
        turn = turn @ _inverse_root(shape)
    if np.linalg.cond(turn) > _FLAT:
        return None
    y = steps @ turn
    lengths = np.einsum("ij,ij->i", y, y)
    y /= np.maximum(np.sqrt(lengths / np.partition(lengths, ordinary)[ordinary]), 1)[:, None]
    return np.asarray(turn @ np.linalg.eigh(y.T @ y)[1])


def _inverse_root(matrix: Floats) -> Floats:
    values, vectors = np.linalg.eigh(matrix)
    return np.asarray(vectors / np.sqrt(np.maximum(values, _THINNEST * values[-1] + 1e-300)))
