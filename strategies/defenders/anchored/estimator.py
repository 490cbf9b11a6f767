"""The user's own clusters, refitted by one bounded step from a table that they trust."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin, clone
from sklearn.utils.validation import check_is_fitted

from advgame import InputError
from advgame.toolkit import Floats, Ints, as_floats, as_table, one_of, require_types, select_columns, take_rows, whole

from ..row_by_row import rows_in
from .proof import Proof
from .refit import PERCENTILE, Step
from .trusted import Trusted

_MANY_BEYOND = 0.25  # of the rows, where a tenth is usual; a shift of a third of a radius leaves fewer
_DIRECTIONS = 20  # of drift; the share that is followed differs by about 0.03 between them
_DRIFT = 1 / 3  # of the median radius
_DRIFT_ROWS = 20_000  # a sample of so many gives the share to two digits
_OF_THE_TRUSTED_FIT = ("clusterer", "trusted", "trusted_weight", "random_state")


class DataChanged(UserWarning):
    """Far more rows than usual lie beyond their cluster's radius."""


class Anchored(ClusterMixin, BaseEstimator):
    """Keep the clusters of a fit that you trust, and let each refit move their centres by one bounded step.

    Build one with `from_table`. It assumes that the trusted table is clean, and that later tables keep its column
    types. It never discovers a new cluster, it follows only part of a drift, and it labels no row as noise.

    Parameters
    ----------
    clusterer : scikit-learn clusterer or pipeline
        It is fitted once, on `trusted`. Every step before the clusterer is then frozen.
    trusted : array or data frame
        The trusted table. A pickle or a witness of the model holds it.
    steps : int, default 1
        More steps follow more drift and break sooner. A bound is proved for one step only.
    anchors : array of shape (clusters, features), optional
        Where a refit starts; by default the trusted fit's centres. `advance` sets it.
    trusted_weight : array of shape (rows,), optional
        Sample weights for the trusted fit.
    random_state : int, default 0
        For each step of `clusterer` that has no seed of its own.

    Attributes
    ----------
    labels_ : ndarray
        Each row's cluster, by its trusted number; -1 for a row that the frozen steps cannot transform.
    centres_ : ndarray of shape (clusters, features)
        In the space that the pipeline's last step sees.
    agreement_ : float
        The adjusted Rand index between its labels and the clusterer's own, on the trusted table. 1 is the same.
    beyond_radius_ : float
        The share of the rows that lie beyond their cluster's radius. On the trusted table it is a tenth.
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
    ) -> None:
        self.clusterer, self.trusted, self.steps = clusterer, trusted, steps
        self.anchors, self.trusted_weight, self.random_state = anchors, trusted_weight, random_state

    @classmethod
    def from_table(
        cls, clusterer: Any, X: Any, *, steps: int = 1, sample_weight: Any = None, random_state: int = 0
    ) -> Self:
        """Fit a clone of `clusterer` on the trusted table `X`, and return a model that is fitted on `X` too.

        `steps` and `random_state` are as for the class, and `sample_weight` is its `trusted_weight`.
        """
        X = as_table(X)
        copy = take_rows(X, np.arange(rows_in(X)))
        return cls(clusterer, copy, steps=steps, trusted_weight=sample_weight, random_state=random_state).fit(X)

    def _validate_params(self) -> None:
        whole("steps", self.steps, 1, 1000)
        whole("random_state", self.random_state, 0, 2**32 - 1)
        if not hasattr(self.clusterer, "fit_predict") or self.trusted is None:
            raise InputError(
                "it needs a clusterer and a trusted table; use Anchored.from_table(pipeline, table), or advgame harden"
            )

    def __sklearn_clone__(self) -> Self:
        """A clone shares the trusted table and its fit, which nothing changes."""
        settings = self.get_params(deep=False)
        twin = type(self)(**settings | {"clusterer": clone(self.clusterer, safe=False)})
        twin._kept = self.__dict__.setdefault("_kept", [])
        return twin

    def set_params(self, **parameters: Any) -> Self:
        """Set these `parameters`, and return the model. A change to the trusted fit makes the next refit repeat it."""
        present = self.get_params()
        changed = [name for name, value in parameters.items() if present.get(name) is not value]
        if any(name.startswith(_OF_THE_TRUSTED_FIT) for name in changed):
            self._kept: list[Trusted] = []
        return super().set_params(**parameters)

    def _trusted(self) -> Trusted:
        self._validate_params()
        kept = self.__dict__.setdefault("_kept", [])
        if not kept:
            kept.append(Trusted(self.clusterer, as_table(self.trusted), self.trusted_weight, int(self.random_state)))
        return kept[0]

    def _anchors(self) -> Floats:
        first = self._trusted().anchors
        anchors = first if self.anchors is None else as_floats("anchors", self.anchors)
        if anchors.shape != first.shape:
            raise InputError(f"anchors must have the shape {first.shape}, not {anchors.shape}")
        return anchors

    def _features(self, X: Any) -> tuple[int, Ints, Any]:
        """The table's length, the rows that can be transformed, and their features."""
        trusted, X = self._trusted(), as_table(X)
        require_types(X, trusted.column_types, exactly=False)
        if "all" not in trusted.column_types:
            X = select_columns(X, list(trusted.column_types))
        if hasattr(X, "shape") and X.shape[1:] != getattr(self.trusted, "shape", X.shape)[1:]:
            raise InputError(f"the table has the shape {X.shape}, and the trusted one {self.trusted.shape}")
        rows, features = trusted.features(X) if rows_in(X) else ((), None)
        return rows_in(X), np.asarray(rows, dtype=np.int64), features

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        """Refit on a table, and warn if its rows are far from the anchors.

        Parameters
        ----------
        X : array or data frame
            With the trusted table's columns and types.
        y : ignored
        sample_weight : ignored
            A refit counts each row once, so that no row can outweigh the others.

        Returns
        -------
        self
        """
        trusted, (n, self._rows, features) = self._trusted(), self._features(X)
        if not len(self._rows):
            raise InputError("the frozen steps can transform no row of this table; check its columns and its gaps")
        first, self._step = self._steps(features, self._anchors())
        self.centres_, self.agreement_, self.estimator_ = self._step.centres, trusted.agreement, trusted.model
        self._distances = trusted.refit.metric.distances(features, self.centres_)
        self.labels_ = self._labelled(n, self._rows, self._distances)
        self.beyond_radius_ = 1 - np.count_nonzero(first.distances <= trusted.refit.radii[first.cells]) / n
        usual = 1 - PERCENTILE / 100
        if self.beyond_radius_ > _MANY_BEYOND + 2 * np.sqrt(usual / n):  # two standard errors
            warnings.warn(
                f"the data have changed: {self.beyond_radius_:.0%} of the rows lie beyond their cluster's radius, "
                f"where {usual:.0%} is usual. A full refit is due: check the table, and call from_table on it",
                DataChanged,
                stacklevel=2,
            )
        return self

    def _steps(self, features: Any, anchors: Floats) -> tuple[Step, Step]:
        """The first step and the last."""
        refit = self._trusted().refit
        first = last = refit.step(features, anchors)
        for _ in range(int(self.steps) - 1):
            last = refit.step(features, last.centres)
        return first, last

    def _labelled(self, n: int, rows: Ints, distances: Floats) -> Ints:
        trusted, labels = self._trusted(), np.full(n, -1)
        labels[rows] = trusted.names[trusted.refit.metric.nearest(distances)]
        return labels

    def predict(self, X: Any) -> Ints:
        """Return the cluster of the nearest centre for each row of `X`, or -1 for one that cannot be transformed."""
        check_is_fitted(self)
        n, rows, features = self._features(X)
        if not len(rows):
            return np.full(n, -1)
        return self._labelled(n, rows, self._trusted().refit.metric.distances(features, self.centres_))

    def advance(self) -> Self:
        """Return a new model whose anchors are this fit's centres. The frozen steps and the radii stay.

        A bound covers one refit. Someone who can change rows before every `advance` can move the anchors anywhere.
        """
        check_is_fitted(self)
        return clone(self).set_params(anchors=self.centres_.copy())

    def lower_bounds(self, labels: Any = None, threat: str = "replace") -> Ints:
        """Prove how many changed rows it takes to cost the fitted table a cluster, by members.

        Parameters
        ----------
        labels : array of int, optional
            The true clusters, numbered from 0, with -1 for background. By default `labels_`.
        threat : {"replace", "add", "remove"}, default "replace"

        Returns
        -------
        ndarray
            For each cluster, a budget below which no move can lose it; 0 if none is proved. The new rows may have
            any values that keep the table's column types.
        """
        check_is_fitted(self)
        trusted, threat = self._trusted(), one_of("threat", threat, ("replace", "add", "remove"))
        truth = np.asarray(self.labels_ if labels is None else labels)
        if truth.shape != self.labels_.shape or truth.dtype.kind not in "iu" or truth.min() < -1:
            raise InputError("labels must give each fitted row a cluster's number from 0, or -1")
        clusters = int(trusted.names.max() if labels is None else truth.max()) + 1
        if self.steps > 1 or not trusted.row_by_row:
            return np.zeros(clusters, np.int64)
        totals = np.bincount(truth[truth >= 0].astype(np.int64), minlength=clusters)
        safe = Proof(trusted.refit, self._step, self._distances).safe_budgets(truth[self._rows], totals, threat)
        return np.where(safe > 0, safe + 1, 0)

    def why_unproved(self) -> str:
        """Return the likeliest reason that `lower_bounds` proves nothing for some cluster."""
        if not self._trusted().row_by_row:
            return (
                "a step of the pipeline lets one row change another's features, as subtracting the table's own mean "
                "does; use a step that learns such figures in fit, such as StandardScaler"
            )
        if self.steps > 1:
            return f"a bound is proved for one step only, and it takes {self.steps}"
        return "a cluster is so small, or so near another, that one changed row might cost it"

    def drift_followed(self) -> float:
        """Return the share of a small shift of every trusted row that the centres follow in one refit.

        The shift is a third of the median radius. The share is averaged over clusters and over random directions.
        """
        trusted, rng, table = self._trusted(), np.random.default_rng(0), as_table(self.trusted)
        features = trusted.features(take_rows(table, np.sort(rng.permutation(rows_in(table))[:_DRIFT_ROWS])))[1]
        refit, anchors = trusted.refit, trusted.anchors
        still, shares = self._steps(features, anchors)[1].centres, []
        for direction in rng.standard_normal((_DIRECTIONS, anchors.shape[1])):
            lengths = [refit.metric.length(direction, k) for k in range(len(anchors))]
            shift = direction * (_DRIFT * np.median(refit.radii / lengths) or 1e-9)
            # Moving the anchors back is the same as moving the rows on, and keeps a sparse table sparse.
            moved = self._steps(features, anchors - shift)[1].centres + shift - still
            shares.append(np.mean(moved @ shift) / (shift @ shift))
        return float(np.mean(shares))
