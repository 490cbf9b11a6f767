"""The folder that an audit's --out writes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from ..game.rules import stored_rules
from ..report.commands import Replayer
from ..search.witness import Witness
from ..support.files import write_bytes, write_frame
from ..support.versions import versions
from ..support.words import slug
from .documents import AuditDocument
from .outcome import Audit, origin, profile_held, row_of
from .page import write_page
from .sentences import headline

_MOST_ROWS = 100_000  # of a table whose every profile cell gets a witness, since each holds the whole table


def document_of(audits: list[Audit], data: str, paths: dict[Witness, Path] | None = None) -> AuditDocument:
    """`paths` says where each witness was stored."""
    rows, rules = [row_of(found, paths or {}) for found in audits], stored_rules(origin(audits[0]).rules)
    return AuditDocument(data=data, versions=versions(), answer=headline(rows, rules), rules=rules, breaks=rows)


def store(audits: list[Audit], folder: Path, data: str, plugins: Sequence[Any]) -> AuditDocument:
    """Write the witnesses, the tables, the JSON and the page. Gives the JSON."""
    paths: dict[Witness, Path] = {}
    for number, found in enumerate(audits, 1):
        tag = f"-{number}-{slug(origin(found).subject.name)}" if len(audits) > 1 else ""
        witnesses = {
            f"witnesses/break{tag}": found.witness,
            f"luck/lucky{tag}": found.lucky,
            f"luck/crash{tag}": found.crash,
        }
        if profile := profile_held(found):
            write_frame(folder / f"profile{tag}.csv", profile.frame().reset_index())
            for threat, cells in profile.cells.items() if found.board.total <= _MOST_ROWS else ():
                witnesses |= {f"profile/{threat}{tag}-cluster-{k}": cell.witness for k, cell in enumerate(cells)}
        for name, witness in witnesses.items():
            if witness:
                paths[witness] = folder / f"{name}.json"
                witness.save(paths[witness])
        write_frame(folder / f"changes{tag}.csv", found.changes.reset_index(allow_duplicates=True))
        write_frame(folder / f"moved{tag}.csv", found.moved.reset_index(allow_duplicates=True))
    document = document_of(audits, data, paths)
    write_bytes(folder / "audit.json", msgspec.json.format(msgspec.json.encode(document)) + b"\n")
    write_page(
        audits, document, folder, paths, Replayer(folder, [Path(plugin).resolve() for plugin in dict.fromkeys(plugins)])
    )
    return document
