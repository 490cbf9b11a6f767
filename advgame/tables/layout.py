"""Where the table is in a grid of cells: its header, its body, and what only stands around them."""

import re
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from ..support.errors import InputError, quoted
from .choices import Choices
from .numbers import MISSING, looks_numeric

SAMPLE_LINES = 60  # that are looked at closely: more than any title, and enough to show a column's kind
_MOST_ROWS_NAMED = 8
_MOSTLY_NUMBER = re.compile(r"[0-9][.,]?[0-9]")  # a unit has one digit at most, as in m2
COMMENT = re.compile(r"#(\s|#|$)")
_FAILED_NUMBER = re.compile(r"[+-]?inf(inity)?|#(div/0|value|ref|num|null)!|#name\?")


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


class Layout:
    """Finds the header under any titles, and drops empty rows, empty columns, comments, units and remarks.

    `separator` is None for a workbook.
    """

    def __init__(self, grid: pd.DataFrame, separator: str | None, choices: Choices) -> None:
        grid.index = pd.RangeIndex(1, len(grid) + 1)
        self.grid, self.separator, self.choices = grid.apply(lambda column: column.str.strip()), separator, choices
        self.wanted = set(map(loose, choices.named))
        self.notes: list[str] = []
        self.filled = (self.grid != "").to_numpy(dtype=bool, copy=True)
        if not self.filled.any():
            raise InputError("it holds no rows of data")
        self._clear_side_notes()
        self.cells = self.filled.sum(axis=1)
        self.comment = self.grid.iloc[:, 0].str.match(f"(?:{COMMENT.pattern}|sep=)").to_numpy(dtype=bool)
        rows = np.flatnonzero(self.cells)
        plain = rows[~self.comment[rows]]
        self.usual = int(np.median(self.cells[plain[-1000:]]) + 0.5) if len(plain) else 1  # cells in a row
        least = max(self.usual - 1, min(self.usual, 2))
        self.full = [int(i) for i in rows[: 4 * SAMPLE_LINES] if self.cells[i] >= least] or [int(rows[0])]
        self.numeric = {i: sum(map(looks_numeric, self.grid.iloc[i])) for i in self.full[:SAMPLE_LINES]}
        self.typical = max(islice(reversed(self.numeric.values()), max(len(self.numeric) // 2, 1)))  # numbers in a row

    def table(self, stored: pd.DataFrame | None = None) -> Table:
        header, start = self._header() if self.choices.header is None else self._given_header(self.choices.header)
        body = self._body(start)
        if self.separator == "\t" or header is None:
            self._close_up(body, header)
        names = self._comment_names(start) if header is None else None
        if header is not None and body.any():
            names = self._names(header, body)
            self._drop_repeats(header, body)
            self._drop_units(header, body)
        has_header, names = names is not None, names or [""] * self.grid.shape[1]
        used = self.filled[body].any(axis=0) | np.array([loose(name) in self.wanted for name in names])
        names = [name for name, keep in zip(names, used) if keep]
        if not has_header:
            names = [f"x{j + 1}" for j in range(len(names))]
            self.notes.append(
                f"found no header, so the columns are called {quoted(', '.join(names))}; if there is one, "
                "give --header ROW"
            )
        elif self.choices.header is None and any(i < (header or 0) and not self.comment[i] for i in self.full):
            self.notes.append(
                f"took row {(header or 0) + 1} as the header, and left out the rows above it; "
                "--header ROW overrules that"
            )
        frame = self.grid.loc[body, used]
        frame.columns = distinct(names)
        if stored is not None:
            stored = stored.loc[body, used].set_axis(frame.index).set_axis(frame.columns, axis=1)
        return Table(frame, self.separator, self.notes, stored, (), has_header, np.flatnonzero(self.cells == 0) + 1)

    def _clear(self, cells: np.ndarray, what: str) -> None:
        rows = np.flatnonzero(cells.any(axis=1)) + 1
        self.notes.append(f"left out {what} ({row_list(rows)})")
        self.grid = self.grid.mask(cells, "")
        self.filled &= ~cells

    def _clear_side_notes(self) -> None:
        """Whatever stands beyond an empty column, on less than half as many rows as the table has."""
        occupied = self.filled.any(axis=0)
        blocks = np.cumsum(~occupied)
        heights = {b: np.count_nonzero(self.filled[:, blocks == b].any(axis=1)) for b in np.unique(blocks[occupied])}
        for block, height in heights.items():
            cells = self.filled & (blocks == block) if 2 * height < max(heights.values()) else None
            if cells is not None and not self.wanted & set(map(loose, self.grid.to_numpy()[cells])):
                self._clear(cells, "a remark beside the table")

    def _given_header(self, row: int) -> tuple[int | None, int]:
        if row and not (row <= len(self.cells) and self.cells[row - 1]):
            raise InputError(f"row {row} is empty, so it cannot be the header")
        return (row - 1, row) if row else (None, 0)

    def _close_up(self, body: np.ndarray, header: int | None) -> None:
        """A few rows that reach past the rest have a doubled separator, and would shift against their columns."""
        ends = self.filled.shape[1] - self.filled[:, ::-1].argmax(axis=1)
        if self.separator is None or not self.typical or not body.any():
            return
        width = int(np.median(ends[body])) if header is None else ends[header]
        long = body & (ends > width)
        if not 0 < 2 * long.sum() < body.sum():
            return
        rows = np.flatnonzero(long)
        if self.separator == "\t" and (self.cells[long] == width).all():
            closed = self.grid.to_numpy()[rows][self.filled[rows]].reshape(len(rows), width)
            for j in range(self.grid.shape[1]):
                self.grid.iloc[rows, j] = closed[:, j] if j < width else ""
            self.filled[rows] = np.arange(self.filled.shape[1]) < width
            self.notes.append(
                f"took doubled tabs as one, since the cells then fit their columns ({row_list(rows + 1)})"
            )
        elif header is None and any(looks_numeric(self.grid.iloc[i, ends[i] - 1]) for i in rows[:SAMPLE_LINES]):
            raise InputError(f"some rows have more cells than the rest ({row_list(rows + 1)}); mend their separators")

    def _comment_names(self, start: int) -> list[str] | None:
        """NumPy writes its header as a comment, with spaces between the names whatever the separator."""
        if self.choices.header == 0 or not (start and self.comment[start - 1] and self.cells[start - 1] == 1):
            return None
        names = self.grid.iloc[start - 1, 0].split()[1:]
        fits = len(names) == self.usual and self.wanted and self.wanted <= set(map(loose, names))
        return names + [""] * (self.grid.shape[1] - len(names)) if fits else None

    def _drop_units(self, header: int, body: np.ndarray) -> None:
        """A row under the header that has words wherever the rows below have numbers."""
        rows = np.flatnonzero(body)[:SAMPLE_LINES]
        if len(rows) < 3 or self.choices.keep_rows.among(rows[:1] + 1)[0]:
            return
        first = [cell.casefold() for cell in self.grid.iloc[rows[0]]]
        numeric = [2 * sum(map(looks_numeric, column)) >= len(rows) for column in self.grid.iloc[rows[1:]].to_numpy().T]
        above_numbers = [cell for cell, is_numeric in zip(first, numeric) if is_numeric]
        above_words = [cell for cell, is_numeric in zip(first, numeric) if not is_numeric and cell not in MISSING]
        units = [cell for cell in above_numbers if cell not in MISSING]
        # A mistyped number in a row with a name must stay, to be reported.
        mistyped = any(
            looks_numeric(cell) or _FAILED_NUMBER.fullmatch(cell) or _MOSTLY_NUMBER.search(cell) for cell in units
        )
        if units and not mistyped and (len(units) > 1 or not above_words):
            body[rows[0]] = False
            self.notes.append(f"left out row {rows[0] + 1}, which reads as units; --keep-rows {rows[0] + 1} keeps it")

    def _words(self, i: int) -> int:
        cells = (cell.casefold() for cell in self.grid.iloc[i])
        return sum(not (cell in MISSING or looks_numeric(cell) or _FAILED_NUMBER.fullmatch(cell)) for cell in cells)

    def _header(self) -> tuple[int | None, int]:
        """The header's position, if there is one, and that of the first row of data."""
        full, usual, typical = self.full, self.usual, self.typical
        asked = {i: len(self.wanted.intersection(map(loose, self.grid.iloc[i]))) for i in full[:SAMPLE_LINES]}
        if not typical:
            plain = [i for i in full if not self.comment[i] and self.cells[i] >= usual] or full
            titled = usual == 1 and len(plain) > 2 and plain[1] > plain[0] + 1 and plain[2] == plain[1] + 1
            header = max(plain[titled:SAMPLE_LINES], key=lambda i: asked.get(i, 0))
            return header, header + 1
        first = self._first_numbers()
        if self.wanted and next((i for i in asked if asked[i] == len(self.wanted)), None) == first:
            return first, first + 1  # headings that are numbers, such as years
        # A title, a row of missing values or a mistyped number may stand above it too.
        if above := [i for i in full if i < first]:
            header = max(above, key=lambda i: (asked[i], min(self._words(i), usual), not self.comment[i], i))
            return header, header + 1
        cells = [cell for cell in self.grid.iloc[first] if cell]
        counted = typical > 1 and cells[:typical] == [str(j) for j in range(typical)][: len(cells)]  # as pandas does
        named = self.numeric[first] < typical and self._words(first) > usual - typical
        return (first, first + 1) if counted or named else (None, first)

    def _first_numbers(self) -> int:
        """The first full row that holds numbers, below any title that holds some too."""
        full, cells, top = self.full, self.cells, 0
        # A title ends at the first row of words, or at one that follows an empty row.
        wordy = [i for i in full[: min(8, len(full) - 1)] if not self.numeric[i] and self._words(i) >= self.usual]
        for i in wordy:
            if i == wordy[0] or (cells[i + 1] and not cells[i - 1] and i < full[len(full) // 2]):
                top = i
        rows = [i for i, found in self.numeric.items() if found >= (self.typical + 1) // 2]
        return max(rows, key=lambda i: (i >= top, not self.comment[i]))

    def _body(self, start: int) -> np.ndarray:
        cells = self.cells
        kept = self.choices.keep_rows.among(self.grid.index)
        remark = self.comment & (cells < max(self.usual, 2)) & ~kept
        body = (cells > 0) & ~remark & (np.arange(len(cells)) >= start)
        if self.typical and self.usual > 1:  # footnotes: lone words after the last full row
            last = np.flatnonzero(body & (cells > 1)).max(initial=0)
            for i in np.flatnonzero(body)[-20:]:
                if i > last and not kept[i] and not any(map(looks_numeric, self.grid.iloc[i])):
                    body[i] = False
                    self.notes.append(f"left out row {i + 1}, which reads as a footnote; --keep-rows {i + 1} keeps it")
        return body

    def _names(self, header: int, body: np.ndarray) -> list[str]:
        names = [name.removeprefix("# ") for name in self.grid.iloc[header]]
        last = int(np.flatnonzero(self.filled[header]).max())
        if self.separator in (" ", "\t") and not self.filled[body, last].any() and last:
            if not any(map(str.isalnum, names[0])) and names[0]:  # a comment's mark, which heads no column
                return [*names[1:], ""]
            if self.separator == " ":
                raise InputError(
                    f"row {header + 1}, the header, has more words than there are columns; "
                    "put quotation marks around a name with a space"
                )
        if loose(names[0]) not in self.wanted and loose(names[0].lstrip("#")) in self.wanted:
            names[0] = names[0].lstrip("#")
        beyond = self.filled[:, last + 1 :].any(axis=1) & body
        if not beyond.any():
            return names
        if self.separator is None:  # a workbook's cells cannot shift
            if 2 * beyond.sum() < body.sum():
                self._clear(self.filled & body[:, None] & (np.arange(len(names)) > last), "a remark beside the table")
                body &= self.filled.any(axis=1)
            return names
        # R's write.table gives the row names no heading. With commas, decimal commas would look the same.
        labels = self.grid.iloc[:, 0][body]
        shifted = last > 0 and 2 * beyond.sum() > body.sum() and not self.filled[body, last + 2 :].any()
        counting = labels.str.fullmatch("[0-9]+").all() and (np.diff(labels.astype(float)) == 1).all()
        if shifted and labels.is_unique and (self.separator != "," or counting):
            return ["", *names[:-1]]
        raise too_wide(int(beyond.argmax()) + 1, self.separator)

    def _drop_repeats(self, header: int, body: np.ndarray) -> None:
        """Files joined end to end repeat their header."""
        if self.typical or self.usual > 1:
            last = int(np.flatnonzero(self.filled[header]).max())
            again = body & (self.grid.iloc[:, last] == self.grid.iloc[header, last]).to_numpy(dtype=bool)
            for i in np.flatnonzero(again)[:1000]:
                body[i] = not self.grid.iloc[i].equals(self.grid.iloc[header])


def row_list(rows: Any) -> str:
    listed = ", ".join(map(str, rows[:_MOST_ROWS_NAMED]))
    return (
        f"row {listed}"
        if len(rows) == 1
        else f"rows {listed}, ..."
        if len(rows) > _MOST_ROWS_NAMED
        else f"rows {listed}"
    )


def too_wide(row: int, separator: str) -> InputError:
    return InputError(
        f"row {row} has more cells than the header; put quotation marks around any value that holds a {separator!r}"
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
