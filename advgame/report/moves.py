"""A board before and after a move."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..game.board import Board, item_name
from ..game.move import apply, untouched
from ..game.overpower import largest
from ..search.witness import Witness
from ..support.arrays import Floats, find_rows
from ..support.words import count
from .style import COLOURS, GREY, MARKERS, MOVED, canvas, short, styled

_MOST_POINTS = 3000
_FEWEST_MOVED = 200
_MOST_BARS = 16
_CLUSTER_COLOURS = COLOURS[:5]


def before_and_after(witness: Witness, listed: Floats | None = None) -> Figure:
    """The moved points are marked, and so are the `listed` centres if they are given."""
    with styled():
        figure = canvas(9, 4)
        before, after = figure.subplots(1, 2, sharey=witness.board.histogram or witness.board.points.shape[1] == 1)
        (_bars if witness.board.histogram else _scatter)(before, after, witness, listed)
        before.set_title("Before")
        verb = {"replace": "replaced", "add": "added", "remove": "removed"}[witness.rules.threat]
        after.set_title(
            f"After {count(witness.move.cost, 'point')} {verb}: {witness.survivors} of {witness.board.clusters} survive"
        )
        entries = {
            label: handle for axes in (before, after) for handle, label in zip(*axes.get_legend_handles_labels())
        }
        figure.legend(entries.values(), [label[1:] for label in entries], loc="outside lower center", ncols=4)
        return figure


def _bars(before: Axes, after: Axes, witness: Witness, listed: Floats | None) -> None:
    board, move = witness.board, witness.move
    data = apply(board, move)
    touched = [board.points[move.rows, 0]] if move.rows is not None else []
    touched += [move.points[:, 0]] if move.points is not None else []
    wanted = np.concatenate(
        [*(part[: _MOST_BARS // 2] for part in touched), board.points[largest(board.counts, _MOST_BARS), 0]]
    )
    places = np.array(list(dict.fromkeys(wanted.tolist()))[:_MOST_BARS])
    old_rows, new_rows = find_rows(board.points, places[:, None]), find_rows(data.points, places[:, None])
    old, new = (np.where(old_rows >= 0, board.counts[old_rows], 0), np.where(new_rows >= 0, data.counts[new_rows], 0))
    order = np.argsort(-old, kind="stable")
    places, old, new, true = (
        places[order],
        old[order],
        new[order],
        ((old_rows >= 0) & (board.labels[old_rows] >= 0))[order],
    )
    x, kept = np.arange(len(places)), np.minimum(old, new)
    for axes, heights in ((before, old), (after, kept)):
        for mask, tint, label in ((true, COLOURS[0], " true cluster"), (~true, GREY, " other item")):
            if heights[mask].any():
                axes.bar(x[mask], heights[mask], color=tint, label=label)
        axes.set_xticks(x, [short(item_name(board, place), 14) for place in places], rotation=45, ha="right")
        axes.set_xlim(-0.7, len(x) - 0.3)
    if (old > kept).any():
        after.bar(
            x[old > kept],
            (old - kept)[old > kept],
            bottom=kept[old > kept],
            fill=False,
            edgecolor=MOVED,
            linestyle="--",
            label=" taken",
        )
    if (new > kept).any():
        after.bar(
            x[new > kept],
            (new - kept)[new > kept],
            bottom=kept[new > kept],
            color=MOVED,
            edgecolor=MOVED,
            label=" placed",
        )
    for i in np.flatnonzero(old != new):
        after.annotate(
            f"{new[i] - old[i]:+,}",
            (i, max(old[i], new[i])),
            (0, 2),
            textcoords="offset points",
            ha="center",
            fontsize=8,
        )
    before.set_ylim(0, 1.1 * max(old.max(), new.max()))
    before.set_ylabel("count")
    if len(board.counts) > len(places):
        before.set_xlabel(f"the changed and the largest of {len(board.counts):,} items")


def _projection(board: Board, rows: np.ndarray) -> tuple[Callable[[Floats], Floats], list[str]]:
    d = board.points.shape[1]
    names = [short(name) for name in board.columns or [f"x{j + 1}" for j in range(d)]]
    if d <= 2:
        return (lambda points: np.pad(points, ((0, 0), (0, 2 - d)))), [*names, "(spread out to be seen)"]
    spread = np.sqrt(np.einsum("kjj->j", board.covariances) / board.clusters)
    spread = np.where(spread > 0, spread, np.maximum(np.ptp(board.points[rows], axis=0), 1e-100))
    mean = board.points[rows].mean(axis=0)
    scaled = (board.points[rows] - mean) / spread
    axes = np.linalg.eigh(scaled.T @ scaled)[1][:, :-3:-1]
    return (lambda points: ((points - mean) / spread).clip(-1e150, 1e150) @ axes), [
        f"principal axis {j} of {d}" for j in (1, 2)
    ]


def _dots(axes: Axes, points: Floats, **look: object) -> None:
    axes.scatter(points[:, 0], points[:, 1], **cast(Any, look))


def _scatter(before: Axes, after: Axes, witness: Witness, listed: Floats | None) -> None:
    board, move = witness.board, witness.move
    rng, present = np.random.default_rng(0), np.flatnonzero(board.counts)
    rows = present if len(present) <= _MOST_POINTS else np.sort(rng.choice(present, _MOST_POINTS, replace=False))
    project, names = _projection(board, rows)
    line = board.points.shape[1] == 1
    lift = np.column_stack([np.zeros(len(board.counts)), rng.uniform(-1, 1, len(board.counts)) * line])
    clean, left = project(board.points[rows]) + lift[rows], untouched(board, move)[rows] > 0
    for k in range(-1, board.clusters):
        mine, named = board.labels[rows] == k, k < 8
        look = {
            "color": GREY if k < 0 else _CLUSTER_COLOURS[k % 5],
            "marker": MARKERS[max(k, 0) // 5 % 5],
            "linewidths": 0,
        }
        for axes, shown in ((before, mine), (after, mine & left)):
            if shown.any():
                label = " " + short("background" if k < 0 else board.name(k), 22)
                _dots(
                    axes,
                    clean[shown],
                    s=12,
                    alpha=0.6,
                    rasterized=len(rows) > 1200,
                    label=label if named else None,
                    **look,
                )
    low, high = clean.min(axis=0), clean.max(axis=0)
    span = np.where(high > low, high - low, np.maximum(np.abs(high), 1.0))
    # Moved points are sampled like the rest, so that they look their true share, but a few are always drawn.
    entries = rng.permutation(len(move.counts))[: max(len(move.counts) * len(rows) // len(present), _FEWEST_MOVED)]
    if move.rows is not None and len(move.rows):
        taken = move.rows[entries]
        _dots(
            before,
            project(board.points[taken]) + lift[taken],
            s=34,
            facecolors="none",
            edgecolors=MOVED,
            label=" taken",
        )

    placed = project(move.points[entries]) if move.points is not None and len(entries) else clean[:0]
    placed[:, 1] += rng.uniform(-1, 1, len(placed)) * line
    centres = clean[:0] if listed is None or not len(listed) else project(listed)
    drawn = np.vstack([clean, placed, centres])
    drawn = drawn[(drawn == drawn.clip(low - 2.5 * span, high + 2.5 * span)).all(axis=1)]

    def mark(points: Floats, label: str, **look: object) -> None:
        """A far point would shrink the clusters to a dot, so it is drawn just beyond all the others."""
        near = points.clip(drawn.min(axis=0) - 0.3 * span, drawn.max(axis=0) + 0.3 * span)
        far = (near != points).any(axis=1)
        _dots(after, near, label=label, **look)
        for spot in np.unique(near[far], axis=0)[:3]:
            after.annotate("far off", spot, (0, 7), textcoords="offset points", ha="center", fontsize=8)

    if len(placed):
        mark(placed, " placed", s=30, marker="x", color=MOVED)
    for axes in (before, after):
        _dots(axes, project(board.centres), s=70, marker="+", color="black", label=" true centre")
        axes.set_xlabel(names[0])
        axes.margins(0.1)
    if len(centres):
        mark(centres, " listed centre", s=90, marker="D", facecolors="none", edgecolors="black")
    before.set_ylabel(names[1])
    if line:
        before.set_yticks([])
    if len(rows) < len(present):
        before.set_xlabel(f"{names[0]} ({len(rows):,} of {len(present):,} rows drawn)")
