"""How far a row is from each cluster, and which cluster is nearest."""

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
    landmarks: tuple[Floats, ...] | None = None  # for each cluster, as offsets from its centre
    edges: Floats | None = None  # for each cluster, the distance beyond which a row is noise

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

    def reordered(self, order: Ints) -> "Metric":
        return Metric(
            penalties=self.penalties[order],
            whiteners=None if self.whiteners is None else self.whiteners[order],
            landmarks=None if self.landmarks is None else tuple(self.landmarks[k] for k in order),
            edges=None if self.edges is None else self.edges[order],
        )

    def length(self, vectors: Floats, k: int) -> Floats:
        """The length of each vector, in component k's metric."""
        if self.whiteners is not None:
            root = self.whiteners[k]
            vectors = vectors @ root if root.ndim == 2 else vectors * root
        return np.asarray(np.linalg.norm(vectors, axis=-1))

    def to_points(self, features: Any, points: Floats, k: int) -> Floats:
        """The distance from each row of `features` to each of `points`, in component k's metric."""
        if self.whiteners is None:
            return euclidean(features, points)
        return np.column_stack([self.length(features - point, k) for point in points])

    def distances(self, features: Any, centres: Floats) -> Floats:
        """A row for each row of `features`, and a column for each cluster: to its centre, or its nearest landmark."""
        if self.whiteners is None and self.landmarks is None:
            return euclidean(features, centres)
        found = np.empty((features.shape[0], len(centres)))
        for k, points in enumerate(self.points(centres)):
            for rows in batches(features.shape[0], max(points.shape)):
                found[rows, k] = self.to_points(features[rows], points, k).min(axis=1)
        return found

    def points(self, centres: Floats) -> list[Floats]:
        """For each cluster, the points to which a distance is measured."""
        if self.landmarks is None:
            return list(centres[:, None])
        return [centre + offsets for centre, offsets in zip(centres, self.landmarks)]

    def nearest(self, distances: Floats) -> Ints:
        return np.asarray((distances if self.whiteners is None else distances**2 + self.penalties).argmin(axis=1))

    def groups(self, distances: Floats) -> Ints:
        """The nearest cluster, or -1 for a row beyond its edge."""
        nearest = self.nearest(distances)
        if self.edges is None:
            return nearest
        return np.where(chosen(distances, nearest) <= self.edges[nearest], nearest, -1)

    def assigned(self, features: Any, centres: Floats, distances: Floats) -> tuple[Ints, Floats]:
        """Each row's nearest cluster by these `distances`, and the length of its offset from that cluster's centre."""
        nearest = self.nearest(distances)
        return nearest, chosen(distances if self.landmarks is None else euclidean(features, centres), nearest)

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


def chosen(distances: Floats, columns: Ints) -> Floats:
    """One entry of each row."""
    return distances[np.arange(len(columns)), columns]


def euclidean(features: Any, points: Floats) -> Floats:
    if sparse.issparse(features):
        squares = np.asarray(features.multiply(features).sum(axis=1)).reshape(-1, 1)
        return np.sqrt(np.maximum(squares - 2 * (features @ points.T) + (points**2).sum(axis=1), 0))
    found = np.empty((len(features), len(points)))
    for rows in batches(*features.shape):
        cdist(features[rows], points, out=found[rows])
    return found


def mean_of(features: Any) -> Floats:
    return np.asarray(features.mean(axis=0, dtype=np.float64)).ravel()
