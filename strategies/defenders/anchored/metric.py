"""How far a row is from each centre, and which centre is nearest."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from advgame.toolkit import Floats, Ints, batches


@dataclass(frozen=True, eq=False)
class Metric:
    """Euclidean, or for a Gaussian mixture each component's own. "Nearest" means the least distance² + penalty."""

    penalties: Floats  # log det Σ − 2 log w for a mixture, and otherwise 0
    whiteners: Floats | None = None  # for each component: a matrix, or a factor for each column

    @staticmethod
    def of(clusterer: Any, clusters: int) -> "Metric":
        if not hasattr(clusterer, "precisions_cholesky_"):
            return Metric(np.zeros(clusters))
        roots, d = np.asarray(clusterer.precisions_cholesky_, dtype=np.float64), clusterer.means_.shape[1]
        if clusterer.covariance_type == "tied":
            roots = np.broadcast_to(roots, (clusters, d, d))
        elif clusterer.covariance_type == "spherical":
            roots = np.repeat(roots[:, None], d, axis=1)
        log_dets = np.linalg.slogdet(roots)[1] if roots.ndim == 3 else np.log(roots).sum(axis=1)
        return Metric(-2 * log_dets - 2 * np.log(np.maximum(clusterer.weights_, np.finfo(float).tiny)), roots)

    def length(self, vectors: Floats, k: int) -> Floats:
        """The length of each vector, in component k's metric."""
        if self.whiteners is not None:
            root = self.whiteners[k]
            vectors = vectors @ root if root.ndim == 2 else vectors * root
        return np.asarray(np.linalg.norm(vectors, axis=-1))

    def distances(self, features: Any, centres: Floats) -> Floats:
        """A row for each row of `features`, and a column for each centre."""
        if sparse.issparse(features):
            squares = np.asarray(features.multiply(features).sum(axis=1)).reshape(-1, 1)
            return np.sqrt(np.maximum(squares - 2 * (features @ centres.T) + (centres**2).sum(axis=1), 0))
        found = np.empty((len(features), len(centres)))
        for rows in batches(*features.shape):
            if self.whiteners is None:
                found[rows] = cdist(features[rows], centres)
            else:
                found[rows] = np.column_stack([self.length(features[rows] - c, k) for k, c in enumerate(centres)])
        return found

    def nearest(self, distances: Floats) -> Ints:
        return np.asarray((distances**2 + self.penalties).argmin(axis=1))

    def margins(self, distances: Floats, own: Any, other: Any) -> Floats:
        """For each row, how far centres `own` and `other` must move, added up, before `other` can be the nearer."""
        rows = np.arange(len(distances))
        near, far = distances[rows, own], distances[rows, other]
        if self.whiteners is None:
            return np.asarray(far - near)
        # For a given total, the worst case is that one of the two centres makes the whole movement.
        gap = self.penalties[other] - self.penalties[own]
        own_recedes = np.sqrt(np.maximum(far**2 + gap, 0)) - near
        other_approaches = np.where(
            near**2 >= gap, far - np.sqrt(np.maximum(near**2 - gap, 0)), far + np.sqrt(np.maximum(gap, 0)) - near
        )
        return np.asarray(np.minimum(own_recedes, other_approaches))
