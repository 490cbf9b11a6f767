"""From parameters to a fit: draw the starts, race them, and finish the best."""

import math
import os
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from advgame import Board, InputError, Rules
from advgame.toolkit import Floats, as_floats, limits, merge_rows, positive, quoted, unknown, whole

from . import loop, starts, sweep
from .density import SHAPES, Mixture, require_distinct, require_seed
from .loop import FLOOR, Fits, Method
from .model import Blocks, Model, new_model
from .scaling import Scaling, scaling_of, spread_sample

_SORTED_UP_TO = 100_000  # rows; up to here a fit does not depend on their order
DEFAULT_ETA = 0.05  # as in R's tclust


@dataclass(repr=False, eq=False)
class EMLoop(Mixture):
    """The parameters that the EM defenders share. docs/estimators.md explains each."""

    n_components: int | None = None
    _: KW_ONLY
    covariance_type: str = "full"
    eigenvalue_ratio: float | None = 1000.0
    standardize: bool = True
    min_sigma: float | None = None
    n_init: int | None = None
    max_iter: int = 200
    tol: float = 1e-4
    init_params: str = "robust"
    means_init: Any = None
    weights_init: Any = None
    precisions_init: Any = None
    n_jobs: int | None = None
    random_state: Any = None

    _first_steps = 4  # that every start gets: enough to rank them
    _finalists = 3  # the starts that go on to converge

    def _starts(self, rows: int) -> int:
        """The default of `n_init`."""
        return 15

    def _method(self, plain: Method, scaling: Scaling) -> Method:
        """How this defender weighs a point."""
        return plain

    def _finish(self, data: Blocks, model: Model, method: Method, scaling: Scaling, X: Floats) -> tuple[Model, Method]:
        """A last word on the finalists, best first, and on the method that finishes them."""
        return model, method

    def _bar(self, fits: Fits, best: int) -> float:
        """The log density in the fit's coordinates below which `predict` calls a row an outlier."""
        return -math.inf

    def _validate_params(self) -> None:
        for name, valid in (("covariance_type", SHAPES), ("init_params", ("robust", "standard_normal"))):
            if getattr(self, name) not in valid:
                raise unknown(name, getattr(self, name), valid)
        if self.n_components is not None:
            whole("n_components", self.n_components, 1, limits.CLUSTERS)
        if self.n_init is not None:
            whole("n_init", self.n_init, 1, 10_000)
        whole("max_iter", self.max_iter, 1, 100_000)
        if self.n_jobs != -1 and self.n_jobs is not None:
            whole("n_jobs", self.n_jobs, 1)
        if not (isinstance(self.tol, Real) and self.tol >= 0):
            raise InputError(f"tol must be a number of at least 0, not {quoted(self.tol)}")
        ratio = self.eigenvalue_ratio
        if not (ratio is None or (isinstance(ratio, Real) and ratio >= 1)):
            raise InputError(f"eigenvalue_ratio must be at least 1, or inf for no bound, not {quoted(ratio)}")
        if self.min_sigma is not None:
            positive("min_sigma", self.min_sigma)
        if not isinstance(self.standardize, (bool, np.bool_)):
            raise InputError(f"standardize must be true or false, not {quoted(self.standardize)}")
        require_seed(self.random_state)

    def check(self, board: Board, rules: Rules) -> None:
        """Raise InputError if the parameters do not fit this `board` and these `rules`."""
        self._validate_params()
        k = self.n_components or rules.list_size or 1
        limits.require(k, limits.CLUSTERS, "components", "ask for fewer clusters, or use top-k")
        self._given(k, board.points.shape[1])

    def _given(self, k: int, d: int) -> list[Any]:
        """The means, weights and full covariances to start from, each None unless the user gave it."""
        shape = dict(zip(SHAPES, ((k, d, d), (d, d), (k, d), (k,))))[self.covariance_type]
        given: list[Any] = []
        for name, wanted in (("means_init", (k, d)), ("weights_init", (k,)), ("precisions_init", shape)):
            value = None if getattr(self, name) is None else as_floats(name, getattr(self, name))
            if value is not None and value.shape != wanted and (value.shape, d) != (wanted[:1], 1):
                raise InputError(f"{name} must have the shape {wanted}, not {value.shape}")
            given.append(None if value is None else value.reshape(wanted))
        weights, precisions = given[1:]
        if weights is not None and (weights.min() < 0 or abs(weights.sum() - 1) > 1e-6):
            raise InputError("weights_init must be shares that add up to 1")
        if precisions is not None:
            if self.covariance_type in ("diag", "spherical"):
                precisions = precisions.reshape(k, -1, 1) * np.eye(d)
            try:
                np.linalg.cholesky(precisions)
            except np.linalg.LinAlgError:
                raise InputError("precisions_init must be positive definite") from None
            given[2] = np.linalg.inv(precisions).reshape(-1, d, d)
        return given

    def _fit(self, X: Floats, weights: Floats | None, merged: bool) -> None:
        k = int(self.n_components or 1)
        means, shares, covariances = self._given(k, X.shape[1])
        if means is None and not merged and len(X) <= _SORTED_UP_TO:
            X, weights, _ = merge_rows(X, np.ones(len(X)) if weights is None else weights)
            merged = True
        if merged or len(set(X[: 4 * k, 0].tolist())) < k:
            require_distinct(k, len(X) if merged else len(merge_rows(X, np.ones(len(X)))[0]))
        per_column = self.standardize and self.min_sigma is None and self.covariance_type != "spherical"
        scaling = scaling_of(X, weights, k, per_column)
        method = self._method(self._plain(scaling), scaling)
        data = scaling.blocks(X, weights)

        d = len(scaling.columns)
        if self.init_params == "standard_normal" and means is None:  # the slides' start, in raw units
            means = self._rng().standard_normal((k, X.shape[1]))
            shares = np.full(k, 1 / k) if shares is None else shares
            covariances = np.eye(X.shape[1])[None] if covariances is None else covariances
        if means is None or shares is None or covariances is None:
            rng = self._rng()
            few, few_weights = sample_rows(X, weights, max(2000, 20 * k * (d + 8)), k, rng)
            if means is None:
                model = starts.drawn(scaling.inside(few), few_weights, k, self._start_trims(method, len(few)), rng)
            else:
                model = starts.around(scaling.inside(few), few_weights, scaling.inside(means), method.trim)
        else:
            model = new_model(scaling.inside(means)[None], np.eye(d), shares)
        if shares is not None:
            model.weights[:] = shares
        if covariances is not None:
            model.covariances[:] = covariances[:, scaling.columns[:, None], scaling.columns] / np.outer(
                scaling.scale, scaling.scale
            )
        if model.starts > 1:
            model = self._race(data if few is X else scaling.blocks(few, few_weights), model, method, few is X)

        model, method = self._finish(data, model, method, scaling, X)
        threads = (os.cpu_count() or 1) if self.n_jobs == -1 else int(self.n_jobs or 1)
        fits = loop.run(data, model, method, int(self.max_iter), self.tol, threads)
        best = int(fits.objective.argmax()) if model.starts > 1 else 0
        self._note(fits, best, scaling, data.total - loop.discarded(data.total, method.trim))
        self._keep(scaling, fits.model.take([best]), self._bar(fits, best))

    def _plain(self, scaling: Scaling) -> Method:
        floor = FLOOR if self.min_sigma is None else (self.min_sigma / scaling.scale[0]) ** 2
        return Method(SHAPES.index(self.covariance_type), self.eigenvalue_ratio or math.inf, floor)

    def _note(self, fits: Fits, best: int, scaling: Scaling, kept: float) -> None:
        """Describe the start that was kept."""
        self.n_iter_, self.converged_ = int(fits.steps[best]), bool(fits.converged[best])
        self.lower_bounds_ = fits.state.history[best, : self.n_iter_] - scaling.log_volume
        self.lower_bound_ = float(self.lower_bounds_[-1])
        self.objective_ = self.lower_bound_ * kept

    def _start_trims(self, method: Method, rows: int) -> Floats:
        # With nothing to trim, half the starts ignore stray points all the same; the objective decides.
        trims = np.full(int(self.n_init or self._starts(rows)), method.trim)
        trims[1::2] = method.trim or DEFAULT_ETA
        return trims

    def _race(self, data: Blocks, model: Model, method: Method, whole_data: bool) -> Model:
        """A few steps from every start, then the best few. On a sample, only its winner goes on."""
        # Hard assignments need no exp, and rank starts about as well.
        quick = replace(method, rule=sweep.TRIM, hard=True) if method.trim else method
        fits = loop.run(data, model, quick, min(self._first_steps, int(self.max_iter)), self.tol, final_cutoffs=False)
        model = model.take(np.argsort(-fits.objective, kind="stable")[: self._finalists])
        if whole_data:
            return model
        fits = loop.run(data, model, method, int(self.max_iter), self.tol, final_cutoffs=False)
        return model.take([fits.objective.argmax()])


@dataclass(repr=False, eq=False)
class RobustLoop(EMLoop):
    """An EM defender that may set aside a share `eta` of the points: by default 0.05, or the round's."""

    _: KW_ONLY
    eta: float | None = None
    eigenvalue_ratio: float | None = 100.0

    @property
    def _share(self) -> float:
        return DEFAULT_ETA if self.eta is None else float(self.eta)

    def _validate_params(self) -> None:
        super()._validate_params()
        Rules(eta=self.eta)

    def _bar(self, fits: Fits, best: int) -> float:
        return float(fits.state.cutoffs[best])


def sample_rows(
    X: Floats, weights: Floats | None, size: int, k: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The rows that the starts are drawn from and raced on: all of them, if they are few."""
    if len(X) > size:
        few, few_weights, _ = merge_rows(X[spread_sample(len(X), weights, size, rng)], np.ones(size))
        if len(few) >= k:
            return few, few_weights
    return X, np.ones(len(X)) if weights is None else weights
