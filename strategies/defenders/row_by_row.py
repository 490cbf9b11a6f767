"""Applying a fitted step so that a row which it refuses costs no other row its result."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse

from advgame.toolkit import Bools, Ints, take_rows

_ROWS_AT_ONCE = 2**16  # so that a pipeline's copies stay in the cache


def rows_in(X: Any) -> int:
    return X.shape[0] if hasattr(X, "shape") else len(X)


def wherever_possible(function: Callable[[Any], Any], X: Any) -> Iterator[tuple[Ints, Any]]:
    """Yield rows and the function's result for them, in order. A batch that fails is halved, down to single rows."""
    n = rows_in(X)
    batches = np.array_split(np.arange(n), -(-n // _ROWS_AT_ONCE))[::-1]
    while batches:
        rows = batches.pop()
        try:
            result = function(take_rows(X, rows))
        except MemoryError:
            raise
        except Exception:  # each step has its own errors for a value that it cannot take
            batches += np.array_split(rows, 2)[::-1] if len(rows) > 1 else []
        else:
            yield rows, result


def finite_rows(features: Any) -> Bools:
    """Whether each row of a matrix, dense or sparse, holds finite numbers alone."""
    if sparse.issparse(features):
        return np.asarray(np.isfinite(features.sum(axis=1))).ravel()
    return np.asarray(np.isfinite(features).all(axis=1))
