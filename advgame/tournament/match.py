"""One match, as a worker plays it. A match holds all that it needs but a fixed board, which is sent once."""

import time
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from msgspec import Struct

from ..game.board import Board
from ..game.exact import ExactGame
from ..game.move import Move
from ..game.referee import Game
from ..game.round import Round
from ..game.rules import Rules
from ..players.registry import Registry
from ..players.seating import new_game
from ..players.specs import Spec
from ..scenario.grid import Player
from ..scenario.sources import Generated
from ..search.breaks import conclude, play_round, search
from ..search.witness_file import MoveFile
from ..support.errors import InputError, StrategyError, explained

_BATCH_SECONDS = 0.1  # a worker reports back this often, so that finished matches are stored at once
_MOST_HELD = 8  # boards in one worker's memory
_MOST_NAMED = 20  # lost clusters in one row; the witness gives them all
_HELD: dict[str, Board] = {}


@dataclass(frozen=True)
class Match:
    board: str | Generated  # a fixed board's fingerprint, or a recipe
    seed: int
    trial: int
    rules: Rules
    keep: tuple[int, ...]
    budgets: tuple[int, ...] | None
    defender: Player
    adversary: Player
    moves: tuple[tuple[str, MoveFile], ...] | None = None  # play just these, each with its attack's name


class Played(Struct):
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


class Found(Struct):
    keep: int
    limit: int
    round: int | None  # a position in `Outcome.rounds`
    exact: bool
    rate: float | None
    warnings: tuple[str, ...]


class Outcome(Struct):
    rounds: list[Played] = []
    breaks: list[Found] = []
    exact: bool = False  # the rounds show the most damage that their budgets can do
    seed: int = 0
    failure: str | None = None


class Lacking(Struct):
    """A worker's request for a board."""


def play_batch(matches: list[Match], registry: Registry, boards: dict[str, Board]) -> list[Outcome | Lacking]:
    """Play matches from the front of the list for a moment, and at least one."""
    for fingerprint, board in boards.items():
        if len(_HELD) >= _MOST_HELD:
            _HELD.pop(next(iter(_HELD)), None)
        _HELD[fingerprint] = board
    outcomes: list[Outcome | Lacking] = []
    deadline = time.monotonic() + _BATCH_SECONDS
    for match in matches:
        held = (
            boards.get(match.board, _HELD.get(match.board))
            if isinstance(match.board, str)
            else _drawn(match.board, match.trial)
        )
        outcomes.append(Lacking() if held is None else _play(match, held, registry))
        if held is None or time.monotonic() > deadline:
            break
    return outcomes


@lru_cache(maxsize=2)
def _drawn(recipe: Generated, trial: int) -> Board:
    return recipe.draw(trial)


def _play(match: Match, board: Board, registry: Registry) -> Outcome:
    try:
        adversary = registry.build("adversary", match.adversary.spec)
        defender = registry.build("defender", match.defender.spec)
        game = new_game(board, defender, adversary, match.rules, match.seed, match.trial, match.keep)
        if match.budgets is not None:
            rounds = [play_round(game, adversary, budget) for budget in match.budgets]
            exact = game.solved and all(map(ExactGame(board, game.rules).is_worst, rounds))
            return Outcome([_recorded(game, played) for played in rounds], [], exact, game.seed)
        if match.moves is None:
            search(game, adversary)
        for attack, move in match.moves or ():
            game.play(move.move(), attack=attack)
        return _concluded(game, match)
    except (StrategyError, InputError) as error:
        return Outcome(failure=str(error))
    except Exception as error:  # one bad match must not stop the rest
        return Outcome(failure=explained(error))


def _concluded(game: Game, match: Match) -> Outcome:
    rounds, breaks = [game.clean], []
    for goal in game.goals:
        found = conclude(game, goal, match.defender.name, match.adversary.name)
        if found.round is not None and found.round not in rounds:
            rounds.append(found.round)
        at = None if found.round is None else rounds.index(found.round)
        breaks.append(Found(goal.keep, found.limit, at, found.exact, found.rate, found.warnings))
    return Outcome([_recorded(game, played) for played in rounds], breaks, all(b.exact for b in breaks), game.seed)


def _recorded(game: Game, played: Round) -> Played:
    met = [goal for goal in game.goals if goal.met(played)]
    return Played(
        budget=played.budget,
        spent=played.spent,
        survivors=played.survivors,
        error=played.error,
        eta=played.eta,
        crash=played.crash,
        attack=played.attack,
        lost=[game.board.name(int(k)) for k in np.flatnonzero(~played.alive)[:_MOST_NAMED]],
        move=MoveFile.of(played.move) if met else None,
        keep=met[-1].keep if met else 0,
    )


def warm_up(defender: Spec, adversary: Spec, registry: Registry) -> None:
    """Import the players and compile our kernels, which a time limit must not count against a match."""
    registry.find("adversary", adversary["use"])
    cls = registry.find("defender", defender["use"])
    ours = cls if cls.__module__.startswith("advgame.") else registry.find("defender", "top-k")
    spread = Board.from_points(np.random.default_rng(0).normal(size=(60, 2)), np.arange(60) % 2)
    for board in (spread, Board.from_counts([3, 2, 1], 2)):
        game = new_game(board, ours(), None, Rules(eta=0.1), 0)
        game.play(Move()).error  # noqa: B018 (loads SciPy)
        game.limit(1)
