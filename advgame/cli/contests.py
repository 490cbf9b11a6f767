"""What `margins` does."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from ..game.board import Board
from ..jobs.store import open_store
from ..margin.document import MarginsDocument, closest_in_words, in_votes
from ..margin.job import margins
from ..pages.text_table import MOST_ROWS, frame_table
from ..reading.items import Items
from ..scenario.files import named_columns, open_table
from ..scenario.schema import Data
from ..search.breaks import Break, breaking_budget
from ..search.witness import Witness
from ..support.errors import InputError, located, whole
from ..support.files import write_bytes, write_frame
from ..support.seeds import digest
from ..support.words import isolated, plain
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
    single = [f"{isolated(name)}: {note}" for name, _, notes in contests for note in notes]
    notes = [*reader.notes, *single[:_MOST_NOTES]]
    if len(single) > _MOST_NOTES:
        notes.append(f"and {len(single) - _MOST_NOTES:,} more notes; --where shows those of one contest")
    for note in notes:
        say(f"{place}: {note}")
    assert closest.witness and closest.shuffle
    answer, move = closest_in_words(closest.witness, closest.shuffle, table["contest"].iloc[0] if by else None)
    threat, ties = closest.witness.rules.threat, closest.witness.rules.ties
    listed = table if given["out"] or given["json"] else table.iloc[:MOST_ROWS]
    rows = listed.astype(object).where(listed.notna(), None).to_dict("records")
    document = MarginsDocument(
        margins=rows, answer=answer, move=move, data=place, threat=threat, ties=ties, notes=notes
    )
    if given["out"]:
        _store(table, document, closest.witness, given["out"], given["overwrite"])
    if given["json"]:
        print(msgspec.json.encode(document).decode())
        return
    print_table(frame_table(table, MOST_ROWS, missing="impossible"))
    print(*map(plain, filter(None, [document.about, answer, move])), sep="\n")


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
        shuffle = in_votes(found.shuffle, board.names)
        leaves, enters = ("; ".join(names) for names in (shuffle.leaves, shuffle.enters))
        rows.append((name, board.total, found.budget, leaves, enters, found.shuffle.on_tie))
    if not rows:
        raise InputError("no contest has any votes")
    table = pd.DataFrame(rows, columns=["contest", "votes", "margin", "leaves", "enters", "on_tie"])
    table = table.sort_values("margin", kind="stable")
    return table, breaks[table.index[0]]


def _store(table: pd.DataFrame, document: MarginsDocument, closest: Witness, out: Path, overwrite: bool) -> None:
    from ..margin.page import write_margins

    identity = digest(pd.util.hash_pandas_object(table, index=False).to_numpy().view(np.int64), document.answer)
    with open_store(out, identity, overwrite, "margins"):
        write_frame(out / "margins.csv", table)
        write_bytes(out / "margins.json", msgspec.json.encode(document) + b"\n")
        closest.save(out / "witnesses" / "closest.json")
        write_margins(document, out)
    say(f"wrote margins.csv, the closest's witness and the chart to {out}; open {out / 'report.html'}")
