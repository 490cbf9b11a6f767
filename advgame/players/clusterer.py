"""Any scikit-learn style clusterer, as a defender."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache, partial, reduce
from numbers import Integral
from types import FunctionType
from typing import Any

import numpy as np
from sklearn import config_context, get_config
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import ThreadpoolController

from ..frames.codec import Codec
from ..frames.native import names_of, select_columns, shape_of
from ..game.board import Board
from ..game.protocols import Anchoring, Defender, Grouping, View
from ..game.rules import Rules
from ..game.scoring.members import group_means
from ..support import limits
from ..support.arrays import Floats, Ints
from ..support.errors import InputError, StrategyError, whole
from ..support.seeds import derive
from .pipelines import as_matrix, features_of, size_parameter, steps_of, weight_keywords
from .specs import Adapter, label_of
from .stand_in import StandIn, only_scales

_REPEAT_UP_TO = 100_000  # beyond this many extra rows, counts become sample weights if the clusterer takes them
_LOSSLESS = 1e-6  # of a column's range: the round trip through a scaler is closer, even in float32
_MOST_WARNINGS = 5  # different ones that are kept


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController()


def one_thread() -> AbstractContextManager[Any]:
    """The order of a parallel sum changes the result's last bits."""
    return _pools().limit(limits=1)


