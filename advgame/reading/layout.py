"""Where the table is in a grid of cells: its header, its body, and what only stands around them."""

import re

import numpy as np
import pandas as pd

from ..support.arrays import Bools
from ..support.errors import InputError, quoted
from .choices import Choices
from .header import FAILED_NUMBER, SAMPLE_LINES, Survey
from .numbers import MISSING, as_text, looks_numeric
from .table import Table, distinct, loose, row_list, too_wide

COMMENT = re.compile(r"#(\s|#|$)")
_MOSTLY_NUMBER = re.compile(r"[0-9][.,]?[0-9]")  # a unit has one digit at most, as in m2
# What no item's name looks like: a mark in front, a colon, a year, a word for a source, or a whole sentence.
_REMARK = re.compile(r"^[*†(\[©#`=-]|:|\b(19|20)[0-9]{2}\b|^(notes?|sources?|quelle|fuente|end)\b|(\S+\s+){4}\S", re.I)
_MOST_FOOTNOTES = 20
_MOST_REPEATS = 1000  # of the header; comparing each takes a millisecond


def reads_as_a_title(table: Table, i: int) -> bool:
    """Whether the row at position `i` has one cell, which is a remark or heads a section after an empty row."""
    cells = [cell for cell in as_text(table.frame.iloc[i]) if cell]
    heads_a_section = table.frame.index[i] - 1 in table.empty_rows and 2 * len(table.empty_rows) < len(table.frame)
    return len(cells) == 1 and (heads_a_section or bool(re.search(r"^[*†#]|:$|^\w+: ", cells[0])))


