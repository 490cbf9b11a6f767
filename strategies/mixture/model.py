"""A batch of Gaussian mixtures, and the other bundles of arrays that the kernels take."""

import math
from typing import Any, NamedTuple

import numpy as np

from advgame.toolkit import Bools, Floats


class Model(NamedTuple):
    """Each array is indexed by start, and then by component."""

    means: Floats
    covariances: Floats
    whiteners: Floats  # the lower-triangular W for which W'W is the covariance's inverse
    weights: Floats

    @property
    def starts(self) -> int:
        return len(self.means)

    def take(self, starts: Any) -> "Model":
        """A copy of these starts."""
        return Model(*(part.take(starts, axis=0) for part in self))

    def heights(self) -> Floats:
        """log(weight x peak density) of each component."""
        with np.errstate(divide="ignore"):
            peaks = np.log(self.whiteners.diagonal(0, 2, 3) / math.sqrt(2 * math.pi)).sum(axis=2)
            return np.asarray(peaks + np.log(self.weights))

    def squares(self, z: Floats) -> Floats:
        """The squared Mahalanobis distance of each row of z from each component of the first start."""
        squares = np.empty((self.means.shape[1], len(z)))
        columns = np.ascontiguousarray(z.T)
        for k, (mean, whitener) in enumerate(zip(self.means[0], self.whiteners[0])):
            y = whitener @ (columns - mean[:, None])
            squares[k] = np.einsum("ji,ji->i", y, y)
        return squares.T

    def log_joint(self, z: Floats) -> Floats:
        """log(weight x density), likewise."""
        return self.heights()[0] - 0.5 * self.squares(z)


def new_model(means: Floats, covariances: Floats | float, weights: Floats | float) -> Model:
    """Starts with these means. The covariances and weights are broadcast, and the loop fills in the whiteners."""
    starts, k, d = means.shape
    model = Model(
        np.array(means, order="C"), np.zeros((starts, k, d, d)), np.zeros((starts, k, d, d)), np.zeros((starts, k))
    )
    model.covariances[:], model.weights[:] = covariances, weights
    return model


class Blocks(NamedTuple):
    """Points as `x[block, column, point]`, so that inner loops run over points and vectorise.

    `weights` lines up with the last blocks, and its first row serves any earlier ones.
    """

    x: Floats
    weights: Floats
    total: float
    whole: bool  # every weight is a whole number


class State(NamedTuple):
    """What the loop knows of each start, beside its model."""

    heights: Floats  # by component: log(weight x peak density), with weights that add up to 1
    noise_heights: Floats  # the noise's log density, on the same footing; -inf without noise
    noise_weights: Floats
    cutoffs: Floats  # the log likelihood below which a point is trimmed
    cutoff_shares: Floats  # the share of its weight that a point at the cutoff keeps
    history: Floats  # the mean objective at each step; NaN past the last
    objectives: Floats  # the last of those
    active: Bools
    unclipped: Bools  # the covariances may break the bound on eigenvalues
