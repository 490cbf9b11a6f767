"""One refit on one table. A pickle keeps what it found, and nothing from which a row could be worked out."""

from typing import Any, Self

import numpy as np

from advgame import InputError
from advgame.toolkit import Floats, Ints

from ..refusals import rows_in
from .alarms import Census, Check, NewGroup, core_counts, new_groups
from .proof import BoundProver
from .refit import Step
from .traits import traits
from .trusted import Trusted

THREATS = ("replace", "add", "remove")


class Period:
    """The bounds and the next anchors are worked out when they are first needed, since a search needs neither."""

    def __init__(self, trusted: Trusted, X: Any, anchors: Floats, steps: int) -> None:
        refit, (rows, features) = trusted.refit, trusted.steps.features(X)
        first = last = refit.step(features, anchors)
        for _ in range(steps - 1):
            last = refit.step(features, last.centres)
        distances = refit.metric.distances(features, last.centres)
        self._keep(trusted, anchors, first, rows, features, distances)
        self.steps, self.centres = steps, last.centres
        nearest, lengths = refit.metric.assigned(features, self.centres, distances)
        groups = refit.metric.groups(distances)
        self.labels, self.in_radii = for_every_row(trusted, rows_in(X), rows, groups, nearest, lengths)
        self.beyond_radius = 1 - np.count_nonzero(first.distances <= refit.radii[first.cells]) / rows_in(X)
        # A row within the radius of its anchor is no sign of change, even if others have pulled the centre away.
        lengths = np.where(first.cells == nearest, np.minimum(lengths, first.distances), lengths)
        census = Census.of(rows_in(X), nearest, groups, lengths, refit.radii, core_counts(first, trusted.cores))
        self.new_rows = [rows[group] for group in new_groups(features, nearest, lengths, refit, trusted.census)]
        others = np.setdiff1d(rows, np.concatenate(self.new_rows), assume_unique=True) if self.new_rows else rows
        new = [NewGroup(len(group), traits(X, group, others, trusted.steps.reads)) for group in self.new_rows]
        self.check = Check(trusted.names, trusted.census, census, new, trusted.steps.refusal(X, rows))

    def _keep(self, trusted: Trusted, anchors: Floats, first: Step, rows: Ints, features: Any, distances: Any) -> None:
        self.trusted, self._anchors, self._first = trusted, anchors, first
        self.rows, self._features, self._distances = rows, features, distances
        self._bounds: dict[str, Ints] = {}
        self._next_anchors: dict[int, Floats] = {}

    @classmethod
    def upgraded(cls, trusted: Trusted, anchors: Floats, state: dict[str, Any]) -> Self:
        """From the attributes of a model that 1.2.0 saved, which kept no features and made no check."""
        period = cls.__new__(cls)
        period._keep(trusted, anchors, state.pop("_step"), state.pop("_rows"), None, state.pop("_distances"))
        period.steps, period.labels = state["steps"], state["labels_"]
        return period

    def own_bounds(self, *threats: str) -> dict[str, Ints]:
        """The bounds of the model's own clusters, in the order of their numbers."""
        if wanted := [threat for threat in threats if threat not in self._bounds]:
            numbers = self.trusted.names
            truth = np.where(self.labels >= 0, np.searchsorted(numbers, self.labels), -1)
            self._bounds |= self._proved(truth, len(numbers), wanted)
        return self._bounds

    def bounds(self, truth: Ints, threat: str) -> Ints:
        """The bounds of the clusters 0, 1 and so on of `truth`."""
        if self._distances is not None:
            return self._proved(truth, truth.max() + 1, [threat])[threat]
        if not np.array_equal(truth, self.labels):
            raise InputError("a saved model keeps the bounds of its own labels only; for others, fit it again")
        bounds = np.zeros(self.trusted.names.max() + 1, np.int64)
        bounds[self.trusted.names] = self._bounds[threat]
        return bounds[: truth.max() + 1]

    def _proved(self, truth: Ints, clusters: int, threats: list[str]) -> dict[str, Ints]:
        if self.steps > 1:
            return {threat: np.zeros(clusters, np.int64) for threat in threats}
        totals = np.bincount(truth[truth >= 0], minlength=clusters)
        return BoundProver(self.trusted.refit, self._first, self._distances).lower_bounds(
            truth[self.rows], totals, threats
        )

    def next_anchors(self, budget: int) -> Floats | None:
        """None if they were not worked out for this budget before the rows were dropped."""
        refit = self.trusted.refit
        if budget not in self._next_anchors and self._features is not None:
            self._next_anchors[budget] = refit.advanced(self._features, self._anchors, self._first, budget)
        elif budget not in self._next_anchors and self._first is not None and self.steps == 1:  # saved by 1.2.0
            self._next_anchors[budget] = self._anchors + refit.safe_move(self._first, budget)
        return self._next_anchors.get(budget)

    def __getstate__(self) -> dict[str, Any]:
        self.own_bounds(*THREATS)
        # A row's distances to a few centres give its place away, so they go with the features.
        return vars(self) | dict.fromkeys(("_first", "_features", "_distances", "rows", "new_rows"))


def for_every_row(
    trusted: Trusted, n: int, rows: Ints, groups: Ints, nearest: Ints, lengths: Floats
) -> tuple[Ints, Floats]:
    """Labels, and distances in radii, from those of the `rows` that were transformed. The rest get -1 and NaN."""
    labels, in_radii = np.full(n, -1), np.full(n, np.nan)
    labels[rows] = trusted.numbered(groups)
    with np.errstate(all="ignore"):  # a cluster of equal rows has the radius 0
        in_radii[rows] = np.where(lengths > 0, lengths / trusted.refit.radii[nearest], 0)
    return labels, in_radii
