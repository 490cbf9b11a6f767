"""Columns that changed as a whole: in their scale, their level, their gaps, their spelling or their values."""

from collections.abc import Callable, Iterator
from difflib import get_close_matches
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import ks_2samp
from sklearn.neighbors import NearestNeighbors

from ...frames.native import columns_of
from ...game.scoring.staying import robust_scale
from ...support.arrays import Bools, Floats, Ints
from ...support.words import as_number, percent, quote
from ..changes import column_name
from .differences import Differences
from .document import ColumnChange

_MANY = 0.2  # of the rows; gaps or misspellings in fewer are faults of those rows
_CHANCE = 0.001  # that two samples of one population differ as much
_APART = 0.3  # a Kolmogorov-Smirnov distance; a new group of under 30% of the rows cannot cause as much
_LEAST_PART = 0.1  # of the earlier rows, that are likely to remain when clusters leave
_EXPLAINED = 3  # undoing a change must bring a column this many times nearer to its earlier values
_SAME = 1e-3  # of a column's spread; what a conversion and its rounding leave of an unchanged value
_ROUND_FACTOR = 0.06  # in decades; a factor that two samples give is taken for a power of ten within 15%
_MOST_CATEGORIES = 100  # a column with more is free text


class Mend(NamedTuple):
    """A change, and the later rows' values with it undone, by their columns in the view."""

    column: int
    change: ColumnChange
    values: dict[int, Floats]


def mended(differences: Differences, mends: list[Mend]) -> Differences:
    points = differences.points.copy()
    for mend in mends:
        for j, values in mend.values.items():
            points[differences.earlier :, j] = values
    return differences.with_later(points) if mends else differences


def changed_columns(differences: Differences) -> list[Mend]:
    if differences.codec.by_rows or not len(differences):
        return []
    found = [
        next(_Column(differences, j, cells).mends(), None)
        for j, cells in enumerate(columns_of(differences.codec.original))
        if not differences.codec.columns[j].ignored
    ]
    return [mend for mend in found if mend]


class _Column:
    """`old` and `new` are the rows that both tables share, in pairs."""

    def __init__(self, differences: Differences, j: int, cells: pd.Series) -> None:
        self.differences, self.j, self.cells, self.column = differences, j, cells, differences.codec.columns[j]
        self.values, self.is_gap, self.n = differences.points[:, j], cells.isna().to_numpy(), differences.earlier
        self.old = np.flatnonzero(differences.is_matched)
        self.new = differences.successor[self.old]
        self.is_edited = differences.values[self.old, j] != differences.values[self.new, j]

    def mends(self) -> Iterator[Mend]:
        """The most telling first."""
        yield from self._gaps()
        if self.column.levels is None:
            yield from self._conversion()
        elif len(self.column.levels) <= _MOST_CATEGORIES:
            yield from self._spelling()
        yield from self._replacement()

    def _change(self, kind: Any, description: str, **numbers: float) -> ColumnChange:
        return ColumnChange(column_name(self.column.name), kind, description, **numbers)  # type: ignore[arg-type]

    @cached_property
    def _donors(self) -> Ints:
        """For each later row, its earlier self; or else the earlier row that is nearest in the other columns."""
        others = np.delete(self.differences.points, [self.j, self.column.flag or self.j], axis=1)
        donors = np.zeros(len(self.values) - self.n, np.int64)
        if others.shape[1]:
            others = others / robust_scale(others[: self.n])[1]
            donors = NearestNeighbors().fit(others[: self.n]).kneighbors(others[self.n :], 1)[1][:, 0]
        donors[self.new - self.n] = self.old
        return donors

    def _from_donors(self, change: ColumnChange, chosen: Bools | bool) -> Mend:
        rows = np.where(chosen, self._donors, self.differences.later_rows)
        return Mend(self.j, change, {j: self.differences.points[rows, j] for j in {self.j, self.column.flag or self.j}})

    def _gaps(self) -> Iterator[Mend]:
        earlier = self.differences.complete.get(self.column.name, self.is_gap[: self.n].mean())
        later = self.is_gap[self.n :]
        if abs(later.mean() - earlier) >= _MANY:
            words = f"is empty in {percent(later.mean(), 1)} of the rows, against {percent(earlier, 1)} before"
            yield self._from_donors(self._change("gaps", words), later | self.is_gap[self._donors])

    def _conversion(self) -> Iterator[Mend]:
        has_both = ~self.is_gap[self.old] & ~self.is_gap[self.new]
        old, new = self.old[has_both], self.new[has_both]
        earlier, later = self.values[: self.n][~self.is_gap[: self.n]], self.values[self.n :][~self.is_gap[self.n :]]
        if not len(earlier) or not len(later):
            return
        is_edited = self.is_edited[has_both]
        can_change = max(float(np.count_nonzero(self.values[old])), _MANY * len(old))  # a zero is one in any unit
        is_paired, line = not self.differences.share_few_rows, None
        if is_paired and np.count_nonzero(is_edited) <= can_change / 2:
            return
        if is_paired:
            line = _line_between_pairs(self.values[old[is_edited]], self.values[new[is_edited]])
        about = "about " * (line is None)  # each row may have changed a little as well
        line = line or _line_between_samples(earlier, later, self._others_differ)
        if line is None:
            return
        factor, shift = line
        undone = (self.values - shift) / factor
        is_back = ~is_edited | (np.abs(undone[new] - self.values[old]) <= _SAME * robust_scale(earlier[:, None])[1])
        undone[new[is_back]] = self.values[old[is_back]]
        parts = [f"was multiplied by {about}{as_number(factor, 4)}"] * (factor != 1)
        parts += [f"{'rose' if shift > 0 else 'fell'} by {about}{as_number(abs(shift), 4)}"] * (shift != 0)
        change = self._change("level" if factor == 1 else "scale", " and then ".join(parts), factor=factor, shift=shift)
        yield Mend(self.j, change, {self.j: undone[self.n :]})

    def _others_differ(self) -> bool:
        others = np.delete(self.differences.points, self.j, axis=1)
        return bool((ks_2samp(others[: self.n], others[self.n :], method="asymp").pvalue < _CHANCE).any())

    def _spelling(self) -> Iterator[Mend]:
        """A value that is new, and stands for an earlier one that is gone, or that differs in case and spaces alone."""
        codes = self.values.astype(np.int64)
        texts = [str(cell) for cell in self.cells.iloc[self.column.levels]]
        folded = ["".join(text.split()).casefold() for text in texts]
        earlier, later = (np.bincount(side, minlength=len(texts)) for side in (codes[: self.n], codes[self.n :]))
        gone = {folded[code]: code for code in np.flatnonzero((earlier > 0) & (later == 0))}
        known = {folded[code]: code for code in np.flatnonzero(earlier)}
        meant = np.arange(len(texts))
        for code in np.flatnonzero((earlier == 0) & (later > 0)):
            predecessors = np.bincount(codes[self.old[codes[self.new] == code]], minlength=len(texts))
            if predecessors.any() and not later[predecessors.argmax()]:
                meant[code] = predecessors.argmax()
            elif folded[code] in known and (folded[code] in gone or later[earlier == 0].sum() >= _MANY * later.sum()):
                meant[code] = known[folded[code]]
            elif not predecessors.any() and (close := get_close_matches(folded[code], gone, 1)):
                meant[code] = gone[close[0]]
        respelt = later * (meant != np.arange(len(texts)))
        if respelt.sum() > 1:
            code = respelt.argmax()
            words = (
                f"is spelt otherwise in {respelt.sum():,} rows, as {quote(texts[code])} for {quote(texts[meant[code]])}"
            )
            yield Mend(self.j, self._change("spelling", words), {self.j: meant[codes[self.n :]].astype(float)})

    def _replacement(self) -> Iterator[Mend]:
        """Most values are far from what they were, by no simple rule: as when a column is zeroed."""
        if self.differences.share_few_rows:
            return
        is_far, medians = self.is_edited, ""
        if self.column.levels is None:
            earlier, later = (as_number(np.median(self.values[rows]), 4) for rows in (self.old, self.new))
            medians = f" (median {later}, against {earlier} before)"
            is_far = np.abs(self.values[self.new] - self.values[self.old]) > self.values[: self.n].std() / 2
        if is_far.mean() > 0.5:
            words = f"holds quite other values in {percent(is_far.mean(), 1)} of the rows{medians}"
            yield self._from_donors(self._change("values", words), True)


