"""Splitting rows into parts, so that one row more or less changes one part and no other."""

import math
from collections.abc import Iterable
from numbers import Number
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from advgame.toolkit import Floats, Ints, cell_texts, columns_of, limits, merge_rows

Hashes = NDArray[np.uint64]
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_WORDS = {"True": 1.0, "False": 0.0, "": math.nan}
_PART_ROWS = 50  # the fewest that gave steady k-means fits on real tables
_ROWS_FOR_EACH_CLUSTER = 16
_USUAL_MOST, _MOST = 400, 1000  # parts; past 400, rows are better spent on steadier parts, until each has 1,000


class Partition(NamedTuple):
    order: Ints  # the rows, sorted by their values
    value_hashes: Hashes  # of each row's values
    hashes: Hashes  # of its values and its copy number; the remainder by the number of parts is its part


def partition(X: Any, weights: Floats | None = None) -> Partition:
    """Nothing about a row depends on the other rows, but for its copy number among its equals."""
    value_hashes, keys = np.zeros(X.shape[0] if hasattr(X, "shape") else len(X), np.uint64), []
    for column in _columns(X):
        bits, own = _values(column)
        value_hashes = _mixed(value_hashes * _GOLDEN + bits)
        keys += own
    keys += [] if weights is None else [weights]
    # Copies are told by equal values, and not by equal hashes, which an adversary could forge.
    place = merge_rows(np.column_stack(keys), np.ones(len(value_hashes), np.int8))[2]
    order = np.argsort(place, kind="stable")
    copies = np.empty(len(order), np.uint64)
    copies[order] = np.arange(len(order)) - np.searchsorted(place[order], place[order])
    return Partition(order, value_hashes, _mixed(value_hashes + _GOLDEN * (copies + np.uint64(1))))


def _columns(X: Any) -> Iterable[pd.Series]:
    if sparse.issparse(X) and X.shape[1] > limits.DIMENSIONS:  # too wide to go cell by cell
        return [pd.Series(cell_texts(X), dtype=object)]
    return columns_of(X)


def _values(column: pd.Series) -> tuple[Hashes, list[Floats]]:
    """Each cell's bits, and columns of numbers that are equal only where the cells are."""
    if column.dtype.kind not in "biuf":
        texts = cell_texts(column)
        codes, distinct = pd.factorize(texts, sort=True)
        firsts = column.iloc[np.unique(codes, return_index=True)[1]]
        numbers = [_number(cell) for cell in firsts]
        is_text = np.array([number is None for number in numbers])
        bits = _bits(np.array([number or 0.0 for number in numbers]))
        return np.where(is_text, pd.util.hash_array(np.asarray(distinct, object)), bits)[codes], [codes.astype(float)]
    values = column.to_numpy(dtype=np.float64, na_value=np.nan) + 0.0
    gaps = np.isnan(values)
    keys = [np.where(gaps, 0.0, values), gaps.astype(np.float64)] if gaps.any() else [values]
    if column.dtype.kind in "iu" and np.nanmax(np.abs(values), initial=0) >= 2**53:  # a float loses their low bits
        keys.append(np.array([0.0 if gap else int(cell) % 4096 for cell, gap in zip(column.astype(object), gaps)]))
    return _bits(values), keys


def _number(cell: Any) -> float | None:
    """What a cell of a mixed column would be in a column of numbers. One odd cell may change a column's dtype."""
    if cell is None or cell is pd.NA or cell is pd.NaT:
        return math.nan
    if isinstance(cell, str) and cell in _WORDS:
        return _WORDS[cell]
    try:
        return float(cell) if isinstance(cell, (str, Number, np.bool_)) else None  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        return None


def _bits(numbers: Floats) -> Hashes:
    """-0.0 is 0.0, and every NaN is the same."""
    return np.where(np.isnan(numbers), np.nan, numbers + 0.0).view(np.uint64)


def _mixed(bits: Hashes) -> Hashes:
    """SplitMix64's finaliser (Steele, Lea and Flood, 2014)."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def chosen_parts(rows: int, clusters: int) -> int:
    """It moves in steps of a factor of 1.4, so that a few rows more or fewer seldom change it."""
    size = max(_PART_ROWS, _ROWS_FOR_EACH_CLUSTER * clusters)
    wanted = min(rows / size, max(_USUAL_MOST, rows / (_MOST / _PART_ROWS * size)))
    if wanted < 3:  # two parts have no majority but both
        return 1
    steps = round(2 * math.log2(wanted / _USUAL_MOST))
    return min(round(_USUAL_MOST * 2 ** (steps / 2)), _MOST)
