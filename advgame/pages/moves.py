"""A board before and after a move."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..game.board import Board, WideBoard
from ..game.move import untouched
from ..search.witness import Witness
from ..support.arrays import Floats, Ints
from ..support.words import VERBS, count, shortened
from .bars import draw_bars
from .fonts import lend_fonts
from .style import COLOURS, GREY, MARKERS, MOVED, canvas, short, styled

_MOST_POINTS = 3000  # more only blacken the picture
_FEWEST_MOVED = 200  # are drawn, however small their share
_MOST_NAMED = 10  # groups in the legend
_RASTERISED = 1200  # dots, past which an SVG grows larger than a picture of it
_NEAR = 1.0  # spans of the clean data; a point farther off would shrink the clusters to a dot
_CLUSTER_COLOURS = COLOURS[:5]


def before_and_after(witness: Witness, listed: Floats | None = None) -> Figure:
    """The moved points are marked, and so are the `listed` centres. Rows are coloured by the truth."""
    board = witness.board
    with styled():
        figure = canvas(9, 4.2)
        before, after = figure.subplots(1, 2, sharex=True, sharey=True)
        if board.histogram:
            draw_bars(before, after, witness, listed)
        else:
            _Scatter(before, after, witness).draw(listed)
        survive = f"{witness.survivors} of {board.clusters} survive"
        if witness.move.cost:
            before.set_title("Before")
            changed = count(witness.move.cost, "row" if board.codec else "point")
            after.set_title(f"After {changed} {VERBS[witness.rules.threat]}: {survive}")
        else:
            before.set_title("The truth")
            after.set_title(f"The defender's answer, with no attack: {survive}")
        # Each label opens with a space, or Matplotlib would hide a user's name that opens with an underscore.
        entries = {
            label: handle for axes in (before, after) for handle, label in zip(*axes.get_legend_handles_labels())
        }
        figure.legend(entries.values(), [label[1:] for label in entries], loc="outside lower center", ncols=5)
        lend_fonts(figure)  # a caller may save it without us
        return figure


class _Scatter:
    def __init__(self, before: Axes, after: Axes, witness: Witness) -> None:
        self.before, self.after, self.board, self.move = before, after, witness.board, witness.move
        self.rng, self.present = np.random.default_rng(0), np.flatnonzero(self.board.counts)
        self.rows = self.present
        if len(self.rows) > _MOST_POINTS:
            self.rows = np.sort(self.rng.choice(self.present, _MOST_POINTS, replace=False))
        self.project, self.axis_names, on_a_line = _projection(self.board, self.rows)
        self.jitter = 1.0 if on_a_line else 0.0
        self.lift = np.column_stack([np.zeros(len(self.board.counts)), self._heights(len(self.board.counts))])
        self.clean = self._place(self.rows)

    def _heights(self, n: int) -> Floats:
        return self.rng.uniform(-1, 1, n) * self.jitter

    def _place(self, rows: Ints) -> Floats:
        return self.project(self.board.points[rows]) + self.lift[rows]

    def draw(self, listed: Floats | None) -> None:
        board, move = self.board, self.move
        names = shortened([board.name(k) for k in range(board.clusters)], 50)
        left = untouched(board, move)[self.rows] > 0
        self._groups(self.before, self.clean, board.labels[self.rows], names)
        self._groups(self.after, self.clean[left], board.labels[self.rows][left], names)
        # Moved points are sampled like the rest, so that they look their true share, but a few are always drawn.
        drawn = max(len(move.counts) * len(self.rows) // len(self.present), _FEWEST_MOVED)
        entries = self.rng.permutation(len(move.counts))[:drawn]
        if move.rows is not None and len(entries):
            _dots(
                self.before, self._place(move.rows[entries]), s=34, facecolors="none", edgecolors=MOVED, label=" taken"
            )
        placed = self.project(move.points[entries]) if move.points is not None and len(entries) else self.clean[:0]
        placed[:, 1] += self._heights(len(placed))
        centres = self.clean[:0] if listed is None or not len(listed) else self.project(listed)
        window = self._window(np.vstack([placed, centres]))
        self._mark(placed, window, label=" placed", s=60, marker="x", color=MOVED, linewidths=2)
        self._mark(centres, window, label=" listed centre", s=90, marker="D", facecolors="none", edgecolors="black")
        for axes in (self.before, self.after):
            if listed is not None:
                _dots(axes, self.project(board.centres), s=70, marker="+", color="black", label=" true centre")
            axes.set_xlabel(self.axis_names[0])
            axes.margins(0.08)
        self.before.set_ylabel(self.axis_names[1])
        if self.jitter:
            self.before.set_yticks([])
        if len(self.rows) < len(self.present):
            self.before.set_xlabel(f"{self.axis_names[0]} ({len(self.rows):,} of {len(self.present):,} rows drawn)")

    def _groups(self, axes: Axes, places: Floats, groups: Ints, names: Sequence[str]) -> None:
        colours = len(_CLUSTER_COLOURS)
        for k in np.unique(groups).tolist():
            _dots(
                axes,
                places[groups == k],
                s=12,
                alpha=0.6,
                linewidths=0,
                color=GREY if k < 0 else _CLUSTER_COLOURS[k % colours],
                marker=MARKERS[max(k, 0) // colours % len(MARKERS)],
                rasterized=len(self.rows) > _RASTERISED,
                label=" " + short("background" if k < 0 else names[k], 22) if k < _MOST_NAMED else None,
            )

    def _window(self, others: Floats) -> tuple[Floats, Floats]:
        """The corners of a box a little larger than the clean data and whatever lies near it."""
        low, high = self.clean.min(axis=0), self.clean.max(axis=0)
        span = np.where(high > low, high - low, np.maximum(np.abs(high), 1.0))
        near = others[(others == others.clip(low - _NEAR * span, high + _NEAR * span)).all(axis=1)]
        shown = np.vstack([self.clean, near])
        return shown.min(axis=0) - 0.2 * span, shown.max(axis=0) + 0.2 * span

    def _mark(self, points: Floats, window: tuple[Floats, Floats], **look: Any) -> None:
        if not len(points):
            return
        near = points.clip(*window)
        _dots(self.after, near, **look)
        for spot in np.unique(near[(near != points).any(axis=1)], axis=0)[:1]:
            self.after.annotate("far off", spot, (0, 8), textcoords="offset points", ha="center", fontsize=8)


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


def _dots(axes: Axes, points: Floats, **look: Any) -> None:
    axes.scatter(points[:, 0], points[:, 1], **look)
