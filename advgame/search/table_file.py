"""How a witness stores a user's table. Format 3 holds the table itself, and format 2 a way to rebuild it."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from ..players.specs import deserialize
from ..support.arrays import Floats
from ..support.errors import InputError, explained

if TYPE_CHECKING:
    from ..frames.codec import Codec

_FORMS = ("frame", "series", "array", "vector", "list", "flat list", "sparse")


class ColumnFile(msgspec.Struct, omit_defaults=True):
    name: Any
    dtype: str
    numbers: str | None = None  # for numbers: their NumPy type
    flag: int | None = None  # and the board's column that marks their gaps
    levels: list[Any] | None = None  # for categories in format 2: the value that each number stands for
    categories: list[Any] | None = None  # and for pandas' dtype of that name, all that it allows
    ordered: bool = False
    ignored: bool = False
    identifies: bool = False


class TableFile(msgspec.Struct, omit_defaults=True):
    form: str
    columns: list[ColumnFile]
    index: list[Any] | None = None  # in format 2; by default 0, 1, 2, ...
    content: dict[str, Any] | None = None  # in format 3
    by_rows: bool = False
    weights: list[float] | None = None


def table_file(codec: "Codec") -> TableFile:
    from ..frames.stored import stored_table

    columns = [
        ColumnFile(
            name=str(column.name),
            dtype="codes" if column.numbers is None else column.numbers.name,
            numbers=None if column.numbers is None else column.numbers.name,
            flag=column.flag,
            ignored=column.ignored,
            identifies=column.identifies,
        )
        for column in codec.columns
    ]
    table = codec.original.asformat(codec.sparse_format) if codec.sparse_format else codec.original
    weights = None if codec.weights is None else codec.weights.tolist()
    return TableFile(codec.native.form, columns, None, stored_table(table), codec.by_rows, weights)


def codec_from(stored: TableFile, points: Floats | None) -> tuple["Codec", Floats]:
    """The codec and its view. `points` is the view that the file holds, if it holds one."""
    from ..frames.codec import encoded
    from ..frames.stored import table_from

    if stored.content is None and points is not None:
        try:
            with np.errstate(all="ignore"):
                return _from_format_2(stored, points), points
        except Exception as error:  # pandas has many errors for a dtype or a value that does not fit
            raise InputError(f"table does not describe the board ({explained(error)})") from None
    codec, view = encoded(table_from(stored.content), stored.weights, cell_by_cell=not stored.by_rows)
    if len(stored.columns) != len(codec.columns) or (points is not None and points.shape != view.shape):
        raise InputError("table does not describe the board")
    pairs = zip(codec.columns, stored.columns)
    columns = tuple(replace(column, ignored=own.ignored, identifies=own.identifies) for column, own in pairs)
    return replace(codec, columns=columns), view if points is None else points


def _from_format_2(stored: TableFile, points: Floats) -> "Codec":
    import pandas as pd
    from scipy import sparse

    from ..frames.codec import Codec, Column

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
