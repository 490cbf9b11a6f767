"""What the user has said about a table, which overrules every guess."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..support.arrays import Bools
from ..support.errors import InputError, quoted


class Condition(NamedTuple):
    column: str
    value: str
    wanted: bool


@dataclass(frozen=True)
class RowNumbers:
    spans: tuple[tuple[int, int], ...] = ()

    @staticmethod
    def of(key: str, given: str | int | Sequence[str | int] | None) -> "RowNumbers":
        """From text such as "8,9" or "20-25", or from a list."""
        text = ",".join(map(str, given)) if isinstance(given, (list, tuple)) else "" if given is None else str(given)
        spans = [re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", part) for part in re.findall(r"[^\s,]+", text)]
        if not all(spans):
            raise InputError(f"{key} must give row numbers, as in 8,9 or 20-25, not {quoted(given)}")
        return RowNumbers(tuple((int(span[1]), int(span[2] or span[1])) for span in spans if span))

    def among(self, numbers: Any) -> Bools:
        numbers, found = np.asarray(numbers), np.zeros(len(numbers), bool)
        for first, last in self.spans:
            found |= (numbers >= first) & (numbers <= last)
        return found

    def plus(self, numbers: Iterable[int]) -> str:
        """These rows and some more, as a flag takes them. A flag that is given twice keeps only its last value."""
        rows = np.unique(list(numbers))
        runs = [(run[0], run[-1]) for run in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)]
        spans = sorted([*self.spans, *runs])
        return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in spans)


@dataclass(frozen=True)
class Choices:
    """`named` holds the columns that the user named, which show where the sheet and the header are."""

    named: tuple[str, ...] = ()
    sep: str | None = None
    sheet: str | None = None
    header: int | None = None
    decimal: str | None = None
    where: tuple[Condition, ...] = ()
    exclude: tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    drop_rows: RowNumbers = field(default_factory=RowNumbers)
    keep_rows: RowNumbers = field(default_factory=RowNumbers)
    exact_labels: bool = False
    add_up: bool = False
    has_counts: bool = False  # a column of counts was named


def conditions(given: str | Iterable[str] | Mapping[str, Any] | None) -> tuple[Condition, ...]:
    """From "COLUMN=VALUE" or "COLUMN!=VALUE", a list of those, or a table of columns and values."""
    if isinstance(given, Mapping):
        listed = {column: values if isinstance(values, list) else [values] for column, values in given.items()}
        return tuple(Condition(column, str(value), True) for column, values in listed.items() for value in values)
    found = []
    for text in [given] if isinstance(given, str) else given or ():
        parts = re.fullmatch(r"(.+?)(!=|==?)(.*)", text, re.DOTALL)
        if not parts:
            raise InputError(f"where must be COLUMN=VALUE or COLUMN!=VALUE, not {quoted(text)}")
        found.append(Condition(parts[1].strip(), parts[3].strip(), parts[2] != "!="))
    return tuple(found)


def separator(given: str | None) -> str | None:
    """One character, or its name, since a tab is hard to type."""
    names = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
    mark = given and names.get(given.lower(), given)
    if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n'):
        raise InputError(f"sep must be one character, such as ; or |, or the word tab or space, not {quoted(given)}")
    return mark
