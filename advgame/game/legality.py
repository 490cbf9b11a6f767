"""Whether a move is legal, and the nearest one that is."""

import numpy as np

from ..support.errors import IllegalMove
from .board import Board
from .constraints import constraints_for
from .move import Move, taken_from
from .rules import Rules

_PARTS = {"replace": "rows and points", "add": "points and no rows", "remove": "rows and no points"}


class Legality:
    """The rules on moves, for one board."""

    def __init__(self, board: Board, rules: Rules) -> None:
        self.board, self.threat = board, rules.threat
        self.constraints = constraints_for(board, rules)
        self._confined = b""  # the last move that `confine` made, which is usually the next to be checked

    def check(self, move: Move, budget: int) -> None:
        """Raise IllegalMove unless the rules allow this move."""
        if not isinstance(move, Move):
            raise IllegalMove(f"expected an advgame.Move, not {type(move).__name__}")
        if move.cost > budget:
            raise IllegalMove(f"the move costs {move.cost:,}, and the budget is {budget:,}")
        if not len(move.counts):
            return
        if (move.rows is None, move.points is None) != (self.threat == "add", self.threat == "remove"):
            raise IllegalMove(f"under {self.threat!r} a move has {_PARTS[self.threat]}")
        if move.rows is not None:
            if move.rows.max() >= len(self.board.counts):
                raise IllegalMove(f"the move takes from row index {move.rows.max()}, which the board lacks")
            rows, taken = taken_from(move)
            if (taken > self.board.counts[rows]).any():
                raise IllegalMove("the move takes more points from a row than it holds")
        if move.points is None:
            return
        if move.points.shape[1] != self.board.points.shape[1]:
            raise IllegalMove(f"the move has {move.points.shape[1]} dimensions, the board {self.board.points.shape[1]}")
        if not self.constraints or _contents(move) == self._confined:
            return
        for constraint in self.constraints:
            if not constraint.allows(move.rows, move.points).all():
                raise IllegalMove(f"the move {constraint.fault}")

    def confine(self, move: Move) -> Move:
        """The move, with each destination pulled inside the constraints. An entry that cannot be is dropped."""
        if move.points is None or not self.constraints or not len(move.counts):
            return move
        rows, points = move.rows, move.points
        for constraint in self.constraints:
            points = constraint.pull(rows, points)
        for constraint in self.constraints[:-1]:  # a later pull may have undone an earlier one
            if not constraint.allows(rows, points).all():
                points = constraint.pull(rows, points)
        legal = np.all([constraint.allows(rows, points) for constraint in self.constraints], axis=0)
        if not legal.any():
            return Move()
        confined = Move(None if rows is None else rows[legal], points[legal], move.counts[legal])
        self._confined = _contents(confined)
        return confined


def _contents(move: Move) -> bytes:
    return b"".join(part.tobytes() for part in (move.rows, move.points) if part is not None)
