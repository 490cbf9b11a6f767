"""Which remedy to recommend, and that advice in words and on a page."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from ...pages.text_table import TextTable
from ...support.words import count, quote
from ..audit.page import budget_text, how_bad, which_segment
from ..documents import HardenDocument, Remedy
from ..page import LOST, Page, Section, segments_table, what_was_done
from ..sentences import TYPES_ASSUMED, rows_changed

_LEAST_AGREEMENT = 0.9  # below this, users would see other segments
_LEAST_GAIN = 2  # without a proof: a search's own noise can be half of a budget
_ABOUT = {
    "anchored": "Anchored keeps your present clusters, and lets each refit move their centres by one small step.",
    "clipped": "Clipped caps each column of numbers at its 2nd and 98th percentiles before the fit.",
    "vote": "Vote fits many small parts of the table, and keeps the answer that most of them agree on.",
}
_COSTS = {
    "anchored": "It assumes that this table is clean. It will never discover a new cluster. "
    "Its proof is for one refit, so someone who changes rows before every refit can move the "
    "clusters little by little if you advance it.",
    "clipped": "It proves nothing, so a better attack may need fewer rows. It also hides real extreme values.",
    "vote": "Its clusters come from one small part of the table, so their edges are less exact.",
}
_COLUMNS = (
    "Agreement runs from 0, for unrelated clusters, to 1, for your present ones. Found is the fewest rows that we "
    "found to break up one of your present clusters. Proved is a number below which no attack can do that.",
    "Drift followed says how much of a real change a refit takes up: if every row shifts a little, 1 means that the "
    "clusters shift with them, and 0 that they stay.",
)


def _is_trusted(remedy: Remedy) -> bool:
    """Whether its search went far enough to mean anything."""
    return bool(remedy.audit and remedy.audit.tried_the_cheap and not remedy.audit.cut_short)


def recommended(remedies: list[Remedy]) -> Remedy | None:
    """Of those that keep the clusters and clearly help, the one with the best proof, or else the best budget."""
    present = math.inf if remedies[0].budget is None else remedies[0].budget

    def found(remedy: Remedy) -> float:
        return math.inf if remedy.budget is None else remedy.budget

    def helps(remedy: Remedy) -> bool:
        if remedy.audit is None or remedy.audit.unstable or (remedy.agreement or 0) < _LEAST_AGREEMENT:
            return False
        is_better = _is_trusted(remedy) and math.isfinite(present) and found(remedy) >= _LEAST_GAIN * max(present, 1)
        return is_better or (remedy.lower_bound or 0) > present

    return max(filter(helps, remedies[1:]), key=lambda remedy: (remedy.lower_bound or 0, found(remedy)), default=None)


def recommendation(remedies: list[Remedy], best: Remedy | None, rules: Mapping[str, Any]) -> Iterator[str]:
    """The verdict first, then what it gains, and last what it costs."""
    if best is None and not all(_is_trusted(remedy) for remedy in remedies if remedy.audit):
        yield "No remedy can be recommended yet, since a search ended too early. Give it more time or effort."
        return
    if best is None:
        yield "No remedy helps here: none both keeps your clusters and clearly takes more rows to break."
        return
    yield f"Use {best.remedy.capitalize()}."
    yield _gain(remedies[0], best, rules)
    yield _cost(best)


def _gain(present: Remedy, best: Remedy, rules: Mapping[str, Any]) -> str:
    today = f"{rows_changed(present.budget or 0, rules)} breaks your clustering today."
    found = "we found no break" if best.budget is None else f"the cheapest break that we found takes {best.budget:,}"
    proved = f" It is proved that fewer than {best.lower_bound:,} cannot. {TYPES_ASSUMED}" if best.lower_bound else ""
    return f"{today} With {best.remedy.capitalize()}, {found}.{proved}"


def _cost(best: Remedy) -> str:
    same = (
        "It keeps your clusters exactly."
        if best.agreement == 1
        else f"Its agreement with your clusters is {best.agreement:.2f}."
    )
    drift = (
        "" if best.drift_followed is None else f" One refit follows {min(best.drift_followed, 1):.0%} of a real drift."
    )
    return f"{same}{drift} {_COSTS[best.remedy]}"


def remedies_table(document: HardenDocument) -> TextTable:
    rows = []
    for remedy in document.remedies:
        if remedy.audit is None:
            rows.append([remedy.remedy, "cannot run", "", "", "", ""])
            continue
        found = "0: other clusters" if remedy.budget == 0 else budget_text(remedy.audit, with_proof=False)
        drift = "not measured" if remedy.drift_followed is None else f"{remedy.drift_followed:.2f}"
        proved = f"{remedy.lower_bound:,}" if remedy.lower_bound else "nothing"
        rows.append([remedy.remedy, f"{remedy.agreement:.2f}", found, proved, drift, f"{remedy.fit_seconds:.2g} s"])
    return TextTable(["remedy", "agreement", "found", "proved", "drift followed", "one fit"], rows, 0)


def notes(document: HardenDocument) -> Iterator[str]:
    for remedy in document.remedies:
        if remedy.audit is None:
            yield f"{remedy.remedy} cannot run: {remedy.reason}"
        elif remedy.budget != 0:
            yield from (f"{remedy.remedy}: {warning}" for warning in remedy.audit.warnings)


def harden_page(document: HardenDocument) -> Page:
    present = document.remedies[0]
    assert present.audit
    best = next((remedy for remedy in document.remedies if remedy.remedy == document.recommended), None)
    verdict, *rest = recommendation(document.remedies, best, document.rules)
    today = (
        "We found no break." if present.budget is None else f"{rows_changed(present.budget, document.rules)} breaks it."
    )
    answers = [
        f"With no remedy: {how_bad(present.audit)}",
        which_segment(present.audit),
        rest[0] if best else today,
        f"{verdict} It {_ABOUT[best.remedy].partition(' ')[2]}"
        if best
        else "Check new rows before each refit, or try other columns or another K.",
    ]
    sections = [Section("What it costs, and how to apply it", rest[1:], code=best.code)] if best else []
    replays = [remedy.audit.replay for remedy in document.remedies if remedy.audit and remedy.audit.replay]
    sections += [
        Section("The remedies", [*_ABOUT.values(), *_COLUMNS], remedies_table(document)),
        Section("Your clusters", [LOST], segments_table(present.audit.segments, present.audit.lost)),
        Section(
            "Check it yourself",
            ["Each command replays a break. Run it in the report's folder."],
            code="\n".join(replays),
        ),
        Section("What was done", [*what_was_done(document.method, document.rules), _fitted(present)]),
    ]
    return Page(_headline(present, best) if best else verdict, answers, list(notes(document)), sections)


def _headline(present: Remedy, best: Remedy) -> str:
    after = f"at least {count(best.lower_bound, 'row')}" if best.lower_bound else "more rows, as far as we found"
    today = f"where {present.budget:,} will do today"
    return f"Use {best.remedy.capitalize()}: breaking a cluster then takes {after}, {today}."


def _fitted(present: Remedy) -> str:
    assert present.audit
    return f"The clusterer was {quote(present.audit.defender)}, on {count(present.audit.points, 'row')}."