class Clusterer(Adapter):
    """Fits a fresh clone in each round. Of more than `list_size` clusters, the largest are listed."""

    def __init__(self, estimator: Any) -> None:
        _require_rows(estimator)
        self.estimator = estimator
        self.warnings: dict[str, None] = {}  # what the libraries said on the first fit, each once
        settings = estimator.get_params()
        self._seeds = {name: value for name, value in settings.items() if name.rpartition("__")[2] == "random_state"}
        self._cached = [name for name in settings if name.rpartition("__")[2] == "memory"]
        if getattr(estimator, "random", True) is False:  # its seeds belong to a fit that is over
            self._seeds = {}
        self.config = get_config()
        self.only_scales = only_scales(estimator)
        self.seedless = not self._seeds and _runs_foreign_code(estimator)
        self.random = bool(self._seeds) or self.seedless
        self.random_state = _own_seed(list(self._seeds.values()))
        self._columns: list[str] | None = None
        self._fitted = False

    def unseeded(self) -> list[str]:
        """The parameters that take the game's seed, for want of one of their own."""
        return [name for name, value in self._seeds.items() if value is None]

    def unseeded_steps(self) -> list[str]:
        """The classes that those parameters belong to."""
        settings = self.estimator.get_params()
        owners = [settings.get(name.rpartition("__")[0], self.estimator) for name in self.unseeded()]
        return list(dict.fromkeys(type(owner).__name__ for owner in owners))

    def name_columns(self, columns: Sequence[str] | None) -> None:
        """Fit on a data frame if a step, such as ColumnTransformer, chooses columns by name."""
        by_name = any(name.endswith("transformers") for name in self.estimator.get_params())
        self._columns = list(columns) if by_name and columns else None

    def check(self, board: Board, rules: Rules) -> None:
        self.name_columns(board.columns)
        if board.total > limits.ROWS and not self._weighs:
            raise InputError(
                f"{type(self.estimator).__name__} takes no sample weights, and {board.total:,} points are too "
                "many to repeat as rows; scale the counts down or choose another defender"
            )

    def defend(self, view: View) -> Floats | Grouping:
        with self.quietly():
            model, X, groups = self._fit(view)
            final = steps_of(model)[-1]
            centres = getattr(final, "cluster_centers_", getattr(final, "means_", None))
            if centres is None:
                return Grouping(groups)
            if final is not model:
                centres, groups = _in_input_units(model, X, view, groups, np.asarray(centres))
        centres = np.asarray(centres, dtype=np.float64)
        if len(centres) > view.list_size:
            sizes = np.bincount(groups + 1, view.counts, len(centres) + 1)[1:]
            return centres[np.argsort(-sizes, kind="stable")[: view.list_size]]
        return centres

    def label_rows(self, view: View) -> Ints:
        with self.quietly():
            return self._fit(view)[2]

    def fitted(self, table: Any, seed: int, weights: Any = None) -> tuple[Any, Any]:
        """A clone that is fitted on a user's table, and its own labels."""
        model, rows = self.seeded(seed), shape_of(table)[0]
        with self.quietly():
            labels = np.asarray(model.fit_predict(table, **weight_keywords(model, weights)))
        return model, self._one_for_each(labels, rows)

    def _one_for_each(self, labels: Any, rows: int) -> Any:
        if labels.shape != (rows,):
            raise ValueError(f"{label_of(self)} must give one label for each of the {rows:,} rows, not {labels.shape}")
        return labels

    def features(self, view: View) -> Callable[[Any], Any]:
        model = self.seeded(view.seed)
        with self.quietly():
            if isinstance(model, Anchoring):  # its steps are frozen
                model = getattr(model.fit(view.table), "estimator_", model)  # type: ignore[attr-defined]
            else:
                model = model if getattr(model, "clusterer", None) is None else model.clusterer
                reduce(lambda rows, step: step.fit_transform(rows), steps_of(model)[:-1], view.table)
        return partial(self.transformed, model)

    def stand_in(self, codec: Codec) -> StandIn | None:
        return StandIn.of(self, codec)

    def transformed(self, fitted: Any, table: Any) -> Any:
        """The table as the last step of the fitted pipeline sees it. None if the steps cannot say, as t-SNE cannot."""
        if isinstance(self.estimator, Anchoring) and (names := names_of(table)):  # it takes its own columns
            own = getattr(fitted, "feature_names_in_", names)
            table = select_columns(table, [name for name in own if name in names])
        try:
            with self.quietly():
                return as_matrix(features_of(fitted, table))
        except Exception:  # a user's step may refuse these rows in any way; only a fit's failure is a result
            return None

    def seeded(self, seed: int) -> Any:
        """A clone. At its own seed, each step that has one keeps it."""
        own = seed == self.random_state
        settings: dict[str, Any] = dict.fromkeys(self._cached)
        settings |= {name: seed for name, value in self._seeds.items() if value is None or not own}
        model = clone(self.estimator)
        model.set_params(**settings)
        return model

    @property
    def _weighs(self) -> bool:
        return not isinstance(self.estimator, Pipeline) and has_fit_parameter(self.estimator, "sample_weight")

    @contextmanager
    def quietly(self) -> Iterator[None]:
        with (
            warnings.catch_warnings(record=True) as caught,
            np.errstate(all="ignore"),
            one_thread(),
            config_context(**self.config),
        ):
            warnings.simplefilter("ignore" if self._fitted else "always")
            yield
        if not self._fitted:
            said = dict.fromkeys(f"{w.category.__name__}: {' '.join(str(w.message).split())[:300]}" for w in caught)
            self.warnings, self._fitted = dict.fromkeys(list(said)[:_MOST_WARNINGS]), True

    def _fit(self, view: View) -> tuple[Any, Any, Ints]:
        """The fitted clone, its input, and a group for each row of the view."""
        model = self.seeded(view.seed)
        if view.table is not None:
            return model, view.table, self._one_for_each(self._labels(model, view.table, view), len(view.counts))
        if isinstance(final := steps_of(model)[-1], Defender):
            set_game_defaults(final, min(view.list_size, len(view.counts)), view.eta, len(view.counts))
        total = int(view.counts.sum())
        weighted = self._weighs and total - len(view.counts) > _REPEAT_UP_TO
        if not weighted and total > 4 * limits.ROWS:
            raise StrategyError(f"{total:,} points are too many to repeat as rows")
        copies = np.ones_like(view.counts) if weighted else view.counts
        X = self._input(np.repeat(view.points, copies, axis=0))
        if weighted:
            return model, X, as_groups(model.fit_predict(X, sample_weight=view.counts.astype(float)))
        return model, X, self._labels(model, X, view)[np.cumsum(copies) - 1]

    def _input(self, points: Floats) -> Any:
        if not self._columns:
            return points
        import pandas as pd

        return pd.DataFrame(points, columns=self._columns)

    def _labels(self, model: Any, X: Any, view: View) -> Ints:
        return as_groups(model.fit_predict(X, **weight_keywords(model, view.sample_weight)))


