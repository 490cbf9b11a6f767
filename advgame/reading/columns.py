"""What each column of a table is for. Whatever is chosen or left out is said in a note."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pandas as pd

from ..support.arrays import Bools, Floats
from ..support.errors import InputError, quoted, unknown
from ..support.words import count, plain
from .choices import Choices
from .identifiers import CALENDAR, IDENTIFIER, exclusion_reason
from .items import Decide, Items, read_items
from .names import matching, require_present
from .numbers import Numbers, as_text
from .points import Points, read_points
from .rows import KeptRows
from .table import Table, loose
from .vocabulary import NEVER_CONTESTANTS


@dataclass
class Roles:
    """The columns of numbers that are measurements, those that are not with the reason, and those of text."""

    features: list[str]
    excluded: dict[str, str]
    words: list[str]


class Reader:
    """Turns a table into items with counts, or into points."""

    def __init__(self, table: Table, choices: Choices) -> None:
        self.frame, self.choices, self.notes = table.frame, choices, list(table.notes)
        self.table = _part(table, self._chosen_rows())
        self.frame = self.table.frame
        self.numbers = Numbers(self.table, choices)
        self.aside = [self.column(condition.column) for condition in choices.where]  # columns with another job

    def column(self, name: str) -> str:
        """The table's own spelling of a column's name."""
        if name in self.frame:
            return name
        matches = [own for own in self.frame if loose(own) == loose(name)]
        if len(matches) != 1:
            raise unknown("column", name, self.frame.columns)
        return matches[0]

    def _item_named(self, name: str, keeping: Sequence[str] = ()) -> str:
        """The column of that name; or else, for A,B, a new one that joins those."""
        if "," not in name or any(loose(own) == loose(name) for own in self.frame):
            return self.column(name)
        parts = [self.column(part.strip()) for part in name.split(",") if part.strip()]
        cells = [as_text(self.frame[part]) for part in parts]
        joined = reduce(
            lambda left, right: (left + " – " + right).mask((left == "") | (right == ""), left + right), cells
        )
        others = self.frame.drop(columns=[part for part in parts if part not in keeping])
        self.frame = others.assign(**{",".join(parts): joined})
        self.table = replace(self.table, frame=self.frame)
        return ",".join(parts)

    def _chosen_rows(self) -> Bools:
        """Values of one column are alternatives, and different columns must all agree."""
        chosen, exact = ~self.choices.drop_rows.among(self.frame.index), self.choices.exact_labels
        for name in dict.fromkeys(self.column(condition.column) for condition in self.choices.where):
            cells, own = as_text(self.frame[name]), [c for c in self.choices.where if self.column(c.column) == name]
            require_present(f"value of {name!r}", cells, [condition.value for condition in own], exact)
            if wanted := [condition.value for condition in own if condition.wanted]:
                chosen &= matching(cells, wanted, exact)
            chosen &= ~matching(cells, [condition.value for condition in own if not condition.wanted], exact)
        if not chosen.any():
            raise InputError("no row is left by those choices of rows; loosen them")
        if not chosen.all():
            self.notes.append(f"chose {chosen.sum():,} of {count(len(chosen), 'row')}, as asked")
        return chosen

    def is_numeric(self, name: str) -> bool:
        return name not in self.table.nominal and self.numbers.is_numeric(name)

    def roles(self, names: Sequence[str]) -> Roles:
        numeric = [name for name in names if self.is_numeric(name)]
        reasons = {name: exclusion_reason(self.frame, name, len(numeric), self.table.has_header) for name in numeric}
        return Roles(
            [name for name in numeric if not reasons[name]],
            {name: why for name, why in reasons.items() if why},
            [name for name in names if name not in numeric],
        )

    def read(
        self, columns: Sequence[str] | None, label: str | None, tally: str | None, item: str | None, decide: Decide
    ) -> Items | Points:
        label, tally = (name and self.column(name) for name in (label, tally))
        item = item and self._item_named(item)
        if item:
            if label or columns:
                raise InputError(
                    "with an item column the rows are counted, so label and columns have no use; drop them"
                )
            return self._items(item, tally, [], decide)[0]
        if columns:
            chosen = list(dict.fromkeys(self.column(name) for name in columns))
            words = [name for name in chosen if not self.numbers.is_numeric(name)]
            if len(chosen) == 1 and words and label in (None, words[0]):
                return self._items(words[0], tally, [], decide)[0]
            for name in {label, tally}.intersection(chosen):
                raise InputError(f"column {name!r} cannot be a feature and the label or count too; drop one")
            return self.points(chosen, label, tally)
        roles = self.roles([name for name in self.frame if name not in (label, tally, *self.aside)])
        if not roles.features or (tally and not label):
            return self._items(label or self._item_column(roles, tally), tally, [], decide)[0]
        self.notes.append(left_out(roles.excluded | dict.fromkeys(roles.words, "text")))
        if not label and roles.words and len(roles.features) == 1 and as_text(self.frame[roles.words[0]]).is_unique:
            self.notes.append(f"if the rows are items and {roles.features[0]!r} counts them, give --count")
        return self.points(roles.features, label, tally)

    def contests(self, by: Sequence[str], tally: str | None, item: str | None, decide: Decide) -> list[Items]:
        keys, tally = [self.column(name) for name in by], tally and self.column(tally)
        rest = [name for name in self.frame if name not in (tally, *keys, *self.aside)]
        item = self._item_named(item, keys) if item else self._item_column(self.roles(rest), tally)
        return self._items(item, tally, keys, decide)

    def _item_column(self, roles: Roles, tally: str | None) -> str | None:
        words, numeric = roles.words, [name for name in self.frame if name in (*roles.features, *roles.excluded)]
        words = [name for name in words if not CALENDAR.fullmatch(name) and self.frame[name].nunique() > 1] or words
        words = [name for name in words if not IDENTIFIER.fullmatch(name)] or words
        if tally and words and self.frame[words[0]].is_unique:
            return words[0]
        if not tally:  # in a log, a column that never repeats names the events and not the items
            words = [name for name in words if not self.frame[name].is_unique] or words
            if not words:
                raise InputError(
                    "no column holds measurements; give --columns A,B for points, or --item COLUMN to count rows"
                )
        if not words:
            named = [name for name in numeric if self.frame[name].is_unique or len(numeric) == 1]
            if numeric and not named:
                raise InputError("it is unclear which column names the items; give --item COLUMN, or --columns A,B")
            return named[0] if named else None
        codes = [pd.factorize(self.frame[name])[0] for name in words]
        if any(not np.array_equal(codes[0], other) for other in codes[1:]):
            raise InputError(f"any of {quoted(', '.join(words))} could name the items; give --item COLUMN")
        return words[0]

    def _rows(self, names: str | None) -> KeptRows:
        """The rows that are not excluded. What is to be excluded or included must stand in the column `names`."""
        rows, given = KeptRows(self.table, self.choices, self.notes), [*self.choices.exclude, *self.choices.include]
        if given and names is None:
            raise InputError("exclude names an item or a label, and no column holds those; use --where or --drop-rows")
        if given:
            require_present(f"value of {names!r}", as_text(self.frame[names]), given, self.choices.exact_labels)
            rows.exclude(as_text(self.frame[names]))
        return rows

    def _counts(self, rows: KeptRows, tally: str | None) -> Floats:
        """NaN where a cell is empty. A row that was left out, such as a turnout in per cent, need hold no count."""
        if tally is None:
            return np.ones(len(self.frame))
        values = np.zeros(len(self.frame))
        values[rows.kept] = Numbers(_part(self.table, rows.kept), self.choices).read(tally, whole=True)
        digits = as_text(self.frame[tally][~rows.kept]).str.replace(r"\.0$|[.,'\s]", "", regex=True)
        values[~rows.kept] = digits.where(digits.str.fullmatch("[0-9]+"), "0").astype(float)
        return values

    def _items(self, item: str | None, tally: str | None, by: list[str], decide: Decide) -> list[Items]:
        rows = self._rows(item)
        if item:
            cells = as_text(self.frame[item])
            never = NEVER_CONTESTANTS.inside(cells) & ~rows.vouched(cells)
            rows.drop_guessed(never, f"with no contestant, such as {quoted(cells.iloc[never.argmax()])}")
        return read_items(rows, item, tally, self._counts(rows, tally), by, decide)

    def points(self, features: list[str], label: str | None, tally: str | None, with_gaps: bool = False) -> Points:
        others = [name for name in self.frame if name not in features] if self.choices.exclude else []
        words = [name for name in others if not self.is_numeric(name)]
        rows = self._rows(label or next(iter(words), None))
        values = self._counts(rows, tally)
        rows.drop(np.isnan(values), "with no count")
        columns = {name: self.numbers.read(name) for name in features}
        return read_points(rows, columns, label, values, with_gaps)


def left_out(reasons: dict[str, str]) -> str:
    skipped = plain(", ".join(f"{name} ({why})" for name, why in reasons.items()), 400)
    cure = "to choose other columns, give --columns A,B (columns in a scenario)"
    return f"left out {skipped}; {cure}" if skipped else cure


def _part(table: Table, rows: np.ndarray) -> Table:
    if rows.dtype == bool and rows.all():
        return table
    return replace(
        table, frame=table.frame.iloc[rows], stored=None if table.stored is None else table.stored.iloc[rows]
    )
