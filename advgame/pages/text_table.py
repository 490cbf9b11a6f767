"""A table of text, for the terminal and the pages alike."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..support.words import as_number, plain

MOST_ROWS = 300  # nobody reads more; the JSON and the CSV files hold them all
_FIGURE = re.compile(r"(≤ )?-?[\d,.]+%?( \w+)?|")


class TextTable(NamedTuple):
    """`meanings` explains each column of the header, in words that follow its name. A page prints them."""

    header: list[str]
    rows: list[list[str]]
    meanings: Mapping[str, str]
    left_out: int = 0
    whole: str = ""  # where all the rows can be found

    @property
    def holds_figures(self) -> list[bool]:
        """For each column."""
        are_names = [name.endswith(("cluster", "segment", "row", "period")) for name in self.header]
        return [
            not is_name and all(_FIGURE.fullmatch(row[j]) for row in self.rows) for j, is_name in enumerate(are_names)
        ]


def frame_table(frame: Any, meanings: Mapping[str, str], missing: str = "", whole: str = "") -> TextTable:
    """A data frame's first rows."""
    top = frame.iloc[:MOST_ROWS].astype(object)
    rows = [
        [missing if gap else _cell(value) for value, gap in zip(*row)]
        for row in zip(top.to_numpy(), top.isna().to_numpy())
    ]
    return TextTable([str(name) for name in frame.columns], rows, meanings, len(frame) - len(rows), whole)


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return as_number(value)
    return f"{value:,}" if isinstance(value, int) else plain(value, 200)
