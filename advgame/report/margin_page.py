"""The margins of items or of contests, as a chart and a page."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from ..search.breaks import Break
from ..support.files import write_bytes
from ..support.pages import fill_template
from ..support.words import VERBS
from .gallery import Gallery
from .style import COLOURS, PLAIN_NUMBERS, canvas, short, styled
from .text_table import MOST_ROWS, frame_table

_MOST_BARS = 30  # the closest; more would not fit a page


@styled()
def margin_chart(table: Any, threat: str) -> Figure:
    closest = table[table["margin"].notna()].sort_values("margin", kind="stable").iloc[:_MOST_BARS]
    if "listed" in table:
        closest = closest.sort_values("count", ascending=False, kind="stable")
        kinds = [(closest["listed"], "to push it off the list"), (~closest["listed"], "to get it onto the list")]
    else:
        kinds = [(closest["margin"].notna(), "to change its list")]
    figure = canvas(9, 1.3 + 0.32 * len(closest))
    axes = figure.subplots()
    for (mask, label), tint in zip(kinds, COLOURS):
        if mask.any():
            margins = closest["margin"][mask].astype(int)
            bars = axes.barh(mask.to_numpy().nonzero()[0], margins, color=tint, label=label)
            axes.bar_label(bars, [f"{margin:,}" for margin in margins], padding=3)
    axes.set_yticks(range(len(closest)), [short(name, 40) for name in closest.iloc[:, 0]])
    axes.invert_yaxis()
    axes.margins(x=0.12, y=0.02)
    axes.xaxis.set_major_formatter(PLAIN_NUMBERS)
    which = f", for the closest {len(closest)} of {len(table):,}" if len(closest) < len(table) else ""
    axes.set_xlabel(f"exact margin, in {VERBS[threat]} votes{which}")
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def write_margins(table: Any, closest: Break, folder: Path) -> None:
    assert closest.witness
    gallery, by_item = Gallery(folder), "listed" in table
    page = fill_template(
        "advgame.report",
        "margins.html",
        headline=closest.summary if by_item else f"The closest is {table['contest'].iloc[0]}: {closest.summary}",
        shuffle=closest.shuffle,
        about="A listed item's margin pushes it off the list, and another's gets it on."
        if by_item
        else "A contest's margin changes who is on its list.",
        figure=gallery.add_figure("margins", margin_chart(table, closest.witness.rules.threat)),
        table=frame_table(table, MOST_ROWS, missing="impossible"),
        advice=gallery.advice(),
    )
    write_bytes(folder / "report.html", page.encode(errors="replace"))
    gallery.clear_stale()
