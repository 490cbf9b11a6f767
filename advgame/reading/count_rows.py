"""The rows of a count file as arrays, and a doubt about how to read them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..support.arrays import Bools, Floats, Ints


class Names(NamedTuple):
    """A column of names: a code for each row, and each code's spelling."""

    heading: str
    codes: Ints
    spellings: list[str]


@dataclass(frozen=True)
class CountRows:
    """One reading of the file. Each array has an entry for each of its rows."""

    counts: Floats
    items: Ints
    contests: Ints
    kept: Bools

    def without(self, rows: Bools) -> "CountRows":
        return replace(self, kept=self.kept & ~rows)

    def tallies(self) -> Iterator[tuple[int, Ints, Floats]]:
        """Each contest, with its items in the order of their first rows and their counts."""
        positions = np.flatnonzero(self.kept)
        for own in pd.Series(positions).groupby(self.contests[positions], sort=False).indices.values():
            rows = positions[own]
            codes, items = pd.factorize(self.items[rows])
            yield int(self.contests[rows[0]]), items, sum_by(codes, self.counts[rows])


class Doubt(NamedTuple):
    """`reread` gives the other reading, and `cure` the flag for each."""

    what: str
    cure: str
    reread: Callable[[CountRows], CountRows]


def combined(first: Ints, *others: Ints) -> Ints:
    """A code for each combination of these codes, in the order of first appearance."""
    for other in others:
        first = pd.factorize(first * (other.max(initial=0) + 1) + other)[0]
    return first


def last_rows(codes: Ints) -> Ints:
    """For each code, the position of its last row."""
    last = np.zeros(codes.max(initial=-1) + 1, np.int64)
    np.maximum.at(last, codes, np.arange(len(codes)))
    return last


def sum_by(codes: Ints, values: Floats | Bools) -> Floats:
    """For each code, the sum of its rows' values."""
    return np.asarray(np.bincount(codes, values), np.float64)
