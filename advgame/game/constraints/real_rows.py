"""Rows that look real: copies of clean rows, and rows as near to one as the clean rows are to each other."""

from collections.abc import Callable
from functools import cache, cached_property, partial
from itertools import product
from typing import Any

import numpy as np

from ...support.arrays import Bools, Floats, Ints, batches
from ..board import Board, table_columns
from ..scoring.staying import robust_scale
from .base import Constraint

_PERCENTILE = 99  # of the clean rows' own distances to their nearest neighbours
_MEASURED = 5000  # rows that estimate it, so that 50 lie beyond
_MOST_LEVELS = 32  # a column's commonest categories are told apart, and the rest count as one
_FROZEN_WEIGHT = 1e4  # so that the nearest row is one that shares the frozen values, if any does
_WIDE = 64  # columns, past which single precision finds the nearest row as well, in half the memory
_TREE_COLUMNS = 15  # beyond this a tree visits most rows, as scikit-learn also assumes
_TREE_CELLS = 50_000  # and yet in a table this small, that costs less than scikit-learn's checks of its input
_UNIT = 1e-5  # how far from 1 a length may be; float32 embeddings are off by 1e-7
_INSIDE = 0.9  # of the reach, where a pulled row is put: validators differ on what a robust scale is
_SHORTENINGS = (1.0, 0.7, 0.4, 0.0)  # of the step from a clean row, until rounding leaves it legal
_FARTHEST = 1e6  # robust standard deviations; further out, the nearest row would be lost in rounding


