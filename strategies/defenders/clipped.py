"""Any clusterer, after each column of numbers is capped."""

from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from advgame import InputError
from advgame.toolkit import (
    as_table,
    cap_columns,
    column_types,
    columns_of,
    conformed,
    quoted,
    weight_keywords,
)

from .refusals import labels_or_error, naming_versions
from .unread import unselected_columns
from .wrapping import Versioned, private_clone


class Clipped(ClusterMixin, Versioned):
    """Cap each column of numbers at its own percentiles before the fit, so that no few rows can lie far out.

    It needs no trusted table, and proves nothing. It may change the clusters, so check its agreement with `harden`.

    Parameters
    ----------
    clusterer : scikit-learn clusterer or pipeline
    share : float, default 0.02
        The share of a column that lies beyond each cap. A column of whole numbers stays one.

    Attributes
    ----------
    labels_ : ndarray
    caps_ : ndarray of shape (2, columns)
        Each column's least and greatest value after the capping; infinite for one that holds no numbers, or
        that a ColumnTransformer leaves out.
    estimator_ : object
        The fitted clone of the clusterer.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.cluster import KMeans
    >>> X = np.r_[np.random.default_rng(0).normal([0, 20] * 100), 1e9][:, None]
    >>> sorted(np.bincount(advgame.strategies.Clipped(KMeans(2)).fit_predict(X)).tolist())
    [100, 101]
    """

    def __init__(self, clusterer: Any = None, share: float = 0.02) -> None:
        self.clusterer, self.share = clusterer, share

    def _validate_params(self) -> None:
        if not isinstance(self.share, Real) or not 0 <= self.share < 0.5:
            raise InputError(f"share must be at least 0 and below 0.5, not {quoted(self.share)}")
        if not hasattr(self.clusterer, "fit_predict"):
            raise InputError("clusterer must be a scikit-learn clusterer, or a pipeline that ends in one")

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        """Cap the table `X`, fit the clusterer with any `sample_weight`, and return the model. `y` is ignored."""
        self._validate_params()
        capped, self.caps_ = cap_columns(X, self.share)
        self.estimator_, self._types, self._saved_under = private_clone(self.clusterer), column_types(X), None
        self.labels_ = np.asarray(
            self.estimator_.fit_predict(capped, **weight_keywords(self.estimator_, sample_weight))
        )
        # The caps of a column are two of its cells, which a saved model must not hold if nothing reads them.
        names = [str(cells.name) for cells in columns_of(as_table(X))]
        self.caps_[:, np.isin(names, unselected_columns(self.estimator_))] = [[-np.inf], [np.inf]]
        return self

    @available_if(lambda self: hasattr(self.clusterer, "predict"))
    def predict(self, X: Any) -> Any:
        """Return the label of each row of `X` under the fitted table's caps, or -1 if it cannot be transformed."""
        check_is_fitted(self)
        with naming_versions(self._saved_under):
            unread = unselected_columns(self.estimator_)
            if "all" not in self._types:
                X = conformed(X, self._types, unread)
            capped = cap_columns(X, self.share, self.caps_)[0]
            return labels_or_error(self.estimator_.predict, self.estimator_, capped, unread)