def _lines(earlier: Floats, later: Floats, sign: float) -> Iterator[tuple[float, float]]:
    """Each is a factor and a shift: a factor alone, a shift alone, and both."""
    sizes = [np.abs(side[side != 0]) for side in (earlier, later)]
    if len(sizes[0]) and len(sizes[1]):
        yield sign * float(np.median(sizes[1]) / np.median(sizes[0])), 0.0
    yield 1.0, float(np.median(later) - np.median(earlier))
    spreads = [np.subtract(*np.percentile(side, [90, 10])) for side in (earlier, later)]
    if all(spreads):
        factor = sign * float(spreads[1] / spreads[0])
        yield factor, float(np.median(later) - factor * np.median(earlier))


def _line_between_pairs(earlier: Floats, later: Floats) -> tuple[float, float] | None:
    """The simplest rule that takes each row's earlier value to its later one, about as well as any does."""
    if np.ptp(later) == 0 < np.ptp(earlier):
        return None
    is_reversed = np.median((earlier - np.median(earlier)) * (later - np.median(later))) < 0
    lines = list(_lines(earlier, later, -1.0 if is_reversed else 1.0))
    if (earlier != 0).any() and (factor := float(np.median(later[earlier != 0] / earlier[earlier != 0]))):
        lines.insert(0, (factor, 0.0))
    errors = np.array([np.percentile(np.abs((later - shift) / factor - earlier), 75) for factor, shift in lines])
    best = int(np.argmax(errors <= 2 * errors.min() + _SAME * earlier.std()))
    fits = _EXPLAINED * errors[best] < min(np.median(np.abs(later - earlier)), earlier.std() or np.inf)
    return lines[best] if fits else None


def _line_between_samples(
    earlier: Floats, later: Floats, others_differ: Callable[[], bool]
) -> tuple[float, float] | None:
    """The simplest rule that makes two samples of different rows alike."""

    def distance(values: Floats) -> Any:
        """Zeros stay zeros in any unit, and would hide a change of the rest."""
        sides = [side[side != 0] if side.any() else side for side in (earlier, values)]
        return ks_2samp(*(side.astype(np.float32) for side in sides), method="asymp")

    apart = distance(later)
    if apart.statistic < _APART or not apart.pvalue < _CHANCE:
        return None
    # A table that has lost a cluster is a part of the earlier one, and may look like a converted one too.
    low, high = np.percentile(later[later != 0] if later.any() else later, [10, 90])
    may_be_a_part = np.mean((low <= earlier) & (earlier <= high)) >= _LEAST_PART
    if may_be_a_part and others_differ():
        return None
    for factor, shift in _lines(earlier, later, 1.0):
        decades = np.log10(factor)
        if round(decades) and not shift and abs(decades - round(decades)) < _ROUND_FACTOR:
            factor = 10.0 ** round(decades)
        left = distance((later - shift) / factor)
        if _EXPLAINED * left.statistic < apart.statistic and (left.pvalue > _CHANCE or not may_be_a_part):
            return factor, shift
    return None
