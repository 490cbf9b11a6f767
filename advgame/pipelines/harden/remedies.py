"""The remedies that `harden` tries, and how each is measured."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ...frames.schema import column_types
from ...game.protocols import RADIUS_PERCENTILE
from ...pages.picture import drawn_rows
from ...players.certified import ProvingClusterer, adapted
from ...players.clusterer import Clusterer, as_groups
from ...players.pipelines import steps_of
from ...players.registry import Registry
from ...players.specs import describe
from ...support.errors import InputError
from ..flows import heirs
from ..subject import Subject, first_fit

REMEDIES = ("clipped", "vote", "anchored")
_DRIFT_ROWS = 2000  # each remedy is fitted on these several times
_DRIFT_CELLS = 5_000_000  # of a sparse table, which a shift makes dense
_DIRECTIONS = 2  # each is tried forward and back, which cancels most of the noise of a refit
_DRIFT = 1 / 3  # of the median radius


class Wrapper(NamedTuple):
    """A remedy's class, with the keywords that it is given beside the pipeline."""

    name: str
    keywords: dict[str, Any]

    def around(self, pipeline: Any, table: Any, weights: Any) -> Any:
        cls: Any = Registry().find("defender", self.name)
        if self.name == "anchored":
            return cls.from_table(pipeline, table, sample_weight=weights, **self.keywords)
        return cls(pipeline, **self.keywords)


def wrapper_for(name: str, subject: Subject, row_by_row: bool) -> Wrapper:
    keywords: dict[str, Any] = {"row_by_row": True} if row_by_row and name != "clipped" else {}
    if name == "vote":
        unread = {str(column.name) for column in subject.codec.columns if column.hidden}
        types = column_types(subject.codec.original)
        keywords["column_types"] = {column: kind for column, kind in types.items() if column not in unread}
        if unread:
            read = {j: column.name for j, column in enumerate(subject.codec.columns) if not column.hidden}
            keywords["columns"] = list(read.values() if all(isinstance(own, str) for own in read.values()) else read)
    return Wrapper(name, keywords)


def timed_again(subject: Subject) -> Subject:
    """A process's first fit also loads libraries, which would make every remedy look quick beside it."""
    if not isinstance(subject.defender, Clusterer):
        return subject
    return replace(subject, fit_seconds=first_fit(subject.defender, subject.codec, subject.seed).seconds)


def remedied(wrapper: Wrapper, subject: Subject) -> Subject:
    """The remedy around the user's pipeline, with their present clusters as the truth."""
    defender, codec = subject.defender, subject.codec
    if not isinstance(defender, Clusterer):
        raise InputError("a remedy wraps a scikit-learn clusterer, and this is none")
    if isinstance(defender, ProvingClusterer):
        raise InputError("the clusterer is a remedy already")
    with defender.quietly():
        wrapped = adapted(wrapper.around(defender.seeded(subject.seed), codec.table(), codec.weights))
    seed = subject.seed if wrapped.random_state is None else wrapped.random_state
    fit = first_fit(wrapped, codec, seed)
    # It is described here, since an Anchored that leaves a worker leaves its trusted table behind.
    own = {
        "labels": fit.labels,
        "fitted": fit.model,
        "fit_seconds": fit.seconds,
        "name": wrapper.name,
        "spec": describe(wrapped),
    }
    return replace(subject, defender=wrapped, seed=seed, measure="recovery", notes=(), **own)


def drift_followed(name: str, remedy: Subject, present: Subject) -> float | None:
    """Shift every row in one direction of the last step's space. What share of that do the clusters follow?"""
    if hasattr(remedy.fitted, "drift_followed"):
        return float(remedy.fitted.drift_followed())
    rows = drawn_rows(len(present.groups), _DRIFT_ROWS)
    features = present.features(present.codec.native.take(present.codec.original, rows))
    if features is None or not isinstance(present.defender, Clusterer) or np.prod(features.shape) > _DRIFT_CELLS:
        return None
    features = np.asarray(features.toarray() if sparse.issparse(features) else features, dtype=np.float64)
    last = steps_of(present.defender.seeded(present.seed))[-1]
    model = adapted(Wrapper(name, {}).around(last, features, None) if name in REMEDIES else last)
    try:
        return _followed(lambda X: as_groups(model.fitted(X, present.seed)[1]), features)
    except ValueError:  # the sample is too small for it, or has gaps
        return None


def _followed(fit: Callable[[Any], Any], features: Any) -> float | None:
    """These remedies publish no centres, so a cluster's centre is the mean of its rows."""
    before, shares = fit(features), []
    members = [features[before == k] for k in np.unique(before[before >= 0])]
    radii = [np.percentile(np.linalg.norm(own - own.mean(axis=0), axis=1), RADIUS_PERCENTILE) for own in members]
    if not any(radii):
        return None
    directions = np.random.default_rng(0).standard_normal((_DIRECTIONS, features.shape[1]))
    for direction in np.vstack([directions, -directions]):
        shift = direction / np.linalg.norm(direction) * _DRIFT * (np.median(radii) or max(radii))
        after = fit(features + shift)
        for group, k in heirs(before, after, int(before.max()) + 1).items():
            moved = features[after == group].mean(axis=0) + shift - features[before == k].mean(axis=0)
            shares.append(moved @ shift / (shift @ shift))
    return float(np.mean(shares)) if shares else None
