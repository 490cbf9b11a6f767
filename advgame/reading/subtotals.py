"""Totals within groups of rows: a county's total for each candidate, or a precinct's total of all of them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..support.arrays import Bools, Floats, Ints
from .totals import Suspect

_TELLING = 6  # a sum must be larger than this, or small counts would add up by chance
_MOST_COLUMNS = 6  # of those that may name a group; each pair of them is tried


def within_groups(counts: Floats, items: Ints, columns: list[Ints], named_total: Bools) -> Suspect | None:
    """`columns` number the values of the other columns, left to right. Sure totals come before doubtful ones."""
    columns = [codes for codes in columns if 0 < codes.max() < len(codes) - 1][:_MOST_COLUMNS]
    suspects = [*_of_places(counts, items, columns), *_of_items(counts, items, columns, named_total)]
    if not suspects:
        return _of_unnamed_places(counts, items)
    return max(suspects, key=lambda suspect: (suspect.sure, len(suspect.rows)))


def among_contests(counts: Floats, items: Ints, contests: Ints) -> Iterator[Suspect]:
    """A contest that is the total of two or more others: item by item, or in one row."""
    if len(np.unique(contests)) < 3:
        return
    is_alone = np.bincount(contests)[contests] == 1
    grand = is_alone & (2 * counts == counts.sum()) & (np.bincount(items)[items] == 1)
    if grand.any():
        yield Suspect(np.flatnonzero(grand), "with the total of the other contests", True)
    yield from (suspect for suspect in _of_places(counts, items, [contests]) if suspect.sure)


def _combined(first: Ints, *others: Ints) -> Ints:
    for other in others:
        first = pd.factorize(first * (other.max() + 1) + other)[0]
    return first


def _groupings(columns: list[Ints]) -> list[Ints]:
    """By each column, and by each with all those to its left, since precinct 1 recurs in every county."""
    return [*columns, *(_combined(*columns[:end]) for end in range(2, len(columns) + 1))]


def _sums(codes: Ints, values: Floats | Bools) -> np.ndarray:
    """For each row, the sum over the rows with its code."""
    return np.bincount(codes, values)[codes]


def _of_places(counts: Floats, items: Ints, columns: list[Ints]) -> Iterator[Suspect]:
    """A place whose count for every item is the sum of the other places in its group."""
    for j, places in enumerate(columns):
        for groups in [np.zeros_like(items), *_groupings([*columns[:j], *columns[j + 1 :]])]:
            cell, block = _combined(groups, items), _combined(groups, places)
            own = _combined(block, items)
            is_half = 2 * _sums(own, counts) == _sums(cell, counts)
            is_total = (_sums(block, ~is_half) == 0) & (2 * _sums(block, counts) == _sums(groups, counts))
            is_total &= (_sums(block, counts > 0) > 1) & (_sums(block, counts > _TELLING) > 0)
            # Beside a single other place, either could be the total, or the two could be equal by chance.
            has_a_twin = _sums(groups, is_total) > _sums(block, is_total)
            sure = is_total & ~has_a_twin
            if sure.any():
                sure |= is_total & np.isin(places, places[sure])
                yield Suspect(np.flatnonzero(sure), "with the total of their item's other rows in their group", True)
            elif is_total.any():
                last = pd.Series(block).groupby(groups).transform("max").to_numpy()
                yield Suspect(np.flatnonzero(is_total & (block == last)), "totals that repeat the rows above", False)


def _of_items(counts: Floats, items: Ints, columns: list[Ints], named_total: Bools) -> Iterator[Suspect]:
    """An item that, wherever it stands, is the sum of two or more other items beside it."""
    tests = [(2 * counts == _sums(g, counts)) & (_sums(g, counts > 0) > 2) for g in _groupings(columns)]
    appearances = np.bincount(items)[items]
    if np.mean(appearances > 1) > 0.5:  # the items recur, so a run of rows may be a group that no column names
        tests.append(_ends_a_run(counts, items) & ((appearances > 1) | named_total))
    for is_sum in tests:
        always = (_sums(items, ~is_sum) == 0) & (_sums(items, counts > _TELLING) > 0)
        sure = always & ((appearances > 1) | named_total)
        if sure.any():
            yield Suspect(np.flatnonzero(sure), "with the total of the other items in their group", True)
        elif always.any() and np.mean(appearances > 1) > 0.5:  # a candidate in one contest may well have half
            yield Suspect(np.flatnonzero(always), "the total of the other items in its group", False)


def _of_unnamed_places(counts: Floats, items: Ints) -> Suspect | None:
    """Each item's k-th row is the sum of its own rows just above, though no column marks those rows as one place."""
    order = np.argsort(items, kind="stable")
    counts, items = counts[order], items[order]
    position = np.arange(len(items)) - np.searchsorted(items, items)
    lengths = _rows_summed(counts)
    # A count of c is such a sum by chance about once in c times. Two of this size agree in one file of a hundred.
    is_large = counts > 10 * np.sqrt(len(counts))
    is_sum = (lengths > 1) & (lengths <= position)
    is_total = (_sums(position, ~is_sum & (counts > 0)) == 0) & (_sums(position, is_sum & is_large) > 1)
    if not (is_total & (2 * counts != _sums(items, counts))).any():  # `among_counts` settles an item's grand total
        return None
    return Suspect(np.sort(order[is_total]), "totals of their item's rows above", False)


def _ends_a_run(counts: Floats, items: Ints) -> Bools:
    """The rows that are the sum of the two or more just above them, no more than there are items."""
    lengths = _rows_summed(counts)
    return np.asarray((lengths > 1) & (lengths <= items.max()))


def _rows_summed(counts: Floats) -> Ints:
    """For each row, how many rows just above it add up to it, or 0 if no run does."""
    above = np.cumsum(counts) - counts
    starts = np.searchsorted(above, above - counts, side="right") - 1
    is_sum = above[np.maximum(starts, 0)] == above - counts
    return np.where(is_sum, np.arange(len(counts)) - starts, 0)
