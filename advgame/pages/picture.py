"""A table's clusters before and after a change. It is plain data, so it can be drawn again without the table."""

from contextlib import suppress
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from msgspec import Struct
from scipy.spatial import ConvexHull, QhullError

from ..support.words import shortened
from .fonts import lend_fonts
from .style import COLOURS, GREY, MARKERS, MOVED, canvas, short, styled

_COLOURS = COLOURS[:5]
_MOST_NAMED = 10  # clusters in the legend, beside the lost ones
_RASTERISED = 1200  # dots, past which an SVG grows larger than a picture of it
_MARGIN = 0.5  # spans of the earlier rows; a row farther off would shrink the clusters to a dot


class Panel(Struct):
    title: str
    places: list[tuple[float, float]]
    clusters: list[int]  # positions in the picture's names, or -1 for noise
    marked: list[tuple[float, float]]
    mark: str  # what the marked rows are


class Picture(Struct):
    before: Panel
    after: Panel
    names: list[str]
    lost: list[int]
    axes: tuple[str, str]


def drawn(picture: Picture) -> Figure:
    with styled():
        figure = canvas(9, 4.6)
        panels = figure.subplots(1, 2, sharex=True, sharey=True)
        earlier = np.reshape(picture.before.places, (-1, 2))
        span = np.where(np.ptp(earlier, axis=0) > 0, np.ptp(earlier, axis=0), 1.0)
        window = earlier.min(axis=0) - _MARGIN * span, earlier.max(axis=0) + _MARGIN * span
        looks = {"facecolors": "none", "edgecolors": MOVED}, {"marker": "x", "color": MOVED, "linewidths": 2}
        for axes, panel, look in zip(panels, (picture.before, picture.after), looks):
            _draw_rows(axes, panel, picture, window)
            _draw_marks(axes, panel, window, look)
            for k in picture.lost:
                _outline(axes, earlier[np.equal(picture.before.clusters, k)])
            axes.set(title=panel.title, xlabel=short(picture.axes[0], 60))
        panels[0].set_ylabel(short(picture.axes[1], 60))
        # Each label opens with a space, or Matplotlib would hide a user's name that opens with an underscore.
        entries = {label: handle for axes in panels for handle, label in zip(*axes.get_legend_handles_labels())}
        figure.legend(entries.values(), [label[1:] for label in entries], loc="outside lower center", ncols=4)
        lend_fonts(figure)  # a caller may save it without us
        return figure


def _draw_rows(axes: Axes, panel: Panel, picture: Picture, window: Any) -> None:
    places, clusters = np.reshape(panel.places, (-1, 2)).clip(*window), np.array(panel.clusters, dtype=int)
    names = shortened(picture.names, 40)
    for k in np.unique(clusters).tolist():
        name = "noise" if k < 0 else short(f"cluster {names[k]}" + " (lost)" * (k in picture.lost), 24)
        axes.scatter(
            places[clusters == k, 0],
            places[clusters == k, 1],
            s=12,
            alpha=0.6,
            linewidths=0,
            color=GREY if k < 0 else _COLOURS[k % len(_COLOURS)],
            marker=MARKERS[max(k, 0) // len(_COLOURS) % len(MARKERS)],
            rasterized=len(places) > _RASTERISED,
            label=f" {name}" if k < _MOST_NAMED or k in picture.lost else None,
        )


def _draw_marks(axes: Axes, panel: Panel, window: Any, look: Any) -> None:
    marked = np.reshape(panel.marked, (-1, 2))
    near = marked.clip(*window)
    if len(marked):
        axes.scatter(near[:, 0], near[:, 1], s=50, label=f" {panel.mark}", **look)
    for spot in near[(near != marked).any(axis=1)][:1]:
        axes.annotate("far off", spot, (0, -14), textcoords="offset points", ha="center", fontsize=8)


def _outline(axes: Axes, places: Any) -> None:
    with suppress(QhullError, ValueError):  # too few rows, or all on a line: the legend still names it
        corners = places[ConvexHull(places).vertices]
        axes.fill(*corners.T, fill=False, linestyle="--", edgecolor="black", label=" where a lost cluster was")
