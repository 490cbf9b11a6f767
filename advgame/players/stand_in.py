"""A quick imitation of a pipeline that ends in KMeans. It screens an audit's moves, and is never evidence."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from copy import deepcopy
from typing import Any, Protocol, runtime_checkable

import numpy as np
from sklearn.cluster import KMeans
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.utils import check_random_state

from ..frames.capping import cap_columns
from ..frames.codec import Codec
from ..game.move import Corrupted
from ..support.arrays import Floats, Ints
from . import k_means
from .pipelines import as_matrix, steps_of

_MOST_COLUMNS = 64  # beyond this, scikit-learn's matrix products are nearly as quick
_ROUNDING = 1e-3  # of a typical squared distance; where scikit-learn's may be off by more, only it can say what it does

# What each scaler divides a column by, given the columns as rows. Shifts change no distance.
_SCALES: dict[type, Callable[[Any, Floats], Any]] = {
    StandardScaler: lambda step, z: z.std(axis=1) * step.with_std,
    MinMaxScaler: lambda step, z: np.ptp(z, axis=1),
    MaxAbsScaler: lambda step, z: np.abs(z).max(axis=1),
    RobustScaler: lambda step, z: np.ptp(np.percentile(z, step.quantile_range, axis=1), axis=0) * step.with_scaling,
}


@runtime_checkable
class _Capping(Protocol):
    """What `Clipped` has."""

    clusterer: Any
    share: float


class _Adapter(Protocol):
    estimator: Any

    def seeded(self, seed: int) -> Any: ...

    def quietly(self) -> AbstractContextManager[None]: ...


def _steps(estimator: Any) -> list[Any]:
    return steps_of(estimator.clusterer if isinstance(estimator, _Capping) else estimator)


def only_scales(estimator: Any) -> bool:
    """Whether the steps before the last are scalers, which shift and stretch each column. A remedy's are within it."""
    inner = getattr(estimator, "clusterer", None)
    head = steps_of(estimator if inner is None else inner)[:-1]
    return all(type(step) in _SCALES and not getattr(step, "clip", False) for step in head)


def _starts(last: KMeans) -> int:
    return {"k-means++": 1, "random": 10}[last.init] if last.n_init == "auto" else int(last.n_init)


class StandIn:
    """A lone scaler is imitated on the board's numbers. Any other earlier steps are the user's own, on the table."""

    def __init__(self, adapter: _Adapter, codec: Codec) -> None:
        self.adapter, self.codec = adapter, codec
        *self.head, self.last = _steps(adapter.estimator)
        self.share = adapter.estimator.share if isinstance(adapter.estimator, _Capping) else None
        is_simple = len(self.head) <= 1 and only_scales(adapter.estimator)
        self.on_numbers = is_simple and codec.numeric and not codec.sparse_format
        self._seeded: dict[int, tuple[list[Any], Floats]] = {}

    @staticmethod
    def of(adapter: _Adapter, codec: Codec) -> "StandIn | None":
        """None unless it can imitate this clusterer, and in much less time."""
        last = _steps(adapter.estimator)[-1]
        if type(last) is not KMeans or not isinstance(last.init, str):
            return None
        stand_in = StandIn(adapter, codec)
        # With one start, the user's own earlier steps are most of a fit.
        return stand_in if stand_in.on_numbers or _starts(last) > 1 else None

    def __call__(self, data: Corrupted, seed: int) -> Ints | None:
        """A group for each row, or None where it cannot tell."""
        if seed not in self._seeded:
            steps = _steps(self.adapter.seeded(seed))
            state = deepcopy(check_random_state(steps[-1].random_state))
            self._seeded[seed] = steps, k_means.draws_for(_starts(self.last), self.last.n_clusters, state)
        steps, draws = self._seeded[seed]
        with np.errstate(all="ignore"):
            z = self._scaled(data.points) if self.on_numbers else self._transformed(data, steps[:-1])
            if z is None or len(z) > _MOST_COLUMNS or z.shape[1] < self.last.n_clusters:
                return None
            weights = self.codec.weights_after(data.move)
            weights = np.ones(z.shape[1]) if weights is None else weights
            return self._groups(z, weights, steps[-1], draws) if np.count_nonzero(weights) >= draws.shape[1] else None

    def _scaled(self, points: Floats) -> Any:
        z = np.array(points.T, order="C")
        if self.share is not None:
            caps = np.quantile(z, [self.share, 1 - self.share], axis=1)
            is_whole = [column.numbers.kind != "f" for column in self.codec.columns]
            z = z.clip(*np.where(is_whole, np.rint(caps), caps)[:, :, None])
        for step in self.head:
            scales = _SCALES[type(step)](step, z)
            z /= np.where(scales > 0, scales, 1.0)[:, None]
        return z.astype(np.float32) if all(column.numbers == np.float32 for column in self.codec.columns) else z

    def _transformed(self, data: Corrupted, head: list[Any]) -> Any:
        try:
            with self.adapter.quietly():
                table = self.codec.table(data.move)
                table = table if self.share is None else cap_columns(table, self.share)[0]
                for step in head:
                    table = step.fit_transform(table, None)
                matrix = as_matrix(table)
        except (Exception, SystemExit):  # the pipeline's own fit reports it
            return None
        return matrix.T if isinstance(matrix, np.ndarray) and len(matrix) == len(data.counts) else None

    def _groups(self, features: Any, weights: Floats, last: KMeans, draws: Floats) -> Ints | None:
        z = np.subtract(features, features.mean(axis=1, keepdims=True, dtype=np.float64), order="C")
        lengths, (starts, k) = np.einsum("ji,ji->i", z, z), draws.shape[:2]
        if last.init == "random":
            state, odds = deepcopy(check_random_state(last.random_state)), weights / weights.sum()
            centres = np.array([z.T[state.choice(len(odds), k, replace=False, p=odds)] for _ in range(starts)])
        else:
            centres = k_means.seeds(z, weights, draws)
        groups, inertia = k_means.best_run(z, weights, centres, int(last.max_iter), last.tol * lengths.sum() / z.size)
        is_precise = np.finfo(features.dtype).eps * lengths.max() < _ROUNDING * inertia / weights.sum()
        return groups if is_precise else None
