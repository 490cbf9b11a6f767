"""The cheapest way to get one item onto a list of the most frequent. docs/theory.md proves it optimal."""

from bisect import bisect_left

import numpy as np

from ...support.arrays import Ints, fill
from ..rules import Rules


def promotion(counts: Ints, item: int, rules: Rules) -> tuple[Ints, Ints, int] | None:
    """The items to take from, how much from each, and how much to give the item. None if no move can do it."""
    own, s = int(counts[item]), int(rules.ties == "defender")
    others = np.argsort(-counts, kind="stable")
    others = others[(others != item) & (counts[others] > 0)]
    # All but R - 1 of the others must end below it, and the largest are the dearest to lower.
    others = np.roll(others, -min((rules.list_size or 1) - 1, len(others)))
    rivals = counts[others[: max(len(others) - (rules.list_size or 1) + 1, 0)]]

    def cut(height: int) -> Ints:
        return np.pad(np.maximum(rivals - height + s, 0), (0, len(others) - len(rivals)))

    highest = max(int(rivals[0]) + s if len(rivals) else 1, own)
    if rules.threat == "add":
        return others[:0], others[:0], highest - own
    if rules.threat == "remove":
        return (others, cut(own), 0) if own else None
    # Each moved point raises the item by one, and must come from somewhere.
    budget = bisect_left(range(highest - own + 1), True, lo=int(not own), key=lambda m: int(cut(own + m).sum()) <= m)
    take = cut(own + budget)
    return others, take + fill(budget - int(take.sum()), counts[others] - take), budget
