"""The tasks of an audit: refits under fresh seeds, one search, and resampling. Each runs whole in one process."""

import time
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from ...game.fresh_seeds import FRESH_SEEDS, MOST_CHANCE_LOSSES
from ...game.game import Game
from ...game.goal import Goal, Stable, Target
from ...game.judge import Crash
from ...game.move import Move
from ...game.protocols import Grouping
from ...game.round import Round
from ...game.rules import Rules, stored_rules
from ...game.scoring.members import overlaps
from ...jobs.session import Task
from ...jobs.workers import Tell
from ...players.clusterer import one_thread
from ...players.registry import Registry
from ...search.breaks import INTERRUPTED, last_checks, search
from ...search.evidence import Evidence, evidence_so_far, proof_for
from ...search.multi_seed import ENOUGH, ConfirmedRecords
from ...search.progress import reported
from ...support.errors import IllegalMove
from ...support.seeds import derive
from ..subject import Subject
from .findings import Finding, Played

_RESAMPLES = 100  # as in R's clusterboot
_FEWEST_RESAMPLES = 10  # on a large table, where one resample is much like another
_RESAMPLED_ROWS = 2_000_000  # in all


def reseeding_task(subject: Subject, rules: Rules, goal: Goal) -> Task:
    """Its finding's `best` is the clean round, with its refits."""
    return Task([subject.name, "reseeding"], partial(_reseed, subject.light(), replace(rules, target=None), goal))


def _reseed(subject: Subject, rules: Rules, goal: Goal, seconds: float | None, earlier: Finding, tell: Tell) -> Finding:
    game, clean = subject.game(rules, [goal]), None
    with game.allowing(None, seconds):
        clean = game.clean
        if not goal.met(clean):
            game.rate(clean, goal)
    return Finding(game.meter.cut_short, _played(game, clean, goal))


def unstable_clusters(reseeded: Finding) -> list[int]:
    """Those that the clean table has at its own seed, and that a new seed alone often loses."""
    if reseeded.best is None or not reseeded.best.refits:
        return []
    losses = np.count_nonzero(~np.array(reseeded.best.refits), axis=0)
    return np.flatnonzero((losses > MOST_CHANCE_LOSSES) & reseeded.best.alive).tolist()


def stable_goal(goal: Goal, clusters: int, unstable: list[int]) -> Goal | None:
    """The goal with no unstable cluster counted as lost, or None if it could then never be met."""
    if isinstance(goal, Target):
        return None if goal.cluster in unstable else goal
    if not unstable:
        return goal
    return Stable(goal.keep, tuple(unstable)) if len(unstable) < goal.keep else None


