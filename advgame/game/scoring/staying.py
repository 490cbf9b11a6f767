"""Whether a changed row has stayed: whether it is still as near its cluster's clean mean as some clean member."""

from functools import cached_property
from typing import Any

import numpy as np

from ...support.arrays import Floats, Ints, batches
from ..board import Board
from ..move import Move

_SLACK = 1e-6  # of a robust unit, so that the farthest member stays when it is nudged outward


def robust_scale(points: Floats) -> tuple[Floats, Floats]:
    """Each column's median, and its interquartile range; or its whole range where that is 0, or else 1."""
    blocks = batches(*points.T.shape)
    quantiles = np.hstack([np.percentile(points[:, block], [0, 25, 50, 75, 100], axis=0) for block in blocks])
    least, low, middle, high, most = quantiles
    return middle, np.where(high > low, high - low, np.where(most > least, most - least, 1.0))


class Staying:
    """Numbers are measured in robust units. A category, or any other cell, must be one that some member has."""

    def __init__(self, board: Board) -> None:
        assert board.codec
        self.board, self.codec = board, board.codec
        read = [(j, column) for j, column in enumerate(self.codec.columns) if not column.ignored]
        self._coded = [] if self.codec.by_rows else [j for j, column in read if column.levels is not None]
        self._measured = [j for j, column in read if column.levels is None]
        self._measured += [column.flag for _, column in read if column.flag is not None]
        self._clusters: dict[int, tuple[Any, float, list[Floats]]] = {}

    def rows(self, move: Move) -> Ints:
        """The rows that this move changes, and that have stayed."""
        if move.rows is None or move.points is None:
            return np.empty(0, np.int64)
        stayed, labels = np.zeros(len(move.rows), bool), self.board.labels[move.rows]
        for k in np.unique(labels[labels >= 0]).tolist():
            centre, reach, values = self._cluster(k)
            points = move.points[labels == k]
            familiar = [np.isin(points[:, j], own) for j, own in zip(self._coded, values)]
            stayed[labels == k] = np.all([self._distances(points, centre) <= reach + _SLACK, *familiar], axis=0)
        return move.rows[stayed & (move.counts > 0)]

    def _cluster(self, k: int) -> tuple[Any, float, list[Floats]]:
        """Its mean, the distance of its farthest member, and its members' codes in each column."""
        if k not in self._clusters:
            rows, points = self.board.members[k], self.board.points
            centre = self.board.centres[k]
            if self.codec.by_rows:
                centre = np.asarray(self.codec.original[rows].astype(np.float64).mean(axis=0)).ravel()
            parts = batches(len(rows), points.shape[1])
            reach = max(float(self._distances(points[rows[part]], centre).max()) for part in parts)
            self._clusters[k] = centre, reach, [np.unique(points[rows, j]) for j in self._coded]
        return self._clusters[k]

    @cached_property
    def _scale(self) -> Floats:
        return robust_scale(self.board.points)[1]

    def _distances(self, points: Floats, centre: Floats) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            if not self.codec.by_rows:
                return np.asarray(np.linalg.norm(((points - centre) / self._scale)[:, self._measured], axis=1))
            rows = self.codec.new_rows(points).astype(np.float64)  # a sparse table's columns share one unit
            squares = np.asarray(rows.multiply(rows).sum(axis=1)).ravel() - 2 * (rows @ centre) + centre @ centre
            return np.sqrt(np.maximum(squares, 0))
