"""Which remedy keeps this clustering's clusters, and takes the most rows to break?"""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import pandas as pd
from sklearn.metrics import adjusted_rand_score

from ...game.rules import RULES_DOC, RuleKeywords, Rules, stored_rules
from ...jobs.session import Effort, Session
from ...players.adapting import DefenderLike
from ...players.specs import Spec, describe
from ...support.docstrings import documented
from ...support.errors import InputError, explained
from ...support.versions import versions
from ..audit.job import TABLE_DOC, audit_rules
from ..audit.outcome import Audit, origin, row_of
from ..audit.running import audit_all
from ..documents import HardenDocument, Method, Remedy
from ..subject import Subject, split_labels, subject_of
from .page import recommendation, recommended
from .remedies import RECIPES, code_for, drift_followed, remedied, timed_again


class Tried(NamedTuple):
    """A remedy's audit, or the reason that it has none."""

    audit: Audit | None
    drift_followed: float | None = None
    reason: str | None = None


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
    {rules}

    Returns
    -------
    DataFrame
        A row for each remedy: "none", "clipped", "vote" and "anchored". It has the `agreement` with the present
        clusters (the adjusted Rand index), the `budget` found, the `lower_bound` proved, the `drift_followed`, the
        `fit_seconds`, the fitted `model`, its `audit`, whether it is `recommended`, whether its search was
        `cut_short`, and the `reason` that it could not run. `attrs["recommendation"]` is the advice in words.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> X = [[x + step / 10] for x in (0, 10, 20) for step in range(20)]
    >>> table = advgame.harden(KMeans(3, random_state=0), X, effort=40)
    >>> table.loc["anchored", ["agreement", "recommended"]].tolist()
    [np.float64(1.0), np.True_]
    """
    own, session = audit_rules(rules), Session(Effort.checked(effort, seconds, workers))
    with session.workers:
        subject = subject_of(clusterer, split_labels(X, labels)[0], None, seed, own, session, sample_weight)
        tried = try_remedies(subject, own, keep, session)
    document = document_of(tried, "the table", Method(effort=effort, seconds=seconds), {})
    table = remedies_frame(document)
    audits = [attempt.audit for attempt in tried.values()]
    table["model"] = _objects([found and origin(found).subject.fitted for found in audits], table.index)
    table["audit"] = _objects(audits, table.index)
    code = next((remedy.code for remedy in document.remedies if remedy.remedy == document.recommended), "")
    table.attrs["recommendation"] = f"{document.answer}\n\n{code}".strip()
    return table


def _objects(values: list[Any], index: pd.Index) -> pd.Series:
    column = pd.Series(None, index, dtype=object)
    for name, value in zip(index, values):  # pandas would unpack a pipeline, which has a length
        column.at[name] = value
    return column


def try_remedies(subject: Subject, rules: Rules, keep: int | None, session: Session) -> dict[str, Tried]:
    subject.game(rules, keep)  # a bad rule is refused before any work
    ready, tried = {}, dict.fromkeys(["none", *RECIPES], Tried(None, reason="the time ran out before it was fitted"))
    for name in ("none", *reversed(RECIPES)):  # the likeliest to be recommended first, in case the time runs out
        if name == "none" or session.seconds_left > 0:
            try:
                ready[name] = session.call(_prepared, name, subject, session.seconds_left > 0)
            except InputError as error:
                if name == "none":
                    raise
                tried[name] = Tried(None, reason=str(error))
    subjects = [replace(own, spec=_spec(name, own, subject)) for name, (own, _) in ready.items()]
    for (name, (_, drift)), found in zip(ready.items(), audit_all(subjects, rules, keep, session, offers_a_cure=False)):
        tried[name] = Tried(found, drift)
    return tried


def _prepared(name: str, present: Subject, with_drift: bool) -> tuple[Subject, float | None]:
    try:
        remedy = timed_again(present) if name == "none" else remedied(name, present)
    except InputError:
        raise
    except Exception as error:  # the user's pipeline may fail in any way on a part of the table
        raise InputError(f"it fails on this table ({explained(error)})") from error
    return remedy, drift_followed(name, remedy, present) if with_drift else None


def _spec(name: str, remedy: Subject, present: Subject) -> Spec | None:
    """How a witness names a remedy around an object in the user's own file."""
    if name == "none" or present.spec is None:
        return present.spec
    seed = {} if name == "clipped" else {"random_state": present.seed}
    return describe(remedy.defender) | {"clusterer": present.spec} | seed


def document_of(tried: dict[str, Tried], data: str, method: Method, paths: dict[Any, Path]) -> HardenDocument:
    present, rules, *_ = origin(tried["none"].audit)  # type: ignore[arg-type]
    remedies = []
    for name, (found, drift, reason) in tried.items():
        remedies.append(remedy := Remedy(remedy=name, reason=reason, drift_followed=drift))
        if found:
            own = origin(found).subject
            remedy.agreement = float(adjusted_rand_score(present.groups, own.groups))
            remedy.budget, remedy.lower_bound, remedy.fit_seconds = found.budget, found.lower_bound, own.fit_seconds
            remedy.code, remedy.audit = code_for(name, present) if name in RECIPES else "", row_of(found, paths)
    best, stored = recommended(remedies), stored_rules(rules)
    return HardenDocument(
        data=data,
        versions=versions(),
        answer=" ".join(recommendation(remedies, best, stored)),
        recommended=best.remedy if best else None,
        rules=stored,
        remedies=remedies,
        method=method,
    )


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
    return table
