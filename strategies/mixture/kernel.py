"""The EM kernel. Everything here is compiled, and stays in one file so that Numba's cache sees each edit.

Points come in blocks, `x[block, column, point]`, so that inner loops run over points and vectorise.
Each call works on a batch of starts, and on a range of fixed chunks of blocks whose sums are merged in
order, which gives the same bits on any number of threads.

`model[start, component]` is a (2d + 2) x d table: the mean, the covariance, the lower-triangular W with
W'W = its inverse, and a last row that opens with the weight. `heights` holds log(weight x peak density),
and in its last column the log density of the noise.
"""

import math

import numpy as np

from advgame.arrays import Bools, Floats
from advgame.jit import helper, kernel

# How a point counts in the M-step.
PLAIN, TRIM, SOFT_TRIM, RAW_SIGMOID = range(4)
FULL, TIED, DIAG, SPHERICAL = range(4)
BLOCK = 256
FARTHEST = 1e100
_LN2 = math.log(2.0)


@helper
def _exp(x: float) -> float:
    """exp(x) for x <= 0, to 1e-14. A call to libm would stop vectorisation."""
    n = np.rint(x * (1 / _LN2))
    r = x - n * _LN2
    r2 = r * r
    low = (1 + r) + r2 * ((1 / 2 + r * (1 / 6)) + r2 * (1 / 24 + r * (1 / 120)))
    high = (1 / 720 + r * (1 / 5040)) + r2 * ((1 / 40320 + r * (1 / 362880)) + r2 * (1 / 3628800 + r * (1 / 39916800)))
    power = np.int64(np.float64(n + (2.0**52 + 1023)).view(np.int64) << 52).view(np.float64)
    return (low + r2 * r2 * r2 * high) * power if x > -500 else 0.0  # exactly 0, and never a slow denormal


@helper
def _log(x: float) -> float:
    """log(x) for normal x > 0, to 1e-15."""
    bits = np.float64(x).view(np.int64) + (0x3FF0000000000000 - 0x3FE6A09E667F3BCD)
    n = np.int64(np.uint64(bits) >> np.uint64(52) | np.uint64(0x4330000000000000)).view(np.float64) - (2.0**52 + 1023)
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
            column, shift, factor = columns[j], centre[j], 1 / scale[j]
            for i in range(min(width, len(X) - b * width)):
                x[b, j, i] = min(max((X[b * width + i, column] - shift) * factor, -FARTHEST), FARTHEST)


@helper
def _centre(x: Floats, b: int, model: Floats, s: int, k: int, diff: Floats) -> None:
    for j in range(x.shape[1]):
        mean = model[s, k, 0, j]
        for i in range(x.shape[2]):
            diff[j, i] = x[b, j, i] - mean


