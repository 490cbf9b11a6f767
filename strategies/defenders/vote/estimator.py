"""Any clusterer, made robust by voting."""

import warnings
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import ClusterMixin
from sklearn.cluster import KMeans
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils import get_tags
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import ThreadpoolController

from advgame import InputError
from advgame.toolkit import (
    Ints,
    as_floats,
    as_table,
    clusters_of,
    column_types,
    conformed,
    limits,
    one_of,
    require_types,
    select_columns,
    take_columns,
    take_rows,
    weight_keywords,
    whole,
)

from ..refusals import labels_or_error, naming_versions, rows_in
from ..row_by_row import unknown_steps, why_unknown
from ..unread import unselected_columns
from ..wrapping import Versioned, check_flag, checked_labels, private_clone, set_clusters
from .cache import PartCache
from .labellings import Bits, groups_of, labellings_of
from .part_model import PartModel
from .partition import chosen_parts, partition
from .proof import Consensus, majority

_MOST_PARTS = 5000  # their distances take 200 MB
_FEWEST_PARTS = 5  # to prove anything under `replace`


class Vote(ClusterMixin, Versioned):
    """Fit a clusterer on disjoint parts of the rows, and answer with the labelling that most parts are near.

    A changed row reaches only its own part, so a budget can be proved below which no move costs a cluster.
    The idea is Levine and Feizi's partition aggregation (2021); docs/theory.md has the proof for clustering.

    Parameters
    ----------
    clusterer : scikit-learn clusterer or pipeline, optional
        By default a scaled k-means. Put any scaling inside it: a step before the vote would see every row.
    parts : int, optional
        T. At most about T / 4 replaced points can be proved, and each part must show the clusters. By default
        a part has about 50 rows, and more in a table of over 20,000.
    n_clusters : int, optional
        K for the clusterer's last step, in place of its own.
    n_jobs : int, optional
        Threads. The result is the same for any number.
    random_state : int, optional
        For each step that has no seed of its own; by default 0. Every part gets the same.
    column_types : dict, optional
        Refuse a table whose columns have other types than these, as in an earlier fit's `column_types_`. A proved
        bound holds only for rows that keep the types: one `?` in a file turns a whole column into text.
    row_by_row : bool, default False
        Your word that each step, and the clusterer's `predict`, treats each row alone. Without it, a bound is proved
        only for classes that are known to.
    columns : list, optional
        The columns whose values choose a row's part, by name or else by position; by default all. Name those that
        the clusterer reads, and the vote reads no other.

    Attributes
    ----------
    labels_ : ndarray
        Each row's cluster, or -1 for noise and for a row that the winning part cannot label.
    n_parts_, n_votes_ : int
        The parts, and those whose fit succeeded.
    column_types_ : dict
        Each column's type in words, such as "numbers" or "text".
    estimator_ : object
        The winning part's fitted clusterer.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.cluster import KMeans
    >>> X = np.random.default_rng(0).normal([0, 20] * 1000)[:, None]
    >>> voted = advgame.strategies.Vote(KMeans(2), parts=41).fit(X)
    >>> np.bincount(voted.labels_).tolist(), voted.lower_bounds().tolist()
    ([1000, 1000], [11, 11])
    """

    row_by_row = False  # for a model that 1.2.0 saved

    columns: list[Any] | None = None  # a saved model may lack it

    def __init__(
        self,
        clusterer: Any = None,
        parts: int | None = None,
        *,
        n_clusters: int | None = None,
        n_jobs: int | None = None,
        random_state: int | None = None,
        column_types: dict[str, str] | None = None,
        row_by_row: bool = False,
        columns: list[Any] | None = None,
    ) -> None:
        self.columns = columns
        self.clusterer, self.parts, self.n_clusters = clusterer, parts, n_clusters
        self.n_jobs, self.random_state, self.column_types = n_jobs, random_state, column_types
        self.row_by_row = row_by_row

    def _validate_params(self) -> None:
        check_flag("row_by_row", self.row_by_row)
        if self.parts is not None:
            whole("parts", self.parts, 1, _MOST_PARTS)
        if self.n_clusters is not None:
            whole("n_clusters", self.n_clusters, 1, limits.CLUSTERS)
        if self.random_state is not None:
            whole("random_state", self.random_state, 0, 2**32 - 1)
        if self.column_types is not None and not isinstance(self.column_types, dict):
            raise InputError("column_types must be a dict, such as an earlier fit's column_types_")
        if self.clusterer is not None and not hasattr(self.clusterer, "fit_predict"):
            raise InputError("clusterer must be a scikit-learn clusterer, or a pipeline that ends in one")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = (
            hasattr(self.clusterer, "__sklearn_tags__") and get_tags(self.clusterer).input_tags.sparse
        )
        return tags

    def fit(self, X: Any, y: object = None, *, memory: dict[Any, Any] | None = None, sample_weight: Any = None) -> Self:
        """Fit each part, and hold the vote.

        Parameters
        ----------
        X : array or data frame
            Whatever the clusterer takes.
        y : ignored
        memory : dict, optional
            For fitting nearly the same rows again and again: pass one dict, and only changed parts are refitted.
            It may serve several seeds, but only one clusterer.
        sample_weight : array of shape (rows,), optional
            Each part's clusterer gets the weights of its own rows. The vote counts each row once.

        Returns
        -------
        self
        """
        self._validate_params()
        require_types(X, self.column_types or {})
        self.column_types_ = column_types(X)
        X, template = self._checked(X, reset=True), self._template()
        weights = None if sample_weight is None else as_floats("sample_weight", np.asarray(sample_weight))
        if weights is not None and weights.shape != (rows_in(X),):
            raise InputError(f"sample_weight must give a weight to each of the {rows_in(X):,} rows")
        weight_keywords(template, weights)  # refuses a clusterer that takes none
        split = partition(self._hashed(X), weights)
        self.n_parts_ = self._parts_for(rows_in(X), template)
        part_of = (split.hashes % np.uint64(self.n_parts_)).astype(np.int64)[split.order]
        order = np.argsort(part_of, kind="stable")
        members = np.split(split.order[order], np.searchsorted(part_of[order], np.arange(1, self.n_parts_)))
        cache = None if memory is None else PartCache(memory, X, split.value_hashes)
        seeds = repr([value for name, value in template.get_params().items() if name.endswith("random_state")])

        def labelling(rows: Ints) -> tuple[PartModel, Ints]:
            own = None if weights is None else weights[rows]

            def fit() -> PartModel:
                return PartModel(template, take_rows(X, rows), own)

            if cache:
                return cache.labelling((seeds, split.hashes[rows].tobytes(), own is None or own.tobytes()), fit)
            model = fit()
            return model, model.label(X)

        # One thread in each fit, since the order of a parallel sum changes its last bits.
        pools = ThreadpoolController()
        with pools.limit(limits=1):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                self._aggregate(members, labelling, X, pools.select(user_api="openmp"))
            self._saved_under = None
            labels = self._winners_labels(X)
        self._used = np.unique(labels[labels >= 0])
        self.labels_ = self._renumbered(labels)
        return self

    def _aggregate(self, members: list[Ints], labelling: Any, X: Any, openmp: ThreadpoolController) -> None:
        errors: list[Exception] = []
        # Rows that one part puts together come to share words of bits, which leaves most other words empty.
        first = next(filter(None, (_tried(labelling, rows, errors) for rows in members)), None)
        self._order = np.argsort(first[1], kind="stable") if first else np.arange(rows_in(X))

        def vote(rows: Ints) -> tuple[PartModel, Bits] | None:
            with openmp.limit(limits=1):  # OpenMP's limit holds only in the thread that sets it
                cast = _tried(labelling, rows, errors)
            return cast and (cast[0], groups_of(cast[1][self._order]))

        votes = list(
            filter(None, Parallel(self.n_jobs, require="sharedmem")(delayed(vote)(rows) for rows in members if first))
        )
        self.n_votes_ = len(votes)
        if self.n_votes_ < majority(self.n_parts_):
            if self.n_parts_ == 1:
                raise errors[0]
            raise InputError(
                f"only {self.n_votes_} of {self.n_parts_} parts could be fitted, which is no majority ({errors[0]}); "
                "if they are too small, ask for fewer parts"
            ) from errors[0]
        models, groups = [model for model, _ in votes], [bits for _, bits in votes]
        votes.clear()
        self._consensus = Consensus.of(self.n_parts_, labellings_of(groups))
        self._winner = models[self._consensus.winner]
        self.estimator_ = self._winner.model

    def _winners_labels(self, X: Any) -> Ints:
        return labels_or_error(self._winner.predict, self.estimator_, X, unselected_columns(self.estimator_))

    def predict(self, X: Any) -> Ints:
        """Return the winning part's label for each row of `X`, or -1 for one that it cannot transform."""
        check_is_fitted(self)
        with naming_versions(self._saved_under):
            if "all" not in self.column_types_:
                X = conformed(X, self.column_types_, unselected_columns(self.estimator_))
            X = self._checked(X, reset=False)
            if isinstance(X, np.ndarray) and X.dtype.kind == "f":  # scikit-learn's convention is to refuse its gaps
                return self._renumbered(self._winner.predict(X.copy()))
            return self._renumbered(self._winners_labels(X))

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
        truth = checked_labels(self.labels_ if labels is None else labels, len(self.labels_))
        threat, rows, template = one_of("threat", threat, ("replace", "add", "remove")), len(truth), self._template()
        if self._unknown_steps() and not self.row_by_row:
            return np.zeros(truth.max() + 1, np.int64)
        safe = self._consensus.safe_budgets(truth[self._order], threat)
        # A number of parts that was chosen for the user must be the same after the move.
        step, steady = {"replace": 0, "add": 1, "remove": -1}[threat], 0
        while steady < safe.max(initial=0) and self._parts_for(rows + step * (steady + 1), template) == self.n_parts_:
            steady += 1
        return np.where(np.minimum(safe, steady) > 0, np.minimum(safe, steady) + 1, 0)

    def why_unproved(self) -> str:
        """Return the likeliest reason that `lower_bounds` proves nothing for some cluster; empty if there is none."""
        check_is_fitted(self)
        if self._unknown_steps() and not self.row_by_row:
            return why_unknown(self._unknown_steps())
        if len(bounds := self.lower_bounds()) and bounds.all():
            return ""
        rows = len(self.labels_)
        if self.n_parts_ < _FEWEST_PARTS:
            return f"{rows:,} rows in {self.n_parts_} parts leave no majority once a part or two are changed"
        if self.n_votes_ - majority(self.n_parts_) < 2:
            return f"only {self.n_votes_} of its {self.n_parts_} parts could be fitted"
        return (
            f"its clustering changes too much from part to part, with {self.n_parts_} parts of about "
            f"{rows // self.n_parts_:,} rows; fewer, larger parts may agree"
        )

    def vouched_for(self) -> list[str]:
        """Return the names of the steps for which the proof rests on your word, `row_by_row=True`."""
        return self._unknown_steps() if self.row_by_row else []

    def _unknown_steps(self) -> list[str]:
        return unknown_steps([getattr(self, "estimator_", self.clusterer)])

    def parts_of(self, X: Any) -> Ints:
        """Return the part that each row of the table `X` would be put in, among `n_parts_`."""
        check_is_fitted(self)
        return (partition(self._hashed(self._checked(X, reset=False))).hashes % np.uint64(self.n_parts_)).astype(
            np.int64
        )

    def _hashed(self, X: Any) -> Any:
        if self.columns is None:
            return X
        if all(isinstance(column, str) for column in self.columns):
            require_types(X, dict.fromkeys(self.columns, "gaps"), exactly=False)  # which any type passes for
            return select_columns(X, self.columns)
        return take_columns(X, self.columns)

    def _checked(self, X: Any, reset: bool) -> Any:
        """Numbers are checked as usual. Frames and text are the clusterer's business."""
        if hasattr(X, "columns") or hasattr(X, "to_frame"):
            return validate_data(self, as_table(X), reset=reset, skip_check_array=True)
        if not sparse.issparse(X) and np.asarray(X).dtype.kind in "OUS":
            X = np.asarray(X, dtype=object)
            return validate_data(self, X, reset=reset, skip_check_array=True) if X.ndim == 2 else X
        return validate_data(self, X, reset=reset, accept_sparse="csr", ensure_all_finite=False)

    def _template(self) -> Any:
        """The clusterer as every part fits it."""
        template = (
            make_pipeline(StandardScaler(), KMeans(n_init=3))
            if self.clusterer is None
            else private_clone(self.clusterer)
        )
        settings: dict[str, Any] = {}
        for name, value in template.get_params().items():
            if name.endswith("random_state") and value is None:
                settings[name] = self.random_state or 0
            elif name.endswith("handle_unknown") and value == "error" and _is_one_hot(template, name):
                settings[name] = "ignore"  # a small part misses the rare categories
        template.set_params(**settings)
        if self.n_clusters is not None:
            set_clusters(template, self.n_clusters)
        return template

    def _parts_for(self, rows: int, template: Any) -> int:
        if self.parts is not None:
            return int(self.parts)
        return chosen_parts(rows, clusters_of(template) or 1)

    def _renumbered(self, labels: Ints) -> Ints:
        """Clusters count up from 0. A group that no fitted row was in is noise."""
        return np.where(np.isin(labels, self._used), np.searchsorted(self._used, labels), -1)


def _tried(labelling: Any, rows: Ints, errors: list[Exception]) -> Any:
    """A part whose fit fails has no vote."""
    try:
        return labelling(rows)
    except MemoryError:
        raise
    except Exception as error:
        errors[1:] = [error]
        return None


def _is_one_hot(estimator: Any, parameter: str) -> bool:
    return isinstance(estimator.get_params().get(parameter.rpartition("__")[0]), OneHotEncoder)
