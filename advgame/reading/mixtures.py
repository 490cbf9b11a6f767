"""What a count file's reader may have put together wrongly: contests, repeated rows, and two items of one name."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..support.arrays import Bools, Ints
from ..support.words import listing, pasteable, quote
from .count_rows import CountRows, Doubt, Names, combined, last_rows
from .identifiers import CALENDAR
from .numbers import looks_numeric
from .rows import KeptRows
from .table import row_list
from .vocabulary import CONTESTS, DISTRICTS

_OWN_VOTES = 0.7  # of a contest's votes go to items that stand in no other; the rest are write-ins and the like
_MOST_CORRECTIONS = 2  # rows that repeat another with a new count; a file with more is a log of amounts
_FEW = 1 / 3  # of the rows or items; if more repeat, that is how the file is made


def _repeats(codes: Ints, kept: Bools) -> Bools:
    """The kept rows whose code an earlier kept row has."""
    repeats = kept.copy()
    repeats[np.flatnonzero(kept)[np.unique(codes[kept], return_index=True)[1]]] = False
    return repeats


def pooled_contests(read: CountRows, places: list[Names], by: list[str]) -> Iterator[Doubt]:
    """A column that is named like a contest, or whose values each have items of their own."""
    kept = read.kept
    contests, counts = read.contests[kept], read.counts[kept]
    items = combined(contests, read.items[kept])
    for place in (place for place in places if place.heading not in by):
        codes = place.codes[kept]
        parts = combined(contests, codes)
        ends = last_rows(parts)
        is_part = np.array([bool(name) for name in place.spellings])[codes[ends]]
        if not CONTESTS.equal([place.heading])[0]:
            pairs = last_rows(combined(parts, items))
            is_own = np.bincount(items[pairs])[items] == 1
            mostly_own = np.bincount(contests, counts * is_own) >= _OWN_VOTES * np.bincount(contests, counts)
            is_part &= (np.bincount(parts[pairs], is_own[pairs]) > 1) & mostly_own[contests[ends]]
            is_part &= DISTRICTS.inside([place.heading])[0] or _laid_out_as_contests(place, parts, items)
        if np.bincount(contests[ends], is_part).max() > 1:
            yield _split(place, [place.spellings[code] for code in np.unique(codes[ends][is_part])], by)


def _laid_out_as_contests(place: Names, parts: Ints, items: Ints) -> bool:
    """A file of contests names them and keeps each one's rows together. A list of countries mixes its regions."""
    if looks_numeric(place.spellings[-1]) and not CALENDAR.fullmatch(place.heading):
        return False
    runs = np.count_nonzero(np.diff(parts)) + 1
    if items.max() + 1 == len(items):
        return bool(runs == parts.max() + 1)
    return bool(2 * runs <= len(items))  # each precinct may list every contest in turn


def _split(place: Names, values: list[str], by: list[str]) -> Doubt:
    one, each = pasteable(f"{place.heading}={values[0]}"), pasteable(",".join([*by, place.heading]))
    return Doubt(
        f"the column {quote(place.heading)} may hold separate contests, {listing([quote(own) for own in values])}",
        f"for one of them, give --where {one}; for the margin of each, give --by {each}; "
        "to rank them together, give --add-up",
        lambda read: replace(read, contests=combined(read.contests, place.codes)),
    )


def repeated_rows(read: CountRows, rows: KeptRows, item: Names, others: list[Names], vouched: Bools) -> Iterator[Doubt]:
    """Rows that only their counts tell from earlier ones, and then items of one name that other columns tell apart."""
    keys = combined(read.contests, read.items, *(column.codes for column in others))
    repeats = _repeats(keys, read.kept)
    copies = _repeats(combined(keys, np.unique(read.counts, return_inverse=True)[1]), read.kept)
    repeated, total = repeats.sum(), read.kept.sum()
    is_pasted_twice = copies.sum() == repeated and 2 * repeated <= total
    is_a_slip = repeated <= _FEW * total and (repeated <= _MOST_CORRECTIONS or 2 * copies.sum() >= repeated)
    doubtful = repeats & ~vouched & (read.counts > 0)
    if doubtful.any() and (is_pasted_twice or is_a_slip):
        numbers = rows.index[doubtful]
        yield Doubt(
            f"{_named(item, doubtful)} ({row_list(numbers)}) may repeat an earlier row by accident",
            f"to leave it out, give --drop-rows {rows.choices.drop_rows.plus(numbers)}; to count both, give --add-up"
            + _if_spelt_apart(rows, item),
            lambda read: read.without(doubtful),
        )
    yield from _namesakes(read, rows, item, others, read.kept & ~repeats, vouched)


def _namesakes(
    read: CountRows, rows: KeptRows, item: Names, others: list[Names], distinct: Bools, vouched: Bools
) -> Iterator[Doubt]:
    """Where nearly every item of a contest has one row, two rows of one name may be two things."""
    items = combined(read.contests, read.items)
    later = _repeats(items, distinct)
    first = distinct & ~later
    repeated = np.bincount(read.contests, first & np.isin(items, items[later]))
    doubtful = later & ~vouched & (repeated <= _FEW * np.bincount(read.contests, first))[read.contests]
    if not doubtful.any():
        return

    def merit(column: Names) -> tuple[bool, bool, int]:
        still_alike = int(_repeats(combined(items, column.codes), distinct)[doubtful].sum())
        return still_alike < doubtful.sum(), not looks_numeric(column.spellings[0]), -still_alike

    both = pasteable(f"{item.heading},{max(others, key=merit).heading}")
    apart = np.where(doubtful, read.items.max() + np.cumsum(doubtful), read.items)
    yield Doubt(
        f"{_named(item, doubtful)} ({row_list(rows.index[doubtful])}) may be another item with an earlier one's name",
        f"to tell them apart, give --item {both}; to take them as one, give --add-up",
        lambda read: replace(read, items=apart),
    )


def _if_spelt_apart(rows: KeptRows, item: Names) -> str:
    has_merged_names = rows.table.frame[item.heading].nunique() > len(item.spellings)
    return "; to keep different spellings apart, give --exact-labels" if has_merged_names else ""


def _named(item: Names, rows: Bools) -> str:
    return listing([quote(item.spellings[code]) for code in np.unique(item.codes[rows])])
