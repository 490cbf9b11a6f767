"""An explanation of two files, the folder that it writes, and its page drawn again from that folder."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ...frames.stored import stored_table
from ...game.rules import Rules
from ...pages.page import write_page
from ...players.needs import needs_of
from ...reading.choices import conditions
from ...support.documents import load_json, write_json
from ...support.errors import InputError, located
from ...support.files import write_bytes, write_frame
from ...support.seeds import digest
from ...support.words import count, listing
from ..audit.folder import stored_drawings
from ..request import Request, Run
from ..source import Source
from ..subject import Subject
from .document import ExplainDocument
from .findings import Findings, LaterTable
from .page import explain_page
from .restored_file import require_writable, write_restored
from .restoring import Undoing

_FILES = ("explain.json", "pictures.json", "rows.csv", "moved.csv")
_HOLD_ROWS = ("report.html", "explain.json", "rows.csv", "moved.csv", "figures/", "pictures.json")


class Side(NamedTuple):
    """A file, and the conditions that choose this side's rows from it."""

    file: str
    where: Sequence[str]


def explain_files(run: Run, before: Side, after: Side, restored: Path | None) -> ExplainDocument:
    request = run.request
    earlier, later = (_source(request, side, [*before.where, *after.where]) for side in (before, after))
    if restored:
        require_writable(restored, later, request.overwrite)
        if request.out and restored.resolve() in [(request.out / name).resolve() for name in (*_FILES, *_HOLD_ROWS)]:
            raise InputError(f"{restored}: --out writes a file of that name; give --restored another")
    subject = run.only_subject(earlier, Rules(survival="members"))
    columns, complete = list(getattr(earlier.used.frame, "columns", ())), _without_gaps(subject, earlier)
    with located(later.place):
        later.use(later.later(columns, list(complete), subject.read_columns), subject.read_columns)
        reading = later.later(
            columns, [], subject.read_columns
        )  # a row that has gained a gap was edited, and not removed
    names = later.names(reading)
    table = LaterTable.of(subject, reading.frame, names, complete)
    run.claim("explain", _FILES, [subject], [digest(stored_table(table.fitted)), earlier.key])
    findings, procedure = Findings(subject, table, run.session), run.procedure(earlier, later)
    if request.out:
        procedure.disclosure = subject.names.disclosure(_HOLD_ROWS, subject.read_columns)
    if restored and (why_not := _why_not_restored(findings)):
        request.say(f"did not write {restored}, since {why_not}")
    elif restored:
        numbers = [[*own.numbers, -1] for own in (subject.names, names)]
        undoings = [Undoing(numbers[0][old], numbers[1][new], edited) for old, new, edited in findings.undoings]
        write_restored(restored, earlier, later, undoings, later.period)
        unmended = "; a column that changed as a whole is not mended there" * bool(findings.columns)
        request.say(
            f"wrote {restored}: every column of {later.place}, with {count(len(undoings), 'row')} undone" + unmended
        )
        procedure.disclosure += f" {restored.name} holds every row and column." * bool(request.out)
    places = [" ".join([source.place, *side.where]) for source, side in ((earlier, before), (later, after))]
    document = findings.document(" and ".join(places), procedure)
    if request.out:
        _store(findings, document, request.out)
    return document


def _source(request: Request, side: Side, both_sides: list[str]) -> Source:
    where = {"where": [*request.table.get("where", ()), *side.where]} if side.where else {}
    source = replace(request, table=request.table | where).source(side.file)
    source.take_as_period([condition.column for condition in conditions(both_sides)])
    return source


def _without_gaps(subject: Subject, earlier: Source) -> dict[Any, float]:
    """The columns in which a gap leaves its row out, each with its share of gaps in the earlier file."""
    takes_gaps = needs_of(getattr(subject.defender, "estimator", None)).takes_gaps and not earlier.used.complete
    if takes_gaps or earlier.reader is None:
        return {}
    names = [column.name for column in subject.codec.columns if column.levels is None and column.flag is None]
    shares = earlier.later(list(earlier.used.complete), []).frame.isna().mean() if earlier.used.complete else {}
    return {name: shares.get(name, 0.0) for name in names if name in subject.read_columns}


def _why_not_restored(findings: Findings) -> str:
    if findings.cause.cut_short:
        return "the search was cut short"
    returning = [undoing for undoing in findings.undoings if undoing.old >= 0]
    mixed = [name for name in findings.columns if any(own.new < 0 or name in own.columns for own in returning)]
    return f"it would mix earlier and later values of {listing(mixed)}, which changed as a whole" if mixed else ""


def _store(findings: Findings, document: ExplainDocument, folder: Path) -> None:
    picture = findings.picture()
    write_frame(folder / "rows.csv", findings.rows())
    write_frame(folder / "moved.csv", findings.moved().reset_index(allow_duplicates=True))
    write_json(folder / "explain.json", document)
    write_bytes(folder / "pictures.json", msgspec.json.encode([picture]))
    write_page(explain_page(document, picture.draw, with_files=True), folder)


def redraw(folder: Path) -> Path:
    document = load_json(folder / "explain.json", ExplainDocument, "explain")
    return write_page(explain_page(document, (stored_drawings(folder) or [None])[0], with_files=True), folder)
