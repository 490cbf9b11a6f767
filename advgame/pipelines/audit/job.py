"""How many points break this clustering of this table?"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Unpack

import pandas as pd
from sklearn.metrics import adjusted_rand_score

from ...game.rules import RULES_DOC, RuleKeywords, Rules, rules_from
from ...jobs.session import Effort, Session
from ...players.adapting import DefenderLike
from ...players.clusterer import with_clusters
from ...players.registry import Registry
from ...players.specs import label_of
from ...support.docstrings import documented
from ...support.words import distinct
from ..subject import subject_of
from .outcome import Audit, origin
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
        return audit_all([subject_of(clusterer, X, labels, seed, own, session, sample_weight)], own, keep, session)[0]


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
        `moved`, `reseeding`, `cut_short`, the whole `audit`, the `stable_budget`, and the `agreement`: the adjusted
        Rand index with the labels, or without any, with the first row's clusters.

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
        subjects = [
            replace(subject_of(one, X, labels, seed, own, session, sample_weight), name=str(name))
            for name, one in clusterers.items()
        ]
        return side_by_side(audit_all(subjects, own, None, session))


def _built(clusterer: DefenderLike) -> DefenderLike:
    return Registry().build("defender", {"use": clusterer}) if isinstance(clusterer, str) else clusterer


def audit_rules(keywords: Mapping[str, Any]) -> Rules:
    return rules_from({"survival": "centre" if "tolerance" in keywords else "members", **keywords})


def agreements(audits: list[Audit]) -> list[float | None]:
    """With the labels if there are any, or else with the first clustering. None for one of other rows."""
    first = audits[0].board.labels
    groups = [origin(found).subject.groups for found in audits]
    return [float(adjusted_rand_score(first, own)) if len(own) == len(first) else None for own in groups]


def side_by_side(audits: list[Audit]) -> pd.DataFrame:
    sizes = [{found.board.name(k): size for k, size in enumerate(found.board.sizes)} for found in audits]
    columns = {
        "clusters": [found.board.clusters for found in audits],
        "budget": pd.array([found.budget for found in audits], dtype="Int64"),
        "lower_bound": pd.array([found.lower_bound for found in audits], dtype="Int64"),
        "weakest": [found.weakest for found in audits],
        "size": pd.array([own.get(found.weakest or "") for own, found in zip(sizes, audits)], dtype="Int64"),
        "moved": [len(found.moved) for found in audits],
        "reseeding": [found.reseeding for found in audits],
        "cut_short": [found.cut_short for found in audits],
        "audit": pd.Series(audits, dtype=object).to_numpy(),
        "stable_budget": pd.array([found.stable_budget for found in audits], dtype="Int64"),
        "agreement": agreements(audits),
    }
    return pd.DataFrame(columns, pd.Index([origin(found).subject.name for found in audits], name="clusterer"))
