"""What `audit`, `harden` and `explain` print."""

import sys
from collections.abc import Iterable

from ..pipelines.audit.document import AuditRow
from ..pipelines.audit.job import audit_rules
from ..pipelines.audit.sentences import clusters_named, details, no_attack_needed, on_your_word
from ..pipelines.documents import Procedure
from ..pipelines.page import changes_table, segments_table
from ..pipelines.request import Run, running
from ..support.words import count
from .gate import Claim, passes
from .given import Given
from .output import INTERRUPTED_STATUS, print_json, print_lines, print_table, say


def show_audit(given: Given) -> int:
    from ..pipelines.audit.folder import audit_file
    from ..pipelines.audit.page import comparison, profile_table, warnings_of

    rules = audit_rules(given.rules())
    with running(given.request()) as run:
        document = audit_file(run, given["data"], rules, given["keep"], given["profile"])
    if given["json"]:
        print_json(document)
    else:
        if len(document.breaks) > 1:
            print_lines(document.answer)
            print_table(comparison(document.breaks))
        for row in document.breaks:
            print_lines(row.summary, *details(row))
            for table in filter(None, [segments_table(row.segments, row.lost), profile_table(row)]):
                print_table(table)
    return _finish(given, run, document.method, warnings_of(document.breaks), document.breaks)


def show_remedies(given: Given) -> int:
    from ..pipelines.harden.advice import in_words
    from ..pipelines.harden.folder import harden_file
    from ..pipelines.harden.page import reasons_of, remedies_table, warnings_of

    rules = audit_rules(given.rules())
    with running(given.request()) as run:
        document = harden_file(run, given["data"], rules, given["keep"], given["remedies"])
    best = document.best
    if given["json"]:
        print_json(document)
    else:
        print_table(remedies_table(document))
        print_lines(*reasons_of(document), *in_words(document))
        print(f"{best.code}\n" if best else "", end="")
        if document.track:
            print(f"\nTo keep these segments from one period to the next, run:\n{document.track}")
    return _finish(given, run, document.method, warnings_of(document), [best and best.audit or document.present])


def show_explanation(given: Given) -> int:
    from ..pipelines.explain.folder import Side, explain_files
    from ..pipelines.explain.page import in_full

    before, after = (Side(given[side], given[f"{side}_where"] or ()) for side in ("before", "after"))
    with running(given.request()) as run:
        document = explain_files(run, before, after, given["restored"])
    if given["json"]:
        print_json(document)
    else:
        print_lines(*in_full(document))
        if document.unusual:
            print_table(changes_table(document.rows, sum(document.undone.values())))
    return _finish(given, run, document.method, document.warnings, [])


def _finish(given: Given, run: Run, procedure: Procedure, warnings: Iterable[str], gated: list[AuditRow]) -> int:
    """Say the warnings and where the results are, and give the exit status."""
    sys.stdout.flush()
    for warning in dict.fromkeys(warnings):
        say(f"warning: {warning}")
    if run.session.reused:
        say(f"reused {count(run.session.reused, 'stored search', 'stored searches')}")
    if out := given["out"]:
        say(f"wrote the results to {out}; open {out / 'report.html'}")
        say(procedure.disclosure)
    passed = not given["require"] or passes(map(_claim, gated), given["require"], given["proof"], "row")
    return INTERRUPTED_STATUS if run.session.interrupted else int(not passed)


def _claim(row: AuditRow) -> Claim:
    fault = None
    if row.empty:
        fault = no_attack_needed(row)
    elif row.alarms:
        fault = f"the data have changed. {' '.join(row.alarms)}"
    elif row.unstable:
        fault = f"a new seed alone loses {clusters_named(row.unstable)} of {row.defender}"
    condition = f", if the columns keep their types{on_your_word(row)}"
    who = f"an attack breaks {row.defender}"
    return Claim(who, row.breaking_budget, row.lower_bound, not row.cut_short, row.tried_the_cheap, fault, condition)
