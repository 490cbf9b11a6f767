"""What every mixture defender is: a scikit-learn density estimator, and a player in the game."""

import copy
import math
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from advgame import InputError, View
from advgame.toolkit import Floats, Ints, whole

from . import loop
from .loop import FLOOR, Method
from .model import Blocks, Model
from .rows import Rows
from .scaling import Scaling

SHAPES = ("full", "tied", "diag", "spherical")
_ROUNDING = 1e-9  # of a log density, so that the row which set the bar stays above it


class Mixture(DensityMixin, BaseEstimator):
    """A fitted Gaussian mixture. A subclass supplies `_fit`, which ends by calling `_keep`."""

    n_components: int | None
    covariance_type: str
    random_state: Any
    tol: float
    converged_: bool
    eta: float | None  # the robust ones only

    def _fit(self, X: Floats, weights: Floats | None, merged: bool) -> Rows:
        """`merged` says that the rows are already sorted and distinct. No weight is zero."""
        raise NotImplementedError

    def _unused(self) -> list[str]:
        """Why each setting that has no effect has none."""
        raise NotImplementedError

    def fit(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the mixture.

        Parameters
        ----------
        X : array or data frame of shape (rows, d)
        y : ignored
        sample_weight : array of shape (rows,), optional
            A weight of w counts as w copies of its row.

        Returns
        -------
        self
        """
        self._validate_params()
        X = self._checked(X, reset=True)
        weights = _checked_weights(sample_weight, len(X))
        for reason in self._unused():
            warnings.warn(reason, stacklevel=2)
        if weights is None or weights.all():
            rows = self._fit(X, weights, merged=False)
        else:
            rows = self._fit(X[weights > 0], weights[weights > 0], merged=False)
        self.labels_ = self._labels(X, rows.blocks if rows.X is X else None)
        if not self.converged_ and self.tol > 0:
            warnings.warn("the best start did not converge; raise max_iter or tol", ConvergenceWarning, stacklevel=2)
        return self

    def fit_predict(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> Ints:
        """Fit to `X` with `sample_weight`, as `fit` does, and return its labels. `y` is ignored."""
        return self.fit(X, sample_weight=sample_weight).labels_

    def _checked(self, X: Any, reset: bool = False) -> Floats:
        if not reset:
            self._require_fitted()
        if np.ma.is_masked(X):
            raise InputError("X has masked values, which would be used as they stand; fill them in or drop those rows")
        # scikit-learn's checks take as long as twenty iterations on a thousand rows, and such an array passes them.
        is_plain = type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size and np.isfinite(X.sum())
        if is_plain and reset and "feature_names_in_" not in vars(self):
            self.n_features_in_ = X.shape[1]
            return X
        return validate_data(self, X, dtype=np.float64, reset=reset, skip_check_array=bool(is_plain))

    def defend(self, view: View) -> Floats:
        """Fit to `view`, and return the means. Parameters left at None take the round's K and eta."""
        fitted = self._fit_view(view)
        heaviest = np.argsort(-fitted.weights_, kind="stable")[: view.list_size]
        return fitted.means_[np.sort(heaviest[fitted.weights_[heaviest] > 0])]

    def label_rows(self, view: View) -> Ints:
        """Return the component of each row of `view`, or -1 for an outlier."""
        return self._fit_view(view)._labels(view.points)

    def _set_game_defaults(self, view: View) -> None:
        self.n_components = min(self.n_components or view.list_size, len(view.counts))
        if getattr(self, "eta", 0) is None:
            self.eta = view.eta

    def _fit_view(self, view: View, share_of_eta: float = 1.0) -> Self:
        player = copy.copy(self)
        player._validate_params()
        player._set_game_defaults(view)
        if share_of_eta != 1:
            player.eta = share_of_eta * (player.eta or 0.0)
        player.random_state = view.seed
        player._fit(view.points, view.counts.astype(np.float64), merged=True)
        return player

    def _rng(self) -> np.random.Generator:
        state = self.random_state
        if state is None or isinstance(
            state, np.random.RandomState
        ):  # None is NumPy's global state, as in scikit-learn
            state = check_random_state(state).randint(2**31)
        return np.random.default_rng(state)

    def _keep(self, scaling: Scaling, model: Model, method: Method, cutoff: float) -> None:
        """Publish one start's model in the data's units. A score below `cutoff` marks an outlier."""
        self._scaling, self._model, self._method_kept, self._cutoff = scaling, model, method, cutoff
        self.weights_ = model.weights[0].copy()
        self.means_ = scaling.centre + model.means[0] @ scaling.basis
        if self.covariance_type in ("diag", "spherical"):
            spreads = diagonal = np.einsum("kjj->kj", model.covariances[0]) @ scaling.basis**2
        else:
            spreads = scaling.basis.T @ model.covariances[0] @ scaling.basis
            diagonal = np.einsum("kjj->kj", spreads)
        if self._restores:  # keep the restored columns' covariance invertible
            restored = np.setdiff1d(np.arange(len(scaling.centre)), scaling.columns)
            diagonal[:, restored] += FLOOR * np.maximum(diagonal[:, restored], scaling.scale.min() ** 2)
        if self.covariance_type == "spherical":
            spreads = spreads[:, scaling.columns[0]]
        self.covariances_ = spreads[0] if self.covariance_type == "tied" else spreads
        self._published = [self.weights_.copy(), self.means_.copy(), self.covariances_.copy()]

    def _require_fitted(self) -> None:
        """Its methods work from the fit's own coordinates, so an edit of a published array could have no effect."""
        check_is_fitted(self)
        for name, fitted in zip(("weights_", "means_", "covariances_"), self._published):
            if not np.array_equal(getattr(self, name), fitted, equal_nan=True):
                raise InputError(f"{name} was edited after the fit, which has no effect; refit from means_init instead")

    @property
    def _restores(self) -> bool:
        """Whether some column was constant or redundant."""
        return len(self._scaling.columns) < len(self._scaling.centre)

    @property
    def precisions_cholesky_(self) -> Floats:
        """The upper-triangular U for which UU' is each precision, shaped as for GaussianMixture."""
        self._require_fitted()
        if self.covariance_type in ("diag", "spherical"):
            return np.asarray(self.covariances_**-0.5)
        return np.triu(np.linalg.inv(np.linalg.cholesky(self.covariances_)).swapaxes(-1, -2))

    @property
    def precisions_(self) -> Floats:
        """The inverses of `covariances_`, in the same shape."""
        roots = self.precisions_cholesky_
        return roots**2 if self.covariance_type in ("diag", "spherical") else roots @ roots.swapaxes(-1, -2)

    def _labels(self, X: Floats, blocks: Blocks | None = None) -> Ints:
        bar = self._cutoff - _ROUNDING * (1 + abs(self._cutoff))
        found = loop.labels(blocks or self._scaling.blocks(X, None), self._model, self._method_kept, bar)[: len(X)]
        if self._restores and bar > -np.inf:
            found[self._scaling.strays(X) > 0] = -1
        return found.astype(np.int64)

    def _squares(self, X: Floats) -> Floats:
        """Each row's squared Mahalanobis distance from each component."""
        squares = self._model.squares(self._scaling.inside(X))
        return squares + 2 * self._scaling.strays(X)[:, None] if self._restores else squares

    def predict(self, X: Any) -> Ints:
        """Return the likeliest component of each row of `X`, or -1 for an outlier. `fit` sets the bar for that."""
        return self._labels(self._checked(X))

    def predict_proba(self, X: Any) -> Floats:
        """Return the posterior over the K components of each row of `X`, given that it is no outlier."""
        X = self._checked(X)
        joint = self._model.log_joint(self._scaling.inside(X))
        odds = np.exp(joint - joint.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def score_samples(self, X: Any) -> Floats:
        """Return the log density of each row of `X` under the K components."""
        X = self._checked(X)
        scores = np.logaddexp.reduce(self._model.log_joint(self._scaling.inside(X)), axis=1) - self._scaling.log_volume
        return scores - self._scaling.strays(X) if self._restores else scores

    def score(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> float:
        """Return the mean of `score_samples` over `X`, weighted by any `sample_weight`. `y` is ignored."""
        scores = self.score_samples(X)
        return float(np.average(scores, weights=_checked_weights(sample_weight, len(scores))))

    def bic(self, X: Any, sample_weight: ArrayLike | None = None) -> float:
        """Return the Bayesian information criterion on `X`, with any `sample_weight`; lower is better.

        An outlier costs what a point at the bar does.
        """
        deviance, points = self._deviance(X, sample_weight)
        return deviance + self._free_parameters() * math.log(points)

    def aic(self, X: Any, sample_weight: ArrayLike | None = None) -> float:
        """Return Akaike's information criterion on `X`, with any `sample_weight`. Outliers count as in `bic`."""
        return self._deviance(X, sample_weight)[0] + 2 * self._free_parameters()

    def _deviance(self, X: Any, sample_weight: ArrayLike | None) -> tuple[float, float]:
        scores = np.maximum(self.score_samples(X), self._cutoff - self._scaling.log_volume)
        weights = _checked_weights(1.0 if sample_weight is None else sample_weight, len(scores))
        assert weights is not None
        return float(-2 * scores @ weights), float(weights.sum())

    def _free_parameters(self) -> int:
        k, d = self._model.means.shape[1:]
        spreads = {"full": k * d * (d + 1) // 2, "tied": d * (d + 1) // 2, "diag": k * d, "spherical": k}
        return int(spreads[self.covariance_type] + k * d + k - 1)

    def sample(self, n_samples: int = 1) -> tuple[Floats, Ints]:
        """Return `n_samples` points drawn from the K components, and the component of each."""
        self._require_fitted()
        state, d = self.random_state, self._model.means.shape[2]
        rng = state if isinstance(state, np.random.Generator) else check_random_state(state)
        sizes = rng.multinomial(whole("n_samples", n_samples, 1), self.weights_)
        z = [
            mean + np.linalg.solve(whitener, rng.standard_normal((d, size))).T
            for mean, whitener, size in zip(self._model.means[0], self._model.whiteners[0], sizes)
        ]
        return self._scaling.centre + np.concatenate(z) @ self._scaling.basis, np.repeat(np.arange(len(sizes)), sizes)


class Clusters(NamedTuple):
    """What one fit takes for the clusters."""

    means: Floats
    shares: Floats
    squares: Callable[[Floats], Floats]  # each row's squared Mahalanobis distance from each cluster
    labels: Callable[[Floats], Ints]


def clusters_in(defender: Mixture, view: View, share_of_eta: float = 1.0) -> Clusters:
    fit = defender._fit_view(view, share_of_eta)
    return Clusters(fit.means_, fit.weights_, fit._squares, fit._labels)


def _checked_weights(sample_weight: ArrayLike | None, rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    given = np.full(rows, sample_weight) if np.isscalar(sample_weight) else sample_weight
    weights = check_array(given, dtype=np.float64, ensure_2d=False, input_name="sample_weight")
    if weights.shape != (rows,) or weights.min() < 0:
        raise InputError(f"sample_weight must hold {rows} numbers, none negative")
    if not weights.any():
        raise InputError("every sample weight is zero; at least one must be positive")
    return weights


def require_seed(state: Any) -> None:
    if not (state is None or isinstance(state, (np.random.RandomState, np.random.Generator))):
        whole("random_state", state, 0, 2**32 - 1)
        if isinstance(state, float):
            raise InputError(f"random_state must be an integer, not {state!r}")
