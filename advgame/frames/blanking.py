"""A table with some columns emptied, and each still of its type."""

from typing import Any, NamedTuple

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from .native import names_of, native_of


class Blanks(NamedTuple):
    """Columns by position. Those that are `filled` hold zeros or empty text, for a pipeline that refuses gaps."""

    columns: frozenset[int] = frozenset()
    filled: bool = False
    labels: bool = False  # a pandas index becomes the rows' positions

    def __bool__(self) -> bool:
        return bool(self.columns or self.labels)


def blanked(X: Any, blanks: Blanks) -> Any:
    if blanks.labels and isinstance(X, (pd.DataFrame, pd.Series)):
        X = X.reset_index(drop=True)
    if not blanks.columns:
        return X
    if isinstance(X, pd.DataFrame):
        X = X.copy()
        for j in blanks.columns:
            X.isetitem(j, _pandas_column(X.iloc[:, j], blanks.filled))
        return X
    if names := names_of(X):
        frame = nw.from_native(native_of(X).take(X, np.arange(len(X))), eager_only=True)
        if isinstance(X, pa.Table):
            frame = nw.from_native(X.cast(pa.schema(field.with_nullable(True) for field in X.schema)), eager_only=True)
        columns = [_literal(frame.schema[names[j]], blanks.filled).alias(names[j]) for j in blanks.columns]
        return frame.with_columns(*columns).to_native()
    cells = np.array(X, dtype=object if isinstance(X, list) else None)
    gap = {"f": np.nan, "O": None}.get(cells.dtype.kind, cells.dtype.type())
    for j in blanks.columns:
        cells[:, j] = (type(cells[0, j])() if cells.dtype == object else cells.dtype.type()) if blanks.filled else gap
    return cells.tolist() if isinstance(X, list) else cells


def _pandas_column(cells: pd.Series, filled: bool) -> Any:
    dtype = cells.dtype
    if isinstance(dtype, pd.CategoricalDtype):  # its type lists its values
        return pd.Categorical([""] * len(cells) if filled else [None] * len(cells))
    if filled:
        return pd.Series([0 if dtype.kind in "iufbmM" else ""]).astype(dtype).repeat(len(cells)).array
    nullable = cells.iloc[:1].convert_dtypes().dtype if dtype.kind in "iub" else dtype
    return pd.Series([None], dtype=nullable).repeat(len(cells)).set_axis(cells.index)


def _literal(dtype: Any, filled: bool) -> Any:
    if dtype in (nw.Categorical, nw.Enum, nw.Object, nw.Unknown) or dtype.is_nested():
        dtype = nw.String()
    return nw.lit("" if dtype == nw.String else 0).cast(dtype) if filled else nw.lit(None, dtype)
