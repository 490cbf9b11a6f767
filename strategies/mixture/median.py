"""A cluster's centre that a minority of planted points cannot drag away."""

import numpy as np

from advgame.arrays import Floats

_ROUNDS = 6
_SEEDS = 12
_STEPS = 4


def guarded_centre(z: Floats, weights: Floats, anchors: Floats) -> Floats:
    """The mean, moved to the median along the directions in which the points split most clearly in two.

    Planted points drag the mean along the line to their own mean, and along that line the median is the
    best that any estimate can promise. A 2-means split of the whitened points finds the line.
    """
    total, d = weights.sum(), z.shape[1]
    w = weights / total
    mean = w @ z
    values, vectors = np.linalg.eigh(((z - mean).T * w) @ (z - mean))
    sigmas = np.sqrt(np.maximum(values, 0) + 1e-9 * values[-1] + 1e-24)
    y, near = (z - mean) @ vectors / sigmas, (anchors - mean) @ vectors / sigmas
    squares = np.einsum("ij,ij->i", y, y)
    spread = np.searchsorted(np.cumsum(w), (np.arange(_SEEDS) + 0.5) / _SEEDS)
    seeds = np.vstack([near[(near**2).sum(axis=1) < 25 + 2 * d], y[spread], y[squares.argmax()], (w * squares) @ y, np.eye(d)[-1]])
    shift = np.zeros(d)
    for turn in range(min(_ROUNDS, d)):
        axis, clearness = _clearest_split(y, w, seeds) if d > 1 else (np.ones(1), 1.0)
        if clearness < (2 / np.pi + 0.6 * np.sqrt(d / total) if turn else 1e-9):  # 2 / pi for a Gaussian
            break
        along = y @ axis
        order = np.argsort(along)
        shift += along[order[np.searchsorted(np.cumsum(w[order]), [0.5 - 1e-9, 0.5 + 1e-9])]].mean() * axis
        # A slanted direction would see the same planted points again, and pull the centre back to them.
        y, seeds = y - np.outer(y @ axis, axis), seeds - np.outer(seeds @ axis, axis)
    return mean + vectors @ (shift * sigmas)


def _clearest_split(y: Floats, w: Floats, seeds: Floats) -> tuple[Floats, float]:
    """Run 2-means from each seed. Gives the best split's direction, and the share of variance that it explains."""
    far, share = seeds, np.zeros(len(seeds))
    for _ in range(_STEPS):
        bar = np.einsum("ij,ij->i", far, far) * (1 - share / np.maximum(1 - share, 1e-9)) / 2
        side = (far @ y.T > bar[:, None]) * w
        share = side.sum(axis=1)
        far = side @ y / np.maximum(share, 1e-300)[:, None]
    squares = np.einsum("ij,ij->i", far, far)
    between = squares * share / np.maximum(1 - share, 1e-9)
    best = between.argmax()
    return far[best] / np.sqrt(squares[best] + 1e-300), float(between[best])
