"""An audit's answer, in the table's own terms."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from ...game.board import Board
from ...game.move import Move, untouched
from ...game.rules import Rules, stored_rules
from ...jobs.session import Effort, Session
from ...players.clusterer import Clusterer
from ...search.breaks import Break
from ...search.witness import Witness
from ...support.arrays import Floats, merge_rows
from ...support.errors import InputError
from ...support.words import VERBS, count
from ..changes import MOST_ROWS, change_of, rows_of
from ..cure import cure_for
from ..describe import described
from ..documents import AuditRow, Change, Method, OtherBreak, Segment
from ..findings import Finding
from ..flows import Relabelled, flows, heirs, renamed
from ..plane import Plane, drawn_rows
from ..sentences import details
from ..subject import Subject
from .profile import Profile, profile_of, profile_tasks

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ...pages.picture import Picture

_MARKED_ROWS = 300  # in a picture


class Origin(NamedTuple):
    subject: Subject
    rules: Rules
    effort: Effort
    finding: Finding
    offers_a_cure: bool


@dataclass(frozen=True, repr=False)
class Audit(Break):
    """A `Break` in the table's own terms: refit on `corrupted`, and the `weakest` cluster is lost.

    The budget is that of the cheapest break that holds on the clusterer's seed and on at least half of ten
    fresh ones. `print` gives the answer in words, and a notebook shows it with tables and a plot.

    Attributes
    ----------
    measure : str
        "recovery" with labels, and "stability" without.
    weakest : str or None
        The cluster that the break loses.
    rows : list
        The rows to change or delete: index labels for a data frame, and positions for an array.
    new_values : ndarray
        The rows to write. `changes` has both, as a data frame, and so it has for a wide sparse table.
    board : Board
    labels : ndarray
        The clean clustering, as the clusterer's `fit_predict` gives it at `seed`.
    seed : int
        The clusterer's own `random_state`, or the one that the audit gave to each step that had none.
    reseeding : float or None
        The share of fresh seeds that lose a cluster with no attack.
    unstable : list of str
        The clusters that a new seed alone loses, on more than 2 of 10 fresh seeds.
    stable_budget : int or None
        The cheapest break in which no unstable cluster counts as lost. It is `budget` if none is unstable.
    stable_witness : Witness or None
        That break's.
    lucky : Witness or None
        A cheaper break that needs this seed.
    crash : Witness or None
        The cheapest move that was seen to make the clusterer fail.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> X = [[x + step / 10] for x in (0, 10, 20) for step in range(20)]
    >>> found = advgame.audit(KMeans(3, random_state=0), X, threat="add")
    >>> found.budget, len(found.corrupted), len(found.moved)
    (1, 61, 20)
    """

    measure: str
    weakest: str | None
    rows: list[Any]
    new_values: Floats
    board: Board
    labels: Any
    seed: int
    reseeding: float | None
    lucky: Witness | None
    crash: Witness | None
    unstable: list[str]
    stable_budget: int | None
    stable_witness: Witness | None
    _origin: Origin
    _profiles: list[Profile] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"Audit(budget={self.budget}, limit={self.limit}, weakest={self.weakest!r}, measure={self.measure!r})"

    def __str__(self) -> str:
        return "\n".join(
            [self.summary, *details(row_of(self, {})), *(f"Warning: {warning}" for warning in self.warnings)]
        )

    @property
    def _move(self) -> Move:
        return self.round.move if self.round else Move()

    @property
    def changes(self) -> pd.DataFrame:
        """The rows to write, in the table's own columns and dtypes. Deleted rows have no columns."""
        move, codec = self._move, self._origin.subject.codec
        if move.points is None or not move.cost:
            return pd.DataFrame(index=self.rows) if self.rows else codec.frame(self.board.points[:0], range(0))
        rows = None if move.rows is None else move.rows[move.counts > 0]
        index = codec.index_after(move)[-move.cost :] if rows is None else codec.index[rows]
        return codec.frame(np.repeat(move.points, move.counts, axis=0), index, rows)

    @property
    def corrupted(self) -> Any:
        """The table after the move: the same type, columns, dtypes and order, with added rows last."""
        return self._origin.subject.codec.table(self._move)

    @property
    def corrupted_weight(self) -> Floats | None:
        """The `sample_weight` of `corrupted`: a changed row keeps its own, and an added row has the median."""
        return self._origin.subject.codec.weights_after(self._move)

    @cached_property
    def _relabelled(self) -> Relabelled:
        subject, board = self._origin.subject, self.board
        before = subject.groups
        used, first = np.unique(before, return_index=True)
        names = self.labels[first[used >= 0]].tolist()
        if self.measure == "recovery":  # the clusterer's own numbers mean nothing to the user
            known = heirs(board.labels, before, board.clusters)
            names = [board.name(known[g]) if g in known else f"unnamed {name}" for g, name in enumerate(names)]
        if not (self.round and self.budget):
            return Relabelled(before, before, [*names, -1])
        left = untouched(board, self._move)
        after = self.round.groups if self.round.groups is not None else subject.groups_after(self.round)
        after = np.where(left > 0, after, -1).astype(np.int64)
        after, names = renamed(after, heirs(before, after, len(names), left), names)
        return Relabelled(before, np.where(left > 0, after, before), names)

    @property
    def moved(self) -> pd.DataFrame:
        """The untouched rows that changed cluster, with the columns `from` and `to`.

        A cluster after the move has the name of the clean one that it continues, or is "new 1", "new 2", ...
        """
        return self._relabelled.moved(self._origin.subject.codec.index)

    @property
    def cure(self) -> str | None:
        """After a cheap break on enough rows: what a `Vote` would prove. `harden` compares every remedy."""
        return self._cure

    @cached_property
    def _cure(self) -> str | None:
        if self.cut_short or not self.budget or not self._origin.offers_a_cure:
            return None
        return cure_for(self._origin.subject, self._origin.rules, self.budget)

    def describe(self) -> pd.DataFrame:
        """Return a data frame with a row for each cluster: its `size`, and a `description` of what sets it apart."""
        return self._described.copy()

    @cached_property
    def _described(self) -> pd.DataFrame:
        return described(self._origin.subject)

    def profile(self) -> pd.DataFrame:
        """Search for each cluster's own budgets. It takes four searches for each cluster, once.

        Returns
        -------
        DataFrame
            A row for each cluster: its `size`; an upper bound on its budget under `any` rows, `plausible` rows,
            `copies` and `deletions`, or NA where no break was found; and its `stability`, the mean Jaccard
            similarity under resampling. `attrs["got_nowhere"]` names the cells in which nothing cheaper than the
            whole cluster was found. For a cell's witness, audit again with that `target`.
        """
        if not self._profiles or self._profiles[0].cut_short:
            subject, rules, effort, finding, _ = self._origin
            session = Session(effort)
            with session.workers:
                findings = session.run(profile_tasks(subject, rules, effort.fits), Finding)
            self._profiles[:] = [profile_of(self.board, rules, findings, finding)]
        return self._profiles[0].frame()

    def plot(self) -> "Figure":
        """Return a Matplotlib figure of the data before and after the move, on the same axes."""
        from ...pages.moves import before_and_after
        from ...pages.picture import drawn

        if self.witness is None or self.round is None:
            raise InputError("no break was found, so there is nothing to plot; raise effort")
        if self._origin.rules.survival == "centre":
            return before_and_after(self.witness, self.round.centres)
        return drawn(picture_of(self))

    def _repr_html_(self) -> str:
        from ..page import card
        from .page import audit_page

        method = Method(effort=self._origin.effort.fits, seconds=self._origin.effort.seconds)
        page = audit_page([row_of(self, {})], stored_rules(self._origin.rules), method, [self.witness and self.plot()])
        return card(page)


