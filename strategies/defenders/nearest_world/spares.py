"""For `nearest-world`: what to put on a list that has more places than there are clusters."""

from typing import Any

import numpy as np

from advgame.toolkit import Floats

_APART = 2.0  # standard deviations; a centre this far from every listed one is a new answer altogether


def with_spares(first: Any, others: list[Any], places: int) -> Floats:
    """The first fit's centres, and then those of the `others` that speak for the most points not yet spoken for.

    To take the farthest would let a handful of far points use up each spare place.
    """
    listed = list(first.means_[first.weights_ > 0])
    means, weights, precisions = (np.concatenate(part) for part in zip(*map(_components, others)))
    while len(listed) < places:
        offsets = means[:, None] - np.array(listed)
        squares = np.einsum("cli,cij,clj->cl", offsets, precisions, offsets).min(axis=1)
        merits = weights * np.minimum(squares / _APART**2, 1) ** 2
        if not merits.max() > 0:
            break
        listed.append(means[merits.argmax()])
    return np.array(listed)


def _components(fit: Any) -> tuple[Floats, Floats, Floats]:
    """Its means, weights and full precision matrices."""
    (k, d), precisions = fit.means_.shape, fit.precisions_
    if fit.covariance_type in ("diag", "spherical"):
        precisions = precisions.reshape(k, -1, 1) * np.eye(d)
    return fit.means_, fit.weights_, np.broadcast_to(precisions, (k, d, d))
