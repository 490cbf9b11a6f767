"""The parts' labellings, as sets of rows, and the distances between them.

The distance between two groups is |A ^ B| / (|A | B| + s), which is Jaccard's with s rows added to both, and so
a metric. Between two labellings it is Hausdorff's, over their groups and the empty one. Noise is in no group.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from advgame.toolkit import Floats, Ints, helper, kernel

Bits = NDArray[np.uint64]
_STRETCH = 64  # words of one group that are compared at a time; it is skipped if it holds no row
_BATCH = 32  # parts that meet all others at once, so that their bits stay in the cache


class Labellings(NamedTuple):
    """A row of bits for each group. Part t's are `bits[starts[t] : starts[t + 1]]`, and it has at least one."""

    bits: Bits
    starts: Ints

    @property
    def sizes(self) -> Ints:
        return np.concatenate(
            [np.bitwise_count(part).sum(axis=1, dtype=np.int64) for part in np.array_split(self.bits, _BATCH)]
        )

    def shared_with(self, others: Bits) -> Ints:
        """How many rows each of the other groups shares with each of these."""
        shared = np.zeros((len(others), len(self.bits)), np.int64)
        _add_shared(others, self.bits, shared, np.empty(len(others), np.int64))
        return shared


def groups_of(labels: Ints, wanted: Ints | None = None) -> Bits:
    """By default, the groups that hold a row, or one empty group if none does."""
    if wanted is None:
        wanted = np.flatnonzero(np.bincount(labels + 1)[1:]) if labels.max() >= 0 else np.zeros(1, np.int64)
    bits = np.zeros((len(wanted), -(-len(labels) // (64 * _STRETCH)) * _STRETCH * 8), np.uint8)
    for row, group in zip(bits, wanted):
        packed = np.packbits(labels == group)
        row[: len(packed)] = packed
    return bits.view(np.uint64)


def labellings_of(groups: list[Bits]) -> Labellings:
    """It empties the list as it goes, so that the bits are never held twice."""
    starts = np.cumsum([0, *map(len, groups)])
    bits = np.empty((starts[-1], groups[0].shape[1]), np.uint64)
    while groups:
        bits[starts[len(groups) - 1] : starts[len(groups)]] = groups[-1]
        groups.pop()
    return Labellings(bits, starts)


@helper
def _ones(word: Any) -> Any:
    """The compiler knows this for a population count."""
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56))


@helper
def _holds_a_row(words: Bits) -> bool:
    anything = np.uint64(0)
    for w in range(_STRETCH):
        anything |= words[w]
    return bool(anything != 0)


@kernel
def _add_shared(few: Bits, many: Bits, shared: Ints, present: Ints) -> None:
    for start in range(0, few.shape[1], _STRETCH):
        number = 0
        for a in range(len(few)):
            present[number] = a
            number += _holds_a_row(few[a, start:])
        for b in range(len(many)):
            theirs = many[b, start:]
            for i in range(number if _holds_a_row(theirs) else 0):
                ours, both = few[present[i], start:], 0
                for w in range(_STRETCH):
                    both += _ones(ours[w] & theirs[w])
                shared[present[i], b] += both


def distances(labellings: Labellings, s: int) -> Floats:
    """Between every two labellings."""
    sizes, starts = labellings.sizes, labellings.starts
    to_empty, parts = sizes / (sizes + s), len(starts) - 1
    found = np.zeros((parts, parts))
    for first in range(0, parts, _BATCH):
        end = min(first + _BATCH, parts)
        ours, theirs = slice(starts[first], starts[end]), slice(starts[first], None)
        our_starts, their_starts = starts[first:end] - starts[first], starts[first:-1] - starts[first]
        shared = Labellings(labellings.bits[theirs], their_starts).shared_with(labellings.bits[ours])
        unions = sizes[ours, None] + sizes[theirs] - shared
        apart = (unions - shared) / (unions + s)
        ours_to_theirs = np.minimum(np.minimum.reduceat(apart, their_starts, axis=1), to_empty[ours, None])
        theirs_to_ours = np.minimum(np.minimum.reduceat(apart, our_starts, axis=0), to_empty[theirs])
        found[first:end, first:] = np.maximum(
            np.maximum.reduceat(ours_to_theirs, our_starts, axis=0),
            np.maximum.reduceat(theirs_to_ours, their_starts, axis=1),
        )
    return np.maximum(found, found.T)
