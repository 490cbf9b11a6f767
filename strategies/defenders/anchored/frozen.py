"""The fitted steps before the clusterer, applied to later tables."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy import sparse

from advgame import InputError
from advgame.toolkit import (
    Bools,
    Ints,
    as_matrix,
    as_table,
    column_types,
    columns_of,
    conformed,
    features_of,
    quoted,
    steps_of,
    take_rows,
)

from ..refusals import refusal, rows_in, wherever_possible
from ..row_by_row import unknown_steps
from ..unread import unread_columns

_FARTHEST = 1e150  # a feature's square must stay finite
_PROBED = 200  # rows that are transformed in other company, to see whether that changes them
_ALONE = 8  # columns whose extreme rows are transformed alone, which shows a step that caps at its batch's quantiles
_SAME = 1e-4  # of a column's range; sums of float32 in another order differ by less


class FrozenSteps:
    """It knows the trusted table's columns by name and type, and none of their cells."""

    def __init__(self, model: Any, table: Any) -> None:
        self.model, self.types = model, column_types(table)
        self.row_shape = getattr(table, "shape", ())[1:]
        self.width: int | None = None
        self.unread: list[str] = []
        self.unknown = unknown_steps(steps_of(model)[:-1])
        self.rows_interact = False  # only a probe sets it, and a probe can miss a step that rarely looks at others

    def examine(self, table: Any, rows: Ints, features: Any) -> None:
        """Learn what the steps do, from the trusted table and the features of these of its rows."""
        self.width = features.shape[1]
        with _quietly():
            self.unread = unread_columns(self.model, take_rows(table, rows))
        self.rows_interact = bool(self.unknown) and self._rows_interact(table, rows, features)

    def conformed(self, X: Any) -> Any:
        X = conformed(as_table(X), self.types, self.unread)
        if self.row_shape and getattr(X, "shape", (0, *self.row_shape))[1:] != self.row_shape:
            raise InputError(f"the table has the shape {X.shape}, and the trusted one {self.row_shape[0]:,} columns")
        return X

    def features(self, X: Any) -> tuple[Ints, Any]:
        """The rows that can be transformed, and their features. If there are none, it raises the steps' own error."""
        rows, features = self._where_possible(X)
        if len(rows):
            return rows, features
        if not rows_in(X):
            raise InputError("the table has no rows")
        self._transform(take_rows(X, np.arange(rows_in(X))))
        gaps = [quoted(c.name) for c in columns_of(take_rows(X, np.arange(1))) if c.isna().any() and self.reads(c.name)]
        where = f" (the first has a gap in column {', '.join(gaps)})" if gaps else ""
        raise InputError(
            f"every row has a gap or an infinite value where the clusterer gets it{where}; "
            "mend the table, or add an imputer to the pipeline"
        )

    def reads(self, column: Any) -> bool:
        return str(column) not in self.unread

    def refusal(self, X: Any, accepted: Ints) -> str:
        """What to tell the user of the other rows; nothing if there are none."""
        if len(accepted) == rows_in(X):
            return ""
        return refusal(X, accepted, lambda table: self._where_possible(table)[0], self.unread)

    def _transform(self, X: Any) -> Any:
        with _quietly():
            features = as_matrix(features_of(self.model, X))
        if features.shape[0] != rows_in(X):
            raise InputError("a step adds or drops rows")
        if self.width not in (None, features.shape[1]):
            raise InputError(f"the steps give {features.shape[1]:,} features, and gave {self.width:,} when trusted")
        return features

    def _where_possible(self, X: Any) -> tuple[Ints, Any]:
        with _quietly():
            parts = list(wherever_possible(self._transform, steps_of(self.model)[:-1], X))
        if not parts:
            return np.empty(0, np.int64), None
        rows, blocks = np.concatenate([rows for rows, _ in parts]), [block for _, block in parts]
        features = sparse.vstack(blocks, format="csr") if sparse.issparse(blocks[0]) else np.concatenate(blocks)
        usable = _usable(features)
        return (rows, features) if usable.all() else (rows[usable], features[usable])

    def _rows_interact(self, table: Any, rows: Ints, features: Any) -> bool:
        """Whether some row's features are seen to differ in other company."""
        rng = np.random.default_rng(0)
        sample = rng.permutation(len(rows))[:_PROBED]
        probes = [sample, sample[: len(sample) // 2 + 1], np.repeat(sample[:2], 2), sample[:1]]
        if not sparse.issparse(features):
            for column in features[:, rng.permutation(features.shape[1])[:_ALONE]].T:
                probes += [column.argmin(keepdims=True), column.argmax(keepdims=True)]
        span = abs(features).max() if sparse.issparse(features) else np.ptp(features, axis=0)
        for probe in probes:
            try:
                difference = abs(self._transform(take_rows(table, rows[probe])) - features[probe])
            except Exception:  # a step that needs company fails in its own way
                return True
            if not np.all((difference.max() if sparse.issparse(difference) else difference) <= _SAME * span + 1e-12):
                return True
        return False


@contextmanager
def _quietly() -> Iterator[None]:
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        yield


def _usable(features: Any) -> Bools:
    if sparse.issparse(features):
        return np.asarray(abs(features).sum(axis=1)).ravel() < _FARTHEST
    limit = min(_FARTHEST, float(np.finfo(features.dtype).max))
    return np.asarray(((features <= limit) & (features >= -limit)).all(axis=1))
