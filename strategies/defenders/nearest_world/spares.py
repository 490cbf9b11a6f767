"""For `nearest-world`: what to put on a list that has more places than there are clusters."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from advgame.toolkit import Floats

_APART = 1.8  # standard deviations, just under the default tolerance; a centre so far from a cluster misses it
_LOYALTY = 0.15  # of a cluster's stake, which a swap must gain to unseat one of the best K centres
_SWAP_ROUNDS = 2  # a third changes nothing


class Clusters(NamedTuple):
    """What one fit takes for the clusters."""

    means: Floats
    shares: Floats  # of all the points
    squares: Callable[[Floats], Floats]  # each row's squared Mahalanobis distance from each cluster


def with_spares(best: Clusters, others: list[Clusters], places: int) -> Floats:
    """Centres from any of the fits, chosen so that few points of any fit's clusters lie far from the list.

    It starts from the `best` fit's centres, fills the spare places one by one, and then tries swaps.
    """
    fits, listed = [best, *others], np.flatnonzero(best.shares).tolist()
    means, shares = np.concatenate([fit.means for fit in fits]), np.concatenate([fit.shares for fit in fits])
    smallest = best.shares[listed].min()
    # Half of a large cluster is no likelier to be a true cluster than the smallest one is.
    stakes = np.minimum(shares / smallest, 1)
    # And a large cluster's centre is hard to drag, so it answers for the candidates in a wider circle.
    circles = _APART**2 * np.maximum(shares / smallest, 1)
    misses = np.minimum(np.concatenate([fit.squares(means).T for fit in fits]) / circles, 1) ** 2

    def losses(kept: list[int]) -> Floats:
        """For each candidate, what is missed if it joins the `kept` centres."""
        return np.asarray(stakes @ np.minimum(misses, misses[:, kept].min(axis=1, initial=1.0, keepdims=True)))

    while len(listed) < min(places, len(means)):
        listed.append(int(losses(listed).argmin()))
    for place in list(range(len(listed))) * _SWAP_ROUNDS:
        own, options = listed[place], losses(listed[:place] + listed[place + 1 :])
        if options.min() < options[own] - _LOYALTY * (own < len(best.means)):
            listed[place] = int(options.argmin())
    return means[list(dict.fromkeys(listed))]
