"""This month's clusters differ from last month's: which rows did that?"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from ...frames.codec import encoded
from ...frames.native import as_table, columns_of, names_of, select_columns
from ...game.rules import Rules
from ...jobs.session import Effort, Session
from ...pages.page import card
from ...pages.picture import Panel, Picture, drawn_rows
from ...players.adapting import DefenderLike
from ...players.clusterer import Clusterer, as_groups
from ...support.arrays import Ints
from ...support.errors import InputError, located, quoted
from ...support.versions import versions
from ..changes import MOST_ROWS, change_of, rows_of
from ..describe import contrast, described
from ..documents import Procedure, Segment
from ..flows import Relabelled, flows, heirs, renamed
from ..plane import Plane
from ..subject import Subject, first_fit, subject_of
from .differences import KINDS, Differences
from .document import ExplainDocument
from .page import explain_page, headline, in_full
from .undoing import Undoing, Verdict

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BY_MEMBERS = Rules(survival="members")
_TRAITS = 4  # of the named rows, as many as one sentence holds


class _Origin(NamedTuple):
    subject: Subject
    differences: Differences
    later: Ints
    verdict: Verdict
    keys: tuple[pd.Series, pd.Series] | None
    effort: Effort


@dataclass(frozen=True, repr=False, eq=False)
class Explanation:
    """Why a later table's clusters differ from an earlier one's. `print` gives it in words.

    Attributes
    ----------
    case : str
        "unchanged" if no cluster was lost; "seed" if a new seed or another row order alone does it; "rows" if a few
        rows did it; "fragile" if several unrelated small sets would each do; "drift" if the whole table changed.
    lost : list of str
        The earlier clusters that the later table loses.
    rows : DataFrame
        The fewest differences found whose undoing brings them back, which is an upper bound. The column `change`
        says "added", "removed" or "edited". A removed row has its earlier values, and any other its later ones.
    restored : table
        The later table with those undone. The rows have the earlier table's order, with the other new ones last.
    cut_short : bool
        Whether the effort or the time ran out. No rows are then blamed, and far fewer may do.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> before = [[x + step / 10] for x in (0, 10, 20) for step in range(20)]
    >>> why = advgame.explain(KMeans(3, n_init=10, random_state=0), before, [*before, [5.0], [900.0]])
    >>> why.case, why.rows.to_numpy().tolist()
    ('rows', [[900.0, 'added']])
    """

    case: str
    lost: list[str]
    rows: pd.DataFrame
    restored: Any
    cut_short: bool
    _origin: _Origin = field(repr=False)

    def __repr__(self) -> str:
        return f"Explanation(case={self.case!r}, lost={self.lost}, rows={len(self.rows)})"

    def __str__(self) -> str:
        return "\n".join(in_full(document_of(self)))

    @cached_property
    def _relabelled(self) -> tuple[Relabelled, Ints]:
        """The earlier rows, and the cluster of each later row under the same names."""
        subject, differences, later, *_ = self._origin
        before, kept = subject.board.labels, differences.successor >= 0
        successors = np.maximum(differences.successor - differences.earlier, 0)
        names = subject.labels[[rows[0] for rows in subject.board.members]].tolist()
        later, names = renamed(later, heirs(before, later[successors], len(names), kept.astype(np.int64)), names)
        return Relabelled(before, np.where(kept, later[successors], before), names), later

    @property
    def moved(self) -> pd.DataFrame:
        """The rows of both tables that changed cluster, by key or by earlier label, with `from` and `to`."""
        keys = self._origin.keys
        return self._relabelled[0].moved(self._origin.subject.codec.index if keys is None else pd.Index(keys[0]))

    def describe(self) -> pd.DataFrame:
        """Return a data frame with a row for each earlier cluster: its `size`, and a `description`."""
        return described(self._origin.subject.board)

    def plot(self) -> "Figure":
        """Return a Matplotlib figure of both tables on the same axes, with the named rows marked."""
        from ...pages.sheet import figure_of

        return figure_of(picture_of(self).draw)

    def _repr_html_(self) -> str:
        return card(explain_page(document_of(self), picture_of(self).draw))


def explain(
    clusterer: DefenderLike,
    before: Any,
    after: Any,
    key: Any = None,
    *,
    effort: int = 1000,
    seed: int = 0,
    seconds: float | None = None,
) -> Explanation:
    """Say which of an earlier table's clusters a later table loses, and which rows did that.

    Parameters
    ----------
    clusterer : scikit-learn clusterer or pipeline
    before, after : data frame, array, sparse matrix or list
        Two tables with the same columns, as the clusterer takes them. Neither is changed.
    key : str, optional
        The column that names each row in both. It is not clustered. Without it, rows match by their values.
    effort : int, default 1000
        The most fits of the clusterer. About a hundred is usual.
    seed : int, default 0
        The `random_state` for each step that has none of its own.
    seconds : float, optional
        End the work after this long, with the best so far, marked as cut short.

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
    keys = None if key is None else (_key_column(before, key, "earlier"), _key_column(after, key, "later"))
    differences = Differences(before, after, keys)
    subject, prepared = _earlier_fit(clusterer, before, key, seed, session)
    return explained(subject, differences, keys, prepared, session)


