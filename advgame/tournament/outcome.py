"""What a match gives: plain data, which travels from a worker and is stored in the journal."""

import numpy as np
from msgspec import Struct

from ..game.exact.solver import ExactGame
from ..game.game import Game
from ..game.goal import Goal
from ..game.round import Round
from ..search.breaks import MOST_NAMED, conclude
from ..search.evidence import Evidence, evidence_so_far
from ..search.shuffle import Shuffle, shuffle_of
from ..search.witness_file import MoveFile

_MOST_CENTRES = 100  # more cannot be told apart in a picture


class RoundOutcome(Struct):
    """A round without its board. It has a move only if it met a goal."""

    budget: int
    spent: int
    survivors: int
    error: float | None
    eta: float
    crash: str | None
    attack: str
    lost: list[str]
    move: MoveFile | None
    keep: int  # of the hardest goal that it met
    shuffle: Shuffle | None
    centres: list[list[float]] | None  # for a picture of a failure on clean data


class BreakOutcome(Struct):
    keep: int
    limit: int
    round: int | None  # a position in `Outcome.rounds`
    exact: bool
    rate: float | None
    warnings: tuple[str, ...]
    lower_bound: int | None


class Outcome(Struct):
    rounds: list[RoundOutcome] = []
    breaks: list[BreakOutcome] = []
    exact: bool = False  # the rounds show the most damage that their budgets can do
    seed: int = 0
    failure: str | None = None
    cut_short: str | None = None  # why
    probes: dict[int, int] = {}  # the survivors at the budgets at which the players are compared


def of_rounds(game: Game, rounds: list[Round]) -> Outcome:
    exact = game.solved and type(game.goals[0]) is Goal and all(map(ExactGame(game.board, game.rules).is_worst, rounds))
    return Outcome([_recorded(game, played) for played in rounds], [], exact, game.seed, cut_short=game.meter.cut_short)


def of_search(game: Game, evidence: list[Evidence]) -> Outcome:
    rounds, breaks = [game.clean], []
    for goal, own in zip(game.goals, evidence):
        found = conclude(game, goal, "", "", own)
        if found.round is not None and found.round not in rounds:
            rounds.append(found.round)
        at = None if found.round is None else rounds.index(found.round)
        breaks.append(
            BreakOutcome(goal.keep, found.limit, at, found.exact, found.rate, found.warnings, found.lower_bound)
        )
    exact = game.solved and all(found.exact for found in breaks)
    return Outcome(
        [_recorded(game, played) for played in rounds], breaks, exact, game.seed, cut_short=game.meter.cut_short
    )


def so_far(game: Game) -> Outcome:
    """What the search would give if it were stopped now."""
    return of_search(game, [evidence_so_far(game, goal) for goal in game.goals])


def stopped(outcome: Outcome, why: str) -> Outcome:
    """An outcome from `so_far`, whose match was then stopped from outside."""
    outcome.cut_short = why
    for found in outcome.breaks:
        found.warnings = (f"the search was cut short, since {why}", *found.warnings)
    return outcome


def _recorded(game: Game, played: Round) -> RoundOutcome:
    met = [goal for goal in game.goals if goal.met(played)]
    return RoundOutcome(
        budget=played.budget,
        spent=played.spent,
        survivors=played.survivors,
        error=played.error,
        eta=played.eta,
        crash=played.crash,
        attack=played.attack,
        lost=[game.board.name(int(k)) for k in np.flatnonzero(~played.alive)[:MOST_NAMED]],
        move=MoveFile.of(played.move) if met else None,
        keep=met[-1].keep if met else 0,
        shuffle=shuffle_of(game, played) if met else None,
        centres=played.centres[:_MOST_CENTRES].tolist() if met and not played.budget else None,
    )
