"""What is kept of the trusted fit: its frozen steps, its anchors, and a few counts for each cluster."""

from copy import copy, deepcopy
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

from advgame import InputError
from advgame.toolkit import Floats, Ints, steps_of, take_rows, weight_keywords

from ..refusals import labels_or_error, rows_in
from ..unread import unselected_columns
from ..wrapping import private_clone
from .alarms import Census, core_counts
from .frozen import FrozenSteps
from .proof import BoundProver
from .refit import Refit, percentiles
from .shapes import own_centres, shapes_of

_LEAST_AGREEMENT = 0.5  # landmarks give 0.9 on the table that was fitted, and about 0.2 on its rows in another order
_DIRECTIONS = 20  # of drift; the share that is followed differs by about 0.03 between them
_DRIFT = 1 / 3  # of the median radius
_DRIFT_ROWS = 20_000  # a sample of so many gives the share to two digits


class Trusted:
    """Every array is in the order of `names`, the clusters' rising numbers. Pickles name this class."""

    lineage: pd.DataFrame | None = None

    def __init__(self, model: Any, table: Any, labels: Any, landmarks: bool | str, seed: int) -> None:
        """`model` is fitted, and is this object's own. `labels` are the ones that it gives to `table`."""
        self.steps, own = FrozenSteps(model, table), _as_numbers(labels)
        # One thread, so that a witness gives the same anchors on any machine.
        with threadpool_limits(1):
            rows, features = self.steps.features(table)
            shapes = shapes_of(steps_of(model)[-1], features, own[rows], landmarks, seed)
        self.names, self.anchors = shapes.names, shapes.anchors
        self.refit = Refit.trusting(features, self.anchors, shapes.metric)
        ours = np.full(len(own), -1)
        ours[rows] = shapes.labels(features)
        self.agreement = float(adjusted_rand_score(own, ours))
        self._measure(table, rows, features)

    @classmethod
    def fitting(cls, clusterer: Any, table: Any, weights: Any, landmarks: bool | str, seed: int) -> Self:
        model = private_clone(clusterer)
        unseeded = [
            name for name, value in model.get_params().items() if name.endswith("random_state") and value is None
        ]
        model.set_params(**dict.fromkeys(unseeded, seed))
        with threadpool_limits(1):
            labels = model.fit_predict(take_rows(table, np.arange(rows_in(table))), **weight_keywords(model, weights))
        return cls(model, table, labels, landmarks, seed)

    @classmethod
    def adopting(cls, fitted: Any, table: Any, landmarks: bool | str, seed: int) -> Self:
        model = deepcopy(fitted)
        if hasattr(model, "predict"):
            labels = labels_or_error(lambda X: _as_numbers(model.predict(X)), model, table, unselected_columns(model))
            return cls(model, table, labels, landmarks, seed)
        labels = getattr(steps_of(model)[-1], "labels_", np.empty(0, np.int64))
        trusted = cls(model, table, labels, landmarks, seed) if len(labels) == rows_in(table) else None
        if trusted is None or (landmarks and trusted.agreement < _LEAST_AGREEMENT):
            raise InputError(
                f"{type(steps_of(model)[-1]).__name__} has no predict, and its {len(labels):,} labels do not fit this "
                "table; pass the table that it was fitted on, with its rows in the same order"
            )
        return trusted

    def upgrade(self, table: Any) -> None:
        """Give what 1.2.0 saved the figures that it lacks, from the table that was saved with it."""
        old = {name: vars(self).pop(name) for name in ("model", "column_types", "width", "row_by_row")}
        self.steps = FrozenSteps(old["model"], table)
        self._measure(table, *self.steps.features(table))

    def _measure(self, table: Any, rows: Ints, features: Any) -> None:
        self.steps.examine(table, rows, features)
        step = self.refit.step(features, self.anchors)
        distances = self.refit.metric.distances(features, step.centres)
        groups = self.refit.metric.groups(distances)
        self.cores = percentiles(step.cells, step.distances, len(self.anchors), 50)
        in_core = core_counts(step, self.cores)
        self.census = Census.of(rows_in(table), step.cells, groups, step.distances, self.refit.radii, in_core)
        sizes = self.census.members
        bounds = BoundProver(self.refit, step, distances).lower_bounds(groups, sizes, ["replace"])["replace"]
        self.least_bound, self.smallest = int(bounds[sizes > 0].min()), int(sizes[sizes > 0].min())
        self.used_numbers = self.names
        self._sample = features[np.sort(np.random.default_rng(0).permutation(len(rows))[:_DRIFT_ROWS])]
        self._drift_followed: dict[int, float] = {}

    def renumber(self, names: Ints, used_numbers: Ints) -> None:
        order = np.argsort(names)
        self.names, self.used_numbers = names[order], np.union1d(used_numbers, names)
        self.anchors, self.cores, self.census = self.anchors[order], self.cores[order], self.census.reordered(order)
        self.refit = Refit(self.refit.metric.reordered(order), self.refit.radii[order], self.refit.offsets[order])

    def numbered(self, groups: Ints) -> Ints:
        return np.append(self.names, -1)[groups]

    def drift_followed(self, steps: int) -> float | None:
        """None if it was not measured for so many steps before the trusted rows were dropped."""
        if steps not in self._drift_followed and self._sample is not None:
            self._drift_followed[steps] = self._measure_drift(steps)
        return self._drift_followed.get(steps)

    def _measure_drift(self, steps: int) -> float:
        def centres(anchors: Floats) -> Floats:
            for _ in range(steps):
                anchors = self.refit.step(self._sample, anchors).centres
            return anchors

        still, shares = centres(self.anchors), []
        for direction in np.random.default_rng(0).standard_normal((_DIRECTIONS, self.anchors.shape[1])):
            lengths = [self.refit.metric.length(direction, k) for k in range(len(self.anchors))]
            shift = direction * (_DRIFT * np.median(self.refit.radii / lengths) or 1e-9)
            # Moving the anchors back is the same as moving the rows on, and keeps a sparse table sparse.
            moved = centres(self.anchors - shift) + shift - still
            shares.append(np.mean(moved @ shift) / (shift @ shift))
        return float(np.mean(shares))

    def __getstate__(self) -> dict[str, Any]:
        steps = copy(self.steps)
        steps.model = _without_rows(steps.model, self.anchors.shape[1])
        return vars(self) | {"steps": steps, "_sample": None}


def _without_rows(model: Any, width: int) -> Any:
    """DBSCAN, HDBSCAN and others keep the rows that they were fitted on. No refit needs the last step."""
    if type(model).__name__ == "FrozenEstimator":
        return _without_rows(model.estimator, width)
    model = copy(model)
    if hasattr(model, "named_steps"):
        name, last = model.steps[-1]
        model.steps = [*model.steps[:-1], (name, _without_rows(last, width))]
        return model
    if own_centres(model, width) is None:
        return private_clone(model)
    for name in ("labels_", "affinity_matrix_"):
        vars(model).pop(name, None)
    return model


def _as_numbers(labels: Any) -> Ints:
    """A clusterer's labels, with -1 for each kind of noise."""
    labels = np.asarray(labels)
    if labels.dtype.kind not in "iuf":
        return np.where(labels.astype(str) == "-1", -1, np.unique(labels, return_inverse=True)[1])
    return np.maximum(labels.astype(np.int64), -1)
