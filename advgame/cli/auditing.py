"""What `audit` does."""

import re
import sys
from contextlib import nullcontext, redirect_stdout
from dataclasses import replace
from pathlib import Path

import msgspec

from ..auditing.audit import audit_rules, audited, effort_of, was_interrupted
from ..auditing.folder import document_of, store
from ..auditing.outcome import Audit, details
from ..auditing.page import comparison, profile_table
from ..auditing.profile import profile_of
from ..auditing.subject import Subject, subject_of
from ..game.board import fingerprint
from ..game.rules import Rules, stored_rules
from ..players.adapting import DefenderLike
from ..players.clusterer import with_clusters
from ..players.registry import Registry
from ..players.specs import OBJECT, Spec, describe
from ..scenario.files import named_columns, open_table
from ..scenario.schema import Data
from ..support.errors import InputError, located, quoted
from ..support.seeds import digest
from ..support.words import distinct, plain
from ..tables.columns import Reader
from ..tables.readings import Reading, readings
from ..tournament.store import open_store
from .given import Given, parse_player
from .output import Claim, passes, print_table, say
from .playing import INTERRUPTED_STATUS

_IN_A_FILE = re.compile(r"(.+\.py):(\w+)")
_MOST_K = 50  # values in one range


def show_audit(given: Given) -> int:
    rules, out = audit_rules(given.rules()), given["out"]
    table = {key: value for key, value in given.table().items() if key != "clusters"}
    reader, place = open_table(Data(**table), Path())
    with redirect_stdout(sys.stderr):  # whatever their code prints
        with located(place):
            subjects = _subjects(given, reader, rules, place)
        settings = [stored_rules(rules), given.those_set("keep", "effort", "profile")]
        identity = digest([(fingerprint(s.board), describe(s.defender), s.seed) for s in subjects], settings)
        with open_store(out, identity, given["overwrite"]) if out else nullcontext():
            audits = _audit_all(subjects, rules, given)
            plugins = [
                *(given["plugins"] or ()),
                *(found[1] for spec in given["clusterer"] if (found := _IN_A_FILE.fullmatch(spec))),
            ]
            document = store(audits, out, place, plugins) if out else document_of(audits, place)
    if given["json"]:
        print(msgspec.json.encode(document).decode())
    else:
        _show(audits, document.answer)
    sys.stdout.flush()
    for warning in dict.fromkeys(warning for found in audits for warning in found.warnings):
        say(f"warning: {warning}")
    if out:
        say(f"wrote the audit and its witnesses to {out}; open {out / 'report.html'}")
    finished = len(audits) == len(subjects)
    claims = [
        Claim(f"auto breaks {s.name}", a.budget, a.lower_bound, finished and not a.cut_short)
        for s, a in zip(subjects, audits)
    ]
    passed = not given["require"] or passes(claims, given["require"], given["proof"])
    return INTERRUPTED_STATUS if was_interrupted(audits[-1]) else int(not passed)


def _audit_all(subjects: list[Subject], rules: Rules, given: Given) -> list[Audit]:
    effort = effort_of(given["effort"], given["seconds"], given["workers"])
    searches = len(subjects) * (2 if given["profile"] else 1)
    each = replace(effort, seconds=effort.seconds and effort.seconds / searches)
    audits = []
    for subject in subjects:
        subject.game(rules, given["keep"])  # a bad rule is refused before any search
        profile = profile_of(subject, rules, each, []) if given["profile"] else None
        audits.append(audited(subject, rules, given["keep"], each, profile))
        if was_interrupted(audits[-1]):
            break
    return audits


def _subjects(given: Given, reader: Reader, rules: Rules, place: str) -> list[Subject]:
    """Each clusterer at each K, with the fullest reading of the table that it can fit."""
    subjects, said = [], set()
    sizes: list[int | None] = [*_sizes(given["clusters"] or [])] or [None]
    for spec in given["clusterer"]:
        in_file = _IN_A_FILE.fullmatch(spec)
        for k in sizes:
            failures = []
            for reading in readings(reader, named_columns(given["columns"], reader), given["label"], bool(in_file)):
                clusterer, stored = (
                    _in_a_file(given.registry(in_file[1]), in_file[2], k)
                    if in_file
                    else (_named(given, spec, k, reading), None)
                )
                try:
                    subject = subject_of(clusterer, reading.frame, reading.labels, given["seed"] or 0, rules)
                    break
                except InputError as error:
                    failures.append(error)
            else:
                raise failures[0] if failures else InputError("no column holds measurements; give --columns A,B")
            for note in reading.notes:
                if note not in said:
                    said.add(note)
                    say(f"{place}: {note}")
            name = in_file[2] if in_file else subject.name
            subjects.append(replace(subject, name=f"{name} (K = {k})" if len(sizes) > 1 else name, spec=stored))
    return [replace(subject, name=name) for subject, name in zip(subjects, distinct([s.name for s in subjects]))]


def _named(given: Given, text: str, k: int | None, reading: Reading) -> DefenderLike:
    """K is the one asked for, or else the number of labels, unless the spec sets its own."""
    registry, spec = given.registry(), parse_player(text)
    labelled = None if reading.labels is None else len(set(reading.labels.tolist()) - {"-1"})
    clusterer = registry.build("defender", registry.sized(spec, k or labelled))
    return clusterer if k is None else with_clusters(clusterer, k)


def _in_a_file(registry: Registry, name: str, k: int | None) -> tuple[DefenderLike, Spec | None]:
    """The user's object, and how a witness names it if its parameters cannot describe it."""
    spec: Spec = {"use": OBJECT + name} if k is None else {"use": OBJECT + name, "clusters": k}
    clusterer = registry.build("defender", spec)
    try:
        Registry().build("defender", describe(clusterer))
    except InputError:
        return clusterer, spec
    return clusterer, None


def _sizes(texts: list[str]) -> list[int]:
    sizes: list[int] = []
    for part in ",".join(texts).split(",") if texts else ():
        span = re.fullmatch(r"\s*([0-9]{1,4})\s*(?:(?:-|\.\.)\s*([0-9]{1,4})\s*)?", part)
        if not span or not 0 <= int(span[2] or span[1]) - int(span[1]) < _MOST_K:
            raise InputError(f"--clusters: cannot read {quoted(part)}; write K, or up to {_MOST_K} as in 3,4,5 or 3-5")
        sizes += range(int(span[1]), int(span[2] or span[1]) + 1)
    return list(dict.fromkeys(sizes))


def _show(audits: list[Audit], answer: str) -> None:
    if len(audits) > 1:
        print(plain(answer), end="\n\n")
        print_table(comparison(audits))
    for found in audits:
        print(*map(plain, [found.summary, *details(found)]), sep="\n", end="\n\n")
        if table := profile_table(found):
            print_table(table)
