"""The remedies that `harden` tries, and how each is measured."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ...frames.schema import column_types
from ...players.certified import ProvingClusterer, adapted
from ...players.clusterer import Clusterer, as_groups
from ...players.pipelines import steps_of
from ...players.registry import Registry
from ...support.errors import InputError
from ..flows import heirs
from ..plane import drawn_rows
from ..subject import Subject, first_fit, replace_codec

_DRIFT_ROWS = 2000  # each remedy is fitted on these several times
_DRIFT_CELLS = 5_000_000  # of a sparse table, which a shift makes dense
_DIRECTIONS = 2  # each is tried forward and back, which cancels most of the noise of a refit
_DRIFT = 1 / 3  # of the median radius
_PERCENTILE = 90  # a cluster's radius, as for `Anchored`


class Recipe(NamedTuple):
    """`wrap` takes the pipeline, the table and its weights. `code` is what the user would write."""

    wrap: Callable[[Any, Any, Any], Any]
    code: str


def _class(name: str) -> Any:
    return Registry().find("defender", name)


RECIPES = {
    "clipped": Recipe(
        lambda pipeline, table, weights: _class("clipped")(pipeline),
        "model = advgame.strategies.Clipped(pipeline)",
    ),
    "vote": Recipe(
        lambda pipeline, table, weights: _class("vote")(pipeline, column_types=column_types(table)),
        "model = advgame.strategies.Vote(pipeline, column_types=advgame.toolkit.column_types(table))",
    ),
    "anchored": Recipe(
        lambda pipeline, table, weights: _class("anchored").from_table(pipeline, table, sample_weight=weights),
        "model = advgame.strategies.Anchored.from_table(pipeline, table{weights})  # once, on a table that you trust",
    ),
}


def code_for(name: str, subject: Subject) -> str:
    weights = ", sample_weight=weights" * (subject.codec.weights is not None)
    is_unseeded = isinstance(subject.defender, Clusterer) and subject.defender.unseeded()
    seed = [f"# First give every random step of the pipeline random_state={subject.seed}."] if is_unseeded else []
    lines = [*seed, "import advgame", RECIPES[name].code.format(weights=weights)]
    return "\n".join([*lines, f"labels = model.fit(later_table{weights}).labels_  # at each refit"])


def timed_again(subject: Subject) -> Subject:
    """A process's first fit also loads libraries, which would make every remedy look quick beside it."""
    if not isinstance(subject.defender, Clusterer):
        return subject
    return replace(subject, fit_seconds=first_fit(subject.defender, subject.codec, subject.seed).seconds)


def remedied(name: str, subject: Subject) -> Subject:
    """The remedy around the user's pipeline, with their present clusters as the truth."""
    defender, codec = subject.defender, subject.codec
    if not isinstance(defender, Clusterer):
        raise InputError("a remedy wraps a scikit-learn clusterer, and this is none")
    if isinstance(defender, ProvingClusterer):
        raise InputError("the clusterer is a remedy already")
    with defender.quietly():
        wrapped = adapted(RECIPES[name].wrap(defender.seeded(subject.seed), codec.table(), codec.weights))
    board = subject.board
    if name == "vote":  # it hashes every column, and the attack on it must be free to choose each
        board = replace_codec(board, replace(codec, columns=tuple(replace(c, identifies=False) for c in codec.columns)))
    seed = subject.seed if wrapped.random_state is None else wrapped.random_state
    fit = first_fit(wrapped, codec, seed)
    return Subject(wrapped, board, seed, fit.labels, "recovery", (), name, None, fit.model, fit.seconds)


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
    model = adapted(RECIPES[name].wrap(last, features, None) if name in RECIPES else last)
    try:
        return _followed(lambda X: as_groups(model.fitted(X, present.seed)[1]), features)
    except ValueError:  # the sample is too small for it, or has gaps
        return None


def _followed(fit: Callable[[Any], Any], features: Any) -> float | None:
    """These remedies publish no centres, so a cluster's centre is the mean of its rows."""
    before, shares = fit(features), []
    members = [features[before == k] for k in np.unique(before[before >= 0])]
    radii = [np.percentile(np.linalg.norm(own - own.mean(axis=0), axis=1), _PERCENTILE) for own in members]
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
