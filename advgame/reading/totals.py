"""Rows that sum up other rows. They are known by their arithmetic and their place, so in any language."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..support.arrays import Bools, Floats, Ints

_SURE_PARTS = 3  # rows that a total must add up before it is no coincidence: 20, 30 and 50 are three parties
_LONGEST_FOOTER = 6  # rows
_MOST_GROUPS = 2000  # runs of one label that are searched for subtotals; a shuffled table has more, and has none
_FEW_ROWS = 10_000  # in which every kind of statistic is looked for
_TIGHT = 0.002  # standard deviations; a real row is seldom this near the mean in every column


class Suspect(NamedTuple):
    """Positions of rows that are not data, if `sure`; and else that may not be."""

    rows: Ints
    why: str
    sure: bool


def among_counts(counts: Floats, items: Ints, apart: Bools) -> Iterator[Suspect]:
    """`items` numbers each row's item, and `apart` marks the rows that follow an empty one."""
    if suspect := _totals_of_items(counts, items):
        yield suspect
        return
    n, totals = len(counts), _running_totals(counts)
    if len(totals) and totals[-1] == n - 1:
        parts = np.delete(counts, totals)
        rising = (np.diff(parts) >= 0).all()  # in 1, 2, 3, 6 the last may be just the largest
        sure = bool(
            apart[-1] or (np.count_nonzero(parts) >= _SURE_PARTS and not rising and counts[totals].min() > _SURE_PARTS)
        )
        yield Suspect(totals, "with the total of the rows above", sure)
        return
    totals = totals[totals >= _SURE_PARTS] if len(totals) == 1 else totals
    footer = _footer(counts, apart)
    # An item that also stands above the last total is data, and no footer.
    if (
        len(totals)
        and n - totals[-1] <= _LONGEST_FOOTER
        and not np.isin(items[totals[-1] + 1 :], items[: totals[-1]]).any()
    ):
        yield Suspect(np.union1d(totals, np.arange(totals[-1], n)), "a total of the rows above, and a footer", False)
    elif len(totals):
        yield Suspect(totals, "totals of the rows above", False)
    elif len(footer):
        yield Suspect(footer, "a footer", False)
    elif (item := _item_that_totals(counts, items)) is not None:
        yield Suspect(np.flatnonzero(items == item), "the total of the other rows", False)


def _running_totals(counts: Floats) -> Ints:
    """Rows that equal the sum of two or more since the last such row, or of all rows so far but those."""
    totals: list[int] = []
    since, parts, everything = 0.0, 0, 0.0
    for i, value in enumerate(counts.tolist()):
        if value and ((value == since and parts > 1) or (value == everything and totals)):
            totals.append(i)
            since, parts = 0.0, 0
        else:
            since, parts, everything = since + value, parts + (value > 0), everything + value
    if len(counts) > 2 and counts[-1] and counts[-1] == counts[:-1].sum():  # then any earlier match was chance
        return np.array([len(counts) - 1])
    return np.array(totals, dtype=np.int64)


def _totals_of_items(counts: Floats, items: Ints) -> Suspect | None:
    """Each item has a row for each precinct, say, and among them one that is their sum."""
    rows, sums = np.bincount(items), np.bincount(items, counts)
    halves = np.flatnonzero((2 * counts == sums[items]) & (counts > 0) & (rows[items] > 2))
    totalled, first = np.unique(items[halves], return_index=True)
    present = np.count_nonzero(sums)
    if len(totalled) < 2 or 2 * len(totalled) <= present:
        return None
    sure = len(totalled) == present and counts[halves].max() > 2 * _SURE_PARTS
    return Suspect(
        np.sort(halves[first]),
        "with the total of their item's other rows" if sure else "totals of their item's other rows",
        bool(sure),
    )


def _footer(counts: Floats, apart: Bools) -> Ints:
    """A few last rows below an empty one; or one that ends a falling list and is larger than all of it, or its mean."""
    n, starts = len(counts), np.flatnonzero(apart)
    last = starts[starts >= max(n - _LONGEST_FOOTER, 2)]
    if len(last) and 2 * len(starts) < n and not (counts[1:] <= counts[:-1]).all():
        return np.arange(last[0], n)
    if len(last) == len(starts) == 1 and 2 * (n - last[0]) < n:
        return np.arange(last[0], n)
    rises = np.flatnonzero(np.diff(counts) > 0) + 1
    if len(rises) and rises[0] >= max(_SURE_PARTS, n - _LONGEST_FOOTER):
        above, value = counts[: rises[0]], counts[rises[0]]
        if value > above.sum() or abs(value - above.mean()) <= 0.5:
            return np.arange(rises[0], n)
    return np.empty(0, np.int64)


