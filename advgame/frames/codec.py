"""A user's table, the numbers that a search sees of it, and how a move on those numbers changes the table.

In the numeric view, a number is itself. A gap among numbers is the column's median, with a 1 in an extra column of
flags. Any other cell is a code for the first row that holds its value, and a new row takes its cell from that row.
A sparse row is two numbers: the code of a real row, and a factor. Only changed rows are ever built from the view.

A wide table's witness stores no view, so the view of a given table must stay the same in later releases.
"""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..support import limits
from ..support.arrays import EXACT_INTEGER, Floats, Ints, as_floats
from ..support.errors import InputError, quoted
from .native import Native, NewCells, as_table, names_of, native_of, shape_of

_COPIED_BYTES = 2**26  # a larger array is used where it is, so the user must not change it while its audit is in use
_LARGEST = 1e100  # as on any board


@dataclass(frozen=True, eq=False)
class Column:
    name: Any
    levels: Ints | None = None  # of a column of codes: the first row that holds each value
    numbers: Any = None  # of a column of numbers: the NumPy dtype that bounds and rounds them
    flag: int | None = None  # the view's column that marks its gaps
    gap_row: int = 0  # the first row with a gap
    places: int | None = None  # of a column of decimals: the digits after the point
    low: float = -np.inf
    high: float = np.inf
    ignored: bool = False  # the clusterer does not read it
    identifies: bool = False  # and a changed row keeps its own cell
    hidden: bool = False  # and the view holds nothing of it: every row has the code 0

    def new_cells(self, values: Floats, points: Floats, replaced: Ints | None) -> NewCells:
        none_made = np.zeros(len(values), bool)
        if self.identifies and replaced is not None:
            return NewCells(replaced, none_made, None)
        if self.levels is not None:
            return NewCells(self.levels[values.astype(np.int64)], none_made, None)
        made = ~none_made if self.flag is None else points[:, self.flag] != 1
        if self.places is None:
            numbers = (values if self.numbers.kind == "f" else np.rint(values)).astype(self.numbers)
        else:
            numbers = np.array([Decimal(f"{Decimal(repr(x)):.{self.places}f}") for x in values.tolist()], dtype=object)
        return NewCells(np.full(len(values), self.gap_row), made, numbers)


