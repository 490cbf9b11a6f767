"""One bounded step from the anchors, and how far the anchors follow it. docs/theory.md defines both."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from advgame.toolkit import RADIUS_PERCENTILE, Floats, Ints

from .metric import Metric

_MOST_MOVES = 20  # of the anchors, on one table; the last ones are too short to matter


class Step(NamedTuple):
    centres: Floats
    cells: Ints  # each row's nearest anchor
    distances: Floats  # the length of its offset from that anchor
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
        radii = percentiles(cells, distances, len(anchors), RADIUS_PERCENTILE)
        return Refit(metric, radii, _pulls(features, anchors, cells, distances, radii))

    def step(self, features: Any, anchors: Floats) -> Step:
        cells, distances = _assigned(features, anchors, self.metric)
        pulls = _pulls(features, anchors, cells, distances, self.radii)
        has_rows = np.bincount(cells, minlength=len(anchors))[:, None] > 0
        return Step(anchors + np.where(has_rows, pulls - self.offsets, 0.0), cells, distances, pulls)

    def clip(self, anchors: Floats, features: Any) -> tuple[Ints, Floats]:
        """Each row's nearest anchor, and the factor that clips its offset."""
        cells, distances = _assigned(features, anchors, self.metric)
        return cells, shortening(distances, self.radii[cells])

    def groups(self, centres: Floats, steps: int, features: Any) -> Ints:
        """Each row's group after so many steps from these centres."""
        for _ in range(steps):
            centres = self.step(features, centres).centres
        return self.metric.groups(self.metric.distances(features, centres))

    def safe_move(self, step: Step, budget: int) -> Floats:
        """For each anchor, the part of its step that `budget` changed rows could not have caused."""
        moves = np.zeros_like(step.pulls)
        for k, n in enumerate(np.bincount(step.cells, minlength=len(moves))):
            if n > budget:
                whole = step.pulls[k] - self.offsets[k]
                reach = self.radii[k] + self.metric.length(step.pulls[k], k)
                doubt, length = reach * max(2 * budget / n, budget / (n - budget)), self.metric.length(whole, k)
                if length > doubt:
                    moves[k] = whole * (1 - doubt / length)
        return moves

    def advanced(self, features: Any, anchors: Floats, first: Step, budget: int) -> Floats:
        """The anchors after safe moves on one table. `first` is the step from the present ones."""
        for moved in range(_MOST_MOVES):
            moves = self.safe_move(self.step(features, anchors) if moved else first, budget)
            if not moves.any():
                break
            anchors = anchors + moves
        return anchors


def percentiles(cells: Ints, distances: Floats, clusters: int, percentile: float) -> Floats:
    """Of the distances in each cell; 0 for an empty one."""
    own = (distances[cells == k] for k in range(clusters))
    return np.array([np.percentile(lengths, percentile) if len(lengths) else 0.0 for lengths in own])


def _assigned(features: Any, anchors: Floats, metric: Metric) -> tuple[Ints, Floats]:
    return metric.assigned(features, anchors, metric.distances(features, anchors))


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
