"""What an inquiry found, as a document, as tables and as a picture. None of them holds an unread cell."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...frames.native import columns_of, take_rows
from ...jobs.session import Session
from ...pages.picture import Panel, Picture, drawn_rows
from ...players.clusterer import Clusterer
from ...support.arrays import Ints
from ...support.errors import InputError, located
from ...support.versions import versions
from ...support.words import count, listing
from ..changes import MOST_ROWS, change_of, rows_of
from ..describe import contrast, described
from ..documents import Change, Procedure, Segment
from ..flows import Relabelled, flows, heirs, renamed
from ..naming import RowNames, row_text
from ..plane import Plane
from ..subject import Subject
from .causes import Inquiry
from .differences import KINDS, Differences
from .document import ExplainDocument
from .page import headline
from .restoring import Undoing
from .tables import as_fitted, is_anchored
from .trials import refit

_TRAITS = 4  # of the named rows, as many as one sentence holds
_MOST_MARKED = 300  # rows in a picture


class LaterTable(NamedTuple):
    """`fitted` is in the columns of the earlier fit, without the rows that are left out for a gap."""

    fitted: Any
    names: RowNames
    differences: Differences

    @staticmethod
    def of(subject: Subject, after: Any, names: RowNames, complete: Mapping[Any, float]) -> "LaterTable":
        if not isinstance(subject.defender, Clusterer):
            raise InputError("explain needs a scikit-learn clusterer, or a pipeline that ends in one")
        with located("the later table"):
            table = as_fitted(subject, after)
        found = Differences.of(subject, table, [subject.names.key, names.key], complete)
        table, layout = take_rows(table, np.flatnonzero(found.is_fitted[found.earlier :])), found.codec.sparse_format
        return LaterTable(table.asformat(layout) if layout else table, names, found)


class Findings:
    """Building one does the work."""

    def __init__(self, subject: Subject, later: LaterTable, session: Session) -> None:
        self.subject, self._names, self._effort = subject, (subject.names, later.names), session.effort
        with located("the later table"):
            fit = session.call(refit, subject.defender, later.fitted, subject.seed)
        self.inquiry = Inquiry(subject, later.differences, fit, session)
        self.cause, self.differences = self.inquiry.cause(), self.inquiry.differences
        self.lost = self._clusters(self.inquiry.faults)
        self.kinds = self.differences.kinds[self.cause.undone]

    def _clusters(self, faults: Any) -> list[str]:
        return [name for name, is_lost in zip(self.inquiry.trials.names, faults) if is_lost]

    @property
    def columns(self) -> list[Any]:
        return [self.differences.codec.columns[mend.column].name for mend in self.inquiry.mends]

    @property
    def undoings(self) -> list[Undoing]:
        differences, undone = self.differences, self.cause.undone
        names = np.array([str(column.name) for column in differences.codec.columns])
        return [
            Undoing(
                old,
                max(new - differences.earlier, -1),
                names[differences.values[old] != differences.values[new]].tolist() if min(old, new) >= 0 else [],
            )
            for old, new in zip(differences.old[undone].tolist(), differences.new[undone].tolist())
        ]

    @cached_property
    def _relabelled(self) -> tuple[Relabelled, Ints]:
        """The earlier rows, and the cluster of each later row under the same names."""
        subject, found, trials, later = self.subject, self.inquiry.found, self.inquiry.trials, self.inquiry.groups
        names = subject.labels[[rows[0] for rows in subject.board.members]].tolist()
        counted = trials.counts[found.earlier :].astype(np.int64)
        known = heirs(trials.expected[found.earlier :], later, len(names), counted)
        if is_anchored(subject):  # its numbers mean the same in every table
            known = {number: k for k, number in enumerate(names)}
        later, names = renamed(later, known, names)
        before, stays = subject.board.labels, found.is_matched & found.is_fitted[found.successor]
        after = np.where(stays, later[np.maximum(found.successor - found.earlier, 0)], before)
        return Relabelled(before, after, names), later

    def moved(self, index: pd.Index | None = None) -> pd.DataFrame:
        return self._relabelled[0].moved(self.subject.names.index if index is None else index)

    def _read_cells(self, rows: Ints) -> pd.DataFrame:
        codec = self.inquiry.found.codec
        if not codec.fits_a_frame:
            return pd.DataFrame(index=range(len(rows)))
        frame = codec.native.to_pandas(take_rows(codec.original, np.append(rows, 0))).iloc[:-1].reset_index(drop=True)
        return frame if codec.by_rows else frame.iloc[:, [not column.ignored for column in codec.columns]]

    def _naming(self, rows: Ints) -> RowNames:
        """Of some rows of both tables."""
        first, second = self._names
        key, shown = (
            pd.concat([own.astype(object) for own in pair], ignore_index=True)
            for pair in ((first.key, second.key.set_axis(first.key.columns, axis=1)), (first.shown, second.shown))
        )
        return RowNames(first.numbers.append(second.numbers), key, shown).of_rows(rows)

    def rows(self) -> pd.DataFrame:
        """The named rows: each one's number in its own table, its key, the columns that are read, and its change."""
        named = self.differences.rows[self.cause.undone]
        names, cells = self._naming(named), self._read_cells(named)
        parts = [names.numbers.to_frame(index=False), names.key, cells.drop(columns=names.key.columns, errors="ignore")]
        return pd.concat([*parts, pd.DataFrame({"change": self.kinds})], axis=1)

    def _changes(self) -> list[Change]:
        differences, shown = self.differences, self.cause.undone[:MOST_ROWS]
        names, changes = self._naming(differences.rows[shown]), []
        for i, (kind, *pair) in enumerate(zip(self.kinds, differences.old[shown], differences.new[shown])):
            old, new = (rows_of(self._read_cells(np.array([row])))[0] if row >= 0 else None for row in pair)
            if old is not None and new is not None:
                is_read = [not column.ignored for column in differences.codec.columns]
                is_edited = (differences.values[pair[0]] != differences.values[pair[1]])[is_read]
                old, new = old[is_edited], new[is_edited]
            changes.append(change_of(f"{row_text(names.index[i])}, {kind}", old, new, shown=names.shown_in(i)))
        return changes

    def _common(self) -> str:
        """What sets the named rows apart from the earlier table's."""
        differences, codec = self.differences, self.differences.codec
        if codec.by_rows or self.cause.oddity is None:
            return ""
        named = differences.rows[self.cause.undone]
        rows = np.union1d(np.arange(differences.earlier), named)
        traits: list[tuple[float, str]] = []
        for j, (column, cells) in enumerate(zip(codec.columns, columns_of(codec.original))):
            if not column.ignored:
                traits += contrast(differences.points[rows], j, column, cells.iloc[rows], np.isin(rows, named))
        return "; ".join(text for _, text in sorted(traits, key=lambda trait: -trait[0])[:_TRAITS])

    def _warnings(self) -> list[str]:
        warnings, cause = list(self.subject.notes), self.cause
        if cause.cut_short:
            return [*warnings, f"the search was cut short, since {cause.cut_short}"]
        if self.subject.alarms:
            warnings.append(f"the earlier table raises an alarm too. {' '.join(self.subject.alarms)}")
        geometry = self.inquiry.geometry
        unusual = geometry.absurd | (cause.case in ("seed", "fragile") and geometry.crowd)
        if len(unnamed := np.setdiff1d(np.flatnonzero(unusual), cause.undone if cause.oddity else -1)):
            names = listing([row_text(label) for label in self._naming(self.differences.rows[unnamed]).index])
            warnings.append(f"check {count(len(unnamed), 'unusual later row')} in any case: {names}")
        return warnings

    def document(self, data: str = "the tables", procedure: Procedure | None = None) -> ExplainDocument:
        inquiry, cause, found = self.inquiry, self.cause, self.inquiry.found
        remaining = inquiry.faults & (False if cause.mends is None else ~cause.mends)
        document = ExplainDocument(
            data=data,
            versions=versions(),
            clusterer=self.subject.name,
            case=cause.case,
            lost=self.lost,
            alarms=inquiry.later.alarms,
            columns=[str(name) for name in self.columns],
            column_changes=[mend.change for mend in inquiry.mends],
            left=inquiry.departures,
            unusual=cause.oddity,
            remaining=self._clusters(remaining),
            alarm_remains=bool(remaining[-1]),
            sizes=(found.earlier, len(inquiry.later.groups)),
            shared=found.shared,
            differences={kind: int(np.count_nonzero(found.kinds == kind)) for kind in KINDS},
            undone={kind: int(np.count_nonzero(self.kinds == kind)) for kind in KINDS},
            rows=self._changes(),
            common=self._common(),
            moved=flows(self.moved()),
            segments=[
                Segment(name, int(size), text) for name, size, text in described(self.subject.board).itertuples()
            ],
            cut_short=cause.cut_short is not None,
            warnings=self._warnings(),
            method=procedure or Procedure(effort=self._effort.fits, seconds=self._effort.seconds),
        )
        document.answer = headline(document)
        return document

    def picture(self) -> Picture:
        found, (relabelled, later), undone = self.inquiry.found, self._relabelled, self.cause.undone
        points, fitted = found.points, np.flatnonzero(found.is_fitted[found.earlier :])
        first, second = drawn_rows(found.earlier), fitted[drawn_rows(len(fitted))]
        plane = Plane(self.subject, found.codec, points[first])
        marked = undone[drawn_rows(len(undone), _MOST_MARKED if self.cause.case == "rows" else 0)]
        old, new = (
            plane.places(points[own[own >= 0]]) for own in (self.differences.old[marked], self.differences.new[marked])
        )
        places = plane.places(points[found.earlier + second])
        return Picture(
            Panel(
                "Earlier", plane.places(points[first]), relabelled.before[first].tolist(), old, "named rows, earlier"
            ),
            Panel("Later", places, later[second].tolist() if places else [], new, "named rows"),
            [str(name) for name in relabelled.names[:-1]],
            np.flatnonzero(self.inquiry.faults[:-1]).tolist(),
            plane.names,
        )
