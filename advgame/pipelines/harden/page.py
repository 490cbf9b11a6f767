"""The remedies on a page, and the table that the terminal shows too."""

from collections.abc import Iterator

from ...formats.folders import has_runnable_code
from ...pages.page import Block, Code, Heading, Page, Warnings
from ...pages.text_table import TextTable
from ...support.words import as_number, count, quote
from ..audit.page import budget_text, how_bad, state_meanings, what_it_takes, which_segment
from ..page import LOST, four_answers, segments_table, what_was_done
from .advice import ABOUT, advice_for
from .document import LEAST_AGREEMENT, MEANINGS, HardenDocument, Remedy, agreement_text

_MEANINGS = {
    "remedy": "“none” is your clustering as it is.",
    "agreement": f"from 0, for unrelated clusters, to 1, for your present ones. A remedy needs {LEAST_AGREEMENT}.",
    "found": "the fewest rows that we found to break your present clusters. A better attack may need fewer.",
    "proved": "no attack can do that with fewer rows.",
    "drift followed": "if every row shifts a little, 1 means that a refit's clusters shift with them, and 0 that "
    "they stay.",
    "one fit": "how long it takes.",
}


def remedies_table(document: HardenDocument) -> TextTable:
    header = ["remedy", "state", "agreement", "found", "proved", "drift followed", "one fit"]
    meanings = _MEANINGS | state_meanings([remedy.state for remedy in document.remedies], MEANINGS)
    return TextTable(header, [[own.remedy, own.state, *_figures(own)] for own in document.remedies], meanings)


def _figures(remedy: Remedy) -> list[str]:
    if remedy.agreement is None:
        return [""] * 5
    agreement, seconds = agreement_text(remedy.agreement), f"{as_number(remedy.fit_seconds or 0, 2)} s"
    if remedy.audit is None:
        return [agreement, "", f"{remedy.lower_bound:,}" if remedy.lower_bound else "", "", seconds]
    found = "0: other clusters" if remedy.budget == 0 else budget_text(remedy.audit, with_proof=False)
    proved = (
        f"{remedy.lower_bound:,}" if remedy.lower_bound else "not measured" if remedy.audit.cut_short else "nothing"
    )
    drift = "not measured" if remedy.drift_followed is None else f"{remedy.drift_followed:.2f}"
    return [agreement, found, proved, drift, seconds]


def warnings_of(document: HardenDocument) -> Iterator[str]:
    for remedy in document.remedies:
        if remedy.state == "cannot run":
            yield f"{remedy.remedy} cannot run: {remedy.reason}"
        elif remedy.audit and remedy.budget != 0:
            yield from (f"{remedy.remedy}: {warning}" for warning in remedy.audit.warnings)


def reasons_of(document: HardenDocument) -> list[str]:
    """Why each remedy that could run was not fully attacked."""
    return [
        f"{remedy.remedy.capitalize()} was {remedy.state}: {remedy.reason}."
        for remedy in document.remedies
        if remedy.reason and remedy.state in ("skipped", "stopped early", "not tried")
    ]


def harden_page(document: HardenDocument) -> Page:
    present, best, advice = document.present, document.best, advice_for(document)
    takes = advice.gain or what_it_takes(present, document.rules)
    blocks: list[Block] = [
        four_answers(f"With no remedy: {how_bad(present)}", which_segment(present), takes, advice.next_step),
        Warnings(list(warnings_of(document))),
    ]
    if best and advice.gain:
        blocks += [Heading("What it costs, and how to apply it"), advice.cost]
        if document.track:
            blocks += ["This command starts a record of the segments, to which you add each later table:"]
            blocks += [Code(document.track), "Or in Python:"]
        blocks.append(Code(best.code, "python") if has_runnable_code(document.format) else best.code)
    blocks += [Heading("The remedies"), *(ABOUT.get(remedy.remedy, "") for remedy in document.remedies)]
    blocks += [remedies_table(document), *reasons_of(document)]
    blocks += [Heading("Your clusters"), LOST, segments_table(present.segments, present.lost)]
    if replays := [remedy.audit.replay for remedy in document.remedies if remedy.audit and remedy.audit.replay]:
        blocks += [Heading("Check it yourself"), "Each command replays a break. Run it in the report's folder."]
        blocks += map(Code, replays)
    blocks += what_was_done(document.method, document.rules)
    blocks.append(f"The clusterer was {quote(present.defender)}, on {count(present.points, 'row')}.")
    return Page(f"advgame harden: {document.data}", advice.verdict, blocks)