class Layout:
    """Finds the header under any titles, and drops empty rows, empty columns, comments, units and remarks.

    `separator` is None for a workbook. Positions count from 0, and the rows in messages from 1.
    """

    def __init__(self, grid: pd.DataFrame, separator: str | None, choices: Choices) -> None:
        grid.index = pd.RangeIndex(1, len(grid) + 1)
        self.grid = grid.apply(lambda column: column.str.strip())
        self.separator, self.choices = separator, choices
        self.wanted = set(map(loose, choices.named))
        self.notes: list[str] = []
        self.filled = (self.grid != "").to_numpy(dtype=bool, copy=True)
        if not self.filled.any():
            raise InputError("it holds no rows of data")
        self._clear_side_notes()
        self.widths = self.filled.sum(axis=1)
        self.is_comment = self.grid.iloc[:, 0].str.match(f"(?:{COMMENT.pattern}|sep=)").to_numpy(dtype=bool)
        self.survey = Survey(self.grid, self.widths, self.is_comment)

    def table(self, stored: pd.DataFrame | None = None) -> Table:
        header, start = self._header()
        body = self._body(start)
        if self.separator == "\t" or header is None:
            self._mend_doubled_separators(body, header)
        names = self._names_in_a_comment(start) if header is None else None
        if header is not None and body.any():
            names = self._names(header, body)
            self._drop_repeated_headers(header, body)
            self._drop_units(body)
        used = self.filled[body].any(axis=0)
        if names is None:
            names = [f"x{number}" for number in np.cumsum(used)]
            called = quoted(", ".join(np.array(names)[used]))
            self.notes.append(
                f"found no header, so the columns are called {called}; if there is one, give --header ROW"
            )
            has_header = False
        else:
            used |= [loose(name) in self.wanted for name in names]
            self._note_rows_above(header or 0)
            has_header = True
        frame = self.grid.loc[body, used]
        frame.columns = distinct([name for name, is_used in zip(names, used) if is_used])
        if stored is not None:
            stored = stored.loc[body, used].set_axis(frame.index).set_axis(frame.columns, axis=1)
        empty_rows = np.flatnonzero(self.widths == 0) + 1
        return Table(frame, self.separator, self.notes, stored, (), has_header, empty_rows)

    def _header(self) -> tuple[int | None, int]:
        row = self.choices.header
        if row is None:
            return self.survey.header(self.wanted)
        if row and not (row <= len(self.widths) and self.widths[row - 1]):
            raise InputError(f"row {row} is empty, so it cannot be the header")
        return (row - 1, row) if row else (None, 0)

    def _note_rows_above(self, header: int) -> None:
        could_be_data = any(i < header and not self.is_comment[i] for i in self.survey.wide_rows)
        if could_be_data and self.choices.header is None:
            note = f"took row {header + 1} as the header, and left out the rows above it; --header ROW overrules that"
            self.notes.append(note)

    def _clear_remark(self, cells: Bools) -> None:
        rows = np.flatnonzero(cells.any(axis=1)) + 1
        self.notes.append(f"left out a remark beside the table ({row_list(rows)})")
        self.grid = self.grid.mask(cells, "")
        self.filled &= ~cells

    def _clear_side_notes(self) -> None:
        """Whatever stands beyond an empty column, on less than half as many rows as the table has."""
        occupied = self.filled.any(axis=0)
        blocks = np.cumsum(~occupied)
        heights = {b: self.filled[:, blocks == b].any(axis=1).sum() for b in np.unique(blocks[occupied])}
        for block in (b for b, height in heights.items() if 2 * height < max(heights.values())):
            cells = self.filled & (blocks == block)
            if self.wanted.isdisjoint(map(loose, self.grid.to_numpy()[cells])):
                self._clear_remark(cells)

    def _body(self, start: int) -> Bools:
        kept = self.choices.keep_rows.among(self.grid.index)
        is_remark = self.is_comment & (self.widths < max(self.survey.cells_per_row, 2)) & ~kept
        body = (self.widths > 0) & ~is_remark
        body[:start] = False
        if not self.survey.numbers_per_row or self.survey.cells_per_row == 1:
            return body
        last_wide = np.flatnonzero(body & (self.widths > 1)).max(initial=0)
        for i in np.flatnonzero(body)[-_MOST_FOOTNOTES:]:
            if i <= last_wide or kept[i] or any(map(looks_numeric, self.grid.iloc[i])):
                continue
            # Among counts, a bare name right below the table is an item whose count is missing.
            is_set_off = not self.widths[last_wide:i].all() and 2 * np.count_nonzero(self.widths) > len(body) + 1
            if not self.choices.has_counts or is_set_off or _REMARK.search("".join(self.grid.iloc[i])):
                body[i] = False
                self.notes.append(f"left out row {i + 1}, which reads as a footnote; --keep-rows {i + 1} keeps it")
        return body

    def _mend_doubled_separators(self, body: Bools, header: int | None) -> None:
        """A few rows that reach past the rest have one, and would shift against their columns."""
        if self.separator is None or not self.survey.numbers_per_row or not body.any():
            return
        columns = self.filled.shape[1]
        ends = columns - self.filled[:, ::-1].argmax(axis=1)
        width = int(np.median(ends[body])) if header is None else ends[header]
        long = np.flatnonzero(body & (ends > width))
        if not 0 < 2 * len(long) < body.sum():
            return
        if self.separator == "\t" and (self.widths[long] == width).all():
            closed = self.grid.to_numpy()[long][self.filled[long]].reshape(len(long), width)
            for j in range(columns):
                self.grid.iloc[long, j] = closed[:, j] if j < width else ""
            self.filled[long] = np.arange(columns) < width
            self.notes.append(
                f"took doubled tabs as one, since the cells then fit their columns ({row_list(long + 1)})"
            )
        elif header is None and any(looks_numeric(self.grid.iloc[i, ends[i] - 1]) for i in long[:SAMPLE_LINES]):
            raise InputError(f"some rows have more cells than the rest ({row_list(long + 1)}); mend their separators")

    def _names_in_a_comment(self, start: int) -> list[str] | None:
        """NumPy writes its header as a comment, with spaces between the names whatever the separator."""
        follows_a_comment = start > 0 and self.is_comment[start - 1] and self.widths[start - 1] == 1
        if self.choices.header == 0 or not follows_a_comment or not self.wanted:
            return None
        names = self.grid.iloc[start - 1, 0].split()[1:]
        if len(names) != self.survey.cells_per_row or not self.wanted <= set(map(loose, names)):
            return None
        return names + [""] * (self.grid.shape[1] - len(names))

    def _names(self, header: int, body: Bools) -> list[str]:
        names = [name.removeprefix("# ") for name in self.grid.iloc[header]]
        last = int(np.flatnonzero(self.filled[header]).max())
        has_a_spare_name = last > 0 and not self.filled[body, last].any()
        opens_with_a_mark = names[0] and not any(map(str.isalnum, names[0]))  # a comment's, which heads no column
        if has_a_spare_name and opens_with_a_mark and self.separator in (" ", "\t"):
            return [*names[1:], ""]
        if has_a_spare_name and self.separator == " ":
            raise InputError(
                f"row {header + 1}, the header, has more words than there are columns; "
                "put quotation marks around a name with a space"
            )
        if loose(names[0]) not in self.wanted and loose(names[0].lstrip("#")) in self.wanted:
            names[0] = names[0].lstrip("#")
        overlong = self.filled[:, last + 1 :].any(axis=1) & body
        if not overlong.any():
            return names
        if self.separator is None:  # a workbook's cells cannot shift
            if 2 * overlong.sum() < body.sum():
                self._clear_remark(self.filled & body[:, None] & (np.arange(len(names)) > last))
                body &= self.filled.any(axis=1)
            return names
        one_cell_longer = last > 0 and 2 * overlong.sum() > body.sum() and not self.filled[body, last + 2 :].any()
        if one_cell_longer and self._has_row_names(body):
            return ["", *names[:-1]]
        raise too_wide(int(overlong.argmax()) + 1, self.separator)

    def _has_row_names(self, body: Bools) -> bool:
        """R's write.table gives them no heading. Between commas they must count up, or they could be decimals."""
        labels = self.grid.iloc[:, 0][body]
        count_up = labels.str.fullmatch("[0-9]+").all() and (np.diff(labels.astype(float)) == 1).all()
        return bool(labels.is_unique and (self.separator != "," or count_up))

    def _drop_repeated_headers(self, header: int, body: Bools) -> None:
        """Files that were joined end to end have them."""
        if self.survey.numbers_per_row or self.survey.cells_per_row > 1:
            last = int(np.flatnonzero(self.filled[header]).max())
            same_last_cell = (self.grid.iloc[:, last] == self.grid.iloc[header, last]).to_numpy(dtype=bool)
            for i in np.flatnonzero(body & same_last_cell)[:_MOST_REPEATS]:
                body[i] = not self.grid.iloc[i].equals(self.grid.iloc[header])

    def _drop_units(self, body: Bools) -> None:
        """A row under the header that has words wherever the rows below have numbers."""
        rows = np.flatnonzero(body)[:SAMPLE_LINES]
        if len(rows) < 3 or self.choices.keep_rows.among(rows[:1] + 1)[0]:
            return
        units, has_a_name = [], False
        for first, *below in self.grid.iloc[rows].to_numpy().T:
            if first.casefold() in MISSING:
                continue
            if 2 * sum(map(looks_numeric, below)) >= len(rows):
                units.append(first.casefold())
            else:
                has_a_name = True
        # A mistyped number must stay, to be reported.
        if any(looks_numeric(cell) or FAILED_NUMBER.fullmatch(cell) or _MOSTLY_NUMBER.search(cell) for cell in units):
            return
        if len(units) >= (2 if has_a_name else 1):
            body[rows[0]] = False
            self.notes.append(f"left out row {rows[0] + 1}, which reads as units; --keep-rows {rows[0] + 1} keeps it")