def origin(found: Audit) -> Origin:
    return found._origin


def profile_held(found: Audit) -> Profile | None:
    """The profile, if it has been searched for."""
    return found._profiles[0] if found._profiles else None


def picture_of(found: Audit) -> "Picture":
    from ...pages.picture import Panel, Picture

    subject, board, move = found._origin.subject, found.board, found._move
    rows, (before, after, names) = drawn_rows(len(board.points)), found._relabelled
    plane, titles = Plane(subject, subject.codec, board.points[rows]), [str(name) for name in names[:-1]]
    if not found.budget:  # the picture of why it misses the labels
        truth = [board.name(k) for k in range(board.clusters)]
        titles = list(dict.fromkeys([*truth, *titles]))
        before, after = board.labels, np.array([*(titles.index(str(name)) for name in names[:-1]), -1])[after]
    left, entries = rows[untouched(board, move)[rows] > 0], drawn_rows(len(move.counts), _MARKED_ROWS)
    old = [] if move.rows is None else plane.places(board.points[move.rows[entries]])
    new = [] if move.points is None else plane.places(move.points[entries])
    change = count(move.cost, f"{VERBS[found._origin.rules.threat]} row")
    first, second = ("Before", f"After {change}") if found.budget else ("The known clusters", "The clusterer's answer")
    return Picture(
        Panel(first, plane.places(board.points[rows]), before[rows].tolist(), old, "rows before the change"),
        Panel(second, plane.places(board.points[left]), after[left].tolist(), new, "new values"),
        titles,
        [titles.index(name) for name in found.lost if name in titles],
        plane.names,
    )


