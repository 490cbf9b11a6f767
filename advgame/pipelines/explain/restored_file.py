"""The later file with some differences undone. It is the user's data, so nothing else in it changes."""

import csv
import io
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ...reading.columns import Reader
from ...reading.numbers import as_text
from ...support import limits
from ...support.errors import InputError
from ...support.files import decode, read_bytes, refuse_input, write_bytes, writing
from ..source import Source
from .restoring import Undoing, order_with, restored

_PARQUET = (".parquet", ".pq")
_ENCODINGS = ("utf-8", "utf-16-le", "utf-16-be", "cp1252")  # each keeps a byte order mark as a character


def require_writable(path: Path, later: Source, overwrite: bool) -> None:
    refuse_input(path)
    if path.is_file() and not overwrite:
        raise InputError(f"{path}: it exists already; give --restored another name, or replace it with --overwrite")
    if later.reader is None or later.place == "standard input":
        raise InputError("--restored needs the later table in a file of rows; in Python, use Explanation.restored")
    if path.suffix.lower() in (".xlsx", ".xlsm", ".npy", ".npz", ".arff", ".gz"):
        raise InputError(f"{path}: a restored table is written as text or as Parquet; end its name in .csv or .parquet")


def write_restored(path: Path, earlier: Source, later: Source, undoings: list[Undoing], fixed: Collection[str]) -> None:
    """The undoings give rows by their numbers in the files. A row that comes back takes the later `fixed` cells."""
    assert earlier.reader
    assert later.reader
    spelling = {name.casefold(): name for name in later.reader.frame}
    olds = earlier.reader.frame.rename(columns=lambda name: spelling.get(name.casefold(), name))
    olds = olds.assign(**{name: later.reader.frame[name].iloc[0] for name in fixed})
    undoings = [own._replace(columns=[spelling[name.casefold()] for name in own.columns]) for own in undoings]
    source, is_parquet = Path(later.place), path.suffix.lower() in _PARQUET
    if later.reader.table.separator and not is_parquet:
        write_bytes(path, _restored_text(read_bytes(source, limits.TABLE_BYTES), later.reader, olds, undoings))
        return
    table, numbers = later.reader.frame, later.reader.frame.index
    if source.suffix.lower() in _PARQUET:  # pandas would turn whole numbers with gaps into floats
        table = pq.read_table(source)
        numbers = pd.RangeIndex(1, len(table) + 1)
    old_rows = olds.index.get_indexer([own.old for own in undoings])
    new_rows = numbers.get_indexer([own.new for own in undoings])
    undoings = [Undoing(old, new, own.columns) for old, new, own in zip(old_rows, new_rows, undoings)]
    table = restored(olds, table, undoings, order_with(table, undoings), lambda name, cell: cell)
    with writing(path) as stream:
        if is_parquet:
            pq.write_table(table if isinstance(table, pa.Table) else pa.table(table.reset_index(drop=True)), stream)
        else:
            frame = table.to_pandas(integer_object_nulls=True) if isinstance(table, pa.Table) else table
            frame.to_csv(stream, index=False)


def _restored_text(content: bytes, reader: Reader, olds: pd.DataFrame, undoings: list[Undoing]) -> bytes:
    """Every line that is not undone is copied as it stands."""
    text, separator = decode(content).lstrip("\ufeff"), reader.table.separator or ","
    encoding = next(own for own in _ENCODINGS if content.decode(own, "replace").lstrip("\ufeff") == text)
    mark = "\ufeff" * content.decode(encoding).startswith("\ufeff")
    records = dict(enumerate(_records(text, separator), 1))
    lines = {row: line for row, (line, _) in records.items()}
    places, last = _places(reader.frame, records), reader.frame.index[-1]
    ending = lines[1][len(lines[1].rstrip("\r\n")) :] or "\n"
    returned = []
    for old, new, columns in undoings:
        if old < 0:
            lines[new] = ""
            continue
        cells = list(records[new][1]) if new >= 0 else [""] * len(records[last][1])
        cells += [""] * (max(places.values()) + 1 - len(cells))
        for name, cell in as_text(olds.loc[old]).items():
            if name in places and (new < 0 or name in columns):
                cells[places[name]] = cell
        line = io.StringIO()
        csv.writer(line, delimiter=separator, lineterminator=ending).writerow(cells)
        if new >= 0:
            lines[new] = line.getvalue()
        else:
            returned.append(line.getvalue())
    if returned:
        lines[last] += ending * (lines[last][-1:] not in "\r\n") + "".join(returned)
    try:
        return (mark + "".join(lines.values())).encode(encoding)
    except UnicodeEncodeError:
        raise InputError("the later file's encoding cannot hold an earlier row; save that file as UTF-8") from None


def _records(text: str, separator: str) -> Iterator[tuple[str, list[str]]]:
    """Each row as it is written, and its cells. A quoted cell may span lines."""
    lines, start = io.StringIO(text, newline="").readlines(), 0
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for cells in rows:
        yield "".join(lines[start : rows.line_num]), cells
        start = rows.line_num


def _places(frame: pd.DataFrame, records: dict[int, Any]) -> dict[str, int]:
    """Where each column stands in a line. The reader leaves out empty columns, so its own positions may differ."""
    grid = pd.DataFrame([records[row][1] for row in frame.index], frame.index)
    grid = grid.reindex(columns=range(max(grid.shape[1], frame.shape[1])))
    places, spare, skipped = {}, grid.shape[1] - frame.shape[1], 0
    for j, name in enumerate(frame):
        agreement = {more: (as_text(grid[j + more]) == frame[name]).sum() for more in range(skipped, spare + 1)}
        skipped = max(agreement, key=agreement.__getitem__)
        places[name] = j + skipped
    return places
