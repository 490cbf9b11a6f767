"""From the flags of `audit`, `harden` and `explain` to the user's clusterer on their table."""

import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..frames.stored import stored_table
from ..game.board import fingerprint
from ..game.rules import Rules
from ..jobs.folder import open_folder
from ..jobs.session import Effort, OutOfTime, Session
from ..pipelines.documents import Method
from ..pipelines.subject import Subject, subject_of
from ..players.adapting import DefenderLike
from ..players.clusterer import with_clusters
from ..players.pipelines import steps_of
from ..players.registry import Registry
from ..players.specs import OBJECT, Spec, describe
from ..reading.readings import Reading, matrix_reading, readings
from ..scenario.files import named_columns, open_table
from ..scenario.schema import Data
from ..support.errors import InputError, located, quoted
from ..support.seeds import digest
from ..support.versions import versions
from ..support.words import distinct
from .given import Given, parse_player
from .output import say

_IN_A_FILE = re.compile(r"(.+\.py):(\w+)")
_MOST_K = 50  # values in one range


class Source:
    """One file, which each clusterer reads in the fullest way that it can fit."""

    def __init__(self, given: Given, file: str, *also_named: str) -> None:
        table = {key: value for key, value in given.table().items() if key != "clusters"}
        table["file"] = file
        self.given, self.notes = given, dict[str, None]()
        self.reader, self.place, self._matrix = None, file, matrix_reading(Path(file), table)
        if self._matrix is None:
            self.reader, self.place = open_table(Data(**table), Path(), *also_named)

    def readings(self, with_text: bool, leaving_out: str | None = None) -> Iterator[Reading]:
        if self.reader is None:
            return iter([self._matrix] if self._matrix else [])
        columns = named_columns(self.given["columns"], self.reader)
        return readings(self.reader, columns, self.given["label"], with_text, leaving_out)

    def used(self, reading: Reading) -> None:
        for note in reading.notes:
            if f"{self.place}: {note}" not in self.notes:
                self.notes[f"{self.place}: {note}"] = None
                say(f"{self.place}: {note}")


@contextmanager
def session_of(given: Given) -> Iterator[tuple[Session, ExitStack]]:
    """With --seconds the fits run in a child process, since nothing else can end one that hangs."""
    effort = Effort.checked(given["effort"], given["seconds"], given["workers"] or 1)
    session = Session(effort, isolate=effort.seconds is not None)
    with session.workers, redirect_stdout(sys.stderr), ExitStack() as stack:  # whatever their code prints
        session.workers.start_early("advgame.pipelines.audit.running")
        yield session, stack


def open_out(
    given: Given, job: str, subjects: list[Subject], settings: Any, session: Session, stack: ExitStack
) -> None:
    """Claim the --out folder, if there is one, and let the session keep its journal there."""
    if given["out"]:
        tables = [digest(stored_table(subject.codec.original)) for subject in subjects[:1]]
        fits = [(fingerprint(s.board), s.spec or describe(s.defender), s.seed) for s in subjects]
        identity = digest(job, tables, fits, settings)
        session.journal = stack.enter_context(open_folder(given["out"], job, identity, given["overwrite"], []))
        session.code = [identity, versions(), [source for _, source in given.registry(*plugins_of(given)).plugins]]


def plugins_of(given: Given) -> list[str]:
    in_files = [found[1] for spec in given["clusterer"] if (found := _IN_A_FILE.fullmatch(spec))]
    return [*map(str, given["plugins"] or ()), *in_files]


def method_of(session: Session, *sources: Source) -> Method:
    notes = [f"from {note}" for source in sources for note in source.notes]
    return Method(effort=session.effort.fits, seconds=session.effort.seconds, notes=notes)


def subjects_of(
    source: Source, rules: Rules, session: Session, with_labels: bool = True, leaving_out: str | None = None
) -> list[Subject]:
    """Each clusterer at each K."""
    subjects, given = list[Subject](), source.given
    sizes: list[int | None] = [*_sizes(given["clusters"] or [])] or [None]
    with located(source.place):
        for spec in given["clusterer"]:
            for k in sizes:
                subject = _subject(source, spec, k, rules, session, with_labels, leaving_out, is_first=not subjects)
                subjects.append(replace(subject, name=f"{subject.name} (K = {k})") if len(sizes) > 1 else subject)
    return [replace(subject, name=name) for subject, name in zip(subjects, distinct([s.name for s in subjects]))]


def only_subject(source: Source, rules: Rules, session: Session, leaving_out: str | None = None) -> Subject:
    if len(source.given["clusterer"]) > 1 or len(_sizes(source.given["clusters"] or [])) > 1:
        raise InputError("this command takes one --clusterer at one K; `advgame audit` compares several")
    return subjects_of(source, rules, session, False, leaving_out)[0]


def _subject(
    source: Source,
    spec: str,
    k: int | None,
    rules: Rules,
    session: Session,
    with_labels: bool,
    leaving_out: str | None,
    is_first: bool,
) -> Subject:
    given, in_file, failures = source.given, _IN_A_FILE.fullmatch(spec), list[InputError]()
    for reading in source.readings(bool(in_file) or "Vectorizer" in spec, leaving_out):
        if in_file:
            clusterer, stored = _in_a_file(given.registry(in_file[1]), in_file[2], k)
        else:
            clusterer, stored = _named(given, spec, k, reading), None
        if is_first and not failures:
            session.start_the_clock()
        labels = reading.labels if with_labels else None
        try:
            subject = subject_of(clusterer, _for(clusterer, reading.frame), labels, given["seed"] or 0, rules, session)
        except OutOfTime:
            raise
        except InputError as error:
            failures.append(error)
            continue
        source.used(reading)
        return replace(subject, name=in_file[2] if in_file else subject.name, spec=stored)
    raise failures[0] if failures else InputError("no column holds measurements; give --columns A,B")


def _for(clusterer: Any, table: Any) -> Any:
    """A pipeline that opens with a vectoriser takes one column of documents, and not a frame."""
    takes_documents = hasattr(steps_of(getattr(clusterer, "clusterer", None) or clusterer)[0], "build_analyzer")
    if not takes_documents or not hasattr(table, "columns"):
        return table
    if table.shape[1] > 1:
        raise InputError("a vectoriser reads one column of text; name it with --columns")
    return table.iloc[:, 0].fillna("")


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
