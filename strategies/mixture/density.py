"""What every mixture defender is: a scikit-learn density estimator, and a player in the game."""

import copy
import math
import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from advgame import InputError, View
from advgame.toolkit import Floats, Ints, whole

from .loop import FLOOR
from .model import Model
from .scaling import Scaling

SHAPES = ("full", "tied", "diag", "spherical")


class Mixture(DensityMixin, BaseEstimator):
    """A fitted Gaussian mixture. A subclass supplies `_fit`, which ends by calling `_keep`."""

    n_components: int | None
    covariance_type: str
    random_state: Any
    converged_: bool
    eta: float | None  # the robust ones only

    def _fit(self, X: Floats, weights: Floats | None, merged: bool) -> None:
        """`merged` says that the rows are already sorted and distinct. No weight is zero."""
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
        X = validate_data(self, X, dtype=np.float64)
        weights = None
        if sample_weight is not None:
            given = np.full(len(X), sample_weight) if np.isscalar(sample_weight) else sample_weight
            weights = check_array(given, dtype=np.float64, ensure_2d=False, input_name="sample_weight")
            if weights.shape != (len(X),) or weights.min() < 0:
                raise InputError(f"sample_weight must hold {len(X)} numbers, none negative")
            if not weights.any():
                raise InputError("every sample weight is zero; at least one must be positive")
            if not weights.all():
                X, weights = X[weights > 0], weights[weights > 0]
        self._fit(X, weights, merged=False)
        if not self.converged_ and getattr(self, "tol", 0) > 0:
            warnings.warn("the best start did not converge; raise max_iter or tol", ConvergenceWarning, stacklevel=2)
        return self

    def fit_predict(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> Ints:
        """Fit to `X` with `sample_weight`, as `fit` does, and return its labels. `y` is ignored."""
        return self.fit(X, sample_weight=sample_weight).predict(X)

    def defend(self, view: View) -> Floats:
        """Fit to `view`, and return the means. Parameters left at None take the round's K and eta."""
        fitted = self._fit_view(view)
        heaviest = np.argsort(-fitted.weights_, kind="stable")[: view.list_size]
        return fitted.means_[np.sort(heaviest[fitted.weights_[heaviest] > 0])]

    def label_rows(self, view: View) -> Ints:
        """Return the component of each row of `view`, or -1 for an outlier."""
        return self._fit_view(view).predict(view.points)

    def _seat(self, view: View) -> None:
        self.n_components = min(self.n_components or view.list_size, len(view.counts))
        if getattr(self, "eta", 0) is None:
            self.eta = view.eta

    def _fit_view(self, view: View) -> Self:
        player = copy.copy(self)
        player._validate_params()
        player._seat(view)
        player.random_state = view.seed
        player._fit(view.points, view.counts.astype(np.float64), merged=True)
        return player

    def _rng(self) -> np.random.Generator:
        state = self.random_state
        if isinstance(state, np.random.RandomState):
            state = state.randint(2**31)
        return np.random.default_rng(state)

    def _keep(self, scaling: Scaling, model: Model, cutoff: float) -> None:
        """Publish one start's model in the data's units. A score below `cutoff` marks an outlier."""
        d = len(scaling.columns)
        self._scaling, self._model, self._cutoff = scaling, model, cutoff
        self.weights_ = model.weights[0].copy()
        self.means_ = scaling.centre + model.means[0] @ scaling.basis
        full = scaling.basis.T @ model.covariances[0] @ scaling.basis
        if d < len(scaling.centre):  # keep the restored columns' covariance invertible
            diagonal = np.einsum("kjj->kj", full)
            restored = np.setdiff1d(np.arange(len(scaling.centre)), scaling.columns)
            diagonal[:, restored] += FLOOR * np.maximum(diagonal[:, restored], scaling.scale.min() ** 2)
        if self.covariance_type == "spherical":
            self.covariances_ = full[:, scaling.columns[0], scaling.columns[0]]
        elif self.covariance_type == "diag":
            self.covariances_ = np.einsum("kjj->kj", full).copy()
        else:
            self.covariances_ = full[0] if self.covariance_type == "tied" else full

    def _log_joint(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self._model.log_joint(self._scaling.inside(validate_data(self, X, dtype=np.float64, reset=False)))

    def _inlier_score(self, joint: Floats) -> Floats:
        return np.logaddexp.reduce(joint, axis=1)

    def predict(self, X: Any) -> Ints:
        """Return the likeliest component of each row of `X`, or -1 for an outlier. `fit` sets the bar for that."""
        joint = self._log_joint(X)
        outlier = self._inlier_score(joint) < self._cutoff - 1e-9 * (1 + abs(self._cutoff))
        return np.where(outlier, -1, joint.argmax(axis=1))

    def predict_proba(self, X: Any) -> Floats:
        """Return the posterior over the K components of each row of `X`, given that it is no outlier."""
        joint = self._log_joint(X)
        odds = np.exp(joint - joint.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def score_samples(self, X: Any) -> Floats:
        """Return the log density of each row of `X` under the K components."""
        return np.logaddexp.reduce(self._log_joint(X), axis=1) - self._scaling.log_volume

    def score(self, X: Any, y: Any = None) -> float:
        """Return the mean of `score_samples` over `X`. `y` is ignored."""
        return float(self.score_samples(X).mean())

    def bic(self, X: Any) -> float:
        """Return the Bayesian information criterion on `X`. An outlier costs what a point at the bar does."""
        scores = np.maximum(self.score_samples(X), self._cutoff - self._scaling.log_volume)
        k, d = self._model.means.shape[1:]
        spreads = dict(zip(SHAPES, (k * d * (d + 1) // 2, d * (d + 1) // 2, k * d, k)))[self.covariance_type]
        return float(-2 * scores.sum() + (spreads + k * d + k - 1) * math.log(len(scores)))

    def sample(self, n_samples: int = 1) -> tuple[Floats, Ints]:
        """Return `n_samples` points drawn from the K components, and the component of each."""
        check_is_fitted(self)
        state, d = self.random_state, self._model.means.shape[2]
        rng = state if isinstance(state, np.random.Generator) else check_random_state(state)
        sizes = rng.multinomial(whole("n_samples", n_samples, 1), self.weights_)
        z = [
            mean + np.linalg.solve(whitener, rng.standard_normal((d, size))).T
            for mean, whitener, size in zip(self._model.means[0], self._model.whiteners[0], sizes)
        ]
        return self._scaling.centre + np.concatenate(z) @ self._scaling.basis, np.repeat(np.arange(len(sizes)), sizes)


def require_distinct(components: int, rows: int) -> None:
    if components > rows:
        raise InputError(
            f"n_components={components} is more than the {rows} distinct rows of positive weight "
            f"(n_samples={rows}); lower it"
        )


def require_seed(state: Any) -> None:
    if not (state is None or isinstance(state, (np.random.RandomState, np.random.Generator))):
        whole("random_state", state, 0, 2**32 - 1)
        if isinstance(state, float):
            raise InputError(f"random_state must be an integer, not {state!r}")
