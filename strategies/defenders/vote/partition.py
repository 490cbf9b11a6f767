"""Dealing rows into parts, so that one row more or less changes one part and no other."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from advgame.toolkit import Floats, Ints, merge_rows

Hashes = NDArray[np.uint64]
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_PART_ROWS = 50  # the fewest that gave steady k-means fits on real tables
_ROWS_FOR_EACH_CLUSTER = 16
_USUAL_MOST, _MOST = 400, 1000  # parts; past 400, rows are better spent on steadier parts, until each has 1,000


class Partition(NamedTuple):
    order: Ints  # the rows, sorted by their values
    value_hashes: Hashes  # of each row's values
    hashes: Hashes  # of its values and its copy number; the remainder by the number of parts is its part


def partition(X: Any) -> Partition:
    """Nothing about a row depends on the other rows, but for its copy number on its equals."""
    value_hashes, keys = np.zeros(X.shape[0], np.uint64), []
    for column in _columns(X):
        bits, own = _values(column)
        value_hashes = _mixed(value_hashes * _GOLDEN + bits)
        keys += own
    # Copies are told by equal values, and not by equal value_hashes, which an adversary could forge.
    place = merge_rows(np.column_stack(keys), np.ones(len(value_hashes), np.int8))[2]
    order = np.argsort(place, kind="stable")
    copies = np.empty(len(order), np.uint64)
    copies[order] = np.arange(len(order)) - np.searchsorted(place[order], place[order])
    return Partition(order, value_hashes, _mixed(value_hashes + _GOLDEN * (copies + np.uint64(1))))


def _columns(X: Any) -> list[Any]:
    if isinstance(X, pd.DataFrame):
        return [column for _, column in X.items()]
    if hasattr(X, "columns"):  # another library's frame
        return [np.asarray(X[name]) for name in X.columns]
    return list((X.toarray() if sparse.issparse(X) else np.asarray(X)).reshape(X.shape[0], -1).T)


def _values(column: Any) -> tuple[Hashes, list[Floats]]:
    """Each cell's bits, and columns of numbers that are equal only where the cells are."""
    if column.dtype.kind not in "biuf":
        words = np.array([repr(cell) for cell in column], dtype=object)
        return pd.util.hash_array(words), [pd.factorize(words, sort=True)[0].astype(np.float64)]
    numbers = pd.Series(column, copy=False).to_numpy(dtype=np.float64, na_value=np.nan) + 0.0  # -0.0 is 0.0
    gaps = np.isnan(numbers)
    numbers[gaps] = np.nan  # there are many
    keys = [np.where(gaps, 0.0, numbers), gaps.astype(np.float64)] if gaps.any() else [numbers]
    if column.dtype.kind in "iu":  # a float rounds away the low bits of a long identifier
        keys.append((pd.Series(column, copy=False) % 4096).to_numpy(dtype=np.float64, na_value=0.0))
    return numbers.view(np.uint64), keys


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


def take(X: Any, rows: Ints | slice) -> Any:
    return X.iloc[rows] if isinstance(X, (pd.DataFrame, pd.Series)) else X[rows]
