"""For `nearest-world`: what to put on a list that has more places than there are clusters."""

from dataclasses import replace

import numpy as np

from advgame import View
from advgame.toolkit import Floats

from ...mixture.density import Clusters, clusters_in
from ..em import EM

_APART = 1.8  # standard deviations, just under the default tolerance; a centre so far from a cluster misses it
_LOYALTY = 0.15  # of a cluster's stake, which a swap must gain to unseat one of the best K centres
_SWAP_ROUNDS = 2  # since a swap in a later place can make one in an earlier place worth while
_DRAGGING = 0.3  # of a cluster; fewer planted points cannot drag its median far


def parts_of(best: Clusters, view: View, eta: float) -> list[Clusters]:
    """Each cluster that is small enough to drag, cut in two and in three (after Dmitriev et al., 2024).

    A fit to all the points would spend its spare components on the large clusters.
    """
    labels, found = best.labels(view.points), []
    for k, share in enumerate(best.shares.tolist()):
        if _DRAGGING * share < eta and (labels == k).any():
            own = replace(view, points=view.points[labels == k], counts=view.counts[labels == k])
            fits = [clusters_in(EM(parts), own) for parts in (2, 3)]
            found += [Clusters(fit.means, share * fit.shares, fit.squares, fit.labels) for fit in fits]
    return found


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
