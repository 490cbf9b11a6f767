"""The loop of iterations, as one kernel. A small fit stays in it until every start has converged."""

from typing import NamedTuple

from advgame.toolkit import Floats, Ints, borrowed, kernel

from .model import Blocks, Model, State
from .sweep import CUT, UPDATE, Scratch, Sums, Weighting, sweep
from .trimming import find_cutoffs
from .update import Restriction, update


class Work(NamedTuple):
    """All that the steps read and write."""

    data: Blocks
    model: Model
    state: State
    weighting: Weighting
    restriction: Restriction
    scores: Floats
    sums: Sums
    square: Floats  # scratch for the M-step
    trimmed: float  # the weight to trim
    share: float  # and its share of the whole
    tol: float


@kernel
def take_steps(
    work: Work, scratch: Scratch, jobs: Ints, first_step: int, end_step: int, first_chunk: int, end_chunk: int
) -> tuple[int, bool, bool]:
    """Do the `jobs` in each step. Step -1 has only an update, which completes the starts.

    It returns early for a start that needs clipping, so that a fit which needs none does not compile that.
    It gives the next step, whether any start is active, and whether any is unclipped.
    """
    data, model, state, weighting, restriction, scores, sums, square, trimmed, share, tol = borrowed(work)
    room = borrowed(scratch)
    for step in range(first_step, end_step):
        for job in jobs:
            if job == UPDATE:
                more, unclipped = update(sums, model, state, restriction, square, tol, step)
                if unclipped or not more:
                    return step + 1, more, unclipped
            elif step < 0:
                continue
            elif job == CUT:
                find_cutoffs(scores, data.weights, state, trimmed, share)
            else:
                sweep(data, model, state, weighting, scores, sums, room, job, first_chunk, end_chunk)
    return end_step, True, False
