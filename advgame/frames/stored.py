"""A user's table as plain data, in its own type and schema. Reading it back runs no code."""

import base64
import datetime
import io
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from ..support.errors import InputError, explained, quoted
from .native import as_table

_LIBRARIES = ("polars", "pyarrow")
_SPARSE_FORMATS = ("csr", "csc", "coo", "lil", "dok", "bsr", "dia")
# A cell that JSON cannot hold is {name: text}. A subclass stands before its base.
_AS_TEXT: dict[str, tuple[type, Callable[[str], Any]]] = {
    "decimal": (Decimal, Decimal),
    "NA": (type(pd.NA), lambda text: pd.NA),
    "NaT": (type(pd.NaT), lambda text: pd.NaT),
    "timestamp": (pd.Timestamp, pd.Timestamp),
    "datetime": (datetime.datetime, datetime.datetime.fromisoformat),
    "date": (datetime.date, datetime.date.fromisoformat),
    "time": (datetime.time, datetime.time.fromisoformat),
    "timedelta": (datetime.timedelta, pd.Timedelta),
    "float": (float, float),
    "int": (int, int),
}


def stored_table(X: Any) -> dict[str, Any]:
    if sparse.issparse(X):
        stream = io.BytesIO()
        sparse.save_npz(stream, X.tocsr(), compressed=False)
        return {"form": "sparse", "format": X.format, "npz": _text(stream.getbuffer())}
    X = as_table(X)
    if isinstance(X, pd.Series):
        return {"form": "series", "column": _stored_column(X), "name": _cell(X.name), "index": _stored_index(X.index)}
    if isinstance(X, pd.DataFrame):
        columns = [_stored_column(cells) for _, cells in X.items()]
        return {"form": "frame", "columns": columns, "names": _stored_index(X.columns), "index": _stored_index(X.index)}
    if isinstance(X, (np.ndarray, list)):
        return {"form": "array", "cells": _cell(X)}
    table = nw.from_native(X, eager_only=True, allow_series=True)
    frame = table.to_frame() if isinstance(table, nw.Series) else table
    if objects := [name for name, dtype in frame.schema.items() if dtype == nw.Object]:
        raise InputError(f"column {quoted(objects[0])} holds Python objects, which a file cannot; drop it")
    stored = {"form": "arrow", "library": str(frame.implementation), "is_column": isinstance(table, nw.Series)}
    return stored | {"arrow": _arrow_text(pa.table(frame.to_native()))}


def table_from(stored: Any) -> Any:
    try:
        return _table_from(stored)
    except Exception as error:  # each library has its own errors for what does not fit
        raise InputError(f"the stored table cannot be read ({explained(error)})") from None


def _table_from(stored: Any) -> Any:
    match stored:
        case {"form": "sparse", "format": name} if name in _SPARSE_FORMATS:
            matrix = sparse.load_npz(_stream(stored["npz"]))
            matrix.check_format()  # SciPy trusts its indices from here on
            return matrix.asformat(name)
        case {"form": "series"}:
            return _column_from(stored["column"]).set_axis(_index_from(stored["index"])).rename(_value(stored["name"]))
        case {"form": "frame"}:
            frame = pd.DataFrame(dict(enumerate(map(_column_from, stored["columns"]))))
            return frame.set_axis(_index_from(stored["names"]), axis=1).set_axis(_index_from(stored["index"]))
        case {"form": "array"}:
            return _value(stored["cells"])
        case {"form": "arrow", "library": library} if library in _LIBRARIES:
            table = nw.from_arrow(_arrow_from(stored["arrow"]), backend=library)
            return (table[:, 0] if stored["is_column"] else table).to_native()
    raise ValueError("its form is unknown")


def _text(content: Any) -> str:
    return base64.b64encode(content).decode()


def _stream(text: str) -> io.BytesIO:
    return io.BytesIO(base64.b64decode(text))


def _arrow_text(table: Any) -> str:
    stream = io.BytesIO()
    with pa.ipc.new_stream(stream, table.schema) as writer:
        writer.write_table(table)
    return _text(stream.getbuffer())


def _arrow_from(text: str) -> Any:
    table = pa.ipc.open_stream(_stream(text)).read_all()
    table.validate(full=True)
    return table


