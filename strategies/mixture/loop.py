"""The one EM loop. It runs a batch of starts at once, and returns to Python after every pass."""

import math
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from advgame.toolkit import Bools, Floats, Ints

from .model import Blocks, Model, State
from .sweep import PLAIN, RAW_SIGMOID, SOFT_TRIM, TRIM, Sums, Weighting, new_scratch, new_sums, sweep
from .trimming import find_cutoffs
from .update import DIAG, FULL, Restriction, clip, update

FLOOR = 1e-12  # the least variance in standardised units: far below any real one, and far above rounding
_CHUNK_BLOCKS = 32  # a smaller chunk is not worth a thread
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
    raw_offset: float = 0.0  # turns a log density into the data's own units


class Fits(NamedTuple):
    """A batch of starts, after the loop."""

    model: Model
    state: State
    converged: Bools

    @property
    def steps(self) -> Ints:
        return np.count_nonzero(~np.isnan(self.state.history), axis=1)

    @property
    def objective(self) -> Floats:
        return self.state.history[np.arange(self.model.starts), self.steps - 1]


def discarded(total: float, share: float) -> float:
    """The weight to trim. Whole weights keep floor(N (1 - share)) points, as R's tclust does."""
    if total >= 2 and total == round(total):
        return min(math.ceil(total * share * (1 - 1e-12)), total - 1)
    return total * share


class _Passes:
    """The kernels, with the arrays that they work in."""

    def __init__(self, data: Blocks, model: Model, method: Method, max_iter: int, threads: int) -> None:
        (starts, k, d), (blocks, _, width) = model.means.shape, data.x.shape
        self.data, self.model, self.trim = data, model, float(method.trim)
        self.amount = float(discarded(data.total, method.trim))
        self.trims = self.amount > 0 and method.rule in (TRIM, SOFT_TRIM)
        rule = method.rule if self.trims or method.rule == RAW_SIGMOID else PLAIN
        self.weighting = Weighting(rule, method.hard, method.shape >= DIAG)
        bounds = (method.ratio, method.floor, method.most_noise, method.noise)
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
        self.scores = np.empty((starts, blocks if self.trims else 1, width))
        self.chunks = min(max(blocks // _CHUNK_BLOCKS, 1), _MOST_CHUNKS)
        self.sums = new_sums(starts * self.chunks, k, d)
        self.scratch = [new_scratch(k, d, width) for _ in range(min(threads, self.chunks))]
        self.square, self.values, self.vectors = np.empty((d, d)), np.empty((k, d)), np.empty((k, d, d))

    def sweep(self, score_only: bool, pool: Executor | None) -> None:
        shared = (self.data, self.model, self.state, self.weighting, self.scores, self.sums)
        if pool is None:
            sweep(*shared, self.scratch[0], score_only, 0, self.chunks)
            return
        ends = [self.chunks * t // len(self.scratch) for t in range(len(self.scratch) + 1)]
        jobs: list[Any] = [(*shared, scratch, score_only, *ends[t : t + 2]) for t, scratch in enumerate(self.scratch)]
        others = [pool.submit(sweep, *job) for job in jobs[1:]]
        sweep(*jobs[0])
        for other in others:
            other.result()

    def rank(self, pool: Executor | None) -> None:
        """Find the cutoffs of the current model."""
        self.sweep(True, pool)
        find_cutoffs(self.scores, self.data.weights, self.state, self.amount, self.trim)

    def update(self, tol: float, step: int) -> bool:
        """The M-step. Is any start still active?"""
        sums = self.sums
        if self.chunks > 1:
            sums = Sums(*(part.reshape(-1, self.chunks, *part.shape[1:]).sum(axis=1) for part in sums))
            for part in self.sums:
                part.fill(0.0)
        more, unclipped = update(sums, self.model, self.state, self.restriction, self.square, tol, step)
        if unclipped:
            clip(self.model, self.state, self.restriction, self.square, self.values, self.vectors)
        return more


def run(
    data: Blocks, model: Model, method: Method, max_iter: int, tol: float, threads: int = 1, final_cutoffs: bool = True
) -> Fits:
    """Iterate each start in `model`, in place, until its mean objective changes by less than `tol`."""
    passes, tol = _Passes(data, model, method, max_iter, threads), float(tol)
    helpers = len(passes.scratch) - 1
    with ThreadPoolExecutor(helpers) if helpers else nullcontext() as pool:
        passes.update(tol, -1)
        for step in range(max_iter):
            if passes.trims:
                passes.rank(pool)
            passes.sweep(False, pool)
            if not passes.update(tol, step):
                break
        converged = ~passes.state.active
        if passes.trims and final_cutoffs:  # `predict` keeps those of the final parameters
            passes.state.active[:] = True
            passes.rank(pool)
    return Fits(model, passes.state, converged)
