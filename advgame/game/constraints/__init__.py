"""Where a point may go. Each rule is a Constraint in a file here, and a line in `constraints_for`."""

import numpy as np

from ...support.errors import InputError, quoted
from ..board import Board, column_of, table_columns
from ..rules import Rules
from .base import Constraint
from .box import Box
from .frozen import Frozen
from .kinds import Kinds
from .radius import Radius
from .real_rows import CleanRows, Copies, Plausible


def constraints_for(board: Board, rules: Rules) -> list[Constraint]:
    """The constraints that these rules set, in the order in which they pull a move."""
    if board.histogram and (rules.bounds or rules.frozen):
        raise InputError("bounds and frozen name columns, and counts have none; remove them")
    plausible = rules.values == "plausible"
    by_column: list[Constraint] = []
    if rules.box or rules.bounds or plausible:
        by_column.append(_box(board, rules, clean=rules.box or plausible))
    if table_columns(board) or plausible:
        by_column.append(Kinds(board, as_in_the_data=plausible))
    frozen = _frozen_columns(board, rules)
    if frozen:
        by_column.append(Frozen(board, frozen))
    by_row: list[Constraint] = []
    if rules.radius is not None:
        by_row.append(Radius(board, rules.radius))
    if rules.values != "any":
        clean = CleanRows(board, by_column, frozen if rules.threat == "replace" else [])
        by_row.append(Plausible(clean) if plausible else Copies(clean))
    return by_column + by_row


def _box(board: Board, rules: Rules, clean: bool) -> Box:
    d = board.points.shape[1]
    low, high = (end.copy() for end in board.box) if clean else (np.full(d, -np.inf), np.full(d, np.inf))
    for name, (least, most) in (rules.bounds or {}).items():
        j = column_of(board, name)
        own = table_columns(board)[j : j + 1]
        if own and own[0].identifies:  # no move changes it
            continue
        if own and own[0].levels is not None:
            raise InputError(
                f"column {quoted(name)} holds categories, which have no range; freeze it, or drop its bounds"
            )
        low[j], high[j] = -np.inf if least is None else least, np.inf if most is None else most
    return Box(low, high, "leaves a column's bounds" if rules.bounds else "leaves the data's box")


def _frozen_columns(board: Board, rules: Rules) -> list[int]:
    """With the flags of their gaps."""
    columns = [column_of(board, name) for name in rules.frozen or ()]
    own = table_columns(board)
    return columns + [column.flag for j, column in enumerate(own) if j in columns and column.flag is not None]
