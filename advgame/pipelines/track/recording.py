"""Adding a file's periods to the record: which are new, which replace the last, and which are refused."""

import copy
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ...game.rules import Rules
from ...jobs.ownership import Ownership
from ...players.specs import describe
from ...support.errors import InputError, located, quoted
from ...support.files import file_hash
from ...support.seeds import digest
from ...support.versions import versions
from ...support.words import count, listing, pasteable
from ..request import Named, Run
from ..source import Source
from .database import EARLIER_MODEL, LOADER, MODEL, RECORD, Database, Unloadable
from .document import PeriodRecord, Recipe, TrackDocument
from .page import headline
from .pickling import pickled
from .tables import PeriodTable, labels_file, period_rows, period_tables
from .tracker import Labelled, Tracker, farthest_rows, takes_gaps

_FOR_ONE_FILE = ("drop_rows", "keep_rows")  # the ways of reading that a later period does not inherit


class Asked(NamedTuple):
    file: str
    period: str | None
    name: str | None
    renew: bool


class Recording:
    def __init__(self, run: Run, database: Database, asked: Asked, names_clusterer: bool) -> None:
        self.names_clusterer = names_clusterer
        self.run, self.request, self.database, self.asked = run, run.request, database, asked
        self.request.require_one_clusterer()
        recipe = database.document and database.document.recipe
        # The columns were chosen once, and an unread one may be missing by now.
        choices = {
            name: value for name, value in self.request.table.items() if not (recipe and name in ("columns", "label"))
        }
        self.source = Source(asked.file, choices, self.request.key, self.request.show, self.request.say, asked.period)
        columns = self.source.reader.frame if self.source.reader else ()
        earlier = database.document.periods if database.document else []
        used = [own.where[0] for own in earlier if own.where and own.where[0] in columns]
        self.column = asked.period or (used[-1] if used else None)
        replaces = self.request.overwrite and earlier and not self.column
        self.periods = period_rows(
            self.source, asked.file, self.column, asked.name or (earlier[-1].name if replaces else None)
        )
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
            if table.name in names[:-1] or (table.name == names[-1] and not self.request.overwrite):
                cure = "give a new period its own --name"
                cure = (
                    f"leave it out with --where {pasteable(f'{self.column}!={table.value}')}" if self.column else cure
                )
                cure += (
                    ", or replace it with --overwrite" if table.name == names[-1] else "; only the last can be replaced"
                )
                raise InputError(f"period {quoted(table.name)} is recorded with another table; {cure}")
            if any(recorded[place:]):
                raise InputError(f"period {quoted(table.name)} comes before one that is recorded; leave its rows out")

    def _start(self) -> PeriodRecord:
        """Trust the file's first period."""
        source, (name, _, rows) = self.source, self.periods[0]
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
            parameters=self._parameters(),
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

    def _clusterer(self) -> Any:
        return self.request.built(self.request.clusterers[0], self.request.sizes[0] if self.request.sizes else None)

    def _parameters(self) -> str:
        return digest({name: value for name, value in describe(self._clusterer()).items() if name != "trusted"})

    def _add(self, table: PeriodTable) -> PeriodRecord:
        periods = self.tracker.document.periods
        replaces = table.name == periods[-1].name or (self.request.overwrite and not self.column)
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
        labels, settings = self.database.labels(known), {"random_state": request.seed, "row_by_row": request.row_by_row}
        document.periods.pop()
        labelled = self.tracker.rebuild(self._clusterer(), known, table.table, labels, **settings)
        document.recipe = self._recipe(document.recipe.columns, document.recipe.is_documents)
        document.earlier_segments = document.segments
        return self._commit(table, labelled, self.tracker.model)

    def _has_another_clusterer(self) -> bool:
        """The user's file is run only if this command names it, since the model holds its code."""
        recipe, request = self.tracker.document.recipe, self.request
        assert recipe
        asked = request.clusterers[0].spec, list(request.sizes), request.row_by_row
        is_edited = self.names_clusterer and self._parameters() != recipe.parameters
        return is_edited or asked != (recipe.clusterer["spec"], recipe.clusters, recipe.row_by_row)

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
                cure = "to fit the last table afresh, and keep the numbers of the segments that continue"
                raise Unloadable(f"{error}; {cure}, run {renewal}") from None
        return self.tracker.model

    def _renewal(self, period: PeriodRecord) -> str:
        where = ["--period", period.where[0]] if period.where else []
        words = [
            period.file,
            *where,
            *["--name", period.name] * (not period.where or period.where[1] != period.name),
            "--renew",
            "--out",
            self.database.folder.resolve(),
        ]
        return self.request.command("track", *words)

    def _commit(self, table: PeriodTable, labelled: Labelled, earlier_model: Any) -> PeriodRecord:
        document, period, folder = self.tracker.document, labelled.period, self.database.folder
        period.content, period.order = table.content, table.order
        period.where = (self.column, str(table.value)) if self.column else None
        period.file = "-" if self.asked.file == "-" else str(Path(self.asked.file).resolve())
        period.file_hash = "" if self.column else file_hash(period.file)
        period.labels = labels_file(period.name, document.periods[:-1])
        repeats = int(table.names.key.duplicated().sum()) if self.source.key else 0
        period.warnings += [f"{count(repeats, 'row')} repeat the key of another; check for duplicates"] * bool(repeats)
        is_rebuilt = earlier_model is self.tracker.model
        document.explain = (
            self._explanation(document.periods, not repeats) if period.alarms and not is_rebuilt else None
        )
        document.renew = self._renewal(period) if period.state == "alarm" and period.file != "-" else None
        document.farthest, document.versions = farthest_rows(labelled, table.names), versions()
        models = {MODEL: self.tracker.model} | ({} if earlier_model is None else {EARLIER_MODEL: earlier_model})
        unread = set(self.source.reader.frame if self.source.reader else ()) - set(document.read_columns)
        saved = {name: pickled(model, table.table, unread) for name, model in models.items()}
        document.answer, document.disclosure = headline(document), _disclosure(document, self.source, saved[MODEL][1])
        columns = pd.DataFrame({"cluster": labelled.labels, "distance": labelled.distances.round(4)})
        names = table.names.key if self.source.key else table.names.numbers.to_frame(index=False)
        Ownership(folder, overwrite=True).make_permanent()
        self.database.commit(
            document, pd.concat([names, columns], axis=1), {name: own[0] for name, own in saved.items()}
        )
        return period

    def _explanation(self, periods: list[PeriodRecord], has_a_key: bool) -> str | None:
        """From the last period that matched the segments, unless its file has been replaced since."""
        last, earlier = periods[-1], next((own for own in reversed(periods[:-1]) if own.state != "alarm"), None)
        if earlier is None or "-" in (earlier.file, last.file) or not Path(earlier.file).is_file():
            return None
        if not earlier.where and file_hash(earlier.file) != earlier.file_hash:
            return None
        words = [earlier.file, last.file]
        for flag, period in (("--before-where", earlier), ("--after-where", last)):
            words += [flag, "=".join(period.where)] if period.where else []
        table = {name: value for name, value in self.request.table.items() if name not in _FOR_ONE_FILE}
        model = Named(f"{self.database.folder.resolve() / LOADER}:before", {})  # which raised the alarm
        request = replace(self.request, table=table, clusterers=[model], sizes=[], plugins=[], allow=[], seed=0)
        return replace(request, key=request.key if has_a_key else None).command("explain", *words)


def _disclosure(document: TrackDocument, source: Source, holds_a_table: bool) -> str:
    named = listing(source.key) if source.key else "number"
    shown = f", with {listing(source.show, 20)}" if source.show else ""
    model = (
        f"The model holds what was fitted to {listing(document.read_columns, 30)}, and whatever your own steps keep."
    )
    model += " One of those keeps a whole table, whose other columns it needs." * holds_a_table
    return (
        f"labels/ holds each row's {named}, segment and distance. report.html and {RECORD} name the rows that fit "
        f"least{shown}. {model}"
    )
