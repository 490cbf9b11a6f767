"""The user's later table with some differences undone, in its own type."""

from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import sparse

from ...frames.native import as_table, columns_of, names_of, native_of, shape_of, take_rows
from ...support.arrays import Ints
from .tables import appended, with_dtypes


class Undoing(NamedTuple):
    """One difference: its row in the earlier table and in the later, or -1, and the columns that were edited."""

    old: int
    new: int
    columns: Collection[str]


def restored(before: Any, after: Any, undoings: list[Undoing], rows: Ints, converted: Callable[[Any, Any], Any]) -> Any:
    """`rows` counts the later table's rows, and then one for each undoing that has an earlier row.

    `converted` takes a column's name and an earlier cell, and gives that cell in the later table's unit.
    """
    earlier, later = as_table(before), as_table(after)
    returning = [undoing for undoing in undoings if undoing.old >= 0]
    if not returning:
        table = take_rows(later, rows)
    elif names_of(later) is None:
        old = take_rows(earlier, np.array([undoing.old for undoing in returning]))
        is_float = getattr(later, "dtype", None) is not None and later.dtype.kind == "f"
        table = take_rows(native_of(later).stack(later, old.astype(later.dtype) if is_float else old), rows)
    else:
        cells = _returning_cells(earlier, later, returning, converted)
        extend = _extended_pandas if isinstance(later, pd.DataFrame) else _extended
        table = take_rows(extend(later, cells), rows)
    if isinstance(table, (pd.DataFrame, pd.Series)):
        labels = [later.index[[own.new]] if own.new >= 0 else earlier.index[[own.old]] for own in returning]
        index = later.index.append(labels)[rows]
        table = table.set_axis(index) if index.is_unique or not later.index.is_unique else table.reset_index(drop=True)
    return table.asformat(after.format) if sparse.issparse(after) else table


def _returning_cells(earlier: Any, later: Any, returning: list[Undoing], converted: Any) -> list[list[Any]]:
    """For each later column. An edited row takes back only its edited cells."""
    old_rows = take_rows(earlier, np.array([undoing.old for undoing in returning]))
    new_rows = take_rows(later, np.array([max(undoing.new, 0) for undoing in returning]))
    olds = {str(cells.name): cells.tolist() for cells in columns_of(old_rows)}
    columns = []
    for cells in columns_of(new_rows):
        name = str(cells.name)
        triples = zip(returning, olds.get(name, [None] * len(returning)), cells.tolist())
        columns.append(
            [converted(name, old) if own.new < 0 or name in own.columns else new for own, old, new in triples]
        )
    return columns


def _extended_pandas(later: pd.DataFrame, columns: list[list[Any]]) -> pd.DataFrame:
    extended = {}
    for j, (own, cells) in enumerate(zip(columns_of(later), columns)):
        more = pd.Series(cells, dtype=object)
        with suppress(TypeError, ValueError):  # as for a key that was text, and is now a number
            more = pd.to_numeric(more) if own.dtype.kind in "iuf" else more
            more = more.astype(own.dtype) if own.dtype.kind == "f" else more
        if own.dtype.kind in "iu" and more.isna().any():  # floats would round long numbers
            own, more = own.convert_dtypes(), more.convert_dtypes()
        extended[j] = pd.concat([own, more], ignore_index=True)
    return with_dtypes(pd.DataFrame(extended).set_axis(later.columns, axis=1), later.dtypes)


def _extended(later: Any, columns: list[list[Any]]) -> Any:
    frame, more = nw.from_native(later, eager_only=True), {}
    for (name, dtype), cells in zip(frame.schema.items(), columns):
        cells = [None if pd.isna(cell) is True else cell for cell in cells]
        if dtype.is_integer() and any(isinstance(cell, float) and cell % 1 for cell in cells):
            frame = frame.with_columns(nw.col(name).cast(dtype := nw.Float64()))
        more[name] = nw.new_series(name, cells, backend=frame.implementation).cast(dtype)
    rows = nw.from_dict(more, backend=frame.implementation).to_native()
    return appended(frame.to_native(), rows)


def order_with(after: Any, undoings: list[Undoing]) -> Ints:
    """The `rows` for `restored` that keep the later order, with the rows that had been removed last."""
    rows = list(range(shape_of(after)[0]))
    for i, undoing in enumerate((own for own in undoings if own.old >= 0), len(rows)):
        if undoing.new < 0:
            rows.append(i)
        else:
            rows[undoing.new] = i
    return np.delete(rows, [own.new for own in undoings if own.old < 0])
