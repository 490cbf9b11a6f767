"""The margins of items or of contests, as a chart and a page."""

from functools import partial
from typing import Any

import pandas as pd

from ..pages.page import Block, Chart, Code, Heading, Page, Warnings
from ..pages.sheet import Sheet
from ..pages.style import COLOURS
from ..pages.text_table import frame_table
from .document import VOTES_ARE, MarginsDocument

MEANINGS = {
    "item": "the candidate, or whatever was counted.",
    "contest": "the contest's name.",
    "count": "its votes.",
    "votes": "all the votes in the contest.",
    "listed": "whether it wins a seat or a place today.",
    "margin": "the fewest votes that change its result. It is exact.",
    "share": "the margin as a share of all the votes.",
    "leaves": "who would lose a seat.",
    "enters": "who would gain it.",
    "on_tie": "whether the change only makes a tie, which the tie rule then decides.",
}
_MOST_BARS = 30  # the closest; more would not fit a page


def draw_margins(table: Any, threat: str, sheet: Sheet) -> None:
    closest = table[table["margin"].notna()].sort_values("margin", kind="stable").iloc[:_MOST_BARS]
    if "listed" in table:
        closest = closest.sort_values("count", ascending=False, kind="stable")
        kinds = [(closest["listed"], "to make it lose"), (~closest["listed"], "to make it win")]
    else:
        kinds = [(closest["margin"].notna(), "to change who wins")]
    axes = sheet.axes(0.9 + 0.42 * len(closest))
    for (mask, label), tint in zip(kinds, COLOURS):
        if mask.any():
            margins = closest["margin"][mask].astype(int)
            bars = axes.barh(mask.to_numpy().nonzero()[0], margins, color=tint, label=label)
            axes.bar_label(bars, [f"{margin:,}" for margin in margins], padding=3)
    axes.set_yticks(range(len(closest)), sheet.names(list(closest.iloc[:, 0]), 40))
    axes.invert_yaxis()
    axes.margins(x=0.2, y=0.02)
    axes.locator_params("x", integer=True)
    which = f",\nfor the closest {len(closest)} of {len(table):,}" if len(closest) < len(table) else ""
    axes.set_xlabel(f"exact margin, in votes {VOTES_ARE[threat]}{which}")
    sheet.legend()


def margins_page(document: MarginsDocument) -> Page:
    table = pd.DataFrame(document.margins).astype({"margin": "Int64"})
    meanings = dict.fromkeys(table, "a column of your file that tells the contests apart.") | MEANINGS
    blocks: list[Block] = [
        document.move,
        Warnings(document.notes, "How the file was read"),
        Heading("Margins"),
        f"{document.about} The file margins.csv, beside this page, holds them all.",
        Chart("margins", partial(draw_margins, table, document.threat), "The closest margins as a chart"),
        frame_table(table, meanings, "impossible", "margins.csv"),
        Heading("Check it yourself"),
        "To check the closest, run this in the report's folder:",
        Code("advgame replay witnesses/closest.json"),
    ]
    return Page(f"advgame margins: {document.data}", document.answer, blocks)
