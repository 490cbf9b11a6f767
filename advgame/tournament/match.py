"""One match, as a worker plays it. A match holds all that it needs but a fixed board, which is sent once."""

import time
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from ..game.adversary import Adversary
from ..game.board import Board
from ..game.game import Game
from ..game.move import Move
from ..game.rules import Rules
from ..jobs.workers import Tell
from ..players.adapting import new_game
from ..players.registry import Registry
from ..players.specs import Spec
from ..scenario.grid import Player
from ..scenario.sources import Generated
from ..search.breaks import INTERRUPTED, last_checks, play_round, search
from ..search.progress import reported
from ..search.witness_file import MoveFile
from ..support.errors import InputError, StrategyError, explained
from .outcome import Outcome, of_rounds, of_search, so_far

_BATCH_SECONDS = 0.1  # a worker reports back this often, so that finished matches are stored at once
_MOST_HELD = 8  # boards in one worker's memory
_HELD: dict[str, Board] = {}
_PROBE_FITS = 40  # at each of the game's budgets; the search has done the hard work, so a few rounds find the damage
_PROBE_ROWS = 1_000_000  # and on a large board, only as many as cover these rows, but at least one for each attack
_FEWEST_PROBE_FITS = 6


@dataclass(frozen=True)
class Match:
    board: str | Generated  # a fixed board's fingerprint, or how to draw one
    seed: int
    trial: int
    rules: Rules
    keep: tuple[int, ...]
    budgets: tuple[int, ...] | None
    defender: Player
    adversary: Player
    moves: tuple[tuple[str, MoveFile], ...] | None = None  # play just these, each with its attack's name
    probes: tuple[int, ...] = ()  # after a search, the budgets at which the players are compared


class BoardWanted:
    """A worker's answer for a match whose board it does not hold yet."""


def play_batch(
    matches: list[Match], registry: Registry, boards: dict[str, Board], tell: Tell
) -> list[Outcome | BoardWanted]:
    """Play matches from the front of the list for a moment, and at least one. Each report follows its position."""
    for fingerprint, board in boards.items():
        if len(_HELD) >= _MOST_HELD:
            _HELD.pop(next(iter(_HELD)), None)
        _HELD[fingerprint] = board
    outcomes: list[Outcome | BoardWanted] = []
    deadline = time.monotonic() + _BATCH_SECONDS
    for position, match in enumerate(matches):
        if isinstance(match.board, str):
            held = boards.get(match.board, _HELD.get(match.board))
        else:
            held = _drawn(match.board, match.trial)
        if held is None:
            return [*outcomes, BoardWanted()]
        outcome = _play(match, held, registry, partial(_tell_of, position, tell))
        outcomes.append(outcome)
        if time.monotonic() > deadline or outcome.cut_short == INTERRUPTED:
            break
    return outcomes


def _tell_of(position: int, tell: Tell, report: object) -> None:
    tell(position)
    tell(report)


@lru_cache(maxsize=2)
def _drawn(generated: Generated, trial: int) -> Board:
    return generated.draw(trial)


def _play(match: Match, board: Board, registry: Registry, tell: Tell) -> Outcome:
    try:
        adversary = registry.build("adversary", match.adversary.spec)
        defender = registry.build("defender", match.defender.spec)
        game = new_game(board, defender, adversary, match.rules, match.seed, match.trial, match.keep)
        with reported(game, tell, so_far if match.budgets is None else None):
            if match.budgets is not None:
                return of_rounds(game, [play_round(game, adversary, budget) for budget in match.budgets])
            return _searched(game, match, adversary)
    except (StrategyError, InputError) as error:
        return Outcome(failure=str(error))
    except Exception as error:  # one bad match must not stop the rest
        return Outcome(failure=explained(error))


def _searched(game: Game, match: Match, adversary: Adversary) -> Outcome:
    moves = [(attack, move.move()) for attack, move in match.moves or ()]
    if match.moves is None:
        search(game, adversary)
    for attack, move in moves:
        game.play(move, attack=attack)
    evidence = [last_checks(game, goal) for goal in game.goals]
    probes = {}
    for budget in () if game.meter.cut_short else match.probes:
        with game.allowing(min(max(_PROBE_ROWS // len(game.board.counts), _FEWEST_PROBE_FITS), _PROBE_FITS)):
            if match.moves is None:
                play_round(game, adversary, budget)
            for attack, move in [*moves, ("", Move())] if match.moves is not None else ():
                if move.cost <= budget:
                    game.play(move, budget, attack)
        probes[budget] = game.referee.fewest_survivors(budget)
    for i, goal in enumerate(game.goals):
        if game.best(goal) is not evidence[i].best:  # a probe found a cheaper break
            with game.allowing():
                evidence[i] = last_checks(game, goal)
    outcome = of_search(game, evidence)
    outcome.probes = {budget: survivors for budget, survivors in probes.items() if survivors is not None}
    return outcome


def warm_up(defender: Spec, adversary: Spec, registry: Registry) -> None:
    """Import the players and compile our kernels, which a time limit must not count against a match."""
    registry.find("adversary", adversary["use"])
    cls = type(registry.build("defender", defender))
    ours = cls if cls.__module__.startswith("advgame.") else registry.find("defender", "top-k")
    spread = Board.from_points(np.random.default_rng(0).normal(size=(60, 2)), np.arange(60) % 2)
    for board in (spread, Board.from_counts([3, 2, 1], 2)):
        game = new_game(board, ours(), None, Rules(eta=0.1), 0)
        game.play(Move()).error  # noqa: B018 (loads SciPy)
        game.limit(1)
