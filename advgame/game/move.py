"""A move, and the data that it leaves."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..support import limits
from ..support.arrays import Floats, Ints, as_counts, as_points, find_rows, frozen, merge_rows, sorted_slots, spliced
from ..support.errors import IllegalMove, InputError
from .board import Board, merged


class Move:
    """Entry i takes `counts[i]` points from the board's row `rows[i]` to `points[i]`. `Move()` changes nothing.

    Parameters
    ----------
    rows : array of int, optional
        Positions among the board's rows. Under `add` there are none.
    points : array of shape (entries, d), optional
        The destinations. Under `remove` there are none.
    counts : array of int, optional
        By default 1 for each entry.

    Examples
    --------
    >>> advgame.Move(rows=[0, 2], points=[[9.0], [9.0]], counts=[3, 1]).cost
    4
    """

    __slots__ = ("counts", "points", "rows")

    def __init__(self, rows: Any = None, points: Any = None, counts: Any = None) -> None:
        try:
            self.rows = None if rows is None else frozen(as_counts("its rows", rows, limits.BUDGET))
            self.points = None if points is None else frozen(as_points("its points", points, wide=True))
            lengths = {len(part) for part in (self.rows, self.points) if part is not None} or {0}
            tally = np.ones(max(lengths), np.int64) if counts is None else counts
            self.counts: Ints = frozen(as_counts("its counts", tally, limits.BUDGET))
        except InputError as error:
            raise IllegalMove(f"the move is illegal: {error}") from None
        if lengths != {len(self.counts)}:
            raise IllegalMove("the move is illegal: its rows, points and counts differ in length")

    @property
    def cost(self) -> int:
        """The number of points that it changes."""
        return int(self.counts.sum())

    def __repr__(self) -> str:
        return f"Move(cost={self.cost})"


class Corrupted:
    """The data after a move, with no empty row. `make_points` is called only if the points are needed."""

    def __init__(
        self, make_points: Callable[[], Floats], counts: Ints, move: Move, places: Callable[[], Ints], in_order: bool
    ) -> None:
        self._make_points, self.counts, self.move = make_points, counts, move
        self.in_order = in_order  # the rows stand as in the user's table; otherwise they are sorted and distinct
        self.places = places  # where each of the board's rows now stands; meaningless for an emptied row

    @cached_property
    def points(self) -> Floats:
        return frozen(self._make_points())


def untouched(board: Board, move: Move) -> Ints:
    """The count that the move leaves on each of the board's rows."""
    left = board.counts.copy()
    if move.rows is not None:
        np.subtract.at(left, move.rows, move.counts)
    return left


def taken_from(move: Move) -> tuple[Ints, Ints]:
    """The distinct rows that a move takes from, in order, and how many points it takes from each."""
    if move.rows is None or not len(move.rows):
        return np.empty(0, np.int64), np.empty(0, np.int64)
    order = np.argsort(move.rows, kind="stable")
    rows = move.rows[order]
    starts = np.concatenate([[True], rows[1:] != rows[:-1]]).nonzero()[0]
    return rows[starts], np.add.reduceat(move.counts[order], starts)


def apply(board: Board, move: Move) -> Corrupted:
    """Play a legal move on a copy of the data, whose rows are then sorted and distinct."""
    points, counts, place = merged(board)
    if len(move.counts):
        counts = counts.copy()
    if move.rows is not None and len(move.counts):
        np.subtract.at(counts, move.rows if place is None else place[move.rows], move.counts)
    new, amounts = _new_rows(board, move, counts)
    slots = sorted_slots(points, new)
    emptied = np.flatnonzero(counts == 0) if not counts.all() else slots[:0]

    def places() -> Ints:
        steps = np.bincount(slots, minlength=len(points) + 1) - np.bincount(emptied + 1, minlength=len(points) + 1)
        shifted = np.arange(len(points)) + np.cumsum(steps[:-1])
        return shifted if place is None else shifted[place]

    left = frozen(spliced(counts, emptied, slots, amounts))
    return Corrupted(lambda: spliced(points, emptied, slots, new), left, move, places, in_order=False)


def _new_rows(board: Board, move: Move, counts: Ints) -> tuple[Floats, Ints]:
    """Add the points that land on a clean row to `counts`, and give the rest, sorted and distinct."""
    points = merged(board).points
    if move.points is None or not move.cost:
        return points[:0], counts[:0]
    at = find_rows(points, move.points)
    np.add.at(counts, at[at >= 0], move.counts[at >= 0])
    fresh = (at < 0) & (move.counts > 0)
    if not fresh.any():
        return points[:0], counts[:0]
    return merge_rows(move.points[fresh], move.counts[fresh])[:2]


def apply_in_order(board: Board, move: Move) -> Corrupted:
    """Play a legal move on a table that has one point on each row: rows stay where they were, and new ones go last."""
    n, deletes = len(board.points), move.points is None
    kept = untouched(board, move) > 0 if deletes else np.ones(n, bool)

    rows = int(kept.sum()) + (move.cost if move.rows is None else 0)
    points, counts = partial(rows_after, move, board.points, move.points), np.broadcast_to(np.int64(1), rows)
    return Corrupted(points, counts, move, lambda: np.cumsum(kept, dtype=np.int64) - 1, in_order=True)


def rows_after(move: Move, clean: Floats, new: Floats | None) -> Floats:
    """A table's rows after a move, in any coordinates. `new` has a row for each of the move's destinations."""
    if not move.cost:
        return clean
    if move.rows is None:
        return np.concatenate([clean, np.repeat(np.asarray(new), move.counts, axis=0)])
    if new is None:
        return np.delete(clean, move.rows[move.counts > 0], axis=0)
    changed = clean.copy()
    changed[move.rows[move.counts > 0]] = new[move.counts > 0]
    return changed
