"""A table's columns: their types, on which a proved bound depends, and which of them a pipeline reads."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from ..support.arrays import Ints
from ..support.errors import InputError, quoted
from .native import NewCells, names_of, native_of, select_columns

_KINDS = {
    "integer": "whole numbers",
    "floating": "numbers",
    "mixed-integer-float": "numbers",
    "decimal": "decimals",
    "boolean": "true or false",
    "string": "text",
    "date": "dates",
    "datetime": "dates",
    "empty": "gaps",
}
_BY_LETTER = dict.fromkeys("iu", "whole numbers") | {"f": "numbers", "b": "true or false", "M": "dates"}
# What a fitted step reads in the same way.
_ALIKE = dict.fromkeys(("whole numbers", "decimals"), "numbers") | {"categories": "text"}
_MADE_UP: dict[str, Any] = {"numbers": 12345.0, "dates": datetime(1987, 6, 5), "true or false": True, "text": "?"}


def column_types(X: Any) -> dict[str, str]:
    """Return the type of each column of the table `X` in words, such as "numbers" or "text".

    An array has one type, under the name "all".
    """
    if isinstance(X, pd.DataFrame):
        return {str(name): _pandas_type(cells) for name, cells in X.items()}
    if names_of(X) is not None:
        return {name: _narwhals_type(dtype) for name, dtype in nw.from_native(X, eager_only=True).schema.items()}
    dtype = getattr(X, "dtype", None)
    return {"all": _BY_LETTER.get(dtype.kind, "text")} if isinstance(dtype, np.dtype) else {}


def _pandas_type(cells: pd.Series) -> str:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return "categories"
    if cells.dtype.kind in _BY_LETTER:
        return _BY_LETTER[cells.dtype.kind]
    if isinstance(cells.dtype, pd.StringDtype):  # with no copy of a million strings
        return "text" if cells.notna().any() else "gaps"
    return _KINDS.get(pd.api.types.infer_dtype(cells.astype(object), skipna=True), "text")


def _narwhals_type(dtype: Any) -> str:
    tests = {
        "whole numbers": dtype.is_integer(),
        "numbers": dtype.is_float(),
        "decimals": dtype.is_decimal(),
        "true or false": dtype == nw.Boolean,
        "categories": dtype in (nw.Categorical, nw.Enum),
        "dates": dtype.is_temporal(),
    }
    return next((name for name, holds in tests.items() if holds), "text")


def require_types(X: Any, pinned: Mapping[str, str], exactly: bool = True) -> None:
    """Raise InputError, with the column's name, unless the table `X` has the `pinned` column types.

    Unless `exactly`, whole numbers and decimals pass for numbers, and categories for text.
    """
    found = column_types(X)
    for name, wanted in pinned.items():
        if name not in found and name != "all":
            raise InputError(f"column {quoted(name)} is missing; add it, with {wanted}")
        kind = found.get(name, wanted)
        if kind != wanted and (exactly or not _is_alike(kind, wanted)):
            place = "the table" if name == "all" else f"column {quoted(name)}"
            raise InputError(
                f"{place} now holds {kind}, and the model was made for {wanted}; "
                "mend or drop the rows that changed its type, and convert it back"
            )


def _is_alike(kind: str, wanted: str) -> bool:
    return _ALIKE.get(kind, kind) == _ALIKE.get(wanted, wanted) or "gaps" in (kind, wanted)


def conformed(X: Any, types: Mapping[str, str], unread: Collection[str]) -> Any:
    """Return the table `X` with the columns of an earlier table, whose `types` are given, in the same order.

    One of the `unread` columns that is missing, or has another type, is filled with gaps. Any other is refused.
    """
    require_types(X, {name: kind for name, kind in types.items() if name not in unread}, exactly=False)
    if "all" in types or not types or names_of(X) is None:
        return X
    found = column_types(X) if unread else {}
    unusable = {name: types[name] for name in unread if name not in found or not _is_alike(found[name], types[name])}
    return select_columns(filled(X, unusable), list(types))


def filled(X: Any, types: Mapping[str, str], with_gaps: bool = True) -> Any:
    """Return a copy of the frame or array `X` in which each column named in `types` holds nothing of its own.

    It holds gaps of that type if `with_gaps`, and otherwise one made-up value. An array's columns are "0", "1"...
    """
    if not types:
        return X
    if isinstance(X, np.ndarray):
        cells = X.astype(object if X.dtype.kind in "OUS" else float)
        cells[:, [int(name) for name in types]] = np.nan if with_gaps else _MADE_UP["numbers"]
        return cells
    kinds = {name: _ALIKE.get(kind, kind) for name, kind in types.items()}
    values = {name: None if with_gaps else _MADE_UP.get(kind, _MADE_UP["text"]) for name, kind in kinds.items()}
    if isinstance(X, pd.DataFrame):
        X, own = X.copy(deep=False), {str(name): name for name in X.columns}
        for name, kind in kinds.items():
            dtype = {"numbers": float, "dates": "datetime64[ns]"}.get(kind, object)
            X[own.get(name, name)] = pd.Series([values[name]], dtype=dtype).repeat(len(X)).set_axis(X.index)
        return X
    dtypes: dict[str, Any] = {"numbers": nw.Float64, "dates": nw.Datetime, "true or false": nw.Boolean}
    columns = [nw.lit(values[name], dtypes.get(kind, nw.String)).alias(name) for name, kind in kinds.items()]
    return nw.from_native(X, eager_only=True).with_columns(*columns).to_native()


def column_positions(transformer: Any, columns: Any) -> Any:
    """Return the positions of the `columns` that one part of a fitted ColumnTransformer, `transformer`, takes.

    A single name or number gives a single position.
    """
    positions = pd.Series(range(transformer.n_features_in_), index=getattr(transformer, "feature_names_in_", None))
    keys = [columns.start, columns.stop] if isinstance(columns, slice) else np.ravel(columns).tolist()
    columns = list(columns) if isinstance(columns, (tuple, pd.Series)) else columns
    return np.asarray((positions.loc if any(isinstance(key, str) for key in keys) else positions.iloc)[columns])


def take_columns(X: Any, positions: Any) -> Any:
    """Return the columns of the table `X` at these `positions`. A single position gives a flat column."""
    positions = np.asarray(positions).tolist()
    if isinstance(X, pd.DataFrame):
        return X.iloc[:, positions]
    if names_of(X) is not None:
        return nw.from_native(X, eager_only=True)[:, positions].to_native()
    return (np.array(X, dtype=object) if isinstance(X, list) else X)[:, positions]


def mixed_rows(X: Any, donors: Ints) -> Any:
    """Return a table like `X`, with a row for each row of `donors`. Those say from which row each cell is copied."""
    return native_of(X).new_rows(X, [NewCells(rows, np.zeros(len(rows), bool), None) for rows in donors.T])
