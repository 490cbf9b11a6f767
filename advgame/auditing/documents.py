"""An audit as JSON, and as the folder that --out writes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from ..game.rules import stored_rules
from ..report.commands import Replayer
from ..search.witness import Witness
from ..support.documents import FORMAT
from ..support.files import write_bytes, write_frame
from ..tournament.ledger import slug
from ..tournament.runner import versions
from .outcome import Audit, profile_held
from .page import headline, write_page

_MOST_ROWS = 100_000  # of a table whose every profile cell gets a witness, since each holds the whole table


def document_of(audits: list[Audit], data: str, paths: dict[Witness, Path] | None = None) -> dict[str, Any]:
    """`paths` says where each witness was stored."""
    return {
        "format": FORMAT,
        "kind": "audit",
        "data": data,
        "versions": versions(),
        "answer": headline(audits),
        "rules": stored_rules(audits[0]._rules),
        "breaks": [_row(found, paths or {}) for found in audits],
    }


def _row(found: Audit, paths: dict[Witness, Path]) -> dict[str, Any]:
    def beside(witness: Witness | None) -> dict[str, Any] | None:
        return None if witness is None else {"budget": witness.budget, "witness": path_of(witness)}

    def path_of(witness: Witness | None) -> str | None:
        return str(paths[witness]) if witness in paths else None

    profile, rows = profile_held(found), None
    if profile:
        frame = profile.frame().reset_index()
        rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
        for k, row in enumerate(rows):
            row["witnesses"] = {threat: path_of(cells[k].witness) for threat, cells in profile.cells.items()}
    flows = found.moved.astype(str).value_counts()
    return {
        "defender": found._subject.name,
        "measure": found.measure,
        "points": found.board.total,
        "clusters": found.board.clusters,
        "seed": found.seed,
        "keep": found.keep,
        "breaking_budget": found.budget,
        "lower_bound": found.lower_bound,
        "exact": found.exact,
        "cut_short": found.cut_short,
        "limit": found.limit,
        "share": found.share,
        "attack": found.attack,
        "rate": found.rate,
        "reseeding": found.reseeding,
        "weakest": found.weakest,
        "lost": found.lost,
        "rows": found.rows,
        "moved": [{"from": start, "to": end, "rows": int(number)} for (start, end), number in flows.items()],
        "lucky": beside(found.lucky),
        "crash": beside(found.crash),
        "cure": found.cure,
        "warnings": list(found.warnings),
        "witness": path_of(found.witness),
        "profile": rows,
        "profile_cut_short": bool(profile and profile.cut_short),
    }


def store(audits: list[Audit], folder: Path, data: str, plugins: Sequence[Any]) -> dict[str, Any]:
    """Write the witnesses, the tables, the JSON and the page. Gives the JSON."""
    paths: dict[Witness, Path] = {}
    for number, found in enumerate(audits, 1):
        tag = f"-{number}-{slug(found._subject.name)}" if len(audits) > 1 else ""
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
        audits, folder, data, paths, Replayer(folder, [Path(plugin).resolve() for plugin in dict.fromkeys(plugins)])
    )
    return document
