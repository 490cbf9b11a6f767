"""Arrays as they come in: checked, copied, read-only, and in one canonical order."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import limits
from .errors import InputError, quoted

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

COUNTS_CURE = "for scores or percentages, give the raw counts, or multiply by the total or a power of ten and round"
EXACT_INTEGER = 2**53  # the largest that a float64 holds exactly
_BATCH_CELLS = 2**20  # 8 MB of floats
_ROWS_FOR_A_SLICE = 200  # copying one slice from Python costs about as much as gathering this many rows


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array


def as_floats(what: str, values: Any) -> Floats:
    """A finite float64 copy."""
    try:
        if np.iscomplexobj(values):
            raise TypeError
        array = np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{what} must be numbers, in rows of equal length") from None
    if not np.isfinite(array).all():
        row = int(np.argwhere(~np.isfinite(np.atleast_1d(array)))[0, 0])
        raise InputError(f"{what} must be finite, and the row at index {row} is not; drop it or fill it in")
    array += 0.0  # -0.0 and 0.0 are one place
    return array


def as_points(what: str, values: Any, wide: bool = False) -> Floats:
    """Rows of coordinates. A flat list is points on a line. An audit's may be `wide`."""
    shape: tuple[int, ...] = getattr(values, "shape", None) or (0,)
    require_shape(shape[0], shape[1] if len(shape) > 1 else 1, wide)
    array = as_floats(what, values)
    if array.ndim == 1:
        array = array[:, None]
    if array.ndim != 2 or array.shape[1] == 0:
        raise InputError(f"{what} must be a table with a row for each point, not of shape {array.shape}")
    require_shape(len(array), array.shape[1], wide)
    return array


def require_shape(rows: int, dimensions: int, wide: bool = False) -> None:
    """Each column of a wide table may have a second, which marks its gaps."""
    limits.require(rows, limits.ROWS, "rows", "use a sample")
    limits.require(
        dimensions, 2 * limits.TABLE_COLUMNS if wide else limits.DIMENSIONS, "dimensions", "choose fewer columns"
    )
    limits.require(
        rows * dimensions, 2 * limits.TABLE_CELLS if wide else limits.CELLS, "values", "use a sample or fewer columns"
    )


