"""Candidate clusters for `nearest-world`, and the choice among them. Compiled, so all in one file.

A candidate is a set of points. Its *misfit* is how many of them, at least, would have to change for the set
to be Gaussian. A world of K candidates is max(points left out, sum of misfits) changes from the data, since
one replaced point can both leave a wrong place and fill a gap. *Strays*, the misfits far out in a tail, count
as left out too. `misfits` has a column for each.
"""

import math

import numpy as np

from advgame.toolkit import Floats, Ints, helper, kernel

_FINE = 128  # bins over 8 standard deviations
_COARSE = 40
_STEP = 0.3  # a coarse bin, in standard deviations
_NOISE = 2.2**2  # squared standard errors by which a bin may exceed its expectation by chance
_MOST_STEPS = 14
WORK_ROWS = 6


@helper
def _describe(z: Floats, w: Floats, mean: Floats, square: Floats, q: Floats, row: Floats) -> float:
    """Fit the set with weights w. square[0] gets its covariance, square[1] its inverse's factor, and q each
    point's squared Mahalanobis distance. Gives the set's weight."""
    d, n = z.shape
    total = trace = 0.0
    for i in range(n):
        total += w[i]
    for j in range(d):
        at = 0.0
        for i in range(n):
            at += w[i] * z[j, i]
        mean[j] = at = at / total
        for i in range(n):
            row[i] = w[i] * (z[j, i] - at)
        for c in range(j + 1):
            entry, other = 0.0, mean[c]
            for i in range(n):
                entry += row[i] * (z[c, i] - other)
            square[0, j, c] = square[0, c, j] = entry / total
        trace += square[0, j, j]
    # A few points understate their thin directions, so lean them towards a sphere.
    ridge = trace / d * (min(((d + 2) / total) ** 2, 1.0) + 1e-9) + 1e-12
    for i in range(n):
        q[i] = 0.0
    for j in range(d):
        square[0, j, j] += ridge
        for c in range(j + 1):
            rest = square[0, j, c]
            for i in range(c):
                rest -= square[2, j, i] * square[2, c, i]
            square[2, j, c] = math.sqrt(max(rest, ridge)) if c == j else rest / square[2, c, c]
        for i in range(n):
            row[i] = 0.0
        for c in range(j + 1):
            entry = 1.0 if c == j else 0.0
            for i in range(c, j):
                entry -= square[2, j, i] * square[1, i, c]
            square[1, j, c] = entry = entry / square[2, j, j]
            other = mean[c]
            for i in range(n):
                row[i] += entry * (z[c, i] - other)
        for i in range(n):
            q[i] += row[i] * row[i]
    return total


@helper
def _excess(bins: Floats, total: float, middle: float, sigma: float) -> tuple[float, float]:
    """The weight above a normal curve, less what sampling explains, and its strays. Units are fine bins."""
    for b in range(_COARSE + 2):
        bins[1, b] = 0.0
    for b in range(_FINE):  # shared between two bins, so that rounded data does not look lumpy
        at = min(max((b + 0.5 - middle) / (sigma * _STEP) + _COARSE / 2, 0.0), _COARSE + 0.0)
        bins[1, int(at)] += bins[0, b] * (int(at) + 1 - at)
        bins[1, int(at) + 1] += bins[0, b] * (at - int(at))
    excess = strays = 0.0
    for b in range(_COARSE + 1):
        expected = total * bins[2, b]
        over = max(bins[1, b] - expected, 0.0)
        over = math.sqrt(max(over * over - _NOISE * (2 / 3 * expected + 0.2), 0.0))
        excess += over
        strays += over if abs(b - _COARSE / 2) * _STEP > 3.2 else 0.0
    return excess, strays