def _item_that_totals(counts: Floats, items: Ints) -> int | None:
    sums = np.bincount(items, counts)
    return int(sums.argmax()) if np.count_nonzero(sums) > _SURE_PARTS and 2 * sums.max() == sums.sum() else None


def among_points(points: Floats, labels: Ints | None, odd: Bools) -> Iterator[Suspect]:
    """`odd` marks the rows that stand out by their place or their name."""
    n = len(points)
    subtotals = [] if labels is None else list(_subtotals(points, labels))
    if subtotals:
        yield Suspect(np.array(subtotals), "with the sum or mean of the group above", True)
    # Statistics nearly always include a mean or a sum, and to look for all kinds in a large table is slow.
    hinted, top = np.zeros(n, bool), points[: max(n - _LONGEST_FOOTER, 1)]
    tail = points[len(top) :]
    hinted[len(top) :] = (np.abs(tail - top.mean(axis=0)) <= top.std(axis=0) / 10).all(axis=1) | (n < _FEW_ROWS)
    hinted[len(top) :] |= (np.abs(tail) > np.abs(top).max(axis=0)).any(axis=1)
    for length in range(min(_LONGEST_FOOTER, n - _SURE_PARTS), 0, -1):
        body = np.delete(points[: n - length], [i for i in subtotals if i < n - length], axis=0)
        rows = np.setdiff1d(np.arange(n - length, n), subtotals)
        if len(body) < _SURE_PARTS or not len(rows):
            continue
        if length > 1 and not odd[n - length]:
            if hinted[n - length :].any() and (suspect := _unnamed_statistics(points, rows, body)):
                yield suspect
                return
            continue
        kinds = [_statistic(points[i], body, odd[n - length]) for i in rows]
        if all(kinds) and (odd[n - length] or kinds == ["sum"]):
            yield Suspect(rows, f"with the {' and '.join(dict.fromkeys(map(str, kinds)))} of the rows above", True)
            return
        if kinds == ["mean"] and (np.abs(points[-1] - body.mean(axis=0)) <= _TIGHT * body.std(axis=0)).all():
            yield Suspect(rows, "the mean of the rows above", False)


def _unnamed_statistics(points: Floats, rows: Ints, body: Floats) -> Suspect | None:
    """Several last rows that are each another statistic of the rest. In one column that may be chance."""
    kinds = []
    for i in rows:
        kinds.append(_statistic(points[i], body, True))
        if kinds[-1] is None:
            return None
    if len(set(kinds)) < len(kinds) or not {"mean", "sum"}.intersection(kinds):
        return None
    sure = points.shape[1] > 1
    return Suspect(rows, f"{'with ' * sure}the {' and '.join(map(str, kinds))} of the rows above", sure)


def _subtotals(points: Floats, labels: Ints) -> Iterator[int]:
    """The last row of a run of one label, if it is the run's sum; or a row with a label of its own after such a run."""
    ends = [0, *(np.flatnonzero(np.diff(labels)) + 1).tolist(), len(labels)]
    if len(ends) > _MOST_GROUPS:
        return
    for i, (start, end) in enumerate(pairwise(ends)):
        alone = end - start == 1
        group = points[ends[max(i - 1, 0)] : start] if alone else points[start : end - 1]
        if len(group) >= _SURE_PARTS and _statistic(points[end - 1], group, False) in (
            ("sum", "mean") if alone else ("sum",)
        ):
            yield end - 1


def _statistic(row: Floats, above: Floats, any_kind: bool) -> str | None:
    """What this row is of those above, to as many decimals as it shows."""
    shown = np.array([next((10.0**-k for k in range(13) if round(value, k) == value), 0.0) for value in row.tolist()])
    slack, total = shown / 2 + 1e-9 * np.abs(row), above.sum(axis=0)
    # A sum is exact, and of centred or mostly empty columns it is no larger than a row.
    if np.allclose(row, total, rtol=1e-6, atol=0) and (np.abs(row) > np.abs(above).max(axis=0)).any():
        return "sum"
    statistics = {"mean": total / len(above)}
    if any_kind:
        statistics |= {
            "sum": total,
            "standard deviation": above.std(axis=0, ddof=1),
            "population standard deviation": above.std(axis=0),
            "median": np.median(above, axis=0),
            "minimum": above.min(axis=0),
            "maximum": above.max(axis=0),
            "count": np.full(len(row), len(above)),
        }
    near = np.minimum(
        slack, above.std(axis=0) / 10 + 1e-9 * np.abs(row)
    )  # or any central row of whole numbers would do
    return next((name for name, values in statistics.items() if (np.abs(row - values) <= near).all()), None)