def _stored_column(cells: pd.Series) -> dict[str, Any]:
    dtype = cells.dtype
    if isinstance(dtype, np.dtype):
        return {"numpy": _cell(cells.to_numpy())}
    if isinstance(dtype, pd.SparseDtype):
        return {"dense": _cell(cells.to_numpy()), "fill": _cell(dtype.fill_value)}
    if isinstance(dtype, pd.CategoricalDtype):
        codes = _cell(cells.cat.codes.to_numpy())
        return {"codes": codes, "categories": _stored_index(dtype.categories), "ordered": bool(dtype.ordered)}
    stored = {"arrow": _arrow_text(pa.Table.from_pandas(cells.to_frame("cells"), preserve_index=False))}
    if isinstance(dtype, pd.StringDtype):
        return stored | {"storage": dtype.storage, "gap": _cell(dtype.na_value)}
    return stored | {"backed": isinstance(dtype, pd.ArrowDtype)}


def _column_from(stored: dict[str, Any]) -> pd.Series:
    if "numpy" in stored:
        cells = _value(stored["numpy"])
        return pd.Series(cells, dtype=cells.dtype)
    if "dense" in stored:
        return pd.Series(pd.arrays.SparseArray(_value(stored["dense"]), fill_value=_value(stored["fill"])))
    if "codes" in stored:
        categories = _index_from(stored["categories"])
        return pd.Series(pd.Categorical.from_codes(_value(stored["codes"]), categories, stored["ordered"]))
    table = _arrow_from(stored["arrow"])
    if "storage" in stored:
        gap = _value(stored["gap"])
        dtype = pd.StringDtype(stored["storage"]) if gap is pd.NA else pd.StringDtype(stored["storage"], gap)
        return pd.Series(table[0].to_pylist(), dtype=dtype)
    return pd.Series(pd.arrays.ArrowExtensionArray(table[0])) if stored["backed"] else table.to_pandas()["cells"]


def _stored_index(index: pd.Index) -> dict[str, Any]:
    names = {"names": _cell(list(index.names))}
    if isinstance(index, pd.RangeIndex):
        return names | {"range": [index.start, index.stop, index.step]}
    return names | {"levels": [_stored_column(pd.Series(level, dtype=level.dtype)) for level in _levels(index)]}


def _levels(index: pd.Index) -> list[pd.Index]:
    return [index.get_level_values(level) for level in range(index.nlevels)]


def _index_from(stored: dict[str, Any]) -> pd.Index:
    names = _value(stored["names"])
    if "range" in stored:
        return pd.RangeIndex(*stored["range"], name=names[0])
    levels = [_column_from(level) for level in stored["levels"]]
    if len(levels) > 1:
        return pd.MultiIndex.from_arrays(levels, names=names)
    return pd.Index(levels[0], dtype=levels[0].dtype, tupleize_cols=False).rename(names[0])


def _cell(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.dtype == object:
        return {"objects": [_cell(item) for item in value.ravel()], "shape": list(value.shape)}
    if isinstance(value, np.ndarray):
        stream = io.BytesIO()
        np.save(stream, value, allow_pickle=False)
        return {"npy": _text(stream.getbuffer())}
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or isinstance(value, (bool, str)) or (isinstance(value, (int, float)) and abs(value) < 2**63):
        return value
    if isinstance(value, list):
        return [_cell(item) for item in value]
    if isinstance(value, (tuple, dict)):
        return {"tuple": _cell(list(value))} if isinstance(value, tuple) else {"dict": _cell(list(value.items()))}
    if isinstance(value, bytes):
        return {"bytes": _text(value)}
    return next(({name: str(value)} for name, (kind, _) in _AS_TEXT.items() if isinstance(value, kind)), str(value))


def _value(cell: Any) -> Any:
    match cell:
        case list():
            return [_value(item) for item in cell]
        case {"objects": items, "shape": shape}:
            return np.fromiter(map(_value, items), object, len(items)).reshape(shape)
        case {"npy": text}:
            return np.load(_stream(text), allow_pickle=False)
        case {"tuple": items}:
            return tuple(_value(items))
        case {"dict": items}:
            return dict(_value(items))
        case {"bytes": text}:
            return base64.b64decode(text)
        case dict():
            ((name, text),) = cell.items()
            return _AS_TEXT[name][1](text)
    return cell
