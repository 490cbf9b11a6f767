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

    def log_joint(self, z: Floats) -> Floats:
        """log(weight x density) for each row of z and each component of the first start."""
        joint = np.empty((self.means.shape[1], len(z)))
        for k, (whitener, weight) in enumerate(zip(self.whiteners[0], self.weights[0])):
            y = (z - self.means[0, k]) @ whitener.T
            height = np.log(whitener.diagonal()).sum() - 0.5 * z.shape[1] * math.log(2 * math.pi)
            joint[k] = height - 0.5 * np.einsum("ij,ij->i", y, y) + (math.log(weight) if weight else -np.inf)
        return joint.T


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


class State(NamedTuple):
    """What the loop knows of each start, beside its model."""

    heights: Floats  # by component: log(weight x peak density), with weights that add up to 1
    noise_heights: Floats  # the noise's log density, on the same footing; -inf without noise
    noise_weights: Floats
    cutoffs: Floats  # the log likelihood below which a point is trimmed
    cutoff_shares: Floats  # the share of its weight that a point at the cutoff keeps
    history: Floats  # the mean objective at each step
    active: Bools
    unclipped: Bools  # the covariances may break the bound on eigenvalues