def _key_column(table: Any, key: Any, side: str) -> pd.Series:
    if key not in (names_of(as_table(table)) or ()):
        raise InputError(f"the key {quoted(key)} is no column of the {side} table; name one, or leave it out")
    return next(cells for cells in columns_of(table) if cells.name == key)


def _earlier_fit(
    clusterer: DefenderLike, before: Any, key: Any, seed: int, session: Session
) -> tuple[Subject, Callable[[Any], Any]]:
    """The key is left in for a pipeline that ignores it or cannot do without it, and is taken out for any other."""
    names, whole = names_of(before) or [], None
    fit = partial(subject_of, clusterer, truth=None, seed=seed, rules=_BY_MEMBERS, session=session)
    if key is None:
        return fit(before), partial(select_columns, names=names)
    try:
        whole = fit(before)
        if whole.codec.columns[names.index(key)].ignored:
            return whole, partial(select_columns, names=names)
    except InputError:  # the key may be text that it cannot take
        pass
    without = partial(select_columns, names=[name for name in names if name != key])
    try:
        return fit(without(before)), without
    except InputError:
        if whole is None:
            raise
        return whole, partial(select_columns, names=names)


def explained(
    subject: Subject,
    differences: Differences,
    keys: tuple[pd.Series, pd.Series] | None,
    prepared: Callable[[Any], Any],
    session: Session,
) -> Explanation:
    if not isinstance(subject.defender, Clusterer):
        raise InputError("explain needs a scikit-learn clusterer, or a pipeline that ends in one")
    with located("the later table"):
        fit = session.call(first_fit, subject.defender, encoded(prepared(differences.after))[0], subject.seed)
    search = Undoing(subject, differences, (fit.model, fit.labels), prepared)
    verdict = session.call(search.verdict, session.effort.fits, session.seconds_left)
    undone = verdict.undone
    rows = _frame(differences, differences.rows[undone])
    rows.insert(len(rows.columns), "change", differences.kinds[undone], allow_duplicates=True)
    return Explanation(
        case=verdict.case,
        lost=[subject.board.name(k) for k in np.flatnonzero(~verdict.alive).tolist()],
        rows=rows,
        restored=differences.table(differences.undoing(undone)[0]) if len(undone) else differences.after,
        cut_short=verdict.cut_short is not None,
        _origin=_Origin(subject, differences, as_groups(fit.labels), verdict, keys, session.effort),
    )


def _frame(differences: Differences, rows: Ints) -> pd.DataFrame:
    """Some rows of the two tables, each under its label or its position in its own."""
    codec = differences.codec
    index = codec.index[rows]
    if not isinstance(codec.original, (pd.DataFrame, pd.Series)):
        index = pd.Index(np.where(rows >= differences.earlier, rows - differences.earlier, rows))
    if not codec.fits_a_frame:
        return pd.DataFrame(index=index)
    if not len(rows):
        return codec.frame(differences.points[:0], index)
    return codec.native.to_pandas(codec.native.take(codec.original, rows)).set_axis(index)


def positions(why: Explanation) -> tuple[Ints, Ints]:
    """Of the named rows and of the restored table's, among the rows of both tables."""
    differences, undone = why._origin.differences, why._origin.verdict.undone
    later = np.arange(differences.earlier, len(differences.points))
    return differences.rows[undone], differences.undoing(undone)[0] if len(undone) else later


