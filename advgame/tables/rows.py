"""Which of a table's rows count. Each that is left out is named, with the flag that keeps it."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..support.arrays import Bools, Ints
from ..support.errors import InputError, quoted, unknown
from ..support.words import count, listing, pasteable, quote
from .choices import Choices, spans_of
from .numbers import as_text
from .table import Table, row_list
from .totals import Suspect

_MOST_FLAGS = 6  # of --exclude in one warning; more rows are given by number


class Rows:
    def __init__(self, table: Table, choices: Choices, notes: list[str]) -> None:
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
            if len(own) <= _MOST_FLAGS and not (names.isin(own).to_numpy(dtype=bool) & self.kept & ~rows).any():
                flags = " ".join(f"--exclude {pasteable(name)}" for name in own)
        return f"warning: {which} may be {why}, but counts as data; if it is not, give {flags}"

    def _excluded(self, names: pd.Series | None) -> Bools:
        return matching(names, self.choices.exclude) if names is not None else np.zeros(len(self.kept), bool)

    def exclude(self, names: pd.Series) -> None:
        if self.choices.exclude:
            self.drop(self._excluded(names), "that were excluded")


def matching(cells: pd.Series, values: Iterable[str]) -> Bools:
    """The cells that hold any of the values: as spelt, or if none is, in another letter case or as the same number."""
    found = np.zeros(len(cells), bool)
    for value in values:
        same = (cells == value.strip()).to_numpy(dtype=bool)
        if not same.any():
            same = (cells.str.lower().str.replace(r"\.0+$", "", regex=True) == value.strip().lower()).to_numpy(
                dtype=bool
            )
        found |= same
    return found


def require_present(what: str, cells: pd.Series, values: Iterable[str]) -> None:
    for value in values:
        if not matching(cells, [value]).any():
            raise unknown(what, value, cells.unique())


def name_codes(column: pd.Series, exact: bool, notes: list[str]) -> tuple[Ints, list[str]]:
    """A code for each cell, and the names, each as it is first spelt."""
    codes, spellings = pd.factorize(as_text(column))
    if exact:
        return codes, spellings.tolist()
    folded = spellings.str.normalize("NFKC").str.replace(r"\s+", " ", regex=True).str.lower().str.rstrip(".")
    merged, _ = pd.factorize(folded)
    first = np.unique(merged, return_index=True)[1]
    if len(first) < len(spellings):
        other = int(np.setdiff1d(np.arange(len(spellings)), first)[0])
        notes.append(
            f"warning: in {column.name!r}, names that differ only in case, spacing or a full stop are one, such as "
            f"{quoted(spellings[first[merged[other]]])} and {quoted(spellings[other])}; to keep them apart, "
            "give --exact-labels"
        )
    return merged[codes], spellings[first].tolist()
