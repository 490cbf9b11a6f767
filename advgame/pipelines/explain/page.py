"""An explanation in words and on a page, written from its document."""

from collections.abc import Iterator
from typing import Any

from ...pages.page import Block, Chart, Heading, Page, Warnings
from ...support.words import count, isolated, joined, listing, percent, quote
from ..page import LOST, changes_table, flows_table, four_answers, named, segments_table, what_was_done, who_moved
from .document import ColumnChange, ExplainDocument

_NEXT_STEPS = {
    "unchanged": "There is nothing to do, since the later clusters continue the earlier ones.",
    "seed": "Give the clustering more random starts, or keep the earlier clusters with advgame harden.",
    "rows": "Check where these rows came from. If they are mistakes, mend them and refit. If they are real, decide "
    "whether they should change your segments; advgame harden can prevent it.",
    "fragile": "Try another number of clusters, or keep the earlier ones with advgame harden.",
    "drift": "Check whether the table's source changed. If the change is real, treat the later clusters as new ones.",
    "unknown": "Run it again, and let it end. It may need more time or effort.",
}
_ODDITIES = {
    "far": "lie far outside the earlier clusters",
    "crowded": "crowd together, as the other differences do not",
    "refused": "cannot be transformed by the model",
}
_MOST_COLUMNS = 3  # that one sentence holds
_BY_RESEMBLANCE = "The tables share few rows, so a later row counts for the earlier cluster that it resembles."


def _tally(kinds: dict[str, int]) -> str:
    return joined([count(number, f"{kind} row") for kind, number in kinds.items() if number]) or "no row"


def _changed(changes: list[ColumnChange]) -> str:
    phrases = [f"column {quote(change.column)} {change.description}" for change in changes[:_MOST_COLUMNS]]
    return joined(phrases, len(changes) - _MOST_COLUMNS)


def _causes(why: ExplainDocument) -> list[ColumnChange]:
    return [change for change in why.column_changes if change.is_cause]


def _shares_few_rows(why: ExplainDocument) -> bool:
    return 2 * why.shared < min(why.sizes)


def _departures(why: ExplainDocument) -> str:
    phrases = []
    for own in why.left:
        cluster, rows = f"cluster {isolated(own.cluster)}", count(own.size, "row")
        shrank = f"{cluster} had {rows} and now has {own.remaining:,}"
        phrases.append(shrank if _shares_few_rows(why) else f"{own.rows:,} of the {rows} of {cluster} left the table")
    return joined(phrases)


def _because(why: ExplainDocument) -> str:
    if why.case == "rows" and why.left:
        others = f", and other rows {_ODDITIES[why.unusual]}" if why.unusual else ""
        return f"because {_departures(why)}{others}"
    if _causes(why):
        return f"because {_changed(_causes(why))}"
    return {
        "seed": "but a new random start or another order of the rows alone does that",
        "rows": f"because of {_tally(why.undone)}",
        "fragile": "because the clustering is fragile: a small change tips a close choice",
        "drift": "and no one column or set of rows explains that"
        if why.alarms
        else "because the table as a whole has changed",
    }[why.case]


def headline(why: ExplainDocument) -> str:
    if why.case == "unchanged":
        return "No cluster was lost between the two tables."
    verb = "was" if len(why.lost) == 1 else "were"
    lost = f"{len(why.lost):,} of the {len(why.segments):,} earlier clusters {verb} lost"
    lost = lost if len(why.segments) > 1 else "The only earlier cluster was lost"
    what = lost if why.lost else f"The later table raises {count(len(why.alarms), 'alarm')}"
    return (
        f"{what}. The search was cut short, so the cause is unknown." if why.cut_short else f"{what}, {_because(why)}."
    )


def _effect(why: ExplainDocument) -> str:
    """Of undoing the cause."""
    back = [name for name in why.lost if name not in why.remaining]
    clusters = f"brings back cluster {listing(back)}" if why.remaining else "brings the earlier clusters back"
    does = [clusters] * bool(back) + ["ends the alarm"] * bool(why.alarms and not why.alarm_remains)
    if not does:
        return "is not enough, so something else has changed too"
    if why.remaining:
        return f"{joined(does)}, but not cluster {listing(why.remaining)}"
    return joined(does) + ", but an alarm remains" * why.alarm_remains


