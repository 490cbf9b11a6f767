"""The exact game: the cheapest way to push k clusters off a list of the most frequent items.

docs/theory.md proves these formulas optimal.
"""

from functools import cached_property

import numpy as np

from ...support import limits
from ...support.arrays import Ints, even, fill
from ...support.jit import helper, kernel
from ..rules import Rules


@helper
def _at_most(values: Ints, size: int, level: int) -> int:
    """How many of the first `size` ascending values are at most `level`."""
    low, high = 0, size
    while low < high:
        middle = (low + high) // 2
        if values[middle] <= level:
            low = middle + 1
        else:
            high = middle
    return low


@helper
def _cut(victims: Ints, sums: Ints, k: int, level: int) -> int:
    """Points to take so that none of the k smallest clusters stands above `level`."""
    spared = _at_most(victims, k, level)
    return sums[k] - sums[spared] - (k - spared) * level


@helper
def _need(runners: Ints, sums: Ints, places: int, level: int) -> int:
    """Points to add so that `places` challengers reach `level`; at most 2^62, so it cannot wrap."""
    first = max(len(runners) - places, 0)
    low = max(_at_most(runners, len(runners), level), first)
    short = places - (len(runners) - low)
    if short > 2**62 // level:
        return 2**62
    return short * level - (sums[low] - sums[first])


@kernel
def _water_level(victims: Ints, v_sums: Ints, runners: Ints, r_sums: Ints, k: int, places: int, s: int) -> int:
    """The level h that minimises max(need, cut). Need rises with h and cut falls, so bisect."""
    low, high = 1, victims[k - 1] + s
    while low < high:
        h = (low + high) // 2
        if _need(runners, r_sums, places, h) >= _cut(victims, v_sums, k, h - s):
            high = h
        else:
            low = h + 1
    if low > 1 and _cut(victims, v_sums, k, low - 1 - s) <= _need(runners, r_sums, places, low):
        return low - 1
    return low


class Overpower:
    """Costs and plans for one histogram: the true clusters' sizes, and the largest other items'."""

    def __init__(self, sizes: Ints, runners_up: Ints, rules: Rules) -> None:
        self.rules = rules
        self.victims, self.runners = np.sort(sizes), np.sort(runners_up)
        self.spare = (rules.list_size or len(sizes)) - len(sizes)
        self.s = int(rules.ties == "defender")

    @cached_property
    def _sums(self) -> tuple[Ints, Ints]:
        v_sums, r_sums = np.zeros(len(self.victims) + 1, np.int64), np.zeros(len(self.runners) + 1, np.int64)
        np.cumsum(self.victims, out=v_sums[1:])
        np.cumsum(self.runners, out=r_sums[1:])
        return v_sums, r_sums

    def level(self, k: int) -> int:
        """The water level of the cheapest attack on k clusters; 0 where it empties them."""
        return self._solve(k)[1]

    def cost(self, k: int) -> int:
        """The fewest points that knock k clusters off the list."""
        cost = self._solve(k)[0]
        limits.require(cost, limits.BUDGET, "points in one budget", "scale the counts down")
        return cost

    def _solve(self, k: int) -> tuple[int, int]:
        v_sums, r_sums = self._sums
        places, runners, everything = self.spare + k, self.runners, int(v_sums[k])
        if self.rules.threat == "add":
            level = int(self.victims[k - 1]) + self.s
        elif self.rules.threat == "replace":
            level = int(_water_level(self.victims, v_sums, runners, r_sums, k, places, self.s))
        elif places <= len(runners):
            level = int(runners[-places])
        else:
            return everything, 0
        # Python's integers from here on, which cannot overflow.
        first = max(len(runners) - places, 0)
        low = max(int(runners.searchsorted(level)), first)
        need = (places - len(runners) + low) * level - int(r_sums[low] - r_sums[first])
        if self.rules.threat == "add":
            return need, level
        spared = int(self.victims[:k].searchsorted(level - self.s))
        cut = everything - int(v_sums[spared]) - (k - spared) * (level - self.s)
        return (max(need, cut), level) if max(need, cut) <= everything else (everything, 0)

    def bisect(self, budget: int) -> list[tuple[int, int]]:
        """The steps (k, cost) of the binary search for the most clusters that a budget corrupts."""
        steps = []
        low, high = 0, len(self.victims)
        while low < high:
            k = (low + high + 1) // 2
            steps.append((k, self._solve(k)[0]))
            low, high = (k, high) if steps[-1][1] <= budget else (low, k - 1)
        return steps

    def most(self, budget: int) -> int:
        return max((k for k, cost in self.bisect(budget) if cost <= budget), default=0)

    def plan(self, k: int) -> tuple[Ints, Ints]:
        """What to take from each victim, smallest first, and give to each challenger, largest first."""
        cost, level = self.cost(k), self.level(k)
        victims, places = self.victims[:k], self.spare + k
        challengers = np.zeros(places, np.int64)
        challengers[: len(self.runners)] = self.runners[::-1][:places]
        take = np.maximum(victims - max(level - self.s, 0), 0)
        give = np.maximum(level - challengers, 0)
        if self.rules.threat == "add":
            return np.zeros_like(take), give
        if self.rules.threat == "remove":
            return take, np.zeros_like(give)
        # A replaced point leaves one place and lands in another, so the two sides must balance.
        take += fill(cost - int(take.sum()), victims - take)
        return take, give + even(cost - int(give.sum()), places)
