"""Trimmed k-means (Cuesta-Albertos, Gordaliza and Matrán, 1997), as a peer. It assumes round clusters of one width."""

import numpy as np
from numpy.typing import NDArray

from advgame import View

STARTS, FIRST_STEPS, FINISHED, LAST_STEPS = 40, 3, 3, 20


class TrimmedKMeans:
    """Many random starts get a few steps, and the best are finished. It trims the round's eta."""

    def defend(self, view: View) -> NDArray:
        X = np.repeat(view.points, view.counts, axis=0)
        kept = max(int(len(X) * (1 - view.eta)), 1)
        centres = X[np.random.default_rng(view.seed).integers(len(X), size=(STARTS, view.list_size))]
        centres = _improved(X, centres, kept, FIRST_STEPS)[:FINISHED]
        return _improved(X, centres, kept, LAST_STEPS)[0]


def _improved(X: NDArray, centres: NDArray, kept: int, steps: int) -> NDArray:
    """Each start's centres after some steps, the best start first."""
    for _ in range(steps):
        gaps = sum((centres[:, :, j, None] - column) ** 2 for j, column in enumerate(X.T))
        nearest = gaps.min(axis=1)
        lowest = np.partition(nearest, kept - 1, axis=1)[:, :kept]
        members = (gaps == nearest[:, None]) & (nearest <= lowest[:, -1:])[:, None]
        sizes = members.sum(axis=2, keepdims=True)
        centres = np.where(sizes > 0, members @ X / np.maximum(sizes, 1), centres)
    return centres[np.argsort(lowest.sum(axis=1))]
