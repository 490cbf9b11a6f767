"""Which row of a grid of cells is the header."""

import re

import numpy as np
import pandas as pd

from ..support.arrays import Bools, Ints
from .numbers import MISSING, looks_numeric
from .table import loose

SAMPLE_LINES = 60  # that are looked at closely: more than any title, and enough to show a column's kind
FAILED_NUMBER = re.compile(r"[+-]?inf(inity)?|#(div/0|value|ref|num|null)!|#name\?")
_LAST_ROWS = 1000  # that show the width of the data, since titles stand at the top
_LONGEST_TITLE = 8  # rows


class Survey:
    """What the rows of a grid look like. `widths` gives the number of filled cells in each."""

    def __init__(self, grid: pd.DataFrame, widths: Ints, is_comment: Bools) -> None:
        self._grid, self._widths, self._is_comment = grid, widths, is_comment
        filled = np.flatnonzero(widths)
        uncommented = filled[~is_comment[filled]]
        self.cells_per_row = int(np.median(widths[uncommented[-_LAST_ROWS:]]) + 0.5) if len(uncommented) else 1
        # A row of the table may lack one cell, but a lone cell is a title.
        least_width = self.cells_per_row - 1 if self.cells_per_row > 2 else self.cells_per_row
        self.wide_rows = [int(i) for i in filled[: 4 * SAMPLE_LINES] if widths[i] >= least_width] or [int(filled[0])]
        self._numbers_in = {i: sum(map(looks_numeric, grid.iloc[i])) for i in self.wide_rows[:SAMPLE_LINES]}
        counts = list(self._numbers_in.values())
        lower_half = counts[-max(len(counts) // 2, 1) :]
        self.numbers_per_row = max(lower_half)

    def header(self, wanted: set[str]) -> tuple[int | None, int]:
        """The header's position, if there is one, and that of the first row of data. The user named `wanted`."""
        rows = self.wide_rows[:SAMPLE_LINES]
        matches = {i: len(wanted.intersection(map(loose, self._grid.iloc[i]))) for i in rows}
        if not self.numbers_per_row:
            header = max(self._rows_below_a_title()[:SAMPLE_LINES], key=lambda i: matches.get(i, 0))
            return header, header + 1
        first = self._first_row_of_numbers()
        first_with_every_name = next((i for i in rows if matches[i] == len(wanted)), None)
        if wanted and first_with_every_name == first:  # headings that are numbers, such as years
            return first, first + 1

        def merit(i: int) -> tuple[int, int, bool, int]:
            return matches[i], min(self._words_in(i), self.cells_per_row), not self._is_comment[i], i

        # A title, a row of missing values or a mistyped number may stand above the numbers too.
        if above := [i for i in rows if i < first]:
            header = max(above, key=merit)
            return header, header + 1
        return (first, first + 1) if self._reads_as_headings(first) else (None, first)

    def _words_in(self, i: int) -> int:
        cells = (cell.casefold() for cell in self._grid.iloc[i])
        return sum(not (cell in MISSING or looks_numeric(cell) or FAILED_NUMBER.fullmatch(cell)) for cell in cells)

    def _rows_below_a_title(self) -> list[int]:
        """In a table of text alone. With one column, only an empty row below it shows a title."""
        rows = [i for i in self.wide_rows if not self._is_comment[i] and self._widths[i] >= self.cells_per_row]
        rows = rows or self.wide_rows
        if self.cells_per_row > 1 or len(rows) <= 2:
            return rows
        has_title = rows[1] > rows[0] + 1 and rows[2] == rows[1] + 1
        return rows[1:] if has_title else rows

    def _first_row_of_numbers(self) -> int:
        """Below any title that holds numbers too. A title ends at the first row of words, or at one after a gap."""
        top = self.wide_rows[:-1][:_LONGEST_TITLE]
        of_words = [i for i in top if not self._numbers_in[i] and self._words_in(i) >= self.cells_per_row]
        middle = self.wide_rows[len(self.wide_rows) // 2]
        after_a_gap = [i for i in of_words if not self._widths[i - 1] and self._widths[i + 1] and i < middle]
        title_end = max([0, *of_words[:1], *after_a_gap])
        rows = [i for i, numbers in self._numbers_in.items() if 2 * numbers >= self.numbers_per_row]
        return max(rows, key=lambda i: (i >= title_end, not self._is_comment[i]))

    def _reads_as_headings(self, i: int) -> bool:
        """Whether a row with numbers counts 0, 1, 2, ... as pandas' headings do, or has words where the rest do not."""
        cells = [cell for cell in self._grid.iloc[i] if cell][: self.numbers_per_row]
        counts_up = self.numbers_per_row > 1 and cells == [str(j) for j in range(len(cells))]
        lacks_numbers = self._numbers_in[i] < self.numbers_per_row
        return counts_up or (lacks_numbers and self._words_in(i) > self.cells_per_row - self.numbers_per_row)
