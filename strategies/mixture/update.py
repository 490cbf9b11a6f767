"""The M-step, and the bound on eigenvalues. It is compiled."""

import math
from typing import NamedTuple

import numpy as np

from advgame.toolkit import Floats, borrowed, helper, inlined, kernel

from .model import Model, State
from .sweep import KEPT, OBJECTIVE, TRAPPED, Sums

FULL, TIED, DIAG, SPHERICAL = range(4)
CONDITION = 1e14  # the largest ratio of eigenvalues that a Cholesky factor can hold
_JACOBI_SWEEPS = 40  # it converges quadratically, so this is only a guard


class Restriction(NamedTuple):
    """What a fitted model must keep to. Variances and densities are in standardised units."""

    shape: int
    ratio: float  # of the largest eigenvalue to the smallest, over all components
    floor: float  # the least eigenvalue
    most_noise: float  # the noise's largest weight
    noise: float  # its log density
    shrink: float  # the pooled covariance counts in each as this share of the points would
    even: float  # and equal weights count as this share would, beside the fitted ones


@helper
def _eigen(a: Floats, vectors: Floats) -> None:
    """Diagonalise a symmetric matrix in place by Jacobi rotations; the rows of `vectors` get the axes."""
    d = a.shape[1]
    for j in range(d):
        for c in range(d):
            vectors[j, c] = j == c
    for _ in range(_JACOBI_SWEEPS):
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


@kernel
def threshold(values: Floats, weights: Floats, ratio: float, floor: float) -> float:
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
                        pull += weights[k] * knot
                        weight += weights[k]
        best = pull / weight if weight > 0 else m
        if left <= best <= right or high <= low:
            break
        low, high = (right, high) if best > right else (low, left)
        high = max(high, floor)
    return max(best, floor)


@helper
def _factor(covariance: Floats, weight: float, W: Floats, lower: Floats) -> float:
    """Fill in W, and give the height; inf if the covariance is not positive definite. `lower` is scratch."""
    d, height = len(W), np.log(weight)
    for j in range(d):
        for c in range(j + 1):
            rest = covariance[j, c]
            for i in range(c):
                rest -= lower[j, i] * lower[c, i]
            if c == j and not rest > 0:
                return np.inf
            lower[j, c] = math.sqrt(rest) if c == j else rest / lower[c, c]
        for c in range(d):
            W[j, c] = c == j
        for i in range(j):
            for c in range(i + 1):
                W[j, c] -= lower[j, i] * W[i, c]
        for c in range(j + 1):
            W[j, c] /= lower[j, j]
        height -= math.log(lower[j, j] * math.sqrt(2 * math.pi))
    return height


@kernel
def clip(model: Model, state: State, restriction: Restriction, square: Floats, values: Floats, vectors: Floats) -> None:
    """Hold the unclipped starts to the eigenvalue ratio and the floor. The last three arrays are scratch."""
    model, square, values, vectors = borrowed((model, square, values, vectors))
    (components, d), ratio, floor = values.shape, restriction.ratio, restriction.floor
    for s in range(len(model.means)):
        if not state.unclipped[s]:
            continue
        state.unclipped[s], covariances = False, model.covariances[s]
        for k in range(components):
            for j in range(d):
                for c in range(d):
                    square[j, c] = covariances[k, j, c]
            _eigen(square, vectors[k])
            for j in range(d):
                values[k, j] = max(square[j, j], 0.0)
        least = threshold(values, model.weights[s], ratio, floor) if ratio < np.inf else floor
        for k in range(components):
            top = 0.0
            for j in range(d):
                top = max(top, min(values[k, j], ratio * least))
            for j in range(d):
                values[k, j] = min(max(values[k, j], least, top / CONDITION), ratio * least)
            for j in range(d):
                for c in range(j + 1):
                    entry = 0.0
                    for i in range(d):
                        entry += values[k, i] * vectors[k, i, j] * vectors[k, i, c]
                    covariances[k, j, c] = covariances[k, c, j] = entry
            state.heights[s, k] = _factor(covariances[k], model.weights[s, k], model.whiteners[s, k], square)


