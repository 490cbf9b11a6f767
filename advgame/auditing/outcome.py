"""An audit's answer, in the table's own terms."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from ..game.board import Board
from ..game.move import Move, apply_in_order, untouched
from ..game.rules import Rules
from ..game.scoring.members import overlaps
from ..players.clusterer import Clusterer, as_groups
from ..search.breaks import Break
from ..search.witness import Witness
from ..support.arrays import Floats, Ints
from ..support.errors import InputError
from ..support.words import count, listing
from .documents import AuditRow, Flow, OtherBreak
from .profile import Profile, profile_of
from .search import Effort
from .subject import Subject

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ROUTES = 3  # between clusters, that one sentence can hold


class Origin(NamedTuple):
    subject: Subject
    rules: Rules
    effort: Effort
    interrupted: bool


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
        The rows to write. `changes` has both, as a data frame.
    board : Board
    labels : ndarray
        The clean clustering, as the clusterer's `fit_predict` gives it at `seed`.
    seed : int
        The clusterer's own `random_state`, or the one that the audit gave to each step that had none.
    reseeding : float or None
        The share of fresh seeds that lose a cluster with no attack.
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
    _origin: Origin
    _profiles: list[Profile] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"Audit(budget={self.budget}, limit={self.limit}, weakest={self.weakest!r}, measure={self.measure!r})"

    def __str__(self) -> str:
        return "\n".join([self.summary, *details(self), *(f"Warning: {warning}" for warning in self.warnings)])

    @property
    def _move(self) -> Move:
        return self.round.move if self.round else Move()

    @property
    def changes(self) -> pd.DataFrame:
        """The rows to write, in the table's own columns and dtypes. Deleted rows have no columns."""
        move, codec = self._move, self._origin.subject.codec
        if move.points is None or not move.cost:
            return pd.DataFrame(index=self.rows) if self.rows else codec.frame(self.board.points[:0], range(0))
        index = codec.index_after(move)[-move.cost :] if move.rows is None else codec.index[move.rows[move.counts > 0]]
        return codec.frame(np.repeat(move.points, move.counts, axis=0), index)

    @property
    def corrupted(self) -> Any:
        """The table after the move: the same type, columns, dtypes and order, with added rows last."""
        return self._origin.subject.codec.table(apply_in_order(self.board, self._move).points, self._move)

    @cached_property
    def _after(self) -> tuple[Ints, Ints, list[Any]]:
        """Each row's group before and after, in one numbering, and the groups' names. Noise is -1, and last."""
        numbered = as_groups(self.labels)
        used, first = np.unique(numbered, return_index=True)
        names = self.labels[first[used >= 0]].tolist()
        before = np.where(numbered < 0, -1, np.searchsorted(used[used >= 0], numbered))
        if not (self.round and self.budget):
            return before, before, [*names, -1]
        after, left = self._origin.subject.groups_after(self._move, self.round.eta), untouched(self.board, self._move)
        shared = overlaps(before, after, (len(names), max(int(after.max()), 0) + 1), left)[1:, 1:]
        heirs = {group: cluster for cluster, group in zip(*linear_sum_assignment(-shared)) if shared[cluster, group]}
        strangers = [group for group in np.flatnonzero(shared.any(axis=0)) if group not in heirs]
        strangers += [
            group for group in np.unique(after[(before < 0) & (after >= 0)]) if group not in [*heirs, *strangers]
        ]
        heirs |= {group: len(names) + i for i, group in enumerate(strangers)}
        renamed = np.array([*(heirs.get(group, -1) for group in range(shared.shape[1])), -1])
        names += [f"new {i + 1}" for i in range(len(strangers))]
        return before, np.where(left > 0, renamed[after], before), [*names, -1]

    @property
    def moved(self) -> pd.DataFrame:
        """The untouched rows that changed cluster, with the columns `from` and `to`.

        A group after the move has the label of the clean cluster that it continues, or is "new 1", "new 2", ...
        """
        before, after, names = self._after
        rows, named = np.flatnonzero(before != after), np.array(names, dtype=object)
        moved = pd.DataFrame(
            {"from": named[before[rows]], "to": named[after[rows]]}, self._origin.subject.codec.index[rows]
        )
        return moved.infer_objects()

    @property
    def cure(self) -> str | None:
        """After a cheap break on enough rows: the line that hardens the clusterer, and what that proves."""
        return self._cure

    @cached_property
    def _cure(self) -> str | None:
        from .cure import cure_for

        return (
            None
            if self.cut_short or not self.budget
            else cure_for(self._origin.subject, self._origin.rules, self.budget)
        )

    def profile(self) -> pd.DataFrame:
        """Search for each cluster's own budgets. It takes four searches, once.

        Returns
        -------
        DataFrame
            A row for each cluster: its `size`; an upper bound on its budget under `any` rows, `plausible` rows,
            `copies` and `deletions`, or NA where no break was found; and its `stability`, the mean Jaccard
            similarity under resampling. For a cell's witness, audit again with that `target`.
        """
        if not self._profiles or self._profiles[0].cut_short:
            known = [self.round] if self.round and self.budget else []
            self._profiles[:] = [profile_of(self._origin.subject, self._origin.rules, self._origin.effort, known)]
        return self._profiles[0].frame()

    def plot(self) -> "Figure":
        """Return a Matplotlib figure of the data before and after the move, on the same axes."""
        from ..report.moves import Colouring, before_and_after

        if self.witness is None or self.round is None:
            raise InputError("no break was found, so there is nothing to plot; raise effort")
        if self._origin.rules.survival == "centre":
            return before_and_after(self.witness, self.round.centres)
        before, after, names = self._after
        if not self.budget:  # the picture of why it misses the labels
            found = [f"its group {name}" for name in names[:-1]]
            shifted = np.where(before < 0, -1, before + self.board.clusters)
            true = [self.board.name(k) for k in range(self.board.clusters)]
            return before_and_after(self.witness, colouring=Colouring(self.board.labels, shifted, true + found))
        return before_and_after(self.witness, colouring=Colouring(before, after, [str(name) for name in names[:-1]]))

    def _repr_html_(self) -> str:
        from .page import card

        return card(self)