@dataclass(frozen=True, eq=False)
class Codec:
    """`original` is a copy of the user's table. `by_rows` says that its view is of whole sparse rows."""

    original: Any
    columns: tuple[Column, ...]
    index: pd.Index
    weights: Floats | None = None
    by_rows: bool = False
    sparse_format: str | None = None
    emptied: frozenset[int] = field(default=frozenset(), kw_only=True)  # the columns whose cells were taken out

    @cached_property
    def native(self) -> Native:
        return native_of(self.original)

    @property
    def numeric(self) -> bool:
        """Whether the view holds the table's own values, in each column that is not hidden."""
        return all(column.hidden or (column.levels is None and column.flag is None) for column in self.columns)

    @property
    def names(self) -> list[str] | None:
        """The view's columns."""
        if names_of(self.original) is None:
            return None
        gaps = [f"{column.name} (gap)" for column in self.columns if column.flag is not None]
        return [*(str(column.name) for column in self.columns), *gaps]

    @cached_property
    def _one_dtype(self) -> Any:
        """The dtype of a table that is one block of numbers, whose new rows need no work column by column."""
        X = self.original
        dtypes = set(X.dtypes) if isinstance(X, pd.DataFrame) else {getattr(X, "dtype", None)}
        dtype = dtypes.pop() if len(dtypes) == 1 and self.numeric and len(getattr(X, "shape", ())) == 2 else None
        is_plain = isinstance(dtype, np.dtype) and dtype.kind == "f"
        return dtype if is_plain and not any(column.identifies for column in self.columns) else None

    def new_rows(self, points: Floats, replaced: Ints | None = None) -> Any:
        """These points of the view as rows of the user's own type. `replaced` are the rows whose places they take."""
        rows = self._built(points, replaced)
        if self.index.dtype.kind not in "iu":  # a step may read the index, so the rows get real labels
            rows.index = self.index[np.arange(len(points)) % len(self.index) if replaced is None else replaced]
        return rows

    def _built(self, points: Floats, replaced: Ints | None) -> Any:
        X = self.original
        if self.by_rows:
            rows = X[np.asarray(self.columns[0].levels)[points[:, 0].astype(np.int64)]]
            rows.data = (rows.data * np.repeat(points[:, 1], np.diff(rows.indptr))).astype(X.dtype)
            return rows
        if self._one_dtype is None:
            cells = [column.new_cells(points[:, j], points, replaced) for j, column in enumerate(self.columns)]
            return self.native.new_rows(X, cells)
        block = points.astype(self._one_dtype)
        if isinstance(X, pd.DataFrame):
            return pd.DataFrame(block, columns=X.columns, copy=False)
        return type(X)(block) if sparse.issparse(X) else block

    def table(self, move: Any = None) -> Any:
        """A new table of the user's own type, after this move. Rows stay where they were, and added ones go last."""
        if move is None or move.points is None or not move.cost:
            table = self.native.take(self.original, self._kept(move))
        else:
            table = self._with_new_rows(move)
        if isinstance(table, (pd.DataFrame, pd.Series)):
            table.index = self.index_after(move)
        return table.asformat(self.sparse_format) if self.sparse_format else table

    def _with_new_rows(self, move: Any) -> Any:
        replaced = None if move.rows is None else move.rows[move.counts > 0]
        new = self.new_rows(np.repeat(move.points, move.counts, axis=0), replaced)
        if replaced is None:
            return self.native.stack(self.original, new)
        if isinstance(new, np.ndarray):  # one copy, where stacking makes two
            table = self.original.copy(order="K")
            table[replaced] = new
            return table
        rows = np.arange(len(self.index))
        rows[replaced] = len(rows) + np.arange(len(replaced))
        return self.native.take(self.native.stack(self.original, new), rows)

    def _kept(self, move: Any) -> Ints:
        rows = np.arange(len(self.index))
        deletes = move is not None and move.cost and move.points is None
        return np.delete(rows, move.rows[move.counts > 0]) if deletes else rows

    def weights_after(self, move: Any = None) -> Floats | None:
        """A changed row keeps its weight, and an added one gets the median."""
        if self.weights is None:
            return None
        added = move.cost if move is not None and move.rows is None else 0
        return np.append(self.weights[self._kept(move)], np.full(added, np.median(self.weights)))

    def index_after(self, move: Any = None) -> pd.Index:
        """Replaced rows keep their labels, and added ones get labels that no row has."""
        if move is None or not move.cost or (move.rows is not None and move.points is not None):
            return self.index
        if move.rows is not None:
            return self.index[self._kept(move)]
        return self.index.append(_new_labels(self.index, move.cost)).set_names(self.index.names)

    @property
    def fits_a_frame(self) -> bool:
        """Whether its rows can be shown cell by cell."""
        return not self.by_rows or self.original.shape[1] <= limits.DIMENSIONS

    def frame(self, points: Floats, index: Any, replaced: Ints | None = None) -> pd.DataFrame:
        """These points as rows of a pandas frame. A wide sparse row is given as a real row and a factor."""
        if not self.fits_a_frame:
            sources = np.asarray(self.columns[0].levels)[points[:, 0].astype(np.int64)]
            return pd.DataFrame({"copy of row": self.index[sources], "times": points[:, 1]}, index)
        if not len(points):
            return self.native.to_pandas(self.native.take(self.original, np.zeros(1, np.int64))).iloc[:0]
        return self.native.to_pandas(self.new_rows(points, replaced)).set_axis(index)

    def of_rows(self, rows: Ints) -> "Codec":
        """The codec of a sample. New rows still take their cells from the whole table."""
        return _Sample(
            self.native.take(self.original, rows),
            self.columns,
            self.index[rows],
            None if self.weights is None else self.weights[rows],
            self.by_rows,
            self.sparse_format,
            self,
            rows,
        )


@dataclass(frozen=True, eq=False)
class _Sample(Codec):
    whole: Any = None
    rows: Any = None

    def new_rows(self, points: Floats, replaced: Ints | None = None) -> Any:
        return self.whole.new_rows(points, None if replaced is None else self.rows[replaced])


