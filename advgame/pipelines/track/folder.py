"""Adding a file's periods to the record, and drawing the record's page."""

import copy
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ...game.rules import Rules
from ...jobs.folder import locked
from ...jobs.ownership import Ownership
from ...pages.page import write_page
from ...support.errors import InputError, located, quoted
from ...support.files import write_frame
from ...support.versions import versions
from ...support.words import listing
from ..request import Named, Request, Run, running
from ..source import Source
from .database import EARLIER_MODEL, LOADER, MODEL, RECORD, Database, Unloadable
from .document import PeriodRecord, Recipe, TrackDocument
from .job import frames_of
from .page import headline, track_page
from .tables import PeriodTable, labels_file, period_rows, period_tables
from .tracker import Labelled, Tracker, farthest_rows, takes_gaps

_OURS = (MODEL, EARLIER_MODEL, LOADER, "labels", "history.csv", "report.html", "run.json")
_FOR_ONE_FILE = ("drop_rows", "keep_rows")  # the ways of reading that a later period does not inherit


class Asked(NamedTuple):
    file: str
    period: str | None
    name: str | None
    renew: bool


def track_file(request: Request, asked: Asked) -> tuple[TrackDocument, list[PeriodRecord]]:
    """The record, and the periods that this command answers for: those that it added, and its file's last."""
    folder = request.out
    assert folder
    if not (folder / RECORD).exists():
        _require_a_start(request, folder)
    with locked(folder):
        database = Database(folder)
        with running(_inheriting(request, database.document)) as run:
            periods = _Recording(run, database, asked).record()
        assert database.document
        with Ownership(folder, overwrite=True).enforced():
            _draw(database.document, folder)
    return database.document, periods


def _require_a_start(request: Request, folder: Path) -> None:
    if theirs := [name for name in _OURS if (folder / name).exists()]:
        raise InputError(f"{folder}: it holds {listing(theirs)} but no {RECORD}; restore that, or choose another --out")
    if not request.clusterers:
        raise InputError(f"{folder}: no period is recorded here yet; check --out, or start with --clusterer")


def _inheriting(request: Request, document: TrackDocument | None) -> Request:
    """A flag that is not given is as in the first command."""
    if document is None or document.recipe is None:
        return request
    recipe = document.recipe
    return replace(
        request,
        table=recipe.table | request.table,
        clusterers=request.clusterers or [Named(**recipe.clusterer)],
        sizes=request.sizes or recipe.clusters,
        plugins=request.plugins or recipe.plugins,
        allow=request.allow or recipe.allow,
        seed=request.seed or recipe.seed,
        key=request.key or recipe.key,
        show=request.show or recipe.show,
        row_by_row=request.row_by_row or recipe.row_by_row,
    )


