"""How a witness stores a user's table: the board holds its values as numbers, and this says how to read them."""

from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from ..players.specs import OPAQUE, deserialize, plain_data
from ..support.arrays import Floats
from ..support.errors import InputError, explained

if TYPE_CHECKING:
    from ..tables.codec import Codec, Column


class ColumnFile(msgspec.Struct, omit_defaults=True):
    name: Any
    dtype: str
    numbers: str | None = None  # for numbers: their NumPy type
    flag: int | None = None  # and the board's column that marks their gaps
    levels: list[Any] | None = None  # for categories: the value that each number stands for
    categories: list[Any] | None = None  # and for pandas' dtype of that name, all that it allows
    ordered: bool = False


class TableFile(msgspec.Struct, omit_defaults=True):
    form: str
    columns: list[ColumnFile]
    index: list[Any] | None = None  # by default 0, 1, 2, ...


def _cells(values: Any) -> list[Any]:
    """Values as JSON holds them. Dates and the like become text, from which their dtype restores them."""
    import pandas as pd

    stored = [None if value is pd.NA or value is pd.NaT else plain_data(value) for value in values]
    return [str(value) if cell == OPAQUE or isinstance(cell, list) else cell for value, cell in zip(values, stored)]


def stored_table(codec: "Codec") -> TableFile:
    import pandas as pd

    columns = []
    for column in codec.columns:
        stored = ColumnFile(_cells([column.name])[0], str(column.dtype), flag=column.flag)
        if column.levels is None:
            stored.numbers = column.numbers.name
        else:
            stored.levels = _cells(list(column.levels))
        if isinstance(column.dtype, pd.CategoricalDtype):
            stored.categories, stored.ordered = _cells(list(column.dtype.categories)), bool(column.dtype.ordered)
        columns.append(stored)
    is_plain = codec.index.equals(pd.RangeIndex(len(codec.index)))
    return TableFile(codec.form, columns, None if is_plain else _cells(codec.index.tolist()))


def codec_from(stored: TableFile, points: Floats) -> "Codec":
    import pandas as pd

    from ..tables.codec import FORMS, Codec

    try:
        index = pd.RangeIndex(len(points)) if stored.index is None else pd.Index(_values(stored.index))
        codec = Codec(stored.form, tuple(map(_column_from, stored.columns)), index)
        flags = [column.flag for column in codec.columns if column.flag is not None]
        if stored.form not in FORMS or flags != list(range(len(codec.columns), points.shape[1])):
            raise ValueError("its form or its flags do not fit")
        with np.errstate(all="ignore"):
            codec.frame(points, index)
    except Exception as error:  # pandas has many errors for a dtype or a value that does not fit
        raise InputError(f"table does not describe the board ({explained(error)})") from None
    return codec


def _values(cells: list[Any]) -> list[Any]:
    return [deserialize(cell, str) if isinstance(cell, dict) and "float" in cell else cell for cell in cells]


def _column_from(stored: ColumnFile) -> "Column":
    import pandas as pd

    from ..tables.codec import Column

    if stored.categories is None:
        dtype = pd.api.types.pandas_dtype(stored.dtype)
    else:
        dtype = pd.CategoricalDtype(_values(stored.categories), stored.ordered)
    if stored.levels is not None:
        return Column(stored.name, dtype, pd.Series(_values(stored.levels), dtype=object).astype(dtype).array)
    if np.dtype(stored.numbers).kind not in "iuf":
        raise ValueError("numbers must name a type of numbers")
    return Column(stored.name, dtype, None, np.dtype(stored.numbers), stored.flag)
