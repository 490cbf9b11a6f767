"""A table's rows as items with counts, in one contest or in many."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..support.arrays import Bools, Floats, Ints, as_counts
from ..support.errors import InputError
from ..support.words import count, joined, listing, quote
from .count_rows import CountRows, Doubt, Names, combined, last_rows
from .layout import reads_as_a_title
from .mixtures import pooled_contests, repeated_rows
from .names import name_codes
from .numbers import as_text
from .rows import KeptRows
from .table import row_list
from .totals import Totals
from .vocabulary import TRAITS

# From one contest's counts to its winners and its closest margin. A doubt matters only if it changes those.
Decide = Callable[[Floats], tuple[Bools, Any]]

_MOST_PLACES = 6  # columns that may group the rows; the work grows with their square
_MOST_DOUBTS = 6  # that one refusal names
_MEASURED = r"^[0-9]*[.,][0-9]+\s*%?$|%$"  # a share or a rate, which names no place


@dataclass
class Items:
    counts: Ints
    names: list[str]
    contest: str = ""


def read_items(
    rows: KeptRows, item: str | None, tally: str | None, values: Floats, by: list[str], decide: Decide
) -> list[Items]:
    """The items of each contest that the columns `by` name. `values` holds each row's count, or NaN.

    Without an `item` column each row is an item, and without a `tally` each row counts once.
    """
    frame, exact = rows.table.frame, rows.choices.exact_labels
    frame = frame.assign(**{key: _filled_down(frame[key], rows.notes) for key in by})
    if item:
        names = Names(item, *name_codes(frame[item], exact, rows.notes))
        rows.drop((as_text(frame[item]) == "").to_numpy(dtype=bool), "with no item name")
    else:
        names = Names("", np.arange(len(frame)), [f"row {row}" for row in frame.index])
    keys = [Names(key, *name_codes(frame[key], exact, rows.notes)) for key in by]
    contests = combined(np.zeros(len(frame), np.int64), *(key.codes for key in keys))
    vouched = rows.vouched(as_text(frame[item]) if item else None)
    _settle_empty_counts(rows, np.isnan(values), names, contests, vouched)

    others = [Names(name, *name_codes(frame[name], exact, [])) for name in frame if name not in (item, tally)]
    others = [column for column in others if len(column.spellings) > 1]
    places = _places(others, len(frame), by)
    counts = np.nan_to_num(values)
    totals = Totals(rows, counts, names, places if tally else [], vouched)
    if tally:
        totals.leave_out()
    read = CountRows(counts, names.codes, contests, rows.kept)
    doubts = list(totals.doubts(by_sums=bool(tally)))
    if item and not rows.choices.add_up:
        doubts += pooled_contests(read, places, by)
        doubts += repeated_rows(read, rows, names, others, vouched) if tally else ()
    _settle(doubts, read, decide, rows.notes)

    _note_the_method(rows, read, item, tally, [place for place in places if place.heading not in by])
    ends = last_rows(contests)
    return [
        Items(
            as_counts("counts", own),
            [names.spellings[code] for code in items.tolist()],
            ", ".join(filter(None, (key.spellings[key.codes[ends[contest]]] for key in keys))),
        )
        for contest, items, own in read.tallies()
    ]


def _filled_down(cells: pd.Series, notes: list[str]) -> pd.Series:
    """A name that is written once, at the top of its block of rows, stands for them all."""
    is_named = (as_text(cells) != "").to_numpy(dtype=bool)
    if is_named.all() or not is_named[0] or not cells[is_named].is_unique:
        return cells
    notes.append(f"took each empty cell of {quote(cells.name)} for the name above it")
    return cells.iloc[np.maximum.accumulate(np.arange(len(cells)) * is_named)].set_axis(cells.index)


def _places(columns: list[Names], rows: int, by: list[str]) -> list[Names]:
    """The columns that may put rows into groups, such as precincts, counties and offices."""

    def is_place(column: Names) -> bool:
        is_measured = pd.Series(column.spellings[:100], dtype="string").str.contains(_MEASURED).mean() > 0.8
        return len(column.spellings) < rows and not is_measured and not TRAITS.equal([column.heading])[0]

    places = [column for column in columns if column.heading in by or is_place(column)]
    return [place for i, place in enumerate(places) if i < _MOST_PLACES or place.heading in by]


def _settle_empty_counts(rows: KeptRows, empty: Bools, names: Names, contests: Ints, vouched: Bools) -> None:
    """An empty count is 0 if its item has counts in the same contest. Any other could be the winner's."""
    if not (empty & rows.kept).any():
        return
    items = combined(contests, names.codes)
    unknown = rows.kept & ~vouched & (np.bincount(items, ~empty)[items] == 0)
    titles = np.zeros_like(unknown)
    for i in np.flatnonzero(unknown).tolist():
        titles[i] = reads_as_a_title(rows.table, i)
        if not titles[i]:
            unknown &= ~titles
            numbers, choices = rows.index[unknown], rows.choices
            raise InputError(
                f"{row_list(numbers)}: {listing([quote(names.spellings[code]) for code in names.codes[unknown]])} has "
                f"no count; fill it in; to leave it out, give --drop-rows {choices.drop_rows.plus(numbers)}; "
                f"to count it as 0, give --keep-rows {choices.keep_rows.plus(numbers)}"
            )
    rows.drop_guessed(titles, "with a title or a footnote")
    if len(zeros := rows.index[empty & rows.kept]):
        rows.notes.append(f"took {count(len(zeros), 'empty count')} as 0 ({row_list(zeros)})")


def _settle(doubts: list[Doubt], read: CountRows, decide: Decide, notes: list[str]) -> None:
    """Work out the answer both ways, for each doubt and for all together. Refuse the file if it differs."""
    if not doubts:
        return
    answer, all_reread = _answer(read, decide), read
    for doubt in doubts:
        if _answer(doubt.reread(read), decide) != answer:
            others = "".join(f". Also, {other.what}" for other in doubts[:_MOST_DOUBTS] if other is not doubt)
            raise InputError(f"{doubt.what}, and that changes the answer; {doubt.cure}{others}")
        all_reread = doubt.reread(all_reread)
    if len(doubts) > 1 and _answer(all_reread, decide) != answer:
        each = ". ".join(f"{doubt.what}; {doubt.cure}" for doubt in doubts)
        raise InputError(f"these doubts together change the answer: {each}")
    notes += [f"{doubt.what}; it is counted, and the winners and the closest margin are the same" for doubt in doubts]


def _answer(read: CountRows, decide: Decide) -> tuple[set[tuple[int, int]], Any]:
    winners, margins = set(), []
    for contest, items, counts in read.tallies():
        if counts.any():
            listed, margin = decide(counts[counts > 0])
            winners |= {(contest, item) for item in items[counts > 0][listed].tolist()}
            margins.append(margin)
    return winners, min(margins, default=None)


def _note_the_method(rows: KeptRows, read: CountRows, item: str | None, tally: str | None, places: list[Names]) -> None:
    if item is None:
        rows.notes.append(f"each row is an item, counted by {tally!r}")
        return
    if read.contests.any():
        return
    items, used = len(pd.unique(read.items[read.kept])), int(read.kept.sum())
    how = f"added up {tally!r}" if tally else "counted the rows"
    rows.notes.append(f"{how} for each {item!r}: {count(items, 'item')} from {count(used, 'row')}")
    if tally and places:
        rows.notes.append(
            f"every {joined([quote(place.heading) for place in places])} is taken together; "
            "for one contest of several, give --where COLUMN=VALUE"
        )
