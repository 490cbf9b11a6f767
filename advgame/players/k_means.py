"""A compiled k-means that takes the steps of scikit-learn's, with the same random numbers.

So it nearly always gives the same labels. The rows are columns of `z`, so that inner loops vectorise.
"""

import math

import numpy as np

from ..support.arrays import Floats, Ints
from ..support.jit import helper, kernel

_EMPTY = 1e-12  # of the weight: what rounding leaves in a cluster that has lost all its rows


def draws_for(starts: int, k: int, state: np.random.RandomState) -> Floats:
    """The numbers that greedy k-means++ takes from `state`, by start, centre and candidate."""
    candidates = 2 + int(math.log(k))
    flat = state.random_sample((starts, 1 + (k - 1) * candidates))
    return np.hstack([np.repeat(flat[:, :1], candidates - 1, axis=1), flat]).reshape(starts, k, candidates)


def seeds(z: Floats, weights: Floats, draws: Floats) -> Floats:
    """Each start's centres, by greedy k-means++ (Arthur and Vassilvitskii, 2007)."""
    centres = np.empty((*draws.shape[:2], len(z)))
    _seed(z, weights, draws, centres, *np.empty((3, len(weights))))
    return centres


def best_run(z: Floats, weights: Floats, centres: Floats, max_iter: int, tol: float) -> tuple[Ints, float]:
    """Run Lloyd's algorithm from each start's `centres`. Give the best labels, and their sum of squares.

    That sum is NaN if a cluster was emptied, which scikit-learn mends in a way of its own.
    """
    starts, k, d = centres.shape
    labels, inertias = np.full((starts, len(weights)), float(k)), np.empty(starts)
    room = np.zeros((3, len(weights)))
    _lloyd(z, weights, centres, max_iter, tol, labels, inertias, np.zeros((starts, k + 1, d + 1)), *room)
    best = inertias.argmin()
    return labels[best].astype(np.int64), float(inertias[best])


@helper
def _squares(z: Floats, centres: Floats, s: int, k: int, out: Floats) -> None:
    """Each row's squared distance from one centre. Two columns at a time halve the stores."""
    d, n = z.shape
    odd, at = d % 2, centres[s, k, 0]
    for i in range(n):
        out[i] = odd * (z[0, i] - at) * (z[0, i] - at)
    for j in range(odd, d, 2):
        first, second = centres[s, k, j], centres[s, k, j + 1]
        for i in range(n):
            u, v = z[j, i] - first, z[j + 1, i] - second
            out[i] += u * u + v * v


@kernel
def _seed(
    z: Floats, weights: Floats, draws: Floats, centres: Floats, trial: Floats, odds: Floats, chosen: Floats
) -> None:
    """The last three arrays are scratch. A row's odds are its weight times its squared distance from the centres."""
    d, n = z.shape
    for s in range(draws.shape[0]):
        total = 0.0
        for i in range(n):
            odds[i] = weights[i]
            total += weights[i]
        for k in range(draws.shape[1]):
            least, best = np.inf, 0
            for candidate in range(draws.shape[2] if k else 1):
                row, rest = 0, draws[s, k, candidate] * total - odds[0]
                while rest >= 0 and row < n - 1:
                    row += 1
                    rest -= odds[row]
                for j in range(d):
                    centres[s, k, j] = z[j, row]
                _squares(z, centres, s, k, trial)
                loss = 0.0
                for i in range(n):
                    own = weights[i] * trial[i]
                    trial[i] = own = odds[i] if k > 0 and odds[i] < own else own
                    loss += own
                if loss < least:
                    least, best = loss, row
                    for i in range(n):
                        chosen[i] = trial[i]
            for j in range(d):
                centres[s, k, j] = z[j, best]
            for i in range(n):
                odds[i] = chosen[i]
            total = least


@kernel
def _lloyd(
    z: Floats, weights: Floats, centres: Floats, max_iter: int, tol: float, labels: Floats, inertias: Floats,
    sums: Floats, trial: Floats, nearest: Floats, owner: Floats,
) -> None:  # fmt: skip
    """Rows start in a spare cluster, and `sums` follows those that move. Its last column is a cluster's weight."""
    (d, n), clusters = z.shape, centres.shape[1]
    for s in range(centres.shape[0]):
        shift = np.inf
        for step in range(max_iter + 1):
            for k in range(clusters):
                _squares(z, centres, s, k, trial)
                reset = 0.0 if k else np.inf
                for i in range(n):  # without branches, which would mispredict
                    owner[i] = max(owner[i] * (k > 0), k * (trial[i] < nearest[i]))
                    nearest[i] = min(trial[i], nearest[i] + reset)
            for i in range(n):
                if labels[s, i] != owner[i]:
                    old, new = np.uint64(labels[s, i]), np.uint64(owner[i])
                    labels[s, i] = owner[i]
                    for j in range(d):
                        sums[s, old, j] -= weights[i] * z[j, i]
                        sums[s, new, j] += weights[i] * z[j, i]
                    sums[s, old, d] -= weights[i]
                    sums[s, new, d] += weights[i]
            if not shift > tol or step == max_iter:
                break
            shift = 0.0
            for k in range(clusters):
                is_empty = sums[s, k, d] < -_EMPTY * sums[s, clusters, d]
                for j in range(d):
                    mean = np.nan if is_empty else sums[s, k, j] / sums[s, k, d]
                    shift += (mean - centres[s, k, j]) * (mean - centres[s, k, j])
                    centres[s, k, j] = mean
        inertia = 0.0
        for i in range(n):
            inertia += weights[i] * nearest[i]
        inertias[s] = inertia if shift >= 0 else np.nan
