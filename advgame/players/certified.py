"""A clusterer that proves its own budget, as a defender."""

from typing import Any, Protocol, runtime_checkable

import numpy as np

from ..game.protocols import Certificate, View
from ..support.arrays import Ints
from .clusterer import Clusterer, as_groups
from .pipelines import clusters_of


@runtime_checkable
class Proving(Protocol):
    """What `Vote` and `Anchored` have beside a clusterer's methods."""

    def lower_bounds(self, labels: Any, threat: str) -> Ints: ...

    def why_unproved(self) -> str: ...

    def vouched_for(self) -> list[str]: ...


class ProvingClusterer(Clusterer):
    def __init__(self, estimator: Any) -> None:
        super().__init__(estimator)
        self._clean: Any = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_clean": None}  # a worker fits its own

    def _fitted_clean(self, view: View) -> Any:
        if self._clean is None or self._clean[0] is not view:
            with self.quietly():
                self._clean = view, self._fit(view)[0]
        return self._clean[1]

    def certify(self, view: View, labels: Ints, threat: str, every_group: bool) -> Certificate:
        model = self._fitted_clean(view)
        most_groups = clusters_of(model.estimator_)
        if not every_group and not (most_groups and most_groups <= view.list_size):
            reason = "its clusterer may give more groups than the list has places; raise list_size, or use an audit"
            return Certificate(np.zeros(view.clusters, np.int64), reason)
        bounds = model.lower_bounds(labels, threat)
        reason = "" if bounds.all() else model.why_unproved() or "its clusters differ too much from the true ones"
        return Certificate(bounds, reason)

    def parts_of(self, clean: View, view: View) -> Ints | None:
        return None


class VotingClusterer(ProvingClusterer):
    """Its rounds share a memory, so that each refits only the parts that changed."""

    def __init__(self, estimator: Any) -> None:
        super().__init__(estimator)
        self._memory: dict[Any, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_memory": {}}

    def _labels(self, model: Any, X: Any, view: View) -> Ints:
        if model.clusterer is None and model.n_clusters is None:
            model.set_params(n_clusters=view.list_size)
        return as_groups(model.fit(X, memory=self._memory, sample_weight=view.sample_weight).labels_)

    def parts_of(self, clean: View, view: View) -> Ints:
        table = self._input(view.points) if view.table is None else view.table
        return np.asarray(self._fitted_clean(clean).parts_of(table))


def adapted(estimator: Any) -> Clusterer:
    """Only a remedy around the whole pipeline proves anything: a step before it would see every row."""
    if not isinstance(estimator, Proving):
        return Clusterer(estimator)
    return VotingClusterer(estimator) if hasattr(estimator, "parts_of") else ProvingClusterer(estimator)