class CleanRows:
    """Finds the nearest clean row. A column is scaled by its interquartile range, and another category is 1 away."""

    def __init__(self, board: Board, by_column: list[Constraint], frozen: list[int]) -> None:
        self.board, self.by_column, self.frozen = board, by_column, frozen
        self.points = board.points if board.counts.all() else board.points[board.counts > 0]
        self.categories = [j for j, column in enumerate(table_columns(board)) if column.levels is not None]

    def has(self, points: Floats) -> Bools:
        return np.asarray((self.points[self._twins(points)] == points).all(axis=1))

    def _twins(self, points: Floats) -> Ints:
        """For each point, a clean row that equals it, if any does."""
        hashes, order = self._hashes
        return order[np.minimum(np.searchsorted(hashes, _row_hashes(points)), len(order) - 1)]

    @cached_property
    def _hashes(self) -> tuple[Any, Ints]:
        hashes = np.concatenate([_row_hashes(self.points[rows]) for rows in batches(*self.points.shape)])
        return np.unique(hashes, return_index=True)

    def distances(self, points: Floats, others: Floats) -> Floats:
        squares = np.empty(len(points))
        for rows in batches(*points.shape):
            steps = self._placed(points[rows]) - self._placed(others[rows])
            squares[rows] = (steps * steps).sum(axis=1)
        return np.sqrt(squares)

    def nearest(self, points: Floats) -> Floats:
        return self.points[self._index.nearest(points, 1)[:, 0]]

    def model_for(self, points: Floats) -> Floats:
        """The nearest clean rows that the rules on columns allow, with the same frozen values if there are any."""
        index, rows = self._models
        return rows[index.nearest(points, 1)[:, 0]]

    @cached_property
    def reach(self) -> float:
        """How far a clean row may be from its nearest neighbour, short of being the odd one in a hundred."""
        if len(self.points) < 2:
            return 0.0
        asked = np.arange(len(self.points))[:: -(-len(self.points) // _MEASURED)]
        found = self._index.nearest(self.points[asked], 2)
        others = np.where(found[:, 0] == asked, found[:, 1], found[:, 0])
        distances = self.distances(self.points[asked], self.points[others])
        repeated = self.board.counts[self.board.counts > 0][asked] > 1
        return float(np.percentile(np.where(repeated, 0.0, distances), _PERCENTILE))

    @cached_property
    def _scaling(self) -> tuple[Floats, Floats, list[Ints]]:
        middle, scale = robust_scale(self.points)
        scale[self.categories] = np.inf
        tallies = [np.bincount(self.points[:, j].astype(np.int64)) for j in self.categories]
        return middle, scale, [np.argsort(-tally, kind="stable")[:_MOST_LEVELS] for tally in tallies]

    def _placed(self, points: Floats, weigh_frozen: bool = False) -> Floats:
        middle, scale, levels = self._scaling
        scaled = points - middle
        scaled /= scale
        parts = [scaled.clip(-_FARTHEST, _FARTHEST, out=scaled)]
        parts += [(points[:, [j]] == own) / np.sqrt(2) for j, own in zip(self.categories, levels)]
        if weigh_frozen:
            units = np.where(np.isinf(scale), 1.0, scale)
            parts.append(_FROZEN_WEIGHT * ((points - middle) / units)[:, self.frozen].clip(-_FARTHEST, _FARTHEST))
        return np.hstack(parts) if len(parts) > 1 else scaled

    @cached_property
    def _index(self) -> Any:
        return _Index(self._placed, self.points)

    @cached_property
    def _models(self) -> tuple[Any, Floats]:
        allowed = np.ones(len(self.points), bool)
        for constraint, part in product(self.by_column, batches(*self.points.shape)):
            allowed[part] &= constraint.allows(None, self.points[part])
        if allowed.all() and not self.frozen:
            return self._index, self.points
        rows = self.points[allowed] if allowed.any() else self.points
        return _Index(partial(self._placed, weigh_frozen=True), rows), rows


def _row_hashes(points: Floats) -> Any:
    """Sorted hashes find a row without a sorted copy of the table."""
    bits = np.add(points, 0.0, order="C").view(np.uint64)  # -0.0 is 0.0
    odd = _odd_numbers(points.shape[1])
    bits = (bits ^ (bits >> np.uint64(32))) * odd
    return ((bits ^ (bits >> np.uint64(29))) * odd).sum(axis=1)


@cache
def _odd_numbers(count: int) -> Any:
    return np.random.default_rng(0).integers(2**63, size=count, dtype=np.uint64) * np.uint64(2) + np.uint64(1)


class _Index:
    """Finds the nearest of some rows, in the space that `place` puts them in."""

    def __init__(self, place: Callable[[Floats], Floats], rows: Floats) -> None:
        from scipy.spatial import KDTree
        from sklearn.neighbors import NearestNeighbors

        self._place, self._dtype = place, np.float32 if rows.shape[1] > _WIDE else np.float64
        self._width = place(rows[:1]).shape[1]
        placed = self._placed(rows)
        self._is_tree = self._width <= _TREE_COLUMNS or placed.size <= _TREE_CELLS
        self._search = KDTree(placed) if self._is_tree else NearestNeighbors(algorithm="brute").fit(placed)

    def _placed(self, points: Floats) -> Any:
        placed = np.empty((len(points), self._width), self._dtype)
        for rows in batches(*points.shape):
            placed[rows] = self._place(points[rows])
        return placed

    def nearest(self, points: Floats, number: int) -> Ints:
        placed = self._placed(points)
        if self._is_tree:
            return np.asarray(self._search.query(placed, number)[1]).reshape(-1, number)
        return np.asarray(self._search.kneighbors(placed, number, return_distance=False))


class Copies:
    fault = "writes a row that is not a copy of a clean one"

    def __init__(self, clean: CleanRows) -> None:
        self.clean = clean

    def allows(self, rows: Ints | None, points: Floats) -> Bools:
        return self.clean.has(points)

    def pull(self, rows: Ints | None, points: Floats) -> Floats:
        made_up = ~self.clean.has(points)
        if not made_up.any():
            return points
        pulled = points.copy()
        pulled[made_up] = self.clean.model_for(points[made_up])
        return pulled


class Plausible:
    """Near a clean row, and of unit length if they all are. Kinds and ranges are constraints of their own."""

    fault = "writes a row that is too unlike the clean ones to be plausible"

    def __init__(self, clean: CleanRows) -> None:
        self.clean = clean
        self.unit = all(_has_unit_length(clean.points[rows]).all() for rows in batches(*clean.points.shape))

    def allows(self, rows: Ints | None, points: Floats) -> Bools:
        allowed = self.clean.has(points)
        if not allowed.all():
            allowed |= self._near(points, self.clean.nearest(points), self.clean.reach)
        return allowed

    def pull(self, rows: Ints | None, points: Floats) -> Floats:
        """Each point goes to the nearest clean row, and then as far back as it may."""
        if self.clean.has(points).all():
            return points
        models, reach = self.clean.model_for(points), _INSIDE * self.clean.reach
        aims = points.copy()
        far = self.clean.distances(points, models) > reach
        for j in self.clean.categories:  # half of a category is none
            aims[far, j] = models[far, j]
        shares = np.minimum(reach / np.maximum(self.clean.distances(aims, models), 1e-300), 1.0)[:, None]
        pulled, pending = models.copy(), np.ones(len(points), bool)
        for shortening in _SHORTENINGS:
            tried = self._tidied(rows, models + shortening * shares * (aims - models))
            legal = pending & self._near(tried, models, reach * (1 + _UNIT))
            for constraint in self.clean.by_column:
                legal &= constraint.allows(rows, tried)
            pulled[legal], pending = tried[legal], pending & ~legal
            if not pending.any():
                break
        return pulled

    def _tidied(self, rows: Ints | None, points: Floats) -> Floats:
        if self.unit:
            points = points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-300)
        for constraint in self.clean.by_column:
            points = constraint.pull(rows, points)
        return points

    def _near(self, points: Floats, others: Floats, reach: float) -> Bools:
        near = self.clean.distances(points, others) <= reach
        return near & _has_unit_length(points) if self.unit else near


def _has_unit_length(points: Floats) -> Bools:
    return np.asarray(np.abs(np.hypot.reduce(np.abs(points), axis=1) - 1) <= _UNIT)