def _read_columns(why: Explanation) -> Any:
    """The codec of both tables, with each column that the clusterer does not read marked."""
    subject, codec = why._origin.subject, why._origin.differences.codec
    read = {column.name for column in subject.codec.columns if not column.ignored}
    return replace(codec, columns=tuple(replace(c, ignored=c.name not in read) for c in codec.columns))


def _common(why: Explanation) -> str:
    """What sets the named rows apart from the earlier table's."""
    differences, undone, codec = why._origin.differences, why._origin.verdict.undone, _read_columns(why)
    named = differences.rows[undone]
    rows = np.union1d(np.arange(differences.earlier), named)
    traits: list[tuple[float, str]] = []
    if codec.by_rows or not len(named):
        return ""
    points, own = differences.points[rows], np.isin(rows, named)
    for j, (column, cells) in enumerate(zip(codec.columns, columns_of(codec.original))):
        # A column that is not clustered may still say where the rows came from.
        if not column.ignored or (column.levels is not None and len(named) > 1):
            traits += contrast(points, j, column, cells.iloc[rows], own)
    return "; ".join(text for _, text in sorted(traits, key=lambda trait: -trait[0])[:_TRAITS])


def document_of(why: Explanation, data: str = "the tables", notes: list[str] | None = None) -> ExplainDocument:
    subject, differences, _, verdict, keys, effort = why._origin
    shown, changes = verdict.undone[:MOST_ROWS], []
    for kind, *pair in zip(differences.kinds[shown], differences.old[shown], differences.new[shown]):
        old, new = (rows_of(_frame(differences, np.array([row])))[0] if row >= 0 else None for row in pair)
        label = (old if new is None else new).name  # type: ignore[union-attr]
        if keys is not None:
            label = keys[0].iloc[pair[0]] if pair[0] >= 0 else keys[1].iloc[pair[1] - differences.earlier]
        changes.append(change_of(f"{label}, {kind}", old, new))
    shared, warnings = int(np.count_nonzero(differences.successor >= 0)), list(subject.notes)
    if verdict.cut_short:
        warnings.append(f"the search was cut short, since {verdict.cut_short}")
    if 2 * shared < differences.earlier:
        warnings.append("a cluster is followed by its rows, and most have no match in the later table; give a key")
    document = ExplainDocument(
        data=data,
        versions=versions(),
        clusterer=subject.name,
        case=why.case,
        lost=why.lost,
        sizes=(differences.earlier, len(differences.points) - differences.earlier),
        shared=shared,
        differences={kind: int(np.count_nonzero(differences.kinds == kind)) for kind in KINDS},
        undone={kind: int(np.count_nonzero(differences.kinds[verdict.undone] == kind)) for kind in KINDS},
        rows=changes,
        common=_common(why) if why.case == "rows" else "",
        moved=flows(why.moved),
        segments=[Segment(name, int(size), text) for name, size, text in why.describe().itertuples()],
        cut_short=why.cut_short,
        warnings=warnings,
        method=Procedure(effort=effort.fits, seconds=effort.seconds, notes=notes or []),
    )
    document.answer = headline(document)
    return document


def picture_of(why: Explanation) -> "Picture":
    (subject, differences, _, verdict, *_), (relabelled, later) = why._origin, why._relabelled
    points, names = differences.points, [str(name) for name in relabelled.names[:-1]]
    first, second = drawn_rows(differences.earlier), drawn_rows(len(later))
    plane = Plane(subject, _read_columns(why), points[first])
    marked = verdict.undone[drawn_rows(len(verdict.undone), 300)] if why.case == "rows" else verdict.undone[:0]
    old, new = (plane.places(points[rows[rows >= 0]]) for rows in (differences.old[marked], differences.new[marked]))
    places = plane.places(points[differences.earlier + second])
    return Picture(
        Panel("Earlier", plane.places(points[first]), relabelled.before[first].tolist(), old, "named rows, earlier"),
        Panel("Later", places, later[second].tolist() if places else [], new, "named rows"),
        names,
        np.flatnonzero(~verdict.alive).tolist(),
        plane.names,
    )
