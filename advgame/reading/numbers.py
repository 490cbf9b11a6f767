"""Numbers as people write them: decimal commas, thousands marks, currencies and missing values."""

import re

import numpy as np
import pandas as pd

from ..support.arrays import COUNTS_CURE, Bools, Floats
from ..support.errors import InputError, quoted
from ..support.words import listing, pasteable
from .choices import Choices
from .table import Table, row_list

MISSING = (
    "", "na", "n/a", "nan", "null", "none", "nil", "missing", "?", "-", "--", "–", "—", ".", "#n/a", "<na>", "\\n",
)  # fmt: skip
_PLAIN = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_DRESSING = '[$€£¥%]|^\'|^="|"$'
_GAPS = "[ '’_\u00a0\u202f\u2009]"
_WRITTEN = {
    ".": rf"{_PLAIN}|[+-]?[1-9][0-9]{{0,2}}(?:,[0-9]{{2,3}})*,[0-9]{{3}}(?:\.[0-9]*)?",
    ",": r"[+-]?(?:[0-9]+,?[0-9]*|,[0-9]+)(?:[eE][+-]?[0-9]+)?|[+-]?[1-9][0-9]{0,2}(?:\.[0-9]{3})+(?:,[0-9]*)?",
}
_TYPESET = str.maketrans("−０１２３４５６７８９．，－", "-0123456789.,-")

_MOST_IN_A_FLAG = 30  # rows; more are left out by their values
_MOST_MASKS = 5  # such as X and ****; a column with more kinds of bad value is the wrong column
_USE_COUNTS = f"correct it, or {COUNTS_CURE}"


def looks_numeric(cell: str) -> bool:
    bare = re.sub(_GAPS, "", re.sub(_DRESSING, "", cell)).translate(_TYPESET).strip("()")
    return any(re.fullmatch(pattern, bare) for pattern in _WRITTEN.values())


def _bare(cells: pd.Series) -> pd.Series:
    cells = cells.str.replace(_DRESSING, "", regex=True).str.strip()
    if cells.str.contains("[−０-９]").any():
        cells = cells.str.translate(_TYPESET)
    cells = cells.str.replace(r"^\((.*)\)$", r"-\1", regex=True)  # an accountant's minus
    grouped = cells.str.fullmatch(rf"[+-]?[0-9]{{1,3}}(?:{_GAPS}[0-9]{{3}})+(?:[.,][0-9]*)?")
    return cells.mask(grouped, cells.str.replace(_GAPS, "", regex=True))


def _fits(cells: pd.Series, mark: str) -> Bools:
    # pandas 2 would anchor only the outer ends of the alternatives.
    return cells.str.fullmatch(f"(?:{_WRITTEN[mark]})").to_numpy(dtype=bool)


def as_text(column: pd.Series) -> pd.Series:
    return column.astype("string[pyarrow]").fillna("").str.strip()


def is_missing(cells: pd.Series) -> Bools:
    return cells.str.lower().isin(MISSING).to_numpy(dtype=bool)


