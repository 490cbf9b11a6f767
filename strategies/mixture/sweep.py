"""The E-step, fused with the sums that the M-step needs. It is compiled.

Each call works on a batch of starts, and on a range of fixed chunks of blocks whose sums are merged in
order, which gives the same bits on any number of threads.
"""

import math
from typing import NamedTuple

import numpy as np

from advgame.toolkit import Floats, helper, inlined, kernel

from .model import Blocks, Model, State

PLAIN, TRIM, SOFT_TRIM, RAW_SIGMOID = range(4)  # how a point counts in the M-step
SUM, SCORE, LABEL, CUT, UPDATE = range(5)  # the jobs of a step, of which the first three are passes over the points
OBJECTIVE, KEPT, TRAPPED = range(3)  # the columns of Sums.totals
BLOCK = 256  # points; a block's scratch then fits the first-level cache
FARTHEST = 1e100  # squares must stay finite
_LINE = 64  # bytes
_LN2 = math.log(2.0)
_HALF = math.sqrt(0.5)  # once squared
_SATURATED = 6.0  # a log density past which its sigmoid is 1 to the last bit


class Weighting(NamedTuple):
    rule: int
    hard: bool  # give each point to one component
    diagonal: bool  # the covariances are diagonal


class Sums(NamedTuple):
    """Weighted moments about each component's current mean, which survives large offsets.

    Each array is indexed by start x chunks + chunk. The padding lets loops take 2 rows by 4 columns at a time.
    """

    mass: Floats
    first: Floats
    second: Floats  # the lower triangle
    totals: Floats


class Scratch(NamedTuple):
    """Each array has an entry for each point of one block."""

    joint: Floats  # by component: log(weight x density), and later the posterior's numerator
    top: Floats  # the running maximum of `joint`, from the noise up
    diff: Floats  # by column: the offset from one mean
    peak: Floats  # the largest of `joint`
    total: Floats  # the posterior's denominator, and later the factor that gives a weight in the M-step
    u: Floats  # two rows of a product that is being built
    v: Floats


def new_sums(parts: int, k: int, d: int) -> Sums:
    return Sums(np.zeros((parts, k)), np.zeros((parts, k, d + 1)), np.zeros((parts, k, d, d + 3)), np.zeros((parts, 3)))


