"""Running the searches of some audits together, and turning what they find into answers."""

from dataclasses import fields, replace
from itertools import islice
from typing import Any

import numpy as np
from msgspec import structs

from ...game.fresh_seeds import FRESH_SEEDS
from ...game.game import Game
from ...game.goal import Goal, Target
from ...game.rules import Rules
from ...jobs.session import Session
from ...search.breaks import Break, conclude, witness_of
from ...search.evidence import Evidence
from ...search.witness import Witness
from ...support.errors import whole
from ...support.words import VERBS, count, listing
from ..findings import Finding, Played
from ..subject import Subject
from .outcome import Audit, Origin
from .profile import Profile, breaks_in, cheapest, profile_of, profile_tasks
from .searches import reseeding_task, search_task, stable_goal, unstable_clusters

_RESEEDING = 0.4  # of the time, at most; a search needs the rest to find anything


def audit_all(
    subjects: list[Subject],
    rules: Rules,
    keep: int | None,
    session: Session,
    profiled: bool = False,
    offers_a_cure: bool = True,
) -> list[Audit]:
    """No search depends on another's result, so the answers are the same for any number of workers."""
    games = [
        s.game(rules, s.board.clusters if keep is None else whole("keep", keep, 1, s.board.clusters)) for s in subjects
    ]
    reseeded = session.run(
        [reseeding_task(s, rules, game.goals[0]) for s, game in zip(subjects, games)], Finding, _RESEEDING
    )
    cells = [profile_tasks(subject, rules, session.effort.fits) if profiled else [] for subject in subjects]
    headlines = []
    for subject, game, clean, own in zip(subjects, games, reseeded, cells):
        goals = dict.fromkeys([game.goals[0], _stable(game, clean)])
        # A headline gets as much of the time as its whole profile.
        weight = max(len(own), 1)
        headlines.append(search_task(subject, rules, [*filter(None, goals)], session.effort.fits, "", weight))
    findings = iter(session.run([*headlines, *(task for own in cells for task in own)], Finding))
    audits, firsts = [], list(islice(findings, len(subjects)))
    for subject, game, clean, finding, own in zip(subjects, games, reseeded, firsts, cells):
        profile = profile_of(game.board, rules, list(islice(findings, len(own))), finding) if own else None
        finding = _improved(finding, game, clean, profile)
        origin = Origin(subject, rules, session.effort, finding, offers_a_cure and session.effort.seconds is None)
        audits.append(_audit(origin, game, clean, profile))
    return audits


def _stable(game: Game, reseeded: Finding) -> Goal | None:
    return stable_goal(game.goals[0], game.board.clusters, unstable_clusters(reseeded))


def _improved(finding: Finding, game: Game, reseeded: Finding, profile: Profile | None) -> Finding:
    """The headline is never above a break that another of its searches found."""
    known = [(game.rules, finding.stable), *(breaks_in(game.rules, profile.cells) if profile else ())]
    best, goal = cheapest(finding.best, known, game.rules, game.goals[0], game.board), _stable(game, reseeded)
    if goal is None or goal == game.goals[0]:
        stable = best if goal else None
    else:
        stable = cheapest(finding.stable, [*known, (game.rules, best)], game.rules, goal, game.board)
    return structs.replace(finding, best=best, stable=stable, cut_short=finding.cut_short or reseeded.cut_short)


def _rate(played: Played | None, game: Game) -> float | None:
    """The share of ten fresh seeds on which its move meets the goal, if all were tried."""
    if played is None or len(played.refits) < FRESH_SEEDS:
        return None
    return sum(game.goals[0].met(played.on(game.board, alive)) for alive in played.refits) / FRESH_SEEDS


def witness_for(subject: Subject, game: Game, goal: Goal, played: Played | None) -> Witness | None:
    if played is None:
        return None
    made = witness_of(game, played.on(game.board), goal, subject.name, "auto")
    return replace(made, defender=subject.spec) if subject.spec else made


