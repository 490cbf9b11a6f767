"""The folder that an audit's --out writes, and its page drawn again from that folder."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from ...game.goal import target_of
from ...game.rules import stored_rules
from ...pages.commands import Replayer
from ...pages.moves import before_and_after
from ...pages.picture import Picture, drawn
from ...search.witness import Witness
from ...support.documents import load_json
from ...support.errors import InputError
from ...support.files import write_bytes, write_frame
from ...support.versions import versions
from ...support.words import slug
from ..documents import AuditDocument, Method
from ..page import write_page
from ..sentences import headline
from .job import agreements
from .outcome import Audit, origin, picture_of, profile_held, row_of
from .page import audit_page
from .profile import variants
from .running import witness_for

_MOST_CELLS = 1_000_000  # of a table whose every profile cell gets a witness, since each holds the whole table


def document_of(audits: list[Audit], data: str, method: Method, paths: dict[Any, Path] | None = None) -> AuditDocument:
    """`paths` says where each witness was stored."""
    rows, rules = [row_of(found, paths or {}) for found in audits], stored_rules(origin(audits[0]).rules)
    for row, agreement in zip(rows, agreements(audits)):
        row.agreement = agreement
    answer = headline(rows, rules)
    return AuditDocument(data=data, versions=versions(), answer=answer, rules=rules, breaks=rows, method=method)


def write_json(path: Path, document: Any) -> None:
    write_bytes(path, msgspec.json.format(encoded_json(document)) + b"\n")


def encoded_json(document: Any) -> bytes:
    return msgspec.json.encode(document, enc_hook=str)  # a row's label may be of any type


def store(audits: list[Audit], folder: Path, data: str, method: Method, plugins: Sequence[Any]) -> AuditDocument:
    """Write the witnesses, the tables, the JSON and the page. Gives the JSON."""
    tags = [f"-{i}-{slug(origin(found).subject.name)}" if len(audits) > 1 else "" for i, found in enumerate(audits, 1)]
    paths: dict[Any, Path] = {}
    for found, tag in zip(audits, tags):
        for key, name, witness in _witnesses(found, tag):
            if witness and key not in paths:
                paths[key] = folder / f"{name}.json"
                witness.save(paths[key])
        if profile := profile_held(found):
            nowhere = [" ".join(profile.got_nowhere(k)) for k in range(found.board.clusters)]
            write_frame(folder / f"profile{tag}.csv", profile.frame().assign(got_nowhere=nowhere).reset_index())
        write_frame(folder / f"changes{tag}.csv", found.changes.reset_index(allow_duplicates=True))
        write_frame(folder / f"moved{tag}.csv", found.moved.reset_index(allow_duplicates=True))
    document, replayer = document_of(audits, data, method, paths), Replayer.with_copies(folder, plugins)
    for row, found, tag in zip(document.breaks, audits, tags):
        row.files = [f"changes{tag}.csv", f"moved{tag}.csv"]
        row.replay = replayer.command(paths[found.witness], found.witness.defender) if found.witness else None
    pictures = [found.witness and picture_of(found) for found in audits]
    write_json(folder / "audit.json", document)
    write_bytes(folder / "pictures.json", msgspec.json.encode(pictures))
    _draw(document, [picture and drawn(picture) for picture in pictures], folder)
    return document


def _witnesses(found: Audit, tag: str) -> Iterator[tuple[Any, str, Witness | None]]:
    yield found.witness, f"witnesses/break{tag}", found.witness
    yield found.stable_witness, f"witnesses/stable{tag}", found.stable_witness
    yield found.lucky, f"luck/lucky{tag}", found.lucky
    yield found.crash, f"luck/crash{tag}", found.crash
    (subject, rules, *_), profile = origin(found), profile_held(found)
    if profile and getattr(subject.codec.original, "nnz", found.board.points.size) <= _MOST_CELLS:
        for threat, own in variants(rules).items():
            for k, cell in enumerate(profile.cells[threat]):
                goal = target_of(found.board, k)
                witness = witness_for(subject, subject.game(own, [goal]), goal, cell.best)
                yield (found.board, threat, k), f"profile/{threat}{tag}-cluster-{k}", witness


def _draw(document: AuditDocument, figures: list[Any], folder: Path) -> Path:
    page = audit_page(document.breaks, document.rules, document.method, figures)
    return write_page(page, f"advgame audit: {document.data}", folder)


def stored_figures(folder: Path) -> list[Any] | None:
    with suppress(OSError, msgspec.DecodeError):
        pictures = msgspec.json.decode((folder / "pictures.json").read_bytes(), type=list[Picture | None])
        return [picture and drawn(picture) for picture in pictures]
    return None


def redraw(folder: Path) -> Path:
    document = load_json(folder / "audit.json", AuditDocument, "audit")
    figures = stored_figures(folder)
    if figures is None or len(figures) != len(document.breaks):
        figures = [_from_its_witness(row, folder) for row in document.breaks]
    return _draw(document, figures, folder)


def _from_its_witness(row: Any, folder: Path) -> Any:
    """1.1.0 stored no picture and no command, but its witness gives both."""
    with suppress(InputError):
        if row.witness:
            path = folder / "witnesses" / row.witness.replace("\\", "/").rpartition("/")[2]
            witness = Witness.load(path)
            row.replay = row.replay or Replayer(folder).command(path, witness.defender)
            return before_and_after(witness)
    return None
