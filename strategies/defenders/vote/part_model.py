"""One part's fit, which can label any row."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.metrics import pairwise_distances_argmin

from advgame.toolkit import Ints, features_of

from .partition import take

_ROWS_AT_ONCE = 2**16  # so that a pipeline's copies stay in the cache


class PartModel:
    """A clusterer without `predict` gives each row the label of the nearest that it was fitted on."""

    def __init__(self, clusterer: Any, rows: Any) -> None:
        self.model = clone(clusterer)
        if hasattr(self.model, "predict"):
            self.model.fit(rows)
        else:
            self._labels, self._fitted = np.asarray(self.model.fit_predict(rows)), features_of(self.model, rows)

    def predict(self, X: Any) -> Ints:
        if hasattr(self.model, "predict"):
            labels = np.asarray(self.model.predict(X))
        else:
            labels = self._labels[pairwise_distances_argmin(features_of(self.model, X), self._fitted)]
        return np.maximum(labels, -1).astype(np.int64)

    def label(self, X: Any) -> Ints:
        """As `predict`, but a row that it cannot label is noise, and costs no other row its label."""
        n = X.shape[0]
        if n <= _ROWS_AT_ONCE:
            try:
                return self.predict(X)
            except MemoryError:
                raise
            except Exception:
                if n == 1:
                    return np.full(1, -1)
        step = min(_ROWS_AT_ONCE, -(-n // 2))
        return np.concatenate([self.label(take(X, slice(start, start + step))) for start in range(0, n, step)])
