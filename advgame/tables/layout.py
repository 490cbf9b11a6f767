"""Where the table is in a grid of cells: its header, its body, and what only stands around them."""

import re
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import pandas as pd

from ..support.errors import InputError, quoted
from .numbers import MISSING, looks_numeric

SAMPLE_LINES = 60
COMMENT = re.compile(r"#(\s|#|$)")
_FAILED_NUMBER = re.compile(r"[+-]?inf(inity)?|#(div/0|value|ref|num|null)!|#name\?")


@dataclass
class Table:
    """Cells as text or as numbers. The frame's index holds the user's row numbers."""

    frame: pd.DataFrame
    separator: str | None = None
    notes: list[str] = field(default_factory=list)


class Layout:
    """Finds the header under any titles, and drops empty rows, empty columns, comments and footnotes.

    `wanted` holds the column names that the user gave, in their `loose` form.
    """

    def __init__(self, grid: pd.DataFrame, separator: str, wanted: set[str]) -> None:
        grid.index = pd.RangeIndex(1, len(grid) + 1)
        self.grid, self.separator, self.wanted = grid.apply(lambda column: column.str.strip()), separator, wanted
        self.filled = (self.grid != "").to_numpy(dtype=bool)
        if not self.filled.any():
            raise InputError("it holds no rows of data")
        self.cells = self.filled.sum(axis=1)
        self.comment = self.grid.iloc[:, 0].str.match(f"(?:{COMMENT.pattern}|sep=)").to_numpy(dtype=bool)
        rows = np.flatnonzero(self.cells)
        plain = rows[~self.comment[rows]]
        self.usual = int(np.median(self.cells[plain[-1000:]]) + 0.5) if len(plain) else 1  # cells in a row
        least = max(self.usual - 1, min(self.usual, 2))
        self.full = [int(i) for i in rows[: 4 * SAMPLE_LINES] if self.cells[i] >= least] or [int(rows[0])]
        self.numeric = {i: sum(map(looks_numeric, self.grid.iloc[i])) for i in self.full[:SAMPLE_LINES]}
        self.typical = max(islice(reversed(self.numeric.values()), max(len(self.numeric) // 2, 1)))  # numbers in a row
        self.notes: list[str] = []

    def table(self) -> Table:
        header, start = self._header()
        body = self._body(start)
        names = [""] * self.grid.shape[1]
        if header is not None and body.any():
            names = self._names(header, body)
            self._drop_repeats(header, body)
        used = self.filled[body].any(axis=0) | np.array([loose(name) in self.wanted for name in names])
        names = [name for name, keep in zip(names, used) if keep]
        if header is None:
            names = [f"x{j + 1}" for j in range(len(names))]
            self.notes.append(f"found no header, so the columns are called {quoted(', '.join(names))}")
        elif any(i < header and not self.comment[i] for i in self.full):
            self.notes.append(f"took row {header + 1} as the header, and left out the rows above it")
        frame = self.grid.loc[body, used]
        frame.columns = distinct(names)
        return Table(frame, self.separator, self.notes)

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
        body = (cells > 0) & ~(self.comment & (cells < max(self.usual, 2))) & (np.arange(len(cells)) >= start)
        if self.typical and self.usual > 1:  # footnotes: lone words after the last full row
            last = np.flatnonzero(body & (cells > 1)).max(initial=0)
            for i in np.flatnonzero(body)[-20:]:
                if i > last and not any(map(looks_numeric, self.grid.iloc[i])):
                    body[i] = False
                    self.notes.append(f"left out row {i + 1}, which reads as a footnote")
        return body

    def _names(self, header: int, body: np.ndarray) -> list[str]:
        names = [name.removeprefix("# ") for name in self.grid.iloc[header]]
        last = int(np.flatnonzero(self.filled[header]).max())
        beyond = self.filled[:, last + 1 :].any(axis=1) & body
        if not beyond.any():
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
