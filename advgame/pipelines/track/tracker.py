"""One period's work: label its rows, check the clusters, and then advance or renew."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone

from ...frames.codec import encoded
from ...frames.native import columns_of, shape_of, take_rows
from ...game.board import labelled_board
from ...game.protocols import Anchoring
from ...pages.picture import drawn_rows
from ...players.clusterer import Clusterer
from ...players.needs import needs_of
from ...players.registry import Registry
from ...support.arrays import Floats, Ints
from ...support.errors import InputError, explained
from ...support.versions import versions
from ..describe import described
from ..documents import Segment
from ..harden.document import LEAST_AGREEMENT
from ..naming import RowNames, row_text
from ..subject import Subject
from .document import ClusterRow, Descent, FarRow, Gaps, PeriodRecord, TrackDocument

_DESCRIBED_ROWS = 20_000  # give the medians to within a hundredth of a spread
_FARTHEST = 10  # rows on the page
_FEW_GAPS = 5  # rows, beside twice the trusted share; more are given to the model, which raises an alarm


class Labelled(NamedTuple):
    period: PeriodRecord
    labels: Ints
    distances: Floats


@dataclass
class Tracker:
    """`model` is an `Anchored`. Each step replaces it, and never changes it."""

    model: Any
    document: TrackDocument

    @staticmethod
    def trusting(
        subject: Subject, name: str, table: Any, row_by_row: bool, takes_gaps: bool
    ) -> tuple["Tracker", Labelled]:
        """`subject` was fitted on the first period's `table`, less any rows that were set aside for their gaps."""
        if not isinstance(subject.defender, Clusterer):
            raise InputError("track needs a scikit-learn clusterer, or a pipeline that ends in one")
        read = [str(column) for column in subject.read_columns]
        numeric = [str(own.name) for own in subject.codec.columns if own.levels is None and not own.ignored]
        gaps = Gaps(
            [] if takes_gaps or subject.codec.sparse_format else numeric, 1 - subject.board.total / shape_of(table)[0]
        )
        document = TrackDocument(
            versions=versions(),
            clusterer=subject.name,
            periods=[],
            segments=[],
            used_numbers=[],
            read_columns=read,
            gaps=gaps,
        )
        tracker, model = Tracker(None, document), subject.fitted
        if isinstance(model, Anchoring):  # it was trusted already, so this period is checked
            tracker.model = model
            labelled = tracker.step(name, table)
            tracker._describe(model, subject.codec.original)
            return tracker, labelled
        with _failures_explained() as said:
            anchored: Any = Registry().find("defender", "anchored")
            model = anchored.from_fitted(
                model, subject.codec.original, random_state=subject.seed, row_by_row=row_by_row
            )
        said += [*subject.notes, *_low_agreement(model)]
        tracker._describe(model, subject.codec.original)
        period = PeriodRecord(name=name, state="trusted", rows=shape_of(table)[0], clusters=[], warnings=said)
        return tracker, tracker._labelled(period, model, tracker._complete_rows(table), {})

    def step(self, name: str, table: Any, renew: bool = False, clusters: int | None = None) -> Labelled:
        """With `renew`, an alarm leads to a fresh fit. With another number of `clusters`, one is made in any case."""
        total, rows = shape_of(table)[0], self._complete_rows(table)
        if not total:
            raise InputError("it has no rows")
        is_usual = total - len(rows) <= _FEW_GAPS + 2 * self.document.gaps.share * total
        checked = rows if is_usual and len(rows) else np.arange(total)
        with _failures_explained() as said:
            model = clone(self.model).fit(_some(table, checked))
        alarms = [re.sub("^Cluster", "Segment", alarm) for alarm in model.alarms_]
        period = PeriodRecord(name=name, state="steady", rows=total, clusters=[], alarms=alarms, warnings=said)
        check = model.check_
        if clusters or (renew and period.alarms):
            with _failures_explained():
                renewed = model.renew(_some(table, rows), n_clusters=clusters)
            return self._renewed(period, renewed, table, rows, check["status"].to_dict())
        period.state = "alarm" if period.alarms else "steady"
        labelled = self._labelled(
            period, model if period.alarms else model.advance(), checked, check["status"].to_dict()
        )
        new = check[check["status"] == "new"]
        period.clusters += [ClusterRow(int(number), int(size), "new", None) for number, size in new["rows"].items()]
        return labelled

    def rebuild(self, clusterer: Any, earlier: PeriodRecord, table: Any, labels: Ints, **parameters: Any) -> Labelled:
        """A fresh fit of a recorded period, numbered after its stored `labels`. It needs no model."""
        rows, anchored = self._complete_rows(table), Registry().find("defender", "anchored")
        pipeline = clusterer.clusterer if isinstance(clusterer, Anchoring) else clusterer  # type: ignore[attr-defined]
        with _failures_explained():
            known = {"labels": labels[rows], "used_numbers": self.document.used_numbers}
            model = anchored.from_table(pipeline, _some(table, rows), **known, **parameters)  # type: ignore[attr-defined]
        period = PeriodRecord(name=earlier.name, state="renewed", rows=earlier.rows, clusters=[], alarms=earlier.alarms)
        return self._renewed(period, model, table, rows, {own.cluster: own.status for own in earlier.clusters})

    def _renewed(self, period: PeriodRecord, model: Any, table: Any, rows: Ints, statuses: dict[Any, Any]) -> Labelled:
        links = model.lineage_.astype(object).where(model.lineage_.notna(), None)
        period.state, period.lineage = "renewed", [Descent(*link) for link in links.itertuples(index=False)]
        period.warnings = [*period.warnings, *_low_agreement(model)]
        continued = {link.later for link in period.lineage if link.event == "continued"}
        kept = {number: "steady" if statuses.get(number) == "steady" else "changed" for number in continued}
        self._describe(model, _some(table, rows))
        labelled = self._labelled(period, model, rows, dict.fromkeys(model.clusters_.tolist(), "new") | kept)
        gone = {link.earlier for link in period.lineage if link.earlier is not None} - continued
        period.clusters += [ClusterRow(number, 0, "vanished", None) for number in sorted(gone)]
        return labelled

    def _labelled(self, period: PeriodRecord, model: Any, rows: Ints, statuses: dict[Any, Any]) -> Labelled:
        """`model` was fitted on these `rows` of the period."""
        labels, distances = np.full(period.rows, -1), np.full(period.rows, np.nan)
        labels[rows], distances[rows] = model.labels_, model.distances_
        sizes, bounds = np.bincount(labels + 1, minlength=model.clusters_.max() + 2), model.lower_bounds()
        period.clusters = [
            ClusterRow(number, int(sizes[number + 1]), statuses.get(number, "steady"), bound or None)
            for number, bound in zip(model.clusters_.tolist(), bounds.tolist())
        ]
        period.unlabelled, period.vouched_for = int(sizes[0]), model.vouched_for()
        period.unproved = None if bounds.all() else model.why_unproved()
        self.model, self.document.used_numbers = model, model.used_numbers_.tolist()
        self.document.periods.append(period)
        return Labelled(period, labels, distances)

    def _complete_rows(self, table: Any) -> Ints:
        needed, kept = self.document.gaps.columns, np.ones(shape_of(table)[0], bool)
        for cells in columns_of(table) if needed else ():
            if str(cells.name) in needed:
                kept &= cells.notna().to_numpy()
        return np.flatnonzero(kept)

    def _describe(self, model: Any, table: Any) -> None:
        rows = drawn_rows(len(model.labels_), _DESCRIBED_ROWS)
        sample = take_rows(table, rows)
        names = [] if sparse.issparse(sample) else [str(cells.name) for cells in columns_of(sample)]
        unread = [j for j, name in enumerate(names) if name not in self.document.read_columns]
        codec, points = encoded(sample, hidden=unread)
        words = described(labelled_board(points, None, model.labels_[rows], codec))["description"]
        self.document.segments = [
            Segment(str(number), int(np.count_nonzero(model.labels_ == number)), words.get(str(number), ""))
            for number in model.clusters_.tolist()
        ]


