"""The user's own clusters, refitted by one bounded step from a table that they trust."""

import html
import warnings
from collections.abc import Collection
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClusterMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from advgame import InputError
from advgame.toolkit import BoundedStep, Floats, Ints, as_floats, as_table, limits, one_of, steps_of, take_rows, whole

from ..refusals import naming_versions, rows_in
from ..row_by_row import known_class, why_unknown
from ..wrapping import Versioned, check_flag, checked_labels, private_clone, set_clusters
from .alarms import DataChanged
from .lineage import lineage
from .period import THREATS, Period, for_every_row
from .trusted import Trusted

_OF_THE_TRUSTED_FIT = ("clusterer", "trusted", "trusted_weight", "random_state", "landmarks")
_LEAST_BUDGET = 20  # the smallest cluster's rows are divided by this, for a model that proves little or nothing


class Anchored(ClusterMixin, Versioned):
    """Keep the clusters of a fit that you trust, and let each refit move their centres by one bounded step.

    Build one with `from_table` or `from_fitted`. It assumes that the trusted table is clean. For each later table,
    call `fit` and then `advance`. After an alarm, check the table, and `renew` if the change is real.

    Parameters
    ----------
    clusterer : scikit-learn clusterer or pipeline
        It is fitted once, on `trusted`. Every step before the clusterer is then frozen.
    trusted : array or data frame
        The trusted table, which a witness needs. It is None in a model that was loaded, adopted or renewed.
    steps : int, default 1
        More steps follow more drift and break sooner. A bound is proved for one step only.
    anchors : array of shape (clusters, features), optional
        Where a refit starts; by default the trusted fit's centres. `advance` sets it.
    trusted_weight : array of shape (rows,), optional
        Sample weights for the trusted fit.
    random_state : int, default 0
        For each step of `clusterer` that has no seed of its own.
    budget : int, optional
        The bad rows in each table that `advance` allows for. By default it is one less than the least bound on the
        trusted table, and at least a twentieth of the smallest cluster.
    landmarks : {"auto", True, False}, default "auto"
        Whether a cluster is described by several points in place of one centre, and noise stays noise.
        Under "auto", it is if the nearest centre does not give the clusterer's own labels.
    row_by_row : bool, default False
        Your word that each step treats each row alone. Without it, a bound is proved only for classes that are
        known to.

    Attributes
    ----------
    labels_ : ndarray
        Each row's cluster; -1 for noise, and for a row that the frozen steps cannot transform.
    distances_ : ndarray
        Each row's distance from the centre of its nearest cluster, in radii; NaN if it cannot be transformed.
    clusters_ : ndarray
        The clusters' numbers, rising. `lower_bounds()` and `centres_` are in this order.
    centres_ : ndarray of shape (clusters, features)
        In the space that the pipeline's last step sees.
    check_ : data frame
        What `check` returns for the fitted table.
    alarms_ : list of str
        A sentence for each alarm that the fitted table raised.
    agreement_ : float
        The adjusted Rand index between its labels and the clusterer's own, on the trusted table. 1 is the same.
    beyond_radius_ : float
        The share of the rows that lie beyond their cluster's radius. On the trusted table it is a tenth.
    budget_ : int
        The `budget` in use.
    unread_columns_ : list of str
        The trusted table's columns that the pipeline does not read.
    used_numbers_ : ndarray
        Every number that a cluster has had, in this model and those that it was renewed from.
    lineage_ : data frame
        Only after a renewal: the `earlier` and `later` cluster, the `rows` that they share, and the `event`.
    estimator_ : object
        The trusted fit.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.cluster import KMeans
    >>> X = np.random.default_rng(0).normal([0, 20] * 100)[:, None]
    >>> model = advgame.strategies.Anchored.from_table(KMeans(2), X)
    >>> np.bincount(model.fit(np.vstack([X, [[1e9]]])).labels_).min() >= 100, model.lower_bounds().min() > 50
    (np.True_, np.True_)
    """

    random = False  # a refit draws no random number

    def __init__(
        self,
        clusterer: Any = None,
        trusted: Any = None,
        *,
        steps: int = 1,
        anchors: Any = None,
        trusted_weight: Any = None,
        random_state: int = 0,
        budget: int | None = None,
        landmarks: bool | str = "auto",
        row_by_row: bool = False,
    ) -> None:
        self.clusterer, self.trusted, self.steps = clusterer, trusted, steps
        self.anchors, self.trusted_weight, self.random_state = anchors, trusted_weight, random_state
        self.budget, self.landmarks, self.row_by_row = budget, landmarks, row_by_row

    @classmethod
    def from_table(
        cls,
        clusterer: Any,
        X: Any,
        *,
        sample_weight: Any = None,
        labels: Any = None,
        used_numbers: Collection[int] = (),
        **parameters: Any,
    ) -> Self:
        """Fit a clone of `clusterer` on the trusted table `X`, and return a model that is fitted on `X` too.

        `parameters` are the class's, and `sample_weight` is its `trusted_weight`. To rebuild a lost model, give the
        `labels` that it gave to `X`, and its `used_numbers`. The clusters are then numbered as by `renew`.
        """
        X = as_table(X)
        model = cls(clusterer, take_rows(X, np.arange(rows_in(X))), trusted_weight=sample_weight, **parameters)
        model._validate_params()
        model.clusterer = private_clone(clusterer)
        if labels is None:
            return model.fit(X)
        labels = checked_labels(labels, rows_in(X))
        numbers = np.unique(labels[labels >= 0])
        return model._succeed(X, np.arange(len(labels)), labels, numbers, used_numbers)

    @classmethod
    def from_fitted(cls, fitted: Any, X: Any, **parameters: Any) -> Self:
        """Adopt a copy of the pipeline `fitted` with no refit, so that its clusters keep their numbers.

        The trusted table `X` gives the radii. For a clusterer with no `predict`, it must be the one that was fitted,
        in the same order. `parameters` are the class's. The model that is returned is fitted on `X`.
        """
        fitted, X = fitted.estimator if known_class(fitted) == "FrozenEstimator" else fitted, as_table(X)
        model = cls(**parameters)
        model._validate_settings()
        try:
            check_is_fitted(steps_of(fitted)[-1])
        except (NotFittedError, TypeError):
            raise InputError("the clusterer is not fitted; use Anchored.from_table(pipeline, table)") from None
        model._kept = [Trusted.adopting(fitted, X, model.landmarks, int(model.random_state))]
        model.clusterer = private_clone(fitted)
        return model.fit(X)

    def _validate_settings(self) -> None:
        whole("steps", self.steps, 1, 1000)
        whole("random_state", self.random_state, 0, 2**32 - 1)
        check_flag("row_by_row", self.row_by_row)
        if self.budget is not None:
            whole("budget", self.budget, 0, limits.POINTS)
        if self.landmarks not in ("auto", True, False):
            raise InputError('landmarks must be "auto", True or False')

    def _validate_params(self) -> None:
        self._validate_settings()
        if not self._has_a_trusted_fit():
            raise InputError(
                "it needs a clusterer and a trusted table; use Anchored.from_table(pipeline, table), or advgame harden"
            )

    def _has_a_trusted_fit(self) -> bool:
        return bool(self.__dict__.get("_kept")) or (hasattr(self.clusterer, "fit_predict") and self.trusted is not None)

    def _trusted(self) -> Trusted:
        self._validate_params()
        kept = self.__dict__.setdefault("_kept", [])  # a list, so that clones share the fit even if it comes later
        if not kept:
            table, seed = as_table(self.trusted), int(self.random_state)
            kept.append(Trusted.fitting(self.clusterer, table, self.trusted_weight, self.landmarks, seed))
        return kept[0]

    def _anchors(self) -> Floats:
        first = self._trusted().anchors
        anchors = first if self.anchors is None else as_floats("anchors", self.anchors)
        if anchors.shape != first.shape:
            raise InputError(f"anchors must have the shape {first.shape}, not {anchors.shape}")
        return anchors

    def _refit(self, X: Any) -> Period:
        trusted, anchors = self._trusted(), self._anchors()
        X = trusted.steps.conformed(X)
        with naming_versions(self._saved_under):
            return Period(trusted, X, anchors, int(self.steps))

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        """Refit on a table, and warn with `DataChanged` if it raises an alarm.

        Parameters
        ----------
        X : array or data frame
            With the columns that the pipeline reads, in their trusted types.
        y : ignored
        sample_weight : ignored
            A refit counts each row once, so that no row can outweigh the others.

        Returns
        -------
        self
        """
        self._period = period = self._refit(X)
        self._describe(period.trusted)
        self.labels_, self.distances_, self.centres_ = period.labels, period.in_radii, period.centres
        self.beyond_radius_, self.alarms_ = period.beyond_radius, period.check.alarms()
        if period.check.refusal and not period.check.refuses_many:
            warnings.warn(period.check.refusal, stacklevel=2)
        if self.alarms_:
            advice = "Check the table. If the change is real, a full refit is due: call renew on it."
            warnings.warn(f"the data have changed. {' '.join(self.alarms_)} {advice}", DataChanged, stacklevel=2)
        return self

    def _describe(self, trusted: Trusted) -> None:
        self.clusters_, self.used_numbers_ = trusted.names.copy(), trusted.used_numbers.copy()
        self.agreement_, self.unread_columns_ = trusted.agreement, list(trusted.steps.unread)
        if trusted.lineage is not None:
            self.lineage_ = trusted.lineage

    @property
    def estimator_(self) -> Any:
        return self._period.trusted.steps.model

    @property
    def check_(self) -> pd.DataFrame:
        return self._period.check.frame()

    @property
    def budget_(self) -> int:
        trusted = self._period.trusted
        if self.budget is not None:
            return int(self.budget)
        proved = 0 if self._why_no_proof() else trusted.least_bound
        return max(proved - 1, -(-trusted.smallest // _LEAST_BUDGET))

    def check(self, X: Any) -> pd.DataFrame:
        """Return what a refit on `X` would find of each cluster. The model does not change.

        The frame is indexed by cluster. It has the `rows`, the `expected_rows`, the share `beyond_radius`, and a
        `status`: "steady", "changed" or "vanished". A new group gets a row numbered -2 or less, with the status
        "new" and a `description`.
        """
        check = self._refit(X).check
        if check.refusal:
            warnings.warn(check.refusal, DataChanged if check.refuses_many else UserWarning, stacklevel=2)
        return check.frame()

    def predict(self, X: Any) -> Ints:
        """Return the nearest cluster for each row of `X`; -1 for noise, and for a row that cannot be transformed."""
        return self._assigned(X)[0]

    def assign(self, X: Any) -> pd.DataFrame:
        """Return a frame with each row of `X`: its `cluster` as by `predict`, and its `distance` in radii."""
        labels, in_radii = self._assigned(X)
        index = X.index if isinstance(X, (pd.DataFrame, pd.Series)) else None
        return pd.DataFrame({"cluster": labels, "distance": in_radii}, index=index)

    def _assigned(self, X: Any) -> tuple[Ints, Floats]:
        check_is_fitted(self)
        trusted = self._period.trusted
        X, metric = trusted.steps.conformed(X), trusted.refit.metric
        if not rows_in(X):
            return np.empty(0, np.int64), np.empty(0)
        with naming_versions(self._saved_under):
            rows, features = trusted.steps.features(X)
        if refusal := trusted.steps.refusal(X, rows):
            warnings.warn(refusal, stacklevel=3)
        distances = metric.distances(features, self.centres_)
        nearest, lengths = metric.assigned(features, self.centres_, distances)
        return for_every_row(trusted, rows_in(X), rows, metric.groups(distances), nearest, lengths)

    def advance(self) -> Self:
        """Return a fitted copy whose next refit starts from anchors that have followed the fitted table.

        An anchor moves only by the part of its step that `budget_` changed rows could not have caused. So while the
        honest rows are the trusted ones, and no table holds more bad rows than that, the anchors never move. Old bad
        rows count too. For honest rows that change, no bound over many periods is proved.
        """
        check_is_fitted(self)
        anchors = self._period.next_anchors(self.budget_)
        if anchors is None:
            raise InputError("this saved model lacks the rows to advance with these parameters; fit it again first")
        twin = clone(self)
        vars(twin).update({name: value for name, value in self.__dict__.items() if name.endswith(("_", "_period"))})
        twin.anchors = anchors.copy()
        return twin

    def renew(self, X: Any, n_clusters: int | None = None, sample_weight: Any = None) -> Self:
        """Return a new model that trusts a fresh fit on `X`, with any other `n_clusters` and `sample_weight`.

        A cluster that continues keeps its number, and any other gets one that was never used. `lineage_` says what
        became of each.
        """
        period, trusted = self._refit(X), self._trusted()
        if not hasattr(self.clusterer, "fit_predict"):
            raise InputError("the clusterer is frozen, so it cannot be fitted afresh; use from_table with labels")
        X, clusterer = trusted.steps.conformed(X), private_clone(self.clusterer)
        if n_clusters is not None:
            set_clusters(clusterer, whole("n_clusters", n_clusters, 1, limits.CLUSTERS))
        fresh = {"clusterer": clusterer, "trusted": X, "trusted_weight": sample_weight, "anchors": None}
        model = type(self)(**self.get_params(deep=False) | fresh)
        vanished = [name for k, name in enumerate(trusted.names) if period.check.status(k) == "vanished"]
        # A new group is no part of the cluster that happens to be nearest, unless that cluster has moved there.
        earlier = period.labels.copy()
        for rows in period.new_rows:
            earlier[rows[~np.isin(earlier[rows], vanished)]] = -1
        return model._succeed(X, period.rows, earlier, trusted.names, trusted.used_numbers, vanished)

    def _succeed(
        self, X: Any, rows: Ints, earlier: Ints, numbers: Ints, used: Any, vanished: Collection[int] = ()
    ) -> Self:
        """Number the clusters after the `earlier` labels of these rows, and fit. No parameters could rebuild that."""
        trusted, later = self._trusted(), self._refit(X).labels
        used = np.union1d(np.array(list(used), np.int64), numbers)
        first_unused = int(used.max(initial=-1)) + 1
        names, trusted.lineage = lineage(earlier[rows], later[rows], numbers, trusted.names, first_unused, vanished)
        trusted.renumber(names, used)
        self.trusted = self.trusted_weight = None
        return self.fit(X)

    def lower_bounds(self, labels: Any = None, threat: str = "replace") -> Ints:
        """Prove how many changed rows it takes to cost the fitted table a cluster, by members.

        Parameters
        ----------
        labels : array of int, optional
            The true clusters, numbered from 0, with -1 for background. By default they are `clusters_`.
        threat : {"replace", "add", "remove"}, default "replace"

        Returns
        -------
        ndarray
            For each cluster, a budget below which no move can lose it; 0 if none is proved, as for one with no rows.
            The new rows may have any values that keep the table's column types.
        """
        check_is_fitted(self)
        threat = one_of("threat", threat, THREATS)
        if labels is None:
            bounds = self._period.own_bounds(threat)[threat]
        else:
            bounds = self._period.bounds(checked_labels(labels, len(self.labels_)), threat)
        return np.zeros_like(bounds) if self._why_no_proof() else bounds.copy()

    def why_unproved(self) -> str:
        """Return the likeliest reason that `lower_bounds` proves nothing for some cluster; empty if there is none."""
        if reason := self._why_no_proof():
            return reason
        if hasattr(self, "labels_") and len(empty := np.setdiff1d(self.clusters_, self.labels_)):
            return f"cluster {empty[0]} has no rows, so it is lost already"
        if hasattr(self, "labels_") and self.lower_bounds().all():
            return ""
        return "a cluster is so small, or so near another or its own edge, that one changed row might cost it"

    def _why_no_proof(self) -> str:
        steps = self._trusted().steps
        if steps.rows_interact:
            return (
                f"{' or '.join(steps.unknown)} lets one row change another's features, as subtracting the table's own "
                "mean does; use a step that learns such figures in fit, such as StandardScaler"
            )
        if steps.unknown and not self.row_by_row:
            return why_unknown(steps.unknown)
        return f"a bound is proved for one step only, and it takes {self.steps}" if self.steps > 1 else ""

    def vouched_for(self) -> list[str]:
        """Return the names of the steps for which the proof rests on your word, `row_by_row=True`."""
        return [] if self._why_no_proof() else list(self._trusted().steps.unknown)

    def drift_followed(self) -> float:
        """Return the share of a small shift of every trusted row that the centres follow in one refit.

        The shift is a third of the median radius. The share is averaged over clusters and over random directions.
        """
        share = self._trusted().drift_followed(int(self.steps))
        if share is None:
            raise InputError("a saved model holds no trusted rows, so it knows this only for the steps that it had")
        return share

    def bounded_step(self) -> BoundedStep:
        """Return the step that the next refit takes, for an adversary to aim at."""
        refit, anchors = self._trusted().refit, self._anchors()
        groups = partial(refit.groups, anchors, int(self.steps))
        return BoundedStep(anchors, refit.metric.points(anchors), partial(refit.clip, anchors), groups)

    def set_params(self, **parameters: Any) -> Self:
        """Set these `parameters`, and return the model. A change to the trusted fit makes the next refit repeat it."""
        present = self.get_params()
        changed = [name for name, value in parameters.items() if not _is_same(present.get(name), value)]
        # A pipeline's cache changes no result.
        if refitting := [name for name in changed if name.startswith(_OF_THE_TRUSTED_FIT) and "__memory" not in name]:
            if self.__dict__.get("_kept") and self.trusted is None and "trusted" not in refitting:
                raise InputError(f"this model holds no trusted table to fit with another {refitting[0]}; use renew")
            self._kept: list[Trusted] = []
            self._saved_under = None
        return super().set_params(**parameters)

    def __sklearn_clone__(self) -> Self:
        """A clone shares the trusted table and its fit, which nothing changes."""
        twin = type(self)(**self.get_params(deep=False) | {"clusterer": clone(self.clusterer, safe=False)})
        twin._kept, twin._saved_under = self.__dict__.setdefault("_kept", []), self._saved_under
        return twin

    def __getstate__(self) -> dict[str, Any]:
        """Whatever needs rows is worked out now, so that the pickle needs none."""
        if self._has_a_trusted_fit():
            self._trusted().drift_followed(int(self.steps))
        if hasattr(self, "_period"):
            self._period.next_anchors(self.budget_)
        unfitted = clone(self.clusterer, safe=False)
        return super().__getstate__() | {"clusterer": unfitted, "trusted": None, "trusted_weight": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "landmarks" not in state:
            self._upgrade()

    def _upgrade(self) -> None:
        """1.2.0 saved the trusted table, and gave each cluster one centre."""
        self.budget, self.landmarks, self.row_by_row = None, False, False
        if self.__dict__.get("_kept"):
            self._kept[0].upgrade(as_table(self.trusted))
        elif self._has_a_trusted_fit():
            self._trusted()
        if self.__dict__.pop("estimator_", None) is not None:
            self._period = Period.upgraded(self._trusted(), self._anchors(), self.__dict__)
            self._describe(self._trusted())
        self.trusted, self.trusted_weight, self.landmarks = None, None, "auto"

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        """It shows no table."""
        shown = self.get_params(deep=False) | {"trusted": None, "trusted_weight": None, "anchors": None}
        defaults = type(self)().get_params(deep=False)
        settings = [f"{name}={value!r}" for name, value in shown.items() if not _is_same(value, defaults[name])]
        return f"{type(self).__name__}({', '.join(settings)})"

    def _repr_html_(self) -> str:
        """scikit-learn's diagram would list each parameter's value."""
        return f"<pre>{html.escape(repr(self))}</pre>"

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        return {"text/plain": repr(self)}


def _is_same(first: Any, second: Any) -> bool:
    return first is second or (isinstance(first, (int, str)) and isinstance(second, (int, str)) and first == second)
