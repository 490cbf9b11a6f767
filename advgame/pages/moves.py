"""A board before and after a move."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..game.board import Board, WideBoard
from ..game.move import untouched
from ..search.witness import Witness
from ..support.arrays import Floats, Ints
from ..support.words import VERBS, count
from .bars import draw_bars
from .picture import Panel, Picture, drawn_rows
from .sheet import Sheet
from .style import short

_FEWEST_MOVED = 200  # are drawn, however small their share


def before_and_after(witness: Witness, listed: Floats | None, sheet: Sheet) -> None:
    """The moved points are marked, and so are the `listed` centres. Rows are coloured by the truth."""
    board, survive = witness.board, f"{witness.survivors} of {witness.board.clusters} survive"
    titles = "The truth", f"The defender's answer, with no attack: {survive}"
    if witness.move.cost:
        changed = count(witness.move.cost, "row" if board.codec else "point")
        titles = "Before", f"After {changed} {VERBS[witness.rules.threat]}: {survive}"
    if not board.histogram:
        _picture(witness, listed, titles).draw(sheet)
        return
    before, after = sheet.panels(2, 2, 3.8, sharey=True)
    draw_bars(before, after, witness, listed)
    before.set_title(titles[0])
    after.set_title(sheet.wrapped(titles[1], 0.45))
    sheet.legend()


def _picture(witness: Witness, listed: Floats | None, titles: tuple[str, str]) -> Picture:
    board, move, rng = witness.board, witness.move, np.random.default_rng(0)
    present = np.flatnonzero(board.counts)
    rows = present[drawn_rows(len(present))]
    project, names, on_a_line = _projection(board, rows)

    def places(points: Floats | None) -> Any:
        spots = np.empty((0, 2)) if points is None or not len(points) else project(points)
        spots[:, 1] += rng.uniform(-1, 1, len(spots)) * on_a_line
        return spots

    clean, left = places(board.points[rows]), untouched(board, move)[rows] > 0
    # Moved points are sampled like the rest, so that they look their true share.
    entries = drawn_rows(len(move.counts), max(len(move.counts) * len(rows) // len(present), _FEWEST_MOVED))
    taken = places(None if move.rows is None else board.points[move.rows[entries]])
    placed = places(None if move.points is None else move.points[entries])
    sample = f" ({len(rows):,} of {len(present):,} rows drawn)" * (len(rows) < len(present))
    return Picture(
        Panel(titles[0], clean, board.labels[rows].tolist(), taken, "taken"),
        Panel(titles[1], clean[left], board.labels[rows][left].tolist(), placed, "placed"),
        [board.name(k) for k in range(board.clusters)],
        [],
        (names[0] + sample, names[1]),
        places(None if listed is None else board.centres),
        places(listed),
    )


def _projection(board: Board, rows: Ints) -> tuple[Callable[[Floats], Floats], list[str], bool]:
    """A map onto two axes, their names, and whether the data is really on a line. Categories are not drawn."""
    columns = list(range(board.points.shape[1]))
    if board.codec:
        columns = [j for j, column in enumerate(board.codec.columns) if column.levels is None] or columns
    d = len(columns)
    if d <= 2:
        names = [short(board.columns[j] if board.columns else f"x{j + 1}") for j in columns]
        return (
            (lambda points: np.pad(points[:, columns], ((0, 0), (0, 2 - d)))),
            [*names, "(spread out to be seen)"],
            d == 1,
        )
    sample = board.points[rows][:, columns]
    spread = (
        0.0
        if isinstance(board, WideBoard)
        else np.sqrt(np.einsum("kjj->j", board.covariances)[columns] / board.clusters)
    )
    spread = np.maximum(spread, np.maximum(sample.std(axis=0) / 10, 1e-100))  # or one column would take both axes
    mean = sample.mean(axis=0)
    scaled = (sample - mean) / spread
    axes = np.linalg.eigh(scaled.T @ scaled)[1][:, :-3:-1]
    names = [f"principal axis {j} of {d}" for j in (1, 2)]
    return (lambda points: ((points[:, columns] - mean) / spread).clip(-1e150, 1e150) @ axes), names, False
