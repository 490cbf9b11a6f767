"""One match, as a worker plays it. A match holds all that it needs but a fixed board, which is sent once."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..game.adversary import Adversary
from ..game.board import Board
from ..game.game import Game
from ..game.move import Move
from ..game.rules import Rules
from ..players.adapting import new_game
from ..players.registry import Registry
from ..players.specs import Spec
from ..scenario.grid import Player
from ..scenario.sources import Generated
from ..search.breaks import INTERRUPTED, last_checks, play_round, search
from ..search.progress import Progress, monitor, progress_of
from ..search.witness_file import MoveFile
from ..support.errors import InputError, StrategyError, explained
from .outcome import Lacking, Outcome, of_rounds, of_search, so_far

_BATCH_SECONDS = 0.1  # a worker reports back this often, so that finished matches are stored at once
_NEWS_SECONDS = 0.2  # and this often within a match, for whoever watches
_MOST_HELD = 8  # boards in one worker's memory
_HELD: dict[str, Board] = {}
_PROBE_FITS = 40  # at each of the game's budgets; the search has done the hard work, so a few rounds find the damage
_PROBE_ROWS = 1_000_000  # and on a large board, only as many as cover these rows, but at least one for each attack
_FEWEST_PROBE_FITS = 6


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
    probes: tuple[int, ...] = ()  # after a search, the budgets at which the players are compared


class News(NamedTuple):
    """From a match in hand: its place in the batch, and what it would give if it were stopped now, if that changed."""

    position: int
    progress: Progress
    outcome: Outcome | None


def play_batch(
    matches: list[Match], registry: Registry, boards: dict[str, Board], tell: Callable[[News], None] | None
) -> list[Outcome | Lacking]:
    """Play matches from the front of the list for a moment, and at least one."""
    for fingerprint, board in boards.items():
        if len(_HELD) >= _MOST_HELD:
            _HELD.pop(next(iter(_HELD)), None)
        _HELD[fingerprint] = board
    outcomes: list[Outcome | Lacking] = []
    deadline = time.monotonic() + _BATCH_SECONDS
    for position, match in enumerate(matches):
        if isinstance(match.board, str):
            held = boards.get(match.board, _HELD.get(match.board))
        else:
            held = _drawn(match.board, match.trial)
        if held is None:
            return [*outcomes, Lacking()]
        outcome = _play(match, held, registry, _Reporter(match, position, tell) if tell else None)
        outcomes.append(outcome)
        if time.monotonic() > deadline or outcome.cut_short == INTERRUPTED:
            break
    return outcomes


class _Reporter:
    """Tells of each new best break before the next fit, since that fit may never end."""

    def __init__(self, match: Match, position: int, tell: Callable[[News], None]) -> None:
        self.match, self.position, self.tell = match, position, tell
        self.best: list[object] = []
        self.next = time.monotonic() + _NEWS_SECONDS

    def __call__(self, game: Game) -> None:
        if not game.fits or game.solved:
            return
        best: list[object] = [game.best(goal) for goal in game.goals]
        improved = self.match.budgets is None and any(best) and best != self.best
        if improved or time.monotonic() > self.next:
            self.best, self.next = best, time.monotonic() + _NEWS_SECONDS
            self.tell(News(self.position, progress_of(game), so_far(game) if improved else None))


@lru_cache(maxsize=2)
def _drawn(recipe: Generated, trial: int) -> Board:
    return recipe.draw(trial)


def _play(match: Match, board: Board, registry: Registry, watch: Callable[[Game], None] | None) -> Outcome:
    try:
        adversary = registry.build("adversary", match.adversary.spec)
        defender = registry.build("defender", match.defender.spec)
        game = new_game(board, defender, adversary, match.rules, match.seed, match.trial, match.keep)
        with monitor(game, watch):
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
