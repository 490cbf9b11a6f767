"""A table of text, for the terminal and the pages alike."""

from typing import Any, NamedTuple

from ..support.words import plain

MOST_ROWS = 300  # nobody reads more; the JSON and the CSV files hold them all


class TextTable(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    left_out: int
    exact: tuple[bool, ...] = ()  # for each row of results, whether its figure is proved


def frame_table(frame: Any, most: int, missing: str = "") -> TextTable:
    """A data frame's first rows."""
    top = frame.iloc[:most].astype(object)
    rows = [
        [missing if gap else _cell(value) for value, gap in zip(*row)]
        for row in zip(top.to_numpy(), top.isna().to_numpy())
    ]
    return TextTable([str(name) for name in frame.columns], rows, len(frame) - len(rows))


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:,.6g}"
    return f"{value:,}" if isinstance(value, int) else plain(value, 200)
