"""Changed rows as a reader sees them: each cell's old value beside its new one."""

from collections.abc import Sequence

import pandas as pd

from ..support.words import plain
from .documents import Change
from .naming import cell_text

MOST_ROWS = 25  # on a page; the CSV files hold them all
_MOST_CELLS = 12  # of one row


def change_of(
    label: str, old: pd.Series | None, new: pd.Series | None, times: int = 1, shown: Sequence[tuple[str, str]] = ()
) -> Change:
    """Of a row that has both, only the cells that differ."""
    names = (new if old is None else old).index  # type: ignore[union-attr]
    olds, news = ([None] * len(names) if row is None else list(map(cell_text, row)) for row in (old, new))
    cells = [(column_name(name), before, after) for name, before, after in zip(names, olds, news) if before != after]
    more = [(f"and {len(cells) - _MOST_CELLS:,} more columns", None, None)] if len(cells) > _MOST_CELLS else []
    return Change(label, [*cells[:_MOST_CELLS], *more], times, list(shown))


def column_name(name: object) -> str:
    return plain(name, 60) if isinstance(name, str) else f"column {name}"


def rows_of(frame: pd.DataFrame) -> list[pd.Series]:
    """Each cell keeps its own type, so that a whole number stays one."""
    return [row for _, row in frame.iloc[:MOST_ROWS].astype(object).iterrows()]
