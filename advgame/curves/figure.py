"""The trimmed likelihood over K and eta."""

from typing import Any

from matplotlib.figure import Figure

from ..pages.style import MARKERS, PLAIN_NUMBERS, canvas, colour, styled


@styled()
def curves_chart(table: Any, clusters: int, eta: float) -> Figure:
    figure = canvas(7, 4.5)
    axes = figure.subplots()
    for i, k in enumerate(table.columns):
        axes.plot(
            table.index, table[k], marker=MARKERS[i % len(MARKERS)], markersize=4, color=colour(i), label=f"K = {k}"
        )
    axes.scatter([eta], [table.loc[eta, clusters]], s=220, facecolors="none", edgecolors="black", label="suggested")
    axes.set(xlabel="share trimmed, eta", ylabel="trimmed log likelihood")
    axes.yaxis.set_major_formatter(PLAIN_NUMBERS)
    figure.legend(loc="outside lower center", ncols=min(len(table.columns) + 1, 6))
    return figure
