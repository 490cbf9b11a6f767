"""An audit of a file, the folder that it writes, and its page drawn again from that folder."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

import msgspec

from ...game.goal import target_of
from ...game.rules import Rules, stored_rules
from ...pages.commands import Replayer
from ...pages.page import write_page
from ...pages.picture import Picture
from ...search.witness import Witness
from ...support.documents import load_json, write_json
from ...support.errors import InputError
from ...support.files import write_bytes, write_frame
from ...support.words import slug
from ..documents import Procedure
from ..request import Run
from .audited import Audited, Paths, document_of
from .document import AuditDocument, AuditRow
from .page import audit_page
from .profile import variants
from .running import audit_all, game_for
from .witnesses import columns_in, witness_for

_FILES = ("audit.json", "pictures.json", "changes.csv", "moved.csv", "profile.csv", "witnesses/break.json")
_MOST_CELLS = 1_000_000  # of a table whose every profile cell gets a witness, since each holds the whole table


def audit_file(run: Run, file: str, rules: Rules, keep: int | None, profiled: bool) -> AuditDocument:
    request, source = run.request, run.request.source(file)
    subjects = run.subjects(source, rules)
    for subject in subjects:
        game_for(subject, rules, keep)  # a bad rule is refused before the folder is touched
    run.claim("audit", _FILES, subjects, [stored_rules(rules), keep, request.effort.fits])
    audits = audit_all(subjects, rules, keep, run.session, profiled)
    if request.out is None:
        return document_of(audits, source.place, run.procedure(source))
    return _store(audits, request.out, source.place, run.procedure(source), request.files)


def _store(audits: list[Audited], folder: Path, data: str, procedure: Procedure, plugins: list[str]) -> AuditDocument:
    tags = [f"-{i}-{slug(audited.subject.name)}" if len(audits) > 1 else "" for i, audited in enumerate(audits, 1)]
    paths: Paths = {}
    columns = dict.fromkeys(name for audited in audits for name in audited.subject.read_columns)
    for audited, tag in zip(audits, tags):
        for key, name, witness in _witnesses(audited, tag):
            if witness and key not in paths:
                paths[key] = folder / f"{name}.json"
                witness.save(paths[key])
                columns |= dict.fromkeys(columns_in(audited.subject, witness))
        if profile := audited.profile:
            nowhere = [" ".join(profile.got_nowhere(k)) for k in range(profile.board.clusters)]
            write_frame(folder / f"profile{tag}.csv", profile.frame().assign(got_nowhere=nowhere).reset_index())
        moved = audited.relabelled.moved(audited.subject.names.index)
        write_frame(folder / f"changes{tag}.csv", audited.old_and_new().reset_index(allow_duplicates=True))
        write_frame(folder / f"moved{tag}.csv", moved.reset_index(allow_duplicates=True))
    whole = [f"{name}/ (every row)" for name in dict.fromkeys(path.parent.name for path in paths.values())]
    files = [*whole, "report.html", "audit.json", "the CSV files", "figures/", "pictures.json", "matches.log"]
    procedure.disclosure = audits[0].subject.names.disclosure(files, list(columns))
    document, replayer = document_of(audits, data, procedure, paths), Replayer.with_copies(folder, plugins)
    for row, witness, tag in zip(document.breaks, (audited.found.witness for audited in audits), tags):
        row.files = [f"changes{tag}.csv", f"moved{tag}.csv"]
        row.replay = replayer.command(paths[witness], witness.defender) if witness else None
    pictures = [audited.picture() if audited.found.witness else None for audited in audits]
    write_json(folder / "audit.json", document)
    write_bytes(folder / "pictures.json", msgspec.json.encode(pictures))
    write_page(audit_page(document, [picture and picture.draw for picture in pictures]), folder)
    return document


def _witnesses(audited: Audited, tag: str) -> Iterator[tuple[Any, str, Witness | None]]:
    yield audited.found.witness, f"witnesses/break{tag}", audited.found.witness
    yield audited.stable_witness, f"witnesses/stable{tag}", audited.stable_witness
    yield audited.lucky, f"luck/lucky{tag}", audited.lucky
    yield audited.crash, f"luck/crash{tag}", audited.crash
    subject, board = audited.subject, audited.subject.board
    if audited.profile and getattr(subject.codec.original, "nnz", board.points.size) <= _MOST_CELLS:
        for threat, own in variants(audited.rules).items():
            for k, cell in enumerate(audited.profile.cells[threat]):
                goal = target_of(board, k)
                witness = witness_for(
                    subject, subject.game(own, [goal]), goal, cell.best.on(board) if cell.best else None
                )
                yield (board, threat, k), f"profile/{threat}{tag}-cluster-{k}", witness


def stored_drawings(folder: Path) -> list[Any]:
    """None at all, if the folder's pictures are missing or damaged."""
    try:
        pictures = msgspec.json.decode((folder / "pictures.json").read_bytes(), type=list[Picture | None])
    except (OSError, msgspec.DecodeError):
        return []
    return [picture and picture.draw for picture in pictures]


def redraw(folder: Path) -> Path:
    document, drawings = load_json(folder / "audit.json", AuditDocument, "audit"), stored_drawings(folder)
    if len(drawings) != len(document.breaks):
        drawings = [_from_its_witness(row, folder) for row in document.breaks]
    return write_page(audit_page(document, drawings), folder)


def _from_its_witness(row: AuditRow, folder: Path) -> Any:
    """The witness gives both a picture and the command."""
    from ...pages.moves import before_and_after

    path = folder / "witnesses" / PureWindowsPath(row.witness or "none").name
    try:
        witness = Witness.load(path)
    except InputError:
        return None
    row.replay = row.replay or Replayer(folder).command(path, witness.defender)
    return partial(before_and_after, witness, None)
