"""Choosing K and eta together, from the trimmed likelihood over both, as R's ctlcurves does."""

import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import chdtri

from ..players.registry import Registry
from ..support import limits
from ..support.errors import InputError, whole

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FALSE_ALARMS = 0.01  # the chance that clean Gaussian data has any row which counts as an outlier
_MOST_FITS = 1000


@dataclass(frozen=True)
class Curves:
    """The trimmed likelihood of `TCLUST` over K and eta. `print` gives the suggestion in words.

    Attributes
    ----------
    table : DataFrame
        The objective, with a row for each `eta` and a column for each K.
    n_components : int
        The suggested K: the one that does best by BIC at most values of eta.
    eta : float
        The suggested share: the least at which that K does best and keeps no outlier.

    Examples
    --------
    >>> X = [[x + step / 10] for x in (0, 10) for step in range(20)]
    >>> advgame.likelihood_curves(X, clusters=[1, 2], etas=[0, 0.1]).table.shape
    (2, 2)
    """

    table: pd.DataFrame
    n_components: int
    eta: float

    def __str__(self) -> str:
        edge = " That is the most that was tried, so try more." if self.n_components == self.table.columns[-1] else ""
        return f"Suggested: n_components={self.n_components}, eta={self.eta:g}.{edge}"

    def plot(self) -> "Figure":
        """Return a Matplotlib figure with a curve for each K. Past the right K, the curves lie together."""
        from ..pages.sheet import figure_of
        from .figure import draw_curves

        return figure_of(partial(draw_curves, self.table, self.n_components, self.eta))


def likelihood_curves(
    X: Any,
    clusters: Iterable[int] = (1, 2, 3, 4, 5),
    etas: Iterable[float] = (0.0, 0.02, 0.05, 0.1, 0.15, 0.2),
    *,
    sample_weight: Any = None,
    **parameters: Any,
) -> Curves:
    """Fit `TCLUST` over a grid of K and eta, and suggest both (García-Escudero and others, 2011).

    Parameters
    ----------
    X : array or data frame of shape (rows, d)
    clusters : iterable of int, default 1 to 5
    etas : iterable of float, default 0 to 0.2
    sample_weight : array of shape (rows,), optional
    **parameters
        For `TCLUST`, such as `eigenvalue_ratio`. Its `random_state` is 0 unless you give one.

    Returns
    -------
    Curves

    Examples
    --------
    >>> import numpy as np
    >>> X = np.r_[np.random.default_rng(0).normal([0, 10, 20] * 100), [-30, 45, 80, 130]][:, None]
    >>> print(advgame.likelihood_curves(X))
    Suggested: n_components=3, eta=0.02.
    """
    sizes, shares = sorted({whole("clusters", k, 1, limits.CLUSTERS) for k in clusters}), sorted(set(etas))
    if not sizes or not shares:
        raise InputError("clusters and etas must each hold a value")
    if {"n_components", "eta"} & parameters.keys():
        raise InputError("the grid sets n_components and eta; give clusters and etas")
    limits.require(len(sizes) * len(shares), _MOST_FITS, "fits", "give fewer values")
    table = pd.DataFrame(np.nan, pd.Index(shares, name="eta"), pd.Index(sizes, name="n_components"))
    penalised, tidy = table.copy(), table.isna()
    for eta, k in product(shares, sizes):
        model = Registry().find("defender", "tclust")(k, eta=eta, **{"random_state": 0, **parameters})
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "the best start did not converge")  # with too many clusters, few do
            model.fit(X, sample_weight=sample_weight)
        table.loc[eta, k] = model.objective_
        penalised.loc[eta, k] = model.objective_ - _charge(model, X, sample_weight)
        tidy.loc[eta, k] = not _keeps_an_outlier(model, np.asarray(X, dtype=np.float64))
    best = penalised.idxmax(axis=1)
    # Of equally common ones, that with less trimming, since enough of it hides a whole cluster.
    k = max(best.unique(), key=lambda k: (best == k).sum())
    candidates = best.index[best == k]
    return Curves(table, int(k), float(next((eta for eta in candidates if tidy.loc[eta, k]), candidates[-1])))


def _charge(model: Any, X: Any, weights: Any) -> float:
    """Half of BIC's, in log likelihood. BIC and AIC differ only in what they charge for a parameter."""
    points = len(model.labels_) if weights is None else float(np.sum(weights))
    parameters = (model.bic(X, weights) - model.aic(X, weights)) / (math.log(points) - 2)
    return float(parameters * math.log(points) / 2)


def _keeps_an_outlier(model: Any, X: np.ndarray) -> bool:
    """Whether some kept row is further from its cluster than any of so many Gaussian rows should be."""
    labels, roots, d = model.labels_, model.precisions_cholesky_, X.shape[1]
    for k, mean in enumerate(model.means_):
        root, offsets = roots if model.covariance_type == "tied" else roots[k], X[labels == k] - mean
        y = offsets @ root if model.covariance_type in ("full", "tied") else offsets * root
        if (y**2).sum(axis=1).max(initial=0) > chdtri(d, _FALSE_ALARMS / len(X)):
            return True
    return False