def _typed(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


class Numbers:
    """Reads one table's columns. A file has one decimal mark, so any column may settle it for the others."""

    def __init__(self, table: Table, choices: Choices) -> None:
        self.frame, self.stored, self.choices, self.decimal = table.frame, table.stored, choices, choices.decimal
        self.separator = table.separator if table.stored is None else ","  # a workbook's text is read as a plain CSV's

    def _stored(self, name: str) -> Floats:
        """The cells that a workbook holds as numbers, which are never read as text."""
        return np.full(len(self.frame), np.nan) if self.stored is None else self.stored[name].to_numpy(copy=True)

    def _sample(self, name: str, written_only: bool = False) -> pd.Series:
        column = self.frame[name][np.isnan(self._stored(name))] if written_only else self.frame[name]
        cells = as_text(column.iloc[:: max(len(column) // 2000, 1)])
        return _bare(cells[~is_missing(cells)])

    def is_numeric(self, name: str) -> bool:
        """Whether most of the column's values are numbers."""
        if _typed(self.frame[name]):
            return bool(self.frame[name].notna().any())
        cells = self._sample(name)
        return 2 * int((_fits(cells, ".") | _fits(cells, ",")).sum()) > len(cells)

    def _evidence(self, cells: pd.Series) -> set[str]:
        point, comma = _fits(cells, "."), _fits(cells, ",")
        return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}

    def _mark(self, name: str, cells: pd.Series, whole: bool) -> str:
        if self.decimal:
            return self.decimal
        own = self._evidence(cells)
        if len(own) == 2:  # mixed: the commoner wins, and the other is reported as a bad value
            return max(".,", key=lambda mark: _fits(cells, mark).sum())
        marked = cells[cells.str.contains("[.,]").to_numpy(dtype=bool) & _fits(cells, ".") & _fits(cells, ",")]
        if own or marked.empty:
            return own.pop() if own else "."
        others = [other for other in self.frame if other != name and not _typed(self.frame[other])]
        file = set().union(*(self._evidence(self._sample(other, True)) for other in others if self.is_numeric(other)))
        if len(file) == 1:
            return file.pop()
        written = "," if "," in marked.iloc[0] else "."
        all_marked = len(marked) == len(cells)
        if whole and (written == "," or (self.separator == ";" and not all_marked)):
            return "." if written == "," else ","  # a count has no decimals
        if not whole and written == "." and (self.separator != ";" or all_marked):
            return "."
        if self.separator == "," and written == "," and not all_marked:
            return "."
        raise InputError(
            f"row {marked.index[0]}, column {name!r}: {quoted(marked.iloc[0])} could be a decimal or have a "
            "thousands mark; say which is the decimal mark with --decimal . or --decimal , (decimal in a scenario)"
        )

    def read(self, name: str, whole: bool = False) -> Floats:
        """The column's values, with NaN where one is missing."""
        column = self.frame[name]
        if _typed(column):
            values = column.to_numpy(dtype=np.float64, na_value=np.nan)
        else:
            cells, values = as_text(column), self._stored(name)
            present = ~is_missing(cells) & np.isnan(values)
            cells = cells[present]
            if whole:
                self._require(
                    name, ~cells.str.contains("%").to_numpy(dtype=bool), cells, "is a percentage", _USE_COUNTS
                )
            simple = (
                self.decimal != ","
                and cells.str.fullmatch(r"-?[0-9]+" if whole or self.separator == ";" else _PLAIN).all()
            )
            if not simple:
                cells = _bare(cells)
                mark = self._mark(name, cells, whole)
                self._require(name, _fits(cells, mark), cells, f"is not a number with the decimal mark {mark!r}")
                cells = cells.str.replace("," if mark == "." else ".", "").str.replace(",", ".")
            values[present] = cells.str.lstrip("+").astype("float64[pyarrow]").to_numpy(dtype=np.float64)
        self._require(name, ~np.isinf(values), column, "is not finite")
        if whole:
            good = np.isnan(values) | ((values >= 0) & (values == np.floor(values)))
            self._require(name, good, column, "is not a count, which is a whole number of at least 0", _USE_COUNTS)
        return values

    def _require(self, name: str, good: Bools, cells: pd.Series, fault: str, cure: str = "correct it") -> None:
        if good.all():
            return
        rows = cells.index[~good]
        values = [quoted(value) for value in self.frame[name][rows].unique()]
        more = f"; in all, {row_list(rows)} hold {listing(values)}" if len(rows) > 1 else ""
        message = f"row {rows[0]}, column {name!r}: {values[0]} {fault}{more}"
        if len(rows) <= _MOST_IN_A_FLAG:
            cure += f", or leave it out with --drop-rows {self.choices.drop_rows.plus(rows)}"
        elif len(values) <= _MOST_MASKS:
            flags = (f"--where {pasteable(f'{name}!={value}')}" for value in self.frame[name][rows].unique())
            cure += f", or leave them out with {' '.join(flags)}"
        raise InputError(f"{message}; {cure}")
