"""A user's table in its own library. Rows are taken and added by that library, so no other cell ever changes."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from ..support.arrays import Bools, Ints
from ..support.errors import InputError, quoted


class NewCells(NamedTuple):
    """One column of some new rows. Each cell is its entry in `numbers` where it is `made`, or else a donor row's."""

    donors: Ints
    made: Bools
    numbers: Any

    @property
    def picks(self) -> Ints:
        """Where each cell stands, among the numbers followed by the donors' cells."""
        return np.arange(len(self.made)) + np.where(self.made, 0, len(self.made))


class Native(Protocol):
    """What is done to a table of any library. Each method returns a new table of that library."""

    form: str

    def columns(self, X: Any) -> Iterable[pd.Series]:
        """Each column, for reading, under its own name."""

    def take(self, X: Any, rows: Ints) -> Any: ...

    def stack(self, first: Any, second: Any) -> Any: ...

    def new_rows(self, X: Any, cells: Sequence[NewCells]) -> Any: ...

    def to_pandas(self, X: Any) -> pd.DataFrame: ...


class Pandas:
    """Narwhals refuses repeated names and cannot hold mixed objects, so pandas' own methods serve its frames."""

    form = "frame"

    def columns(self, X: Any) -> Iterable[pd.Series]:
        return (cells for _, cells in X.items())

    def take(self, X: Any, rows: Ints) -> Any:
        return X.take(rows).copy()  # even if no row moves, since a step may write into its input

    def stack(self, first: Any, second: Any) -> Any:
        return pd.concat([first, second])

    def new_rows(self, X: Any, cells: Sequence[NewCells]) -> Any:
        frame = pd.DataFrame({j: self._column(old, new) for j, (old, new) in enumerate(zip(self.columns(X), cells))})
        return frame.set_axis(X.columns, axis=1)

    def _column(self, old: pd.Series, new: NewCells) -> pd.Series:
        if new.made.all() and new.numbers is not None:
            return pd.Series(new.numbers, dtype=old.dtype)
        column = old.take(new.donors)
        if new.made.any():
            column = pd.concat([pd.Series(new.numbers, dtype=old.dtype), column]).take(new.picks)
        return column.reset_index(drop=True)

    def to_pandas(self, X: Any) -> pd.DataFrame:
        return X


class Series(Pandas):
    """Documents, for a vectoriser."""

    form = "series"

    def columns(self, X: Any) -> Iterable[pd.Series]:
        return [X]

    def new_rows(self, X: Any, cells: Sequence[NewCells]) -> Any:
        return self._column(X, cells[0])

    def to_pandas(self, X: Any) -> pd.DataFrame:
        return X.to_frame()


class Frame:
    """polars, Arrow and any other library that Narwhals knows. A lone column counts as a frame of one."""

    form = "frame"

    def _wrapped(self, X: Any) -> Any:
        if isinstance(X, pa.Table):
            X = X.cast(pa.schema(map(_workable, X.schema)))
        table = nw.from_native(X, eager_only=True, allow_series=True)
        return table.to_frame() if isinstance(table, nw.Series) else table

    def _like(self, X: Any, frame: Any) -> Any:
        table = (frame if nw.dependencies.is_into_dataframe(X) else frame[:, 0]).to_native()
        return table.cast(X.schema) if isinstance(X, pa.Table) else table

    def columns(self, X: Any) -> Iterable[pd.Series]:
        for cells in self._wrapped(X).iter_columns():
            if cells.dtype.is_numeric():
                yield pd.Series(pd.arrays.ArrowExtensionArray(cells.to_arrow()), name=cells.name)
            else:
                yield pd.Series(cells.to_list(), dtype=object, name=cells.name)

    def take(self, X: Any, rows: Ints) -> Any:
        return self._like(X, self._wrapped(X)[rows, :])

    def stack(self, first: Any, second: Any) -> Any:
        return self._like(first, nw.concat([self._wrapped(first), self._wrapped(second)]))

    def new_rows(self, X: Any, cells: Sequence[NewCells]) -> Any:
        frame = self._wrapped(X)
        columns = [self._column(old, new) for old, new in zip(frame.iter_columns(), cells)]
        return self._like(X, frame[cells[0].donors, :].with_columns(*columns))

    def _column(self, old: Any, new: NewCells) -> Any:
        column = old[new.donors]
        if not new.made.any():
            return column
        made = nw.new_series(old.name, new.numbers.tolist(), old.dtype, backend=old.implementation)
        return nw.concat([made.to_frame(), column.to_frame()])[:, 0][new.picks]

    def to_pandas(self, X: Any) -> pd.DataFrame:
        return self._wrapped(X).to_pandas()


def _workable(field: Any) -> Any:
    """Arrow takes no rows from a column of views, and joins no column that may hold gaps to one that may not."""
    stand_ins = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
    return field.with_nullable(True).with_type(stand_ins.get(field.type, field.type))


