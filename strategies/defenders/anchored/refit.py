"""One bounded step from the anchors. docs/theory.md defines it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from advgame.toolkit import Floats, Ints

from .metric import Metric

PERCENTILE = 90  # of a cluster's distances; a lower radius follows less drift, and a higher one proves less


class Step(NamedTuple):
    centres: Floats
    cells: Ints  # each row's nearest anchor
    distances: Floats  # to that anchor
    pulls: Floats  # for each anchor, the mean of its rows' clipped offsets


@dataclass(frozen=True, eq=False)
class Refit:
    """The radii and the offsets come from the trusted table, and never change."""

    metric: Metric
    radii: Floats
    offsets: Floats

    @staticmethod
    def trusting(features: Any, anchors: Floats, metric: Metric) -> "Refit":
        cells, distances = _assigned(features, anchors, metric)
        own = (distances[cells == k] for k in range(len(anchors)))
        radii = np.array([np.percentile(lengths, PERCENTILE) if len(lengths) else 0.0 for lengths in own])
        return Refit(metric, radii, _pulls(features, anchors, cells, distances, radii))

    def step(self, features: Any, anchors: Floats) -> Step:
        cells, distances = _assigned(features, anchors, self.metric)
        pulls = _pulls(features, anchors, cells, distances, self.radii)
        has_rows = np.bincount(cells, minlength=len(anchors))[:, None] > 0
        return Step(anchors + np.where(has_rows, pulls - self.offsets, 0.0), cells, distances, pulls)


def _assigned(features: Any, anchors: Floats, metric: Metric) -> tuple[Ints, Floats]:
    distances = metric.distances(features, anchors)
    cells = metric.nearest(distances)
    return cells, distances[np.arange(len(cells)), cells]


def shortening(distances: Floats, radii: Floats) -> Floats:
    """The factor that clips each offset to its radius."""
    return np.divide(radii, distances, out=np.ones(len(distances)), where=distances > radii)


def _pulls(features: Any, anchors: Floats, cells: Ints, distances: Floats, radii: Floats) -> Floats:
    k, n = len(anchors), len(cells)
    factors = shortening(distances, radii[cells])
    sums = sparse.csc_array((factors, cells, np.arange(n + 1)), (k, n)) @ features
    sums = sums.toarray() if sparse.issparse(sums) else sums
    sums = sums - np.bincount(cells, factors, k)[:, None] * anchors
    return np.asarray(sums / np.maximum(np.bincount(cells, minlength=k), 1)[:, None])
