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
    noise_weights: Floats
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


def run(
    data: Blocks, model: Floats, method: Method, max_iter: int, tol: float, threads: int = 1, bars: bool = True
) -> Fits:
    """Iterate each start in `model`, in place, until its mean objective changes by less than `tol`."""
    x, weights = data.x, data.weights
    starts, k, _, d = model.shape
    chunks = min(max(len(x) // _CHUNK_BLOCKS, 1), _MOST_CHUNKS)
    amount = float(discarded(data.total, method.trim))
    trims = amount > 0 and method.rule in (kernel.TRIM, kernel.SOFT_TRIM)
    rule = method.rule if trims or method.rule == kernel.RAW_SIGMOID else kernel.PLAIN

    heights, history = np.zeros((starts, k + 1)), np.full((starts, max_iter + 1), np.nan)
    active = np.ones(starts, dtype=bool)
    cutoffs = np.full((starts, 2), method.raw_offset if rule == kernel.RAW_SIGMOID else -np.inf)
    scores = np.empty((starts, len(x) * trims, x.shape[2]))
    parts = np.zeros((starts * chunks, k + 1, d + 2, d + 3))
    sums = parts if chunks == 1 else np.zeros((starts, *parts.shape[1:]))
    work, threads = np.empty((k + 2, max(k, d), d)), min(threads, chunks)
    scratch = [np.zeros((2 * k + d + 8, x.shape[2])) for _ in range(threads)]
    ratio, floor = float(method.ratio), float(method.floor)
    e_step = (
        x,
        weights,
        model,
        heights,
        active,
        method.hard,
        method.shape >= kernel.DIAG,
        rule,
        cutoffs,
        scores,
        parts,
    )
    m_step = (sums, model, heights, active, method.shape, ratio, floor, float(method.most_noise), float(method.noise),
              float(tol), history, work)  # fmt: skip

    with ExitStack() as stack:
        pool = stack.enter_context(ThreadPoolExecutor(threads - 1)) if threads > 1 else None

        def cover(score_only: bool) -> None:
            others = pool and [
                pool.submit(
                    kernel.sweep, *e_step, score_only, scratch[t], chunks * t // threads, chunks * (t + 1) // threads
                )
                for t in range(1, threads)
            ]
            kernel.sweep(*e_step, score_only, scratch[0], 0, chunks // threads)
            for other in others or ():
                other.result()

        def rank() -> None:
            cover(True)
            kernel.find_cutoffs(scores, weights, active, amount, float(method.trim), cutoffs)

        for step in range(-1, max_iter):
            if step >= 0:
                if trims:
                    rank()
                cover(False)
            if chunks > 1:
                parts.reshape(starts, chunks, *sums.shape[1:]).sum(axis=1, out=sums)
                parts[:] = 0.0
            more, marked = kernel.update(*m_step, step)
            if marked:
                kernel.clip(model, heights, ratio, floor, work)
            if not more:
                break
        converged = ~active
        if trims and bars:  # the cutoffs of the final parameters, which `predict` keeps
            active[:] = True
            rank()
    return Fits(model, heights, history[:, :-1], history[:, -1], converged, cutoffs)
