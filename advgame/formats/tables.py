"""An audit's table in format 2, which holds the numeric view and a way to rebuild the table from it."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..frames.codec import Codec, Column
from ..players.specs import deserialize
from ..support.arrays import Floats
from ..support.errors import InputError, explained

_FORMS = ("frame", "series", "array", "vector", "list", "flat list", "sparse")


def rebuilt_codec(stored: Any, points: Floats) -> Codec:
    try:
        with np.errstate(all="ignore"):
            return _rebuilt(stored, points)
    except Exception as error:  # pandas has many errors for a dtype or a value that does not fit
        raise InputError(f"table does not describe the board ({explained(error)})") from None


def _rebuilt(stored: Any, points: Floats) -> Codec:
    flags = [column.flag for column in stored.columns if column.flag is not None]
    if stored.form not in _FORMS or flags != list(range(len(stored.columns), points.shape[1])):
        raise ValueError("its form or its flags do not fit")
    columns, cells = [], {}
    for j, own in enumerate(stored.columns):
        if own.categories is None:
            dtype = pd.api.types.pandas_dtype(own.dtype)
        else:
            dtype = pd.CategoricalDtype(_values(own.categories), own.ordered)
        if own.levels is not None:
            codes = points[:, j].astype(np.int64)
            cells[j] = pd.Series(_values(own.levels), dtype=object).astype(dtype).take(codes).reset_index(drop=True)
            columns.append(Column(own.name, np.unique(codes, return_index=True)[1]))
            continue
        if np.dtype(own.numbers).kind not in "iuf":
            raise ValueError("numbers must name a type of numbers")
        gaps = np.zeros(len(points), bool) if own.flag is None else points[:, own.flag] == 1
        cells[j] = pd.Series(points[:, j].astype(own.numbers)).astype(dtype).mask(gaps)
        columns.append(Column(own.name, None, np.dtype(own.numbers), own.flag, int(gaps.argmax())))
    index = pd.RangeIndex(len(points)) if stored.index is None else pd.Index(_values(stored.index))
    table = pd.DataFrame(cells).set_axis([own.name for own in stored.columns], axis=1).set_axis(index)
    if stored.form != "frame":
        table = table.iloc[:, 0] if stored.form in ("series", "vector", "flat list") else table
        table = table if stored.form == "series" else table.to_numpy()
    table = sparse.csr_matrix(table) if stored.form == "sparse" else table
    return Codec(table.tolist() if stored.form.endswith("list") else table, tuple(columns), index)


def _values(cells: list[Any]) -> list[Any]:
    return [deserialize(cell, str) if isinstance(cell, dict) and "float" in cell else cell for cell in cells]
