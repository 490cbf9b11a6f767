"""One part's fit, which can label any row."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.metrics import pairwise_distances_argmin

from advgame.toolkit import Ints, as_matrix, features_of, steps_of, take_rows, weight_keywords

from ..refusals import finite_rows, labels_where_possible, rows_in

_FITTED_METRICS = ("seuclidean", "mahalanobis")  # without parameters these depend on the rows that are compared


class PartModel:
    """A clusterer without `predict` gives each row the label of the nearest that it was fitted on, by its metric."""

    def __init__(self, clusterer: Any, rows: Any, weights: Any = None) -> None:
        self.model = clone(clusterer)
        keywords = weight_keywords(self.model, weights)
        if hasattr(self.model, "predict"):
            self.model.fit(rows, **keywords)
            return
        copy = take_rows(rows, np.arange(rows_in(rows)))  # a step may write into its input
        labels = np.asarray(self.model.fit_predict(copy, **keywords))
        features = as_matrix(features_of(self.model, rows))
        self._labels, self._fitted = labels[finite_rows(features)], features[finite_rows(features)]

    def predict(self, X: Any) -> Ints:
        if hasattr(self.model, "predict"):
            return np.maximum(np.asarray(self.model.predict(X)), -1).astype(np.int64)
        features = as_matrix(features_of(self.model, X))
        finite, labels = finite_rows(features), np.full(features.shape[0], -1)
        if finite.any():
            metric, parameters = self._metric()
            nearest = pairwise_distances_argmin(features[finite], self._fitted, metric=metric, metric_kwargs=parameters)
            labels[finite] = np.maximum(self._labels[nearest], -1)
        return labels

    def _metric(self) -> tuple[Any, dict[str, Any]]:
        settings = steps_of(self.model)[-1].get_params(deep=False)
        metric, parameters = settings.get("metric") or "euclidean", dict(settings.get("metric_params") or {})
        if metric == "minkowski":
            parameters.setdefault("p", settings.get("p") or 2)
        return ("euclidean" if metric in _FITTED_METRICS and not parameters else metric), parameters

    def label(self, X: Any) -> Ints:
        """As `predict`, but a row that it cannot label is noise, and costs no other row its label."""
        return labels_where_possible(self.predict, self.model, X)[0]