def aligned_zeros(*shape: int) -> Floats:
    """It starts on a cache line, so that no vector load straddles two."""
    size = math.prod(shape)
    room = np.zeros(size + _LINE // 8)
    skip = -room.ctypes.data % _LINE // 8
    return room[skip : skip + size].reshape(shape)


def new_scratch(k: int, d: int, width: int) -> Scratch:
    rows = aligned_zeros(2 * k + d + 8, width)
    return Scratch(rows[:k], rows[k : 2 * k + 1], rows[2 * k + 1 : -4], *rows[-4:])


@helper
def _exp(x: float) -> float:
    """exp(x) for x <= 0, to 2e-12. A call to libm would stop vectorisation."""
    t = x * (1 / _LN2)
    n = np.rint(t)
    r = t - n
    r2 = r * r
    # (2^r - 1) / r, interpolated at eight Chebyshev points of [-1/2, 1/2].
    low = (0.6931471805568328 + r * 0.24022650695888528) + r2 * (0.05550410906323894 + r * 0.009618129135219533)
    high = (0.0013333478475647809 + r * 0.00015403475202901973) + r2 * (
        1.5303700209301496e-05 + r * 1.3250801202957518e-06
    )
    power = np.int64(np.float64(n + (2.0**52 + 1023)).view(np.int64) << 52).view(np.float64)
    return (1 + r * (low + r2 * r2 * high)) * power if t > -700 else 0.0  # exactly 0, never a slow denormal


@helper
def _log(x: float) -> float:
    """log(x) for normal x > 0, to 1e-15."""
    bits = np.float64(x).view(np.int64) + (0x3FF0000000000000 - 0x3FE6A09E667F3BCD)
    # Through an integer: the usual trick of subtracting 2^52 does not survive reassociation.
    n = np.float64(np.int32(np.int64(np.uint64(bits) >> np.uint64(52)) - 1023))
    m = np.int64((bits & 0x000FFFFFFFFFFFFF) + 0x3FE6A09E667F3BCD).view(np.float64)
    s = (m - 1) / (m + 1)
    z = s * s
    z2 = z * z
    tail = (2 / 9 + z * (2 / 11)) + z2 * ((2 / 13 + z * (2 / 15)) + z2 * (2 / 17))
    return n * _LN2 + s * ((2 + z * (2 / 3)) + z2 * ((2 / 5 + z * (2 / 7)) + z2 * tail))


@kernel
def pack(X: Floats, columns: np.ndarray, centre: Floats, scale: Floats, x: Floats) -> None:
    """Standardise the chosen columns into blocks. The last block's spare places stay zero."""
    width = x.shape[2]
    for b in range(x.shape[0]):
        for j in range(x.shape[1]):
            column, shift, factor = columns[j], centre[columns[j]], 1 / scale[j]
            for i in range(min(width, len(X) - b * width)):
                x[b, j, i] = min(max((X[b * width + i, column] - shift) * factor, -FARTHEST), FARTHEST)


@helper
def _centre(x: Floats, mean: Floats, diff: Floats) -> None:
    for j in range(len(x)):
        at = mean[j]
        for i in range(x.shape[1]):
            diff[j, i] = x[j, i] - at


@helper
def _subtract_squares(W: Floats, diagonal: bool, k: int, scratch: Scratch) -> None:
    """joint[k] -= |W diff|^2 / 2, by two rows of W against four columns. W is zero above its diagonal."""
    joint, diff, u, v = scratch.joint, scratch.diff, scratch.u, scratch.v
    d, width = len(W), len(u)
    for j in range(0, d, 2):
        below, twin = min(j + 1, d - 1), 1.0 if j + 1 < d else 0.0
        begin = j // 4 * 4 if diagonal else 0
        for c in range(begin, j + 1, 4):
            c1, c2, c3 = min(c + 1, d - 1), min(c + 2, d - 1), min(c + 3, d - 1)
            a0, a1, a2, a3 = W[j, c], W[j, c1], W[j, c2], W[j, c3]
            e0, e1, e2, e3 = W[below, c] * twin, W[below, c1] * twin, W[below, c2] * twin, W[below, c3] * twin
            carry = 0.0 if c == begin else 1.0
            if c == begin and c + 4 > j:
                for i in range(width):
                    d0, d1, d2, d3 = diff[c, i], diff[c + 1, i], diff[c + 2, i], diff[c + 3, i]
                    first = a0 * d0 + a1 * d1 + a2 * d2 + a3 * d3
                    second = e0 * d0 + e1 * d1 + e2 * d2 + e3 * d3
                    joint[k, i] -= 0.5 * (first * first + second * second)
            elif c + 4 <= j:
                for i in range(width):
                    d0, d1, d2, d3 = diff[c, i], diff[c + 1, i], diff[c + 2, i], diff[c + 3, i]
                    u[i] = carry * u[i] + a0 * d0 + a1 * d1 + a2 * d2 + a3 * d3
                    v[i] = carry * v[i] + e0 * d0 + e1 * d1 + e2 * d2 + e3 * d3
            else:
                for i in range(width):
                    d0, d1, d2, d3 = diff[c, i], diff[c + 1, i], diff[c + 2, i], diff[c + 3, i]
                    first = u[i] + a0 * d0 + a1 * d1 + a2 * d2 + a3 * d3
                    second = v[i] + e0 * d0 + e1 * d1 + e2 * d2 + e3 * d3
                    joint[k, i] -= 0.5 * (first * first + second * second)


@inlined
def _densities(x: Floats, model: Model, state: State, s: int, diagonal: bool, scratch: Scratch) -> None:
    """Fill in `joint`, and top[k + 1] = the largest of joint[:k + 1] and the noise.

    A running maximum in one row would compile to masked stores, which are slow on AMD processors.
    """
    joint, top, noise = scratch.joint, scratch.top, state.noise_heights[s]
    d, width = x.shape
    for i in range(width):
        top[0, i] = noise
    for k in range(len(joint)):
        height, mean, W = state.heights[s, k], model.means[s, k], model.whiteners[s, k]
        if d == 1:
            m0, half = mean[0], 0.5 * W[0, 0] * W[0, 0]
            for i in range(width):
                u = x[0, i] - m0
                joint[k, i] = value = height - half * u * u
                top[k + 1, i] = value if value > top[k, i] else top[k, i]
        elif d == 2:
            m0, m1 = mean[0], mean[1]
            w00, w10, w11 = W[0, 0] * _HALF, W[1, 0] * _HALF, W[1, 1] * _HALF
            for i in range(width):
                u, v = x[0, i] - m0, x[1, i] - m1
                first, second = w00 * u, w10 * u + w11 * v
                joint[k, i] = value = height - first * first - second * second
                top[k + 1, i] = value if value > top[k, i] else top[k, i]
        else:
            _centre(x, mean, scratch.diff)
            for i in range(width):
                joint[k, i] = height
            _subtract_squares(W, diagonal, k, scratch)
            for i in range(width):
                top[k + 1, i] = joint[k, i] if joint[k, i] > top[k, i] else top[k, i]


@helper
def _posteriors(scratch: Scratch, noisy: bool, hard: bool) -> None:
    """Turn `joint` into exp(joint - peak). `total` gets their sum, and top[0] the noise's term.

    The largest is exp(0), so only the loser of each step of the running maximum needs an exp. Walking
    back, `top` carries the value of whichever component led at that step.
    """
    joint, top, peak, total = scratch.joint, scratch.top, scratch.peak, scratch.total
    components, width = joint.shape
    for i in range(width):
        peak[i] = top[components, i]
        total[i] = top[components, i] = 1.0
    for k in range(components - 1, -1, -1):
        if k == 0 and not noisy:
            for i in range(width):
                joint[0, i] = top[1, i]
        elif hard:
            for i in range(width):
                won = top[k + 1, i] if joint[k, i] > top[k, i] else 0.0
                joint[k, i], top[k, i] = won, top[k + 1, i] - won
        else:
            for i in range(width):
                own, rival, leader = joint[k, i], top[k, i], top[k + 1, i]
                loser = _exp((rival if own > rival else own) - peak[i])
                joint[k, i], top[k, i] = (leader, loser) if own > rival else (loser, leader)
                total[i] += loser


@helper
def _log_sum(values: Floats, weights: Floats) -> float:
    """The weighted sum of the values' logs. Weights of 0 and 1 need only one log for a product of 64."""
    result = uneven = 0.0
    for start in range(0, len(values), 64):
        product = 1.0
        for i in range(np.uint64(start), np.uint64(min(start + 64, len(values)))):
            product *= 1 + weights[i] * (values[i] - 1)
            uneven += abs(weights[i] * (weights[i] - 1))
        result += _log(product)
    if uneven > 0:
        result = 0.0
        for i in range(len(values)):
            result += weights[i] * _log(values[i])
    return result


@helper
def _add_products(k: int, diagonal: bool, scratch: Scratch, first: Floats, second: Floats) -> None:
    """Add the moments of `diff` under the weights joint[k], by two rows against four columns."""
    joint, diff, u, v = scratch.joint, scratch.diff, scratch.u, scratch.v
    d, width = len(second), len(u)
    for j in range(0, d, 2):
        su = sv = 0.0
        for i in range(width):
            upper, lower = joint[k, i] * diff[j, i], joint[k, i] * diff[j + 1, i]
            u[i], v[i] = upper, lower
            su += upper
            sv += lower
        first[j] += su
        first[j + 1] += sv
        for c in range(j // 4 * 4 if diagonal else 0, j + 1, 4):
            a0 = a1 = a2 = a3 = e0 = e1 = e2 = e3 = 0.0
            for i in range(width):
                upper, lower = u[i], v[i]
                d0, d1, d2, d3 = diff[c, i], diff[c + 1, i], diff[c + 2, i], diff[c + 3, i]
                a0, a1, a2, a3 = a0 + upper * d0, a1 + upper * d1, a2 + upper * d2, a3 + upper * d3
                e0, e1, e2, e3 = e0 + lower * d0, e1 + lower * d1, e2 + lower * d2, e3 + lower * d3
            second[j, c] += a0
            second[j, c + 1] += a1
            second[j, c + 2] += a2
            second[j, c + 3] += a3
            if j + 1 < d:
                second[j + 1, c] += e0
                second[j + 1, c + 1] += e1
                second[j + 1, c + 2] += e2
                second[j + 1, c + 3] += e3


@inlined
def _moments(x: Floats, means: Floats, diagonal: bool, scratch: Scratch, sums: Sums, at: int) -> None:
    """Add each component's moments over this block to the sums."""
    joint, factor = scratch.joint, scratch.total
    d, width = x.shape
    for k in range(len(joint)):
        n, first, second = 0.0, sums.first[at, k], sums.second[at, k]
        if d == 1:
            m0, su, suu = means[k, 0], 0.0, 0.0
            for i in range(width):
                r, u = joint[k, i] * factor[i], x[0, i] - m0
                ru = r * u
                n, su, suu = n + r, su + ru, suu + ru * u
            first[0] += su
            second[0, 0] += suu
        elif d == 2:
            m0, m1 = means[k, 0], means[k, 1]
            su = sv = suu = suv = svv = 0.0
            for i in range(width):
                r, u, v = joint[k, i] * factor[i], x[0, i] - m0, x[1, i] - m1
                ru, rv = r * u, r * v
                n, su, sv, suu, suv, svv = n + r, su + ru, sv + rv, suu + ru * u, suv + ru * v, svv + rv * v
            first[0] += su
            first[1] += sv
            second[0, 0] += suu
            second[1, 0] += suv
            second[1, 1] += svv
        else:
            for i in range(width):
                joint[k, i] *= factor[i]
                n += joint[k, i]
            if n > 0:
                _centre(x, means[k], scratch.diff)
                _add_products(k, diagonal, scratch, first, second)
        sums.mass[at, k] += n


@helper
def _weigh(
    rule: int, weights: Floats, scores: Floats, cutoff: float, cutoff_share: float, scratch: Scratch
) -> tuple[float, float]:
    """Put each point's weight in the M-step into `v`. Gives the block's objective, and the weight kept."""
    peak, total, margin, counted = scratch.peak, scratch.total, scratch.u, scratch.v
    objective = kept = 0.0
    if rule == PLAIN or rule == RAW_SIGMOID:  # noqa: SIM109 (`in` costs Numba a compilation)
        objective = _log_sum(total, weights)
        for i in range(len(peak)):
            objective += weights[i] * peak[i]
            kept += weights[i]
            counted[i] = weights[i]
    else:
        for i in range(len(peak)):
            score = scores[i]
            counted[i] = weight = weights[i] * (1.0 if score > cutoff else cutoff_share if score == cutoff else 0.0)
            objective += weight * score
            kept += weight
            margin[i] = score - cutoff
    if rule == RAW_SIGMOID:  # here `cutoff` converts a density to the data's own units
        for i in range(len(peak)):
            margin[i] = total[i] * math.exp(min(peak[i] + cutoff, _SATURATED))
    if rule >= SOFT_TRIM:
        for i in range(len(peak)):
            small = _exp(-abs(margin[i]))
            counted[i] = weights[i] * (1.0 if margin[i] > 0 else small) / (1 + small)
    return objective, kept


@inlined
def _conclude(
    job: int, weights: Floats, scores: Floats, state: State, s: int, weighting: Weighting, scratch: Scratch,
    totals: Floats,
) -> None:  # fmt: skip
    """From one block's densities to its scores or labels; or to its totals, and each point's factor in `total`."""
    joint, top, peak, total, counted = scratch.joint, scratch.top, scratch.peak, scratch.total, scratch.v
    (components, width), noisy = joint.shape, state.noise_heights[s] > -np.inf
    if job == LABEL:
        for i in range(width):
            counted[i] = 0.0
        for k in range(1, components):
            for i in range(width):
                counted[i] = max(counted[i], k if joint[k, i] > top[k, i] else 0.0)
    if weighting.hard and job != SUM:
        for i in range(width):
            scores[i] = top[components, i]
    else:
        _posteriors(scratch, noisy, weighting.hard)
        for i in range(width if job != SUM else 0):
            scores[i] = peak[i] + _log(total[i])
    if job == LABEL:
        cutoff = state.cutoffs[s]
        for i in range(width):
            scores[i] = -1.0 if scores[i] < cutoff else counted[i]
    if job != SUM:
        return
    objective, kept = _weigh(weighting.rule, weights, scores, state.cutoffs[s], state.cutoff_shares[s], scratch)
    trapped = 0.0
    for i in range(width):
        total[i] = counted[i] / total[i]
        trapped += top[0, i] * total[i] if noisy else 0.0
    totals[OBJECTIVE] += objective
    totals[KEPT] += kept
    totals[TRAPPED] += trapped


@kernel
def conclude(
    job: int, weights: Floats, scores: Floats, state: State, s: int, weighting: Weighting, scratch: Scratch,
    totals: Floats,
) -> None:  # fmt: skip
    """For wide data, whose `joint` comes from BLAS."""
    joint, top = scratch.joint, scratch.top
    for i in range(joint.shape[1]):
        top[0, i] = state.noise_heights[s]
    for k in range(len(joint)):
        for i in range(joint.shape[1]):
            top[k + 1, i] = joint[k, i] if joint[k, i] > top[k, i] else top[k, i]
    _conclude(job, weights, scores, state, s, weighting, scratch, totals)


@inlined
def sweep(
    data: Blocks, model: Model, state: State, weighting: Weighting, scores: Floats, sums: Sums, scratch: Scratch,
    job: int, first_chunk: int, end_chunk: int,
) -> None:  # fmt: skip
    """One pass over these chunks, for the sums, or else for the log likelihoods or labels in `scores`."""
    starts, blocks = len(model.means), len(data.x)
    chunks = len(sums.mass) // starts
    for s in range(starts):
        for chunk in range(first_chunk, end_chunk if state.active[s] else 0):
            at = s * chunks + chunk
            for b in range(chunk * blocks // chunks, (chunk + 1) * blocks // chunks):
                own = scores[s, min(b, scores.shape[1] - 1)]  # one row stands for all if nothing is trimmed
                weights = data.weights[max(b - blocks + len(data.weights), 0)]
                _densities(data.x[b], model, state, s, weighting.diagonal, scratch)
                _conclude(job, weights, own, state, s, weighting, scratch, sums.totals[at])
                if job == SUM:
                    _moments(data.x[b], model.means[s], weighting.diagonal, scratch, sums, at)
