"""The one EM loop. It runs a batch of starts at once, through the kernels that suit the data's shape."""

import math
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from advgame.toolkit import Bools, Floats, Ints

from . import wide
from .model import Blocks, Model, State
from .sweep import (
    LABEL,
    PLAIN,
    RAW_SIGMOID,
    SCORE,
    SOFT_TRIM,
    SUM,
    TRIM,
    Sums,
    Weighting,
    new_scratch,
    new_sums,
    sweep,
)
from .trimming import find_cutoffs
from .update import DIAG, FULL, TIED, Restriction, clip, update

FLOOR = 1e-12  # the least variance in standardised units: far below any real one, and far above rounding
_LAPACK_FROM = 24  # columns, from which LAPACK's M-step is quicker than ours, and diagonal covariances get a pass
BLAS_FROM = 160  # columns, from which BLAS's pass is quicker than ours for full covariances
_SAME_DIGITS = 9  # of two objectives that differ by rounding alone
_CHUNK_ROWS = 8192  # a smaller chunk is not worth a thread
_MOST_CHUNKS = 16  # and so the most threads; each chunk has sums of its own


@dataclass(frozen=True)
class Method:
    """What tells one EM defender from another. Densities are in standardised units."""

    shape: int = FULL
    ratio: float = math.inf
    floor: float = FLOOR
    rule: int = PLAIN
    hard: bool = False
    trim: float = 0.0
    most_noise: float = 0.0
    noise: float = 0.0  # the log density of the noise component
    shrink: float = 0.0
    even: float = 0.0
    raw_offset: float = 0.0  # turns a log density into the data's own units


class Fits(NamedTuple):
    """A batch of starts, after the loop."""

    model: Model
    state: State
    converged: Bools
    scores: Floats  # by start: each point's log likelihood, laid out as the blocks are. Only beside final cutoffs

    @property
    def steps(self) -> Ints:
        return np.count_nonzero(~np.isnan(self.state.history), axis=1)

    @property
    def objective(self) -> Floats:
        return self.state.history[np.arange(self.model.starts), self.steps - 1]

    def take(self, starts: Ints) -> "Fits":
        parts: list[Any] = [part[starts] for part in self.state]
        return Fits(self.model.take(starts), State(*parts), self.converged[starts], self.scores[starts])

    def best(self, number: int) -> Model:
        """So many starts, the likeliest first, less any that ended in the same place as another."""
        losses = -self.objective.round(_SAME_DIGITS)
        values, starts = np.unique(losses, return_index=True)
        return self.model.take(starts[values <= np.sort(losses)[:number][-1]])


def discarded(data: Blocks, share: float) -> float:
    """The weight to trim. Whole weights keep floor(N (1 - share)) points, as R's tclust does."""
    if data.whole and data.total >= 2:
        return float(min(math.ceil(data.total * share * (1 - 1e-12)), data.total - 1))
    return data.total * share


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController()


def _unchecked(kernel: Any) -> Any:
    """A kernel that has just run, for the same arrays. To check their types costs as much as a small pass."""
    compiled = list(dict.values(getattr(kernel, "overloads", {})))  # an OrderedDict's own would hash each signature
    return getattr(compiled[0], "entry_point", kernel) if len(compiled) == 1 else kernel


class _Room(NamedTuple):
    """The arrays that the kernels work in."""

    scores: Floats
    sums: Sums
    square: Floats
    values: Floats
    vectors: Floats


