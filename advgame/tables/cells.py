"""A file as a table of cells, under its header, with the row numbers that a spreadsheet would show."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .. import limits
from ..arrays import require_shape
from ..errors import InputError, explained, located, quoted
from ..files import decode, read_bytes
from .numbers import MISSING, looks_numeric

_SAMPLE_LINES = 60
_COMMENT = re.compile(r"#(\s|#|$)")


@dataclass
class Table:
    """Cells as text or as numbers. The frame's index holds the user's row numbers."""

    frame: pd.DataFrame
    separator: str | None = None
    notes: list[str] = field(default_factory=list)


def read_table(path: Path) -> Table:
    content = read_bytes(path, limits.TABLE_BYTES)
    with located("standard input" if str(path) == "-" else path):
        kind = path.name.lower().removesuffix(".gz").rpartition(".")[2]
        if kind in ("xls", "ods", "numbers", "zip", "json", "rds", "pkl", "npz"):
            raise InputError(f"a .{kind} file cannot be read; save it as CSV, .xlsx or Parquet")
        reader = {"parquet": _parquet, "pq": _parquet, "npy": _npy, "xlsx": _excel, "xlsm": _excel}.get(kind, _text)
        try:
            table = reader(content)
        except InputError:
            raise
        except Exception as error:  # each library has its own errors for a damaged file
            raise InputError(f"it cannot be read as a table ({explained(error)}); check the file") from None
        if table.frame.empty:
            raise InputError("it holds no rows of data")
        return table


def _numbered(frame: pd.DataFrame) -> Table:
    frame.columns = _distinct([str(name) for name in frame.columns])
    frame.index = pd.RangeIndex(1, len(frame) + 1)
    return Table(frame)


def _parquet(content: bytes) -> Table:
    import pyarrow.parquet as pq

    file = pq.ParquetFile(io.BytesIO(content))
    meta = file.metadata
    require_shape(meta.num_rows, meta.num_columns)
    unpacked = sum(meta.row_group(i).total_byte_size for i in range(meta.num_row_groups))
    limits.require(unpacked, 4 * limits.TABLE_BYTES, "unpacked bytes", "use a smaller file")
    frame = file.read().to_pandas()
    return _numbered(frame.reset_index(drop=not any(frame.index.names)))


def _npy(content: bytes) -> Table:
    stream = io.BytesIO(content)
    old = np.lib.format.read_magic(stream) == (1, 0)
    shape = (np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0)(stream)[0]
    if len(shape) not in (1, 2):
        raise InputError(f"it holds an array of shape {shape}; save one with a row for each point")
    require_shape(shape[0], shape[-1] if len(shape) == 2 else 1)
    array = np.load(io.BytesIO(content), allow_pickle=False)
    frame = pd.DataFrame(array.astype(array.dtype.newbyteorder("=")))
    return _numbered(frame if array.dtype.names else frame.rename(columns=lambda j: f"x{j + 1}"))


def _excel(content: bytes) -> Table:
    import openpyxl

    unpacked = sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(content)).infolist())
    limits.require(unpacked, limits.TABLE_BYTES, "unpacked bytes", "save it as CSV or Parquet")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()
            rows: list[Any] = []
            for row in sheet.iter_rows(values_only=True):
                rows.append(["" if cell is None else str(cell) for cell in row])
                require_shape(len(rows), len(row))
            if any(map(any, rows)):
                break
    table = _headed(pd.DataFrame(dict(enumerate(zip_longest(*rows, fillvalue=""))), dtype="string[pyarrow]"), ",")
    if len(book.worksheets) > 1:
        table.notes.append(f"read the sheet {sheet.title!r}, the first with data; save another on its own to use it")
    return table


def _text(content: bytes) -> Table:
    import clevercsv

    limits.require(content.count(b"\n"), limits.ROWS + _SAMPLE_LINES, "rows", "use a sample")
    text = decode(content).lstrip("\ufeff")
    if "\0" in text[:65536]:
        raise InputError("it is not a text table; a name must end in .gz, .parquet, .npy or .xlsx to be read as one")
    top = text[: 2**20].splitlines()[: _SAMPLE_LINES + 1]
    top = top[:-1] if len(text) > 2**20 and len(top) > 1 else top
    lines = [line for line in top if line.strip() and not _COMMENT.match(line)]
    if not lines:
        raise InputError("it holds no rows of data")
    if hint := re.fullmatch(r'"?sep=(.)"?', lines[0]):  # Excel's own way to say it
        separator = hint[1]
    else:
        # Commas and spaces also stand inside numbers and names, so they count only where no other mark
        # runs through the table.
        sample = [line[:2000] for line in lines]
        marks = [mark for mark in "\t;|" if sum(mark in line for line in sample) >= 0.7 * len(sample)]
        marks = marks or [","] * any("," in line for line in sample)
        found = clevercsv.Detector().detect("\n".join(sample[-20:]), delimiters=marks) if len(marks) > 1 else None
        separator = (found and found.delimiter) or (marks[0] if marks else _spaced(lines))
    spaced = separator == " "
    rows = csv.reader((line.strip() if spaced else line for line in top), delimiter=separator, skipinitialspace=True)
    width = max(map(len, rows))
    require_shape(text.count("\n"), width)
    try:
        grid = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=r"\s+" if spaced else separator,
            header=None,
            names=range(width + 1),
            index_col=False,
            dtype="string[pyarrow]",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        if ragged := re.search(r"line (\d+), saw (\d+)", str(error)):
            raise _too_wide(int(ragged[1]), separator) from None
        if quote := re.search(r"EOF inside string starting at row (\d+)", str(error)):
            raise InputError(f"row {int(quote[1]) + 1}: a quotation mark is never closed; close or remove it") from None
        raise
    return _headed(grid.fillna(""), separator)


def _spaced(lines: list[str]) -> str:
    """Spaces separate columns only if they separate numbers; otherwise this is one column of names."""
    rows = [line.split() for line in lines[1:] or lines]
    widths = Counter(map(len, rows))
    width, rows_with_it = widths.most_common(1)[0]
    numbers = sum(any(looks_numeric(cell) for cell in row) for row in rows)
    return " " if width > 1 and min(rows_with_it, numbers) >= 0.8 * len(rows) else ","


def _too_wide(row: int, separator: str) -> InputError:
    return InputError(
        f"row {row} has more cells than the header; put quotation marks around any value that holds a {separator!r}"
    )


def _headed(grid: pd.DataFrame, separator: str) -> Table:
    """Find the header under any titles, and drop empty rows, empty columns, comments and footnotes."""
    grid.index = pd.RangeIndex(1, len(grid) + 1)
    grid = grid.apply(lambda column: column.str.strip())
    filled = (grid != "").to_numpy(dtype=bool)
    if not filled.any():
        raise InputError("it holds no rows of data")
    cells = filled.sum(axis=1)
    comment = grid.iloc[:, 0].str.match(_COMMENT.pattern + "|sep=").to_numpy(dtype=bool)
    rows = np.flatnonzero(cells)
    usual = int(np.median(cells[rows[~comment[rows]][-1000:]]) + 0.5) if not comment[rows].all() else 1
    # Data starts at the first full row that holds a number, and the header is the full row above it.
    full = [int(i) for i in rows[: 4 * _SAMPLE_LINES] if cells[i] >= max(usual - 1, min(usual, 2))] or [int(rows[0])]
    numeric = {i: sum(map(looks_numeric, grid.iloc[i])) for i in full[:_SAMPLE_LINES]}
    typical = max(islice(reversed(numeric.values()), max(len(numeric) // 2, 1)))
    # A title may hold a number too. It ends at the first row of words, or at one that follows an empty row.
    wordy = [i for i in full[: min(8, len(full) - 1)] if not numeric[i] and _words(grid.iloc[i]) >= usual]
    for i in wordy if typical else ():
        if i == wordy[0] or (cells[i + 1] and not cells[i - 1] and i < full[len(full) // 2]):
            numeric = {row: found for row, found in numeric.items() if row >= i}
    first = (
        next(i for i in numeric if numeric[i] >= (typical + 1) // 2 and not (comment[i] and i != full[-1]))
        if typical
        else None
    )
    above = [i for i in full if first is not None and i < first]
    if first is None:
        plain = [i for i in full if not comment[i] and cells[i] >= usual] or full
        titled = usual == 1 and len(plain) > 2 and plain[1] > plain[0] + 1 and plain[2] == plain[1] + 1
        header: int | None = plain[titled]
    elif above:
        # Rows of missing values may come between the two.
        header = max(above, key=lambda i: (min(_words(grid.iloc[i]), usual), not comment[i], i))
    else:
        cells_of_first = [cell for cell in grid.iloc[first] if cell]
        counted = cells_of_first[:typical] == [str(j) for j in range(typical)][: len(cells_of_first)] and typical > 1
        named = numeric[first] < typical and _words(grid.iloc[first]) > usual - typical
        header = first if counted or named else None  # pandas writes 0, 1, 2 for unnamed columns

    notes = []
    start = first if header is None else header + 1
    body = (cells > 0) & ~(comment & (cells < max(usual, 2))) & (np.arange(len(grid)) >= (start or 0))
    if typical and usual > 1:  # footnotes: lone words after the last full row
        last = np.flatnonzero(body & (cells > 1)).max(initial=0)
        feet = [i for i in np.flatnonzero(body)[-20:] if i > last and not _has_number(grid.iloc[i])]
        body[feet] = False
        notes += [f"left out row {i + 1}, which reads as a footnote" for i in feet]
    names = [""] * grid.shape[1] if header is None else [name.removeprefix("# ") for name in grid.iloc[header]]
    used = filled[body].any(axis=0)
    if header is not None and body.any():
        named_to = int(np.flatnonzero(filled[header]).max())
        beyond = filled[:, named_to + 1 :].any(axis=1) & body
        labels = grid.iloc[:, 0][body]
        if (
            beyond.sum() > 0.5 * body.sum()
            and named_to > 0
            and not used[named_to + 2 :].any()
            and labels.is_unique
            and (separator != "," or labels.str.fullmatch(r"\d+").all() and (np.diff(labels.astype(float)) == 1).all())
        ):
            names = ["", *names[:-1]]  # R's write.table gives the row names no heading
        elif beyond.any():
            raise _too_wide(int(beyond.argmax()) + 1, separator)
        again = body & (grid.iloc[:, named_to] == grid.iloc[header, named_to]).to_numpy(dtype=bool)
        for i in np.flatnonzero(again)[:1000] if typical else ():  # files joined end to end
            body[i] = not grid.iloc[i].equals(grid.iloc[header])
    frame = grid.loc[body, used]
    names = [name for name, keep in zip(names, used) if keep]
    if header is None:
        names = [f"x{j + 1}" for j in range(len(names))]
        notes.append(f"found no header, so the columns are called {quoted(', '.join(names))}")
    frame.columns = _distinct(names)
    return Table(frame, separator, notes)


def _has_number(row: pd.Series) -> bool:
    return any(map(looks_numeric, row))


def _words(row: pd.Series) -> int:
    return sum(cell.casefold() not in MISSING and not looks_numeric(cell) for cell in row)


def _distinct(names: list[str]) -> list[str]:
    """A name for every column. An unnamed one, or a repeat, is told apart by its position."""
    names = [" ".join(name.split()) for name in names]
    return [
        f"unnamed {j + 1}" if not name else name if name not in names[:j] else f"{name} (column {j + 1})"
        for j, name in enumerate(names)
    ]