def as_groups(labels: Any) -> Ints:
    """A clusterer's labels as whole numbers. Every negative one is noise."""
    labels = np.asarray(labels)
    if labels.dtype.kind in "OUS":
        return np.where(labels.astype(str) == "-1", -1, np.unique(labels.astype(str), return_inverse=True)[1])
    return np.maximum(labels.astype(np.int64), -1)


def set_game_defaults(estimator: Any, clusters: int | None, eta: float | None, most: int) -> None:
    """One of our estimators takes the game's K and eta for the parameters that it leaves open."""
    settings = estimator.get_params()
    if "n_components" in settings and (k := settings["n_components"] or clusters):
        estimator.set_params(n_components=min(k, most))
    if settings.get("eta", 0) is None:
        estimator.set_params(eta=eta)


def with_clusters(clusterer: Any, k: int) -> Any:
    """A clone whose last step looks for k clusters."""
    if not hasattr(clusterer, "get_params"):
        raise InputError(f"{label_of(clusterer)} has no number of clusters to set; leave out clusters")
    estimator = clone(clusterer)
    final = steps_of(estimator)[-1]
    name = size_parameter(final.get_params(deep=False))
    if name is None:
        raise InputError(f"{label_of(final)} has no number of clusters to set; leave out clusters")
    final.set_params(**{name: whole("clusters", k, 1, limits.CLUSTERS)})
    return estimator


def _runs_foreign_code(estimator: Any) -> bool:
    """Code that is neither scikit-learn's nor ours may draw random numbers without saying so."""
    parts = [estimator, *estimator.get_params().values()]
    code = [part for part in parts if hasattr(part, "get_params") or isinstance(part, (FunctionType, partial))]
    homes = [str(getattr(part, "__module__", "")).partition(".")[0] for part in code]
    return getattr(estimator, "random", True) and any(home not in ("sklearn", "advgame", "numpy") for home in homes)


def _own_seed(states: list[Any]) -> int | None:
    """The last whole number. A generator is copied for each fit, so its state serves as one."""
    pins = [int(state) for state in states if isinstance(state, Integral)]
    return pins[-1] if pins else derive("generator") if any(state is not None for state in states) else None


def _require_rows(estimator: Any) -> None:
    """Refuse a clusterer whose input is not one row for each point, which a move could not keep consistent."""
    steps = steps_of(estimator)
    first = steps[0].get_params() if hasattr(steps[0], "get_params") else {}
    for name in ("metric", "affinity", "kernel", "dissimilarity"):
        if isinstance(first.get(name), str) and first[name].startswith("precomputed"):
            raise InputError(
                f"{name}={first[name]!r} makes the table one of distances, in which a changed row would have to "
                f"change a column too; pass the rows themselves, and name the {name}"
            )
    for name, value in estimator.get_params().items():
        if name.rpartition("__")[2] == "connectivity" and not (value is None or callable(value)):
            raise InputError(
                "connectivity is a graph of the clean rows, which no longer fits once they change; pass a function "
                "that builds it, such as functools.partial(kneighbors_graph, n_neighbors=10)"
            )


def _in_input_units(pipeline: Any, X: Any, view: View, groups: Ints, centres: Floats) -> tuple[Floats, Ints]:
    """Undo the pipeline's steps where they lose nothing; otherwise use each group's mean."""
    head, points = pipeline[:-1], np.asarray(X, dtype=np.float64)
    try:
        back = np.asarray(head.inverse_transform(head.transform(X)), dtype=np.float64)
        lossless = back.shape == points.shape and np.all(np.abs(back - points) <= _LOSSLESS * np.ptp(points, axis=0))
        if lossless and not isinstance(pipeline[-1], Pipeline):
            return np.asarray(head.inverse_transform(centres)), groups
    except Exception:  # each step that has no inverse says so in its own way
        pass
    found = np.unique(groups[groups >= 0])
    renumbered = np.where(groups >= 0, np.searchsorted(found, groups), -1)
    return group_means(view.points, view.counts, renumbered, np.arange(len(found))), renumbered
