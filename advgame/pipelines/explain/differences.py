"""The rows that were added, removed or edited between two tables, and the table with some of those undone."""

from contextlib import suppress
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from ...frames.codec import encoded
from ...frames.native import as_table, names_of, native_of, select_columns, shape_of
from ...frames.schema import column_types, require_types
from ...support.arrays import Bools, Ints, merge_rows
from ...support.errors import InputError, explained, quoted
from ...support.words import listing

KINDS = ("added", "removed", "edited")


class Differences:
    """Both tables stand in one, the earlier first. `old` and `new` give each difference's rows in it, or -1."""

    def __init__(self, before: Any, after: Any, keys: tuple[pd.Series, pd.Series] | None) -> None:
        self.after, self.earlier = after, shape_of(as_table(before))[0]
        self.codec, self.points = encoded(_stacked(as_table(before), as_table(after)))
        values = merge_rows(self.points, np.ones(len(self.points), np.int8))[2]
        self.successor = _matched(values if keys is None else _key_codes(*keys), self.earlier)
        is_matched = self.successor >= 0
        self.unedited = is_matched & (values[: self.earlier] == values[self.successor])
        changed = np.flatnonzero(~self.unedited)
        added = np.setdiff1d(np.arange(self.earlier, len(values)), self.successor)
        self.old = np.concatenate([changed, np.full(len(added), -1)])
        self.new = np.concatenate([self.successor[changed], added])

    def __len__(self) -> int:
        return len(self.old)

    @property
    def rows(self) -> Ints:
        """The row that stands for each difference: its later one, if it has one."""
        return np.where(self.new >= 0, self.new, self.old)

    @property
    def kinds(self) -> Any:
        return np.select([self.old < 0, self.new < 0], KINDS[:2], KINDS[2])

    def undoing(self, chosen: Ints) -> tuple[Ints, Bools]:
        """The rows of the table with these undone, and which of the earlier rows are among them, edited or not."""
        undone = np.zeros(len(self), bool)
        undone[chosen] = True
        rows = np.arange(self.earlier)
        stands = ~undone & (self.old >= 0)
        rows[self.old[stands]] = self.new[stands]
        return np.concatenate([rows[rows >= 0], self.new[~undone & (self.old < 0)]]), rows >= 0

    def table(self, rows: Ints) -> Any:
        """These rows, in the later table's own type and columns."""
        table = self.codec.native.take(self.codec.original, rows)
        if isinstance(table, pd.DataFrame):
            _restore_dtypes(table, self.after.dtypes)
        if isinstance(table, (pd.DataFrame, pd.Series)) and not table.index.is_unique and self.after.index.is_unique:
            table = table.reset_index(drop=True)
        return table.asformat(self.after.format) if self.codec.by_rows else table


def _restore_dtypes(table: pd.DataFrame, dtypes: pd.Series) -> None:
    """Stacking widens a column whose dtypes differed. It goes back where that changes no value."""
    for j in np.flatnonzero([own != dtype for own, dtype in zip(table.dtypes, dtypes)]).tolist():
        cells, dtype = table.iloc[:, j], dtypes.iloc[j]
        if isinstance(dtype, pd.CategoricalDtype):
            fits = cells.dropna().isin(dtype.categories).all()
            table.isetitem(j, cells.astype(dtype if fits else "category"))
            continue
        with suppress(TypeError, ValueError):
            if cells.astype(dtype).astype(cells.dtype).equals(cells):
                table.isetitem(j, cells.astype(dtype))


def _stacked(before: Any, after: Any) -> Any:
    if type(before) is not type(after):
        raise InputError(f"before is a {type(before).__name__} and after a {type(after).__name__}; make them alike")
    first, second = names_of(before), names_of(after)
    if first is not None and second is not None:
        for side, own, other in (("earlier", first, second), ("later", second, first)):
            if extra := [str(name) for name in own if name not in other]:
                raise InputError(f"the columns differ: only the {side} table has {listing(extra)}; drop or rename it")
        require_types(after, column_types(before), exactly=False)
        before = select_columns(before, second)
    elif shape_of(before)[1] != shape_of(after)[1]:
        raise InputError(f"the columns differ: before has {shape_of(before)[1]:,}, and after {shape_of(after)[1]:,}")
    try:
        if first is not None and not isinstance(before, pd.DataFrame):
            before, after = _of_one_schema(before, after)
        return native_of(before).stack(before, after)
    except Exception as error:  # each library has its own errors for types that do not fit together
        raise InputError(f"the columns' types differ between the tables ({explained(error)}); convert one") from None


def _of_one_schema(before: Any, after: Any) -> tuple[Any, Any]:
    first, second = (nw.from_native(table, eager_only=True) for table in (before, after))
    wanted = {name: own if own.is_float() else second.schema[name] for name, own in first.schema.items()}
    casts = [nw.col(name).cast(dtype) for name, dtype in wanted.items() if first.schema[name] != second.schema[name]]
    return (
        (first.with_columns(*casts).to_native(), second.with_columns(*casts).to_native()) if casts else (before, after)
    )


def _key_codes(earlier: pd.Series, later: pd.Series) -> Ints:
    for side, keys in (("earlier", earlier), ("later", later)):
        if keys.isna().any():
            raise InputError(f"the key {quoted(keys.name)} is missing in a row of the {side} table; fill it in")
        if keys.duplicated().any():
            repeated = quoted(keys[keys.duplicated()].iloc[0])
            raise InputError(
                f"the key {quoted(keys.name)} is repeated in the {side} table, as {repeated}; make it unique"
            )
    return np.asarray(pd.factorize(pd.concat([earlier.astype(object), later.astype(object)]))[0])


def _matched(codes: Ints, earlier: int) -> Ints:
    """For each earlier row, the later one with its code, or -1. Equal rows pair off in order."""
    sides = [pd.Series(part) for part in (codes[:earlier], codes[earlier:])]
    first, second = (pd.Index(side * len(codes) + side.groupby(side).cumcount()) for side in sides)
    found = second.get_indexer(first)
    return np.where(found >= 0, found + earlier, -1)
