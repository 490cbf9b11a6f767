"""The margins of items or of contests, as a chart and a page."""

from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from ..pages.gallery import Gallery
from ..pages.style import COLOURS, PLAIN_NUMBERS, canvas, shorts, styled
from ..pages.templates import fill_template
from ..pages.text_table import MOST_ROWS, frame_table
from ..search.replaying import replay
from ..search.witness import Witness
from ..support.documents import load_json
from ..support.errors import InputError
from ..support.files import write_bytes
from .document import VOTES_ARE, MarginsDocument, closest_in_words

_MOST_BARS = 30  # the closest; more would not fit a page


@styled()
def margin_chart(table: Any, threat: str) -> Figure:
    closest = table[table["margin"].notna()].sort_values("margin", kind="stable").iloc[:_MOST_BARS]
    if "listed" in table:
        closest = closest.sort_values("count", ascending=False, kind="stable")
        kinds = [(closest["listed"], "to make it lose"), (~closest["listed"], "to make it win")]
    else:
        kinds = [(closest["margin"].notna(), "to change who wins")]
    figure = canvas(9, 1.3 + 0.32 * len(closest))
    axes = figure.subplots()
    for (mask, label), tint in zip(kinds, COLOURS):
        if mask.any():
            margins = closest["margin"][mask].astype(int)
            bars = axes.barh(mask.to_numpy().nonzero()[0], margins, color=tint, label=label)
            axes.bar_label(bars, [f"{margin:,}" for margin in margins], padding=3)
    axes.set_yticks(range(len(closest)), shorts(list(closest.iloc[:, 0]), 40))
    axes.invert_yaxis()
    axes.margins(x=0.12, y=0.02)
    axes.xaxis.set_major_formatter(PLAIN_NUMBERS)
    which = f", for the closest {len(closest)} of {len(table):,}" if len(closest) < len(table) else ""
    axes.set_xlabel(f"exact margin, in votes {VOTES_ARE[threat]}{which}")
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def margins_frame(document: MarginsDocument) -> pd.DataFrame:
    return pd.DataFrame(document.margins).astype({"margin": "Int64"})


def write_margins(document: MarginsDocument, folder: Path) -> Path:
    gallery, table = Gallery(folder), margins_frame(document)
    figure = gallery.add_figure("margins", margin_chart(table, document.threat))
    page = fill_template(
        "advgame.margin",
        "margins.html",
        document=document,
        figure=figure,
        table=frame_table(table, MOST_ROWS, missing="impossible"),
        advice=gallery.advice(),
    )
    write_bytes(folder / "report.html", page.encode(errors="replace"))
    gallery.clear_stale()
    return folder / "report.html"


def redraw(folder: Path) -> Path:
    if (folder / "margins.json").exists():
        return write_margins(load_json(folder / "margins.json", MarginsDocument, "margins"), folder)
    # 1.1.0 stored only the table and the closest contest's witness.
    witness = Witness.load(folder / "witnesses" / "closest.json")
    table = pd.read_csv(folder / "margins.csv", dtype={"item": str, "contest": str}, keep_default_na=False)
    rows = table.astype(object).assign(margin=[None if cell == "" else int(cell) for cell in table["margin"]])
    shuffle = replay(witness).shuffle
    if shuffle is None:
        raise InputError(f"{folder}: its witness does not replay; run margins again")
    answer, move = closest_in_words(witness, shuffle, table["contest"].iloc[0] if "contest" in table else None)
    rules: dict[str, Any] = {"threat": witness.rules.threat, "ties": witness.rules.ties}
    return write_margins(MarginsDocument(margins=rows.to_dict("records"), answer=answer, move=move, **rules), folder)