def farthest_rows(labelled: Labelled, names: RowNames) -> list[FarRow]:
    """Those beyond their cluster's radius."""
    rows = pd.Series(labelled.distances).nlargest(_FARTHEST).loc[lambda distances: distances > 1].index
    return [
        FarRow(
            row_text(label), int(labelled.labels[row]), min(float(labelled.distances[row]), 1e300), names.shown_in(row)
        )
        for row, label in zip(rows, names.index[rows])
    ]


def takes_gaps(subject: Subject) -> bool:
    return isinstance(subject.defender, Clusterer) and needs_of(subject.defender.estimator).takes_gaps


def _some(table: Any, rows: Ints) -> Any:
    return table if len(rows) == shape_of(table)[0] else take_rows(table, rows)


def _low_agreement(model: Any) -> list[str]:
    if model.agreement_ >= LEAST_AGREEMENT:
        return []
    return [f"the segments agree with your clusterer's own at only {model.agreement_:.2f}, where 1 is the same"]


@contextmanager
def _failures_explained() -> Iterator[list[str]]:
    """It gives the warnings, beside the alarms, which are recorded as such."""
    said: list[str] = []
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            yield said
    except (InputError, MemoryError):
        raise
    except Exception as error:  # the user's steps may fail in any way
        raise InputError(f"the pipeline fails on this table ({explained(error)})") from error
    said += dict.fromkeys(str(warning.message) for warning in caught if warning.category.__name__ != "DataChanged")