@helper
def _maximise(sums: Sums, at: int, model: Model, s: int, diagonal: bool) -> None:
    """Turn one start's sums into its weights, means and covariances, and leave the sums zero."""
    components, d = model.means.shape[1:]
    total = 0.0
    for k in range(components):
        total += sums.mass[at, k]
    for k in range(components if total > 0 else 0):
        n, first, second, covariance = sums.mass[at, k], sums.first[at, k], sums.second[at, k], model.covariances[s, k]
        model.weights[s, k], sums.mass[at, k] = n / total, 0.0
        if not n > 0:  # a component that holds nothing stays where it was
            continue
        for j in range(d - 1, -1, -1):
            move = first[j] / n
            model.means[s, k, j] += move
            for c in range(j + 1):
                entry = second[j, c] / n - move * (first[c] / n)
                covariance[j, c] = covariance[c, j] = entry if c == j or not diagonal else 0.0
                second[j, c] = 0.0
            first[j] = 0.0


@helper
def _pool(covariances: Floats, weights: Floats, shrink: float) -> None:
    """Draw every covariance towards the pooled one; all the way if `shrink` is infinite."""
    components, d = covariances.shape[:2]
    for j in range(d):
        for c in range(d):
            pooled = 0.0
            for k in range(components):
                pooled += weights[k] * covariances[k, j, c]
            for k in range(components):
                covariances[k, j, c] = pooled + (covariances[k, j, c] - pooled) * (weights[k] / (weights[k] + shrink))


@inlined
def _factor_all(model: Model, state: State, s: int, restriction: Restriction, square: Floats) -> bool:
    """Fill in one start's whiteners and heights. Is it sure that nothing needs clipping?

    Traces bound the eigenvalues from both sides, which usually shows it.
    """
    components, d = model.means.shape[1:]
    widest = sharpest = 0.0
    for k in range(components):
        covariance, W = model.covariances[s, k], model.whiteners[s, k]
        trace = inverse_trace = 0.0
        for j in range(d):
            trace += covariance[j, j]
        if restriction.shape == SPHERICAL:
            for j in range(d):
                covariance[j, j] = trace / d
        state.heights[s, k] = _factor(covariance, model.weights[s, k], W, square)
        for j in range(d):
            for c in range(j + 1):
                inverse_trace += W[j, c] * W[j, c]
        widest = max(widest, trace)
        sharpest = max(sharpest, inverse_trace if state.heights[s, k] < np.inf else np.inf)
    return sharpest * restriction.floor <= 1 and widest * sharpest <= min(restriction.ratio, CONDITION)


@helper
def _merge(sums: Sums, at: int, chunks: int) -> None:
    """Move the sums of a start's other chunks into its first, in order."""
    mass, first, second, totals = sums
    for other in range(at + 1, at + chunks):
        for k in range(mass.shape[1]):
            mass[at, k], mass[other, k] = mass[at, k] + mass[other, k], 0.0
            for j in range(second.shape[2]):
                first[at, k, j], first[other, k, j] = first[at, k, j] + first[other, k, j], 0.0
                for c in range(j + 1):
                    second[at, k, j, c], second[other, k, j, c] = second[at, k, j, c] + second[other, k, j, c], 0.0
        for i in range(totals.shape[1]):
            totals[at, i], totals[other, i] = totals[at, i] + totals[other, i], 0.0


@inlined
def update(
    sums: Sums, model: Model, state: State, restriction: Restriction, square: Floats, tol: float, step: int
) -> tuple[bool, bool]:
    """The M-step for each active start, or with step < 0 only its heights. `square` is scratch.

    Is any start still active, and is any unclipped?
    """
    more = unclipped = False
    chunks = len(sums.mass) // len(model.means)
    for s in range(len(model.means)):
        if not state.active[s]:
            continue
        at = s * chunks
        _merge(sums, at, chunks)
        trapped, totals, history = restriction.most_noise, sums.totals[at], state.history[s]
        if step >= 0:
            history[step] = totals[OBJECTIVE] / totals[KEPT] + math.log1p(-state.noise_weights[s])
            state.objectives[s] = history[step]
            trapped = min(totals[TRAPPED] / totals[KEPT], trapped)
            totals[OBJECTIVE] = totals[KEPT] = totals[TRAPPED] = 0.0
            state.active[s] = step == 0 or not abs(history[step] - history[step - 1]) < tol
            _maximise(sums, at, model, s, restriction.shape >= DIAG)
        if restriction.shrink > 0:
            _pool(model.covariances[s], model.weights[s], restriction.shrink)
        components = model.weights.shape[1]
        for k in range(components if restriction.even > 0 else 0):
            model.weights[s, k] = (model.weights[s, k] + restriction.even / components) / (1 + restriction.even)
        state.unclipped[s] = not _factor_all(model, state, s, restriction, square)
        state.noise_weights[s] = trapped
        state.noise_heights[s] = np.log(trapped / (1 - trapped)) + restriction.noise
        more |= state.active[s]
        unclipped |= state.unclipped[s]
    return more, unclipped
