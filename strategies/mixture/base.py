"""From parameters to a fit: draw the starts, race them, and finish the best."""

import math
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from joblib import effective_n_jobs

from advgame import Board, InputError, Rules
from advgame.toolkit import Floats, as_floats, limits, positive, quoted, unknown, whole

from . import loop, starts, sweep
from .density import SHAPES, Mixture, require_seed
from .loop import FLOOR, Fits, Method
from .model import Blocks, Model, new_model
from .rows import Rows, Sample, distinct_rows
from .scaling import Scaling, scaling_of

DEFAULT_ETA = 0.05  # as in R's tclust
_FIRST_STEPS = 4  # that every start gets: enough to rank them
_FINALISTS = 3  # since after so few steps, the second or third often overtakes the first
_STRETCHED = 0.6  # of the k-means starts on whitened rows; the others find clusters that differ along a short axis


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

    _subset_share = 0.0  # of the starts, which come from d + 1 random rows and not from k-means

    def _starts(self, rows: int, columns: int) -> int:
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
        if self.n_jobs is not None and not (isinstance(self.n_jobs, Integral) and self.n_jobs):
            raise InputError(
                "n_jobs must be a number of threads, or -1 for all, -2 for all but one and so on, "
                f"not {quoted(self.n_jobs)}"
            )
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

    def _unused(self) -> list[str]:
        unused = []
        if self.means_init is not None and self.n_init not in (None, 1):
            unused.append("n_init has no effect beside means_init, which is one start")
        if self.means_init is not None and self.init_params != "robust":
            unused.append("init_params has no effect beside means_init")
        return unused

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
            given[2] = _inverses(precisions, self.covariance_type, d)
        return given

    def _fit(self, X: Floats, weights: Floats | None, merged: bool) -> Rows:
        rows = self._rows(X, weights, merged)
        method = self._method(self._plain(rows.scaling), rows.scaling)
        model = self._first_models(rows, method)
        if model.starts > 1:
            model = self._race(rows, model, method)
        model, method = self._finish(rows.blocks, model, method, rows.scaling, rows.X)
        self._converge(rows, model, method)
        return rows

    def _rows(self, X: Floats, weights: Floats | None, merged: bool) -> Rows:
        per_column = self.standardize and self.min_sigma is None and self.covariance_type != "spherical"
        # A start of the user's own needs no help to see shapes, and whitening would cost more than its fit.
        own_start = self.means_init is not None
        whiten = per_column and self.covariance_type != "diag" and not (own_start and self.precisions_init is not None)
        k = int(self.n_components or 1)
        X, weights = distinct_rows(X, weights, k, merged, sort=not own_start)
        rows = Rows(X, weights, k, scaling_of(X, weights, k, per_column), self._rng)
        return rows.whitened() if whiten else rows

    def _first_models(self, rows: Rows, method: Method) -> Model:
        scaling, k, d = rows.scaling, rows.k, rows.X.shape[1]
        means, shares, covariances = self._given(k, d)
        if self.init_params == "standard_normal" and means is None:  # the slides' start, in raw units
            drawn = rows.rng.standard_normal((int(self.n_init or 1), k, d))
            model = new_model(
                scaling.inside(drawn.reshape(-1, d)).reshape(*drawn.shape[:2], -1),
                scaling.covariances_inside(np.eye(d)[None]),
                1 / k,
            )
        elif means is None:
            model = self._drawn(rows, method)
        elif shares is None or covariances is None:
            sample = rows.sample
            model = starts.around(sample.z, sample.weights, scaling.inside(means), sample.trim(method.trim))
        else:
            model = new_model(scaling.inside(means)[None], 0.0, shares)
        if shares is not None:
            model.weights[:] = shares
        if covariances is not None:
            model.covariances[:] = scaling.covariances_inside(covariances)
        return model

    def _drawn(self, rows: Rows, method: Method) -> Model:
        sample, k, rng = rows.sample, rows.k, rows.rng
        number = int(self.n_init or self._starts(*sample.z.shape))
        subsets = int(number * self._subset_share)
        # With nothing to trim, half the starts ignore stray points all the same; the objective decides.
        trims = np.full(number - subsets, sample.trim(method.trim))
        trims[1::2] = trims[0] or DEFAULT_ETA
        stretched = 0 if rows.scaling.turn is None else math.ceil(_STRETCHED * len(trims))
        model = starts.drawn(sample.z, sample.weights, k, trims, stretched, rng)
        if not subsets:
            return model
        return starts.joined(model, starts.from_subsets(sample.z, sample.weights, k, subsets, rng))

    def _converge(self, rows: Rows, model: Model, method: Method) -> None:
        """Run the finalists on all the rows, and keep the best."""
        fits = loop.run(rows.blocks, model, method, int(self.max_iter), self.tol, effective_n_jobs(self.n_jobs))
        best = int(fits.objective.argmax()) if model.starts > 1 else 0
        self._note(fits, best, rows.scaling, rows.blocks.total - loop.discarded(rows.blocks, method.trim))
        self._keep(rows.scaling, fits.model.take([best]), method, self._bar(fits, best))

    def _plain(self, scaling: Scaling) -> Method:
        floor = FLOOR if self.min_sigma is None else (self.min_sigma / scaling.scale[0]) ** 2
        return Method(SHAPES.index(self.covariance_type), self.eigenvalue_ratio or math.inf, floor)

    def _note(self, fits: Fits, best: int, scaling: Scaling, kept: float) -> None:
        """Describe the start that was kept."""
        history = fits.state.history[best]
        self.lower_bounds_ = history[~np.isnan(history)] - scaling.log_volume
        self.n_iter_, self.converged_ = len(self.lower_bounds_), bool(fits.converged[best])
        self.lower_bound_ = float(self.lower_bounds_[-1])
        self.objective_ = self.lower_bound_ * kept

    def _race(self, rows: Rows, model: Model, method: Method) -> Model:
        """A few steps from every start, then the best few. On a sample, only its winner goes on."""
        sample = rows.sample
        method = replace(method, trim=sample.trim(method.trim))
        # Hard assignments need no exp, and rank starts about as well.
        model = self._finalists(sample, model, replace(method, rule=sweep.TRIM, hard=True) if method.trim else method)
        if sample.is_whole:
            return model
        return self._run(sample, model, method, int(self.max_iter)).best(1)

    def _finalists(self, sample: Sample, model: Model, method: Method) -> Model:
        """The starts that go on to converge, the best first."""
        return self._run(sample, model, method, _FIRST_STEPS).best(_FINALISTS)

    def _run(self, sample: Sample, model: Model, method: Method, steps: int) -> Fits:
        return loop.run(sample.blocks, model, method, min(steps, int(self.max_iter)), self.tol, final_cutoffs=False)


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


def _inverses(precisions: Floats, shape: str, d: int) -> Floats:
    """Full covariances, from the precisions that a user gave."""
    if shape in ("diag", "spherical"):
        if precisions.min() <= 0:
            raise InputError("precisions_init must be positive")
        return np.eye(d) / precisions.reshape(len(precisions), -1, 1)
    precisions = precisions.reshape(-1, d, d)
    if np.abs(precisions - precisions.swapaxes(1, 2)).max() > 1e-6 * np.abs(precisions).max():
        raise InputError("precisions_init must be symmetric")
    try:
        np.linalg.cholesky(precisions)
    except np.linalg.LinAlgError:
        raise InputError("precisions_init must be positive definite") from None
    return np.asarray(np.linalg.inv(precisions), dtype=np.float64)