def _changes(found: Audit) -> list[Change]:
    """The first few. Rows that are added several times stand once."""
    move, codec, clean = found._move, found._origin.subject.codec, found.board.points
    if not move.cost:
        return []
    if move.rows is None:
        points, times, _ = merge_rows(np.asarray(move.points), move.counts)
        order = np.argsort(-times, kind="stable")[:MOST_ROWS]
        added = rows_of(codec.frame(points[order], range(len(order))))
        return [change_of("new", None, row, int(number)) for row, number in zip(added, times[order])]
    rows = move.rows[move.counts > 0][:MOST_ROWS]
    olds = rows_of(codec.frame(clean[rows], codec.index[rows]))
    if move.points is None:
        return [change_of(old.name, old, None) for old in olds]
    identifiers = [j for j, column in enumerate(codec.columns) if column.identifies][:1]
    labels = [", ".join(map(str, [old.name, *old.iloc[identifiers]])) for old in olds]
    news = rows_of(codec.frame(move.points[move.counts > 0][:MOST_ROWS], codec.index[rows], rows))
    return [change_of(label, old, new) for label, old, new in zip(labels, olds, news)]


def row_of(found: Audit, paths: dict[Any, Path]) -> AuditRow:
    """`paths` says where each witness was stored. A cell of the profile goes by its threat and cluster."""

    def path_of(witness: Any) -> str | None:
        return str(paths[witness]) if witness in paths else None

    (subject, _, _, finding, _), profile, rows = found._origin, profile_held(found), None
    if profile:
        frame = profile.frame().reset_index()
        rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
        for k, row in enumerate(rows):
            row["witnesses"] = {threat: path_of((found.board, threat, k)) for threat in profile.cells}
            row["lower_bounds"] = {threat: cells[k].lower_bound for threat, cells in profile.cells.items()}
            row["cut_short"] = [threat for threat, cells in profile.cells.items() if cells[k].cut_short]
            row["got_nowhere"] = profile.got_nowhere(k)
    shared = "measure seed keep lower_bound exact cut_short limit share attack rate reseeding weakest lost rows cure"
    return AuditRow(
        **{name: getattr(found, name) for name in [*shared.split(), "summary", "unstable", "stable_budget"]},
        defender=subject.name,
        points=found.board.total,
        clusters=found.board.clusters,
        breaking_budget=found.budget,
        moved=flows(found.moved),
        lucky=OtherBreak(found.lucky.budget, path_of(found.lucky)) if found.lucky else None,
        crash=OtherBreak(found.crash.budget, path_of(found.crash)) if found.crash else None,
        warnings=list(found.warnings),
        witness=path_of(found.witness),
        stable_witness=path_of(found.stable_witness),
        profile=rows,
        profile_cut_short=bool(profile and profile.cut_short),
        nothing_cheaper=bool(finding.best and finding.best.takes_a_cluster),
        tried_the_cheap=finding.tried_the_cheap,
        segments=[Segment(name, int(size), text) for name, size, text in found._described.itertuples()],
        changes=_changes(found),
        unread_columns=[str(column.name) for column in subject.codec.columns if column.ignored],
        seeded_steps=subject.defender.unseeded_steps() if isinstance(subject.defender, Clusterer) else [],
    )
