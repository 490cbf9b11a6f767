"""An audit's page, and the tables that the terminal shows too. All come from its document."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...pages.text_table import TextTable
from ...support.words import bracket, count, joined, listing, percent, quote
from ..documents import AuditRow, Method
from ..page import LOST, Page, Section, changes_table, flows_table, segments_table, what_was_done
from ..sentences import headline, named, next_step, plain_words, remarks, rows_changed
from .profile import THREATS

_CHANGES = {"replace": "The changed rows, old value → new", "add": "The added rows", "remove": "The deleted rows"}
_PROFILE = (
    "Each figure is the fewest rows that we found to break up that cluster; a better attack may need fewer. The new "
    "rows could hold any values, be plausible (believable), or be copies of real rows. Deletions only remove rows.",
    "Stability is about chance, not attack. It says how well the cluster comes back when the rows are drawn again at "
    "random, from 0 to 1. At 0.5 or less it has dissolved.",
)
_COMPARISON = (
    "Each clustering is compared with its own fit of the clean table. The breaking budget is the fewest rows that we "
    "found to break up a cluster. Agreement runs from 0, for unrelated clusters, to 1, for the same clusters as the "
    "labels or else as the first line."
)


def budget_text(found: AuditRow, with_proof: bool = True) -> str:
    budget = bracket(found.lower_bound if with_proof else None, found.breaking_budget)
    return budget + (" (cut short)" if found.cut_short else " (nothing cheaper found)" * found.nothing_cheaper)


def comparison(audits: Sequence[AuditRow]) -> TextTable:
    header = ["clusterer", "clusters", "breaking budget", "weakest", "rows moved", "lost by reseeding", "agreement"]
    rows = [
        [
            found.defender,
            f"{found.clusters:,}",
            budget_text(found),
            found.weakest or "",
            f"{sum(flow.rows for flow in found.moved):,}",
            f"{found.reseeding or 0:.0%}",
            "not measured" if found.agreement is None else f"{found.agreement:.2f}",
        ]
        for found in audits
    ]
    if any(found.profile for found in audits):
        header.append("least stability")
        for row, found in zip(rows, audits):
            measured = [cells["stability"] for cells in found.profile or () if cells["stability"] is not None]
            row.append(f"{min(measured):.2f}" if measured else "not measured")
    return TextTable(header, rows, 0)


def profile_table(found: AuditRow) -> TextTable | None:
    rows = []
    for cells in found.profile or ():
        stability = "not measured" if cells["stability"] is None else f"{cells['stability']:.2f}"
        rows.append([cells["cluster"], f"{cells['size']:,}", *(_cell(cells, threat) for threat in THREATS), stability])
    return TextTable(["cluster", "size", *THREATS, "stability"], rows, 0) if rows else None


def _cell(cells: Mapping[str, Any], threat: str) -> str:
    budget = bracket(cells.get("lower_bounds", {}).get(threat), cells[threat])
    if threat in cells.get("cut_short", ()):
        return "cut short" if cells[threat] is None else f"{budget} (cut short)"
    return f"{budget} (search got nowhere)" if threat in cells.get("got_nowhere", ()) else budget


def how_bad(found: AuditRow) -> str:
    if found.breaking_budget is None:
        return "We do not know. No break was found, but that is no proof."
    if found.breaking_budget == 0:
        return "The clustering misses a known cluster before anyone changes a row."
    moved = sum(flow.rows for flow in found.moved)
    chance = "The clusters change by chance alone, with no bad row. " * bool(found.unstable)
    lost = f"{len(found.lost):,} of {count(found.clusters, 'cluster')} would be broken up"
    return f"{chance}{lost}, and {count(moved, 'other row')} ({percent(moved, found.points)}) would change cluster."


def which_segment(found: AuditRow) -> str:
    if found.unstable:
        return f"Chance alone loses {named(found.unstable, found.segments)}."
    return (
        "None was broken up." if found.weakest is None else f"The weakest is {named([found.weakest], found.segments)}."
    )


def what_it_takes(found: AuditRow, rules: Mapping[str, Any]) -> str:
    proved = ""
    if found.lower_bound:
        proved = f" It is proved that fewer than {found.lower_bound:,} cannot, if the columns keep their types."
    if found.unstable:
        other = f"{rows_changed(found.stable_budget, rules)} breaks up another." if found.stable_budget else ""
        return f"Nothing but a new random start. {other}"
    if not found.breaking_budget:
        return "No change at all." if found.breaking_budget == 0 else f"We found no way.{proved}"
    fewer = "" if found.exact or found.breaking_budget == 1 else " A better attack may need fewer."
    return f"{rows_changed(found.breaking_budget, rules)}, of {found.points:,}.{proved or fewer}"


def audit_page(audits: list[AuditRow], rules: Mapping[str, Any], method: Method, figures: Sequence[Any]) -> Page:
    """Of several clusterings, the four answers are about the sturdiest."""
    sturdiest = max(
        audits, key=lambda found: (not found.unstable, found.breaking_budget is None, found.breaking_budget)
    )
    answers = [how_bad(sturdiest), which_segment(sturdiest), what_it_takes(sturdiest, rules), next_step(sturdiest)]
    sections = []
    if len(audits) > 1:
        answers[0] = f"For {sturdiest.defender}, which did best: {answers[0]}"
        sections.append(Section("Side by side", [_COMPARISON], comparison(audits)))
    for found, figure in zip(audits, figures):
        own = list(_sections(found, rules, figure))
        if len(audits) > 1:
            own = [Section(found.defender, [plain_words(found, rules)]), *own]
        sections += own
    sections.append(Section("What was done", [*what_was_done(method, rules), *_fitted(audits)]))
    warnings = list(dict.fromkeys(warning for found in audits for warning in found.warnings))
    return Page(headline(audits, rules), answers, warnings, sections)


def _sections(found: AuditRow, rules: Mapping[str, Any], figure: Any) -> Iterator[Section]:
    yield Section("The clusters", [LOST], segments_table(found.segments, found.lost), figure)
    if table := profile_table(found):
        yield Section("Each cluster's profile", _PROFILE, table)
    if found.changes:
        whole = [f"{name} holds them all." for name in found.files if name.startswith("changes")]
        yield Section(_CHANGES[rules["threat"]], whole, changes_table(found.changes, found.breaking_budget or 0))
    if found.moved:
        whole = [f"{name} lists each row." for name in found.files if name.startswith("moved")]
        yield Section("Untouched rows that changed cluster", whole, flows_table(found.moved))
    if found.replay:
        about = "A witness is a file that holds the table and the change. To check it, run this in the report's folder:"
        yield Section("Check it yourself", [about], code=found.replay)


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
