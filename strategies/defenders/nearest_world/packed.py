"""The shared loop, for models packed as one table for each component: mean, covariance, whitener and weight."""

import numpy as np

from advgame.toolkit import Floats

from ...mixture import loop
from ...mixture.model import Blocks, Model, new_model


def packed(model: Model) -> Floats:
    last = np.zeros_like(model.means)
    last[:, :, 0] = model.weights
    return np.concatenate([model.means[:, :, None], model.covariances, model.whiteners, last[:, :, None]], axis=2)


def unpacked(table: Floats) -> Model:
    d = table.shape[3]
    parts = table[:, :, 0], table[:, :, 1 : d + 1], table[:, :, d + 1 : -1], table[:, :, -1, 0]
    return Model(*(np.array(part, order="C") for part in parts))


def log_joint(table: Floats, z: Floats) -> Floats:
    return unpacked(table[None]).log_joint(z)


def run(data: Blocks, table: Floats, method: loop.Method, max_iter: int, tol: float) -> loop.Fits:
    fits = loop.run(data, unpacked(table), method, max_iter, tol)
    table[:] = packed(fits.model)
    return fits


def of_groups(z: Floats, weights: Floats) -> Floats:
    """One start, with the moments of each row of `weights`."""
    weights = weights + 1e-300
    totals = weights.sum(axis=1)
    means = weights @ z / totals[:, None]
    covariances = [((z - mean).T * w) @ (z - mean) / total for mean, w, total in zip(means, weights, totals)]
    return packed(new_model(means[None], np.array(covariances), totals / totals.sum()))
