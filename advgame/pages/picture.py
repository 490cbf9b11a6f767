"""Clusters before and after a change. A picture is plain data, so it can be drawn again without the table."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import Struct

from ..support.words import shortened
from .style import COLOURS, GREY, MARKERS, MOVED, short

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from .sheet import Sheet

Places = list[tuple[float, float]]
MOST_DOTS = 3000  # more only blacken the picture
_COLOURS = COLOURS[:5]
_MOST_NAMED = 10  # clusters in the legend, beside the lost ones
_RASTERISED = 1200  # dots, past which an SVG grows larger than a picture of it
_MARGIN = 0.5  # spans of the earlier rows; a row farther off would shrink the clusters to a dot
_TAKEN = {"s": 50, "facecolors": "none", "edgecolors": MOVED}
_PLACED = {"s": 50, "marker": "x", "color": MOVED, "linewidths": 2}
_TRUE = {"s": 70, "marker": "+", "color": "black"}
_LISTED = {"s": 90, "marker": "D", "facecolors": "none", "edgecolors": "black"}


class Panel(Struct):
    title: str
    places: Places
    clusters: list[int]  # positions in the picture's names, or -1 for noise
    marked: Places
    mark: str  # what the marked rows are


class Picture(Struct):
    before: Panel
    after: Panel
    names: list[str]
    lost: list[int]
    axes: tuple[str, str]
    true_centres: Places = []
    listed_centres: Places = []

    def draw(self, sheet: "Sheet") -> None:
        panels = sheet.panels(2, 2, 3.2 if sheet.narrow else 4, sharex=True, sharey=True)
        earlier = np.reshape(self.before.places, (-1, 2))
        span = np.where(np.ptp(earlier, axis=0) > 0, np.ptp(earlier, axis=0), 1.0)
        window = earlier.min(axis=0) - _MARGIN * span, earlier.max(axis=0) + _MARGIN * span
        for axes, panel, look in zip(panels, (self.before, self.after), (_TAKEN, _PLACED)):
            self._draw_rows(axes, panel, window)
            _draw_marks(axes, panel.marked, panel.mark, window, look)
            _draw_marks(axes, self.true_centres, "true centre", window, _TRUE)
            for k in self.lost:
                _outline(axes, earlier[np.equal(self.before.clusters, k)])
            axes.set(title=sheet.wrapped(panel.title, 0.45), xlabel=short(self.axes[0], 45))
        _draw_marks(panels[1], self.listed_centres, "listed centre", window, _LISTED)
        panels[0].set_ylabel(short(self.axes[1], 40))
        sheet.legend()

    def _draw_rows(self, axes: "Axes", panel: Panel, window: Any) -> None:
        true_places, clusters = np.reshape(panel.places, (-1, 2)), np.array(panel.clusters, dtype=int)
        places, names = true_places.clip(*window), shortened(self.names, 40)
        if (far := np.count_nonzero((places != true_places).any(axis=1))) > len(panel.marked):
            axes.text(
                0.02,
                0.98,
                f"{far:,} dots lie far off, and are drawn at the edge",
                transform=axes.transAxes,
                va="top",
                size=8,
            )
        for k in np.unique(clusters).tolist():
            lost = "cluster {} (lost)" if panel is self.before else "in place of cluster {}"
            name = "noise" if k < 0 else short((lost if k in self.lost else "cluster {}").format(names[k]), 24)
            axes.scatter(
                places[clusters == k, 0],
                places[clusters == k, 1],
                s=12,
                alpha=0.6,
                linewidths=0,
                color=GREY if k < 0 else _COLOURS[k % len(_COLOURS)],
                marker=MARKERS[max(k, 0) // len(_COLOURS) % len(MARKERS)],
                rasterized=len(places) > _RASTERISED,
                label=name if k < _MOST_NAMED or k in self.lost else None,
            )


def drawn_rows(n: int, most: int = MOST_DOTS) -> Any:
    return np.sort(np.random.default_rng(0).permutation(n)[:most])


def _draw_marks(axes: "Axes", places: Places, label: str, window: Any, look: Any) -> None:
    marked = np.reshape(places, (-1, 2))
    near = marked.clip(*window)
    if len(marked):
        axes.scatter(near[:, 0], near[:, 1], label=label, **look)
    for spot in near[(near != marked).any(axis=1)][:1]:
        axes.annotate("far off", spot, (0, -14), textcoords="offset points", ha="center", fontsize=8)


def _outline(axes: "Axes", places: Any) -> None:
    from scipy.spatial import ConvexHull, QhullError

    with suppress(QhullError, ValueError):  # too few rows, or all on a line: the legend still names it
        corners = places[ConvexHull(places).vertices]
        axes.fill(*corners.T, fill=False, linestyle="--", edgecolor="black", label="where a lost cluster was")
