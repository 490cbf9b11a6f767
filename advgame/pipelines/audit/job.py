"""How many points break this clustering of this table?"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Unpack

import pandas as pd

from ...game.rules import RULES_DOC, RuleKeywords, Rules, rules_from
from ...jobs.session import Effort, Session
from ...players.adapting import DefenderLike
from ...players.clusterer import with_clusters
from ...players.registry import Registry
from ...players.specs import label_of
from ...support.docstrings import documented
from ...support.words import distinct
from ..documents import Procedure
from ..subject import subject_of, vouched
from .audited import Audited, document_of
from .outcome import Audit, audit_of
from .running import audit_all

TABLE_DOC = """
X : data frame, array, sparse matrix or list
    The table as the clusterer takes it, with any text and gaps. It is not changed.
labels : array or str, optional
    The true clusters, or the column that holds them. By default, the clusterer's own answer is the truth.
effort : int, default 1000
    The most fits of the clusterer, in one search.
seed : int, default 0
    The `random_state` for each step that has none of its own.
seconds : float, optional
    End the work after this long, with the best break so far, marked as cut short. Ctrl-C does the same.
workers : int, default 1
    Processes that share the searches, where there are several. The result is the same for any number.
sample_weight : array of shape (rows,), optional
    For the pipeline's last step. A changed row keeps its weight, and an added row has the median.
key : str or list of str, optional
    The columns that name each row in the results. They are not clustered. By default a row is known by its number.
show : str or list of str, optional
    Columns to show beside each changed row. No other column that the pipeline does not read is shown or stored.
row_by_row : bool, default False
    Your word that each step treats each row alone, so that `Anchored` or `Vote` may prove a bound.
"""


@documented(table=TABLE_DOC, rules=RULES_DOC)
def audit(
    clusterer: DefenderLike,
    X: Any,
    labels: Any = None,
    *,
    effort: int = 1000,
    keep: int | None = None,
    seed: int = 0,
    seconds: float | None = None,
    workers: int = 1,
    sample_weight: Any = None,
    key: Any = None,
    show: Any = None,
    row_by_row: bool = False,
    **rules: Unpack[RuleKeywords],
) -> Audit:
    """Attack your own clusterer on your own table, with the `auto` adversary.

    Parameters
    ----------
    clusterer : scikit-learn clusterer or pipeline, Defender or str
        A clone is fitted for each round, exactly as `clusterer.fit_predict(X)` would.
    {table}
    keep : int, optional
        The adversary wins if fewer than this many clusters survive; by default all must.
    {rules}

    Returns
    -------
    Audit

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> X = [[x + step / 10] for x in (0, 10, 20) for step in range(20)]
    >>> found = advgame.audit(KMeans(3, random_state=0), X, threat="add")
    >>> found.budget, found.measure
    (1, 'stability')
    """
    own, session = audit_rules(rules), Session(Effort.checked(effort, seconds, workers))
    with session.workers:
        clusterer = vouched(clusterer, row_by_row)
        subject = subject_of(clusterer, X, labels, seed, own, session, sample_weight, key=key, show=show)
        return audit_of(audit_all([subject], own, keep, session)[0])


@documented(table=TABLE_DOC, rules=RULES_DOC)
def compare(
    clusterers: Any,
    X: Any,
    labels: Any = None,
    *,
    clusters: Iterable[int] | None = None,
    effort: int = 1000,
    seed: int = 0,
    seconds: float | None = None,
    workers: int = 1,
    sample_weight: Any = None,
    key: Any = None,
    show: Any = None,
    row_by_row: bool = False,
    **rules: Unpack[RuleKeywords],
) -> pd.DataFrame:
    """Audit several clusterers, or one at several K, side by side. Each is held to its own clean clustering.

    Parameters
    ----------
    clusterers : clusterer, list or dict
        One clusterer, several, or names with a clusterer for each.
    clusters : iterable of int, optional
        Values of K, at each of which every clusterer is audited.
    {table}
    {rules}

    Returns
    -------
    DataFrame
        A row for each: `clusters`, `budget`, `lower_bound`, the `weakest` cluster and its `size`, the rows
        `moved`, `reseeding`, `cut_short`, its `state`, the whole `audit`, the `stable_budget`, and the `agreement`:
        the adjusted Rand index with the labels, or without any, with the first row's clusters.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> X = [[x + step / 10] for x in (0, 10, 30) for step in range(20)]
    >>> advgame.compare(KMeans(), X, clusters=[2, 3])["budget"].to_dict()
    {'KMeans (K = 2)': 1, 'KMeans (K = 3)': 1}
    """
    if not isinstance(clusterers, Mapping):
        listed = clusterers if isinstance(clusterers, (list, tuple)) else [clusterers]
        clusterers = dict(zip(distinct([one if isinstance(one, str) else label_of(one) for one in listed]), listed))
    if clusters is not None:
        sizes = list(clusters)
        clusterers = {
            f"{name} (K = {k})": with_clusters(_built(one), k) for name, one in clusterers.items() for k in sizes
        }
    own, session = audit_rules(rules), Session(Effort.checked(effort, seconds, workers))
    with session.workers:
        subjects = []
        for name, one in clusterers.items():
            subject = subject_of(
                vouched(one, row_by_row), X, labels, seed, own, session, sample_weight, key=key, show=show
            )
            subjects.append(replace(subject, name=str(name)))
        return side_by_side(audit_all(subjects, own, None, session))


def _built(clusterer: DefenderLike) -> DefenderLike:
    return Registry().build("defender", {"use": clusterer}) if isinstance(clusterer, str) else clusterer


def audit_rules(keywords: Mapping[str, Any]) -> Rules:
    return rules_from({"survival": "centre" if "tolerance" in keywords else "members", **keywords})


def side_by_side(audits: list[Audited]) -> pd.DataFrame:
    rows = document_of(audits, "the table", Procedure()).breaks
    sizes = [{segment.name: segment.size for segment in row.segments}.get(row.weakest or "") for row in rows]
    moved = [sum(flow.rows for flow in row.moved) if row.breaking_budget is not None else None for row in rows]
    columns = {
        "clusters": [row.clusters for row in rows],
        "budget": pd.array([row.breaking_budget for row in rows], dtype="Int64"),
        "lower_bound": pd.array([row.lower_bound for row in rows], dtype="Int64"),
        "weakest": [row.weakest for row in rows],
        "size": pd.array(sizes, dtype="Int64"),
        "moved": pd.array(moved, dtype="Int64"),
        "reseeding": [row.reseeding for row in rows],
        "cut_short": [row.cut_short for row in rows],
        "audit": pd.Series([audit_of(audited) for audited in audits], dtype=object).to_numpy(),
        "stable_budget": pd.array([row.stable_budget for row in rows], dtype="Int64"),
        "agreement": [row.agreement for row in rows],
        "state": [row.state for row in rows],
    }
    return pd.DataFrame(columns, pd.Index([row.defender for row in rows], name="clusterer"))
