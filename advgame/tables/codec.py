"""A user's table as a board's numbers, and back again with its type, names, dtypes, gaps and categories.

A category is held as its number. A gap among numbers is held as the column's median, with a 1 in an extra
column of flags. So every point is finite, and any point that keeps each column's kind is a row again.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..support.arrays import Floats, require_shape
from ..support.errors import InputError, quoted

EXACT_INTEGER = 2**53  # the largest that a float64 holds exactly
_LARGEST = 1e100  # as on any board
FORMS = ("frame", "series", "array", "vector", "list", "flat list", "sparse")


@dataclass(frozen=True, eq=False)
class Column:
    name: Any
    dtype: Any
    levels: Any = None  # of a column of categories: each value that occurs, a gap included
    numbers: Any = None  # of a column of numbers: the NumPy dtype that bounds and rounds them
    flag: int | None = None  # the board's column that marks its gaps

    def decoded(self, values: Floats, points: Floats) -> Any:
        if self.levels is not None:
            return pd.Series(self.levels.take(values.astype(np.int64)), dtype=self.dtype)
        cells = pd.Series(values.astype(self.numbers)).astype(self.dtype)
        return cells if self.flag is None else cells.mask(points[:, self.flag] == 1)


@dataclass(frozen=True, eq=False)
class Codec:
    """`form` is one of FORMS. `maker` rebuilds a frame or a sparse matrix that is not of the usual class."""

    form: str
    columns: tuple[Column, ...]
    index: pd.Index
    maker: Any = None

    @property
    def numeric(self) -> bool:
        """Whether the board's points are the table's own values."""
        return all(column.levels is None and column.flag is None for column in self.columns)

    @property
    def names(self) -> list[str] | None:
        """The board's columns."""
        if self.form != "frame":
            return None
        gaps = [f"{column.name} (gap)" for column in self.columns if column.flag is not None]
        return [*(str(column.name) for column in self.columns), *gaps]

    @cached_property
    def _one_dtype(self) -> Any:
        """The NumPy dtype of a table that needs no decoding column by column, or None."""
        dtypes = {column.dtype for column in self.columns}
        return (
            dtypes.pop() if self.numeric and len(dtypes) == 1 and isinstance(self.columns[0].dtype, np.dtype) else None
        )

    def frame(self, points: Floats, index: Any) -> pd.DataFrame:
        """These points as rows of a data frame."""
        if self._one_dtype is not None:
            frame = pd.DataFrame(points.astype(self._one_dtype), copy=False)
        else:
            frame = pd.DataFrame({j: column.decoded(points[:, j], points) for j, column in enumerate(self.columns)})
        frame.index, frame.columns = index, pd.Index([column.name for column in self.columns])
        return frame

    def table(self, points: Floats, move: Any) -> Any:
        """A new object of the user's own type, for the points that this move left."""
        if self.form in ("frame", "series"):
            frame = self.frame(points, self.index_after(move))
            if self.form == "series":
                return frame.iloc[:, 0]
            return self.maker({name: frame[name].to_numpy() for name in frame}) if self.maker else frame
        if self._one_dtype is not None:
            cells = points.astype(self._one_dtype)
        else:
            cells = self.frame(points, range(len(points))).to_numpy(copy=True)
        if self.form == "sparse":
            return (self.maker or sparse.csr_matrix)(cells)
        cells = cells[:, 0] if self.form in ("vector", "flat list") else cells
        return cells.tolist() if self.form.endswith("list") else cells

    def index_after(self, move: Any) -> pd.Index:
        """Replaced rows keep their labels, and added ones get labels that no row has."""
        if not move.cost or (move.rows is not None and move.points is not None):
            return self.index
        if move.rows is not None:
            return self.index.delete(move.rows[move.counts > 0])
        if self.index.dtype.kind in "iu":
            added = pd.Index(int(self.index.max()) + 1 + np.arange(move.cost))
        else:
            added = pd.Index([f"added {i + 1}" for i in range(move.cost)])
        return self.index.to_flat_index().append(added).rename(self.index.name)

    def of_rows(self, rows: Any) -> "Codec":
        return replace(self, index=self.index[rows])


