"""Each column keeps its kind: whole numbers, a flag, a category that occurs, or a gap where it has gaps."""

import numpy as np

from ...support.arrays import EXACT_INTEGER, Bools, Floats, Ints, batches
from ..board import Board, table_columns


class Kinds:
    """The kinds that a table's dtypes demand, and with `as_in_the_data`, those that its values show."""

    fault = "writes a value that its column cannot hold"

    def __init__(self, board: Board, as_in_the_data: bool) -> None:
        d = board.points.shape[1]
        self.low, self.high = np.full(d, -np.inf), np.full(d, np.inf)
        self.whole, self.flags = np.zeros(d, bool), np.zeros(d, bool)
        self.narrow: dict[np.dtype, list[int]] = {}  # the columns of each float type that has fewer bits
        self.gaps: list[tuple[int, int, float]] = []  # a column, its flag, and the value that stands for a gap
        self._from_dtypes(board)
        if as_in_the_data:
            least, most = board.box
            whole, self.flags = np.ones(d, bool), least < most
            for rows in batches(*board.points.shape):
                part = board.points[rows]
                whole &= (part == np.rint(part)).all(axis=0)
                self.flags &= ((part == least) | (part == most)).all(axis=0)
            self.whole |= whole
            self.low[self.flags], self.high[self.flags] = least[self.flags], most[self.flags]

    def _from_dtypes(self, board: Board) -> None:
        for j, column in enumerate(table_columns(board)):
            if column.levels is not None:
                self.whole[j], self.low[j], self.high[j] = True, 0, len(column.levels) - 1
            elif column.numbers.kind in "iu":
                ends = np.iinfo(column.numbers)
                self.whole[j] = True
                self.low[j], self.high[j] = max(ends.min, -EXACT_INTEGER), min(ends.max, EXACT_INTEGER)
            elif column.numbers.itemsize < 8:
                self.low[j], self.high[j] = np.finfo(column.numbers).min, np.finfo(column.numbers).max
                self.narrow.setdefault(column.numbers, []).append(j)
            self.low[j], self.high[j] = max(self.low[j], column.low), min(self.high[j], column.high)
            if column.flag is not None:
                self.whole[column.flag], self.low[column.flag], self.high[column.flag] = True, 0, 1
                self.gaps.append((j, column.flag, board.points[board.points[:, column.flag].argmax(), j]))

    def allows(self, rows: Ints | None, points: Floats) -> Bools:
        return np.asarray((self.pull(rows, points) == points).all(axis=1))

    def pull(self, rows: Ints | None, points: Floats) -> Floats:
        points = points.clip(self.low, self.high)
        np.rint(points, out=points, where=self.whole)
        if self.flags.any():
            low, high = self.low[self.flags], self.high[self.flags]
            points[:, self.flags] = np.where(points[:, self.flags] > (low + high) / 2, high, low)
        for dtype, columns in self.narrow.items():
            points[:, columns] = points[:, columns].astype(dtype)
        for j, flag, stand_in in self.gaps:
            points[points[:, flag] == 1, j] = stand_in
        return points
