"""A histogram before and after a move."""

import numpy as np
from matplotlib.axes import Axes

from ..game.board import item_name
from ..game.move import apply
from ..search.witness import Witness
from ..support.arrays import Floats, find_rows
from ..support.selection import largest
from ..support.words import shortened
from .style import COLOURS, GREY, MOVED

_MOST_BARS = 16  # whose names still fit under one panel
_FEWEST_LEADERS = 4  # of the largest items are drawn for scale, however many others changed


def draw_bars(before: Axes, after: Axes, witness: Witness, listed: Floats | None) -> None:
    board, data = witness.board, apply(witness.board, witness.move)
    places, changed = _chosen(witness)
    old_rows = find_rows(board.points, places[:, None])
    new_rows = find_rows(data.points, places[:, None]) if len(data.counts) else None
    old = np.where(old_rows >= 0, board.counts[old_rows], 0)
    new = np.zeros_like(old) if new_rows is None else np.where(new_rows >= 0, data.counts[new_rows], 0)
    order = np.argsort(-old, kind="stable")
    places, old, new = places[order], old[order], new[order]
    true = ((old_rows >= 0) & (board.labels[old_rows] >= 0))[order]
    x, kept = np.arange(len(places)), np.minimum(old, new)
    for axes, heights in ((before, old), (after, kept)):
        for mask, tint, label in ((true, COLOURS[0], "true cluster"), (~true, GREY, "other item")):
            if heights[mask].any():
                axes.bar(x[mask], heights[mask], color=tint, label=label)
        axes.set_xticks(x, shortened([item_name(board, place) for place in places], 32), rotation=45, ha="right")
        axes.set_xlim(-0.7, len(x) - 0.3)
    if (cut := old > kept).any():
        after.bar(
            x[cut], (old - kept)[cut], bottom=kept[cut], fill=False, edgecolor=MOVED, linestyle="--", label="taken"
        )
    if (raised := new > kept).any():
        after.bar(x[raised], (new - kept)[raised], bottom=kept[raised], color=MOVED, edgecolor=MOVED, label="placed")
    for i in np.flatnonzero(old != new):
        spot, angle = (i, max(old[i], new[i])), 90 if len(x) > _MOST_BARS // 2 else 0
        change = f"{new[i] - old[i]:+,}"
        after.annotate(change, spot, (0, 2), textcoords="offset points", ha="center", fontsize=8, rotation=angle)
    if listed is not None and not witness.move.cost:
        on_chart = np.flatnonzero(np.isin(places, listed[:, 0].round(6)))
        after.scatter(on_chart, old[on_chart], s=60, marker="D", facecolors="white", edgecolors="black", label="listed")
    before.set_ylim(0, 1.2 * max(old.max(), new.max()))
    before.set_ylabel("count")
    if len(board.counts) > len(places) or changed > len(places):
        before.set_xlabel(f"the most changed and largest of {len(board.counts):,} items")


def _chosen(witness: Witness) -> tuple[Floats, int]:
    """The places to draw, which are those that changed most and then the largest; and how many changed."""
    board, move = witness.board, witness.move
    sides = [(-1, None if move.rows is None else board.points[move.rows]), (1, move.points)]
    touched = np.concatenate([[], *(points[:, 0] for _, points in sides if points is not None)])
    steps = np.concatenate([[], *(sign * move.counts for sign, points in sides if points is not None)])
    places, which = np.unique(touched, return_inverse=True)
    changes = np.abs(np.bincount(which, steps, len(places)))
    by_change = places[np.argsort(-changes, kind="stable")][: np.count_nonzero(changes)]
    leaders = largest(board.counts, _MOST_BARS)
    leaders = board.points[leaders[np.argsort(-board.counts[leaders], kind="stable")], 0]
    wanted = [*by_change[: _MOST_BARS - _FEWEST_LEADERS], *leaders[:_FEWEST_LEADERS], *by_change[:_MOST_BARS], *leaders]
    return np.array(list(dict.fromkeys(wanted))[:_MOST_BARS]), len(by_change)
