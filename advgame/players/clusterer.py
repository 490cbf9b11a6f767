"""Any scikit-learn style clusterer, as a defender."""

import warnings
from functools import cache
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import ThreadpoolController

from ..game.board import Board
from ..game.protocols import Defender, Grouping, View
from ..game.rules import Rules
from ..game.scoring.members import group_means
from ..support import limits
from ..support.arrays import Floats, Ints
from ..support.errors import InputError, StrategyError
from .specs import Adapter

_REPEAT_UP_TO = 100_000  # beyond this many extra rows, counts become sample weights if the clusterer takes them


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController()


def last_step(estimator: Any) -> Any:
    return last_step(estimator[-1]) if isinstance(estimator, Pipeline) else estimator


class Clusterer(Adapter):
    """Fits a fresh clone in each round. Of more than `list_size` clusters, the largest are listed."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator
        settings = estimator.get_params()
        self._seeded = [name for name in settings if name.rpartition("__")[2] == "random_state"]
        self._cached = [name for name in settings if name.rpartition("__")[2] == "memory"]
        self.random = bool(self._seeded)
        pins = [settings[name] for name in self._seeded if isinstance(settings[name], Integral)]
        self.random_state = pins[-1] if pins else None
        self._columns: list[str] | None = None

    def name_columns(self, columns: Any) -> None:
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

    @property
    def _weighs(self) -> bool:
        return not isinstance(self.estimator, Pipeline) and has_fit_parameter(self.estimator, "sample_weight")

    def defend(self, view: View) -> Floats | Grouping:
        groups, centres = self._cluster(view)
        if centres is None:
            return Grouping(groups)
        if len(centres) > view.list_size:
            sizes = np.bincount(groups + 1, view.counts, len(centres) + 1)[1:]
            return centres[np.argsort(-sizes, kind="stable")[: view.list_size]]
        return centres

    def label_rows(self, view: View) -> Ints:
        return self._cluster(view)[0]

    def _cluster(self, view: View) -> tuple[Ints, Floats | None]:
        """Each row's group, and the centres in the input's units if the clusterer has any."""
        model = clone(self.estimator)
        pins = model.get_params()
        own = view.seed == self.random_state
        settings: dict[str, Any] = dict.fromkeys(self._cached)
        settings |= {name: view.seed for name in self._seeded if not (own and isinstance(pins[name], Integral))}
        model.set_params(**settings)
        if isinstance(last_step(model), Defender):
            _seat(last_step(model), view)
        total = int(view.counts.sum())
        weighted = self._weighs and total - len(view.counts) > _REPEAT_UP_TO
        if not weighted and total > 4 * limits.ROWS:
            raise StrategyError(f"{total:,} points are too many to repeat as rows")
        copies = np.ones_like(view.counts) if weighted else view.counts
        X: Any = np.repeat(view.points, copies, axis=0)
        if self._columns:
            import pandas as pd

            X = pd.DataFrame(X, columns=self._columns)
        # One thread, because the order of a parallel sum changes the result's last bits.
        with warnings.catch_warnings(), np.errstate(all="ignore"), _pools().limit(limits=1):
            warnings.simplefilter("ignore")
            labels = model.fit_predict(X, sample_weight=view.counts.astype(float)) if weighted else model.fit_predict(X)
            groups = np.asarray(labels, dtype=np.int64)[np.cumsum(copies) - 1]
            final = last_step(model)
            centres = getattr(final, "cluster_centers_", getattr(final, "means_", None))
            if centres is not None and final is not model:
                centres = _in_input_units(model, view, groups, np.asarray(centres))
        return groups, None if centres is None else np.asarray(centres, dtype=np.float64)


def _seat(estimator: Any, view: View) -> None:
    """One of our estimators, at the end of a pipeline, takes the round's K and eta as it would alone."""
    settings = estimator.get_params()
    if "n_components" in settings:
        estimator.set_params(n_components=min(settings["n_components"] or view.list_size, len(view.counts)))
    if settings.get("eta", 0) is None:
        estimator.set_params(eta=view.eta)


def _in_input_units(pipeline: Pipeline, view: View, groups: Ints, centres: Floats) -> Floats:
    """Undo the pipeline's steps where they lose nothing; otherwise use each group's mean."""
    head = pipeline[:-1]
    if len(head) and hasattr(head, "inverse_transform") and not isinstance(pipeline[-1], Pipeline):
        back = np.asarray(head.inverse_transform(head.transform(view.points)))
        if back.shape == view.points.shape and np.all(np.abs(back - view.points) <= 1e-6 * np.ptp(view.points, axis=0)):
            return np.asarray(head.inverse_transform(centres))
    found = np.unique(groups[groups >= 0])
    groups[groups >= 0] = np.searchsorted(found, groups[groups >= 0])
    return group_means(view.points, view.counts, groups, np.arange(len(found)))
