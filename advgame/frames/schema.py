"""The types of a table's columns, on which a proved bound depends."""

from collections.abc import Mapping
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from ..support.errors import InputError, quoted
from .native import names_of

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
    found, alike = column_types(X), {} if exactly else _ALIKE
    for name, wanted in pinned.items():
        if name not in found and name != "all":
            raise InputError(f"column {quoted(name)} is missing; add it, with {wanted}")
        kind = found.get(name, wanted)
        if alike.get(kind, kind) != alike.get(wanted, wanted) and (exactly or "gaps" not in (kind, wanted)):
            place = "the table" if name == "all" else f"column {quoted(name)}"
            raise InputError(
                f"{place} now holds {kind}, and the model was made for {wanted}; "
                "mend or drop the rows that changed its type, and convert it back"
            )
