"""The rows that were added, removed or edited between two tables, and the tables that lie between the two."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...frames.codec import Codec, encoded
from ...frames.native import shape_of
from ...support.arrays import Bools, Floats, Ints
from ..subject import Subject
from .tables import as_fitted, comparable, matched_by_key, matched_by_value, stacked

KINDS = ("added", "removed", "edited")


class Differences:
    """Both tables stand in one, the earlier first, and a row is known by its position there.

    `successor` gives each earlier row's later one, or -1. `old` and `new` give each difference's rows, or -1.
    A row with a gap in one of the `complete` columns is left out of every fit. With each such column comes the share
    of the earlier file's rows that had a gap there.
    """

    def __init__(self, codec: Codec, points: Floats, successor: Ints, complete: Mapping[Any, float]) -> None:
        self.codec, self.points, self.successor, self.complete = codec, points, successor, complete
        self.earlier, self.values = len(successor), comparable(codec, points)
        self.later_rows = np.arange(self.earlier, len(points))
        flags = [column.flag for column in codec.columns if column.name in complete and column.flag is not None]
        self.is_fitted: Bools = np.logical_not(points[:, flags].any(axis=1))
        self.is_matched = successor >= 0
        is_same = self.is_matched & (self.values[: self.earlier] == self.values[successor]).all(axis=1)
        changed = np.flatnonzero(~is_same)
        added = np.setdiff1d(self.later_rows[self.is_fitted[self.earlier :]], successor)
        self.old = np.concatenate([changed, np.full(len(added), -1)])
        self.new = np.concatenate([successor[changed], added])

    @staticmethod
    def of(subject: Subject, later: Any, keys: list[pd.DataFrame], complete: Mapping[Any, float]) -> "Differences":
        """`later` is in the columns of the earlier fit. Rows match by the two tables' `keys`, if those have columns."""
        earlier = as_fitted(subject, subject.codec.original)
        unread = {j for j, column in enumerate(subject.codec.columns) if column.ignored}
        codec, points = encoded(stacked(earlier, later), hidden=unread)
        if keys[0].shape[1]:
            successor = matched_by_key(*keys)
        else:
            successor = matched_by_value(comparable(codec, points), shape_of(earlier)[0])
        return Differences(replace(codec, sparse_format=subject.codec.sparse_format), points, successor, complete)

    def with_later(self, points: Floats) -> "Differences":
        """The same rows, where the later ones have the values of this view of both tables."""
        codec, native = self.codec, self.codec.native
        later = codec.new_rows(points[self.earlier :], self.later_rows)
        both = native.stack(codec.original, later)
        rows = np.concatenate([np.arange(self.earlier), len(points) + np.arange(len(self.later_rows))])
        unread = {j for j, column in enumerate(codec.columns) if column.ignored}
        return Differences(*encoded(native.take(both, rows), hidden=unread), self.successor, self.complete)

    def __len__(self) -> int:
        return len(self.old)

    @property
    def leaves(self) -> Bools:
        """The differences whose row is in no fit of the later table."""
        return np.asarray((self.new < 0) | ~self.is_fitted[self.new])

    @property
    def shared(self) -> int:
        return int(np.count_nonzero(self.is_matched))

    @property
    def share_few_rows(self) -> bool:
        return 2 * self.shared < min(self.earlier, len(self.later_rows))

    @property
    def rows(self) -> Ints:
        """The row that stands for each difference: its later one, if it has one."""
        return np.where(self.new >= 0, self.new, self.old)

    @property
    def kinds(self) -> Any:
        return np.select([self.old < 0, self.new < 0], KINDS[:2], KINDS[2])

    def undoing(self, undone: Bools) -> Ints:
        """The rows of the later table with these differences undone: in the earlier order, and then the added ones."""
        rows, reverted = self.successor.copy(), self.old[undone & (self.old >= 0)]
        rows[reverted] = reverted
        return np.concatenate([rows[rows >= 0], self.new[~undone & (self.old < 0)]])

    def table(self, rows: Ints) -> Any:
        """These rows, as the pipeline takes them."""
        table = self.codec.native.take(self.codec.original, rows)
        if isinstance(table, (pd.DataFrame, pd.Series)) and table.index.dtype.kind in "iu":
            table = table if table.index.is_unique else table.reset_index(drop=True)
        return table.asformat(self.codec.sparse_format) if self.codec.sparse_format else table
