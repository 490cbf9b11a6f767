"""Where a point may go. Each rule is a Constraint in a file here, and a line in `constraints_for`."""

from ..board import Board
from ..rules import Rules
from .base import Constraint
from .box import Box
from .radius import Radius


def constraints_for(board: Board, rules: Rules) -> list[Constraint]:
    """The constraints that these rules set, in the order in which they pull a move."""
    constraints: list[Constraint] = []
    if rules.box:
        constraints.append(Box(*board.box))
    if rules.radius is not None:
        constraints.append(Radius(board, rules.radius))
    return constraints
