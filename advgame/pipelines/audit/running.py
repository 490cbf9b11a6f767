"""Running the searches of some audits together, and turning what they find into answers."""

from dataclasses import replace
from itertools import islice

import numpy as np
from msgspec import structs

from ...game.fresh_seeds import FRESH_SEEDS
from ...game.game import Game
from ...game.goal import Goal, Target
from ...game.rules import Rules
from ...jobs.session import Session
from ...search.breaks import Break, conclude
from ...search.evidence import Evidence
from ...search.witness import Witness
from ...support.errors import whole
from ...support.words import VERBS, count
from ..subject import Subject
from .audited import Audited
from .findings import Finding, Played
from .profile import Profile, breaks_in, cheapest, profile_of, profile_tasks
from .searches import reseeding_task, search_task, stable_goal, unstable_clusters
from .sentences import clusters_named
from .witnesses import witness_for

_RESEEDING = 0.4  # of the time, at most; a search needs the rest to find anything
_BRIEF = 10  # the effort is divided by this; at the default, that still covers the cheap attacks


def audit_all(
    subjects: list[Subject],
    rules: Rules,
    keep: int | None,
    session: Session,
    profiled: bool = False,
    share: float = 1.0,
) -> list[Audited]:
    """No search depends on another's result, so the answers are the same for any number of workers."""
    games = [game_for(subject, rules, keep) for subject in subjects]
    tasks = [reseeding_task(subject, rules, game.goals[0]) for subject, game in zip(subjects, games)]
    reseeded = session.run(tasks, Finding, _RESEEDING * share)
    cells = [profile_tasks(subject, rules, session.effort.fits) if profiled else [] for subject in subjects]
    headlines = []
    for subject, game, clean, own in zip(subjects, games, reseeded, cells):
        goals = dict.fromkeys([game.goals[0], _stable(game, clean)])
        # A headline gets as much of the time as its whole profile.
        weight = max(len(own), 1)
        headlines.append(search_task(subject, rules, [*filter(None, goals)], session.effort.fits, "", weight))
    findings = iter(session.run([*headlines, *(task for own in cells for task in own)], Finding, share))
    audits, firsts = [], list(islice(findings, len(subjects)))
    for subject, game, clean, finding, own in zip(subjects, games, reseeded, firsts, cells):
        profile = profile_of(game.board, rules, list(islice(findings, len(own))), finding) if own else None
        audits.append(_audited(subject, rules, session, game, _improved(finding, game, clean, profile), clean, profile))
    return audits


def audit_briefly(
    subjects: list[Subject], rules: Rules, keep: int | None, session: Session, enough: int
) -> list[Audited]:
    """For clusterers that are outranked whatever is found. A search stops at a break of fewer rows than `enough`."""
    games, effort = [game_for(subject, rules, keep) for subject in subjects], -(-session.effort.fits // _BRIEF)
    tasks = [search_task(s, rules, [game.goals[0]], effort, "", enough=enough) for s, game in zip(subjects, games)]
    return [
        _audited(subject, rules, session, game, finding, Finding(), None)
        for subject, game, finding in zip(subjects, games, session.run(tasks, Finding))
    ]


def game_for(subject: Subject, rules: Rules, keep: int | None) -> Game:
    """It refuses a bad rule. A saved model's cluster that has no rows counts toward `keep`, as lost."""
    present = subject.board.clusters
    keep = present if keep is None else whole("keep", keep, 1, present + len(subject.empty_clusters))
    return subject.game(rules, min(keep, present))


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
    return replace(found, witness=witness_for(subject, game, game.goals[0], best))


def _audited(
    subject: Subject,
    rules: Rules,
    session: Session,
    game: Game,
    finding: Finding,
    reseeded: Finding,
    profile: Profile | None,
) -> Audited:
    board, goal = game.board, game.goals[0]
    if subject.empty_clusters:
        return _lost_already(subject, rules, session, game)
    found = _concluded(subject, game, finding)
    played, unstable = found.round, [board.name(k) for k in unstable_clusters(reseeded)]
    reseeding = None if found.budget == 0 else _rate(reseeded.best, game) if game.fresh_seeds.matter else 0.0
    chance = _chance(reseeding, unstable, finding.stable.budget if finding.stable else None, rules)
    warnings = (*subject.notes, *found.warnings, *_warnings(subject, rules, finding))
    weakest = board.name(int(np.where(played.alive, -1, played.strain).argmax())) if played else None
    is_lucky = finding.lucky and (found.budget is None or finding.lucky.budget < found.budget)

    def witness(other: Played | None) -> Witness | None:
        return (
            found.witness
            if other is finding.best
            else witness_for(subject, game, goal, other.on(board) if other else None)
        )

    return Audited(
        subject,
        rules,
        session.effort,
        finding,
        replace(found, summary=chance + found.summary, warnings=warnings),
        weakest=goal.name if played and isinstance(goal, Target) else weakest,
        reseeding=reseeding,
        unstable=unstable,
        stable_witness=witness(finding.stable),
        lucky=witness(finding.lucky) if is_lucky else None,
        crash=witness(finding.crash) if finding.crash else None,
        profile=profile,
    )


def _lost_already(subject: Subject, rules: Rules, session: Session, game: Game) -> Audited:
    """Whatever holds for the model's other clusters, nothing can be claimed for the model."""
    goal, lost = game.goals[0], clusters_named(subject.empty_clusters)
    summary = f"{subject.name} has lost {lost} with no attack: no row of this table goes there."
    found = Break(0, True, game.limit(goal), goal.keep, None, None, subject.notes, summary, None, None)
    finding = Finding(None, tried_the_cheap=True)
    return Audited(subject, rules, session.effort, finding, found, None, None, [], None, None, None, None)


def _chance(reseeding: float | None, unstable: list[str], stable_budget: int | None, rules: Rules) -> str:
    """What a new seed alone does comes first, since a budget says little about a cluster that chance loses."""
    times = f", on {reseeding * FRESH_SEEDS:.0f} of {FRESH_SEEDS} fresh seeds" if reseeding else ""
    opening = f"With no attack, a new seed alone loses a cluster{times}. " if reseeding or unstable else ""
    if not unstable:
        return opening
    other = "No break of the others was found"
    if stable_budget is not None:
        other = f"A break of the others takes at most {count(stable_budget, f'{VERBS[rules.threat]} row')}"
    return f"{opening}Unstable: {clusters_named(unstable)}. {other}. "


def _warnings(subject: Subject, rules: Rules, finding: Finding) -> list[str]:
    warnings = []
    if rules.frozen and rules.threat != "replace":
        warnings.append(f"frozen has no effect under {rules.threat!r}, which changes no row")
    if finding.crash:
        warnings.append(f"a move of {finding.crash.budget:,} crashed {subject.name} ({finding.crash.crash})")
    is_settled = finding.best and finding.best.budget <= (finding.lower_bound or 1)
    if not (finding.tried_the_cheap or finding.cut_short or finding.stopped_early or is_settled):
        warnings.append("the effort ran out before the cheap attacks were tried, so far fewer rows may do; raise it")
    return warnings