@helper
def _misfit_along(
    z: Floats, w: Floats, members: Ints, size: int, total: float, mean: Floats, square: Floats, toward: Floats,
    solve: bool, row: Floats, bins: Floats,
) -> tuple[float, float]:  # fmt: skip
    """The misfit of one projection: on `toward`, or with `solve` on the one that best tells it from the mean."""
    d, n = z.shape
    for j in range(d if solve else 0):
        square[3, 0, j] = 0.0
        for c in range(j + 1):
            square[3, 0, j] += square[1, j, c] * toward[c]
    for i in range(n):
        row[i] = 0.0
    for j in range(d):
        slope, at = 0.0 if solve else toward[j], mean[j]
        for c in range(j, d if solve else 0):
            slope += square[1, c, j] * square[3, 0, c]
        for i in range(n):
            row[i] += slope * (z[j, i] - at)
    variance = 0.0
    for i in range(n):
        variance += w[i] * row[i] * row[i]
    if not 1e-200 < variance < 1e300:
        return 0.0, 0.0
    scale = _FINE / 8 / math.sqrt(variance / total)
    for b in range(_FINE):
        bins[0, b] = 0.0
    for m in range(size):
        i = members[m]
        bins[0, int(min(max(row[i] * scale + _FINE / 2, 0.0), _FINE - 1.0))] += w[i]
    below, found = 0.0, 0
    for b in range(_FINE):
        while found < 3 and below + bins[0, b] > total * (found + 1) / 4:
            bins[3, found] = b + (total * (found + 1) / 4 - below) / bins[0, b]
            found += 1
        below += bins[0, b]
    # The nearer of two normal curves: one by moments, and one by quartiles, which stray points do not widen.
    robust = _excess(bins, total, bins[3, 1], max((bins[3, 2] - bins[3, 0]) / 1.349, 2.0))
    plain = _excess(bins, total, _FINE / 2, _FINE / 8)
    return robust if robust[0] < plain[0] else plain


@helper
def _misfit(
    z: Floats, w: Floats, total: float, mean: Floats, square: Floats, anchors: Floats, first: int, end: int,
    own: bool, work: Floats, members: Ints, bins: Floats, worst: Floats,
) -> None:  # fmt: skip
    """Raise `worst` to the misfit towards each anchor in the set; with `own`, along its skew and long axis too."""
    d, n = z.shape
    size, toward = 0, square[4, 0]
    for i in range(n):
        members[size] = i
        size += w[i] > 1e-3
    for a in range(first - 2 * own, end):
        length = 0.0
        for j in range(d):
            if a >= first:
                toward[j] = anchors[a, j] - mean[j]
            else:
                entry = 0.0
                for i in range(n):
                    entry += w[i] * work[1, i] * (z[j, i] - mean[j])
                toward[j] = entry
        for _ in range(8 if a == first - 2 else 0):  # power iteration
            length = 1e-300
            for j in range(d):
                square[3, 0, j] = 1e-9 * square[0, j, j]
                for c in range(d):
                    square[3, 0, j] += square[0, j, c] * toward[c]
                length = max(length, abs(square[3, 0, j]))
            for j in range(d):
                toward[j] = square[3, 0, j] / length
        if a >= first:
            for j in range(d):
                entry = 0.0
                for c in range(j + 1):
                    entry += square[1, j, c] * toward[c]
                length += entry * entry
            if not 0.1 < length < 25 + 2 * d:
                continue
        found = _misfit_along(z, w, members, size, total, mean, square, toward, a != first - 2, work[2], bins)
        worst[0], worst[1] = max(worst[0], found[0]), max(worst[1], found[1])
        if d == 1:
            break


