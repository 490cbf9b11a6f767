"""An audit's page, and the tables that the terminal shows too. All come from its document."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...pages.page import Block, Chart, Code, Heading, Page, Warnings
from ...pages.text_table import TextTable
from ...support.words import bracket, count, joined, listing, percent, quote
from ..page import LOST, changes_table, flows_table, four_answers, named, segments_table, what_was_done
from .document import MEANINGS, AuditDocument, AuditRow
from .profile import THREATS
from .sentences import (
    headline,
    is_uncertain,
    next_step,
    no_attack_needed,
    plain_words,
    proof_in_words,
    remarks,
    rows_changed,
    sturdiest,
)

_CHANGES = {"replace": "The changed rows", "add": "The added rows", "remove": "The deleted rows"}
_PROFILE = (
    "Each figure is an upper bound, since a better attack may need fewer rows. Far fewer may do if it is marked: "
    "“untested” means that the cheap attacks were not all tried, and “search got nowhere” that nothing much cheaper "
    "than the whole cluster was found."
)
_MARKS = {"cut_short": "cut short", "untested": "untested", "got_nowhere": "search got nowhere"}
_MEANINGS = {
    "clusterer": "each is compared with its own fit of the clean table.",
    "clusters": "how many it finds.",
    "breaking budget": "the fewest rows that we found to break up a cluster.",
    "weakest": "the cluster that those rows break up.",
    "rows moved": "the other rows that then change cluster.",
    "lost by reseeding": "the share of ten new random seeds that lose a cluster with no attack.",
    "agreement": "from 0, for unrelated clusters, to 1, for the same ones as the labels or else as the first line.",
    "least stability": "that of its least stable cluster.",
    "cluster": "its name or number.",
    "size": "its rows.",
    "any": "the fewest rows that we found to break it up, if the new rows may hold any values.",
    "plausible": "the same, if they must be believable.",
    "copies": "the same, if they must be copies of real rows.",
    "deletions": "the same, if rows may only be deleted.",
    "stability": "how well it comes back when the rows are drawn again at random, with no attack, from 0 to 1. At 0.5 "
    "or less it has dissolved.",
}


def state_meanings(states: Sequence[Any], meanings: Mapping[Any, str] = MEANINGS) -> dict[str, str]:
    return {"state": " ".join(f"“{state}” means that {meanings[state]}." for state in dict.fromkeys(states))}


def budget_text(found: AuditRow, with_proof: bool = True) -> str:
    if found.breaking_budget is None and found.cut_short:
        return "not measured"
    budget = bracket(found.lower_bound if with_proof else None, found.breaking_budget)
    if found.exact:
        return f"{found.breaking_budget:,} exact"
    if found.cut_short or found.stopped_early:
        return f"{budget} ({'cut short' if found.cut_short else 'stopped early'})"
    return budget + (" (untested)" if is_uncertain(found) else " (nothing cheaper found)" * found.nothing_cheaper)


def _share(share: float | None, digits: str) -> str:
    return "not measured" if share is None else format(share, digits)


def comparison(audits: Sequence[AuditRow]) -> TextTable:
    lines = []
    for found in audits:
        line = {
            "clusterer": found.defender,
            "clusters": f"{found.clusters:,}",
            "state": found.state,
            "breaking budget": budget_text(found),
            "weakest": found.weakest or "",
            "rows moved": f"{sum(flow.rows for flow in found.moved):,}" if found.breaking_budget else "",
            "lost by reseeding": _share(found.reseeding, ".0%"),
            "agreement": _share(found.agreement, ".2f"),
        }
        if any(other.profile for other in audits):
            measured = [cells["stability"] for cells in found.profile or () if cells["stability"] is not None]
            line["least stability"] = _share(min(measured, default=None), ".2f")
        lines.append(line)
    meanings = _MEANINGS | state_meanings([found.state for found in audits])
    return TextTable(list(lines[0]), [list(line.values()) for line in lines], meanings)


def profile_table(found: AuditRow) -> TextTable | None:
    rows = [
        [cells["cluster"], f"{cells['size']:,}", *(_cell(cells, threat) for threat in THREATS)]
        + [_share(cells["stability"], ".2f")]
        for cells in found.profile or ()
    ]
    return TextTable(["cluster", "size", *THREATS, "stability"], rows, _MEANINGS) if rows else None


def _cell(cells: Mapping[str, Any], threat: str) -> str:
    budget = bracket(cells.get("lower_bounds", {}).get(threat), cells[threat])
    marks = [mark for name, mark in _MARKS.items() if threat in cells.get(name, ())]
    if cells[threat] is None and marks[:1] == ["cut short"]:
        return "cut short"
    return f"{budget} ({marks[0]})" if marks else budget


def how_bad(found: AuditRow) -> str:
    if found.state == "failed":
        return no_attack_needed(found)
    chance = "The clusters change by chance alone, with no bad row. " * bool(found.unstable)
    if found.breaking_budget is None:
        why = "The search was cut short." if found.cut_short else "No break was found, but that is no proof."
        return chance or f"We do not know. {why}"
    moved = sum(flow.rows for flow in found.moved)
    lost = f"{len(found.lost):,} of {count(found.clusters, 'cluster')} would be broken up"
    return f"{chance}{lost}, and {count(moved, 'other row')} ({percent(moved, found.points)}) would change cluster."


def which_segment(found: AuditRow) -> str:
    if found.state == "failed":
        return f"Lost: {named(found.lost, found.segments)}."
    if found.unstable:
        return f"Chance alone loses {named(found.unstable, found.segments)}."
    if found.weakest is None:
        return "We do not know yet." if found.cut_short else "None was broken up."
    so_far = " so far" * is_uncertain(found)
    return f"The weakest{so_far} is {named([found.weakest], found.segments)}."


def what_it_takes(found: AuditRow, rules: Mapping[str, Any]) -> str:
    if found.state == "failed":
        return "No change at all."
    if found.unstable:
        other = f" {rows_changed(found.stable_budget, rules)} breaks up another." if found.stable_budget else ""
        return f"Nothing but a new random start.{other}"
    if found.breaking_budget is None:
        return f"{'We do not know yet.' if found.cut_short else 'We found no way.'} {proof_in_words(found)}".strip()
    fewer = "Far fewer may do." if is_uncertain(found) else "A better attack may need fewer."
    closing = proof_in_words(found) or fewer * (not found.exact and found.breaking_budget > 1)
    rows = f"{rows_changed(found.breaking_budget, rules)}{' to the' if rules['threat'] == 'add' else ', of'}"
    return f"{rows} {found.points:,}. {closing}".strip()


def warnings_of(audits: list[AuditRow]) -> list[str]:
    """Each names its clusterer, unless all share it."""
    lines = []
    for found in audits:
        for warning in found.warnings:
            is_shared = all(warning in other.warnings for other in audits)
            lines.append(warning if is_shared else f"{found.defender}: {warning}")
    return list(dict.fromkeys(lines))


def audit_page(document: AuditDocument, drawings: Sequence[Any]) -> Page:
    """`drawings` has a function that draws each audit's break, or None."""
    audits, rules = document.breaks, document.rules
    alarms = list(dict.fromkeys(alarm for found in audits for alarm in found.alarms))
    blocks: list[Block] = [_answers(audits, rules), Warnings(alarms, "Alarms"), Warnings(warnings_of(audits))]
    if len(audits) > 1:
        blocks += [Heading("Side by side"), comparison(audits)]
    for number, (found, draw) in enumerate(zip(audits, drawings), 1):
        name = "before-and-after" + f"-{number}" * (len(audits) > 1)
        blocks += [Heading(found.defender), plain_words(found, rules)] if len(audits) > 1 else []
        chart = Chart(name, draw, "The rows before and after the change, on the same axes") if draw else None
        blocks += _details(found, rules, chart, 2 if len(audits) == 1 else 3)
    blocks += [*what_was_done(document.method, rules), *_fitted(audits)]
    return Page(f"advgame audit: {document.data}", headline(audits, rules), blocks)


