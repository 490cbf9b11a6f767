"""A cluster's centre that a minority of planted points cannot drag away."""

import numpy as np

from advgame.arrays import Floats

_ROUNDS = 3
_STANDARD_ERRORS = 3.5
_GAP_SIGMA = 0.756  # sqrt(pi / 2 - 1): the spread of mean - median for a unit normal, times sqrt(n)


def guarded_centre(z: Floats, weights: Floats, mean: Floats, whiten: Floats, anchors: Floats) -> Floats:
    """The mean, moved to the median along any direction in which the two differ by more than chance.

    On clean data that keeps the mean's accuracy. Under attack the bias lies along one direction, and the
    median is the best that any estimate can promise along it.
    """
    total = weights.sum()
    if len(z) < 4:
        return mean
    y = (z - mean) @ whiten.T
    squares = np.einsum("ij,ij->i", y, y)
    toward = (anchors - mean) @ whiten.T
    toward = toward[np.einsum("ij,ij->i", toward, toward) < 25 + 2 * len(mean)]
    long_axis = np.linalg.svd(whiten)[0][:, -1]
    directions = _unit(np.vstack([toward, (weights * squares) @ y, long_axis, y[squares.argmax()], y[weights.argmax()]]))
    # Two steps of 2-means sharpen each direction to the split that it hints at.
    refined = directions
    for _ in range(2 if len(mean) > 1 else 0):
        refined = _unit(((refined @ y.T > 0) * weights) @ y)
    directions = np.vstack([directions, refined])
    medians = _medians(directions @ y.T, weights)
    shift = np.zeros(len(mean))
    for _ in range(_ROUNDS):
        gaps = medians - directions @ shift
        worst = np.abs(gaps).argmax()
        if abs(gaps[worst]) * np.sqrt(total) < _STANDARD_ERRORS * _GAP_SIGMA:
            break
        shift += gaps[worst] * directions[worst]
    return mean + np.linalg.solve(whiten, shift)


def _unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-300)


def _medians(values: Floats, weights: Floats) -> Floats:
    order = np.argsort(values, axis=1)
    middle = (np.cumsum(weights[order], axis=1) < weights.sum() / 2).sum(axis=1)
    rows = np.arange(len(values))
    return values[rows, order[rows, middle]]
