"""The trimmed likelihood over K and eta."""

from typing import Any

from ..pages.sheet import Sheet
from ..pages.style import MARKERS, colour


def draw_curves(table: Any, clusters: int, eta: float, sheet: Sheet) -> None:
    axes = sheet.axes(4.5)
    for i, k in enumerate(table.columns):
        axes.plot(
            table.index, table[k], marker=MARKERS[i % len(MARKERS)], markersize=4, color=colour(i), label=f"K = {k}"
        )
    axes.scatter([eta], [table.loc[eta, clusters]], s=220, facecolors="none", edgecolors="black", label="suggested")
    axes.set(xlabel="share trimmed, eta", ylabel="trimmed log likelihood")
    sheet.legend()
