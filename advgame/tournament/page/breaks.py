"""The report's part on each break: what fell, what was changed, a picture, and the command that replays it."""

from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

import numpy as np

from ...pages.commands import Replayer
from ...pages.gallery import Gallery
from ...pages.moves import before_and_after
from ...pages.text_table import TextTable
from ...search.shuffle import transfers_of
from ...search.witness import DamagedWitness, Witness
from ...support.errors import InputError
from ...support.words import count, listing, plain
from .. import summary
from ..result import Result, RoundRow

_MOST_PICTURES = 24  # each takes a third of a second
_MOST_DRAWN_BYTES = 150 * 2**20  # of witnesses, each of which holds its board
_MOST_COMMANDS = 500
_MOST_CHANGES = 12  # rows in one break's table; `replay --csv` writes them all
_MOST_COLUMNS = 12
_MOST_TRANSFERS = 1000  # that are named, to count the distinct ones


@dataclass
class Entry:
    title: str
    command: str
    lines: list[str] = field(default_factory=list)
    figure: dict[str, str] | None = None
    table: TextTable | None = None


def entries(result: Result, gallery: Gallery, replayer: Replayer) -> tuple[list[Entry], int]:
    """Starting with each defender's cheapest break; and how many more there are."""
    broken = [row for row in result.rounds if row.witness]
    queues = summary.grouped(sorted(broken, key=lambda row: row.budget), lambda row: (row.setting, row.defender))
    turns = [(turn, row) for queue in queues.values() for turn, row in enumerate(queue)]
    found: list[Entry] = []
    drawn_bytes = 0
    for turn, row in sorted(turns, key=lambda pair: (pair[0], pair[1].setting))[:_MOST_COMMANDS]:
        path = replayer.folder / "witnesses" / PureWindowsPath(row.witness or "").name
        entry = Entry(_title(result, row), replayer.command(path, result.settings[row.setting].defenders[row.defender]))
        # Every adversary has a witness of the same failure on clean data.
        if len(found) < _MOST_PICTURES and drawn_bytes < _MOST_DRAWN_BYTES and (row.budget or not turn):
            try:
                _illustrate(entry, row, path, gallery)
                drawn_bytes += path.stat().st_size
            except InputError:
                entry.title += " (its witness is missing or damaged)"
        found.append(entry)
    return found, len(broken) - len(found)


def _illustrate(entry: Entry, row: RoundRow, path: Path, gallery: Gallery) -> None:
    witness = Witness.load(path)
    if isinstance(witness, DamagedWitness):
        raise InputError(witness.fault)
    listed = np.array(row.centres) if row.centres else None
    entry.figure = gallery.add_figure(f"break-{path.stem}", before_and_after(witness, listed))
    entry.table = _votes(witness) if witness.board.histogram else _rows(witness)
    if row.lost:
        fallen = witness.board.clusters - row.survivors
        entry.lines.append(f"Lost: {listing([*row.lost, *[''] * (fallen - len(row.lost))], len(row.lost))}.")
    if row.shuffle:
        entry.lines.append(str(row.shuffle))
    if not row.budget and not witness.board.histogram:
        entry.lines.append(
            "On clean data, no listed centre (◇) of its own is within the tolerance of a lost cluster's (+)."
            if witness.rules.survival == "centre"
            else "On clean data, no group (its mean is ◇) holds a lost cluster (+) together and apart from the rest."
        )


def _votes(witness: Witness) -> TextTable:
    transfers = transfers_of(witness.board, witness.move, _MOST_TRANSFERS)
    rows = [
        [plain(t.source or "(added)", 200), plain(t.destination or "(removed)", 200), f"{t.count:,}"]
        for t in transfers[:_MOST_CHANGES]
    ]
    total = len(transfers) if len(transfers) < _MOST_TRANSFERS else len(witness.move.counts)
    return TextTable(["from", "to", "votes"], rows, total - len(rows))


def _rows(witness: Witness) -> TextTable:
    """Each changed row with its old and new values. Rows are numbered as in the user's file, or else from 0."""
    board, move = witness.board, witness.move
    names = list(board.columns or [f"x{j + 1}" for j in range(board.points.shape[1])])[:_MOST_COLUMNS]
    shown, rows = np.argsort(-move.counts, kind="stable")[:_MOST_CHANGES], []
    for i in shown.tolist():
        row = None if move.rows is None else int(move.rows[i])
        states = [] if row is None else [board.points[row]]
        states += [] if move.points is None else [move.points[i]]
        cells = [" → ".join(f"{state[j]:.4g}" for state in states) for j in range(len(names))]
        number = "(added)" if row is None else str(row if board.row_numbers is None else board.row_numbers[row])
        cluster = "" if row is None or board.labels[row] < 0 else plain(board.name(int(board.labels[row])), 200)
        rows.append([number, cluster, f"{move.counts[i]:,}", *cells])
    return TextTable(["row", "cluster", "points", *names], rows, len(move.counts) - len(rows))


def _title(result: Result, row: RoundRow) -> str:
    place, clusters = summary.place_of(result, row.setting), result.settings[row.setting].clusters
    left = f"{row.survivors} of {count(clusters, 'cluster')}"
    if row.budget:
        bound = "exact" if row.exact else "cut short" if row.cut_short else "an upper bound"
        title = f"{row.adversary} leaves {row.defender} {left} with {count(row.spent, 'point')} ({bound})"
    else:
        title = f"{row.defender} keeps {left} on clean data"
    trial = f", trial {row.trial}" if result.trials > 1 else ""
    return plain(f"{place}: {title}{trial}" if place else f"{title}{trial}")