class _Passes:
    """The kernels for this shape of data, with the arrays that they work in."""

    def __init__(self, data: Blocks, model: Model, method: Method, max_iter: int, threads: int) -> None:
        (starts, k, d), (blocks, _, width) = model.means.shape, data.x.shape
        self.data, self.model, self.trim = data, model, float(method.trim)
        self.amount = discarded(data, method.trim) if method.rule in (TRIM, SOFT_TRIM) else 0.0
        rule = method.rule if self.amount > 0 or method.rule == RAW_SIGMOID else PLAIN
        self.weighting = Weighting(rule, method.hard, method.shape >= DIAG)
        shrink = math.inf if method.shape == TIED else method.shrink
        bounds = (method.ratio, method.floor, method.most_noise, method.noise, shrink, method.even)
        self.restriction = Restriction(method.shape, *map(float, bounds))
        self.state = State(
            heights=np.zeros((starts, k)),
            noise_heights=np.zeros(starts),
            noise_weights=np.zeros(starts),
            cutoffs=np.full(starts, method.raw_offset if rule == RAW_SIGMOID else -np.inf),
            cutoff_shares=np.zeros(starts),
            history=np.full((starts, max_iter), np.nan),
            active=np.ones(starts, bool),
            unclipped=np.zeros(starts, bool),
        )
        self.wide = d >= _LAPACK_FROM
        wide_pass = d >= (_LAPACK_FROM if self.weighting.diagonal else BLAS_FROM)
        self._sweep, self._update = wide.sweep if wide_pass else sweep, wide.update if self.wide else update
        self._find_cutoffs = find_cutoffs
        self.chunks = min(max(blocks * width // _CHUNK_ROWS, 1), _MOST_CHUNKS)
        parts = starts * self.chunks
        self.room = _Room(
            scores=np.empty((starts, blocks if self.amount > 0 else 1, width)),
            sums=wide.new_sums(parts, k, d, self.weighting.diagonal) if wide_pass else new_sums(parts, k, d),
            square=np.empty((d, d)),
            values=np.empty((k, d)),
            vectors=np.empty((k, d, d)),
        )
        self.scratch = [new_scratch(k, d, width) for _ in range(min(threads, self.chunks))]

    def one_blas_thread(self) -> AbstractContextManager[Any]:
        """The order of a parallel sum would change the result's last bits."""
        return _pools().limit(limits=1) if self.wide else nullcontext()

    def sweep(self, job: int, pool: Executor | None = None) -> None:
        kernel = self._sweep
        shared = (self.data, self.model, self.state, self.weighting, self.room.scores, self.room.sums)
        if pool is None:
            kernel(*shared, self.scratch[0], job, 0, self.chunks)
            return
        ends = [self.chunks * t // len(self.scratch) for t in range(len(self.scratch) + 1)]
        calls: list[Any] = [(*shared, scratch, job, *ends[t : t + 2]) for t, scratch in enumerate(self.scratch)]
        others = [pool.submit(kernel, *call) for call in calls[1:]]
        kernel(*calls[0])
        for other in others:
            other.result()

    def rank(self, pool: Executor | None) -> None:
        """Find the cutoffs of the current model."""
        self.sweep(SCORE, pool)
        self._find_cutoffs(self.room.scores, self.data.weights, self.state, self.amount, self.trim)

    def update(self, tol: float, step: int) -> bool:
        """The M-step. Is any start still active?"""
        room, sums = self.room, self.room.sums
        if self.chunks > 1:
            sums = Sums(*(part.reshape(-1, self.chunks, *part.shape[1:]).sum(axis=1) for part in sums))
            for part in room.sums:
                part.fill(0.0)
        more, unclipped = self._update(sums, self.model, self.state, self.restriction, room.square, tol, step)
        if unclipped:
            clip(self.model, self.state, self.restriction, room.square, room.values, room.vectors)
        return more

    def iterate(self, max_iter: int, tol: float, pool: Executor | None) -> None:
        self.update(tol, -1)
        for step in range(max_iter):
            if self.amount > 0:
                self.rank(pool)
            self.sweep(SUM, pool)
            if not self.update(tol, step):
                return
            if step == 0:
                self._sweep, self._update = _unchecked(self._sweep), _unchecked(self._update)
                self._find_cutoffs = _unchecked(self._find_cutoffs)


def run(
    data: Blocks, model: Model, method: Method, max_iter: int, tol: float, threads: int = 1, final_cutoffs: bool = True
) -> Fits:
    """Iterate each start in `model`, in place, until its mean objective changes by less than `tol`."""
    passes = _Passes(data, model, method, max_iter, threads)
    helpers = len(passes.scratch) - 1
    with ThreadPoolExecutor(helpers) if helpers else nullcontext() as pool, passes.one_blas_thread():
        passes.iterate(max_iter, float(tol), pool)
        converged = ~passes.state.active
        if passes.amount > 0 and final_cutoffs:  # `predict` keeps those of the final parameters
            passes.state.active[:] = True
            passes.rank(pool)
    return Fits(model, passes.state, converged, passes.room.scores)


def labels(data: Blocks, model: Model, method: Method, cutoff: float) -> Floats:
    """Each point's likeliest component in the first start, or -1 below the cutoff. Padding comes last."""
    passes = _Passes(data, model, Method(method.shape, hard=method.hard), 0, 1)
    passes.room = passes.room._replace(scores=np.empty((1, len(data.x), data.x.shape[2])))
    passes.state.heights[:], passes.state.noise_heights[:], passes.state.cutoffs[:] = model.heights(), -np.inf, cutoff
    with passes.one_blas_thread():
        passes.sweep(LABEL)
    return passes.room.scores.reshape(-1)
