"""One design for the pages of `audit`, `harden` and `explain`: four answers first, and then the details."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..pages.gallery import Gallery, embedded
from ..pages.templates import fill_template
from ..pages.text_table import TextTable
from ..support.files import write_bytes
from ..support.words import count, isolated, joined
from .documents import Change, Flow, Method, Segment
from .sentences import flow_name

QUESTIONS = ("How bad is it?", "Which segment?", "What would it take?", "What should we do?")
LOST = (
    "A cluster, or segment, is a set of rows that the clustering puts together. It is broken up, or lost, when no "
    "cluster of a new fit both holds most of its rows and consists mostly of them."
)
_THREATS = {"replace": "changed", "add": "added", "remove": "deleted"}
_VALUES = {
    "any": "A new row could hold any values.",
    "plausible": "A new row had to be believable: within each column's range, and near a real row.",
    "copies": "A new row had to be a copy of a real one.",
}
_MOST_FLOWS = 25


class Section(NamedTuple):
    heading: str
    paragraphs: Sequence[str] = ()
    table: TextTable | None = None
    figure: Any = None  # Matplotlib's
    code: str | None = None


class Page(NamedTuple):
    headline: str
    answers: Sequence[str]
    warnings: Sequence[str]
    sections: Sequence[Section]


def card(page: Page) -> str:
    """For a notebook."""
    figures = [s.figure and {"source": embedded(s.figure), "caption": "", "file": ""} for s in page.sections]
    return fill_template("advgame.pages", "card.html", page=page, figures=figures, questions=QUESTIONS)


def write_page(page: Page, title: str, folder: Path) -> Path:
    gallery, figures = Gallery(folder), []
    is_one = sum(section.figure is not None for section in page.sections) == 1
    for section in page.sections:
        name = "before-and-after" if is_one else f"before-and-after-{len(gallery.names) + 1}"
        figures.append(section.figure and gallery.add_figure(name, section.figure))
    page = page._replace(warnings=[*page.warnings, *gallery.advice()])
    text = fill_template("advgame.pages", "page.html", page=page, figures=figures, questions=QUESTIONS, title=title)
    write_bytes(folder / "report.html", text.encode(errors="replace"))
    gallery.clear_stale()
    return folder / "report.html"


def segments_table(segments: Sequence[Segment], lost: Sequence[str]) -> TextTable:
    rows = [[isolated(s.name) + " (lost)" * (s.name in lost), f"{s.size:,}", s.description] for s in segments]
    return TextTable(["cluster", "rows", "what sets it apart from the other rows"], rows, 0)


def changes_table(changes: Sequence[Change], total: int) -> TextTable:
    """A row's cells stand in one column of text, so that a table of any width fits a phone and a sheet of paper."""
    rows = []
    for change in changes:
        cells = [
            isolated(name) + ": " * bool(old or new) + " → ".join(isolated(value) for value in (old, new) if value)
            for name, old, new in change.cells
        ]
        rows.append([change.row + f", {change.times:,} times" * (change.times > 1), "; ".join(cells)])
    return TextTable(["row", "values"], rows, max(total - sum(change.times for change in changes), 0))


def flows_table(moved: Sequence[Flow]) -> TextTable:
    rows = [[flow_name(flow.source), flow_name(flow.destination), f"{flow.rows:,}"] for flow in moved[:_MOST_FLOWS]]
    return TextTable(["from cluster", "to cluster", "rows"], rows, len(moved) - len(rows))


def what_was_done(method: Method, rules: Mapping[str, Any] | None = None) -> Iterator[str]:
    yield from (f"{note[:1].upper()}{note[1:]}." for note in method.notes)
    if rules:
        yield f"Rows could be {_THREATS[rules['threat']]}. " + _VALUES[rules.get("values", "any")] * (
            rules["threat"] != "remove"
        )
        yield from _limits(rules)
    if method.effort:
        time = f", and all the work at most {count(method.seconds, 'second')}" if method.seconds else ""
        yield f"A search could fit the clustering at most {count(method.effort, 'time')}{time}."


def _limits(rules: Mapping[str, Any]) -> Iterator[str]:
    for name, (low, high) in (rules.get("bounds") or {}).items():
        ends = [f"{word} {end:.15g}" for word, end in (("at least", low), ("at most", high)) if end is not None]
        yield f"In a new row, {isolated(name)} had to be {joined(ends) or 'a number'}."
    if rules.get("frozen"):
        yield f"A changed row had to keep its {joined([isolated(name) for name in rules['frozen']])}."
    if rules.get("box"):
        yield "A new value had to lie within its column's range."
    if rules.get("radius"):
        yield f"A row could move a distance of at most {rules['radius']:g}."
    if rules.get("target"):
        yield f"Only the loss of cluster {isolated(rules['target'])} counted."
    if rules.get("survival", "centre") == "centre":
        yield f"A cluster was lost if no centre lay within {rules['tolerance']:g} standard deviations of its own."
