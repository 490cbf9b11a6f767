"""Who wins the vote, and below what budget no move can cost it a cluster. docs/theory.md has the proof."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from advgame.toolkit import Floats, Ints

from .labellings import Labellings, distances, groups_of

_SMOOTHING = 4  # rows for each part: a group of new rows, at most half as many as the parts, stays within 1/9 of none
_MARGIN = 1e-9  # for rounding


@dataclass(frozen=True)
class Consensus:
    """`parts` is T, with those that have no vote. `apart` holds the distances between those that have one."""

    parts: int
    labellings: Labellings
    apart: Floats

    @staticmethod
    def of(parts: int, labellings: Labellings) -> "Consensus":
        return Consensus(parts, labellings, distances(labellings, _SMOOTHING * parts))

    @property
    def winner(self) -> int:
        """The model whose smallest ball with a majority of all parts is smallest. Of equals, the first."""
        return int(_nth(self.apart, majority(self.parts)).argmin())

    def safe_budgets(self, truth: Ints, threat: str) -> Ints:
        """For each true cluster, a budget up to which every move leaves it alive; 0 if nothing is proved."""
        clusters = groups_of(truth, np.arange(truth.max() + 1))
        shared, sizes = self.labellings.shared_with(clusters), self.labellings.sizes
        smallest = np.minimum.reduceat(sizes, self.labellings.starts[:-1])
        radii: dict[int, float] = {}

        def may_fall(m: int, k: int, n: int) -> bool:
            added, removed = (0 if threat == "remove" else m), (0 if threat == "add" else m)
            c, h = added + removed, majority(self.parts)  # each row that comes or goes changes one part
            if c >= h or h + c > len(self.apart):
                return True
            if m not in radii:
                radii[m] = self._radius(smallest, added, removed)
            slack = self._slack(shared[k], sizes, n, added, removed)
            return not radii[m] + _MARGIN < _nth(slack, h - c)

        budgets = range(1, self.parts + 1)
        totals = np.bincount(truth + 1, minlength=len(clusters) + 1)[1:].tolist()
        return np.array([bisect_left(budgets, True, key=lambda m: may_fall(m, k, n)) for k, n in enumerate(totals)])

    def _radius(self, smallest: Ints, added: int, removed: int) -> float:
        """After any such move, some unchanged part has a majority within this distance, and so the winner has."""
        s, c = _SMOOTHING * self.parts, added + removed
        union = np.minimum(smallest[:, None], smallest) + s
        stretched = np.maximum((self.apart * union + added) / (union + added - removed), added / (added + s))
        return float(_nth(_nth(stretched, majority(self.parts) + c), c + 1))

    def _slack(self, inside: Ints, sizes: Ints, n: int, added: int, removed: int) -> Floats:
        """For each part, a distance within which every labelling keeps a cluster of n rows."""
        s = _SMOOTHING * self.parts
        to_lose_half = (inside - (n + removed) / 2) / (sizes + added + s)
        lead = np.maximum(inside - removed - (sizes - inside), 0)
        to_be_outnumbered = lead / (sizes + added + lead + s)
        return np.maximum.reduceat(np.minimum(to_lose_half, to_be_outnumbered), self.labellings.starts[:-1])


def majority(parts: int) -> int:
    return parts // 2 + 1


def _nth(values: Floats, n: int) -> Floats:
    """The n-th smallest along the last axis, counted from 1."""
    return np.partition(values, n - 1, axis=-1)[..., n - 1]
