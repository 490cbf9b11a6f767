"""A user's file, and the part of it that a pipeline is given."""

import re
from collections.abc import Callable, Container, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ..players.needs import Needs
from ..reading.columns import left_out
from ..reading.numbers import as_text
from ..reading.readings import Reading, matrix_reading, reading_of
from ..reading.table import loose
from ..scenario.files import named_columns, open_table
from ..scenario.schema import Data
from ..support.errors import InputError, located
from ..support.words import plain
from .naming import RowNames


class Source:
    """`reader` is None for a matrix. `used` is the reading that the last clusterer was fitted on."""

    def __init__(
        self,
        file: str,
        choices: dict[str, Any],
        key: str | None,
        show: str | None,
        say: Callable[[str], None],
        period: str | None = None,
    ) -> None:
        self.choices, self.notes, self._say = choices, dict[str, None](), say
        self.reader, self.place, self._matrix = None, file, matrix_reading(Path(file), choices)
        if self._matrix is None:
            self.reader, self.place = open_table(
                Data(file=file, **choices), Path(), *(key or "").split(","), period or ""
            )
        with located(self.place):
            self.key, self.show = self._columns(key, "--key"), self._columns(show, "--show")
            self._chosen = self._columns(choices.get("columns"), "--columns")
            self._label, self.period = (
                self._columns(choices.get("label"), "--label"),
                self._columns(period, "--period"),
            )
        self.only_rows: Any = None  # the numbers of the rows that a clusterer is fitted on; by default all
        self.used: Reading

    def _columns(self, names: str | None, flag: str) -> list[str]:
        if not names:
            return []
        if self.reader is None:
            raise InputError(f"a matrix has no names and no header; leave out {flag}")
        return list(dict.fromkeys(map(self.reader.column, named_columns(names, self.reader) or ())))

    def take_as_period(self, names: list[str]) -> None:
        """Those of these columns that the file has tell its periods apart, and are no features."""
        wanted = set(map(loose, names))
        self.period = [name for name in self._offered() if loose(name) in wanted]

    def _offered(self) -> list[str]:
        return [name for name in self.reader.frame if name not in self._label] if self.reader else []

    def _unwanted(self, with_text: bool) -> dict[str, str]:
        """The columns that are no measurements, each with the reason."""
        if self.reader is None or self._chosen:
            return {}
        named = dict.fromkeys(self.key, "the key") | dict.fromkeys(self.period, "the period")
        roles = self.reader.roles([name for name in self._offered() if name not in named])
        return named | roles.excluded | dict.fromkeys([] if with_text else roles.words, "text")

    def spare_columns(self) -> list[str]:
        return list(self._unwanted(with_text=True))

    def reading(self, needs: Needs) -> Reading:
        """The columns that the user chose, or else those that this kind of pipeline takes."""
        if self.reader is None:
            assert self._matrix
            return self._matrix
        unwanted = {} if needs.kind == "whole" else self._unwanted(with_text=needs.kind != "numbers")
        unwanted = {name: why for name, why in unwanted.items() if name not in needs.named}
        names = self._chosen or [name for name in self._offered() if name not in unwanted]
        if not names:
            raise InputError("no column holds measurements; give --columns A,B")
        complete = () if needs.takes_gaps else names if needs.reads_others else needs.named
        read = () if needs.kind == "whole" else names if needs.reads_others else needs.named
        reading = reading_of(self.reader, names, self.choices.get("label"), complete, read)
        if self.only_rows is not None:
            del reading.notes[0]  # it counts the rows of every period
            reading.frame, reading.labels = reading.frame[reading.frame.index.isin(self.only_rows)], None
        reading.notes += [left_out(unwanted)] if unwanted else []
        return reading

    def trimmed(self, whole: Reading) -> Reading:
        """For a pipeline that does not take the whole file: the measurements, in the rows that have them all."""
        reading = self.reading(Needs("numbers"))
        if reading.frame.shape == whole.frame.shape:
            raise InputError("there is nothing to leave out")
        return reading

    def later(self, columns: list[str], complete: list[str], read: Container[Any] = ()) -> Reading:
        """Those of an earlier table's columns that this file has, under their earlier names."""
        if self.reader is None:
            assert self._matrix
            return self._matrix
        spelling = {name.casefold(): name for name in self.reader.frame}
        own = {name: name if name in self.reader.frame else spelling.get(name.casefold()) for name in columns}
        present = {here: name for name, here in own.items() if here}
        needed, read = ([here for here, name in present.items() if name in own] for own in (complete, read))
        reading = reading_of(self.reader, list(present), self.choices.get("label"), needed, read)
        reading.frame = reading.frame.rename(columns=present)
        return reading

    def names(self, reading: Reading) -> RowNames:
        if self.reader is None:
            return RowNames.of(reading.frame)
        rows, cells = reading.frame.index, self.reader.frame
        key, shown = (
            pd.DataFrame({name: as_text(cells[name][rows]).to_numpy() for name in names}, pd.RangeIndex(len(rows)))
            for names in (self.key, self.show)
        )
        return RowNames(rows, key, shown)

    def use(self, reading: Reading, read: Sequence[Any] = ()) -> None:
        """Say how the file was read. Of the columns, name only those that the pipeline will `read`."""
        if reading.notes and self.reader and read:
            columns = f"the columns {plain(', '.join(map(str, read)), 400)}"
            reading.notes[0] = re.sub("(?<= and )the columns .*", lambda _: columns, reading.notes[0])
        self.used = reading
        for note in (f"{self.place}: {note}" for note in reading.notes):
            if note not in self.notes:
                self.notes[note] = None
                self._say(note)
