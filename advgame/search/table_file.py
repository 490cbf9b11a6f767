"""How a witness stores a user's table."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from ..support.arrays import Floats
from ..support.errors import InputError

if TYPE_CHECKING:
    from ..frames.codec import Codec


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
    hidden: bool = False


class TableFile(msgspec.Struct, omit_defaults=True):
    form: str
    columns: list[ColumnFile]
    index: list[Any] | None = None  # in format 2; by default 0, 1, 2, ...
    content: dict[str, Any] | None = None  # the table itself, which format 2 lacks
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
            hidden=column.hidden,
        )
        for column in codec.columns
    ]
    table = codec.original.asformat(codec.sparse_format) if codec.sparse_format else codec.original
    weights = None if codec.weights is None else codec.weights.tolist()
    return TableFile(codec.native.form, columns, None, stored_table(table), codec.by_rows, weights)


def codec_from(stored: TableFile, points: Floats | None) -> tuple["Codec", Floats]:
    """The codec and its view. `points` is the view that the file holds, if it holds one."""
    from ..formats.tables import rebuilt_codec
    from ..frames.codec import encoded
    from ..frames.stored import table_from

    if stored.content is None and points is not None:
        return rebuilt_codec(stored, points), points
    hidden = [j for j, column in enumerate(stored.columns) if column.hidden]
    codec, view = encoded(table_from(stored.content), stored.weights, not stored.by_rows, hidden)
    if len(stored.columns) != len(codec.columns) or (points is not None and points.shape != view.shape):
        raise InputError("table does not describe the board")
    view, columns = view if points is None else points, []
    for j, (column, own) in enumerate(zip(codec.columns, stored.columns)):
        # The move's codes are those of the stored view.
        levels = None if column.levels is None else np.unique(view[:, j], return_index=True)[1]
        columns.append(replace(column, levels=levels, ignored=own.ignored, identifies=own.identifies))
    return replace(codec, columns=tuple(columns)), view