def _what_it_takes(why: ExplainDocument) -> str:
    if why.case == "unknown":
        return "That is unknown."
    if _causes(why):
        return f"Undoing that change {_effect(why)}. Undoing single rows would mix earlier values with later ones."
    if why.case in ("unchanged", "seed"):
        return "No row needs to be undone."
    if not why.rows:
        return "No set of unusual rows explains it alone."
    also = ", with the change of each column," if why.column_changes else ""
    undoing = f"Undoing {_tally(why.undone)}{also} {_effect(why)}."
    if why.case != "rows" and why.unusual:
        return f"{undoing} They {_ODDITIES[why.unusual]}, but they lose no cluster without the other differences."
    if why.case != "rows":
        return f"{undoing} But they are ordinary rows, and not the cause."
    undoing += f" The named rows {_ODDITIES[why.unusual]}." if why.unusual and not why.left else ""
    return f"{undoing} What sets them apart from the earlier rows: {why.common}." if why.common else undoing


def _besides(why: ExplainDocument) -> Iterator[str]:
    """What was seen, beside the cause that the headline gives."""
    if others := [change for change in why.column_changes if not change.is_cause]:
        yield f"Between the tables, {_changed(others)}."
    if why.left and why.case != "rows":
        opening = "With the change of each column undone" if why.column_changes else "Between the tables"
        yield f"{opening}, {_departures(why)}."


def _which(why: ExplainDocument) -> str:
    return " ".join([f"Lost: {named(why.lost, why.segments)}." if why.lost else "None was lost.", *why.alarms])


def _next_step(why: ExplainDocument) -> str:
    if why.case == "unknown":
        return _NEXT_STEPS["unknown"]
    if why.case == "rows" and why.left:
        return "Find out why those rows left. If that is right, the segment is gone: look for one cluster fewer."
    if why.column_changes and why.case != "rows":
        columns = listing([quote(change.column) for change in _causes(why) or why.column_changes])
        return f"Check what changed in {columns}. If it is a mistake, mend it in every row, and refit."
    if why.alarms:
        return "Check the later table's source. Mend any mistakes. If the change is real, renew the model."
    if why.case == "fragile" and why.unusual:
        return f"Check those rows, since they are unusual. {_NEXT_STEPS['fragile']}"
    if why.case == "unchanged" and why.left:
        return "Find out why those rows left. The later clusters continue the earlier ones."
    return _NEXT_STEPS[why.case]


def in_full(why: ExplainDocument) -> Iterator[str]:
    yield headline(why)
    yield from [_which(why)] if why.lost or why.alarms else []
    yield from [_BY_RESEMBLANCE] if _shares_few_rows(why) else []
    yield from [who_moved(why.moved, "row")] if why.moved else []
    yield from [] if why.cut_short else [_what_it_takes(why)]
    yield from _besides(why)
    yield _next_step(why)


def _how_bad(why: ExplainDocument) -> str:
    if _shares_few_rows(why):
        return f"{len(why.lost):,} of {count(len(why.segments), 'cluster')} lost. {_BY_RESEMBLANCE}"
    moved = sum(flow.rows for flow in why.moved)
    share = percent(moved, why.shared)
    return f"Of the {count(why.shared, 'row')} in both tables, {moved:,} ({share}) changed cluster."


def explain_page(why: ExplainDocument, draw: Any, with_files: bool = False) -> Page:
    blocks: list[Block] = [four_answers(_how_bad(why), _which(why), _what_it_takes(why), _next_step(why))]
    blocks += [*_besides(why), Warnings(why.warnings)]
    blocks += [Heading("The earlier clusters"), LOST, segments_table(why.segments, why.lost)]
    blocks += [Chart("before-and-after", draw, "Both tables' rows, on the same axes")] if draw else []
    if why.rows:
        blocks.append(Heading("The rows to undo" if why.case == "rows" else "Rows that tip the choice back"))
        blocks += ["rows.csv lists them all." * with_files, changes_table(why.rows, sum(why.undone.values()))]
    if why.moved:
        blocks += [Heading("Rows that changed cluster"), "moved.csv lists each." * with_files, flows_table(why.moved)]
    tables = f"The earlier table has {count(why.sizes[0], 'row')}, and the later {why.sizes[1]:,}."
    blocks += [*what_was_done(why.method), f"{tables} They differ in {_tally(why.differences)}."]
    return Page(f"advgame explain: {why.data}", headline(why), [*blocks, f"The clusterer was {quote(why.clusterer)}."])