def _answers(audits: list[AuditRow], rules: Mapping[str, Any]) -> Block:
    """Of several clusterings, they are about the sturdiest."""
    best = audits if len(audits) == 1 else sturdiest(audits)
    if not best:
        unfinished = [found for found in audits if found.cut_short or is_uncertain(found)]
        step = next_step(min(unfinished or audits, key=lambda found: found.state == "unstable"))
        below = "See each clustering below."
        return four_answers("These clusterings cannot be ranked as they stand.", below, below, step)
    which = "" if len(audits) == 1 else f"For {best[0].defender}, which {'tied for' if best[1:] else 'did'} best: "
    found = best[0]
    return four_answers(which + how_bad(found), which_segment(found), what_it_takes(found, rules), next_step(found))


def _details(found: AuditRow, rules: Mapping[str, Any], chart: Chart | None, level: int) -> Iterator[Block]:
    yield from [Heading("The clusters", level), LOST, segments_table(found.segments, found.lost), chart or ""]
    if table := profile_table(found):
        yield Heading("Each cluster's profile", level)
        yield _PROFILE
        yield table
    if found.changes:
        yield Heading(_CHANGES[rules["threat"]], level)
        yield from (f"{name} holds them all." for name in found.files if name.startswith("changes"))
        yield changes_table(found.changes, found.breaking_budget or 0)
    if found.moved:
        yield Heading("Untouched rows that changed cluster", level)
        yield from (f"{name} lists each row." for name in found.files if name.startswith("moved"))
        yield flows_table(found.moved)
    if found.replay:
        yield Heading("Check it yourself", level)
        yield "A witness is a file that holds the table and the change. To check it, run this in the report's folder:"
        yield Code(found.replay)


def _fitted(audits: list[AuditRow]) -> Iterator[str]:
    names = joined([quote(found.defender) for found in audits])
    yield f"The clusterer was {names}, on {count(audits[0].points, 'row')}."
    if audits[0].unread_columns:
        yield f"It does not read the columns {listing(audits[0].unread_columns, 50)}."
    if audits[0].keep < audits[0].clusters:
        yield f"A break had to leave fewer than {count(audits[0].keep, 'cluster')}."
    yield "A seed is the number that sets a clustering's random start."
    yield "A break had to hold on half of ten new seeds too."
    yield from dict.fromkeys(line for found in audits for line in remarks(found))
