"""A table of cells, and how messages name its rows and columns."""

import re
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from ..support.errors import InputError

_MOST_ROWS_NAMED = 8


@dataclass
class Table:
    """Cells as text or as numbers. The frame's index holds the user's row numbers."""

    frame: pd.DataFrame
    separator: str | None = None
    notes: list[str] = field(default_factory=list)
    stored: pd.DataFrame | None = None  # the cells that a workbook holds as numbers, and else NaN
    nominal: tuple[str, ...] = ()  # columns that the file declares to be categories
    has_header: bool = True
    empty_rows: Any = ()  # their numbers


def row_list(rows: Any) -> str:
    if len(rows) == 1:
        return f"row {rows[0]}"
    more = ", ..." if len(rows) > _MOST_ROWS_NAMED else ""
    return f"rows {', '.join(map(str, rows[:_MOST_ROWS_NAMED]))}{more}"


def too_wide(row: int, separator: str) -> InputError:
    return InputError(
        f"row {row} has more cells than the header; put quotation marks around any value that holds a {separator!r}, "
        "or give --sep if that is not the separator"
    )


def loose(name: str) -> str:
    """A column's name without its case or spacing."""
    return re.sub(r"[\s_.-]", "", name).casefold()


def distinct(names: list[str]) -> list[str]:
    """A name for every column. An unnamed one, or a repeat, is told apart by its position."""
    names = [" ".join(name.split()) for name in names]
    return [
        f"unnamed {j + 1}" if not name else name if name not in names[:j] else f"{name} (column {j + 1})"
        for j, name in enumerate(names)
    ]