def _new_labels(index: pd.Index, number: int) -> pd.Index:
    """Labels that no row has, of the index's own type, since a step may read them."""
    steps = np.arange(1, number + 1)
    if isinstance(index, pd.MultiIndex):
        return pd.MultiIndex.from_arrays([_new_labels(index.get_level_values(j), number) for j in range(index.nlevels)])
    if isinstance(index, (pd.DatetimeIndex, pd.TimedeltaIndex)):
        return pd.Index(index.max() + pd.to_timedelta(steps, "s")).astype(index.dtype)
    if isinstance(index, pd.PeriodIndex):
        return pd.period_range(index.max() + 1, periods=number)
    if index.dtype.kind in "iuf":
        return pd.Index((int if index.dtype.kind in "iu" else float)(index.max()) + steps)
    return pd.Index([f"added {step}" for step in steps])


def encoded(
    X: Any, weights: Any = None, cell_by_cell: bool = False, hidden: Container[int] = ()
) -> tuple[Codec, Floats]:
    """The codec for a table, and its view. A sparse table is seen `cell_by_cell` only where a rule needs that."""
    sparse_format = X.format if sparse.issparse(X) else None
    X = as_table(X)
    n, d = shape_of(X)
    by_rows = sparse_format is not None and not cell_by_cell
    _require_size(X, by_rows)
    index = X.index if isinstance(X, (pd.DataFrame, pd.Series)) else pd.RangeIndex(n)
    if isinstance(X, np.ndarray):
        original = X.copy(order="K") if X.nbytes <= _COPIED_BYTES else X
    else:
        original = native_of(X).take(X, np.arange(n))
    columns, points = _view_of_rows(original) if by_rows else _view_of_cells(original, n, d, hidden)
    return Codec(original, tuple(columns), index, _checked_weights(weights, n), by_rows, sparse_format), points


def _require_size(X: Any, by_rows: bool) -> None:
    n, d = shape_of(X)
    if not n or not d:
        raise InputError("X must be a table with at least one row and one column")
    limits.require(n, limits.ROWS, "rows", "use a sample")
    if by_rows:
        limits.require(d, limits.SPARSE_COLUMNS, "columns", "drop the rarest terms")
        limits.require(X.nnz, limits.TABLE_CELLS, "stored values", "use a sample")
        return
    cure = "leave out the rules on columns, which need a dense view" if sparse.issparse(X) else "choose fewer columns"
    limits.require(d, limits.TABLE_COLUMNS, "columns", cure)
    limits.require(n * d, limits.TABLE_CELLS, "values", f"use a sample, or {cure}")


def _checked_weights(weights: Any, n: int) -> Floats | None:
    if weights is None:
        return None
    checked = as_floats("sample_weight", weights)
    if checked.shape != (n,) or checked.min() < 0 or not checked.any():
        raise InputError(f"sample_weight must give each of the {n:,} rows a weight of at least 0, and some row more")
    return checked


def _sparse_rows(X: Any) -> Iterator[bytes]:
    """Each row of the CSR matrix `X`, as bytes that are equal only where the rows are."""
    X = X.astype(np.float64)
    X.sum_duplicates()
    X.eliminate_zeros()
    for start, end in zip(X.indptr[:-1], X.indptr[1:]):
        yield X.indices[start:end].astype(np.int64).tobytes() + X.data[start:end].tobytes()


def _view_of_rows(X: Any) -> tuple[list[Column], Floats]:
    codes, levels = _codes(pd.Series(list(_sparse_rows(X)), dtype=object))
    largest = max(float(np.abs(X.data).max(initial=1)), 1.0)
    if largest >= _LARGEST:
        raise InputError(f"a value is past the limit of {_LARGEST:g}; change its unit")
    most = 1 if X.dtype.kind == "b" else (np.finfo if X.dtype.kind == "f" else np.iinfo)(X.dtype).max
    numbers = np.dtype(np.float64 if X.dtype.kind == "f" else np.int64)
    high = float(np.floor(min(float(most), _LARGEST) / largest))
    factor = Column("times", None, numbers, low=0.0, high=high)
    return [Column("copy of row", levels), factor], np.column_stack([codes, np.ones(len(codes))])


