"""A file as the tables of its periods, each read as the first period was."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...frames.native import shape_of, take_rows
from ...frames.stored import stored_table
from ...reading.numbers import as_text
from ...support.errors import InputError, located, quoted
from ...support.seeds import digest
from ..naming import RowNames
from ..source import Source
from ..subject import as_documents
from .document import PeriodRecord, Recipe
from .periods import periods_of


class PeriodTable(NamedTuple):
    name: str
    table: Any
    names: RowNames
    content: str  # as in `PeriodRecord`
    order: str
    value: str | None  # in the column of periods


def period_rows(source: Source, file: str, column: str | None, name: str | None) -> list[tuple[str, Any, Any]]:
    """Each period's name and its value in the column, with its rows' numbers in the file; or None for all of them."""
    if column is None or source.reader is None:
        if name is None and file == "-":
            raise InputError("standard input has no name for its period; give --name")
        return [(name or Path(re.sub(r"(?i)\.gz$", "", file)).stem, None, None)]
    with located(source.place):
        column = source.reader.column(column)
        text = as_text(source.reader.frame[column][source.later([column], []).frame.index])
        periods = [
            (value, value, text.index[rows]) for value, rows in periods_of(text.where(text != "").rename(column))
        ]
        if name is not None and len(periods) > 1:
            raise InputError(
                f"column {quoted(column)} holds {len(periods):,} periods, and --name names one; leave it out"
            )
    return periods if name is None else [(name, *periods[0][1:])]


def period_tables(
    source: Source, periods: list[tuple[str, Any, Any]], recipe: Recipe, read: list[str]
) -> list[PeriodTable]:
    with located(source.place):
        reading = source.later(recipe.columns, [], read)
        if source.reader and (missing := [name for name in read if name not in reading.frame]):
            raise InputError(f"column {quoted(missing[0])} is missing, and the pipeline reads it")
    source.use(reading, read)
    tables, names = [], source.names(reading)
    for name, value, numbers in periods:
        rows = np.arange(shape_of(reading.frame)[0]) if numbers is None else np.flatnonzero(names.numbers.isin(numbers))
        table, own = take_rows(reading.frame, rows), names.of_rows(rows)
        hashes = _hashes(table, own, read)
        table = as_documents(table) if recipe.is_documents else table
        tables.append(PeriodTable(name, table, own, digest(np.sort(hashes)), digest(hashes), value))
    return tables


def _hashes(table: Any, names: RowNames, read: list[str]) -> Any:
    """One for each row, of its key and the columns that are read."""
    if not isinstance(table, pd.DataFrame):
        return np.frombuffer(digest(stored_table(table)).encode(), np.uint8)
    # A gap in another period turns a column of whole numbers into floats.
    cells = [table[name].astype(float if table[name].dtype.kind in "iuf" else str) for name in read]
    frame = pd.concat([*(own.reset_index(drop=True) for own in cells), names.key], axis=1, ignore_index=True)
    return pd.util.hash_pandas_object(frame, index=False).to_numpy().view(np.int64)


def labels_file(name: str, earlier: list[PeriodRecord]) -> str:
    """A name that is safe on any system, and differs from the earlier ones in more than letter case."""
    stem, taken = (
        re.sub(r"[^\w .-]", "_", name)[:60].strip(". ") or "period",
        {own.labels.casefold() for own in earlier},
    )
    candidates = (f"labels/{stem}{f'-{i}' * (i > 1)}.csv" for i in range(1, len(earlier) + 2))
    return next(file for file in candidates if file.casefold() not in taken)
