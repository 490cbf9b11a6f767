"""An audited table as its clusterer sees it, in few enough dimensions to reason about."""

from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from advgame import Game
from advgame.toolkit import Bools, Floats, Ints

_DIMENSIONS = 32  # of a wider space, the leading ones hold what separates up to a few dozen clusters
_FITTED_ROWS = 4000  # are enough to find those
_KNOWN: WeakKeyDictionary[Game, "Features | None"] = WeakKeyDictionary()


class Features:
    """`rows` has a row for each of the board's."""

    def __init__(self, matrix: Any, labels: Ints) -> None:
        self.labels, self._axes = labels, None
        if matrix.shape[1] > _DIMENSIONS:
            from sklearn.utils.extmath import randomized_svd

            sample = matrix[:: -(-matrix.shape[0] // _FITTED_ROWS)]
            sample = sample if sparse.issparse(sample) else np.nan_to_num(sample, posinf=0, neginf=0)
            self._axes = randomized_svd(sample, _DIMENSIONS, n_iter=2, random_state=0)[2].T
        self.rows = self.reduced(matrix)

    @staticmethod
    def of(game: Game) -> "Features | None":
        if game not in _KNOWN:
            matrix = game.features()
            fits = matrix is not None and matrix.shape[0] == len(game.board.labels)
            _KNOWN[game] = Features(matrix, game.board.labels) if fits else None
        return _KNOWN[game]

    def reduced(self, matrix: Any) -> Floats:
        matrix = matrix if self._axes is None else matrix @ self._axes
        dense = matrix.toarray() if sparse.issparse(matrix) else matrix
        return np.asarray(np.nan_to_num(dense.astype(np.float64)).clip(-1e100, 1e100))

    @cached_property
    def centres(self) -> Floats:
        return np.array([self.rows[self.labels == k].mean(axis=0) for k in range(self.labels.max() + 1)])

    def scale_of(self, rows: Floats) -> Floats:
        """What a scaler would divide each column by, if it were fitted again on these rows."""
        return np.where(self.is_scaled, np.maximum(rows.std(axis=0), 1e-12), 1.0)

    @cached_property
    def is_scaled(self) -> Bools:
        """The columns of unit variance."""
        return np.isclose(self.rows.std(axis=0), 1)

    @cached_property
    def remoteness(self) -> Floats:
        """Each row's squared distance from its own cluster's mean."""
        offsets = self.rows - np.vstack([self.centres, self.centres.mean(axis=0)])[self.labels]
        return np.einsum("ij,ij->i", offsets, offsets)


def squared_distances(rows: Floats, centres: Floats) -> Floats:
    from scipy.spatial.distance import cdist

    return np.asarray(cdist(rows, centres, "sqeuclidean"))


def members_held(labels: Ints, groups: Ints, k: int) -> Floats:
    """For each of k clusters and k groups, the rows in both as a share of the larger. The referee wants over half."""
    shared = np.bincount((labels + 1) * k + groups, minlength=(k + 1) * k).reshape(-1, k)
    return np.asarray(shared / np.maximum(np.maximum(shared.sum(axis=1, keepdims=True), shared.sum(axis=0)), 1))[1:]


def lloyd(rows: Floats, centres: Floats, steps: int, weights: Floats | None = None) -> tuple[Floats, Ints]:
    """k-means from these centres: the new ones, and each row's group."""
    k, groups = len(centres), np.full(len(rows), -1)
    for _ in range(steps):
        before, groups = groups, squared_distances(rows, centres).argmin(axis=1)
        if np.array_equal(before, groups):
            break
        members = (groups == np.arange(k)[:, None]) * (1.0 if weights is None else weights)
        sizes = members.sum(axis=1, keepdims=True)
        centres = np.where(sizes > 0, members @ rows / np.maximum(sizes, 1e-300), centres)
    return centres, groups
