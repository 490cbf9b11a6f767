"""The margins of a count file: of each item in one contest, or of each of many contests."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..game.board import Board
from ..game.exact.closed_forms import item_margins
from ..game.rules import Rules
from ..reading.items import Items
from ..scenario.files import named_columns, open_table
from ..scenario.schema import Data
from ..search.breaks import Break, breaking_budget
from ..search.witness import Witness
from ..support.arrays import Bools, Floats
from ..support.errors import InputError, located
from ..support.words import count, listing
from .document import MarginsDocument, closest_in_words, in_votes
from .job import margins


class FileMargins(NamedTuple):
    table: pd.DataFrame
    document: MarginsDocument
    closest: Witness


def margins_of_file(
    data: Data, by: str | None, seats: int, rules: dict[str, Any], most_rows: int | None
) -> FileMargins:
    """`by` names the columns that tell contests apart. The document lists the table's first `most_rows`, or all."""
    reader, place = open_table(data, Path(), *(by or "").split(","))
    decide, notes, closest_contests = partial(_winners_and_margin, seats, rules), reader.notes, []
    with located(place):
        if keys := named_columns(by, reader):
            table, closest = _contests(reader.contests(keys, data.count, data.item, decide), seats, rules, notes)
            closest_contests = table["contest"][table["margin"] == closest.budget].tolist()
        else:
            items = reader.read(None, None, data.count, data.item, decide)
            if not isinstance(items, Items):
                raise InputError("margins are for counts; give --count COLUMN, or --item COLUMN to count rows")
            board = _board(items, seats)
            table = margins(board, **rules).sort_values("count", ascending=False, kind="stable")
            closest = breaking_budget(board, "top-k", "histogram-cut", **rules)
    assert closest.witness and closest.shuffle
    answer, move = closest_in_words(closest.witness, closest.shuffle, *closest_contests)
    threat, ties = closest.witness.rules.threat, closest.witness.rules.ties
    listed = table.iloc[:most_rows]
    rows = listed.astype(object).where(listed.notna(), None).to_dict("records")
    document = MarginsDocument(
        margins=rows, answer=answer, move=move, data=place, threat=threat, ties=ties, notes=notes
    )
    return FileMargins(table, document, closest.witness)


def _winners_and_margin(seats: int, rules: dict[str, Any], counts: Floats) -> tuple[Bools, int]:
    listed, found = item_margins(counts.astype(np.int64), Rules(list_size=min(seats, len(counts)), **rules))
    return listed, int(found[listed].min())


def _board(items: Items, seats: int) -> Board:
    return replace(Board.from_counts(items.counts, seats), names=items.names)


def _contests(contests: list[Items], seats: int, rules: dict[str, Any], notes: list[str]) -> tuple[pd.DataFrame, Break]:
    """The cheapest way to change each contest's list, closest first; and the closest's whole answer."""
    rows, breaks = [], []
    if empty := [items.contest for items in contests if not items.counts.any()]:
        notes.append(f"left out {count(len(empty), 'contest')} with no votes: {listing(empty)}")
    for items in (items for items in contests if items.counts.any()):
        board = _board(items, min(seats, int(np.count_nonzero(items.counts))))
        breaks.append(found := breaking_budget(board, "top-k", "histogram-cut", list_size=seats, **rules))
        assert found.shuffle
        shuffle = in_votes(found.shuffle, board.names)
        leaves, enters = ("; ".join(names) for names in (shuffle.leaves, shuffle.enters))
        rows.append((items.contest, board.total, found.budget, leaves, enters, found.shuffle.on_tie))
    if not rows:
        raise InputError("no contest has any votes")
    table = pd.DataFrame(rows, columns=["contest", "votes", "margin", "leaves", "enters", "on_tie"])
    table = table.sort_values("margin", kind="stable")
    return table, breaks[table.index[0]]