class Array:
    form = "array"

    def columns(self, X: Any) -> Iterable[pd.Series]:
        dtype = object if X.dtype.kind in "OUS" else X.dtype
        for j, cells in enumerate(X.reshape(len(X), -1).T):
            yield pd.Series(cells, dtype=dtype, name=j, copy=False)

    def take(self, X: Any, rows: Ints) -> Any:
        return X[rows]

    def stack(self, first: Any, second: Any) -> Any:
        return np.concatenate([first, second])

    def new_rows(self, X: Any, cells: Sequence[NewCells]) -> Any:
        grid = X.reshape(len(X), -1)
        rows = np.empty((len(cells[0].made), grid.shape[1]), X.dtype)
        for j, new in enumerate(cells):
            rows[:, j] = grid[new.donors, j] if new.numbers is None else new.numbers
            rows[~new.made, j] = grid[new.donors[~new.made], j]
        return rows.reshape(-1, *X.shape[1:])

    def to_pandas(self, X: Any) -> pd.DataFrame:
        return pd.DataFrame(X, dtype=object if X.dtype.kind in "OUS" else None)


class Lists:
    """A list of rows, or of documents."""

    form = "list"

    def columns(self, X: Any) -> Iterable[pd.Series]:
        return Array().columns(_grid(X))

    def take(self, X: Any, rows: Ints) -> Any:
        return [X[row] for row in rows.tolist()]

    def stack(self, first: Any, second: Any) -> Any:
        return [*first, *second]

    def new_rows(self, X: Any, cells: Sequence[NewCells]) -> Any:
        return Array().new_rows(_grid(X), cells).tolist()

    def to_pandas(self, X: Any) -> pd.DataFrame:
        return Array().to_pandas(_grid(X))


class Sparse:
    """A matrix in SciPy's CSR format."""

    form = "sparse"

    def columns(self, X: Any) -> Iterable[pd.Series]:
        return Array().columns(X.toarray())

    def take(self, X: Any, rows: Ints) -> Any:
        return X[rows]

    def stack(self, first: Any, second: Any) -> Any:
        return sparse.vstack([first, second], format="csr")

    def new_rows(self, X: Any, cells: Sequence[NewCells]) -> Any:
        return type(X)(Array().new_rows(X.toarray(), cells))

    def to_pandas(self, X: Any) -> pd.DataFrame:
        return pd.DataFrame(X.toarray())


def native_of(X: Any) -> Native:
    """The operations for a table that `as_table` has accepted."""
    if isinstance(X, pd.DataFrame):
        return Pandas()
    if isinstance(X, pd.Series):
        return Series()
    if sparse.issparse(X):
        return Sparse()
    if isinstance(X, np.ndarray):
        return Array()
    return Lists() if isinstance(X, (list, tuple)) else Frame()


def as_table(X: Any) -> Any:
    """Return `X` if it is a table. A sparse one comes back as CSR, and a flat list of numbers as one column."""
    wrapped = nw.from_native(X, allow_series=True, pass_through=True) if not isinstance(X, pd.DataFrame) else X
    if isinstance(wrapped, nw.LazyFrame):
        raise InputError("X is a lazy frame, which holds no rows yet; call X.collect() first")
    if sparse.issparse(X) and X.ndim == 2:
        return X.tocsr()
    if isinstance(wrapped, (pd.DataFrame, nw.DataFrame)):
        return X
    if isinstance(wrapped, nw.Series) and not wrapped.dtype.is_numeric():
        return X
    cells = _grid(X)
    if cells.ndim not in (1, 2) or cells.dtype.kind in "cV":
        raise InputError(f"X must be a table of real numbers or text, with a row for each point, not {quoted(X)}")
    if cells.ndim == 1 and cells.dtype.kind not in "OUS":
        return cells[:, None]
    return list(X) if isinstance(X, (list, tuple)) else cells


def _grid(X: Any) -> Any:
    if isinstance(X, (list, tuple)) and X and isinstance(X[0], str):  # NumPy would pad each to the longest
        return np.fromiter(X, object, len(X))
    try:
        cells = np.asarray(X)
    except ValueError:
        raise InputError("X must be a table, in rows of equal length") from None
    return np.asarray(X, dtype=object) if cells.dtype.kind in "US" and cells is not X else cells


def shape_of(X: Any) -> tuple[int, int]:
    """Return the numbers of rows and of columns of the table `X`."""
    if isinstance(X, list):
        return len(X), len(X[0]) if X and np.ndim(X[0]) else 1
    shape: Any = getattr(X, "shape", None) or (len(X),)
    return shape[0], shape[1] if len(shape) > 1 else 1


def take_rows(X: Any, rows: Ints) -> Any:
    """Return these `rows` of the table `X`, as a new table of its own type."""
    return native_of(X).take(X, np.asarray(rows, dtype=np.int64))


def columns_of(X: Any) -> Iterable[pd.Series]:
    """Return each column of the table `X` as a pandas series, under its own name."""
    return native_of(X).columns(X)


def names_of(X: Any) -> list[Any] | None:
    """The columns' names, if it is a data frame."""
    if isinstance(X, pd.DataFrame):
        return list(X.columns)
    return nw.from_native(X, eager_only=True).columns if nw.dependencies.is_into_dataframe(X) else None


def select_columns(X: Any, names: list[Any]) -> Any:
    """Return the data frame `X` with the columns of these `names` alone, in that order. Any other table is whole."""
    own = names_of(X)
    if own is None or list(map(str, own)) == list(map(str, names)):
        return X
    by_text = {str(name): name for name in own}
    chosen = [by_text[str(name)] for name in names]
    return X[chosen] if isinstance(X, pd.DataFrame) else nw.from_native(X, eager_only=True)[:, chosen].to_native()
