"""What `audit` does."""

import sys
from typing import Any

from ..game.rules import stored_rules
from ..jobs.session import Session
from ..pipelines.audit.folder import document_of, encoded_json, store
from ..pipelines.audit.job import audit_rules
from ..pipelines.audit.page import comparison, profile_table
from ..pipelines.audit.running import audit_all
from ..pipelines.documents import AuditDocument, AuditRow
from ..pipelines.page import segments_table
from ..pipelines.sentences import details
from ..support.words import count, listing, plain
from .given import Given
from .output import Claim, passes, print_table, say
from .playing import INTERRUPTED_STATUS
from .subjects import Source, method_of, open_out, plugins_of, session_of, subjects_of


def show_audit(given: Given) -> int:
    rules, out = audit_rules(given.rules()), given["out"]
    with session_of(given) as (session, stack):
        source = Source(given, given["data"])
        subjects = subjects_of(source, rules, session)
        for subject in subjects:
            subject.game(rules, given["keep"])  # a bad rule is refused before the folder is touched
        open_out(given, "audit", subjects, [stored_rules(rules), given.those_set("keep", "effort")], session, stack)
        audits = audit_all(subjects, rules, given["keep"], session, given["profile"])
        method = method_of(session, source)
        if out:
            document = store(audits, out, source.place, method, plugins_of(given))
        else:
            document = document_of(audits, source.place, method)
    if given["json"]:
        print_json(document)
    else:
        _show(document)
    return finish(given, session, [warning for row in document.breaks for warning in row.warnings], document.breaks)


def print_json(document: Any) -> None:
    print(encoded_json(document).decode())


def finish(given: Given, session: Session, warnings: list[str], gated: list[AuditRow]) -> int:
    """Say the warnings and where the results are, and give the exit status."""
    sys.stdout.flush()
    for warning in dict.fromkeys(warnings):
        say(f"warning: {warning}")
    if session.reused:
        say(f"reused {count(session.reused, 'stored search', 'stored searches')}")
    if out := given["out"]:
        say(f"wrote the results to {out}; open {out / 'report.html'}")
    passed = not given["require"] or passes(map(_claim, gated), given["require"], given["proof"], "row")
    return INTERRUPTED_STATUS if session.interrupted else int(not passed)


def _claim(row: AuditRow) -> Claim:
    unstable = f"a new seed alone loses cluster {listing(row.unstable)} of {row.defender}" if row.unstable else None
    who = f"auto breaks {row.defender}"
    return Claim(who, row.breaking_budget, row.lower_bound, not row.cut_short, row.tried_the_cheap, unstable)


def _show(document: AuditDocument) -> None:
    if len(document.breaks) > 1:
        print(plain(document.answer), end="\n\n")
        print_table(comparison(document.breaks))
    for row in document.breaks:
        print(*map(plain, [row.summary, *details(row)]), sep="\n", end="\n\n")
        print_table(segments_table(row.segments, row.lost))
        if table := profile_table(row):
            print_table(table)
