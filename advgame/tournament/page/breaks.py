"""The report's part on each break: what fell, what was changed, a picture, and the command that replays it."""

from pathlib import Path, PureWindowsPath

import numpy as np

from ...pages.commands import Replayer
from ...pages.moves import before_and_after
from ...pages.page import Block, Chart, Code, Folded, Heading
from ...pages.sheet import Sheet
from ...pages.text_table import TextTable
from ...search.shuffle import transfers_of
from ...search.witness import DamagedWitness, Witness
from ...support.errors import InputError
from ...support.words import as_number, count, isolated, listing, plain
from .. import summary
from ..document import ResultDocument, RoundRow

_MOST_PICTURES = 24  # each takes a third of a second
_MOST_DRAWN_BYTES = 150 * 2**20  # of witnesses, each of which holds its board
_MOST_COMMANDS = 500
_MOST_CHANGES = 6  # rows in one break's table; `replay --csv` writes them all
_MOST_COLUMNS = 6
_MOST_TRANSFERS = 1000  # that are named, to count the distinct ones
_WHOLE = "the witness; --csv FILE after its command writes them all"
_MEANINGS = {
    "from": "the item that loses the votes.",
    "to": "the item that gets them.",
    "votes": "how many.",
    "row": "the changed row, numbered as in your file, or else from 0.",
    "column": "one of its columns.",
    "old": "the value before the move.",
    "new": "the value after it.",
}


def break_blocks(result: ResultDocument, replayer: Replayer | None) -> list[Block]:
    """Starting with each defender's cheapest break. Without a folder's `replayer`, there are no commands."""
    broken = [row for row in result.rounds if row.witness]
    queues = summary.grouped(sorted(broken, key=lambda row: row.budget), lambda row: (row.setting, row.defender))
    turns = [(turn, row) for queue in queues.values() for turn, row in enumerate(queue)]
    shown, folded, drawn_bytes = list[Block](), list[Block](), 0
    for place, (turn, row) in enumerate(sorted(turns, key=lambda pair: (pair[0], pair[1].setting))[:_MOST_COMMANDS]):
        path, title, command = Path(row.witness or ""), _title(result, row), []
        if replayer:
            path = replayer.folder / "witnesses" / PureWindowsPath(path).name
            command = [Code(replayer.command(path, result.settings[row.setting].defenders[row.defender]))]
        # Every adversary has a witness of the same failure on clean data.
        if place >= _MOST_PICTURES or drawn_bytes >= _MOST_DRAWN_BYTES or (turn and not row.budget):
            folded += [title, *command]
            continue
        try:
            shown += [
                Heading(title, 3),
                *_illustrated(row, path, summary.place_of(result, row.setting, with_board=True)),
                *command,
            ]
            drawn_bytes += path.stat().st_size
        except InputError:
            folded.append(f"{title} (its witness is missing or damaged)")
    if len(broken) > _MOST_COMMANDS:
        folded.append(f"The other {len(broken) - _MOST_COMMANDS:,} are in rounds.csv.")
    return [*shown, Folded("More breaks; --plot FILE after a command draws one", folded)] if folded else shown


def _illustrated(row: RoundRow, path: Path, place: str) -> list[Block]:
    witness = Witness.load(path)
    if isinstance(witness, DamagedWitness):
        raise InputError(witness.fault)
    lines = []
    if row.lost:
        fallen = witness.board.clusters - row.survivors
        lines.append(f"Lost: {listing([*row.lost, *[''] * (fallen - len(row.lost))], len(row.lost))}.")
    if row.shuffle:
        lines.append(str(row.shuffle))
    if not row.budget and not witness.board.histogram:
        lines.append(
            "On clean data, no listed centre (◇) of its own is within the tolerance of a lost cluster's (+)."
            if witness.rules.survival == "centre"
            else "On clean data, no group (its mean is ◇) holds a lost cluster (+) together and apart from the rest."
        )

    def draw(sheet: Sheet) -> None:
        before_and_after(witness, np.array(row.centres) if row.centres else None, sheet)
        sheet.title(place)

    chart = Chart(f"break-{path.stem}", draw, "The board before and after the move")
    return [*lines, chart, _votes(witness) if witness.board.histogram else _rows(witness)]


def _votes(witness: Witness) -> TextTable:
    transfers = transfers_of(witness.board, witness.move, _MOST_TRANSFERS)
    rows = [
        [plain(t.source or "(added)", 200), plain(t.destination or "(removed)", 200), f"{t.count:,}"]
        for t in transfers[:_MOST_CHANGES]
    ]
    total = len(transfers) if len(transfers) < _MOST_TRANSFERS else len(witness.move.counts)
    return TextTable(["from", "to", "votes"], rows, _MEANINGS, total - len(rows), _WHOLE)


def _rows(witness: Witness) -> TextTable:
    board, move = witness.board, witness.move
    names = list(board.columns or [f"x{j + 1}" for j in range(board.points.shape[1])])[:_MOST_COLUMNS]
    shown, lines = np.argsort(-move.counts, kind="stable")[:_MOST_CHANGES], []
    for i in shown.tolist():
        row = None if move.rows is None else int(move.rows[i])
        label = "added" if row is None else str(row if board.row_numbers is None else board.row_numbers[row])
        if row is not None and board.labels[row] >= 0:
            label += f", of cluster {isolated(board.name(int(board.labels[row])), 200)}"
        label += f" ({count(move.counts[i], 'point')})" * int(move.counts[i] > 1)
        for j, name in enumerate(names):
            old = "" if row is None else as_number(board.points[row, j])
            new = "" if move.points is None else as_number(move.points[i, j])
            lines.append([label * (j == 0), plain(name, 200), old, new])
    return TextTable(["row", "column", "old", "new"], lines, _MEANINGS, len(move.counts) - len(shown), _WHOLE)


def _title(result: ResultDocument, row: RoundRow) -> str:
    place, clusters = summary.place_of(result, row.setting), result.settings[row.setting].clusters
    left = f"{row.survivors} of {count(clusters, 'cluster')}"
    if row.budget:
        bound = "exact" if row.exact else "cut short" if row.cut_short else "an upper bound"
        title = f"{row.adversary} leaves {row.defender} {left} with {count(row.spent, 'point')} ({bound})"
    else:
        title = f"{row.defender} keeps {left} on clean data"
    trial = f", trial {row.trial}" if result.trials > 1 else ""
    return plain(f"{place}: {title}{trial}" if place else f"{title}{trial}")
