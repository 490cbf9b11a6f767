"""The remedies for a file, the folder that they are written to, and its page drawn again from that folder."""

from pathlib import Path

from ...game.rules import Rules, stored_rules
from ...pages.commands import Replayer
from ...pages.page import write_page
from ...support.documents import load_json, write_json
from ...support.files import write_frame
from ..audit.running import game_for
from ..audit.witnesses import columns_in
from ..request import Run
from .code import opening_for_a_file
from .document import HardenDocument
from .job import remedies_frame
from .page import harden_page
from .trying import checked_remedies, document_of, try_remedies

_FILES = ("harden.json", "remedies.csv")


def harden_file(run: Run, file: str, rules: Rules, keep: int | None, remedies: str | None) -> HardenDocument:
    request, names = run.request, checked_remedies(remedies)
    source, folder = request.source(file), request.out
    subject = run.only_subject(source, rules)
    game_for(subject, rules, keep)  # a bad rule is refused before the folder is touched
    run.claim("harden", _FILES, [subject], [stored_rules(rules), keep, request.effort.fits])
    tried = try_remedies(subject, names, rules, keep, request.row_by_row, run.session)
    witnesses = {name: own.audited.found.witness for name, own in tried.items() if own.audited}
    paths = {
        witness: folder / "witnesses" / f"{name}.json" for name, witness in witnesses.items() if witness and folder
    }
    opening = opening_for_a_file(request, source, file, subject)
    document = document_of(tried, opening, source.place, run.procedure(source), paths)
    if document.recommended == "anchored" and file != "-":
        word = ["--row-by-row"] * request.row_by_row
        document.track = request.command("track", Path(file).resolve(), *word, "--out", "segments")
    if folder is None:
        return document
    replayer, columns = Replayer.with_copies(folder, request.files), dict.fromkeys(subject.read_columns)
    for remedy in document.remedies:
        if remedy.audit and (witness := witnesses[remedy.remedy]):
            witness.save(paths[witness])
            remedy.audit.replay = replayer.command(paths[witness], witness.defender)
            columns |= dict.fromkeys(columns_in(subject, witness))
    files = [*["witnesses/ (every row)"] * bool(paths), "harden.json", "matches.log"]
    document.method.disclosure = subject.names.disclosure(files, list(columns))
    write_frame(folder / "remedies.csv", remedies_frame(document).reset_index())
    write_json(folder / "harden.json", document)
    write_page(harden_page(document), folder)
    return document


def redraw(folder: Path) -> Path:
    return write_page(harden_page(load_json(folder / "harden.json", HardenDocument, "harden")), folder)