@helper
def _densities(
    x: Floats, b: int, model: Floats, heights: Floats, s: int, diagonal: bool, p: Floats, diff: Floats, y: Floats
) -> None:
    """p[k] = log(weight x density) under each component, and y[0] = the largest of them and the noise."""
    d, width = x.shape[1], x.shape[2]
    for i in range(width):
        y[0, i] = heights[s, -1]
    for k in range(model.shape[1]):
        height = heights[s, k]
        if d <= 2:
            last = d - 1
            m0, m1, w00 = model[s, k, 0, 0], model[s, k, 0, last], model[s, k, d + 1, 0]
            w10, w11 = model[s, k, 2 * d, 0] * last, model[s, k, 2 * d, last] * last
            for i in range(width):
                u, v = x[b, 0, i] - m0, x[b, last, i] - m1
                first, second = w00 * u, w10 * u + w11 * v
                value = height - 0.5 * (first * first + second * second)
                p[k, i] = value
                y[0, i] = value if value > y[0, i] else y[0, i]
            continue
        _centre(x, b, model, s, k, diff)
        for i in range(width):
            p[k, i] = height
        # Two rows of W against four columns at a time; W is zero above its diagonal, and diff is padded.
        for j in range(0, d, 2):
            row, twin = d + 1 + j, 1.0 if j + 1 < d else 0.0
            begin = j // 4 * 4 if diagonal else 0
            for c in range(begin, j + 1, 4):
                c1, c2, c3 = min(c + 1, d - 1), min(c + 2, d - 1), min(c + 3, d - 1)
                a0, a1, a2, a3 = model[s, k, row, c], model[s, k, row, c1], model[s, k, row, c2], model[s, k, row, c3]
                e0, e1 = model[s, k, row + 1, c] * twin, model[s, k, row + 1, c1] * twin
                e2, e3 = model[s, k, row + 1, c2] * twin, model[s, k, row + 1, c3] * twin
                carry = 0.0 if c == begin else 1.0
                if c + 4 <= j:
                    for i in range(width):
                        d0, d1, d2, d3 = diff[c, i], diff[c + 1, i], diff[c + 2, i], diff[c + 3, i]
                        y[1, i] = carry * y[1, i] + a0 * d0 + a1 * d1 + a2 * d2 + a3 * d3
                        y[2, i] = carry * y[2, i] + e0 * d0 + e1 * d1 + e2 * d2 + e3 * d3
                else:
                    for i in range(width):
                        d0, d1, d2, d3 = diff[c, i], diff[c + 1, i], diff[c + 2, i], diff[c + 3, i]
                        first = carry * y[1, i] + a0 * d0 + a1 * d1 + a2 * d2 + a3 * d3
                        second = carry * y[2, i] + e0 * d0 + e1 * d1 + e2 * d2 + e3 * d3
                        p[k, i] -= 0.5 * (first * first + second * second)
        for i in range(width):
            y[0, i] = p[k, i] if p[k, i] > y[0, i] else y[0, i]


@helper
def _posteriors(p: Floats, y: Floats, noise: float, hard: bool) -> None:
    """Turn p into posteriors times y[1], and y[0] into the log likelihood. y[2] gets the noise's part."""
    width = p.shape[1]
    if noise > -np.inf:
        for i in range(width):
            y[1, i] = y[2, i] = _exp(noise - y[0, i])
    else:
        for i in range(width):
            y[1, i] = y[2, i] = 0.0
    for k in range(len(p)):
        if hard:
            for i in range(width):
                value = 1.0 - y[1, i] if p[k, i] == y[0, i] else 0.0
                p[k, i] = value
                y[1, i] += value
        else:
            for i in range(width):
                value = _exp(p[k, i] - y[0, i])
                p[k, i] = value
                y[1, i] += value
    if not hard:
        for i in range(width):
            y[0, i] += _log(y[1, i])


