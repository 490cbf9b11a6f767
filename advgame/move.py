"""A move, whether it is legal, and the data that it leaves."""

from typing import Any, NamedTuple

import numpy as np

from . import limits
from .arrays import Floats, Ints, as_counts, as_points, find_rows, frozen, merge_rows
from .board import Board
from .errors import IllegalMove, InputError
from .rules import Rules


class Move:
    """Entry i takes `counts[i]` points (by default 1) from the board's row `rows[i]` to `points[i]`.

    Under `add` a move has no `rows`, and under `remove` no `points`. `Move()` changes nothing.
    """

    __slots__ = ("counts", "points", "rows")

    def __init__(self, rows: Any = None, points: Any = None, counts: Any = None) -> None:
        try:
            self.rows = None if rows is None else frozen(as_counts("its rows", rows, limits.BUDGET))
            self.points = None if points is None else frozen(as_points("its points", points))
            lengths = {len(part) for part in (self.rows, self.points) if part is not None} or {0}
            tally = np.ones(max(lengths), np.int64) if counts is None else counts
            self.counts: Ints = frozen(as_counts("its counts", tally, limits.BUDGET))
        except InputError as error:
            raise IllegalMove(f"the move is illegal: {error}") from None
        if lengths != {len(self.counts)}:
            raise IllegalMove("the move is illegal: its rows, points and counts differ in length")

    @property
    def cost(self) -> int:
        return int(self.counts.sum())

    def __repr__(self) -> str:
        return f"Move(cost={self.cost})"


class Corrupted(NamedTuple):
    """The data after a move: sorted, distinct, with no empty row."""

    points: Floats
    counts: Ints
    place: Ints | None  # of each board row, if asked for; meaningless for an emptied row


def untouched(board: Board, move: Move) -> Ints:
    """The count that the move leaves on each of the board's rows."""
    left = board.counts.copy()
    if move.rows is not None:
        np.subtract.at(left, move.rows, move.counts)
    return left


def check(board: Board, rules: Rules, move: Move, budget: int) -> None:
    """Raise IllegalMove unless the rules allow this move."""
    if not isinstance(move, Move):
        raise IllegalMove(f"expected an advgame.Move, not {type(move).__name__}")
    if move.cost > budget:
        raise IllegalMove(f"the move costs {move.cost:,}, and the budget is {budget:,}")
    if not len(move.counts):
        return
    if (move.rows is None, move.points is None) != (rules.threat == "add", rules.threat == "remove"):
        needs = {"replace": "rows and points", "add": "points and no rows", "remove": "rows and no points"}
        raise IllegalMove(f"under {rules.threat!r} a move has {needs[rules.threat]}")
    if move.rows is not None:
        if move.rows.max() >= len(board.counts):
            raise IllegalMove(f"the move takes from row index {move.rows.max()}, which the board lacks")
        if untouched(board, move)[move.rows].min() < 0:
            raise IllegalMove("the move takes more points from a row than it holds")
    if move.points is None:
        return
    if move.points.shape[1] != board.points.shape[1]:
        raise IllegalMove(f"the move has {move.points.shape[1]} dimensions, the board {board.points.shape[1]}")
    if rules.box and ((move.points < board._box[0]) | (move.points > board._box[1])).any():
        raise IllegalMove("the move leaves the data's box")
    if rules.radius is not None and (_lengths(move.points - _origins(board, move)) > rules.radius).any():
        raise IllegalMove(f"the move goes farther than the radius of {rules.radius:g}")


def confine(board: Board, rules: Rules, move: Move) -> Move:
    """The move, with each destination pulled inside the box and the radius."""
    if move.points is None or not rules.bounded or not len(move.counts):
        return move
    points = np.clip(move.points, *board._box) if rules.box else move.points
    if rules.radius is not None:
        origins = _origins(board, Move(move.rows, points))
        steps = points - origins
        reach = max(rules.radius * (1 - 1e-9) - 4 * float(_lengths(np.spacing(origins)).max()), 0.0)
        lengths = _lengths(steps)
        far = lengths > reach
        points = points.copy()
        points[far] = origins[far] + steps[far] * (reach / lengths[far])[:, None]
    return Move(move.rows, np.clip(points, *board._box) if rules.box else points, move.counts)


def _lengths(steps: Floats) -> Floats:
    return np.hypot.reduce(np.abs(steps), axis=1)


def _origins(board: Board, move: Move) -> Floats:
    """Where each moved point was. An added point is measured from the nearest clean one."""
    if move.rows is not None:
        return board.points[move.rows]
    from scipy.spatial import KDTree

    clean = board.points[board.counts > 0]
    return clean[KDTree(clean).query(np.clip(np.asarray(move.points), -1e150, 1e150))[1]]


def apply(board: Board, move: Move, trace: bool = False) -> Corrupted:
    """Play a legal move on a copy of the data. With `trace`, say where the board's rows went."""
    points, counts, place = board._merged
    if trace and place is None:
        place = np.arange(len(counts))
    if len(move.counts):
        counts = counts.copy()
        if move.rows is not None:
            np.subtract.at(counts, move.rows if place is None else place[move.rows], move.counts)
        if move.points is not None:
            new, amounts = move.points, move.counts
            if board.histogram:  # most of a histogram's moves land on its items or after them
                at = find_rows(points, new)
                np.add.at(counts, at[at >= 0], amounts[at >= 0])
                new, amounts = new[at < 0], amounts[at < 0]
            if len(new):
                new, amounts, _ = merge_rows(new, amounts)
                in_order = new[0, 0] > points[-1, 0]
                points, counts = np.concatenate([points, new]), np.concatenate([counts, amounts])
                if not in_order:
                    points, counts, moved = merge_rows(points, counts)
                    place = moved[place] if trace else None
    if not counts.all():
        kept = counts > 0
        points, counts = points.compress(kept, axis=0), counts[kept]
        place = (np.cumsum(kept) - 1)[place] if trace else None
    return Corrupted(frozen(points), frozen(counts), place if trace else None)
