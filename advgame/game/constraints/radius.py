"""A bound on how far a point may move."""

from functools import cached_property
from typing import Any

import numpy as np

from ...support.arrays import Bools, Floats, Ints
from ..board import Board

_FARTHEST = 1e150  # a tree's squared distances must stay finite
_MARGIN = 1e-9  # of the radius, so that rounding cannot carry a pulled point back outside


class Radius:
    """A moved point is measured from where it was, and an added one from the nearest clean point."""

    def __init__(self, board: Board, radius: float) -> None:
        self.board, self.radius = board, radius
        self.fault = f"goes farther than the radius of {radius:g}"

    def allows(self, rows: Ints | None, points: Floats) -> Bools:
        return _lengths(points - self._origins(rows, points)) <= self.radius

    def pull(self, rows: Ints | None, points: Floats) -> Floats:
        origins = self._origins(rows, points)
        rounding = 4 * float(_lengths(np.spacing(origins)).max())
        reach = max(self.radius * (1 - _MARGIN) - rounding, 0.0)
        steps = points - origins
        lengths = _lengths(steps)
        far = lengths > reach
        pulled = points.copy()
        pulled[far] = origins[far] + steps[far] * (reach / lengths[far])[:, None]
        return pulled

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self.board.points[self.board.counts > 0])

    def _origins(self, rows: Ints | None, points: Floats) -> Floats:
        if rows is not None:
            return self.board.points[rows]
        return self._tree.data[self._tree.query(np.clip(points, -_FARTHEST, _FARTHEST))[1]]


def _lengths(steps: Floats) -> Floats:
    return np.hypot.reduce(np.abs(steps), axis=1)
