"""What each column of a table is for. Whatever is chosen or left out is said in a note."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..support.arrays import Bools, Floats, Ints, as_counts
from ..support.errors import InputError, quoted, unknown
from ..support.words import count, plain
from .layout import Table, loose
from .numbers import Numbers, as_text, is_missing

_IDENTIFIER = re.compile(
    r"(unnamed:? \d+|\.\.\.1|#|no\.?|nr\.?|index|idx|level_0|row ?_?(names?|num(ber)?|no)?|rownames|serial|uuid|key"
    r"|(.*[ _.-])?id|id[ _.-].*|(sample|record|case|subject|serial|order)[ _.-]?(number|no\.?|nr|id))",
    re.IGNORECASE,
)
_CALENDAR = re.compile(r"year|yr|month|day|date|timestamp", re.IGNORECASE)
_TOTALS = ("total", "totals", "sum", "grand total", "total votes", "all")


@dataclass
class Items:
    counts: Ints
    names: list[str] | None


@dataclass
class Points:
    points: Floats
    counts: Ints
    labels: np.ndarray | None
    columns: list[str]
    rows: Ints


class Reader:
    """Turns a table into items with counts, or into points."""

    def __init__(self, table: Table, decimal: str | None) -> None:
        self.frame, self.notes = table.frame, list(table.notes)
        self.numbers = Numbers(table.frame, table.separator, decimal)

    def column(self, name: str) -> str:
        """The table's own spelling of a column's name."""
        if name in self.frame:
            return name
        matches = [own for own in self.frame if loose(own) == loose(name)]
        if len(matches) != 1:
            raise unknown("column", name, self.frame.columns)
        return matches[0]

    def read(
        self, columns: Sequence[str] | None, label: str | None, tally: str | None, item: str | None
    ) -> Items | Points:
        label, tally, item = (name and self.column(name) for name in (label, tally, item))
        if item:
            if label or columns:
                raise InputError(
                    "with an item column the rows are counted, so label and columns have no use; drop them"
                )
            return self._items(item, tally)
        rest = [name for name in self.frame if name not in (label, tally)]
        if columns:
            chosen = list(dict.fromkeys(self.column(name) for name in columns))
            words = [name for name in chosen if not self.numbers.is_numeric(name)]
            if len(chosen) == 1 and words and label in (None, words[0]):
                return self._items(words[0], tally)
            for name in chosen:
                if name not in rest:
                    raise InputError(f"column {name!r} cannot be a feature and the label or count too; drop one")
            return self._points(chosen, label, tally)
        numeric = [name for name in rest if self.numbers.is_numeric(name)]
        words = [name for name in rest if name not in numeric]
        excuses = {name: excuse(self.frame, name, len(numeric)) for name in numeric}
        features = [name for name in numeric if not excuses[name]]
        if features and (label or not tally):
            skipped = [f"{name} ({why})" for name, why in (excuses | dict.fromkeys(words, "text")).items() if why]
            left_out = f"left out {plain(', '.join(skipped), 400)}; " if skipped else ""
            self.notes.append(f"{left_out}to choose other columns, give --columns A,B (columns in a scenario)")
            if not label and words and len(features) == 1 and as_text(self.frame[words[0]]).is_unique:
                self.notes.append(f"if the rows are items and {features[0]!r} counts them, give --count")
            return self._points(features, label, tally)
        return self._items(label or self._item_column(words, numeric, tally), tally)

    def _item_column(self, words: list[str], numeric: list[str], tally: str | None) -> str | None:
        words = [name for name in words if not _CALENDAR.fullmatch(name) and self.frame[name].nunique() > 1] or words
        words = [name for name in words if not _IDENTIFIER.fullmatch(name)] or words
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

    def _names(self, name: str, keep: Bools) -> tuple[Ints, list[str]]:
        """A code for each kept row, and the names, each as it is first spelt."""
        codes, spellings = pd.factorize(as_text(self.frame[name])[keep])
        folded = spellings.str.normalize("NFKC").str.replace(r"\s+", " ", regex=True).str.lower().str.rstrip(".")
        merged, _ = pd.factorize(folded)
        first = np.unique(merged, return_index=True)[1]
        if len(first) < len(spellings):
            other = int(np.setdiff1d(np.arange(len(spellings)), first)[0])
            self.notes.append(
                f"in {name!r}, names that differ only in case, spacing or a full stop are one, such as "
                f"{quoted(spellings[first[merged[other]]])} and {quoted(spellings[other])}"
            )
        return merged[codes], spellings[first].tolist()

    def _drop(self, keep: Bools, bad: Bools, why: str) -> Bools:
        rows = self.frame.index[keep & bad]
        if len(rows):
            listed = ", ".join(map(str, rows[:8])) + (", ..." if len(rows) > 8 else "")
            self.notes.append(f"left out {count(len(rows), 'row')} {why} (row{'s' * (len(rows) > 1)} {listed})")
        if not (keep & ~bad).any():
            raise InputError(f"no row is left without those {why}; choose other columns")
        return keep & ~bad

    def _counts(self, tally: str | None) -> tuple[Floats, Bools]:
        values = self.numbers.read(tally, whole=True) if tally else np.ones(len(self.frame))
        return values, self._drop(np.ones(len(values), bool), np.isnan(values), "with no count")

    def _items(self, item: str | None, tally: str | None) -> Items:
        values, keep = self._counts(tally)
        if item is None:
            self.notes.append(f"each row is an item, counted by {tally!r}")
            return Items(as_counts("counts", values[keep]), [f"row {row}" for row in self.frame.index[keep]])
        cells = as_text(self.frame[item])
        keep = self._drop(keep, (cells == "").to_numpy(dtype=bool), "with no item name")
        if tally:
            named_total = cells.str.lower().str.rstrip(":").isin(_TOTALS).to_numpy(dtype=bool) & keep
            is_total = named_total & (values == values[keep & ~named_total].sum())
            keep = self._drop(keep, is_total, "with the total of the others")
            for row in self.frame.index[named_total & ~is_total][:1]:
                self.notes.append(f"row {row} is named like a total but is not the others' sum, so it is an item")
        codes, names = self._names(item, keep)
        counts = np.bincount(codes, as_counts("counts", values[keep])).astype(np.int64)
        how = f"added up {tally!r}" if tally else "counted the rows"
        self.notes.append(f"{how} for each {item!r}: {count(len(names), 'item')} from {count(len(codes), 'row')}")
        return Items(counts, names)

    def _points(self, features: list[str], label: str | None, tally: str | None) -> Points:
        values, keep = self._counts(tally)
        points = np.column_stack([self.numbers.read(name) for name in features]) + 0.0
        keep = self._drop(keep, np.isnan(points.sum(axis=1)), "with missing values")
        named_total = np.zeros(len(keep), bool)
        for name in self.frame.columns.difference(features):
            named_total[-1] |= as_text(self.frame[name].iloc[-1:]).iloc[0].lower().rstrip(":") in _TOTALS[:4]
        keep = self._drop(keep, named_total, "of totals")
        labels = None
        if label:
            cells = as_text(self.frame[label])
            absent = is_missing(cells)
            # NA may be a name; it means "missing" only where it is too rare to be a cluster.
            if (absent & keep & (cells != "").to_numpy(dtype=bool)).sum() > max(len(features), 0.05 * keep.sum()):
                absent = (cells == "").to_numpy(dtype=bool)
            keep = self._drop(keep, absent, "with no label")
            codes, names = self._names(label, keep)
            labels = np.array(names)[codes]
        self.notes.insert(
            0, f"using {keep.sum():,} of {count(len(keep), 'row')} and the columns {plain(', '.join(features), 400)}"
        )
        rows = self.frame.index[keep].to_numpy(dtype=np.int64)
        return Points(points[keep], as_counts("counts", values[keep]), labels, features, rows)


def excuse(frame: pd.DataFrame, name: str, rivals: int) -> str | None:
    """Why a column of numbers is no measurement, if it is not."""
    if _IDENTIFIER.fullmatch(name) or re.search(r"[a-z](ID|Id)$", name):
        return "an identifier"
    top = frame[name].iloc[:5000]
    values = pd.to_numeric(top, errors="coerce").dropna().to_numpy(dtype=np.float64)
    if len(values) < 0.9 * len(top) or (values != np.floor(values)).any():
        return None
    if _CALENDAR.fullmatch(name):
        return "a date"
    steps, leads = np.diff(np.sort(values)), name == frame.columns[0]
    if len(values) >= (4 if leads else 12) and (steps == 1).all():
        return "row numbers"
    if leads and rivals > 1 and len(values) >= 20 and (np.diff(values) > 0).all():
        return "identifiers: rising whole numbers"
    return None
