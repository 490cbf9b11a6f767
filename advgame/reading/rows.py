"""Which of a table's rows count. Each that is left out is named, with the flag that keeps it."""

import numpy as np
import pandas as pd

from ..support.arrays import Bools
from ..support.errors import InputError
from ..support.words import count
from .choices import Choices
from .names import matching
from .table import Table, row_list

_MOST_IN_A_FLAG = 30  # rows; more would bury the note


class KeptRows:
    """`notes` hears of whatever is left out."""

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
            rows = self.choices.keep_rows.plus(self.index[bad]) if bad.sum() <= _MOST_IN_A_FLAG else "ROWS"
            self.drop(bad, why, f"; to keep {them}, give --keep-rows {rows}")

    def vouched(self, names: pd.Series | None) -> Bools:
        """The rows that the user has said are data, by number or by name."""
        numbered = self.choices.keep_rows.among(self.index)
        if names is None or not self.choices.include:
            return numbered
        return numbered | matching(names, self.choices.include, self.choices.exact_labels)

    def exclude(self, names: pd.Series) -> None:
        if self.choices.exclude:
            self.drop(matching(names, self.choices.exclude, self.choices.exact_labels), "with an excluded name")
