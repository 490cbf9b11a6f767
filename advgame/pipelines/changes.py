"""Changed rows as a reader sees them: each cell's old value beside its new one."""

import pandas as pd

from ..support.words import as_written, plain
from .documents import Change

MOST_ROWS = 25  # on a page; the CSV files hold them all
_MOST_CELLS = 30  # of one row


def change_of(label: object, old: pd.Series | None, new: pd.Series | None, times: int = 1) -> Change:
    """Of a row that has both, only the cells that differ."""
    names = (new if old is None else old).index  # type: ignore[union-attr]
    olds, news = ([None] * len(names) if row is None else list(map(_text, row)) for row in (old, new))
    cells = [
        (plain(name, 60) if isinstance(name, str) else f"column {name}", before, after)
        for name, before, after in zip(names, olds, news)
        if before != after
    ]
    more = [(f"and {len(cells) - _MOST_CELLS:,} more columns", None, None)] if len(cells) > _MOST_CELLS else []
    return Change(plain(label, 60), [*cells[:_MOST_CELLS], *more], times)


def rows_of(frame: pd.DataFrame) -> list[pd.Series]:
    """Each cell keeps its own type, so that a whole number stays one."""
    return [row for _, row in frame.iloc[:MOST_ROWS].astype(object).iterrows()]


def _text(cell: object) -> str:
    return "missing" if pd.isna(cell) is True else as_written(cell)
