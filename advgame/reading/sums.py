"""Whether the rows of one name add up the others beside them."""

from dataclasses import dataclass

import numpy as np

from ..support.arrays import Bools, Floats, Ints
from .count_rows import combined, last_rows, sum_by

NEAR = 0.05  # of a total, which may include a few spoilt ballots that have no row


@dataclass(frozen=True)
class SumTests:
    """A block is the rows of one name in one group. `blocks` has an entry for each row, and the rest for each block."""

    blocks: Ints
    names: Ints
    own: Floats  # its counts, added up
    others: Floats  # those of the other names in its group
    error: Floats  # how far it is from being their sum
    is_exact: Bools
    parts: Ints  # the other names that have any count
    items: Ints  # its items that have any count
    rows: Ints
    is_last: Bools  # in its group
    is_beaten: Bools  # by one of the others, so that it cannot be their sum

    def by_name(self, values: np.ndarray) -> Floats:
        """For each block, the sum of `values` over all the blocks of its name."""
        return sum_by(self.names, values)[self.names]


def sums_of(counts: Floats, names: Ints, groups: Ints, items: Ints, is_part: Bools, extras: list[Bools]) -> SumTests:
    """Compare each name's counts with those of the rows that are parts, for each of the `items` by itself.

    A total may also include the rows that the first of the `extras` marks, or those and the next.
    """
    cells, blocks = combined(groups, items), combined(groups, names)
    entries = combined(cells, names)
    last = last_rows(entries)
    own, cell, block = sum_by(entries, counts), cells[last], blocks[last]

    def beside(rows: Bools) -> Floats:
        return sum_by(cells, counts * rows)[cell] - sum_by(entries, counts * rows)

    possible = np.cumsum([beside(rows) for rows in (is_part, *extras)], axis=0)
    error = np.abs(own - own.clip(possible[0], possible[-1]))
    is_inexact = (own != possible).all(axis=0)
    largest = np.zeros(cells.max() + 1)
    np.maximum.at(largest, cell, own * is_part[last])

    ends = last_rows(blocks)
    group, has_votes = groups[ends], sum_by(blocks, counts * is_part) > 0
    return SumTests(
        blocks=blocks,
        names=names[ends],
        own=sum_by(block, own),
        others=sum_by(block, possible[0]),
        error=sum_by(block, error),
        is_exact=sum_by(block, is_inexact) == 0,
        parts=sum_by(group, has_votes)[group].astype(np.int64) - has_votes,
        items=sum_by(block, own > 0).astype(np.int64),
        rows=np.bincount(blocks),
        is_last=ends == last_rows(groups)[group],
        is_beaten=sum_by(block, own < largest[cell]) > 0,
    )
