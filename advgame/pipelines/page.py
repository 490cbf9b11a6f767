"""What the pages of the jobs on a pipeline share: four answers first, then tables of clusters and rows."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..pages.page import Answers, Block, Heading
from ..pages.text_table import TextTable
from ..support.words import as_number, count, isolated, joined, sentence
from .documents import Change, Flow, Procedure, Segment

LOST = (
    "A cluster, or segment, is a set of rows that the clustering puts together. It is broken up, or lost, when no "
    "cluster of a new fit both holds most of its rows and consists mostly of them."
)
_QUESTIONS = ("How bad is it?", "Which segment?", "What would it take?", "What should we do?")
_THREATS = {"replace": "changed", "add": "added", "remove": "deleted"}
_VALUES = {
    "any": "A new row could hold any values.",
    "plausible": "A new row had to be believable: within each column's range, and near a real row.",
    "copies": "A new row had to be a copy of a real one.",
}
_MEANINGS = {
    "cluster": "its name or number.",
    "rows": "how many rows.",
    "what sets it apart": "the columns in which it differs most, against the other rows.",
    "row": "its key, or else its number in the table.",
    "column": "a column of that row.",
    "old": "its value before the change.",
    "new": "its value after the change.",
    "from cluster": "where the rows were.",
    "to cluster": "where they are after the change.",
}
_MOST_NAMED = 3  # clusters, or routes between them, that one sentence can hold
_MOST_FLOWS = 25


def four_answers(*answers: str) -> Answers:
    return Answers(dict(zip(_QUESTIONS, answers, strict=True)))


def named(names: Sequence[str], segments: Sequence[Segment]) -> str:
    """Clusters with what sets each apart."""
    known = {segment.name: f", of {count(segment.size, 'row')}: {segment.description}" for segment in segments}
    phrases = [f"cluster {isolated(name, 200)}{known.get(name, '')}" for name in names[:_MOST_NAMED]]
    more = [count(len(names) - _MOST_NAMED, "more cluster")] if len(names) > _MOST_NAMED else []
    return ". Also ".join([*phrases, *more])


def who_moved(moved: Sequence[Flow], noun: str = "untouched row") -> str:
    routes = [f"{flow.rows:,} from {_flow_name(flow.source)} to {_flow_name(flow.destination)}" for flow in moved]
    if len(routes) > _MOST_NAMED:
        routes[_MOST_NAMED:] = [f"{sum(flow.rows for flow in moved[_MOST_NAMED:]):,} in other ways"]
    return f"{count(sum(flow.rows for flow in moved), noun)} changed cluster: {joined(routes)}."


def _flow_name(name: str) -> str:
    return "noise" if name == "-1" else isolated(name, 200)


def segments_table(segments: Sequence[Segment], lost: Sequence[str]) -> TextTable:
    rows = [[isolated(s.name) + " (lost)" * (s.name in lost), f"{s.size:,}", s.description] for s in segments]
    return TextTable(["cluster", "rows", "what sets it apart"], rows, _MEANINGS)


def changes_table(changes: Sequence[Change], total: int, whole: str = "") -> TextTable:
    """A line for each cell, so that a table of any width fits a phone and a sheet of paper."""
    lines = []
    for change in changes:
        label = isolated(change.row) + f", {change.times:,} times" * (change.times > 1)
        label += "".join(f"; {isolated(name)}: {isolated(value)}" for name, value in change.shown)
        for i, cell in enumerate(change.cells or [("", None, None)]):
            lines.append([label * (i == 0), *(isolated(text or "") for text in cell)])
    used = [j for j in range(4) if any(line[j] for line in lines)]
    header, left_out = ["row", "column", "old", "new"], max(total - sum(change.times for change in changes), 0)
    return TextTable([header[j] for j in used], [[line[j] for j in used] for line in lines], _MEANINGS, left_out, whole)


def flows_table(moved: Sequence[Flow]) -> TextTable:
    rows = [[_flow_name(flow.source), _flow_name(flow.destination), f"{flow.rows:,}"] for flow in moved[:_MOST_FLOWS]]
    return TextTable(["from cluster", "to cluster", "rows"], rows, _MEANINGS, len(moved) - len(rows))


def what_was_done(procedure: Procedure, rules: Mapping[str, Any] | None = None) -> Iterator[Block]:
    yield Heading("What was done")
    yield procedure.disclosure
    yield from map(sentence, procedure.notes)
    if rules:
        values = "" if rules["threat"] == "remove" else _VALUES[rules.get("values", "any")]
        yield f"Rows could be {_THREATS[rules['threat']]}. {values}"
        yield from _limits(rules)
    if procedure.effort:
        time = f", and all the work could take {as_number(procedure.seconds)} s" if procedure.seconds else ""
        yield f"A search could fit the clustering at most {count(procedure.effort, 'time')}{time}."


def _limits(rules: Mapping[str, Any]) -> Iterator[str]:
    for name, (low, high) in (rules.get("bounds") or {}).items():
        ends = [
            f"{word} {as_number(end, 12)}" for word, end in (("at least", low), ("at most", high)) if end is not None
        ]
        yield f"In a new row, {isolated(name)} had to be {joined(ends) or 'a number'}."
    if rules.get("frozen"):
        yield f"A changed row had to keep its {joined([isolated(name) for name in rules['frozen']])}."
    if rules.get("box"):
        yield "A new value had to lie within its column's range."
    if rules.get("radius"):
        yield f"A row could move a distance of at most {as_number(rules['radius'])}."
    if rules.get("target"):
        yield f"Only the loss of cluster {isolated(rules['target'])} counted."
    if rules.get("survival", "centre") == "centre":
        yield f"A cluster was lost if no centre lay within {rules['tolerance']:g} standard deviations of its own."