def _concluded(subject: Subject, game: Game, finding: Finding) -> Break:
    best, lucky, crash = (p.on(game.board) if p else None for p in (finding.best, finding.lucky, finding.crash))
    rate = _rate(finding.best, game) if best and best.budget else None
    tried = not (finding.best and finding.best.budget) or finding.best.refits or finding.best.takes_a_cluster
    evidence = Evidence(
        best,
        rate,
        untried=game.fresh_seeds.matter and not tried,
        lucky=lucky,
        crash=crash,
        nothing_cheaper=bool(finding.best and finding.best.takes_a_cluster),
        proof=(finding.lower_bound, finding.unproved),
    )
    if finding.cut_short:
        game.meter.cut_short = finding.cut_short
    found = conclude(game, game.goals[0], subject.name, "auto", evidence)
    return (
        replace(found, witness=replace(found.witness, defender=subject.spec))
        if found.witness and subject.spec
        else found
    )


def _audit(origin: Origin, game: Game, reseeded: Finding, profile: Profile | None) -> Audit:
    (subject, rules, _, finding, _), board, goal = origin, game.board, game.goals[0]
    found = _concluded(subject, game, finding)
    played, unstable = found.round, [board.name(k) for k in unstable_clusters(reseeded)]
    reseeding = None if found.budget == 0 else _rate(reseeded.best, game)
    stable_budget = finding.stable.budget if finding.stable else None
    inherited = {item.name: getattr(found, item.name) for item in fields(Break)}
    inherited["warnings"] = (*subject.notes, *found.warnings, *_warnings(subject, rules, finding))
    inherited["summary"] = _chance(reseeding, unstable, stable_budget, rules) + found.summary
    weakest = board.name(int(np.where(played.alive, -1, played.strain).argmax())) if played else None
    is_lucky = finding.lucky and (found.budget is None or finding.lucky.budget < found.budget)
    taken: Any = played.move.rows[played.move.counts > 0] if played and played.move.rows is not None else []
    return Audit(
        **inherited,
        measure=subject.measure,
        weakest=goal.name if played and isinstance(goal, Target) else weakest,
        rows=subject.codec.index.take(taken).tolist(),
        new_values=_new_values(subject, finding.best),
        board=board,
        labels=subject.labels,
        seed=subject.seed,
        reseeding=reseeding,
        lucky=witness_for(subject, game, goal, finding.lucky) if is_lucky else None,
        crash=witness_for(subject, game, goal, finding.crash),
        unstable=unstable,
        stable_budget=stable_budget,
        stable_witness=found.witness
        if finding.stable is finding.best
        else witness_for(subject, game, goal, finding.stable),
        _origin=origin,
        _profiles=[profile] if profile else [],
    )


def _new_values(subject: Subject, best: Played | None) -> Any:
    codec, points = subject.codec, subject.board.points[:0]
    if best and best.points is not None:
        points = np.repeat(best.points, best.counts, axis=0)
    replaced = best.rows[best.counts > 0] if best and best.rows is not None and len(points) else None
    is_plain = codec.numeric and not any(column.identifies for column in codec.columns)
    return points if is_plain else codec.frame(points, range(len(points)), replaced).to_numpy()


def _chance(reseeding: float | None, unstable: list[str], stable_budget: int | None, rules: Rules) -> str:
    """What a new seed alone does comes first, since a budget says little about a cluster that chance loses."""
    times = f", on {reseeding * FRESH_SEEDS:.0f} of {FRESH_SEEDS} fresh seeds" if reseeding else ""
    opening = f"With no attack, a new seed alone loses a cluster{times}. " if reseeding or unstable else ""
    if not unstable:
        return opening
    other = "No break of the others was found"
    if stable_budget is not None:
        other = f"A break of the others takes at most {count(stable_budget, f'{VERBS[rules.threat]} row')}"
    return f"{opening}Unstable: {'cluster' if len(unstable) == 1 else 'clusters'} {listing(unstable, 20)}. {other}. "


def _warnings(subject: Subject, rules: Rules, finding: Finding) -> list[str]:
    warnings = []
    if rules.frozen and rules.threat != "replace":
        warnings.append(f"frozen has no effect under {rules.threat!r}, which changes no row")
    if finding.crash:
        warnings.append(f"a move of {finding.crash.budget:,} crashed {subject.name} ({finding.crash.crash})")
    if not finding.tried_the_cheap and not finding.cut_short:
        warnings.append("the effort ran out before the cheap attacks were tried, so far fewer rows may do; raise it")
    return warnings
