"""A column of periods: their order, and the rows of each."""

import re
from typing import Any

import numpy as np
import pandas as pd

from ...support.arrays import Ints
from ...support.errors import InputError, quoted

_DATES = ("ISO8601", "%B %Y", "%b %Y", "%b-%y", "%m/%Y", "%m.%Y", "%d.%m.%Y", "%B", "%b")  # none can be read two ways


def periods_of(cells: pd.Series) -> list[tuple[Any, Ints]]:
    """Each period with the positions of its rows, the earliest first."""
    codes, values = pd.factorize(cells)
    if (codes < 0).any():
        raise InputError(f"column {quoted(cells.name)} is empty in {(codes < 0).sum():,} rows; give each a period")
    rows = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    keys = _sort_keys(pd.Series(values))
    if keys is None and (np.diff(codes) < 0).any():
        raise InputError(
            f"the order of the periods in column {quoted(cells.name)} is unclear; sort the rows by period, or write "
            "each period as a number or as in 2026-07"
        )
    order = range(len(values)) if keys is None else sorted(range(len(values)), key=keys.__getitem__)
    return [(values[i], rows[i]) for i in order]


def _sort_keys(values: pd.Series) -> list[Any] | None:
    """None for names whose order only the file can tell."""
    if isinstance(values.dtype, pd.CategoricalDtype) and values.dtype.ordered:
        return list(values.cat.codes)
    if not any(isinstance(value, str) for value in values):
        return list(values)
    names = values.astype(str)
    readings = [pd.to_numeric(names, errors="coerce")]
    readings += [pd.to_datetime(names, format=layout, errors="coerce") for layout in _DATES]
    for reading in readings:
        if reading.notna().all():
            return list(reading)
    numbers = [[int(digits) for digits in re.findall(r"\d+", name)] for name in names]
    if names.str.replace(r"\d+", "", regex=True).nunique() > 1:
        return None
    # As in "week 9", "2026-Q3" or "Q3 2026".
    years = [[number for number in own if number > 999] for own in numbers]
    if all(len(own) == 1 or (len(own) == 2 and len(year) == 1) for own, year in zip(numbers, years)):
        return [year + own for year, own in zip(years, numbers)]
    return None
