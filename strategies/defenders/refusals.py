"""Applying fitted steps so that a row which they refuse costs no other row its result, and saying what was refused."""

import warnings
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from scipy import sparse
from sklearn.utils import get_tags

from advgame.toolkit import (
    Bools,
    Ints,
    as_matrix,
    column_positions,
    columns_of,
    mixed_rows,
    quoted,
    steps_of,
    take_columns,
    take_rows,
)

from .row_by_row import is_known, known_class

_ROWS_AT_ONCE = 2**16  # so that a pipeline's copies stay in the cache
_TRIED_ALONE = 256  # if so many random rows all fail, over 95% of the rows do, except once in 500,000 times
_EXAMINED = 5  # refused rows whose cause is looked for
_WIDEST = 500  # columns; each costs one more row to transform, for each examined row

Function = Callable[[Any], Any]


def rows_in(X: Any) -> int:
    return X.shape[0] if hasattr(X, "shape") else len(X)


def finite_rows(features: Any) -> Bools:
    """Whether each row of a matrix, dense or sparse, holds finite numbers alone."""
    if sparse.issparse(features):
        return np.asarray(np.isfinite(features.sum(axis=1))).ravel()
    return np.asarray(np.isfinite(features).all(axis=1))


def wherever_possible(function: Function, steps: list[Any], X: Any) -> Iterator[tuple[Ints, Any]]:
    """Yield rows, in order, and the result for them of a function that applies these fitted steps."""
    n = rows_in(X)
    for rows in np.array_split(np.arange(n), -(-n // _ROWS_AT_ONCE)) if n else ():
        result = _attempt(function, X, rows)
        if result is not None:
            yield rows, result
        else:
            accepted = _attempt(lambda batch: _accepted(steps, batch), X, rows)
            yield from _by_halving(function, X, rows if accepted is None else rows[accepted])


def labels_where_possible(predict: Function, model: Any, X: Any) -> tuple[Ints, Ints]:
    """Each row's label by a fitted pipeline, with -1 for a row that it refuses; and the rows that it accepts."""
    steps = steps_of(model) if hasattr(model, "predict") else steps_of(model)[:-1]
    labels, accepted = np.full(rows_in(X), -1), np.zeros(rows_in(X), bool)
    for rows, own in wherever_possible(predict, steps, X):
        labels[rows], accepted[rows] = own, True
    return labels, np.flatnonzero(accepted)


def labels_or_error(predict: Function, model: Any, X: Any, unread: Container[str]) -> Ints:
    """As `labels_where_possible`, with a warning if some rows are refused, and the step's error if all are."""
    labels, accepted = labels_where_possible(predict, model, X)
    if not len(accepted):
        return np.asarray(predict(take_rows(X, np.arange(rows_in(X)))))
    if len(accepted) < len(labels):
        message = refusal(X, accepted, lambda table: labels_where_possible(predict, model, table)[1], unread)
        warnings.warn(message, stacklevel=3)
    return labels


def _attempt(function: Function, X: Any, rows: Ints) -> Any:
    """The result for a copy of these rows, or None if the function fails."""
    try:
        return function(take_rows(X, rows))
    except MemoryError:
        raise
    except Exception:  # each step has its own errors for a value that it cannot take
        return None


def _by_halving(function: Function, X: Any, rows: Ints) -> Iterator[tuple[Ints, Any]]:
    """A batch that fails is halved, down to single rows."""
    if len(rows) > _TRIED_ALONE:
        # A step that is broken would be called twice for each row. With no seed, nobody can plant the sample.
        sample = np.random.default_rng().choice(rows, (_TRIED_ALONE, 1), replace=False)
        if all(_attempt(function, X, row) is None for row in sample):
            return
    batches = [rows] if len(rows) else []
    while batches:
        rows = batches.pop()
        result = _attempt(function, X, rows)
        if result is not None:
            yield rows, result
        elif len(rows) > 1:
            batches += np.array_split(rows, 2)[::-1]


def _accepted(steps: list[Any], X: Any) -> Ints:
    """The rows that no step refuses. Asking each step is far quicker than halving the whole pipeline."""
    rows = np.arange(rows_in(X))
    for step in steps:
        kept = np.flatnonzero(~_refused(step, X))
        rows = rows[kept]
        if not len(rows) or step is steps[-1]:
            break
        X = step.transform(take_rows(X, kept))
    return rows


def _refused(step: Any, X: Any) -> Bools:
    rows, kind = np.arange(rows_in(X)), known_class(step)
    function = step.transform if hasattr(step, "transform") else step.predict
    if _attempt(function, X, rows) is not None:
        return np.zeros(len(rows), bool)
    if kind == "ColumnTransformer":
        refused = np.zeros(len(rows), bool)
        for _, part, columns in step.transformers_:
            positions = column_positions(step, columns)
            if not isinstance(part, str) and np.size(positions):
                refused |= ~np.isin(rows, _accepted(steps_of(part), take_columns(X, positions)))
        return refused
    if kind in ("OneHotEncoder", "OrdinalEncoder") and step.handle_unknown == "error":
        is_seen = [cells.isin(seen) | (cells.isna() & pd.isna(seen).any()) for cells, seen in _categories(step, X)]
        return np.asarray(~np.all(is_seen, axis=0))
    if is_known(step) and kind != "FunctionTransformer" and not kind.endswith("Encoder"):
        numbers = _attempt(as_matrix, X, rows)
        if isinstance(numbers, np.ndarray):
            is_refused = np.isinf(numbers) if get_tags(step).input_tags.allow_nan else ~np.isfinite(numbers)
            rows = rows[~is_refused.any(axis=1)]
    refused = np.ones(rows_in(X), bool)
    for accepted, _ in _by_halving(function, X, rows):
        refused[accepted] = False
    return refused


def _categories(encoder: Any, X: Any) -> Iterator[tuple[pd.Series, Any]]:
    return zip((cells.astype(object) for cells in columns_of(X)), encoder.categories_, strict=True)


def refusal(X: Any, accepted: Ints, accepts: Callable[[Any], Ints], unread: Container[str]) -> str:
    """Say how many rows were refused, and for which cells. `accepts` gives the accepted rows of any table."""
    refused = np.setdiff1d(np.arange(rows_in(X)), accepted, assume_unique=True)
    count = f"{len(refused):,} of {rows_in(X):,} rows cannot be transformed, and get the label -1"
    examined = refused[:: -(-len(refused) // _EXAMINED)]
    few = take_rows(X, np.r_[accepted[0], examined])
    columns = list(columns_of(few))
    if len(columns) > _WIDEST:
        return count
    # A cell is to blame if an accepted row is refused once it holds that cell.
    read = [j for j, cells in enumerate(columns) if str(cells.name) not in unread]
    trials = [(i, j) for i in range(1, len(examined) + 1) for j in read]
    donors = np.array([i * (np.arange(len(columns)) == j) for i, j in [(0, 0), *trials]])
    passed = set(accepts(mixed_rows(few, donors)).tolist())
    blamed = [_holds(columns[j], i) for t, (i, j) in enumerate(trials, 1) if t not in passed]
    return f"{count}: {'; '.join(dict.fromkeys(blamed))}" if blamed and 0 in passed else count


def _holds(cells: pd.Series, row: int) -> str:
    column = "the text" if cells.name is None else f"column {quoted(cells.name)}"
    return f"{column} has a gap" if pd.isna(cells.iloc[row]) is True else f"{column} holds {quoted(cells.iloc[row])}"


@contextmanager
def naming_versions(saved_under: str | None) -> Iterator[None]:
    """Add both versions of scikit-learn to a step's error, if its model was saved under another."""
    try:
        yield
    except Exception as error:
        if saved_under not in (None, sklearn.__version__):
            error.args = (
                f"{error}. The model was saved under scikit-learn {saved_under}, and this is {sklearn.__version__}; "
                "install that version, or build the model again",
            )
        raise
