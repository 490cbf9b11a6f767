"""How rows are named in what we write: by the user's key, or else by number. No other unread cell is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..frames.native import as_table, columns_of, names_of, shape_of
from ..support.errors import InputError, unknown
from ..support.words import as_written, joined, listing, plain


@dataclass(frozen=True, eq=False)
class RowNames:
    """Each frame has a row for each of the table's. `key` may have no columns."""

    numbers: pd.Index
    key: pd.DataFrame
    shown: pd.DataFrame

    @staticmethod
    def of(X: Any, key: Any = None, show: Any = None) -> "RowNames":
        """`key` and `show` name columns of the table. An index is used only if it is one of whole numbers."""
        index = X.index if isinstance(X, (pd.DataFrame, pd.Series)) else None
        X = as_table(X)
        numbers = index if index is not None and index.dtype.kind in "iu" else pd.RangeIndex(shape_of(X)[0])
        return RowNames(numbers.rename("row"), columns_named(X, key, "key"), columns_named(X, show, "show"))

    @property
    def index(self) -> pd.Index:
        """A key that repeats is followed by the row's number."""
        if not self.key.shape[1]:
            return self.numbers
        parts = self.key.assign(row=self.numbers) if self.key.duplicated().any() else self.key
        return pd.MultiIndex.from_frame(parts) if parts.shape[1] > 1 else pd.Index(parts.iloc[:, 0])

    def of_rows(self, rows: Any) -> "RowNames":
        key, shown = (frame.iloc[rows].reset_index(drop=True) for frame in (self.key, self.shown))
        return RowNames(self.numbers[rows], key, shown)

    def shown_in(self, row: int) -> list[tuple[str, str]]:
        return [(plain(name, 60), cell_text(cells.iloc[row])) for name, cells in self.shown.items()]

    def disclosure(self, files: Sequence[str], columns: Sequence[Any]) -> str:
        """The one line that says which files hold rows of the table, and which of its columns."""
        named = f"by {listing([*map(str, self.key)])}" if self.key.shape[1] else "by number"
        also = f" The page also shows {listing([*map(str, self.shown)], 20)}." if self.shown.shape[1] else ""
        return (
            f"Rows of your table are in {joined(files)}. Those files hold the columns "
            f"{listing([*map(str, columns)], 30)}, and name rows {named}.{also}"
        )


def row_text(label: Any) -> str:
    """A row's name. A key of several columns is a tuple."""
    return plain(" / ".join(map(str, label)) if isinstance(label, tuple) else label, 60)


def cell_text(cell: object) -> str:
    return "missing" if pd.isna(cell) is True else as_written(cell)


def columns_named(X: Any, names: Any, what: str) -> pd.DataFrame:
    """One column or a list of them, by name, with rows numbered from 0."""
    wanted = [] if names is None else list(names) if isinstance(names, (list, tuple)) else [names]
    own = names_of(X)
    if wanted and own is None:
        raise InputError(f"{what} names a column, and this table's have no names; pass a data frame, or leave it out")
    for name in wanted:
        if name not in (own or ()):
            raise unknown(f"column for {what}", name, map(str, own or ()))
    found = {cells.name: cells.reset_index(drop=True) for cells in (columns_of(X) if wanted else ())}
    return pd.DataFrame({name: found[name] for name in wanted}, pd.RangeIndex(shape_of(X)[0]))
