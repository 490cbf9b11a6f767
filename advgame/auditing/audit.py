"""How many points break this clustering of this table?"""

from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from ..game.fresh_seeds import FRESH_SEEDS
from ..game.goal import Target
from ..game.rules import RULES_DOC, RuleKeywords, Rules, rules_from
from ..players.adapting import DefenderLike
from ..players.clusterer import with_clusters
from ..players.registry import Registry
from ..players.specs import label_of
from ..search.breaks import INTERRUPTED, Break
from ..search.evidence import cut_short, why_cut_short
from ..search.progress import shown
from ..support import limits
from ..support.docstrings import documented
from ..support.errors import positive, whole
from ..support.words import distinct
from .outcome import Audit, Origin, origin
from .profile import Profile, with_break
from .search import Effort, attack, concluded, reseeding_rate, witness
from .subject import Subject, subject_of

_OWN_FITS = 2  # beside the search: one for the labels, and one to see which rows moved
_TABLE_DOC = """
X : data frame, array or list
    The table as the clusterer takes it, with any text and gaps. It is not changed.
labels : array or str, optional
    The true clusters, or the column that holds them. By default, the clusterer's own answer is the truth.
effort : int, default 1000
    The most fits of the clusterer, in one search.
seed : int, default 0
    The `random_state` for each step that has none of its own.
seconds : float, optional
    End a search after this long, with the best break so far, marked as cut short. Ctrl-C does the same.
workers : int, default 1
    Processes to search with. The result is the same for any number.
"""


@documented(table=_TABLE_DOC, rules=RULES_DOC)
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
    own, spend = audit_rules(rules), effort_of(effort, seconds, workers)
    return audited(subject_of(clusterer, X, labels, seed, own), own, keep, spend)


@documented(table=_TABLE_DOC, rules=RULES_DOC)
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
        `moved`, `reseeding`, `cut_short`, and the whole `audit`.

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
    own, spend = audit_rules(rules), effort_of(effort, seconds, workers)
    subjects = [replace(subject_of(one, X, labels, seed, own), name=str(name)) for name, one in clusterers.items()]
    audits = []
    for subject in subjects:
        audits.append(audited(subject, own, None, spend))
        if was_interrupted(audits[-1]):
            break
    return side_by_side(audits)


def _built(clusterer: DefenderLike) -> DefenderLike:
    return Registry().build("defender", {"use": clusterer}) if isinstance(clusterer, str) else clusterer


def audit_rules(keywords: Mapping[str, Any]) -> Rules:
    return rules_from({"survival": "centre" if "tolerance" in keywords else "members", **keywords})


def effort_of(fits: int, seconds: float | None, workers: int) -> Effort:
    return Effort(
        whole("effort", fits, 1, 10**9),
        None if seconds is None else positive("seconds", seconds),
        whole("workers", workers, 1, limits.WORKERS),
    )


def audited(
    subject: Subject,
    rules: Rules,
    keep: int | None,
    effort: Effort,
    profile: Profile | None = None,
) -> Audit:
    """The headline's search. It starts from the profile's breaks if there is one, so that it is never above them."""
    board = subject.board
    game = subject.game(rules, board.clusters if keep is None else whole("keep", keep, 1, board.clusters))
    goal = game.goals[0]
    with shown(game):
        reseeding = None if goal.met(game.clean) else reseeding_rate(game)
    cells = [cell for column in profile.cells.values() for cell in column] if profile else []
    known = [cell.round for cell in cells if cell.round]
    known = sorted((played for played in known if played.budget and goal.met(played)), key=lambda played: played.budget)
    if profile and profile.cut_short == INTERRUPTED:  # its breaks are all that there is time for
        cut_short(game, INTERRUPTED)
    (evidence,) = attack(game, replace(effort, fits=max(effort.fits - _OWN_FITS, 1)), "", known)
    found = concluded(subject, game, goal, evidence)
    played, move = found.round, found.round.move if found.round else None
    inherited = {item.name: getattr(found, item.name) for item in fields(Break)}
    inherited["warnings"] = (*subject.notes, *found.warnings, *_about_the_rules(rules))
    if evidence.crash:
        inherited["warnings"] += (
            f"a move of {evidence.crash.budget:,} crashed the clusterer ({evidence.crash.crash})",
        )
    if reseeding:
        times = f"{reseeding * FRESH_SEEDS:.0f} of {FRESH_SEEDS} fresh seeds"
        inherited["summary"] = f"With no attack, a new seed alone loses a cluster, on {times}. {found.summary}"
    if profile and played and found.budget and not found.cut_short:
        profile = with_break(profile, rules, played)
    weakest = board.name(int(np.where(played.alive, -1, played.strain).argmax())) if played else None
    weakest = goal.name if played and isinstance(goal, Target) else weakest
    taken: Any = [] if move is None or move.rows is None else move.rows[move.counts > 0]
    written = board.points[:0] if move is None or move.points is None else np.repeat(move.points, move.counts, axis=0)
    return Audit(
        **inherited,
        measure=subject.measure,
        weakest=weakest,
        rows=subject.codec.index.take(taken).tolist(),
        new_values=written if subject.codec.numeric else subject.codec.frame(written, range(len(written))).to_numpy(),
        board=board,
        labels=subject.labels,
        seed=subject.seed,
        reseeding=reseeding,
        lucky=witness(subject, game, evidence.lucky, goal),
        crash=witness(subject, game, evidence.crash, goal),
        _origin=Origin(subject, rules, effort, why_cut_short(game) == INTERRUPTED),
        _profiles=[profile] if profile else [],
    )


def _about_the_rules(rules: Rules) -> list[str]:
    if rules.frozen and rules.threat != "replace":
        return [f"frozen has no effect under {rules.threat!r}, which changes no row"]
    return []


def was_interrupted(found: Audit) -> bool:
    return origin(found).interrupted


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
    }
    return pd.DataFrame(columns, pd.Index([origin(found).subject.name for found in audits], name="clusterer"))