class _Recording:
    def __init__(self, run: Run, database: Database, asked: Asked) -> None:
        self.run, self.request, self.database, self.asked = run, run.request, database, asked
        if len(self.request.clusterers) > 1 or len(self.request.sizes) > 1:
            raise InputError("this command takes one --clusterer at one K; `advgame audit` compares several")
        recipe = database.document and database.document.recipe
        # The columns were chosen once, and an unread one may be missing by now.
        choices = {
            name: value for name, value in self.request.table.items() if not (recipe and name in ("columns", "label"))
        }
        self.source = Source(asked.file, choices, self.request.key, self.request.show, self.request.say, asked.period)
        earlier = database.document.periods if database.document and self.source.reader and not asked.name else []
        used = [own.period_column for own in earlier if own.period_column in self.source.reader.frame]  # type: ignore[union-attr]
        self.column = asked.period or (used[-1] if used else None)
        self.periods = period_rows(self.source, asked.file, self.column, asked.name)
        self.tracker: Tracker

    def record(self) -> list[PeriodRecord]:
        document, added = self.database.document, list[PeriodRecord]()
        if document is None:
            added.append(self._start())
            document = self.tracker.document
        else:
            self.tracker = Tracker(None, document)
        assert document.recipe
        tables = period_tables(self.source, self.periods, document.recipe, document.read_columns)
        recorded = [self._recorded(table) for table in tables]
        self._require_order(tables, recorded)
        for table, known in zip(tables, recorded):
            with located(f"{self.source.place}, period {quoted(table.name)}" if self.column else self.source.place):
                period = self._add(table) if known is None else self._revisit(table, known)
            added += [period] if period else []
        if not added:
            self.request.say(f"{self.source.place}: it is recorded already, as {quoted(recorded[-1].name)}")  # type: ignore[union-attr]
        return added or [recorded[-1]]  # type: ignore[list-item]

    def _recorded(self, table: PeriodTable) -> PeriodRecord | None:
        """The period that this table is already. With --period, two periods may well hold the same rows."""
        same = [period for period in self.tracker.document.periods if period.content == table.content]
        return next((period for period in reversed(same) if period.name == table.name or not self.column), None)

    def _require_order(self, tables: list[PeriodTable], recorded: list[PeriodRecord | None]) -> None:
        """Refuse before anything is written."""
        names = [period.name for period in self.tracker.document.periods]
        for place, table in enumerate(tables):
            if recorded[place]:
                continue
            if table.name in names[:-1]:
                raise InputError(
                    f"period {quoted(table.name)} is recorded with another table, and only the last period can be "
                    "replaced; if this is a new period, give it a --name"
                )
            if table.name == names[-1] and not self.request.overwrite:
                raise InputError(
                    f"period {quoted(table.name)} is recorded with another table; give a new period its own --name, "
                    "or replace that one with --overwrite"
                )
            if any(recorded[place:]):
                raise InputError(f"period {quoted(table.name)} comes before one that is recorded; leave its rows out")

    def _start(self) -> PeriodRecord:
        """Trust the file's first period."""
        source, (name, rows) = self.source, self.periods[0]
        source.only_rows = rows
        subject = self.run.only_subject(source, Rules(survival="members"))
        source.only_rows, fitted_on = None, source.used
        recipe = self._recipe(
            list(getattr(fitted_on.frame, "columns", ())), isinstance(subject.codec.original, pd.Series)
        )
        (table,) = period_tables(source, self.periods[:1], recipe, [str(name) for name in subject.read_columns])
        with located(source.place):
            keeps_gaps = takes_gaps(subject) and not fitted_on.complete
            self.tracker, labelled = Tracker.trusting(subject, name, table.table, self.request.row_by_row, keeps_gaps)
        self.tracker.document.recipe = recipe
        if earlier := self.database.document:  # its only period is being replaced
            self.tracker.document.revision = earlier.revision
        return self._commit(table, labelled, None)

    def _recipe(self, columns: list[str], is_documents: bool) -> Recipe:
        request = self.request
        return Recipe(
            clusterer=request.clusterers[0].anywhere()._asdict(),
            clusters=list(request.sizes),
            plugins=[str(Path(plugin).resolve()) for plugin in request.plugins],
            allow=list(request.allow),
            seed=request.seed,
            row_by_row=request.row_by_row,
            table={name: value for name, value in request.table.items() if name not in _FOR_ONE_FILE},
            key=request.key,
            show=request.show,
            columns=columns,
            is_documents=is_documents,
        )

    def _add(self, table: PeriodTable) -> PeriodRecord:
        periods = self.tracker.document.periods
        replaces = table.name == periods[-1].name
        if replaces and len(periods) == 1:
            return self._start()
        if self._has_another_clusterer():
            raise InputError(f"the record has another clusterer or K; to change that, run {self._renewal(periods[-1])}")
        earlier = self._model(EARLIER_MODEL if replaces else MODEL)
        if replaces:
            periods.pop()
            self.tracker.document.segments = self.tracker.document.earlier_segments
        self.tracker.document.earlier_segments = self.tracker.document.segments
        labelled = self.tracker.step(table.name, table.table, self.asked.renew)
        return self._commit(table, labelled, earlier)

    def _revisit(self, table: PeriodTable, known: PeriodRecord) -> PeriodRecord | None:
        """A recorded table changes nothing, unless it is the last and --renew has work to do."""
        document = self.tracker.document
        if known is not document.periods[-1] or not self.asked.renew:
            return None
        if self._has_another_clusterer() or not self._loads(table):
            return self._rebuild(table, known)
        if known.state != "alarm":
            return None
        document.periods.pop()
        return self._commit(table, self.tracker.step(known.name, table.table, renew=True), None)

    def _rebuild(self, table: PeriodTable, known: PeriodRecord) -> PeriodRecord:
        request, document = self.request, self.tracker.document
        assert document.recipe
        if table.order != known.order:
            raise InputError("its rows are in another order than the stored labels; use the file as it was recorded")
        clusterer = request.built(request.clusterers[0], request.sizes[0] if request.sizes else None)
        labels, settings = self.database.labels(known), {"random_state": request.seed, "row_by_row": request.row_by_row}
        document.periods.pop()
        labelled = self.tracker.rebuild(clusterer, known, table.table, labels, **settings)
        document.recipe = self._recipe(document.recipe.columns, document.recipe.is_documents)
        document.earlier_segments = document.segments
        return self._commit(table, labelled, self.tracker.model)

    def _has_another_clusterer(self) -> bool:
        """A file that was only moved is the same, since the model holds its code."""
        recipe, request = self.tracker.document.recipe, self.request
        assert recipe
        asked = request.clusterers[0].spec, list(request.sizes), request.row_by_row
        return asked != (recipe.clusterer["spec"], recipe.clusters, recipe.row_by_row)

    def _loads(self, table: PeriodTable) -> bool:
        """Whether the stored model still works on the table that it was last fitted on."""
        try:
            Tracker(self._model(MODEL), copy.deepcopy(self.tracker.document)).step(table.name, table.table)
        except InputError:
            return False
        return True

    def _model(self, name: str) -> Any:
        if self.tracker.model is None or name != MODEL:
            try:
                self.tracker.model = self.database.model(name)
            except Unloadable as error:
                renewal = self._renewal(self.tracker.document.periods[-1])
                raise Unloadable(f"{error}; to rebuild it from the last table and its labels, run {renewal}") from None
        return self.tracker.model

    def _renewal(self, period: PeriodRecord) -> str:
        where = ["--period", period.period_column] if period.period_column else ["--name", period.name]
        words = [period.file, *where, "--renew", "--out", self.database.folder.resolve()]
        return self.request.command("track", *words)

    def _commit(self, table: PeriodTable, labelled: Labelled, earlier_model: Any) -> PeriodRecord:
        document, period, folder = self.tracker.document, labelled.period, self.database.folder
        period.content, period.order, period.period_column = table.content, table.order, self.column
        period.file = "-" if self.asked.file == "-" else str(Path(self.asked.file).resolve())
        period.labels = labels_file(period.name, document.periods[:-1])
        period.explain = self._explanation(document.periods) if period.alarms else None
        document.renew = self._renewal(period) if period.state == "alarm" and period.file != "-" else None
        document.farthest, document.versions = farthest_rows(labelled, table.names), versions()
        document.answer, document.disclosure = headline(document), _disclosure(document, self.source)
        columns = pd.DataFrame({"cluster": labelled.labels, "distance": labelled.distances.round(4)})
        names = table.names.key if self.source.key else table.names.numbers.to_frame(index=False)
        Ownership(folder, overwrite=True).make_permanent()
        self.database.commit(document, pd.concat([names, columns], axis=1), self.tracker.model, earlier_model)
        return period

    def _explanation(self, periods: list[PeriodRecord]) -> str | None:
        """From the last period that matched the segments. There is none if its file was replaced since."""
        last, earlier = periods[-1], next((own for own in reversed(periods[:-1]) if own.state != "alarm"), None)
        if (
            earlier is None
            or "-" in (earlier.file, last.file)
            or (earlier.file == last.file and not last.period_column)
        ):
            return None
        words = [earlier.file, last.file]
        for flag, period in (("--before-where", earlier), ("--after-where", last)):
            words += [flag, f"{period.period_column}={period.name}"] if period.period_column else []
        table = {name: value for name, value in self.request.table.items() if name not in _FOR_ONE_FILE}
        request = replace(self.request, table=table)
        if last.state == "alarm":  # the model that raised it is still in use
            model = Named(f"{self.database.folder.resolve() / LOADER}:model", {})
            request = replace(request, clusterers=[model], sizes=[], plugins=[], allow=[], seed=0)
        return request.command("explain", *words)


def _disclosure(document: TrackDocument, source: Source) -> str:
    named = listing(source.key) if source.key else "number"
    shown = f", with {listing(source.show, 20)}" if source.show else ""
    return (
        f"labels/ holds each row's {named}, segment and distance. report.html and {RECORD} name the rows that fit "
        f"least{shown}. The model holds no table, only what was fitted to {listing(document.read_columns, 30)}."
    )


def _draw(document: TrackDocument, folder: Path) -> Path:
    history = frames_of(document, [period.name for period in document.periods])[0]
    write_frame(folder / "history.csv", history)
    return write_page(track_page(document), folder)


def redraw(folder: Path) -> Path:
    """It loads no model, since loading a pickle runs code."""
    with locked(folder), Ownership(folder, overwrite=True).enforced():
        document = Database(folder).document
        assert document
        return _draw(document, folder)
