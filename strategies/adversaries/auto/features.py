"""An audited table as its clusterer sees it, in few enough dimensions to reason about."""

from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from advgame import Game
from advgame.toolkit import Floats, Ints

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

    @cached_property
    def remoteness(self) -> Floats:
        """Each row's squared distance from its own cluster's mean."""
        offsets = self.rows - np.vstack([self.centres, self.centres.mean(axis=0)])[self.labels]
        return np.einsum("ij,ij->i", offsets, offsets)


def squared_distances(rows: Floats, centres: Floats) -> Floats:
    from scipy.spatial.distance import cdist

    return np.asarray(cdist(rows, centres, "sqeuclidean"))


def members_kept(labels: Ints, groups: Ints, clusters: int, number: int) -> Any:
    """For each cluster, whether one of `number` groups holds most of it and is mostly it. It predicts the referee."""
    shared = np.bincount((labels + 1) * number + groups, minlength=(clusters + 1) * number).reshape(-1, number)
    return (2 * shared > np.maximum(shared.sum(axis=1, keepdims=True), shared.sum(axis=0)))[1:].any(axis=1)
