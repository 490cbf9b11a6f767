"""The one EM loop. It runs a batch of starts at once, and returns to Python after every pass."""

import math
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from advgame.arrays import Floats

from . import kernel

_CHUNK_BLOCKS = 32
_MOST_CHUNKS = 16


class Blocks(NamedTuple):
    """Standardised points and their weights, laid out for the kernel."""

    x: Floats
    weights: Floats
    total: float


@dataclass(frozen=True)
class Method:
    """What tells one EM defender from another. Densities are in standardised units."""

    shape: int = kernel.FULL
    ratio: float = math.inf
    floor: float = 1e-12
    rule: int = kernel.PLAIN
    hard: bool = False
    trim: float = 0.0
    most_noise: float = 0.0
    noise: float = 0.0  # the log density of the noise component
    raw_offset: float = 0.0  # turns a log density into the data's own units


@dataclass
class Fits:
    """A batch of mixtures; kernel.py gives the layout of `model` and `heights`."""

    model: Floats
    heights: Floats
    history: Floats
    converged: np.ndarray
    cutoffs: Floats

    @property
    def steps(self) -> np.ndarray:
        return (self.history == self.history).sum(axis=1)

    @property
    def objective(self) -> Floats:
        return self.history[np.arange(len(self.history)), self.steps - 1]


def new_model(means: Floats, covariances: Floats, weights: Floats) -> Floats:
    starts, k, d = means.shape
    model = np.zeros((starts, k, 2 * d + 2, d))
    model[:, :, 0], model[:, :, 1 : d + 1], model[:, :, -1, 0] = means, covariances, weights
    return model


def discarded(total: float, share: float) -> float:
    """The weight to trim. Whole weights keep floor(N (1 - share)) points, as R's tclust does."""
    if total >= 2 and total == round(total):
        return min(math.ceil(total * share * (1 - 1e-12)), total - 1)
    return total * share


def run(data: Blocks, model: Floats, method: Method, max_iter: int, tol: float, threads: int = 1) -> Fits:
    """Iterate each start in `model`, in place, until its mean objective changes by less than `tol`."""
    x, weights = data.x, data.weights
    starts, k, _, d = model.shape
    chunks = min(max(len(x) // _CHUNK_BLOCKS, 1), _MOST_CHUNKS)
    amount = float(discarded(data.total, method.trim))
    trims = amount > 0 and method.rule in (kernel.TRIM, kernel.SOFT_TRIM)
    rule = method.rule if trims or method.rule == kernel.RAW_SIGMOID else kernel.PLAIN

    heights, history = np.empty((starts, k + 1)), np.full((starts, max_iter), np.nan)
    active = np.ones(starts, dtype=bool)
    cutoffs = np.full((starts, 2), method.raw_offset if rule == kernel.RAW_SIGMOID else -np.inf)
    scores = np.empty((starts, len(x) * trims, x.shape[2]))
    sums = np.zeros((starts * chunks, k + 1, d + 2, d + 3))
    given = (x, weights, model, heights, active, method.hard, method.shape >= kernel.DIAG, rule, cutoffs, scores)
    m_step = (sums, model, heights, active, method.shape, float(method.ratio), float(method.floor),
              float(method.most_noise), float(method.noise), float(tol), history)  # fmt: skip
    sweep, update, threads = kernel.sweep, kernel.update, min(threads, chunks)

    with ExitStack() as stack:
        pool = stack.enter_context(ThreadPoolExecutor(threads - 1)) if threads > 1 else None

        def cover(score_only: bool) -> None:
            if pool is None:
                return sweep(*given, score_only, sums, 0, chunks)
            edges = [chunks * t // threads for t in range(threads + 1)]
            others = [pool.submit(sweep, *given, score_only, sums, *edges[t : t + 2]) for t in range(1, threads)]
            sweep(*given, score_only, sums, 0, edges[1])
            for other in others:
                other.result()
            return None

        def rank() -> None:
            cover(True)
            kernel.find_cutoffs(scores, weights, active, amount, float(method.trim), cutoffs)

        update(*m_step, -1)
        for step in range(max_iter):
            if trims:
                rank()
            cover(False)
            if not update(*m_step, step):
                break
        converged = ~active
        if trims:  # the cutoffs of the final parameters, which `predict` keeps
            active[:] = True
            rank()
    return Fits(model, heights, history, converged, cutoffs)
