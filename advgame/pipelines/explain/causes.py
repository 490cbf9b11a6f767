"""The verdict: what made the later table lose a cluster, or raise an alarm."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from msgspec import structs

from ...game.fresh_seeds import FRESH_SEEDS, MOST_CHANCE_LOSSES
from ...jobs.session import Session
from ...search.breaks import INTERRUPTED
from ...support.arrays import Bools, Ints
from ..subject import Subject
from .columns import changed_columns, mended
from .differences import Differences
from .document import Case, Departure, Oddity
from .trials import CutShort, TrialFit, Trials
from .unusual import EarlierClusters

_FEW = 0.2  # of the table's rows; a choice that takes more to tip back was no close one
_MANY_EDITS = 0.3  # of the table's rows; so many are a change of the whole table
_MOST_COLUMNS_TRIED = 8  # each takes a trial of its own; more changed columns are named together


@dataclass
class Cause:
    """`undone` are differences, and `mends` are the faults that undoing the cause takes away."""

    case: Case
    undone: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    mends: Bools | None = None
    oddity: Oddity | None = None
    cut_short: str | None = None


class Inquiry:
    """`differences` are those that remain once the columns' changes are undone. `later` is the later table's fit."""

    def __init__(self, subject: Subject, found: Differences, later: TrialFit, session: Session) -> None:
        self.subject, self.found, self.later, self._session = subject, found, later, session
        self.mends = changed_columns(found)
        self.differences = mended(found, self.mends)
        self.geometry = EarlierClusters(subject, self.differences)
        self.trials = Trials(subject, self.geometry, session)
        fitted = found.later_rows[found.is_fitted[found.later_rows]]
        self.faults = self.trials.judged(fitted, later)
        self.groups = np.full(len(found.later_rows), -1)
        self.groups[fitted - found.earlier] = later.groups
        self.departures, self._departed = self._departures()

    def cause(self) -> Cause:
        if not self.faults.any():
            return Cause("unchanged")
        try:
            return self._search()
        except CutShort as reason:
            return Cause("unknown", cut_short=str(reason))
        except KeyboardInterrupt:
            self._session.interrupted = True
            return Cause("unknown", cut_short=INTERRUPTED)

    def _search(self) -> Cause:
        faults = self.faults & self.trials.faults(self.found)
        if not faults.any():
            return Cause("seed")
        if cause := self._columns(faults) or self._rows(faults):
            return cause
        if self.faults[-1]:
            return Cause("drift")
        if self._is_chance(faults):
            return Cause("seed")
        edits = np.count_nonzero(self.differences.kinds == "edited")
        if self.mends or edits > _MANY_EDITS * self.found.earlier or self.geometry.tables_differ():
            return Cause("drift")
        return self._close_choice()

    def _columns(self, faults: Bools) -> Cause | None:
        """If undoing every column's change helps, the cause is each one that cannot be left as it is."""
        mends = self.faults & ~self.trials.faults(self.differences) if self.mends else None
        if mends is None or not (mends & faults).any():
            return None
        needed = []
        for mend in self.mends if 1 < len(self.mends) <= _MOST_COLUMNS_TRIED else ():
            others = mended(self.found, [other for other in self.mends if other is not mend])
            needed += [mend.column] * bool((mends & faults & self.trials.faults(others)).any())
        self.mends = [
            mend._replace(change=structs.replace(mend.change, is_cause=mend.column in needed or not needed))
            for mend in self.mends
        ]
        return Cause("drift", mends=mends)

    def _departures(self) -> tuple[list[Departure], Bools]:
        """The clusters most of whose rows left, with too few like them in their place; and those rows."""
        differences, trials, sizes = self.differences, self.trials, self.subject.board.sizes
        leaves = differences.leaves
        gone = trials.sizes(differences.old[leaves])
        now = trials.sizes(differences.later_rows[differences.is_fitted[differences.later_rows]])
        growth_of_the_rest = (now.sum() - now) / np.maximum(sizes.sum() - sizes, 1)
        left = np.flatnonzero((2 * gone > sizes) & (2 * now < sizes * growth_of_the_rest))
        departures = [Departure(trials.names[k], int(sizes[k]), int(gone[k]), int(now[k])) for k in left]
        return departures, leaves & np.isin(trials.expected[differences.old], left)

    def _suspects(self) -> Iterator[tuple[Oddity | None, Bools]]:
        differences = self.differences
        yield None, self._departed
        groups = np.concatenate([self.subject.board.labels, self.groups])
        is_refused = (differences.new >= 0) & (groups[differences.new] < 0)
        refused = is_refused & bool(self.faults[-1] and self.subject.board.labels.min() >= 0)
        yield "refused", self._departed | refused
        for oddity, unusual in self.geometry.unusual_sets():
            if 2 * np.count_nonzero(unusual) <= max(len(differences.later_rows), differences.earlier):
                yield oddity, self._departed | refused | unusual

    def _rows(self, faults: Bools) -> Cause | None:
        """The first unusual set that is enough, and is needed for every fault; or else for the most of them.

        A set that is needed, but not enough, only tips a close choice.
        """
        best, tipping, most, tried = None, None, 0, set()
        lost = np.array(self.trials.names)[faults[:-1]]
        if any(departure.cluster in lost for departure in self.departures):
            best = Cause("rows", np.flatnonzero(self._departed), np.zeros_like(faults))
        for oddity, suspects in self._suspects():
            if not suspects.any() or suspects.tobytes() in tried:
                continue
            tried.add(suspects.tobytes())
            without = self.trials.faults(self.differences, suspects)
            needed = faults & ~without
            if needed.sum() <= most:
                continue
            # A lost cluster whose rows left needs no more proof.
            # Which of two merged clusters is the lost one may depend on the other differences, so any loss counts.
            if (best and not oddity) or (self.trials.faults(self.differences, ~suspects) & ~without).any():
                best, most = Cause("rows", np.flatnonzero(suspects), self.faults & ~without, oddity), needed.sum()
            elif not (tipping or without.any() or self.faults[-1] or self.mends):
                tipping = Cause("fragile", np.flatnonzero(suspects), self.faults, oddity)
            if most == faults.sum():
                break
        return best or tipping

    def _is_chance(self, faults: Bools) -> bool:
        """Whether the earlier rows lose those clusters too, in another order and with another seed."""
        losses = np.zeros(len(faults))
        for seed in self.trials.seeds(FRESH_SEEDS):
            losses += self.trials.faults_at(
                self.found, np.random.default_rng(seed).permutation(self.found.earlier), seed
            )
        return bool((losses > MOST_CHANCE_LOSSES)[faults].all())

    def _close_choice(self) -> Cause:
        """A few ordinary differences whose undoing tips the choice back, if bisection finds some."""
        differences, ranking = self.differences, self.geometry.by_pull(self.groups)

        def tips(number: int) -> bool:
            rows = differences.undoing(np.isin(np.arange(len(differences)), ranking[:number]))
            return not self.trials.faults_at(differences, rows, self.subject.seed).any()

        low, high = 0, min(len(differences), int(_FEW * differences.earlier))
        if differences.share_few_rows or not tips(high):
            return Cause("fragile")
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if tips(middle) else (middle, high)
        if (self.geometry.absurd | self.geometry.crowd)[ranking[:high]].any():  # those must not be called ordinary
            return Cause("fragile")
        return Cause("fragile", np.sort(ranking[:high]), self.faults)
