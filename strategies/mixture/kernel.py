"""The EM kernel. Everything here is compiled, and stays in one file so that Numba's cache sees each edit.

Points come in blocks, `x[block, column, point]`, so that inner loops run over points and vectorise.
Each call works on a batch of starts, and on a range of fixed chunks of blocks whose sums are merged in
order, which gives the same bits on any number of threads.

`model[start, component]` is a (2d + 2) x d table: the mean, the covariance, the lower-triangular W with
W'W = its inverse, and a last row that opens with the weight. `heights` holds log(weight x peak density),
with weights that add up to 1, and in its last column the log density of the noise on the same footing.
"""

import math

import numpy as np

from advgame.arrays import Bools, Floats
from advgame.jit import allocating, helper, kernel

# How a point counts in the M-step.
PLAIN, TRIM, SOFT_TRIM, RAW_SIGMOID = range(4)
FULL, TIED, DIAG, SPHERICAL = range(4)
BLOCK = 256
FARTHEST = 1e100
_LN2 = math.log(2.0)
_HALF = math.sqrt(0.5)  # once squared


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
    x: Floats, b: int, model: Floats, heights: Floats, s: int, diagonal: bool, p: Floats, top: Floats,
    diff: Floats, y: Floats,
) -> None:  # fmt: skip
    """p[k] = log(weight x density), and top[k + 1] = the largest of p[:k + 1] and the noise.

    A running maximum in one row would compile to masked stores, which are slow on AMD processors.
    """
    d, width, noise = x.shape[1], x.shape[2], heights[s, -1]
    for i in range(width):
        top[0, i] = noise
    for k in range(model.shape[1]):
        height = heights[s, k]
        if d == 1:
            m0, half = model[s, k, 0, 0], 0.5 * model[s, k, 2, 0] * model[s, k, 2, 0]
            for i in range(width):
                u = x[b, 0, i] - m0
                p[k, i] = value = height - half * u * u
                top[k + 1, i] = value if value > top[k, i] else top[k, i]
            continue
        if d == 2:
            m0, m1 = model[s, k, 0, 0], model[s, k, 0, 1]
            w00, w10, w11 = model[s, k, 3, 0] * _HALF, model[s, k, 4, 0] * _HALF, model[s, k, 4, 1] * _HALF
            for i in range(width):
                u, v = x[b, 0, i] - m0, x[b, 1, i] - m1
                first, second = w00 * u, w10 * u + w11 * v
                p[k, i] = value = height - first * first - second * second
                top[k + 1, i] = value if value > top[k, i] else top[k, i]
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
                a0, a1, a2, a3 = (model[s, k, row, c], model[s, k, row, c1], model[s, k, row, c2], model[s, k, row, c3])
                e0, e1 = model[s, k, row + 1, c] * twin, model[s, k, row + 1, c1] * twin
                e2, e3 = model[s, k, row + 1, c2] * twin, model[s, k, row + 1, c3] * twin
                carry = 0.0 if c == begin else 1.0
                if c == begin and c + 4 > j:
                    for i in range(width):
                        d0, d1, d2, d3 = diff[c, i], diff[c + 1, i], diff[c + 2, i], diff[c + 3, i]
                        first, second = (a0 * d0 + a1 * d1 + a2 * d2 + a3 * d3, e0 * d0 + e1 * d1 + e2 * d2 + e3 * d3)
                        p[k, i] -= 0.5 * (first * first + second * second)
                elif c + 4 <= j:
                    for i in range(width):
                        d0, d1, d2, d3 = diff[c, i], diff[c + 1, i], diff[c + 2, i], diff[c + 3, i]
                        y[1, i] = carry * y[1, i] + a0 * d0 + a1 * d1 + a2 * d2 + a3 * d3
                        y[2, i] = carry * y[2, i] + e0 * d0 + e1 * d1 + e2 * d2 + e3 * d3
                else:
                    for i in range(width):
                        d0, d1, d2, d3 = diff[c, i], diff[c + 1, i], diff[c + 2, i], diff[c + 3, i]
                        first = y[1, i] + a0 * d0 + a1 * d1 + a2 * d2 + a3 * d3
                        second = y[2, i] + e0 * d0 + e1 * d1 + e2 * d2 + e3 * d3
                        p[k, i] -= 0.5 * (first * first + second * second)
        for i in range(width):
            top[k + 1, i] = p[k, i] if p[k, i] > top[k, i] else top[k, i]


