"""The one EM loop. It runs a batch of starts at once, through the kernels that suit the data's shape."""

import math
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from advgame.toolkit import Bools, Floats, Ints

from . import wide
from .model import Blocks, Model, State
from .steps import Work, take_steps
from .sweep import (
    CUT,
    LABEL,
    PLAIN,
    RAW_SIGMOID,
    SCORE,
    SOFT_TRIM,
    SUM,
    TRIM,
    UPDATE,
    Weighting,
    new_scratch,
    new_sums,
)
from .update import DIAG, FULL, TIED, Restriction, clip

FLOOR = 1e-12  # the least variance in standardised units: far below any real one, and far above rounding
_LAPACK_FROM = 24  # columns, from which LAPACK's M-step is quicker than ours, and diagonal covariances get a pass
BLAS_FROM = 160  # columns, from which BLAS's pass is quicker than ours for full covariances
_SAME_DIGITS = 9  # of two objectives that differ by rounding alone
_CHUNK_ROWS = 8192  # a smaller chunk is not worth a thread
_MOST_CHUNKS = 16  # and so the most threads; each chunk has sums of its own
_PLAIN_STEP, _TRIMMED_STEP = np.array([SUM, UPDATE]), np.array([SCORE, CUT, SUM, UPDATE])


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
    def objective(self) -> Floats:
        return self.state.objectives

    def take(self, starts: Ints) -> "Fits":
        parts: list[Any] = [part[starts] for part in self.state]
        return Fits(self.model.take(starts), State(*parts), self.converged[starts], self.scores[starts])

    def best(self, number: int) -> Model:
        """So many starts, the likeliest first, less any that ended in the same place as another."""
        losses = (-self.objective).round(_SAME_DIGITS).tolist()
        return self.model.take([losses.index(loss) for loss in dict.fromkeys(sorted(losses)[:number])])


def discarded(data: Blocks, share: float) -> float:
    """The weight to trim. Whole weights keep floor(N (1 - share)) points, as R's tclust does."""
    if data.whole and data.total >= 2:
        return float(min(math.ceil(data.total * share * (1 - 1e-12)), data.total - 1))
    return data.total * share


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController()


