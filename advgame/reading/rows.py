"""Which of a table's rows count. Each that is left out is named, with the flag that keeps it."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..support.arrays import Bools
from ..support.errors import InputError
from ..support.words import count, listing, pasteable, quote
from .choices import Choices, spans_of
from .names import matching
from .table import Table, row_list
from .totals import Suspect

_MOST_FLAGS = 6  # of --exclude in one warning; more rows are given by number


class Rows:
    """`notes` hears of whatever is left out or doubted, and `routine` of how the rest was read."""

    def __init__(self, table: Table, choices: Choices, notes: list[str], routine: list[str] | None = None) -> None:
        self.routine = notes if routine is None else routine
        self.table, self.index, self.choices, self.notes = table, table.frame.index, choices, notes
        self.kept = np.ones(len(self.index), bool)

    def drop(self, bad: Bools, why: str, undo: str = "") -> None:
        rows = self.index[self.kept & bad]
        if len(rows):
            self.notes.append(f"left out {count(len(rows), 'row')} {why} ({row_list(rows)}){undo}")
        self.kept &= ~bad
        if not self.kept.any():
            raise InputError(f"no row is left without those {why}; choose other columns")

    def drop_guessed(self, bad: Bools, why: str) -> None:
        """Rows that we take for something other than data, unless the user has said that they are."""
        bad = bad & self.kept & ~self.choices.keep_rows.among(self.index)
        if bad.any():
            them = "it" if bad.sum() == 1 else "them"
            self.drop(bad, why, f"; to keep {them}, give --keep-rows {spans_of(self.index[bad])}")

    def apart(self) -> Bools:
        """For each kept row, whether an empty one stands between it and the one before."""
        empty_above = np.searchsorted(self.table.empty_rows, self.index[self.kept])
        return np.diff(empty_above, prepend=len(self.table.empty_rows)) > 0

    def settle(self, suspects: Iterable[Suspect], names: pd.Series | None) -> None:
        """Drop the rows that surely are no data. Keep the doubtful ones, and warn with the flag that drops them."""
        positions = np.flatnonzero(self.kept)
        decided = self.choices.keep_rows.among(self.index) | self._excluded(names)
        for suspect in list(suspects):
            rows = np.zeros(len(self.kept), bool)
            rows[positions[suspect.rows]] = True
            if suspect.sure:
                self.drop_guessed(rows, suspect.why)
            elif (rows := rows & ~decided).any():
                self.notes.append(self._doubt(rows, suspect.why, names))

    def _doubt(self, rows: Bools, why: str, names: pd.Series | None) -> str:
        which, flags = row_list(self.index[rows]), f"--drop-rows {spans_of(self.index[rows])}"
        if names is not None:
            own = names[rows].unique().tolist()
            which += f" ({listing([quote(name) for name in own])})"
            if (
                len(own) <= _MOST_FLAGS
                and not (matching(names, own, self.choices.exact_labels) & self.kept & ~rows).any()
            ):
                flags = " ".join(f"--exclude {pasteable(name)}" for name in own)
        return f"warning: {which} may be {why}, but counts as data; if it is not, give {flags}"

    def _excluded(self, names: pd.Series | None) -> Bools:
        if names is None or not self.choices.exclude:
            return np.zeros(len(self.kept), bool)
        return matching(names, self.choices.exclude, self.choices.exact_labels)

    def exclude(self, names: pd.Series) -> None:
        if self.choices.exclude:
            self.drop(self._excluded(names), "that were excluded")
