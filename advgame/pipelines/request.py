"""From what a command asks to the user's clusterer, fitted on their file."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from ..frames.stored import stored_table
from ..game.board import fingerprint
from ..game.rules import Rules
from ..jobs.folder import open_folder
from ..jobs.session import Effort, Session
from ..players.clusterer import with_clusters
from ..players.needs import needs_of
from ..players.registry import Registry
from ..players.specs import OBJECT, Spec, describe
from ..reading.readings import Reading
from ..support.errors import InputError, located
from ..support.seeds import digest
from ..support.versions import versions
from ..support.words import distinct, pasteable
from .documents import Procedure
from .source import Source
from .subject import Subject, as_documents, as_it_stands, fitted_subject, vouched


class Named(NamedTuple):
    """A clusterer as the user typed it. With a `file`, the spec names an object in that file."""

    text: str
    spec: Spec
    file: str | None = None

    def anywhere(self) -> "Named":
        """The same, from any folder."""
        if self.file is None:
            return self
        file = str(Path(self.file).resolve())
        return Named(f"{file}:{self.spec['use'].removeprefix(OBJECT)}", self.spec, file)


@dataclass(frozen=True)
class Request:
    """A command's flags. `table` holds those that say how a file is read, as keys of a scenario's [data]."""

    table: dict[str, Any]
    clusterers: Sequence[Named]
    sizes: Sequence[int]
    plugins: Sequence[str]
    allow: Sequence[str]
    seed: int
    effort: Effort
    key: str | None
    show: str | None
    row_by_row: bool
    out: Path | None
    overwrite: bool
    say: Callable[[str], None]  # takes each note on how a file was read

    @property
    def files(self) -> list[str]:
        """The user's Python files."""
        return list(dict.fromkeys([*self.plugins, *(named.file for named in self.clusterers if named.file)]))

    def require_one_clusterer(self) -> None:
        if len(self.clusterers) > 1 or len(self.sizes) > 1:
            raise InputError("this command takes one --clusterer at one K; `advgame audit` compares several")

    def source(self, file: str) -> Source:
        return Source(file, self.table, self.key, self.show, self.say)

    def built(self, named: Named, k: int | None, labelled: int | None = None) -> Any:
        """K is the one asked for, or else the number of labels, unless the spec sets its own."""
        registry = Registry.of([*self.plugins, *filter(None, [named.file])], self.allow)
        clusterer = registry.build("defender", registry.sized(named.spec, k or labelled))
        return vouched(clusterer if k is None else with_clusters(clusterer, k), self.row_by_row)

    def command(self, name: str, *words: Any) -> str:
        """Another command on the same clusterer, that reads files in the same way and runs in any folder."""
        flags: list[tuple[str, Any]] = [("clusterer", named.anywhere().text) for named in self.clusterers]
        flags += [*(("clusters", k) for k in self.sizes), *self.table.items(), ("key", self.key)]
        flags += [("seed", self.seed or None), ("plugin", [Path(plugin).resolve() for plugin in self.plugins])]
        flags += [("allow", list(self.allow))]
        line = ["advgame", name, *words]
        for flag, given in flags:
            for value in given if isinstance(given, list) else [] if given is None else [given]:
                line += [f"--{flag.replace('_', '-')}", *([] if value is True else [value])]
        return " ".join(map(pasteable, line))


class Run:
    """One command's work: its session, and the folder that it may claim."""

    def __init__(self, request: Request, session: Session, stack: ExitStack) -> None:
        self.request, self.session, self._stack = request, session, stack

    def subjects(self, source: Source, rules: Rules, with_labels: bool = True) -> list[Subject]:
        """Each clusterer at each K."""
        request, subjects = self.request, list[Subject]()
        with located(source.place):
            for named in request.clusterers:
                for k in request.sizes or [None]:  # type: ignore[list-item]
                    subject = self._subject(source, named, k, rules, with_labels, is_first=not subjects)
                    subjects.append(replace(subject, name=subject.name + f" (K = {k})" * (len(request.sizes) > 1)))
        return [replace(subject, name=name) for subject, name in zip(subjects, distinct([s.name for s in subjects]))]

    def only_subject(self, source: Source, rules: Rules) -> Subject:
        self.request.require_one_clusterer()
        return self.subjects(source, rules, with_labels=False)[0]

    def _subject(
        self, source: Source, named: Named, k: int | None, rules: Rules, with_labels: bool, is_first: bool
    ) -> Subject:
        request, clusterer = self.request, self.request.built(named, k)
        needs, readings = needs_of(clusterer), dict[Subject, Reading]()
        first = source.reading(needs)
        if first.labels is not None:
            clusterer = request.built(named, k, len(set(first.labels.tolist()) - {"-1"}))
        if is_first:
            self.session.start_the_clock()

        def fit(reading: Reading) -> Subject:
            subject = fitted_subject(
                clusterer,
                as_documents(reading.frame) if needs.kind == "documents" else reading.frame,
                truth=reading.labels if with_labels else None,
                seed=request.seed,
                rules=rules,
                session=self.session,
                names=source.names(reading),
            )
            readings[subject] = reading
            return subject

        if needs.kind == "whole":
            subject = as_it_stands(lambda: fit(first), lambda: fit(source.trimmed(first)), source.spare_columns())
        else:
            subject = fit(first)
        for name in readings[subject].faults.keys() & subject.read_columns:
            raise readings[subject].faults[name]
        source.use(readings[subject], subject.read_columns)
        if named.file is None:
            return subject
        spec = None if is_plain_data(clusterer) else named.spec | ({} if k is None else {"clusters": k})
        return replace(subject, name=named.spec["use"].removeprefix(OBJECT), spec=spec)

    def claim(self, job: str, files: Iterable[str], subjects: list[Subject], settings: Any) -> None:
        """Claim the --out folder, if there is one, and let the session keep its journal there."""
        request = self.request
        if request.out is None:
            return
        asked = [[named.spec for named in request.clusterers], list(request.sizes), request.seed, settings]
        identity = digest(job, digest(stored_table(subjects[0].codec.original)), asked)
        fits = [(fingerprint(s.board), s.spec or describe(s.defender), s.seed) for s in subjects]
        marks = Registry.of(request.files, request.allow).marks()
        self.session.code = code = digest(identity, fits, versions(), marks, request.row_by_row)
        folder = open_folder(request.out, job, identity, request.overwrite, files, code=code)
        self.session.journal = self._stack.enter_context(folder)

    def procedure(self, *sources: Source) -> Procedure:
        notes = [f"from {note}" for source in sources for note in source.notes]
        return Procedure(effort=self.session.effort.fits, seconds=self.session.effort.seconds, notes=notes)


@contextmanager
def running(request: Request) -> Iterator[Run]:
    """With --seconds the fits run in a child process, since nothing else can end one that hangs."""
    session = Session(request.effort, isolate=request.effort.seconds is not None)
    with session.workers, redirect_stdout(sys.stderr), ExitStack() as stack:  # whatever their code prints
        session.workers.start_early("advgame.pipelines.audit.running")
        yield Run(request, session, stack)


def is_plain_data(clusterer: Any) -> bool:
    """Whether its parameters describe it. If not, a witness must name the user's file."""
    try:
        Registry().build("defender", describe(clusterer))
    except InputError:
        return False
    return True
