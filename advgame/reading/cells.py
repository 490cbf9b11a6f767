"""A file of any format as a table of cells."""

import csv
import io
import re
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ..support import limits
from ..support.arrays import require_shape
from ..support.errors import InputError, explained, located
from ..support.files import decode, read_bytes
from .choices import Choices
from .header import SAMPLE_LINES
from .layout import COMMENT, Layout
from .numbers import looks_numeric
from .table import Table, distinct, too_wide

_QUOTED = re.compile(r'"[^"]*"')  # a mark inside a quoted name separates nothing


def read_table(path: Path, choices: Choices) -> Table:
    content = read_bytes(path, limits.TABLE_BYTES)
    with located("standard input" if str(path) == "-" else path):
        kind = path.name.lower().removesuffix(".gz").rpartition(".")[2]
        if kind in ("xls", "ods", "numbers", "zip", "json", "rds", "pkl"):
            raise InputError(f"a .{kind} file cannot be read; save it as CSV, .xlsx or Parquet")
        if kind == "npz":
            raise InputError("a sparse matrix is read by audit, harden and explain only; save it as CSV or .npy")
        is_workbook, typed = kind in ("xlsx", "xlsm"), {"parquet": _parquet, "pq": _parquet, "npy": _npy, "arff": _arff}
        if choices.sheet is not None and not is_workbook:
            raise InputError("only a workbook has sheets; leave out the sheet")
        if choices.header is not None and kind in typed:
            raise InputError(f"a .{kind} file names its own columns; leave out the header")
        if not content:
            raise InputError("it holds no rows of data")
        try:
            if is_workbook:
                from .workbook import read_workbook

                table = read_workbook(content, choices)
            else:
                table = typed[kind](content) if kind in typed else _text(content, choices)
        except InputError:
            raise
        except Exception as error:  # each library has its own errors for a damaged file
            raise InputError(f"it cannot be read as a table ({explained(error)}); check the file") from None
        if table.frame.empty:
            raise InputError("it holds no rows of data")
        return table


def _numbered(frame: pd.DataFrame) -> Table:
    frame.columns = distinct([str(name) for name in frame.columns])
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


def _arff(content: bytes) -> Table:
    from scipy.io import arff

    limits.require(content.count(b"\n"), limits.ROWS + limits.DIMENSIONS + SAMPLE_LINES, "rows", "use a sample")
    records, meta = arff.loadarff(io.StringIO(decode(content).lstrip("\ufeff"), newline=None))
    frame = pd.DataFrame(records)
    nominal = [j for j, kind in enumerate(meta.types()) if kind == "nominal"]
    for j in nominal:
        frame.isetitem(j, frame.iloc[:, j].astype(object).str.decode("utf-8").replace("?", ""))
    table = _numbered(frame)
    table.nominal = tuple(table.frame.columns[nominal])
    return table


def _text(content: bytes, choices: Choices) -> Table:
    limits.require(content.count(b"\n"), limits.ROWS + SAMPLE_LINES, "rows", "use a sample")
    text = decode(content).lstrip("\ufeff")
    if "\0" in text[:65536]:
        raise InputError("it holds NUL bytes, so it is not text; a .gz, .parquet, .npy or .xlsx file needs that ending")
    top = text[: 2**20].splitlines()[: SAMPLE_LINES + 1]
    top = top[:-1] if len(text) > 2**20 and len(top) > 1 else top
    lines = [line for line in top if line.strip() and not COMMENT.match(line)]
    if not lines:
        raise InputError("it holds no rows of data")
    if hint := re.fullmatch(r'"?sep=(.)"?', lines[0]):  # Excel's own way to say it
        separator = hint[1]
    else:
        # Commas and spaces also stand inside numbers and names, so they count only where no other mark
        # runs through the table.
        sample = [_QUOTED.sub(_without_marks, line[:2000]) for line in lines]
        marks = [mark for mark in "\t;|" if sum(mark in line for line in sample) >= 0.7 * len(sample)]
        if not marks and any("," in line for line in sample):
            marks = [","]
        separator = max(marks, key=partial(_regularity, sample)) if marks else _spaced(sample)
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
            raise too_wide(int(ragged[1]), separator) from None
        if quote := re.search(r"EOF inside string starting at row (\d+)", str(error)):
            raise InputError(f"row {int(quote[1]) + 1}: a quotation mark is never closed; close or remove it") from None
        raise
    return Layout(grid.fillna(""), separator, choices).table()


def _without_marks(cell: re.Match[str]) -> str:
    return "0" if looks_numeric(cell[0][1:-1]) else "x"


def _regularity(lines: list[str], mark: str) -> tuple[int, int]:
    """How many lines have this mark's commonest number, and that number."""
    number, times = Counter(line.count(mark) for line in lines).most_common(1)[0]
    return times, number


def _spaced(lines: list[str]) -> str:
    """Spaces separate columns only if they separate numbers; otherwise this is one column of names."""
    rows = [line.split() for line in lines[1:] or lines]
    widths = Counter(map(len, rows))
    width, rows_with_it = widths.most_common(1)[0]
    numbers = sum(any(looks_numeric(cell) for cell in row) for row in rows)
    return " " if width > 1 and min(rows_with_it, numbers) >= 0.8 * len(rows) else ","
