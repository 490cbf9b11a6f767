"""Columns of numbers that are no measurements."""

import re

import numpy as np
import pandas as pd

IDENTIFIER = re.compile(
    r"(unnamed:? \d+|\.\.\.1|#|no\.?|nr\.?|index|idx|level_0|row ?_?(names?|num(ber)?|no)?|rownames|serial|uuid|key"
    r"|(.*[ _.-])?id|id[ _.-].*|(sample|record|case|subject|serial|order)[ _.-]?(number|no\.?|nr|id))",
    re.IGNORECASE,
)
CALENDAR = re.compile(r"year|yr|month|day|date|timestamp", re.IGNORECASE)
_DATE_WORD = re.compile(
    r"(?<!\bto )\b(dates?|datetime|timestamp|datum|fecha|dob|birthday|birthdate|created|updated)\b"
    r"|ed (at|on)$|datum$",
    re.IGNORECASE,
)
_SERIALS = 10_000, 80_000  # a spreadsheet's numbers for the days from 1927 to 2119
_LOOKED_AT = 5000  # rows
_MOSTLY_DISTINCT = 0.9  # a register repeats a few of its identifiers


def exclusion_reason(frame: pd.DataFrame, name: str, rivals: int, has_header: bool = True) -> str | None:
    """Why a column of numbers is no measurement, if it is not."""
    if IDENTIFIER.fullmatch(name) or re.search(r"[a-z](ID|Id)$", name):
        return "an identifier"
    top = frame[name].iloc[:_LOOKED_AT]
    values = pd.to_numeric(top, errors="coerce").dropna().to_numpy(dtype=np.float64)
    words = re.sub(r"[_.-]|(?<=[a-z])(?=[A-Z])", " ", name)
    if len(values) and _DATE_WORD.search(words) and _SERIALS[0] <= np.median(values) <= _SERIALS[1]:
        return "a date"
    if len(values) < 0.9 * len(top) or (values != np.floor(values)).any():
        return None
    if CALENDAR.fullmatch(name):
        return "a date"
    steps, leads = np.diff(np.sort(values)), name == frame.columns[0]
    if len(values) >= (4 if leads else 12) and (steps == 1).all():
        return "row numbers"
    if leads and rivals > 1 and len(values) >= 20 and (np.diff(values) > 0).all():
        return "identifiers: rising whole numbers"
    if leads and not has_header and rivals > 1 and values.min() >= 0:
        # Coordinates in whole numbers are distinct too, but then so is the next column.
        alike = [_distinct_whole_numbers(frame[other].iloc[:_LOOKED_AT]) for other in frame.columns]
        if alike[0] >= _MOSTLY_DISTINCT and max(alike[1:]) <= 0.5:
            return "identifiers: distinct whole numbers"
    return None


def _distinct_whole_numbers(cells: pd.Series) -> float:
    """Their share of the column."""
    values = pd.to_numeric(cells, errors="coerce").dropna().to_numpy(dtype=np.float64)
    return len(np.unique(values)) / len(cells) if (values == np.floor(values)).all() else 0.0