def _view_of_cells(X: Any, n: int, d: int, hidden: Container[int]) -> tuple[list[Column], Floats]:
    columns, points = [], np.zeros((n, d))
    flags: list[Any] = []
    for j, cells in enumerate(native_of(X).columns(X)):
        if j in hidden:
            columns.append(Column(cells.name, np.zeros(1, np.int64), ignored=True, identifies=True, hidden=True))
            continue
        column, values = _as_numbers(cells)
        if column is None:
            points[:, j], levels = _codes(cells)
            columns.append(Column(cells.name, levels))
            continue
        gaps = np.isnan(values)
        if gaps.any():
            values = np.where(gaps, np.quantile(values[~gaps], 0.5, method="lower"), values)
            column = replace(column, flag=d + len(flags), gap_row=int(gaps.argmax()))
            flags.append(gaps)
        points[:, j] = values
        columns.append(column)
    return columns, np.column_stack([points, *flags]) if flags else points


def _as_numbers(cells: pd.Series) -> tuple[Column | None, Floats]:
    """The column and its values, if it holds numbers that a float64 can stand for."""
    column = _number_column(cells)
    if column is None:
        return None, np.empty(0)
    if column.places is not None or cells.dtype == object:
        cells = cells.astype(object).map(float, na_action="ignore")
    values = cells.to_numpy(dtype=np.float64, na_value=np.nan)
    finite = np.abs(values[np.isfinite(values)])
    if finite.max(initial=0) >= _LARGEST:
        raise InputError(f"column {quoted(cells.name)} has a value past the limit of {_LARGEST:g}; change its unit")
    too_long = column.numbers.kind != "f" and finite.max(initial=0) >= EXACT_INTEGER
    return (None if too_long or not len(finite) or np.isinf(values).any() else column), values


def _number_column(cells: pd.Series) -> Column | None:
    arrow = getattr(cells.dtype, "pyarrow_dtype", None)
    if arrow is not None and hasattr(arrow, "scale"):  # a decimal of fixed precision
        most = 10.0 ** (arrow.precision - arrow.scale) * (1 - max(10.0**-arrow.precision, 1e-15))
        return Column(cells.name, None, np.dtype(np.float64), places=max(arrow.scale, 0), low=-most, high=most)
    if cells.dtype != object:
        numbers = getattr(cells.dtype, "numpy_dtype", getattr(cells.dtype, "subtype", cells.dtype))
        return Column(cells.name, None, numbers) if cells.dtype.kind in "iuf" else None
    present = cells.dropna()
    types = set(map(type, present))
    if Decimal in types and types <= {Decimal, int}:
        exponents = [value.as_tuple().exponent for value in present if isinstance(value, Decimal) and value.is_finite()]
        return Column(cells.name, None, np.dtype(np.float64), places=max(-int(min(exponents, default=0)), 0))
    inferred = present.infer_objects().dtype
    return Column(cells.name, None, inferred) if inferred.kind in "iuf" else None


def _codes(cells: pd.Series) -> tuple[Ints, Ints]:
    """Each cell's code, in order of appearance, and the first row that has each code."""
    try:
        codes = pd.factorize(cells, use_na_sentinel=False)[0]
    except (TypeError, NotImplementedError):  # lists and the like have no hash
        codes = pd.factorize(cell_texts(cells))[0]
    if cells.dtype == object:  # None is not NaN to an imputer, nor 1 the same as True to an encoder
        types = pd.factorize(cells.map(type))[0]
        codes = pd.factorize(codes * (types.max() + 1) + types)[0]
    return codes, np.unique(codes, return_index=True)[1]


def cell_texts(cells: Any) -> Any:
    """Return an array with a text for each of these `cells`, or for each row of a sparse matrix.

    Two texts are equal only where the values are. NumPy's own would leave out the middle of an array.
    """
    if sparse.issparse(cells):
        return np.array([row.hex() for row in _sparse_rows(cells.tocsr())], dtype=object)
    whole = (np.ndarray, np.number, np.str_, np.bool_)
    return np.array([repr(cell.tolist() if isinstance(cell, whole) else cell) for cell in cells], dtype=object)
