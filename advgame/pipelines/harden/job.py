"""Which remedy keeps this clustering's clusters, and takes the most rows to break?"""

from collections.abc import Iterable
from typing import Any, Unpack

import pandas as pd

from ...game.rules import RULES_DOC, RuleKeywords
from ...jobs.session import Effort, Session
from ...players.adapting import DefenderLike
from ...support.docstrings import documented
from ..audit.job import TABLE_DOC, audit_rules
from ..audit.outcome import audit_of
from ..audit.running import game_for
from ..documents import Procedure
from ..subject import split_labels, subject_of
from .code import opening_in_python
from .document import HardenDocument
from .trying import checked_remedies, document_of, try_remedies


@documented(table=TABLE_DOC, rules=RULES_DOC)
def harden(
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
    remedies: Iterable[str] | None = None,
    **rules: Unpack[RuleKeywords],
) -> pd.DataFrame:
    """Try each remedy on your own clusterer and table, and recommend one.

    Every budget is measured against the clusterer's present clusters. So `labels` only names a column to leave out.

    Parameters
    ----------
    clusterer : scikit-learn clusterer or pipeline
    {table}
    keep : int, optional
        The adversary wins if fewer than this many clusters survive; by default all must.
    remedies : list of str, optional
        Try only these, of "clipped", "vote" and "anchored".
    {rules}

    Returns
    -------
    DataFrame
        A row for each remedy: "none", "clipped", "vote" and "anchored". It has the `agreement` with the present
        clusters (the adjusted Rand index), the `budget` found, the `lower_bound` proved, the `drift_followed`, the
        `fit_seconds`, the fitted `model`, its `audit`, whether it is `recommended`, whether its search was
        `cut_short`, its `state`, and the `reason` that it was not fully attacked. `attrs["recommendation"]` is the
        advice in words.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> X = [[x + step / 10] for x in (0, 10, 20) for step in range(20)]
    >>> table = advgame.harden(KMeans(3, random_state=0), X, effort=40)
    >>> table.loc["anchored", ["agreement", "recommended"]].tolist()
    [np.float64(1.0), np.True_]
    """
    own, session = audit_rules(rules), Session(Effort.checked(effort, seconds, workers))
    names = checked_remedies(remedies)
    with session.workers:
        rest = split_labels(X, labels)[0]
        subject = subject_of(clusterer, rest, None, seed, own, session, sample_weight, key=key, show=show)
        game_for(subject, own, keep)  # a bad rule is refused before any work
        tried = try_remedies(subject, names, own, keep, row_by_row, session)
    opening = opening_in_python(clusterer, X, subject)
    document = document_of(tried, opening, "the table", Procedure(effort=effort, seconds=seconds))
    table = remedies_frame(document)
    table["model"] = _objects([one.subject and one.subject.fitted for one in tried.values()], table.index)
    table["audit"] = _objects([one.audited and audit_of(one.audited) for one in tried.values()], table.index)
    code = document.best.code if document.best else ""
    table.attrs["recommendation"] = f"{document.answer}\n\n{code}".strip()
    return table


def _objects(values: list[Any], index: pd.Index) -> pd.Series:
    column = pd.Series(None, index, dtype=object)
    for name, value in zip(index, values):  # pandas would unpack a pipeline, which has a length
        column.at[name] = value
    return column


def remedies_frame(document: HardenDocument) -> pd.DataFrame:
    kinds = {
        "agreement": float,
        "budget": "Int64",
        "lower_bound": "Int64",
        "drift_followed": float,
        "fit_seconds": float,
    }
    remedies, index = document.remedies, pd.Index([remedy.remedy for remedy in document.remedies], name="remedy")
    table = pd.DataFrame(
        {name: pd.Series([getattr(r, name) for r in remedies], index, kind) for name, kind in kinds.items()}
    )
    table["recommended"] = index == document.recommended
    table["cut_short"] = [bool(remedy.audit and remedy.audit.cut_short) for remedy in remedies]
    table["reason"] = pd.Series([remedy.reason for remedy in remedies], index, object)
    table["state"] = [remedy.state for remedy in remedies]
    return table
