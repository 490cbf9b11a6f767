"""Every item's margin, as a table."""

from typing import TYPE_CHECKING

import numpy as np

from ..game.board import Board
from ..game.exact.closed_forms import IMPOSSIBLE, item_margins
from ..game.game import rules_for
from ..game.rules import Rules
from ..support.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def margins(
    board: Board, *, threat: str = "replace", ties: str = "adversary", list_size: int | None = None
) -> "pd.DataFrame":
    """Find every item's exact margin in a vote or a top-K list.

    For one item's move and witness, call `breaking_budget` with `target` or `promote`.

    Parameters
    ----------
    board : Board
        From `Board.from_counts`.
    threat : {"replace", "add", "remove"}, default "replace"
        Whether votes are moved, forged or destroyed.
    ties : {"adversary", "defender"}, default "adversary"
        Whether drawing level is enough.
    list_size : int, optional
        The places on the list; by default the board's K.

    Returns
    -------
    DataFrame
        A row for each `item`, in the board's order, with its `count`, whether it is `listed`, and its `margin`:
        the fewest points that push it off the list, or else that get it on. It is NA if no move can.

    Examples
    --------
    >>> board = advgame.Board.from_counts({"oak": 50, "ash": 30, "elm": 20}, clusters=2)
    >>> advgame.margins(board, threat="add")
      item  count  listed  margin
    0  oak     50    True      50
    1  ash     30    True      10
    2  elm     20   False      10
    """
    import pandas as pd
    import pyarrow as pa
    import pyarrow.compute as pc

    if not (isinstance(board, Board) and board.histogram):
        raise InputError("margins are for counts; build the board with Board.from_counts")
    listed, found = item_margins(board.counts, rules_for(board, Rules(threat, ties, list_size=list_size)))
    if board.names:
        names = pa.array(board.names, pa.large_string())
    else:
        numbers = pa.array(np.arange(1, len(found) + 1)).cast(pa.large_string())
        names = pc.binary_replace_slice(numbers, 0, 0, "item ")
    margin = pd.arrays.IntegerArray(found, found == IMPOSSIBLE)
    columns = {
        "item": pd.arrays.ArrowStringArray(names),
        "count": board.counts.copy(),
        "listed": listed,
        "margin": margin,
    }
    return pd.DataFrame(columns, copy=False)
