"""One clusterer's audit, once its searches have ended: the break in the table's own terms."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from ...game.move import Move, untouched
from ...game.rules import Rules, stored_rules
from ...jobs.session import Effort
from ...pages.picture import Panel, Picture, drawn_rows
from ...players.certified import Proving
from ...players.clusterer import Clusterer
from ...search.breaks import Break
from ...search.witness import Witness
from ...support.arrays import Floats, Ints, merge_rows
from ...support.versions import versions
from ...support.words import VERBS, count
from ..changes import MOST_ROWS, change_of, column_name, rows_of
from ..describe import described
from ..documents import Change, Procedure, Segment
from ..flows import Relabelled, flows, heirs, renamed
from ..naming import row_text
from ..plane import Plane
from ..subject import Subject
from .document import AuditDocument, AuditRow, OtherBreak
from .findings import Finding
from .profile import Profile
from .sentences import headline

_MARKED_ROWS = 300  # in a picture
Paths = dict[Any, Path]  # where each witness was stored; one of a profile goes by its board, threat and cluster


@dataclass(eq=False)
class Audited:
    subject: Subject
    rules: Rules
    effort: Effort
    finding: Finding
    found: Break
    weakest: str | None
    reseeding: float | None
    unstable: list[str]
    stable_witness: Witness | None
    lucky: Witness | None
    crash: Witness | None
    profile: Profile | None

    @property
    def move(self) -> Move:
        return self.found.round.move if self.found.round else Move()

    @property
    def taken(self) -> Ints:
        """The positions of the rows that the move changes or deletes."""
        return np.empty(0, np.int64) if self.move.rows is None else self.move.rows[self.move.counts > 0]

    @property
    def written(self) -> Floats:
        """The new rows, in the numeric view."""
        points = self.move.points
        return self.subject.board.points[:0] if points is None else np.repeat(points, self.move.counts, axis=0)

    @cached_property
    def segments(self) -> pd.DataFrame:
        return described(self.subject.board)

    @cached_property
    def relabelled(self) -> Relabelled:
        subject, board, played = self.subject, self.subject.board, self.found.round
        before = subject.groups
        used, first = np.unique(before, return_index=True)
        names = subject.labels[first[used >= 0]].tolist()
        if subject.measure == "recovery":  # the clusterer's own numbers mean nothing to the user
            known = heirs(board.labels, before, board.clusters)
            names = [board.name(known[g]) if g in known else f"unnamed {name}" for g, name in enumerate(names)]
        if not (played and played.budget):
            return Relabelled(before, before, [*names, -1])
        left = untouched(board, played.move)
        after = played.groups if played.groups is not None else subject.groups_after(played)
        after = np.where(left > 0, after, -1).astype(np.int64)
        after, names = renamed(after, heirs(before, after, len(names), left), names)
        return Relabelled(before, np.where(left > 0, after, before), names)

    def _read_cells(self, points: Floats) -> pd.DataFrame:
        codec = self.subject.codec
        frame = codec.frame(points, pd.RangeIndex(len(points)))
        return frame if codec.by_rows else frame.iloc[:, [not column.ignored for column in codec.columns]]

    def old_and_new(self) -> pd.DataFrame:
        """Every changed row, by its name. In each column that is read, the old value stands before the new one."""
        old, new = self._read_cells(self.subject.board.points[self.taken]), self._read_cells(self.written)
        columns = []
        for j, name in enumerate(old.columns):
            columns += [old.iloc[:, j].rename(f"old {column_name(name)}")] if len(old) else []
            columns += [new.iloc[:, j]] if len(new) or not len(old) else []
        added = pd.Index([f"added {i + 1}" for i in range(len(new))], name="row")
        return pd.concat(columns, axis=1).set_axis(self.subject.names.index[self.taken] if len(old) else added)

    def _first_changes(self) -> list[Change]:
        """Rows that are added several times stand once."""
        move, names, rows = self.move, self.subject.names, self.taken[:MOST_ROWS]
        if not move.cost:
            return []
        if move.rows is None:
            points, times, _ = merge_rows(np.asarray(move.points), move.counts)
            order = np.argsort(-times, kind="stable")[:MOST_ROWS]
            added = rows_of(self._read_cells(points[order]))
            return [change_of("new", None, row, int(number)) for row, number in zip(added, times[order])]
        olds = rows_of(self._read_cells(self.subject.board.points[rows]))
        news: list[Any] = rows_of(self._read_cells(self.written[:MOST_ROWS])) or [None] * len(olds)
        return [
            change_of(row_text(label), old, new, shown=names.shown_in(row))
            for row, label, old, new in zip(rows, names.index[rows], olds, news)
        ]

    def picture(self) -> Picture:
        subject, board, move = self.subject, self.subject.board, self.move
        rows, (before, after, names) = drawn_rows(len(board.points)), self.relabelled
        plane, titles = Plane(subject, subject.codec, board.points[rows]), [str(name) for name in names[:-1]]
        first, second = "Before", f"After {count(move.cost, f'{VERBS[self.rules.threat]} row')}"
        if not move.cost:  # the picture of why it misses the labels
            first, second = "The known clusters", "The clusterer's answer"
            titles = list(dict.fromkeys([*(board.name(k) for k in range(board.clusters)), *titles]))
            before, after = board.labels, np.array([*(titles.index(str(name)) for name in names[:-1]), -1])[after]
        left, entries = rows[untouched(board, move)[rows] > 0], drawn_rows(len(move.counts), _MARKED_ROWS)
        old = [] if move.rows is None else plane.places(board.points[move.rows[entries]])
        new = [] if move.points is None else plane.places(move.points[entries])
        return Picture(
            Panel(first, plane.places(board.points[rows]), before[rows].tolist(), old, "rows before the change"),
            Panel(second, plane.places(board.points[left]), after[left].tolist(), new, "new values"),
            titles,
            [titles.index(name) for name in self.found.lost if name in titles],
            plane.names,
        )

    def row(self, paths: Paths | None = None) -> AuditRow:
        subject, found, finding = self.subject, self.found, self.finding
        stored = {key: str(path) for key, path in (paths or {}).items()}
        shared = "keep lower_bound exact cut_short limit share attack rate summary"
        return AuditRow(
            **{name: getattr(found, name) for name in shared.split()},
            defender=subject.name,
            measure=subject.measure,
            seed=subject.seed,
            points=subject.board.total,
            clusters=subject.board.clusters + len(subject.empty_clusters),
            breaking_budget=found.budget,
            reseeding=self.reseeding,
            weakest=self.weakest,
            lost=found.lost or subject.empty_clusters,
            rows=subject.names.index[self.taken].tolist(),
            moved=flows(self.relabelled.moved(subject.names.numbers)),
            lucky=OtherBreak(self.lucky.budget, stored.get(self.lucky)) if self.lucky else None,
            crash=OtherBreak(self.crash.budget, stored.get(self.crash)) if self.crash else None,
            warnings=list(found.warnings),
            witness=stored.get(found.witness),
            unstable=self.unstable,
            stable_budget=finding.stable.budget if finding.stable else None,
            stable_witness=stored.get(self.stable_witness),
            profile=self.profile.records(stored) if self.profile else None,
            profile_cut_short=bool(self.profile and self.profile.cut_short),
            nothing_cheaper=bool(finding.best and finding.best.takes_a_cluster),
            tried_the_cheap=finding.tried_the_cheap,
            stopped_early=finding.stopped_early,
            alarms=subject.alarms,
            empty=subject.empty_clusters,
            vouched_for=subject.fitted.vouched_for() if isinstance(subject.fitted, Proving) else [],
            segments=[Segment(name, int(size), text) for name, size, text in self.segments.itertuples()],
            changes=self._first_changes(),
            unread_columns=[str(column.name) for column in subject.codec.columns if column.ignored],
            seeded_steps=subject.defender.unseeded_steps() if isinstance(subject.defender, Clusterer) else [],
        )


def document_of(audits: list[Audited], data: str, procedure: Procedure, paths: Paths | None = None) -> AuditDocument:
    """Each agreement is with the labels if there are any, or else with the first clustering."""
    rows, rules = [audited.row(paths) for audited in audits], stored_rules(audits[0].rules)
    first = audits[0].subject.board.labels
    for row, groups in zip(rows, (audited.subject.groups for audited in audits)):
        row.agreement = float(adjusted_rand_score(first, groups)) if len(groups) == len(first) else None
    answer = headline(rows, rules)
    return AuditDocument(data=data, versions=versions(), answer=answer, rules=rules, breaks=rows, method=procedure)
