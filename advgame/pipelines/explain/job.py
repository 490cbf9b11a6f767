"""This month's clusters differ from last month's: what did that?"""

from dataclasses import dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...frames.native import as_table, names_of, native_of, take_rows
from ...game.rules import Rules
from ...jobs.session import Effort, Session
from ...pages.page import card
from ...players.adapting import DefenderLike
from ...players.needs import needs_of
from ...support.errors import InputError, quoted
from ...support.words import listing
from ..describe import described
from ..naming import RowNames
from ..subject import subject_of
from .findings import Findings, LaterTable
from .page import explain_page, in_full
from .restoring import restored
from .tables import is_anchored

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Explanation:
    """Why a later table's clusters differ from an earlier one's. `print` gives it in words.

    Attributes
    ----------
    case : str
        "unchanged" if no cluster was lost and no alarm was raised; "seed" if a new seed or another row order alone
        does it; "rows" if unusual rows did it, or a cluster's rows left; "fragile" if ordinary rows tipped a close
        choice; "drift" if a column or the whole table changed; "unknown" if the search was cut short.
    lost : list of str
        The earlier clusters that the later table loses.
    alarms : list of str
        What an `Anchored` model says of the later table.
    columns : list
        The names of the columns that changed as a whole.
    rows : DataFrame
        The differences to undo: those to blame in the case "rows", and some that tip the choice back in the case
        "fragile". The column `change` says "added", "removed" or "edited". A removed row has its earlier values,
        and any other its later ones.
    restored : table
        The later table with those undone, in its own types. The rows have the earlier table's order, with the other
        new ones last.
    moved : DataFrame
        The rows of both tables that changed cluster, by key or by earlier label, with `from` and `to`.
    cut_short : bool
        Whether the search was interrupted, or its effort or its time ran out.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> before = [[x + step / 10] for x in (0, 10, 20) for step in range(20)]
    >>> why = advgame.explain(KMeans(3, n_init=10, random_state=0), before, [*before, [1.0], [900.0]])
    >>> why.case, why.rows.to_numpy().tolist()
    ('rows', [[900.0, 'added']])
    """

    case: str
    lost: list[str]
    alarms: list[str]
    columns: list[Any]
    rows: pd.DataFrame
    restored: Any
    moved: pd.DataFrame
    cut_short: bool
    _findings: Findings = field(repr=False)

    def __repr__(self) -> str:
        return f"Explanation(case={self.case!r}, lost={self.lost}, rows={len(self.rows)})"

    def __str__(self) -> str:
        document = self._findings.document()
        return "\n".join([*in_full(document), *(f"Warning: {warning}" for warning in document.warnings)])

    def describe(self) -> pd.DataFrame:
        """Return a data frame with a row for each earlier cluster: its `size`, and a `description`."""
        return described(self._findings.subject.board)

    def plot(self) -> "Figure":
        """Return a Matplotlib figure of both tables on the same axes, with the named rows marked."""
        from ...pages.sheet import figure_of

        return figure_of(self._findings.picture().draw)

    def _repr_html_(self) -> str:
        return card(explain_page(self._findings.document(), self._findings.picture().draw))


