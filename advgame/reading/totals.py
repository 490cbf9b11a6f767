"""The rows of a count file that are no contestants. It is decided for the whole file, by name, from words and sums.

A name is an item's or a place's. docs/tables.md gives the rules.
"""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from ..support.arrays import Bools, Floats, Ints
from ..support.words import listing, pasteable, quote
from .count_rows import Doubt, Names, combined
from .rows import KeptRows
from .sums import NEAR, SumTests, sums_of
from .table import row_list
from .vocabulary import MAYBE_CONTESTANTS, NEVER_CONTESTANTS, OF_THE_POLL, PLAINLY_TOTAL, TOTALS, VOTE_TOTALS

_SURE_GROUPS = 3  # in which a name must be the exact sum before that is no coincidence
_SMALL = 6  # counts up to this add up by chance in any file
_NEARLY_ALL = 0.9  # of a total's groups are exact, though a few were mistyped
_SINGLY = 4  # doubtful names of one kind are judged one by one, the largest first; any more are judged together
_MOST_ROWS_IN_A_FLAG = 8  # more rows of one item are given by its name


class Totals:
    """`places` are the columns that may group the rows, left to right. `vouched` rows are data on the user's word."""

    def __init__(self, rows: KeptRows, counts: Floats, item: Names, places: list[Names], vouched: Bools) -> None:
        self.rows, self.counts, self.item, self.places, self.vouched = rows, counts, item, places, vouched
        self.kept, self.left_out_before = rows.kept.copy(), ~rows.kept
        self.maybe = MAYBE_CONTESTANTS.equal(item.spellings)[item.codes] & ~vouched
        self.of_the_poll = OF_THE_POLL.inside(item.spellings)[item.codes]
        self.recurs = np.bincount(item.codes)[item.codes] > 1
        # Inner places go before the outer ones that add them up. A place can total only items that recur.
        self.columns = [item, *reversed(places)] if self.recurs.any() else [item]
        self.worded = {column.heading: self._worded(column) & ~vouched for column in self.columns}
        self._sums: dict[str, list[SumTests]] = {}

    def _worded(self, column: Names) -> Bools:
        """The rows whose name in this column is a word for a total."""
        names = column.spellings
        if column is self.item:
            return TOTALS.equal(names)[column.codes]
        worded = TOTALS.equal(names) | PLAINLY_TOTAL.inside(names) | NEVER_CONTESTANTS.equal(names)
        return worded[column.codes] & self.recurs

    def leave_out(self) -> None:
        self._apply(self._named_totals, "with the total of other rows")
        self._apply(self._exact_totals, "with the exact sum of the others in every group")

    def _apply(self, rule: Callable[[Names], Bools], why: str) -> None:
        """A grand total shows only once the subtotals are gone, so the rule is repeated."""
        before = None
        while before != (before := self.kept.sum()):
            for column in self.columns:
                if (found := rule(column) & self.kept & ~self.vouched).any():
                    self.kept &= ~found
                    self._sums.clear()
        self.rows.drop_guessed(~self.kept, why)

    def _sums_of(self, column: Names) -> list[SumTests]:
        """For each way to group the rows."""
        if column.heading not in self._sums:
            is_item, zeros = column is self.item, np.zeros_like(column.codes)
            # Rows that were left out earlier keep their counts, since a total may include them.
            counts = self.counts * (self.kept | (self.left_out_before & is_item))
            is_part = self.kept & ~self.worded[column.heading] & ~(self.maybe & is_item)
            extras = [self.maybe & self.kept, self.left_out_before] if is_item else []
            items = zeros if is_item else self.item.codes
            self._sums[column.heading] = [
                sums_of(counts, column.codes, groups, items, is_part, extras) for groups in self._groupings(column)
            ]
        return self._sums[column.heading]

    def _groupings(self, column: Names) -> Iterator[Ints]:
        """The whole file; each place; and each with those to its left, since precinct 1 recurs in every county."""
        others = [place.codes for place in self.places if place is not column]
        yield np.zeros_like(column.codes)
        yield from others
        yield from (combined(*others[:end]) for end in range(2, len(others) + 1))

    def _named_totals(self, column: Names) -> Bools:
        """A word for a total, whose sums hold to within a few percent. Each name takes its best grouping."""
        worded = self.worded[column.heading] & self.kept
        found, least = np.zeros_like(worded), np.full(len(worded), NEAR)
        for sums in self._sums_of(column) if worded.any() else ():
            compared = (sums.others > 0) & (sums.own > 0)
            own = sums.by_name(sums.own * compared)
            error = np.where(own > 0, sums.by_name(sums.error * compared) / np.maximum(own, 1), np.inf)[sums.blocks]
            is_better = error < least
            found[is_better], least[is_better] = self._removable(column, sums)[is_better], error[is_better]
        return found & worded

    def _exact_totals(self, column: Names) -> Bools:
        """The exact sum of two or more others, in three or more groups, with no exception."""
        found = np.zeros_like(self.kept)
        for sums in self._sums_of(column):
            clear = sums.by_name(sums.is_exact & (sums.parts > 1) & (sums.own > _SMALL))
            exceptions = sums.by_name(~sums.is_exact & (sums.others > 0))
            found |= ((clear >= _SURE_GROUPS) & (exceptions == 0))[sums.blocks] & self._removable(column, sums)
        return found

    def _removable(self, column: Names, sums: SumTests) -> Bools:
        """A place's total stays where it is all that the file has of that group."""
        return ((sums.others > 0) | (sums.own == 0) | (column is self.item))[sums.blocks]

    def doubts(self, by_sums: bool) -> Iterator[Doubt]:
        found = [(self.item, self.maybe | self.of_the_poll, "may be no contestant")]
        for column in self.columns if by_sums else [self.item]:
            found.append((column, self._only_a_word(column), "may be a total, though the others do not add up to it"))
            if by_sums:
                found.append((column, self._only_a_sum(column), "may be a total, since the others add up to it"))
        if by_sums:
            found.append((self.item, self._running_totals(), "may be a total, since the rows above add up to it"))
            found.append((self.item, self._above_the_total(), "may be no contestant, since it exceeds the total"))
            found.append((self.item, self._footer(), "may be a footer, below the table"))
        open_ = self.kept & ~self.vouched & (self.counts > 0)
        for column, rows, why in found:
            rows = rows & open_
            open_ = open_ & ~rows
            sizes = np.bincount(column.codes[rows], self.counts[rows])
            names = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
            for some in filter(len, [*names[:_SINGLY, None], names[_SINGLY:]]):
                yield self._doubt(column, rows & np.isin(column.codes, some), why)
        if by_sums and (rows := self._totals_of_own_rows() & open_).any():
            yield self._doubt(self.item, rows, "may be totals, since each item's earlier rows add up to them")

    def _only_a_word(self, column: Names) -> Bools:
        """Total is also a firm. It is an ordinary contestant if others beat it in most of several groups."""
        rows = self.worded[column.heading] & self.kept
        for sums in self._sums_of(column) if column is self.item and rows.any() else ():
            compared = (sums.others > 0) & (sums.rows == 1)
            beaten = sums.by_name(sums.is_beaten & compared)
            rows &= ~((beaten > 1) & (2 * beaten >= sums.by_name(sums.rows)))[sums.blocks]
        return rows

    def _only_a_sum(self, column: Names) -> Bools:
        found = np.zeros_like(self.kept)
        for sums in self._sums_of(column):
            exact = sums.is_exact & (sums.others > 0)
            clear = sums.by_name(exact & (sums.parts > 1))
            if column is self.item:
                telling = (sums.parts > 2) | ((sums.parts > 1) & (sums.is_last | (clear > 1)))
                telling &= (sums.rows == 1) | (not self.places)  # or a finer grouping shows more
            else:
                repeats_the_only_other = sums.is_last & (sums.rows == sums.items)
                telling = (sums.items > 1) & (sums.own > _SMALL) & ((sums.parts > 1) | repeats_the_only_other)
            hits, groups = sums.by_name(exact), sums.by_name(np.ones(len(exact)))
            is_ordinary = sums.by_name((sums.error > NEAR * sums.own) & (sums.others > 0)) > 0
            is_ordinary &= hits < _NEARLY_ALL * groups
            found |= ((sums.by_name(exact & telling) > 0) & (2 * hits > groups) & ~is_ordinary)[sums.blocks]
        return found

    def _running_totals(self) -> Bools:
        """Totals that no column groups: of three or more rows from the top, or a "North total" of the rows above."""
        counts = self.counts * self.kept
        above = np.cumsum(counts) - counts
        from_the_top = (counts == above) & (np.cumsum(counts > 0) > _SURE_GROUPS) & ~self.recurs
        mentions = PLAINLY_TOTAL.inside(self.item.spellings)[self.item.codes]
        mentions &= counts != np.roll(counts, 1)  # a tie with the one row above is no sum
        mentions[mentions] = np.isin((above - counts)[mentions], above)
        return from_the_top | mentions

    def _totals_of_own_rows(self) -> Bools:
        """A place that no column names: the k-th row of every item is the sum of its two or more earlier ones."""
        counts = self.counts * self.kept
        by_item = pd.Series(counts).groupby(self.item.codes)
        turns, is_sum = by_item.cumcount().to_numpy(), by_item.cumsum().to_numpy() == 2 * counts
        is_total = (np.bincount(turns, ~is_sum) == 0) & (np.bincount(turns, counts > _SMALL) > 1)
        return np.asarray(is_total[turns] & (turns > 1))

    def _above_the_total(self) -> Bools:
        """As an electorate is, in whatever language."""
        groups = combined(np.zeros_like(self.item.codes), *(place.codes for place in self.places))
        totals, is_total = np.zeros(groups.max() + 1), VOTE_TOTALS.equal(self.item.spellings)[self.item.codes]
        np.maximum.at(totals, groups, self.counts * is_total)
        return np.asarray((totals[groups] > 0) & (self.counts > totals[groups]))

    def _footer(self) -> Bools:
        """A few items of their own below the table's only empty row."""
        sections = np.searchsorted(self.rows.table.empty_rows, self.rows.index)
        below = sections > sections[0]
        is_footer = sections[-1] == sections[below].min(initial=sections[-1]) and 2 * below.sum() < len(below)
        return below & is_footer & ~self.recurs

    def _doubt(self, column: Names, rows: Bools, why: str) -> Doubt:
        numbers, choices = self.rows.index[rows], self.rows.choices
        codes = np.unique(column.codes[rows])
        names = [column.spellings[code] for code in codes]
        drop, keep = f"--drop-rows {choices.drop_rows.plus(numbers)}", f"--keep-rows {choices.keep_rows.plus(numbers)}"
        is_a_whole_item = len(names) == 1 and not ((column.codes == codes[0]) & (self.counts > 0) & ~rows).any()
        if column is self.item and column.heading and is_a_whole_item:
            drop = f"--exclude {pasteable(names[0])}"
            keep = f"--include {pasteable(names[0])}" if len(numbers) > _MOST_ROWS_IN_A_FLAG else keep
        what = f"{listing([quote(name) for name in names])} ({row_list(numbers)}) {why}"
        return Doubt(what, f"to leave it out, give {drop}; to count it, give {keep}", lambda read: read.without(rows))
