"""What sets a group of rows apart from the rest of its table, in the user's own columns."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from advgame.toolkit import Floats, Ints, columns_of, quoted, take_rows

_MOST_ROWS = 2000  # of the group, and of the others, give a median to two digits
_MOST_TRAITS = 3
_MARKED = 1.0  # standard deviations of the other rows; less is hard to see in a plot
_LEAST_SPREAD = 0.1  # of a share, so that a value which no other row has does not outweigh all else
_NONE = "no single column sets it apart"


def traits(X: Any, group: Ints, others: Ints, reads: Callable[[Any], bool]) -> str:
    """Such as "income is about 120,000, against 45,000 in the other rows"."""
    if sparse.issparse(X):
        return _NONE
    if not len(others):
        return "it holds every row"
    group, others = (rows[:: -(-len(rows) // _MOST_ROWS)] for rows in (group, others))
    found = []
    for cells in columns_of(take_rows(X, np.r_[group, others])):
        if reads(cells.name):
            name = cells.name if isinstance(cells.name, str) else f"column {cells.name or 0}"
            cells = cells.infer_objects() if cells.dtype == object else cells
            if cells.dtype.kind in "iuf":
                values = cells.to_numpy(dtype=np.float64, na_value=np.nan)
                strength, words = _of_numbers(values[: len(group)], values[len(group) :])
            else:
                strength, words = _of_categories(cells.astype(object), len(group))
            found.append((strength, f"{name} {words}"))
    marked = sorted((trait for trait in found if trait[0] >= _MARKED), key=lambda trait: -trait[0])
    return "; ".join(words for _, words in marked[:_MOST_TRAITS]) or _NONE


def _of_numbers(own: Floats, others: Floats) -> tuple[float, str]:
    own, others = own[np.isfinite(own)], others[np.isfinite(others)]
    if not len(own) or not len(others):
        return 0.0, ""
    here, there = float(np.median(own)), float(np.median(others))
    with np.errstate(all="ignore"):
        strength = abs(here - there) / others.std()
    return (
        strength,
        f"is about {_rounded(here, here - there)}, against {_rounded(there, here - there)} in the other rows",
    )


def _of_categories(cells: pd.Series, size: int) -> tuple[float, str]:
    codes, values = pd.factorize(cells.astype(str).where(cells.notna()), use_na_sentinel=False)
    commonest = np.bincount(codes[:size]).argmax()
    here, there = np.mean(codes[:size] == commonest), np.mean(codes[size:] == commonest)
    strength = (here - there) / max(np.sqrt(there * (1 - there)), _LEAST_SPREAD) if here > 0.5 else 0.0
    value = "empty" if pd.isna(values[commonest]) else quoted(values[commonest])
    return strength, f"is {value} in {here:.0%} of them, against {there:.0%} of the other rows"


def _rounded(value: float, difference: float) -> str:
    """Three digits, or as many as show the difference."""
    if not value or not difference or abs(value) >= 1e15:
        return f"{value:.3g}"
    decimals = int(max(2 - np.floor(np.log10(abs(value))), 1 - np.floor(np.log10(abs(difference)))))
    text = f"{round(value, decimals):,.{max(decimals, 0)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text
