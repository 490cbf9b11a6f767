"""The same segments, period after period."""

from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import pandas as pd

from ...frames.native import as_table, names_of, select_columns, shape_of, take_rows
from ...game.rules import Rules
from ...jobs.session import Effort, Session
from ...pages.page import card
from ...players.adapting import DefenderLike
from ...support.arrays import Floats, Ints
from ...support.errors import InputError, located, quoted
from ..naming import RowNames, columns_named
from ..subject import as_documents, subject_of, vouched
from .document import TrackDocument
from .page import draw_sizes, in_words, track_page
from .periods import periods_of
from .tracker import Tracker, farthest_rows, takes_gaps

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Tracking:
    """What became of the segments in each period. `print` gives the last period in words.

    Attributes
    ----------
    history : DataFrame
        A row for each `period` and `cluster`, with its `rows`, its `status` as in `Anchored.check`, and its proved
        `lower_bound`. A new group that was not renewed into a cluster has a number of -2 or less.
    alarms : DataFrame
        A row for each: its `period`, the `alarm` in words, and whether the segments were then `renewed`.
    lineage : DataFrame
        What became of each cluster at each renewal: the `period`, and the columns of `Anchored.lineage_`.
    labels, distances : ndarray
        Each row's cluster, and its distance in radii, in the table's order.
    model : Anchored
        After the last period, ready for the next.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> X = [[x + step / 10] for x in (0, 10) for step in range(20)]
    >>> found = advgame.track(KMeans(2), X + X, [2025] * 40 + [2026] * 40)
    >>> found.history["rows"].tolist(), len(found.alarms)
    ([20, 20, 20, 20], 0)
    """

    history: pd.DataFrame
    alarms: pd.DataFrame
    lineage: pd.DataFrame
    labels: Ints
    distances: Floats
    model: Any
    _document: TrackDocument = field(repr=False)

    def __repr__(self) -> str:
        return f"Tracking(periods={len(self._document.periods)}, alarms={len(self.alarms)})"

    def __str__(self) -> str:
        return "\n".join(filter(None, in_words(self._document)))

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Return a Matplotlib figure of each segment's size over time, drawn on `ax` if that is given."""
        from ...pages.sheet import figure_of

        return figure_of(partial(draw_sizes, self._document), ax=ax)

    def _repr_html_(self) -> str:
        return card(track_page(self._document))


def track(
    clusterer: DefenderLike,
    X: Any,
    period: Any,
    *,
    renew: bool = False,
    key: Any = None,
    show: Any = None,
    seed: int = 0,
    row_by_row: bool = False,
) -> Tracking:
    """Trust the first period's clusters, and carry them through each later period.

    In each period it labels the rows and checks the clusters. With no alarm, it then advances the anchors.

    Parameters
    ----------
    clusterer : scikit-learn clusterer or pipeline, or Anchored
        A clone is fitted on the first period. To keep a deployed model's numbers, pass `Anchored.from_fitted`'s.
    X : data frame, array, sparse matrix or list
        The rows of every period. It is not changed.
    period : str or array
        The column that says each row's period, or those periods themselves. Numbers and dates are taken in order.
    renew : bool, default False
        At each alarm, trust a fresh fit of that period. Otherwise the clusters stay as they were.
    key : str or list of str, optional
        The columns that name each row. They are not clustered.
    show : str or list of str, optional
        Columns to show beside the rows that fit least, in a notebook.
    seed : int, default 0
        The `random_state` for each step that has none of its own.
    row_by_row : bool, default False
        Your word that each step treats each row alone, so that a bound may be proved.

    Returns
    -------
    Tracking

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> X = [[x + step / 10] for x in (0, 10) for step in range(20)]
    >>> found = advgame.track(KMeans(2), X + X[:20], ["June"] * 40 + ["July"] * 20)
    >>> sorted(found.history.query("period == 'July'")["status"])
    ['steady', 'vanished']
    """
    X, names = as_table(X), RowNames.of(X, key, show)
    is_column = not np.ndim(period)
    cells = columns_named(X, period, "period").iloc[:, 0] if is_column else pd.Series(period).rename("period")
    if len(cells) != shape_of(X)[0] or not len(cells):
        raise InputError("period must name a column, or give a period for each row; and there must be a row")
    (first, rows), *later = periods = periods_of(cells)
    spare = list(dict.fromkeys([*names.key, *[period] * is_column]))
    with located(f"period {quoted(first)}"):
        session, members = Session(Effort(1)), Rules(survival="members")
        subject = subject_of(
            vouched(clusterer, row_by_row), take_rows(X, rows), None, seed, members, session, key=spare
        )
        given = subject.codec.original
        tracker, labelled = Tracker.trusting(subject, str(first), given, row_by_row, takes_gaps(subject))
    if names_of(X):
        X = select_columns(X, [column.name for column in subject.codec.columns])
        X = X if names_of(given) else as_documents(X)
    labels, distances = np.full(len(cells), -1), np.full(len(cells), np.nan)
    labels[rows], distances[rows] = labelled.labels, labelled.distances
    for value, rows in later:
        with located(f"period {quoted(value)}"):
            labelled = tracker.step(str(value), take_rows(X, rows), renew)
        labels[rows], distances[rows] = labelled.labels, labelled.distances
    document = tracker.document
    document.farthest = farthest_rows(labelled, names.of_rows(rows))
    return Tracking(*frames_of(document, [value for value, _ in periods]), labels, distances, tracker.model, document)


def frames_of(document: TrackDocument, values: list[Any]) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The history, the alarms and the lineage, with these `values` for the periods."""
    periods = list(zip(values, document.periods))
    clusters = [(value, *msgspec.structs.astuple(own)) for value, period in periods for own in period.clusters]
    alarms = [(value, alarm, period.state == "renewed") for value, period in periods for alarm in period.alarms]
    links = [(value, *msgspec.structs.astuple(link)) for value, period in periods for link in period.lineage]
    history = pd.DataFrame(clusters, columns=["period", "cluster", "rows", "status", "lower_bound"])
    lineage = pd.DataFrame(links, columns=["period", "earlier", "later", "rows", "event"])
    return (
        history.astype({"lower_bound": "Int64"}),
        pd.DataFrame(alarms, columns=["period", "alarm", "renewed"]),
        lineage.astype({"earlier": "Int64", "later": "Int64"}),
    )
