"""The log likelihood below which points are trimmed, by weighted selection. Compiled."""

import numpy as np

from advgame.toolkit import Floats, helper, inlined

from .model import State

_VALUE, _WEIGHT = range(2)  # the rows of a pool
_SAMPLED_BLOCKS, _LANE_STEP = 16, 8  # up to about 500 values give the bound
_SLACK, _MARGIN = 1.25, 0.03  # how far above the wanted share it aims, so that it is seldom too low


@helper
def _select(pool: Floats, size: np.int64, amount: float) -> tuple[float, float]:
    """Discard `amount` of weight from the lowest values.

    Gives the lowest value that keeps some weight, and the share of its weight that it keeps. A `size` that began as
    a plain 0 would make Numba compile this twice.
    """
    low, high, pivot = 0, int(size), np.inf
    while low < high:
        a, b, c = pool[_VALUE, low], pool[_VALUE, (low + high) // 2], pool[_VALUE, high - 1]
        pivot = max(min(a, b), min(max(a, b), c))
        below = equal = 0.0
        for i in range(low, high):
            below += pool[_WEIGHT, i] if pool[_VALUE, i] < pivot else 0.0
            equal += pool[_WEIGHT, i] if pool[_VALUE, i] == pivot else 0.0
        if below <= amount < below + equal:
            return pivot, 1 - (amount - below) / equal
        sign = 1.0 if amount < below else -1.0
        amount -= 0.0 if amount < below else below + equal
        end = low
        for i in range(low, high):  # without branches, which would mispredict
            value = pool[_VALUE, i]
            pool[_VALUE, end], pool[_WEIGHT, end] = value, pool[_WEIGHT, i]
            end += sign * value < sign * pivot
        high = end
    return pivot, 1.0


@inlined
def find_cutoffs(scores: Floats, weights: Floats, state: State, amount: float, share: float) -> None:
    """For each start, the log likelihood below which `amount` of the weight, a `share` of it, lies."""
    blocks, width = scores.shape[1], scores.shape[2]
    for s in range(len(scores)):
        if not state.active[s]:
            continue
        # A sample gives a bound, so that only the lowest few values need selecting among.
        bound, stride = np.inf, max(blocks // _SAMPLED_BLOCKS, 1)
        if blocks > 1:
            pool, size, total = np.empty((2, (blocks // stride + 1) * (width // _LANE_STEP + 1))), 0, 0.0
            for b in range(0, blocks, stride):
                for i in range(b % _LANE_STEP, width, _LANE_STEP):
                    pool[_VALUE, size], pool[_WEIGHT, size] = (
                        scores[s, b, i],
                        weights[max(b - blocks + len(weights), 0), i],
                    )
                    total += pool[_WEIGHT, size]
                    size += 1
            bound = _select(pool, np.int64(size), total * min(share * _SLACK + _MARGIN, 0.999))[0]
        while True:
            size, total = 0, 0.0
            for b in range(blocks):
                row = max(b - blocks + len(weights), 0)
                for i in range(width):
                    size += scores[s, b, i] <= bound
                    total += weights[row, i] if scores[s, b, i] <= bound else 0.0
            if total > amount or bound == np.inf:
                break
            bound = np.inf
        pool, size = np.empty((2, size + 1)), 0
        for b in range(blocks):
            row = max(b - blocks + len(weights), 0)
            for i in range(width):
                pool[_VALUE, size], pool[_WEIGHT, size] = scores[s, b, i], weights[row, i]
                size += scores[s, b, i] <= bound
        state.cutoffs[s], state.cutoff_shares[s] = _select(pool, np.int64(size), amount)
