"""What `harden` does."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..game.rules import stored_rules
from ..pages.commands import Replayer
from ..pipelines.audit.folder import write_json
from ..pipelines.audit.job import audit_rules
from ..pipelines.documents import HardenDocument, Method
from ..pipelines.harden.job import Tried, document_of, remedies_frame, try_remedies
from ..pipelines.harden.page import harden_page, notes, recommendation, remedies_table
from ..pipelines.page import write_page
from ..pipelines.sentences import TYPES_ASSUMED
from ..support.documents import load_json
from ..support.files import write_frame
from ..support.words import plain
from .auditing import finish, print_json
from .given import Given
from .output import print_table
from .subjects import Source, method_of, only_subject, open_out, plugins_of, session_of


def show_remedies(given: Given) -> int:
    rules, out = audit_rules(given.rules()), given["out"]
    with session_of(given) as (session, stack):
        source = Source(given, given["data"])
        subject = only_subject(source, rules, session)
        subject.game(rules, given["keep"])  # a bad rule is refused before the folder is touched
        open_out(given, "harden", [subject], [stored_rules(rules), given.those_set("keep", "effort")], session, stack)
        tried, method = try_remedies(subject, rules, given["keep"], session), method_of(session, source)
        if out:
            document = _store(tried, out, source.place, method, plugins_of(given))
        else:
            document = document_of(tried, source.place, method, {})
    best = next((remedy for remedy in document.remedies if remedy.remedy == document.recommended), None)
    if given["json"]:
        print_json(document)
    else:
        print_table(remedies_table(document))
        if not (best and best.lower_bound) and any(remedy.lower_bound for remedy in document.remedies):
            print(TYPES_ASSUMED)
        print(*map(plain, recommendation(document.remedies, best, document.rules)), sep="\n")
        print(f"\n{best.code}\n" if best else "", end="")
    gated = (best or document.remedies[0]).audit
    return finish(given, session, list(notes(document)), [gated] if gated else [])


def _store(tried: dict[str, Tried], folder: Path, data: str, method: Method, plugins: Sequence[Any]) -> HardenDocument:
    witnesses = {name: found.witness for name, (found, _, _) in tried.items() if found and found.witness}
    paths = {witness: folder / "witnesses" / f"{name}.json" for name, witness in witnesses.items()}
    for witness, path in paths.items():
        witness.save(path)
    document, replayer = document_of(tried, data, method, paths), Replayer.with_copies(folder, plugins)
    for remedy in document.remedies:
        if remedy.audit and (own := witnesses.get(remedy.remedy)):
            remedy.audit.replay = replayer.command(paths[own], own.defender)
    write_frame(folder / "remedies.csv", remedies_frame(document).reset_index())
    write_json(folder / "harden.json", document)
    _draw(document, folder)
    return document


def _draw(document: HardenDocument, folder: Path) -> Path:
    return write_page(harden_page(document), f"advgame harden: {document.data}", folder)


def redraw(folder: Path) -> Path:
    return _draw(load_json(folder / "harden.json", HardenDocument, "harden"), folder)
