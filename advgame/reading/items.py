"""A table's rows as items with counts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..support.arrays import Bools, Floats, Ints, as_counts
from ..support.words import count, listing, pasteable, quote
from .names import name_codes
from .numbers import as_text, looks_numeric
from .rows import Rows
from .subtotals import within_groups
from .table import row_list
from .totals import among_counts

TOTALS = ("total", "totals", "sum", "grand total", "total votes", "all")  # sure even above two rows
_OWN_ITEMS = 0.7  # of a contest's items stand in no other; the rest are write-ins, blanks and the like
_FEW_REPEATED = 1 / 3  # of the items; with more, the file has a row for each item and place
_LOOKED_AT = 100_000  # rows, for contests and repeats


@dataclass
class Items:
    counts: Ints
    names: list[str] | None


def read_items(rows: Rows, item: str | None, tally: str | None, values: Floats) -> Items:
    """`values` holds each row's count. Without an `item` column, each row is one."""
    frame, notes = rows.table.frame, rows.notes
    if item is None:
        rows.settle(among_counts(values[rows.kept], np.arange(rows.kept.sum()), rows.apart()), None)
        rows.routine.append(f"each row is an item, counted by {tally!r}")
        return Items(as_counts("counts", values[rows.kept]), [f"row {row}" for row in frame.index[rows.kept]])
    cells = as_text(frame[item])
    rows.drop((cells == "").to_numpy(dtype=bool), "with no item name")
    if tally:
        named_total = cells.str.lower().str.rstrip(":").isin(TOTALS).to_numpy(dtype=bool) & rows.kept
        is_total = named_total & (values == values[rows.kept & ~named_total].sum())
        rows.drop_guessed(is_total, "with the total of the others")
        items = name_codes(cells, rows.choices.exact_labels, [])[0]
        if not _settle_subtotals(rows, item, tally, values, items, named_total):
            rows.settle(among_counts(values[rows.kept], pd.factorize(items[rows.kept])[0], rows.apart()), cells)
    rows.exclude(cells)
    if tally:
        for row in frame.index[named_total & ~is_total & rows.kept][:1]:
            notes.append(
                f"warning: row {row} is named like a total but is not the others' sum, so it is an item; "
                f"if it is none, give --exclude {pasteable(cells[row])}"
            )
    codes, names = name_codes(frame[item][rows.kept], rows.choices.exact_labels, notes)
    counts = np.bincount(codes, as_counts("counts", values[rows.kept])).astype(np.int64)
    how = f"added up {tally!r}" if tally else "counted the rows"
    rows.routine.append(f"{how} for each {item!r}: {count(len(names), 'item')} from {count(len(codes), 'row')}")
    sample = frame[rows.kept].iloc[:_LOOKED_AT]
    _note_mixtures(rows, sample, codes[:_LOOKED_AT], names, item, tally)
    return Items(counts, names)


def _settle_subtotals(rows: Rows, item: str, tally: str, values: Floats, items: Ints, named_total: Bools) -> bool:
    """Leave out totals, the innermost first, or warn of them. Were there any?"""
    frame, found = rows.table.frame, False
    if len(np.unique(items[rows.kept])) == rows.kept.sum() and not named_total.any():
        return False  # each item has one row, so there are no groups
    others = [name for name in frame if name not in (item, tally)]
    columns = [name_codes(frame[name], False, [])[0] for name in others if frame[name].nunique() > 1]
    while True:
        kept = rows.kept.copy()
        suspect = within_groups(values[kept], items[kept], [codes[kept] for codes in columns], named_total[kept])
        if suspect is None:
            return found
        rows.settle([suspect], as_text(frame[item]))
        found = True
        if np.array_equal(kept, rows.kept):
            return True


def _note_mixtures(
    rows: Rows, frame: pd.DataFrame, items: Ints, names: list[str], item: str, tally: str | None
) -> None:
    """What may have been put together wrongly: separate contests, and rows that repeat by accident."""
    notes, summed_over = rows.notes, []
    number = len(np.unique(items))
    for name in frame.columns.difference([item, tally or item], sort=False):
        codes, values = pd.factorize(as_text(frame[name]))
        if not 1 < len(values) < len(frame) or frame[name].dtype.kind == "f":
            if tally and len(values) > 1 and number < len(frame):
                summed_over.append(name)
            continue
        pairs = np.unique(codes * len(frame) + items)
        homes = np.bincount(pairs % len(frame))
        own_items = np.bincount(pairs[homes[pairs % len(frame)] == 1] // len(frame), minlength=len(values))
        if (
            np.count_nonzero(homes == 1) >= _OWN_ITEMS * number
            and np.count_nonzero((own_items > 1) & (values != "")) > 1
        ):
            notes.append(
                f"warning: the column {name!r} splits the items into {listing([quote(value) for value in values])}, "
                "which are "
                f"ranked together; if they are separate contests, give --where {pasteable(f'{name}={values[0]}')}, "
                f"or use `advgame margins --by {pasteable(name)}`"
            )
        elif tally and homes.max() > 1:
            summed_over.append(name)
    repeated = np.flatnonzero(np.bincount(items) > 1)
    if summed_over and len(repeated) <= _FEW_REPEATED * number:
        notes.append(_namesakes(frame, items, [names[i] for i in repeated], item, summed_over))
    elif summed_over:
        rows.routine.append(
            f"an item's rows were added up over every {listing([quote(name) for name in summed_over])}; "
            "for one contest of several, give --where COLUMN=VALUE"
        )
    if tally:
        keys = frame.drop(columns=tally).assign(**{item: items})
        if (repeats := keys.duplicated().to_numpy()).any():
            notes.append(
                f"warning: nothing tells {row_list(frame.index[repeats])} from an earlier row of the same item, "
                "and the counts "
                "were added up; if that is an accident, give --drop-rows ROWS"
            )


def _namesakes(frame: pd.DataFrame, items: Ints, names: list[str], item: str, others: list[str]) -> str:
    """Where nearly every item has one row, two rows of one name may be two things."""

    def merit(name: str) -> tuple[bool, int]:
        cells = as_text(frame[name])
        return not looks_numeric(cells.iloc[0]), len(set(zip(items.tolist(), cells)))

    both = pasteable(f"{item},{max(others, key=merit)}")
    return (
        f"warning: the rows of {listing([quote(name) for name in names])} were added up, though nearly every other "
        f"item has one row; if they are different things, give --item {both}"
    )