@helper
def _posteriors(p: Floats, top: Floats, y: Floats, noisy: bool, hard: bool) -> None:
    """Turn p into exp(p - y[0]), where y[0] is the largest. y[1] gets their sum, and top[0] the noise's.

    The largest is exp(0), so only the loser of each step of the running maximum needs an exp. Walking
    back, `top` carries the value of whichever component led at that step.
    """
    components, width = p.shape
    for i in range(width):
        y[0, i] = top[components, i]
        y[1, i] = top[components, i] = 1.0
    for k in range(components - 1, -1, -1):
        if k == 0 and not noisy:
            for i in range(width):
                p[0, i] = top[1, i]
        elif hard:
            for i in range(width):
                won = top[k + 1, i] if p[k, i] > top[k, i] else 0.0
                p[k, i], top[k, i] = won, top[k + 1, i] - won
        else:
            for i in range(width):
                own, rival, leader = p[k, i], top[k, i], top[k + 1, i]
                loser = _exp((rival if own > rival else own) - y[0, i])
                p[k, i], top[k, i] = (leader, loser) if own > rival else (loser, leader)
                y[1, i] += loser


@helper
def _log_total(y: Floats, weights: Floats, row: int) -> float:
    """The weighted sum of log y[1]. Weights of 0 and 1 need only one log for a product of 64."""
    total = uneven = 0.0
    for start in range(0, y.shape[1], 64):
        product = 1.0
        for i in range(np.uint64(start), np.uint64(min(start + 64, y.shape[1]))):
            product *= 1 + weights[row, i] * (y[1, i] - 1)
            uneven += abs(weights[row, i] * (weights[row, i] - 1))
        total += _log(product)
    if uneven > 0:
        total = 0.0
        for i in range(y.shape[1]):
            total += weights[row, i] * _log(y[1, i])
    return total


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
        if d == 1:
            m0, su, suu = model[s, k, 0, 0], 0.0, 0.0
            for i in range(width):
                r, u = p[k, i] * y[1, i], x[b, 0, i] - m0
                ru = r * u
                n, su, suu = n + r, su + ru, suu + ru * u
            sums[at, k, 0, 0] += suu
            sums[at, k, 1, 0] += su
            sums[at, k, 2, 0] += n
            continue
        if d == 2:
            m0, m1 = model[s, k, 0, 0], model[s, k, 0, 1]
            su = sv = suu = suv = svv = 0.0
            for i in range(width):
                r, u, v = p[k, i] * y[1, i], x[b, 0, i] - m0, x[b, 1, i] - m1
                ru, rv = r * u, r * v
                n, su, sv, suu, suv, svv = n + r, su + ru, sv + rv, suu + ru * u, suv + ru * v, svv + rv * v
            sums[at, k, 0, 0] += suu
            sums[at, k, 1, 0] += suv
            sums[at, k, 1, 1] += svv
            sums[at, k, 2, 0] += su
            sums[at, k, 2, 1] += sv
            sums[at, k, 3, 0] += n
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
                    u, v, d0, d1, d2, d3 = (
                        y[2, i],
                        y[3, i],
                        diff[c, i],
                        diff[c + 1, i],
                        diff[c + 2, i],
                        diff[c + 3, i],
                    )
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
    rule: int, cutoffs: Floats, scores: Floats, sums: Floats, score_only: bool, scratch: Floats, first_chunk: int,
    end_chunk: int,
) -> None:  # fmt: skip
    """One pass over the chunks: the log likelihoods into `scores`, or the fused E and M sums into `sums`.

    `weights` lines up with the last blocks, and its first row serves any earlier ones. After the K
    components, sums[start x chunks + chunk, K, 0] holds the objective, the weight kept and the noise's.
    `scratch` starts as 2K + d + 8 rows of zeros.
    """
    starts, components, d, width = model.shape[0], model.shape[1], x.shape[1], x.shape[2]
    chunks, blocks = len(sums) // starts, len(x)
    p, top, diff, y = (
        scratch[:components],
        scratch[components : 2 * components + 1],
        scratch[-d - 7 : -4],
        scratch[-4:],
    )
    for s in range(starts):
        noisy, level, part = heights[s, -1] > -np.inf, cutoffs[s, 0], cutoffs[s, 1]
        for chunk in range(first_chunk, end_chunk if active[s] else 0):
            at = s * chunks + chunk
            objective = kept = trapped = 0.0
            for b in range(chunk * blocks // chunks, (chunk + 1) * blocks // chunks):
                _densities(x, b, model, heights, s, diagonal, p, top, diff, y)
                if hard and score_only:
                    for i in range(width):
                        scores[s, b, i] = top[components, i]
                    continue
                _posteriors(p, top, y, noisy, hard)
                if score_only:
                    for i in range(width):
                        scores[s, b, i] = y[0, i] + _log(y[1, i])
                    continue
                # From here y[1] becomes what turns p into each point's weight in the M-step.
                row = max(b - blocks + len(weights), 0)
                if rule == PLAIN or rule == RAW_SIGMOID:  # noqa: SIM109 (`in` costs Numba a compilation)
                    objective += _log_total(y, weights, row)
                    for i in range(width):
                        objective += weights[row, i] * y[0, i]
                        kept += weights[row, i]
                        y[3, i] = weights[row, i]
                else:
                    for i in range(width):
                        score = scores[s, b, i]
                        y[3, i] = weight = weights[row, i] * (1.0 if score > level else part if score == level else 0.0)
                        objective += weight * score
                        kept += weight
                        y[2, i] = score - level
                if rule == RAW_SIGMOID:  # `level` converts a density to the data's own units
                    for i in range(width):
                        y[2, i] = y[1, i] * math.exp(min(y[0, i] + level, 6.0))
                if rule >= SOFT_TRIM:
                    for i in range(width):
                        small = _exp(-abs(y[2, i]))
                        y[3, i] = weights[row, i] * (1.0 if y[2, i] > 0 else small) / (1 + small)
                for i in range(width):
                    y[1, i] = y[3, i] / y[1, i]
                    trapped += top[0, i] * y[1, i] if noisy else 0.0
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


@allocating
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
                    pool[0, size], pool[1, size] = (scores[s, b, i], weights[max(b - blocks + len(weights), 0), i])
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
    d = a.shape[1]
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
    """Fill in W from the covariance, and give the height; inf if the covariance is not positive definite."""
    d, height = model.shape[3], math.log(model[s, k, -1, 0])
    for j in range(d):
        for c in range(j + 1):
            rest = model[s, k, 1 + j, c]
            for i in range(c):
                rest -= work[j, i] * work[c, i]
            if c == j and not rest > 0:
                return np.inf
            work[j, c] = math.sqrt(rest) if c == j else rest / work[c, c]
        for c in range(d):
            model[s, k, d + 1 + j, c] = c == j
        for i in range(j):
            for c in range(i + 1):
                model[s, k, d + 1 + j, c] -= work[j, i] * model[s, k, d + 1 + i, c]
        for c in range(j + 1):
            model[s, k, d + 1 + j, c] /= work[j, j]
        height -= math.log(work[j, j] * math.sqrt(2 * math.pi))
    return height


@kernel
def clip(model: Floats, heights: Floats, ratio: float, floor: float, work: Floats) -> None:
    """Hold the covariances of the starts that `update` marked to the eigenvalue ratio and the floor."""
    components, d = model.shape[1], model.shape[3]
    square, values, vectors = work[0, :d], work[1, :components], work[2:]
    for s in range(len(model)):
        if heights[s, 0] != np.inf:
            continue
        for k in range(components):
            for j in range(d):
                for c in range(d):
                    square[j, c] = model[s, k, 1 + j, c]
            _eigen(square, vectors[k])
            for j in range(d):
                values[k, j] = max(square[j, j], 0.0)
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
            heights[s, k] = _factor(model, s, k, square)


@kernel
def update(
    sums: Floats, model: Floats, heights: Floats, active: Bools, shape: int, ratio: float, floor: float,
    most_noise: float, noise: float, tol: float, history: Floats, work: Floats, step: int,
) -> tuple[bool, bool]:  # fmt: skip
    """The M-step for each active start, or with step < 0 only its heights. Is any still active, and is
    any marked for `clip`, by a first height of inf?

    `sums` holds each start's merged sums, and is left zero. The mean objective goes to history[start, step],
    and the noise's weight to history[start, -1].
    """
    components, d, more, marked = model.shape[1], model.shape[3], False, False
    for s in range(len(model)):
        if not active[s]:
            continue
        trapped, total = most_noise, 0.0
        if step >= 0:
            history[s, step] = sums[s, components, 0, 0] / sums[s, components, 0, 1] + math.log1p(-history[s, -1])
            trapped = min(sums[s, components, 0, 2] / sums[s, components, 0, 1], most_noise)
            active[s] = step == 0 or not abs(history[s, step] - history[s, step - 1]) < tol
        for k in range(components):
            total += sums[s, k, d + 1, 0]
        for k in range(components if total > 0 else 0):
            n = sums[s, k, d + 1, 0]
            model[s, k, -1, 0], sums[s, k, d + 1, 0] = n / total, 0.0
            for j in range(d - 1 if n > 0 else -1, -1, -1):  # a component that holds nothing stays where it was
                move = sums[s, k, d, j] / n
                model[s, k, 0, j] += move
                for c in range(j + 1):
                    entry = sums[s, k, j, c] / n - move * (sums[s, k, d, c] / n)
                    model[s, k, 1 + j, c] = model[s, k, 1 + c, j] = entry if shape < DIAG or c == j else 0.0
                    sums[s, k, j, c] = 0.0
                sums[s, k, d, j] = 0.0
        # Traces bound the eigenvalues from both sides, which usually shows that nothing needs clipping.
        widest = sharpest = 0.0
        for k in range(components):
            trace = inverse = 0.0
            for j in range(d):
                for c in range(d if shape == TIED and k == 0 else 0):
                    entry = 0.0
                    for other in range(components):
                        entry += model[s, other, -1, 0] * model[s, other, 1 + j, c]
                    for other in range(components):
                        model[s, other, 1 + j, c] = entry
                trace += model[s, k, 1 + j, j]
            for j in range(d if shape == SPHERICAL else 0):
                model[s, k, 1 + j, j] = trace / d
            heights[s, k] = _factor(model, s, k, work[0])
            for j in range(d):
                for c in range(j + 1):
                    inverse += model[s, k, d + 1 + j, c] * model[s, k, d + 1 + j, c]
            widest, sharpest = (max(widest, trace), max(sharpest, inverse if heights[s, k] < np.inf else np.inf))
        if not (sharpest * floor <= 1 and widest * sharpest <= min(ratio, 1e14)):
            heights[s, 0], marked = np.inf, True
        history[s, -1], heights[s, -1] = trapped, math.log(trapped / (1 - trapped)) + noise
        more |= active[s]
    return more, marked
