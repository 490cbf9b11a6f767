"""What `margins` does."""

from dataclasses import replace
from json import dumps
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..game.board import Board
from ..report.text_table import MOST_ROWS, frame_table
from ..scenario.files import named_columns, open_table
from ..scenario.schema import Data
from ..search.breaks import Break, breaking_budget
from ..search.margins import margins
from ..support.documents import FORMAT
from ..support.errors import InputError, located, whole
from ..support.files import write_frame
from ..support.seeds import digest
from ..support.words import plain
from ..tables.items import Items
from ..tournament.store import open_store
from .given import Given
from .output import print_table, say

_MOST_NOTES = 20  # about single contests


def show_margins(given: Given) -> None:
    rules, seats = given.those_set("threat", "ties"), whole("--clusters", given["clusters"], 1)
    reader, place = open_table(Data(**given.table()), Path(), *(given["by"] or "").split(","))
    with located(place):
        if by := named_columns(given["by"], reader):
            contests = list(reader.contests(by, given["count"], given["item"]))
            table, closest = _contests(contests, seats, rules)
        else:
            items = reader.read(None, None, given["count"], given["item"])
            if not isinstance(items, Items):
                raise InputError("margins are for counts; give --count COLUMN, or --item COLUMN to count rows")
            board = _board(items, seats)
            table = margins(board, **rules).sort_values("count", ascending=False, kind="stable")
            contests, closest = [], breaking_budget(board, "top-k", "histogram-cut", **rules)
    warnings = [
        f"{name}: {note}"
        for name, _, notes in contests
        for note in notes
        if not note.startswith(("added up", "counted", "an item's"))
    ]
    for note in [*reader.notes, *warnings[:_MOST_NOTES]]:
        say(f"{place}: {note}")
    if len(warnings) > _MOST_NOTES:
        say(f"{place}: and {len(warnings) - _MOST_NOTES:,} more notes; --where shows those of one contest")
    if given["out"]:
        _store(table, closest, given["out"], given["overwrite"])
    if given["json"]:
        rows = table.astype(object).where(table.notna(), None).to_dict("records")
        print(dumps({"format": FORMAT, "kind": "margins", "margins": rows, "answer": closest.summary}))
        return
    print_table(frame_table(table, MOST_ROWS, missing="impossible"))
    print(
        plain(
            f"The closest is {table['contest'].iloc[0]}."
            if by
            else "A listed item's margin pushes it off the list, and another's gets it on. Each is exact."
        )
    )
    print(*map(plain, str(closest).splitlines()), sep="\n")


def _board(items: Items, seats: int) -> Board:
    return replace(Board.from_counts(items.counts, seats), names=items.names)


def _contests(
    contests: list[tuple[str, Items, list[str]]], seats: int, rules: dict[str, Any]
) -> tuple[pd.DataFrame, Break]:
    """The cheapest way to change each contest's list, closest first; and the closest's whole answer."""
    rows, breaks = [], []
    for name, items, notes in contests:
        if not items.counts.any():
            notes.append("warning: it has no votes, so it is left out")
            continue
        board = _board(items, min(seats, int(np.count_nonzero(items.counts))))
        breaks.append(found := breaking_budget(board, "top-k", "histogram-cut", list_size=seats, **rules))
        assert found.shuffle
        leaves, enters = ("; ".join(names) for names in (found.shuffle.leaves, found.shuffle.enters))
        rows.append((name, board.total, found.budget, leaves, enters, found.shuffle.on_tie))
    if not rows:
        raise InputError("no contest has any votes")
    table = pd.DataFrame(rows, columns=["contest", "votes", "margin", "leaves", "enters", "on_tie"])
    table = table.sort_values("margin", kind="stable")
    return table, breaks[table.index[0]]


def _store(table: pd.DataFrame, closest: Break, out: Path, overwrite: bool) -> None:
    from ..report.margin_page import write_margins

    assert closest.witness
    identity = digest(pd.util.hash_pandas_object(table, index=False).to_numpy().view(np.int64), closest.summary)
    with open_store(out, identity, overwrite, "margins"):
        write_frame(out / "margins.csv", table)
        closest.witness.save(out / "witnesses" / "closest.json")
        write_margins(table, closest, out)
    say(f"wrote margins.csv, the closest's witness and the chart to {out}; open {out / 'report.html'}")
