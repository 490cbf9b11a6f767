"""Which columns of a table a fitted pipeline never reads. An array's columns are named "0", "1" and so on."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from advgame.toolkit import as_matrix, column_positions, column_types, features_of, filled, steps_of, take_rows

from .refusals import rows_in
from .row_by_row import is_known, known_class

_FIRST_ROWS = 100  # nearly every column that is read shows it in these
_MOST_NUMBERS = 200  # columns; in a wider table, trying each would take longer than the fit


def unselected_columns(model: Any) -> list[str]:
    """The columns that a ColumnTransformer at the head of the pipeline drops."""
    first = steps_of(model)[0]
    first = first.estimator if known_class(first) == "FrozenEstimator" else first
    if known_class(first) != "ColumnTransformer":
        return []
    is_read = np.zeros(first.n_features_in_, bool)
    for _, part, columns in first.transformers_:
        if part != "drop":
            is_read[column_positions(first, columns)] = True
    names = getattr(first, "feature_names_in_", np.arange(len(is_read)))
    return [str(name) for name in names[~is_read]]


def unread_columns(model: Any, table: Any) -> list[str]:
    """The unselected columns, and those that can be overwritten with no change to any row's features."""
    steps, unread = steps_of(model), unselected_columns(model)
    if len(steps) == 1 or (is_known(steps[0]) and known_class(steps[0]) != "FunctionTransformer"):
        return []
    types = column_types(table)
    if "all" in types:
        is_grid = isinstance(table, np.ndarray) and table.ndim == 2
        types = {str(j): types["all"] for j in range(table.shape[1])} if is_grid else {}
    is_wide = len(types) > _MOST_NUMBERS
    doubtful = {n: kind for n, kind in types.items() if n not in unread and not (is_wide and "numbers" in kind)}
    for rows in sorted({min(_FIRST_ROWS, rows_in(table)), rows_in(table)}):
        if doubtful:
            ignores = _ignores(model, table, np.arange(rows))
            if not ignores(doubtful):
                doubtful = {name: kind for name, kind in doubtful.items() if ignores({name: kind})}
    return [*unread, *doubtful]


def _ignores(model: Any, table: Any, rows: Any) -> Callable[[dict[str, str]], bool]:
    """A test of whether these rows keep their features when some columns are overwritten."""

    def features(types: dict[str, str], with_gaps: bool) -> Any:
        return as_matrix(features_of(model, filled(take_rows(table, rows), types, with_gaps)))

    def ignores(types: dict[str, str]) -> bool:
        try:
            return all(_equal(features(types, with_gaps), before) for with_gaps in (True, False))
        except Exception:  # a step that refuses the new cells has read them
            return False

    before = features({}, True)
    return ignores


def _equal(first: Any, second: Any) -> bool:
    if first.shape != second.shape:
        return False
    return (first != second).nnz == 0 if sparse.issparse(first) else np.array_equal(first, second, equal_nan=True)
