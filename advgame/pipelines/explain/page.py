"""An explanation in words and on a page, written from its document."""

from collections.abc import Iterator
from typing import Any

from ...pages.page import Block, Chart, Heading, Page, Warnings
from ...support.words import count, joined, percent, quote
from ..page import LOST, changes_table, flows_table, four_answers, named, segments_table, what_was_done, who_moved
from .document import ExplainDocument

_NEXT_STEPS = {
    "unchanged": "Nothing. The later clusters continue the earlier ones.",
    "seed": "Do not look for a cause in the data. Give the clustering more random starts, or keep the earlier "
    "clusters with advgame harden.",
    "rows": "Check where these rows came from. If they are mistakes, mend them and refit. If they are real, decide "
    "whether so few rows should change your segments; advgame harden can prevent it.",
    "fragile": "Do not blame any row. Try another number of clusters, or keep the earlier ones with advgame harden.",
    "drift": "Check that no unit or source changed. If none did, treat the later clusters as new ones.",
}


def _tally(kinds: dict[str, int]) -> str:
    return joined([count(number, f"{kind} row") for kind, number in kinds.items() if number]) or "no row"


def headline(why: ExplainDocument) -> str:
    verb = "was" if len(why.lost) == 1 else "were"
    lost = f"{len(why.lost):,} of the {count(len(why.segments), 'earlier cluster')} {verb} lost"
    if why.cut_short:
        return f"{lost}. The search was cut short before it found the cause."
    return {
        "unchanged": "No cluster was lost between the two tables.",
        "seed": f"{lost}, but a new random start or another order of the rows alone does that.",
        "rows": f"{lost}, because of {_tally(why.undone)}.",
        "fragile": f"{lost}, because the clustering is fragile: no one set of rows is to blame.",
        "drift": f"{lost}, because the table as a whole has changed.",
    }[why.case]


def _what_it_takes(why: ExplainDocument) -> str:
    if why.case in ("unchanged", "seed"):
        return "No row needs to be undone."
    undoing = f"Undoing {_tally(why.undone)} brings the earlier clusters back."
    undoing += " Fewer may do." * (sum(why.undone.values()) > 1)
    if why.case == "fragile" and not why.cut_short:
        return f"{undoing} But so would other small changes, so these rows are not the cause."
    return f"{undoing} What sets them apart from the earlier rows: {why.common}." if why.common else undoing


def _which(why: ExplainDocument) -> str:
    return f"Lost: {named(why.lost, why.segments)}." if why.lost else "None was lost."


def in_full(why: ExplainDocument) -> Iterator[str]:
    yield why.answer
    yield from [_which(why)] if why.lost else []
    yield from [who_moved(why.moved, "row")] if why.moved else []
    yield _what_it_takes(why)
    yield _next_step(why)
    yield from (f"Warning: {warning}" for warning in why.warnings)


def _next_step(why: ExplainDocument) -> str:
    return "Run it again with more time or effort." if why.cut_short else _NEXT_STEPS[why.case]


def explain_page(why: ExplainDocument, draw: Any, with_files: bool = False) -> Page:
    moved = sum(flow.rows for flow in why.moved)
    share = percent(moved, why.shared or 1)
    how_bad = f"Of the {count(why.shared, 'row')} in both tables, {moved:,} ({share}) changed cluster."
    blocks: list[Block] = [
        four_answers(how_bad, _which(why), _what_it_takes(why), _next_step(why)),
        Warnings(why.warnings),
    ]
    blocks += [Heading("The earlier clusters"), LOST, segments_table(why.segments, why.lost)]
    blocks += [Chart("before-and-after", draw, "Both tables' rows, on the same axes")] if draw else []
    if why.rows:
        blocks += [Heading("The rows to undo"), "rows.csv holds them all." * with_files]
        blocks.append(changes_table(why.rows, sum(why.undone.values())))
    if why.moved:
        blocks += [Heading("Rows that changed cluster"), "moved.csv lists each." * with_files, flows_table(why.moved)]
    tables = f"The earlier table has {count(why.sizes[0], 'row')}, and the later {why.sizes[1]:,}."
    blocks += [*what_was_done(why.method), f"{tables} They differ in {_tally(why.differences)}."]
    return Page(f"advgame explain: {why.data}", why.answer, [*blocks, f"The clusterer was {quote(why.clusterer)}."])
