"""A cluster's centre that a minority of planted points cannot drag away."""

import numpy as np
from scipy.special import chdtri

from advgame.toolkit import Floats

_ROUNDS = 6
_MOST_ROWS = 600  # that the search for a split looks at
_LEAST_VARIANCE = 0.003
_LOPSIDED = 4 * (np.pi / 2 - 1)  # two standard errors of median - mean, squared, times the sample's size


def guarded_centre(z: Floats, weights: Floats, anchors: Floats, suspect: bool) -> tuple[Floats, bool]:
    """The mean, moved to the median along each direction in which the points split; and whether it moved.

    Planted points drag the mean along the line to their own mean, and along that line the median is the
    best that any estimate can promise. A `suspect` cluster takes the median along its best split, however
    weak. So does one whose median is off its mean by more than chance. A clean one keeps its mean, which is
    more accurate.
    """
    total, d = weights.sum(), z.shape[1]
    w = weights / total
    mean = w @ z
    values, vectors = np.linalg.eigh(((z - mean).T * w) @ (z - mean))
    sigmas = np.sqrt(np.maximum(values, 0) + 1e-9 * values[-1] + 1e-24)
    y, near = (z - mean) @ (vectors / sigmas), (anchors - mean) @ (vectors / sigmas)
    skew = (w * (y**2).sum(axis=1)) @ y
    skewed = skew @ skew * total > 2 * (d + 2) * chdtri(d, 0.02)
    # With this many points, a split would have shown as misfit or as skew.
    if total >= 30 * (d + 3) and not (suspect or skewed):
        return mean, False
    few, few_w = thinned(y, w, _MOST_ROWS)
    # The search is hardest for few points in many dimensions, where it is also cheap to start from each.
    starts = thinned(few, few_w, min(max(16_000 // len(few), 16), 4 * d * d))[0]
    seeds = np.vstack([near[(near**2).sum(axis=1) < 25 + 2 * d], starts, np.eye(d), -np.eye(d), skew])
    shift, chance = np.zeros(d), 0.03 + (3 + 2 * d) / min(total, _MOST_ROWS)
    for turn in range(min(_ROUNDS, d)):
        axis, gain = _clearest_split(few - few_w @ few, few_w, seeds)
        step = weighted_median(y @ axis, w)
        if gain < chance and not (turn == 0 and (suspect or step**2 > max(_LOPSIDED / total, 0.01))):
            break
        shift += step * axis
        # A slanted direction would see the same planted points again, and pull the centre back to them.
        y, few, seeds = (part - np.outer(part @ axis, axis) for part in (y, few, seeds))
    return mean + vectors @ (shift * sigmas), bool(shift.any())


def weighted_median(values: Floats, shares: Floats) -> float:
    order = np.argsort(values)
    return float(values[order[np.searchsorted(np.cumsum(shares[order]), [0.5 - 1e-9, 0.5 + 1e-9])]].mean())


def thinned(y: Floats, w: Floats, size: int) -> tuple[Floats, Floats]:
    if len(y) <= size:
        return y, w
    return y[np.searchsorted(np.cumsum(w), (np.arange(size) + 0.5) / size)], np.full(size, 1 / size)


def _clearest_split(y: Floats, w: Floats, seeds: Floats) -> tuple[Floats, float]:
    """Run 2-means on whitened points from each seed. Gives the best split's direction, and its gain.

    The gain is in log likelihood for each point, of two normals with their own variances over one (Kittler
    and Illingworth, 1986). Explained variance would prefer a slanted split that mixes a spike into the cluster.
    """
    weighted = y * w[:, None]
    # A second set of seeds first climbs towards a long tail, which 2-means alone tends to miss.
    tails = seeds
    for _ in range(3):
        tails = _unit(np.maximum(_unit(tails) @ y.T, 0) ** 2 @ weighted)
    axes = np.vstack([_unit(seeds), tails])
    bars = np.append(np.sqrt((seeds**2).sum(axis=1)).clip(0, 2.5) / 2, np.full(len(tails), 0.7))
    best, best_axis = -np.inf, np.zeros(y.shape[1])
    for step in range(5):
        along = axes @ y.T
        side = (along > bars[:, None]).astype(np.float64)
        share, pull = (side @ w).clip(1e-9, 1 - 1e-9), side @ weighted
        if step % 2 == 0:
            along *= along
            first, second, whole = (pull * axes).sum(axis=1), (along * side) @ w, along @ w
            gains = np.where(whole > 0.5, 0.0, -np.inf)  # a direction that earlier rounds used up
            for p, squares in ((share, second), (1 - share, whole - second)):
                gains += p * (np.log(p) - 0.5 * np.log(np.maximum(squares / p - (first / p) ** 2, 0) + _LEAST_VARIANCE))
            if gains.max() > best:
                best, best_axis = float(gains.max()), _unit(pull)[gains.argmax()]
        axes = _unit(pull)
        bars = (pull * axes).sum(axis=1) * (1 / share - 1 / (1 - share)) / 2
    return best_axis, best


def _unit(vectors: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return vectors / np.where(lengths > 1e-9, lengths, np.inf)
