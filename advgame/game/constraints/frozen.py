"""Columns that a changed row must keep."""

import numpy as np

from ...support.arrays import Bools, Floats, Ints
from ..board import Board


class Frozen:
    fault = "changes a frozen column"

    def __init__(self, board: Board, columns: list[int]) -> None:
        self.points, self.columns = board.points, columns

    def allows(self, rows: Ints | None, points: Floats) -> Bools:
        return np.asarray((self.pull(rows, points) == points).all(axis=1))

    def pull(self, rows: Ints | None, points: Floats) -> Floats:
        if rows is None:  # an added row had no values before
            return points
        kept = points.copy()
        kept[:, self.columns] = self.points[rows][:, self.columns]
        return kept