def batches(rows: int, columns: int) -> list[slice]:
    """Return slices that cover a table of so many `rows` and `columns`, each small enough to copy cheaply."""
    step = max(_BATCH_CELLS // max(columns, 1), 1)
    return [slice(start, start + step) for start in range(0, rows, step)]


def as_counts(what: str, values: Any, most: int = limits.POINTS) -> Ints:
    """Whole numbers, none negative, whose sum cannot overflow."""
    try:
        array = np.asarray(values)
        if array.dtype.kind == "O":  # integers past 64 bits
            array = array.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        array = np.asarray("")
    if array.ndim != 1 or array.dtype.kind not in "iuf":
        raise InputError(f"{what} must be a list of whole numbers")
    limits.require(len(array), limits.ROWS, "rows", "use a sample")
    if len(array) and (array.dtype.kind == "f" or array.min() < 0):
        bad = ~np.isfinite(array) | (array < 0) | (array != np.floor(array))
        if bad.any():
            cure = f"; {COUNTS_CURE}" if what == "counts" and array[bad][0] > 0 else ""
            raise InputError(f"{what} must be whole numbers of at least 0, not {quoted(array[bad][0])}{cure}")
    if array.sum(dtype=np.float64) > most:
        raise InputError(f"{what} add up to more than the limit of {most:,} and could overflow; scale them down")
    return array.astype(np.int64)


def merge_rows(points: Floats, counts: NDArray[Any]) -> tuple[Floats, NDArray[Any], Ints]:
    """Sort the rows and add up identical ones. The third array gives each old row's new place."""
    order = np.argsort(points[:, 0])
    first = points[order, 0]
    same = first[1:] == first[:-1]
    if points.shape[1] > 1 and same.any():
        # Sorting by every column is slow, and only rows that tie in the first need it.
        tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
        order[tied] = order[tied][np.lexsort(points[order[tied]].T[::-1])]
        pairs = np.flatnonzero(same)
        same[pairs] = (points[order[pairs]] == points[order[pairs + 1]]).all(axis=1)
    new = np.ones(len(points), dtype=bool)
    new[1:] = ~same
    place = np.empty(len(points), dtype=np.int64)
    place[order] = np.cumsum(new) - 1
    starts = np.flatnonzero(new)
    return points.take(order[starts], axis=0), np.add.reduceat(counts[order], starts), place


def sorted_slots(table: Floats, wanted: Floats) -> Ints:
    """Where each wanted row belongs in a table of sorted rows: before the first that is not below it."""
    low = np.searchsorted(table[:, 0], wanted[:, 0])
    if table.shape[1] == 1:
        return low
    # Only rows that tie in the first column need the others: a bisection for all of them at once.
    tied = np.flatnonzero(table[np.minimum(low, len(table) - 1), 0] == wanted[:, 0])
    high = low.copy()
    high[tied] = np.searchsorted(table[:, 0], wanted[tied, 0], side="right")
    while len(tied):
        middle = (low[tied] + high[tied]) // 2
        rows, own, each = table[middle], wanted[tied], np.arange(len(tied))
        column = (rows != own).argmax(axis=1)
        is_below = rows[each, column] < own[each, column]
        low[tied[is_below]], high[tied[~is_below]] = middle[is_below] + 1, middle[~is_below]
        tied = tied[low[tied] < high[tied]]
    return low


def find_rows(table: Floats, wanted: Floats) -> Ints:
    """Where each wanted row stands in a sorted table of distinct rows, or -1."""
    at = wanted[:, 0].clip(0, len(table) - 1).astype(np.int64)  # right for most items of a histogram
    astray = np.flatnonzero((table[at] != wanted).any(axis=1))
    if len(astray):
        slots = np.minimum(sorted_slots(table, wanted[astray]), len(table) - 1)
        at[astray] = np.where((table[slots] == wanted[astray]).all(axis=1), slots, -1)
    return at


def spliced(old: NDArray[Any], dropped: Ints, slots: Ints, new: NDArray[Any]) -> NDArray[Any]:
    """`old` without the rows `dropped`, and with each `new` row before its slot. Both lists are ascending."""
    if not len(dropped) and not len(slots):
        return old
    if not len(dropped) and slots[0] == len(old):
        return np.concatenate([old, new])
    result = np.empty((len(old) - len(dropped) + len(new), *old.shape[1:]), old.dtype)
    landings = slots - np.searchsorted(dropped, slots) + np.arange(len(slots))
    if (len(dropped) + len(slots)) * _ROWS_FOR_A_SLICE < len(old):
        starts = np.union1d([0, *slots], dropped + 1)
        ends = np.append(starts[1:], len(old))
        ends -= np.isin(ends - 1, dropped)
        targets = starts - np.searchsorted(dropped, starts) + np.searchsorted(slots, starts, side="right")
        for start, end, target in zip(starts.tolist(), ends.tolist(), targets.tolist()):
            result[target : target + max(end - start, 0)] = old[start:end]
    else:
        kept, free = np.ones(len(old), bool), np.ones(len(result), bool)
        kept[dropped], free[landings] = False, False
        sources = np.zeros(len(result), np.int64)
        sources[free] = np.flatnonzero(kept)
        old.take(sources, axis=0, out=result, mode="clip")
    result[landings] = new
    return result


def apportion(total: int, shares: Any) -> Ints:
    """Split a whole number in proportion to whole shares, exactly, by largest remainder."""
    weights = [int(s) for s in shares]
    parts, rests = zip(*(divmod(total * w, max(sum(weights), 1)) for w in weights))
    result = np.array(parts, dtype=np.int64)
    result[np.argsort(-np.array(rests, dtype=float), kind="stable")[: total - sum(parts)]] += 1
    return result


def fill(total: int, room: Ints) -> Ints:
    """Pour `total` into the places in order, each up to its room."""
    return np.clip(total - (np.cumsum(room) - room), 0, room)


def even(amount: int, parts: int) -> Ints:
    """Split `amount` into `parts` whole numbers that differ by at most 1."""
    return amount // parts + (np.arange(parts) < amount % parts)


def level(amount: int, sizes: Ints) -> Ints:
    """Take `amount` from the tops of these bars, as histogram cutting does."""
    low, high = 0, int(sizes.max())
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if np.maximum(sizes - middle, 0).sum() <= amount else (middle + 1, high)
    taken = np.maximum(sizes - low, 0)
    return taken + fill(amount - int(taken.sum()), ((sizes >= low) & (sizes > taken)).astype(np.int64))


def pair(take: Ints, give: Ints) -> tuple[Ints, Ints, Ints]:
    """Match two splits of one total: from which source, to which target, how many."""
    taken, given = np.cumsum(take), np.cumsum(give)
    ends = np.sort(np.concatenate([taken, given]), kind="stable")
    amounts = np.diff(ends, prepend=0)
    ends = ends[amounts > 0]
    return np.searchsorted(taken, ends), np.searchsorted(given, ends), amounts[amounts > 0]