@kernel
def grow(
    z: Floats, weights: Floats, clusters: int, reach: float, draws: Floats, given: int, cover: np.ndarray,
    means: Floats, misfits: Floats, anchors: Floats, square: Floats, work: Floats, members: Ints, bins: Floats,
) -> tuple[int, int]:  # fmt: skip
    """Add candidates after the `given` ones, and measure them all. Gives the numbers of candidates and anchors.

    From a seed's nearest neighbours, fit a Gaussian, take in every point within `reach`, and repeat; each
    stage is a candidate. Seeds are drawn among the points that no near-Gaussian candidate holds yet.
    """
    d, n = z.shape
    w, q, row, open_, best, gains = work[0], work[1], work[2], work[3], work[4], work[5]
    count, marks, unexplained = given, 0, 0.0
    for b in range(_COARSE + 1):
        t = (b - _COARSE / 2) * _STEP
        bins[2, b] = _STEP * math.exp(-0.5 * t * t / (1 + _STEP**2 / 6)) / math.sqrt(2 * math.pi * (1 + _STEP**2 / 6))
    for i in range(n):
        open_[i] = weights[i]
        unexplained += weights[i]
    start = max(min(d + 6.0, unexplained / (3 * clusters)), 2.0)
    for chain in range(len(draws)):
        rivals = 0
        for other in range(chain):
            rivals += gains[other] > 8 * unexplained
        if unexplained <= 0 or rivals >= clusters or count + _MOST_STEPS > len(cover):
            break
        target, seed = draws[chain] * unexplained, 0
        for i in range(n):
            seed = i if open_[i] > 0 and target >= 0 else seed
            target -= open_[i]
        for i in range(n):
            q[i] = w[i] = 0.0
        for j in range(d):
            at = z[j, seed]
            for i in range(n):
                q[i] += (z[j, i] - at) * (z[j, i] - at)
        held = 0.0
        while held < start:
            nearest, least = seed, np.inf
            for i in range(n):
                if q[i] < least:
                    nearest, least = i, q[i]
            if least == np.inf:
                break
            w[nearest], q[nearest] = weights[nearest], np.inf
            held += weights[nearest]
        first, settled, before = count, -1, 0.0
        for _ in range(_MOST_STEPS):
            total = _describe(z, w, means[count], square, q, row)
            seen = -1
            for other in range(given, count):
                same = True
                for j in range(d):
                    same &= means[other, j] == means[count, j]
                seen = other if same else seen
            if seen >= 0:
                break
            for i in range(n):
                cover[count, i] = w[i] > 0
            own, recent = misfits[count], max(first, count - 4)
            _misfit(z, w, total, means[count], square, means, recent, count, True, work, members, bins, own)
            if settled < 0 or (own[0] < 0.06 * total and w[seed] > 0):
                settled = count
            count += 1
            if own[0] > 0.3 * total and own[0] > 2 * before and count - first > 1:
                break  # it has swallowed a neighbour
            before, limit = total, reach * (1 + 2 * (d + 2) / total)
            for i in range(n):
                w[i] = weights[i] if q[i] <= limit else 0.0
        open_[seed], gains[chain], unexplained = 0.0, unexplained, 0.0
        for i in range(n):
            open_[i] *= 1.0 - (cover[settled, i] if settled >= 0 else 0.0)
            unexplained += open_[i]
        gains[chain] -= unexplained
        if settled >= 0:
            for j in range(d):
                anchors[marks, j] = means[settled, j]
            marks += 1
    for c in range(count):
        total = 0.0
        for i in range(n):
            w[i] = weights[i] * cover[c, i]
            total += w[i]
        if total > 0 and (c < given or total > 3 * start):
            _describe(z, w, best, square, q, row)
            _misfit(z, w, total, best, square, anchors, 0, marks, c < given, work, members, bins, misfits[c])
    return count, marks


@helper
def _left_out(gaps: np.ndarray, weights: np.ndarray, cover: np.ndarray, c: int) -> float:
    left = np.float32(0)
    for i in range(len(gaps)):
        rest = gaps[i] - cover[c, i]
        left += weights[i] * (rest if rest > 0 else np.float32(0))
    return float(left)


@kernel
def choose(
    cover: np.ndarray, weights: np.ndarray, misfits: Floats, price: float, chosen: Ints, gaps: np.ndarray
) -> float:
    """Fill `chosen` greedily at this price for misfit, improve it by swaps, and give the world's distance.

    A negative price only measures the world that `chosen` already holds.
    """
    clusters, distance, unchanged = len(chosen), np.inf, 0
    for turn in range(8 * clusters):
        slot, greedy, misfit, strays = turn % clusters, turn < clusters and price >= 0, 0.0, 0.0
        for i in range(len(gaps)):
            gaps[i] = 1
        for other in range(slot if greedy else clusters):
            if other != slot:
                misfit += misfits[chosen[other], 0]
                strays += misfits[chosen[other], 1]
                for i in range(len(gaps)):
                    gaps[i] -= cover[chosen[other], i]
        least, before = np.inf, distance
        for c in range(len(cover)):
            taken = price < 0 and c != chosen[slot]
            for other in range(slot if greedy else clusters):
                taken |= other != slot and chosen[other] == c
            if taken:
                continue
            left, wrong = _left_out(gaps, weights, cover, c) + strays + misfits[c, 1], misfit + misfits[c, 0]
            cost = left + price * wrong if greedy else max(left, wrong) + 0.05 * min(left, wrong)
            if cost < least:
                least, chosen[slot] = cost, c
        distance = np.inf if greedy else least
        unchanged = unchanged + 1 if distance > before - 1e-3 and not greedy else 0
        if price < 0 or unchanged >= clusters:
            break
    return distance