@helper
def _moments(
    x: Floats, b: int, model: Floats, s: int, diagonal: bool, p: Floats, diff: Floats, y: Floats, sums: Floats, at: int
) -> None:
    """Add each component's weighted moments about its current mean, which survives large offsets.

    sums[at, k] holds the second moments' lower triangle, then a row of first moments, then the weight.
    """
    d, width = x.shape[1], x.shape[2]
    for k in range(len(p)):
        n = 0.0
        if d <= 2:
            last = d - 1
            m0, m1 = model[s, k, 0, 0], model[s, k, 0, last]
            su = sv = suu = suv = svv = 0.0
            for i in range(width):
                r, u, v = p[k, i] * y[1, i], x[b, 0, i] - m0, x[b, last, i] - m1
                n += r
                su += r * u
                sv += r * v
                suu += r * u * u
                suv += r * u * v
                svv += r * v * v
            sums[at, k, d, 0] += su
            sums[at, k, 0, 0] += suu
            if last:
                sums[at, k, d, 1] += sv
                sums[at, k, 1, 0] += suv
                sums[at, k, 1, 1] += svv
            sums[at, k, d + 1, 0] += n
            continue
        for i in range(width):
            p[k, i] *= y[1, i]
            n += p[k, i]
        if n == 0:
            continue
        sums[at, k, d + 1, 0] += n
        _centre(x, b, model, s, k, diff)
        for j in range(0, d, 2):
            su = sv = 0.0
            for i in range(width):
                u, v = p[k, i] * diff[j, i], p[k, i] * diff[j + 1, i]
                y[2, i], y[3, i] = u, v
                su += u
                sv += v
            sums[at, k, d, j] += su
            sums[at, k, d, j + 1] += sv
            for c in range(j // 4 * 4 if diagonal else 0, j + 1, 4):
                a0 = a1 = a2 = a3 = e0 = e1 = e2 = e3 = 0.0
                for i in range(width):
                    u, v, d0, d1, d2, d3 = y[2, i], y[3, i], diff[c, i], diff[c + 1, i], diff[c + 2, i], diff[c + 3, i]
                    a0, a1, a2, a3 = a0 + u * d0, a1 + u * d1, a2 + u * d2, a3 + u * d3
                    e0, e1, e2, e3 = e0 + v * d0, e1 + v * d1, e2 + v * d2, e3 + v * d3
                sums[at, k, j, c] += a0
                sums[at, k, j, c + 1] += a1
                sums[at, k, j, c + 2] += a2
                sums[at, k, j, c + 3] += a3
                if j + 1 < d:
                    sums[at, k, j + 1, c] += e0
                    sums[at, k, j + 1, c + 1] += e1
                    sums[at, k, j + 1, c + 2] += e2
                    sums[at, k, j + 1, c + 3] += e3


@kernel
def sweep(
    x: Floats, weights: Floats, model: Floats, heights: Floats, active: Bools, hard: bool, diagonal: bool,
    rule: int, cutoffs: Floats, scores: Floats, score_only: bool, sums: Floats, first_chunk: int, end_chunk: int,
) -> None:  # fmt: skip
    """One pass over the chunks: the log likelihoods into `scores`, or the fused E and M sums into `sums`.

    `weights` lines up with the last blocks, and its first row serves any earlier ones. After the K
    components, sums[start x chunks + chunk, K, 0] holds the objective, the weight kept and the noise's.
    """
    starts, components, d, width = model.shape[0], model.shape[1], x.shape[1], x.shape[2]
    chunks, blocks = len(sums) // starts, len(x)
    p, diff, y = np.empty((components, width)), np.empty((d + 3, width)), np.empty((4, width))
    for i in range(width):
        diff[d, i] = diff[d + 1, i] = diff[d + 2, i] = y[1, i] = y[2, i] = 0.0
    for s in range(starts):
        for chunk in range(first_chunk, end_chunk if active[s] else 0):
            at = s * chunks + chunk
            objective = kept = trapped = 0.0
            for b in range(chunk * blocks // chunks, (chunk + 1) * blocks // chunks):
                _densities(x, b, model, heights, s, diagonal, p, diff, y)
                if not (hard and score_only):
                    _posteriors(p, y, heights[s, -1], hard)
                if score_only:
                    for i in range(width):
                        scores[s, b, i] = y[0, i]
                    continue
                row, level, part = max(b - blocks + len(weights), 0), cutoffs[s, 0], cutoffs[s, 1]
                if rule == PLAIN or rule == RAW_SIGMOID:
                    for i in range(width):
                        y[3, i] = weights[row, i]
                else:
                    for i in range(width):
                        score = scores[s, b, i]
                        y[3, i] = weights[row, i] * (1.0 if score > level else part if score == level else 0.0)
                if rule == SOFT_TRIM or rule == RAW_SIGMOID:
                    if rule == RAW_SIGMOID:  # `level` converts a density to the data's own units
                        for i in range(width):
                            diff[0, i] = math.exp(min(y[0, i] + level, 6.0))
                    else:
                        for i in range(width):
                            diff[0, i] = y[0, i] - level
                    for i in range(width):
                        small = _exp(-abs(diff[0, i]))
                        y[1, i] = weights[row, i] * (1.0 if diff[0, i] > 0 else small) / ((1 + small) * y[1, i])
                else:
                    for i in range(width):
                        y[1, i] = y[3, i] / y[1, i]
                for i in range(width):
                    objective += y[3, i] * y[0, i]
                    kept += y[3, i]
                    trapped += y[2, i] * y[1, i]
                _moments(x, b, model, s, diagonal, p, diff, y, sums, at)
            if not score_only:
                sums[at, components, 0, 0], sums[at, components, 0, 1] = objective, kept
                sums[at, components, 0, 2] = trapped


@helper
def _select(pool: Floats, size: int, amount: float) -> tuple[float, float]:
    """Discard `amount` of weight (pool[1]) from the lowest values (pool[0]).

    Gives the lowest value that keeps some weight, and the share of its weight that it keeps.
    """
    low, high, pivot = 0, size, np.inf
    while low < high:
        a, b, c = pool[0, low], pool[0, (low + high) // 2], pool[0, high - 1]
        pivot = max(min(a, b), min(max(a, b), c))
        below = equal = 0.0
        for i in range(low, high):
            below += pool[1, i] if pool[0, i] < pivot else 0.0
            equal += pool[1, i] if pool[0, i] == pivot else 0.0
        if below <= amount < below + equal:
            return pivot, 1 - (amount - below) / equal
        sign = 1.0 if amount < below else -1.0
        amount -= 0.0 if amount < below else below + equal
        end = low
        for i in range(low, high):  # without branches, which would mispredict
            value = pool[0, i]
            pool[0, end], pool[1, end] = value, pool[1, i]
            end += sign * value < sign * pivot
        high = end
    return pivot, 1.0


@kernel
def find_cutoffs(scores: Floats, weights: Floats, active: Bools, amount: float, share: float, cutoffs: Floats) -> None:
    """For each start, the log likelihood below which `amount` of the weight, a `share` of it, lies."""
    blocks, width = scores.shape[1], scores.shape[2]
    for s in range(len(scores)):
        if not active[s]:
            continue
        # A sample gives a bound, so that only the lowest few values need selecting among.
        bound, stride = np.inf, max(blocks // 16, 1)
        if blocks > 8:
            pool, size, total = np.empty((2, (blocks // stride + 1) * (width // 8 + 1))), 0, 0.0
            for b in range(0, blocks, stride):
                for i in range(b % 8, width, 8):
                    pool[0, size], pool[1, size] = scores[s, b, i], weights[max(b - blocks + len(weights), 0), i]
                    total += pool[1, size]
                    size += 1
            bound = _select(pool, size, total * min(share * 1.25 + 0.03, 0.999))[0]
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
                pool[0, size], pool[1, size] = scores[s, b, i], weights[row, i]
                size += scores[s, b, i] <= bound
        cutoffs[s, 0], cutoffs[s, 1] = _select(pool, size, amount)


@helper
def _eigen(a: Floats, vectors: Floats) -> None:
    """Diagonalise a symmetric matrix in place by Jacobi rotations; the rows of `vectors` get the axes."""
    d = len(a)
    for j in range(d):
        for c in range(d):
            vectors[j, c] = j == c
    for _ in range(40):
        settled = True
        for j in range(d):
            for c in range(j):
                off = a[j, c]
                if abs(off) <= 1e-15 * math.sqrt(abs(a[j, j])) * math.sqrt(abs(a[c, c])):
                    continue
                settled = False
                theta = (a[c, c] - a[j, j]) / (2 * off)
                t = math.copysign(1.0, theta) / (abs(theta) + math.sqrt(theta * theta + 1))
                cos = 1 / math.sqrt(t * t + 1)
                sin, first, second = t * cos, a[j, j] - t * off, a[c, c] + t * off
                for i in range(d):
                    a[j, i], a[c, i] = cos * a[j, i] - sin * a[c, i], sin * a[j, i] + cos * a[c, i]
                    u, v = vectors[j, i], vectors[c, i]
                    vectors[j, i], vectors[c, i] = cos * u - sin * v, sin * u + cos * v
                for i in range(d):
                    a[i, j], a[i, c] = a[j, i], a[c, i]
                a[j, j], a[c, c], a[j, c], a[c, j] = first, second, 0.0, 0.0
        if settled:
            return


@helper
def _threshold(values: Floats, model: Floats, s: int, ratio: float, floor: float) -> float:
    """The m >= floor for which clipping the eigenvalues to [m, ratio x m] loses the least likelihood.

    This is the optimal truncation of Fritz, Garcia-Escudero and Mayo-Iscar (2013). The loss is convex in
    log m, and its slope has the sign of a sum that is piecewise linear in m, so bisect to the right piece.
    """
    low = high = floor
    for k in range(len(values)):
        for j in range(values.shape[1]):
            high = max(high, values[k, j])
    best = floor
    for _ in range(64):
        m = math.sqrt(low) * math.sqrt(high)
        pull = weight = 0.0
        left, right = 0.0, np.inf
        for k in range(len(values)):
            for j in range(values.shape[1]):
                for side in range(2):
                    knot = values[k, j] / ratio if side else values[k, j]
                    if knot < m:
                        left = max(left, knot)
                    else:
                        right = min(right, knot)
                    if (knot < m) != side:
                        pull += model[s, k, -1, 0] * knot
                        weight += model[s, k, -1, 0]
        best = pull / weight if weight > 0 else m
        if left <= best <= right or high <= low:
            break
        low, high = (right, high) if best > right else (low, left)
        high = max(high, floor)
    return max(best, floor)


@helper
def _factor(model: Floats, s: int, k: int, work: Floats) -> float:
    """Fill in W from the covariance, and give log det W; -inf if the covariance is not positive definite."""
    d, log_det = model.shape[3], 0.0
    for j in range(d):
        for c in range(j + 1):
            rest = model[s, k, 1 + j, c]
            for i in range(c):
                rest -= work[j, i] * work[c, i]
            if c == j and not rest > 0:
                return -np.inf
            work[j, c] = math.sqrt(rest) if c == j else rest / work[c, c]
        for c in range(d):
            model[s, k, d + 1 + j, c] = c == j
        for i in range(j):
            for c in range(i + 1):
                model[s, k, d + 1 + j, c] -= work[j, i] * model[s, k, d + 1 + i, c]
        for c in range(j + 1):
            model[s, k, d + 1 + j, c] /= work[j, j]
        log_det -= math.log(work[j, j])
    return log_det


@helper
def _constrain(model: Floats, heights: Floats, s: int, ratio: float, floor: float, work: Floats) -> None:
    """Hold the covariances to the eigenvalue ratio and the floor, and refresh W and the heights."""
    components, d = model.shape[1], model.shape[3]
    # Traces bound the eigenvalues from both sides, which usually shows that nothing needs clipping.
    widest = sharpest = 0.0
    for k in range(components):
        heights[s, k] = _factor(model, s, k, work)
        trace, inverse = 0.0, 0.0 if heights[s, k] > -np.inf else np.inf
        for j in range(d):
            trace += model[s, k, 1 + j, j]
            for c in range(j + 1):
                inverse += model[s, k, d + 1 + j, c] * model[s, k, d + 1 + j, c]
        widest, sharpest = max(widest, trace), max(sharpest, inverse)
    if not (sharpest * floor <= 1 and widest * sharpest <= min(ratio, 1e14)):
        values, vectors = np.empty((components, d)), np.empty((components, d, d))
        for k in range(components):
            for j in range(d):
                for c in range(d):
                    work[j, c] = model[s, k, 1 + j, c]
            _eigen(work, vectors[k])
            for j in range(d):
                values[k, j] = max(work[j, j], 0.0)
        least = _threshold(values, model, s, ratio, floor) if ratio < np.inf else floor
        for k in range(components):
            top = 0.0
            for j in range(d):
                top = max(top, min(values[k, j], ratio * least))
            for j in range(d):  # 1e-14 of the largest is the least that a Cholesky factor can hold
                values[k, j] = min(max(values[k, j], least, 1e-14 * top), ratio * least)
            for j in range(d):
                for c in range(j + 1):
                    entry = 0.0
                    for i in range(d):
                        entry += values[k, i] * vectors[k, i, j] * vectors[k, i, c]
                    model[s, k, 1 + j, c] = model[s, k, 1 + c, j] = entry
            heights[s, k] = _factor(model, s, k, work)
    for k in range(components):
        heights[s, k] += math.log(model[s, k, -1, 0]) - 0.5 * d * math.log(2 * math.pi)


@kernel
def update(
    sums: Floats, model: Floats, heights: Floats, active: Bools, shape: int, ratio: float, floor: float,
    most_noise: float, noise: float, tol: float, history: Floats, step: int,
) -> bool:  # fmt: skip
    """The M-step for each active start, or with step < 0 only the constraints. True while any is active.

    The mean objective goes to history[start, step], and `sums` is left zero for the next sweep.
    """
    starts, components, d = model.shape[0], model.shape[1], model.shape[3]
    chunks, work, more = len(sums) // starts, np.empty((d, d)), False
    for s in range(starts):
        if not active[s]:
            continue
        at, trapped = s * chunks, most_noise
        if step >= 0:
            for chunk in range(at + 1, at + chunks):
                for k in range(components + 1):
                    for j in range(d + 2):
                        for c in range(sums.shape[3]):
                            sums[at, k, j, c] += sums[chunk, k, j, c]
            history[s, step] = sums[at, components, 0, 0] / sums[at, components, 0, 1]
            trapped = min(sums[at, components, 0, 2] / sums[at, components, 0, 1], most_noise)
            active[s] = step == 0 or not abs(history[s, step] - history[s, step - 1]) < tol
            total = 0.0
            for k in range(components):
                total += sums[at, k, d + 1, 0]
            for k in range(components if total > 0 else 0):
                n = sums[at, k, d + 1, 0]
                model[s, k, -1, 0] = n / total
                for j in range(d if n > 0 else 0):  # a component that holds nothing stays where it was
                    move = sums[at, k, d, j] / n
                    model[s, k, 0, j] += move
                    for c in range(j + 1):
                        entry = sums[at, k, j, c] / n - move * (sums[at, k, d, c] / n)
                        model[s, k, 1 + j, c] = model[s, k, 1 + c, j] = entry
            for chunk in range(at, at + chunks):
                for k in range(components + 1):
                    for j in range(d + 2):
                        for c in range(sums.shape[3]):
                            sums[chunk, k, j, c] = 0.0
        if shape == TIED:
            for j in range(d):
                for c in range(d):
                    entry = 0.0
                    for k in range(components):
                        entry += model[s, k, -1, 0] * model[s, k, 1 + j, c]
                    for k in range(components):
                        model[s, k, 1 + j, c] = entry
        for k in range(components if shape >= DIAG else 0):
            entry = 0.0
            for j in range(d):
                entry += model[s, k, 1 + j, j] / d
            for j in range(d):
                for c in range(d):
                    model[s, k, 1 + j, c] = 0.0 if c != j else entry if shape == SPHERICAL else model[s, k, 1 + j, j]
        _constrain(model, heights, s, ratio, floor, work)
        for k in range(components):
            heights[s, k] += math.log(1 - trapped)
        heights[s, -1] = math.log(trapped) + noise
        more |= active[s]
    return more