def explain(
    clusterer: DefenderLike,
    before: Any,
    after: Any,
    key: Any = None,
    *,
    show: Any = None,
    effort: int = 1000,
    seed: int = 0,
    seconds: float | None = None,
) -> Explanation:
    """Say which of an earlier table's clusters a later table loses, and what did that.

    Parameters
    ----------
    clusterer : scikit-learn clusterer or pipeline, or a fitted Anchored
    before, after : data frame, array, sparse matrix or list
        Two tables with the columns that the clusterer reads. Neither is changed.
    key : str or list of str, optional
        The columns that name each row in both. They are not clustered. Without a key, rows match by their values.
    show : str or list of str, optional
        Columns that a notebook shows beside each named row, though the clusterer does not read them.
    effort : int, default 1000
        The most fits of the clusterer. Ten to thirty are usual.
    seed : int, default 0
        The `random_state` for each step that has none of its own.
    seconds : float, optional
        End the work after this long. The case is then "unknown".

    Returns
    -------
    Explanation

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> before = [[x + step / 10] for x in (0, 10, 20) for step in range(20)]
    >>> advgame.explain(KMeans(3, n_init=10, random_state=0), before, before[1:]).case
    'unchanged'
    """
    session = Session(Effort.checked(effort, seconds, 1))
    for side, table in (("earlier", before), ("later", after)):
        for name in [] if key is None else key if isinstance(key, (list, tuple)) else [key]:
            if name not in (names_of(as_table(table)) or ()):
                raise InputError(f"the key {quoted(name)} is no column of the {side} table; name one, or leave it out")
    names = RowNames.of(after, key, show)
    subject = subject_of(clusterer, before, None, seed, Rules(survival="members"), session, key=key, show=show)
    if not is_anchored(subject):
        _require_no_new_feature(clusterer, before, after)
    findings = Findings(subject, LaterTable.of(subject, after, names, {}), session)
    return Explanation(
        case=findings.cause.case,
        lost=findings.lost,
        alarms=findings.inquiry.later.alarms,
        columns=findings.columns,
        rows=_whole_rows(findings, as_table(before), as_table(after)),
        restored=_restored(findings, before, after) if len(findings.cause.undone) else after,
        moved=findings.moved(subject.codec.index if key is None else None),
        cut_short=findings.cause.cut_short is not None,
        _findings=findings,
    )


def _require_no_new_feature(clusterer: Any, before: Any, after: Any) -> None:
    needs, known = needs_of(clusterer), names_of(as_table(before))
    extra = [str(name) for name in names_of(as_table(after)) or () if known and name not in known]
    if extra and needs.reads_others and needs.kind != "whole":
        raise InputError(f"only the later table has {listing(extra)}, which the pipeline would read; drop or rename it")


def _whole_rows(findings: Findings, before: Any, after: Any) -> pd.DataFrame:
    """The named rows with all of their columns, each under its label or its position in its own table."""
    undoings, fits = findings.undoings, findings.differences.codec.fits_a_frame
    removed = [undoing.old for undoing in undoings if undoing.new < 0]
    others = [undoing.new for undoing in undoings if undoing.new >= 0]
    parts = []
    for table, rows in [(before, removed)] * bool(removed) + [(after, others)] * bool(others or not removed):
        part = (
            native_of(table).to_pandas(take_rows(table, np.array([*rows, 0]))).iloc[:-1]
            if fits
            else pd.DataFrame(index=rows)
        )
        parts.append(part if isinstance(table, (pd.DataFrame, pd.Series)) else part.set_axis(pd.Index(rows, dtype=int)))
    frame, kinds = pd.concat(parts), sorted(findings.kinds.tolist(), key=lambda kind: kind != "removed")
    frame.insert(len(frame.columns), "change", pd.array(kinds, dtype=object), allow_duplicates=True)
    return frame


def _restored(findings: Findings, before: Any, after: Any) -> Any:
    differences, undoings = findings.differences, findings.undoings
    lines = {str(name): mend.change for name, mend in zip(findings.columns, findings.inquiry.mends)}

    def converted(name: str, cell: Any) -> Any:
        change = lines.get(name)
        return cell * change.factor + change.shift if change and change.factor and isinstance(cell, Real) else cell  # type: ignore[operator]

    # The rows that come back are counted after the later table's own.
    places, returning = (
        np.arange(len(differences.points)) - differences.earlier,
        [u.old for u in undoings if u.old >= 0],
    )
    places[returning] = len(differences.later_rows) + np.arange(len(returning))
    rows = differences.undoing(np.isin(np.arange(len(differences)), findings.cause.undone))
    return restored(before, after, undoings, places[rows], converted)
