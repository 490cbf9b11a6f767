"""What is kept of the trusted fit: its frozen steps, its centres and its column types."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

from advgame import InputError
from advgame.toolkit import Floats, Ints, as_matrix, column_types, features_of, steps_of, take_rows, weight_keywords

from ..row_by_row import rows_in, wherever_possible
from .metric import Metric
from .refit import Refit

_FARTHEST = 1e150  # a feature's square must stay finite
_PROBED = 200  # rows that are transformed in other company, to see whether that changes them
_ALONE = 8  # columns whose extreme rows are transformed alone, which shows a step that caps at its batch's quantiles
_SAME = 1e-4  # of a column's range; sums of float32 in another order differ by less


class Trusted:
    def __init__(self, clusterer: Any, table: Any, weights: Any, seed: int) -> None:
        self.model = clone(clusterer)
        settings = self.model.get_params()
        self.model.set_params(
            **{n: seed for n, value in settings.items() if n.endswith("random_state") and value is None}
        )
        self.column_types = column_types(table)
        n = rows_in(table)
        # One thread, so that a witness gives the same anchors on any machine.
        with threadpool_limits(1):
            own = np.asarray(
                self.model.fit_predict(take_rows(table, np.arange(n)), **weight_keywords(self.model, weights))
            )
            try:
                whole = self.transform(take_rows(table, np.arange(n)))
            except Exception as error:
                raise InputError(f"the steps before the clusterer cannot transform new rows ({error})") from error
        usable = _usable(whole)
        if not usable.any():
            raise InputError("every row has a gap where the clusterer gets it; add an imputer to the pipeline")
        features = whole if usable.all() else whole[usable]
        self.width = features.shape[1]
        self.names, self.anchors, metric = self._centres(features, own[usable])
        self.refit = Refit.trusting(features, self.anchors, metric)
        labels = np.full(n, -1)
        labels[usable] = metric.nearest(metric.distances(features, self.anchors))
        self.agreement = float(adjusted_rand_score(own, labels))
        self.row_by_row = self._treats_rows_alone(table, whole, np.flatnonzero(usable))

    def _centres(self, features: Any, labels: Any) -> tuple[Ints, Floats, Metric]:
        """The clusters' numbers, their anchors and the metric. A clusterer without centres gets its groups' means."""
        last = steps_of(self.model)[-1]
        centres = getattr(last, "cluster_centers_", getattr(last, "means_", None))
        if centres is not None and not sparse.issparse(centres) and np.shape(centres)[1:] == (self.width,):
            return np.arange(len(centres)), np.array(centres, dtype=np.float64), Metric.of(last, len(centres))
        if labels.dtype.kind not in "iuf":
            labels = np.where(labels.astype(str) == "-1", -1, np.unique(labels, return_inverse=True)[1])
        names = np.unique(labels[labels >= 0]).astype(np.int64)
        if not len(names):
            raise InputError("the clusterer calls every trusted row noise, so there is nothing to keep; tune it")
        means = [np.asarray(features[labels == name].mean(axis=0, dtype=np.float64)).ravel() for name in names]
        return names, np.array(means), Metric(np.zeros(len(names)))

    def transform(self, X: Any) -> Any:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            features = as_matrix(features_of(self.model, X))
        if features.shape[0] != rows_in(X):
            raise ValueError("a step adds or drops rows")
        return features

    def features(self, X: Any) -> tuple[Ints, Any]:
        """The rows that the frozen steps can transform, and their features."""
        parts = [part for part in wherever_possible(self.transform, X) if part[1].shape[1] == self.width]
        if not parts:
            return np.empty(0, np.int64), np.empty((0, self.width))
        rows, blocks = np.concatenate([rows for rows, _ in parts]), [block for _, block in parts]
        features = sparse.vstack(blocks, format="csr") if sparse.issparse(blocks[0]) else np.concatenate(blocks)
        usable = _usable(features)
        return (rows, features) if usable.all() else (rows[usable], features[usable])

    def _treats_rows_alone(self, table: Any, whole: Any, usable: Ints) -> bool:
        """Whether a row's features are the same in any company. A probe can miss a step that rarely looks around."""
        rng = np.random.default_rng(0)
        sample = rng.permutation(usable)[:_PROBED]
        probes = [sample, sample[: len(sample) // 2 + 1], np.repeat(sample[:2], 2), sample[:1]]
        if not sparse.issparse(whole):
            for column in whole[usable][:, rng.permutation(self.width)[:_ALONE]].T:
                probes += [usable[[column.argmin()]], usable[[column.argmax()]]]
        span = abs(whole).max() if sparse.issparse(whole) else np.ptp(whole[usable], axis=0)
        for rows in probes:
            try:
                difference = abs(self.transform(take_rows(table, rows)) - whole[rows])
            except Exception:  # a step that needs company fails in its own way
                return False
            if not np.all((difference.max() if sparse.issparse(difference) else difference) <= _SAME * span + 1e-12):
                return False
        return True


def _usable(features: Any) -> Any:
    if sparse.issparse(features):
        return np.asarray(abs(features).sum(axis=1)).ravel() < _FARTHEST
    limit = min(_FARTHEST, float(np.finfo(features.dtype).max))
    return ((features <= limit) & (features >= -limit)).all(axis=1)
