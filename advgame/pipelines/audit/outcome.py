"""An audit's answer, as Python users get it."""

from dataclasses import dataclass, fields
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from ...game.board import Board
from ...jobs.session import Session
from ...pages.page import card
from ...search.breaks import Break
from ...search.witness import Witness
from ...support.arrays import Floats
from ...support.errors import InputError
from ..documents import Procedure
from .audited import Audited, document_of
from .findings import Finding
from .page import audit_page
from .profile import profile_of, profile_tasks
from .sentences import details

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Audit(Break):
    """A `Break` in the table's own terms: refit on `corrupted`, and the `weakest` cluster is lost.

    The budget is that of the cheapest break that holds on the clusterer's seed and on at least half of ten
    fresh ones. `print` gives the answer in words, and a notebook shows it with tables and a plot.

    Attributes
    ----------
    state : str
        "finished", "proved", "no break found", "untested", "cut short", "unstable" or "failed". docs/audit.md says
        what each means.
    measure : str
        "recovery" with labels, and "stability" without.
    weakest : str or None
        The cluster that the break loses.
    rows : list
        The rows to change or delete: keys if there is a `key`, else index labels, or positions for an array.
    new_values : ndarray
        The rows to write. `changes` has both, as a data frame, and so it has for a wide sparse table.
    board : Board
    labels : ndarray
        The clean clustering, as the clusterer's `fit_predict` gives it at `seed`.
    seed : int
        The clusterer's own `random_state`, or the one that the audit gave to each step that had none.
    reseeding : float or None
        The share of fresh seeds that lose a cluster with no attack. None if it was not measured.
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
    _audited: Audited

    def __repr__(self) -> str:
        return f"Audit(state={self.state!r}, budget={self.budget}, limit={self.limit}, weakest={self.weakest!r})"

    def __str__(self) -> str:
        warnings = (f"Warning: {warning}" for warning in self.warnings)
        return "\n".join([self.summary, *details(self._audited.row()), *warnings])

    @property
    def state(self) -> str:
        return self._audited.row().state

    @property
    def lost(self) -> list[str]:
        return super().lost or self._audited.subject.empty_clusters

    @property
    def changes(self) -> pd.DataFrame:
        """The rows to write, in the table's own columns and dtypes. Deleted rows have no columns."""
        audited, codec = self._audited, self._audited.subject.codec
        if len(audited.taken) and not len(audited.written):
            return pd.DataFrame(index=_index(audited)[audited.taken])
        if len(audited.taken):
            return codec.frame(audited.written, _index(audited)[audited.taken], audited.taken)
        return codec.frame(audited.written, codec.index_after(audited.move)[len(codec.index) :])

    @property
    def corrupted(self) -> Any:
        """The table after the move: the same type, columns, dtypes and order, with added rows last."""
        return self._audited.subject.codec.table(self._audited.move)

    @property
    def corrupted_weight(self) -> Floats | None:
        """The `sample_weight` of `corrupted`: a changed row keeps its own, and an added row has the median."""
        return self._audited.subject.codec.weights_after(self._audited.move)

    @property
    def moved(self) -> pd.DataFrame:
        """The untouched rows that changed cluster, with the columns `from` and `to`.

        A cluster after the move has the name of the clean one that it continues, or is "new 1", "new 2", ...
        """
        return self._audited.relabelled.moved(_index(self._audited))

    def describe(self) -> pd.DataFrame:
        """Return a data frame with a row for each cluster: its `size`, and a `description` of what sets it apart."""
        return self._audited.segments.copy()

    def profile(self) -> pd.DataFrame:
        """Search for each cluster's own budgets. It takes four searches for each cluster, once.

        Returns
        -------
        DataFrame
            A row for each cluster: its `size`; an upper bound on its budget under `any` rows, `plausible` rows,
            `copies` and `deletions`, or NA where no break was found; and its `stability`, the mean Jaccard
            similarity under resampling. If the cheap attacks were not all tried, a column `untested` says where.
            `attrs["got_nowhere"]` names the cells in which nothing cheaper than the
            whole cluster was found. For a cell's witness, audit again with that `target`.
        """
        audited = self._audited
        if audited.profile is None or audited.profile.cut_short:
            session = Session(audited.effort)
            with session.workers:
                findings = session.run(profile_tasks(audited.subject, audited.rules, audited.effort.fits), Finding)
            audited.profile = profile_of(self.board, audited.rules, findings, audited.finding)
        return audited.profile.frame()

    def _drawing(self) -> Any:
        from ...pages.moves import before_and_after

        if self.witness is None or self.round is None:
            return None
        by_centres = self._audited.rules.survival == "centre"
        return (
            partial(before_and_after, self.witness, self.round.centres) if by_centres else self._audited.picture().draw
        )

    def plot(self) -> "Figure":
        """Return a Matplotlib figure of the data before and after the move, on the same axes."""
        from ...pages.sheet import figure_of

        if (draw := self._drawing()) is None:
            raise InputError("no break was found, so there is nothing to plot; raise effort")
        return figure_of(draw)

    def _repr_html_(self) -> str:
        effort = self._audited.effort
        document = document_of([self._audited], "the table", Procedure(effort=effort.fits, seconds=effort.seconds))
        return card(audit_page(document, [self._drawing()]))


def _index(audited: Audited) -> pd.Index:
    """The user gets their own index back, unless they gave a key."""
    names = audited.subject.names
    return names.index if names.key.shape[1] else audited.subject.codec.index


def audit_of(audited: Audited) -> Audit:
    subject, codec, points = audited.subject, audited.subject.codec, audited.written
    is_plain = codec.numeric and not subject.blanks.columns
    replaced = audited.taken if len(audited.taken) and len(points) else None
    return Audit(
        **{item.name: getattr(audited.found, item.name) for item in fields(Break)},
        measure=subject.measure,
        weakest=audited.weakest,
        rows=_index(audited)[audited.taken].tolist(),
        new_values=points if is_plain else codec.frame(points, range(len(points)), replaced).to_numpy(),
        board=subject.board,
        labels=subject.labels,
        seed=subject.seed,
        reseeding=audited.reseeding,
        lucky=audited.lucky,
        crash=audited.crash,
        unstable=audited.unstable,
        stable_budget=audited.finding.stable.budget if audited.finding.stable else None,
        stable_witness=audited.stable_witness,
        _audited=audited,
    )