def search_task(
    subject: Subject, rules: Rules, goals: list[Goal], effort: int, title: str, weight: float = 1, enough: int = 0
) -> Task:
    """`effort` includes the audit's own fit and its refits under fresh seeds, which every search shares.

    The search stops at a break of fewer rows than `enough`.
    """
    rules = replace(rules, target=None)  # the goals name it
    shared = 1 + FRESH_SEEDS * subject.game(rules, goals).fresh_seeds.matter
    fits = max(effort - shared, (effort + 1) // 2)
    key = [subject.name, stored_rules(rules), repr(goals), effort, enough]
    return Task(key, partial(_search, subject.light(), rules, goals, fits, enough), weight, title or subject.name)


def _search(
    subject: Subject,
    rules: Rules,
    goals: list[Goal],
    fits: int,
    enough: int,
    seconds: float | None,
    earlier: Finding,
    tell: Tell,
) -> Finding:
    game, adversary = subject.game(rules, goals), Registry().build("adversary", {"use": "auto", "effort": fits})
    game.start_screening()
    finding = Finding(stopped_early=enough > 0)

    def so_far(game: Game) -> Finding:
        if (best := game.best(goals[0])) and best.budget < enough:
            game.meter.end_the_search()
        return _filled(finding, game, [evidence_so_far(game, goal) for goal in goals])

    evidence: list[Evidence] = []
    with one_thread(), reported(game, tell, so_far), game.allowing(None, seconds):
        try:
            finding.lower_bound, finding.unproved = proof_for(game, goals[0])
            for known in filter(None, (earlier.best, earlier.stable)):  # it narrows a resumed search
                with suppress(IllegalMove):
                    game.wins(game.play(known.on(game.board).move, attack=known.attack), goals[0])
            finding.tried_the_cheap = search(game, adversary) is not False and game.meter.cut_short != INTERRUPTED
        except KeyboardInterrupt:
            game.meter.cut_short = INTERRUPTED
        evidence = [last_checks(game, goal) for goal in goals] if game.fits else []
    finding.cut_short = game.meter.cut_short
    return _filled(finding, game, evidence or [evidence_so_far(game, goal) for goal in goals]) if game.fits else finding


def _filled(finding: Finding, game: Game, evidence: list[Evidence]) -> Finding:
    first, goal = evidence[0], game.goals[0]
    return Finding(
        cut_short=finding.cut_short,
        best=_played(game, first.best, goal),
        stable=_played(game, evidence[1].best, game.goals[1]) if len(evidence) > 1 else None,
        lucky=_played(game, first.lucky, goal),
        crash=_played(game, first.crash, goal),
        lower_bound=finding.lower_bound,
        unproved=finding.unproved,
        tried_the_cheap=finding.tried_the_cheap,
        stopped_early=finding.stopped_early,
    )


def _played(game: Game, played: Round | None, goal: Goal) -> Played | None:
    if played is None:
        return None
    assert isinstance(game.records, ConfirmedRecords)
    refits = [(again.alive | bool(again.crash)).tolist() for again in game.fresh_seeds.so_far(played)[:FRESH_SEEDS]]
    losses = np.count_nonzero(~np.array(refits, bool).reshape(-1, len(played.alive)), axis=0)
    emptied = game.records.emptied(played)
    confirmed = ~played.alive & (emptied | (losses >= ENOUGH) | (not game.fresh_seeds.matter))
    takes_a_cluster = game.records.is_wipe_out(played, goal)
    return Played.of(played, refits=refits, confirmed=confirmed.tolist(), takes_a_cluster=takes_a_cluster)


def stability_task(subject: Subject) -> Task:
    return Task([subject.name, "stability"], partial(_stability, subject.light()))


def _stability(subject: Subject, seconds: float | None, earlier: Finding, tell: Tell) -> Finding:
    """Each cluster's mean Jaccard similarity to its best match, over bootstrap resamples (Hennig, 2007).

    A row that is drawn twice counts once, and a resample on which the clusterer fails counts as 0.
    """
    board, n, started = subject.board, len(subject.board.counts), time.monotonic()
    judge = subject.game(Rules(threat="remove", survival="members"), board.clusters).judge
    rng = np.random.default_rng(derive(subject.seed, "resamples"))
    totals, seen = np.zeros((2, board.clusters))
    for _ in range(min(max(_RESAMPLED_ROWS // n, _FEWEST_RESAMPLES), _RESAMPLES)):
        if seconds is not None and time.monotonic() > started + seconds:
            return Finding()
        drawn = np.bincount(rng.integers(n, size=n), minlength=n) > 0
        data, groups = judge.corrupted(Move(np.flatnonzero(~drawn))), np.full(np.count_nonzero(drawn), -1)
        with suppress(Crash):
            if isinstance(answer := judge.answer(data, 0.0, subject.seed), Grouping):
                groups = answer.groups.take(data.places(), mode="clip")[drawn]
        shared = overlaps(board.labels[drawn], groups, (board.clusters, max(int(groups.max()), 0) + 1))
        unions = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
        totals += (shared / np.maximum(unions, 1))[1:, 1:].max(axis=1)
        seen += shared[1:].any(axis=1)
    return Finding(None, figures=(totals / np.maximum(seen, 1)).tolist())