def encoded(X: Any) -> tuple[Codec, Floats]:
    """The codec for a table, and its points."""
    form, frame, maker = _as_frame(X)
    if frame.empty:
        raise InputError("X must be a table with at least one row and one column")
    columns, values = [], []
    flags: list[Any] = []
    for name, cells in frame.items():
        numbers = _number_type(cells)
        if numbers is None:
            codes, levels = _categories(name, cells)
            columns.append(Column(name, cells.dtype, levels))
            values.append(codes)
            continue
        own = cells.to_numpy(dtype=np.float64, na_value=np.nan)
        gaps = np.isnan(own)
        columns.append(Column(name, cells.dtype, None, numbers, frame.shape[1] + len(flags) if gaps.any() else None))
        if gaps.any():
            own = np.where(gaps, np.quantile(own[~gaps], 0.5, method="lower"), own)
            flags.append(gaps)
        values.append(own)
    return Codec(form, tuple(columns), frame.index, maker), np.column_stack([*values, *flags]).astype(float, copy=False)


def _as_frame(X: Any) -> tuple[str, pd.DataFrame, Any]:
    shape: tuple[int, ...] = getattr(X, "shape", None) or (0,)
    require_shape(shape[0], shape[1] if len(shape) > 1 else 1)
    if isinstance(X, pd.DataFrame):
        return "frame", X, None
    if isinstance(X, pd.Series) and X.dtype.kind not in "iuf":
        return "series", X.to_frame(), None
    if sparse.issparse(X):
        return "sparse", pd.DataFrame(X.toarray()), type(X)
    if hasattr(X, "columns"):  # another library's frame
        return "frame", pd.DataFrame({name: np.asarray(X[name]) for name in X.columns}), type(X)
    try:
        cells = np.asarray(X)
    except ValueError:
        raise InputError("X must be a table, in rows of equal length") from None
    if cells.ndim not in (1, 2) or cells.dtype.kind == "c":
        raise InputError(f"X must be a table of real numbers or text, with a row for each point, not {quoted(X)}")
    is_list, is_text = isinstance(X, (list, tuple)), cells.dtype.kind in "OUS"
    if is_text:
        cells = np.asarray(X, dtype=object)
    frame = pd.DataFrame(cells, index=X.index if isinstance(X, pd.Series) else None, dtype=cells.dtype, copy=False)
    if cells.ndim == 1 and is_text:  # documents, for a vectoriser
        return "flat list" if is_list else "vector", frame, None
    return "list" if is_list and cells.ndim == 2 else "array", frame, None


def _number_type(cells: pd.Series) -> Any:
    """The NumPy dtype of a column of numbers that a float64 holds exactly. Any other is one of categories."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return None
    present = cells.dropna().infer_objects()
    if present.dtype.kind not in "iuf" or present.empty:
        return None
    numbers = np.asarray(present)
    largest = _LARGEST if numbers.dtype.kind == "f" else EXACT_INTEGER
    return numbers.dtype if max(float(numbers.max()), -float(numbers.min())) < largest else None


def _categories(name: Any, cells: pd.Series) -> tuple[Any, Any]:
    try:
        codes = pd.factorize(cells, use_na_sentinel=False)[0]
    except TypeError:
        raise InputError(f"column {quoted(name)} holds lists or the like; give each value a column") from None
    if cells.dtype == object:  # None is not NaN to an imputer, nor 1 the same as True to an encoder
        types = pd.factorize(cells.map(type))[0]
        codes = pd.factorize(codes * (types.max() + 1) + types)[0]
    return codes, cells.array.take(np.unique(codes, return_index=True)[1])