def _work(data: Blocks, model: Model, method: Method, max_iter: int, tol: float, scored: bool = False) -> Work:
    """With `scored`, there is room for every point's score even if nothing is trimmed."""
    (starts, k, d), (blocks, _, width) = model.means.shape, data.x.shape
    trimmed = discarded(data, method.trim) if method.rule in (TRIM, SOFT_TRIM) else 0.0
    rule = method.rule if trimmed > 0 or method.rule == RAW_SIGMOID else PLAIN
    weighting = Weighting(rule, method.hard, method.shape >= DIAG)
    shrink = math.inf if method.shape == TIED else method.shrink
    bounds = (method.ratio, method.floor, method.most_noise, method.noise, shrink, method.even)
    state = State(
        heights=np.zeros((starts, k)),
        noise_heights=np.zeros(starts),
        noise_weights=np.zeros(starts),
        cutoffs=np.full(starts, method.raw_offset if rule == RAW_SIGMOID else -np.inf),
        cutoff_shares=np.zeros(starts),
        history=np.full((starts, max_iter), np.nan),
        objectives=np.zeros(starts),
        active=np.ones(starts, bool),
        unclipped=np.zeros(starts, bool),
    )
    parts = starts * min(max(blocks * width // _CHUNK_ROWS, 1), _MOST_CHUNKS)
    sums = wide.new_sums(parts, k, d, weighting.diagonal) if _has_wide_pass(d, weighting) else new_sums(parts, k, d)
    scores = np.empty((starts, blocks if trimmed > 0 or scored else 1, width))
    restriction, square = Restriction(method.shape, *map(float, bounds)), np.empty((d, d))
    return Work(data, model, state, weighting, restriction, scores, sums, square, trimmed, float(method.trim), tol)


def _has_wide_pass(d: int, weighting: Weighting) -> bool:
    return d >= (_LAPACK_FROM if weighting.diagonal else BLAS_FROM)


class _Stepper:
    """Takes steps with the kernels that suit the data's shape. Only threads and wide rows need Python between jobs."""

    def __init__(self, work: Work, threads: int) -> None:
        starts, k, d = work.model.means.shape
        self.work, self.chunks = work, len(work.sums.mass) // starts
        self.scratch = [new_scratch(k, d, work.data.x.shape[2]) for _ in range(min(threads, self.chunks))]
        self.wide, self.wide_pass = d >= _LAPACK_FROM, _has_wide_pass(d, work.weighting)

    def take(self, jobs: Ints, step: int, end: int) -> None:
        """Do the `jobs` in each of these steps, until no start is active."""
        if self.wide or len(self.scratch) > 1:
            # The order of BLAS's parallel sums would change the result's last bits.
            one_blas_thread = _pools().limit(limits=1) if self.wide else nullcontext()
            with one_blas_thread, ThreadPoolExecutor(len(self.scratch)) as pool:
                self._job_by_job(jobs, step, end, pool)
        else:
            self._compiled(jobs, step, end)

    def _compiled(self, jobs: Ints, step: int, end: int) -> bool:
        work, more = self.work, True
        while more and step < end:
            step, more, unclipped = take_steps(work, self.scratch[0], jobs, step, end, 0, self.chunks)
            if unclipped:
                room = np.empty(work.model.means.shape[1:]), np.empty(work.model.covariances.shape[1:])
                clip(work.model, work.state, work.restriction, work.square, *room)
        return more

    def _job_by_job(self, jobs: Ints, first: int, end: int, pool: Executor) -> None:
        work = self.work
        for step in range(first, end):
            for job in jobs.tolist() if step >= 0 else [UPDATE]:
                if job < CUT:
                    others = [pool.submit(self._sweep, job, thread) for thread in range(1, len(self.scratch))]
                    self._sweep(job, 0)
                    for other in others:
                        other.result()
                elif job == CUT and self.wide_pass:
                    wide.cut(work.scores, work.data.weights, work.state, work.trimmed, work.share)
                elif job == UPDATE and self.wide:
                    if not wide.update(work.sums, work.model, work.state, work.restriction, work.tol, step):
                        return
                elif not self._compiled(np.array([job]), step, step + 1):
                    return

    def _sweep(self, job: int, thread: int) -> None:
        work, scratch = self.work, self.scratch[thread]
        first, end = (self.chunks * t // len(self.scratch) for t in (thread, thread + 1))
        if self.wide_pass:
            wide.sweep(work, scratch, job, first, end)
        else:
            take_steps(work, scratch, np.array([job]), 0, 1, first, end)


def run(
    data: Blocks, model: Model, method: Method, max_iter: int, tol: float, threads: int = 1, final_cutoffs: bool = True
) -> Fits:
    """Iterate each start in `model`, in place, until its mean objective changes by less than `tol`."""
    work = _work(data, model, method, max_iter, float(tol))
    stepper = _Stepper(work, threads)
    stepper.take(_TRIMMED_STEP if work.trimmed > 0 else _PLAIN_STEP, -1, max_iter)
    converged = ~work.state.active
    if work.trimmed > 0 and final_cutoffs:  # `predict` keeps those of the final parameters
        work.state.active[:] = True
        stepper.take(np.array([SCORE, CUT]), 0, 1)
    return Fits(model, work.state, converged, work.scores)


def labels(data: Blocks, model: Model, method: Method, cutoff: float) -> Floats:
    """Each point's likeliest component in the first start, or -1 below the cutoff. Padding comes last."""
    model = model.take([0])  # a loaded model's arrays may be read-only
    work = _work(data, model, Method(method.shape, hard=method.hard), 0, 0.0, scored=True)
    work.state.heights[:], work.state.noise_heights[:], work.state.cutoffs[:] = model.heights(), -np.inf, cutoff
    _Stepper(work, 1).take(np.array([LABEL]), 0, 1)
    return work.scores.reshape(-1)
