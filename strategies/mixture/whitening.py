"""A robust whitening by the shape within clusters, found before the clusters are.

The closest pairs of rows mostly share a cluster, so their differences have its shape (Art, Gnanadesikan and
Kettenring, 1982). Every step is the same in any linear coordinates, so a fit is too: turning the data, or
choosing other columns that span it, changes no label.
"""

from functools import cache

import numpy as np

from advgame.toolkit import Floats, Ints

from .algebra import eigen, squared_lengths, whitener

_MOST_COLUMNS = 8  # beyond this, the closest pairs are hardly closer than the rest, and scaled columns do better
_ROWS_FOR_EACH_COLUMN = 10  # with fewer, the shape would be noise
_PAIRS = 2048  # so that the closest twelfth still gives a covariance in eight columns
_CLOSEST = 1 / 3  # of the pairs that share a cluster, if K clusters are equal
_FAR = 400  # times an ordinary pair's squared length; nearer pairs may join two true clusters
_STEPS = 8  # each shrinks a direction's error severalfold
_ROUND = 1.05  # a ratio of eigenvalues that is within the noise of the closest pairs, so the steps end there
_RIDGE = 0.02  # of the mean variance, at each step, so that rounded data cannot collapse a direction
_COARSE = 0.2  # the share of pairs that tie in a column of flags or grades, whose closest pairs never differ
_ORDINARY = 0.6  # of the pairs; longer ones are shortened, so that far points do not choose the axes
_FLAT = 1e5  # a longer stretch means that most rows lie on a plane, where it would only magnify rounding


@cache
def _draws() -> Floats:
    return np.random.default_rng(0).random((2, _PAIRS))


def by_radius(z: Floats, weights: Floats) -> Ints:
    """An order of the rows that is the same in any linear coordinates."""
    offsets = np.ascontiguousarray(z.T) - (weights @ z / weights.sum())[:, None]
    radii = squared_lengths(_inverse_root((offsets * weights) @ offsets.T).T @ offsets).astype(np.float32)
    # With each row's number in its low bits, a plain sort is stable, and several times as quick.
    return np.sort(radii.view(np.int32).astype(np.int64) << 32 | np.arange(len(radii))) & 0xFFFFFFFF


def suits(rows: int, columns: int) -> bool:
    return 1 < columns <= _MOST_COLUMNS and rows >= _ROWS_FOR_EACH_COLUMN * columns


def whitening(z: Floats, weights: Floats, clusters: int) -> Floats | None:
    """The matrix that makes the clusters round, with the whole data's axes as its own. None if coarse or flat."""
    steps, d = _differences(z, weights), z.shape[1]
    closest, ordinary = int(steps.shape[1] * _CLOSEST / clusters), int(_ORDINARY * steps.shape[1])
    if closest < _ROWS_FOR_EACH_COLUMN * d or max(map(np.count_nonzero, steps == 0)) > _COARSE * steps.shape[1]:
        return None
    turn = _inverse_root(steps @ steps.T)
    # One far point squashes its direction by more than a ridge lets the steps undo, so first drop its pairs.
    stages = [(ordinary, 1, 0.0), (ordinary, 1, 0.0), (ordinary, _FAR, 0.0)] + [(closest, 1, _RIDGE)] * _STEPS
    for kept, reach, ridge in stages:
        y = turn.T @ steps
        lengths = squared_lengths(y)
        is_near = lengths <= reach * _nth(lengths, kept) * (1 + 1e-9)  # a rounded tie is still a tie
        values, vectors = eigen((y * is_near) @ y.T / np.count_nonzero(is_near))
        if not values[-1] > 0:
            return None
        values += ridge * values.sum() / d
        turn = turn @ whitener(values, vectors)
        if ridge and values[-1] < _ROUND * values[0]:
            break
    stretches = eigen(turn.T @ turn)[0]
    if not stretches[-1] <= _FLAT**2 * stretches[0]:
        return None
    y = turn.T @ steps
    lengths = squared_lengths(y)
    return np.asarray(turn @ eigen((y / np.maximum(lengths / _nth(lengths, ordinary), 1)) @ y.T)[1])


def _differences(z: Floats, weights: Floats) -> Floats:
    """Between pairs of rows that are drawn by weight. Each pair is a column."""
    if weights.min() == weights.max():
        first, second = (_draws() * len(z)).astype(np.int64)
    else:
        below = np.cumsum(weights)
        first, second = np.searchsorted(below, _draws() * below[-1], side="right").clip(max=len(z) - 1)
    columns, differ = np.ascontiguousarray(z.T), first != second
    return np.asarray(columns.take(first[differ], axis=1) - columns.take(second[differ], axis=1))


def _nth(values: Floats, n: int) -> float:
    values = values.copy()
    values.partition(n)
    return float(values[n])


def _inverse_root(matrix: Floats) -> Floats:
    return whitener(*eigen(matrix))
