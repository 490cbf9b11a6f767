"""A file of any format as a table of cells."""

import csv
import io
import re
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

_SEPARATORS = ",;\t|"
_LOOKED_AT = 2000  # characters of each line, since the detector is slow on long ones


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
        if choices.sep is not None and (is_workbook or kind in typed):
            raise InputError(f"a .{kind} file has no separator; leave out sep")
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
    if "\0" in text:
        row = len(text[: text.index("\0") + 1].splitlines())
        raise InputError(
            f"row {row} holds a NUL character; remove it, or if this is not text, give the file its proper ending, "
            "such as .gz, .parquet, .npy or .xlsx"
        )
    top = text[: 2**20].splitlines()[: SAMPLE_LINES + 1]
    top = top[:-1] if len(text) > 2**20 and len(top) > 1 else top
    lines = [line for line in top if line.strip() and not COMMENT.match(line)]
    if not lines:
        raise InputError("it holds no rows of data")
    separator = choices.sep or _separator(lines)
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
    except pd.errors.ParserError:
        _find_the_bad_row(text, separator, width + 1)
        raise
    return Layout(grid.fillna(""), separator, choices).table()


def _separator(lines: list[str]) -> str:
    from clevercsv import Detector

    if hint := re.fullmatch(r'"?sep=(.)"?', lines[0]):  # Excel's own way to say it
        return hint[1]
    sample = "\n".join(re.sub(" +", " ", line[:_LOOKED_AT].strip(" ")) for line in lines)
    # Spaces separate columns only where they separate numbers. Elsewhere they stand inside names.
    spaced_numbers = sum(" " in line and any(map(looks_numeric, line.split(" "))) for line in sample.split("\n"))
    dialect = Detector().detect(sample, delimiters=[*_SEPARATORS, *" " * (2 * spaced_numbers >= len(lines))])
    return (dialect and dialect.delimiter) or ","


def _find_the_bad_row(text: str, separator: str, width: int) -> None:
    """Raise the error that names it. pandas gives its number only in the words of its own."""
    lines = (line.strip(" ") for line in io.StringIO(text, newline=None))
    row = 0
    try:
        for row, cells in enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), 1):
            if len(cells) > width:
                raise too_wide(row, separator)
    except csv.Error:
        raise InputError(f"row {row + 1}: a quotation mark is never closed; close or remove it") from None
