"""Every item's exact margin at once. docs/theory.md derives these closed forms from the water levels."""

import numpy as np

from ...support import limits
from ...support.arrays import Bools, Ints
from ...support.selection import largest
from ..rules import Rules

IMPOSSIBLE = -1
_FITS_THE_CACHE = 10_000  # values; in a longer list it is quicker to look things up in order


def item_margins(counts: Ints, rules: Rules) -> tuple[Bools, Ints]:
    """Whether each item is listed, and the fewest points that push it off the list or get it on."""
    places, s = rules.list_size or 1, int(rules.ties == "defender")
    ascending = np.sort(counts)
    leaders = largest(counts, places)
    listed = np.zeros(len(counts), bool)
    listed[leaders] = True
    rivals = ascending[::-1][places - 1 : np.count_nonzero(counts)]  # the last on the list, and all below it
    margins = _to_promote(counts, rivals, s, rules.threat)
    challengers = np.pad(ascending[-places - 1 :], (max(min(places + 1 - len(counts), limits.ROWS), 0), 0))
    margins[leaders] = _to_unseat(counts[leaders], challengers, s, rules.threat)
    return listed, margins


def _to_unseat(own: Ints, b: Ints, s: int, threat: str) -> Ints:
    """`b` holds the R + 1 largest counts, ascending. The item is among them, but is never raised."""
    if threat == "remove":
        return np.minimum(own, own - b[0] + s) if b[0] else own
    sums, level = np.concatenate([[0], np.cumsum(b)]), own + s
    if threat == "add":
        below = np.searchsorted(b, level)
        limits.require(
            int((below * level.astype(float)).max()), limits.BUDGET, "points in one budget", "scale the counts down"
        )
        return below * level - sums[below] - s
    # The item and the j lowest challengers end level. Floats are exact wherever the comparison is close.
    reach = b + (np.arange(len(b)) * b.astype(float) - sums[:-1])
    j = np.searchsorted(reach, level)
    height = (level + sums[j]) // (j + 1)
    return np.where(height >= 1, np.clip(level - height, np.minimum(s, own), own), own)


def _to_promote(own: Ints, r: Ints, s: int, threat: str) -> Ints:
    """`r` holds the rivals' counts, descending. The item may be among them, but is never cut."""
    if not len(r):
        return np.where(own > 0, 0, IMPOSSIBLE if threat == "remove" else 1)
    if threat == "add":
        return r[0] + s - own
    sums, level = np.concatenate([[0], np.cumsum(r)]), own - s
    if threat == "remove":
        above = _how_many_above(r, level)
        return np.where(own > 0, sums[above] - above * level - s, IMPOSSIBLE)
    # The item and the j highest rivals end level.
    reach = r - (sums[:-1] - np.arange(len(r)) * r)
    j = _how_many_above(reach[: np.count_nonzero(reach >= 0)], level)
    return np.maximum(-((j * level - sums[j]) // (j + 1)), np.maximum(own == 0, s))


def _how_many_above(descending: Ints, levels: Ints) -> Ints:
    ascending = np.ascontiguousarray(descending[::-1])
    if len(ascending) < _FITS_THE_CACHE:
        return len(ascending) - np.searchsorted(ascending, levels, side="right")
    order, above = np.argsort(levels), np.empty(len(levels), np.int64)
    above[order] = len(ascending) - np.searchsorted(ascending, levels[order], side="right")
    return above