def details(found: Audit) -> list[str]:
    """What follows the headline."""
    board, lines = found.board, []
    if found.weakest is not None:
        size = next(int(size) for k, size in enumerate(board.sizes) if board.name(k) == found.weakest)
        lines.append(f"The weakest cluster is {found.weakest}, of {count(size, 'point')}.")
    if found.budget and len(moved := found.moved):
        flows = moved.astype(str).replace("-1", "noise").value_counts(sort=True)
        routes = [f"{number:,} from {start} to {end}" for (start, end), number in flows.items()]
        if len(routes) > _ROUTES:
            routes[_ROUTES:] = [f"{flows.iloc[_ROUTES:].sum():,} in other ways"]
        lines.append(f"{count(len(moved), 'untouched row')} changed cluster: {listing(routes)}.")
    if found.lucky:
        lines.append(
            f"With luck, {count(found.lucky.budget, 'point')} will do: that break holds on this seed, "
            "but was not shown to on half of the fresh ones."
        )
    if found.crash:
        lines.append(
            f"{count(found.crash.budget, 'point')} can make the clusterer fail, which is not counted as a break."
        )
    defender = origin(found).subject.defender
    if isinstance(defender, Clusterer) and (unseeded := defender.unseeded()):
        lines.append(f"The audit set {listing(unseeded)} to {found.seed}; do the same to see this fit.")
    if found.cure:
        lines.append(found.cure)
    if found.measure == "stability":
        lines.append("With no labels, this is the stability of its own clustering.")
    return lines


def profile_held(found: Audit) -> Profile | None:
    """The profile, if it has been searched for."""
    return found._profiles[0] if found._profiles else None


def row_of(found: Audit, paths: dict[Witness, Path]) -> AuditRow:
    """`paths` says where each witness was stored."""

    def path_of(witness: Witness | None) -> str | None:
        return str(paths[witness]) if witness in paths else None

    profile, rows = profile_held(found), None
    if profile:
        frame = profile.frame().reset_index()
        rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
        for k, row in enumerate(rows):
            row["witnesses"] = {threat: path_of(cells[k].witness) for threat, cells in profile.cells.items()}
    shared = "measure seed keep lower_bound exact cut_short limit share attack rate reseeding weakest lost rows cure"
    return AuditRow(
        **{name: getattr(found, name) for name in shared.split()},
        defender=origin(found).subject.name,
        points=found.board.total,
        clusters=found.board.clusters,
        breaking_budget=found.budget,
        moved=[Flow(a, b, int(number)) for (a, b), number in found.moved.astype(str).value_counts().items()],
        lucky=OtherBreak(found.lucky.budget, path_of(found.lucky)) if found.lucky else None,
        crash=OtherBreak(found.crash.budget, path_of(found.crash)) if found.crash else None,
        warnings=list(found.warnings),
        witness=path_of(found.witness),
        profile=rows,
        profile_cut_short=bool(profile and profile.cut_short),
    )


def origin(found: Audit) -> Origin:
    return found._origin
