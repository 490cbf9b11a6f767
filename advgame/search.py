"""Playing one round, and finding a breaking budget."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from . import limits, words
from .board import Board
from .errors import IllegalMove, InputError, StrategyError, explained, whole
from .ladder import attack_once, climb
from .players import as_adversary, as_defender
from .referee import Game, Round
from .rules import Rules, rules_from
from .seeds import derive
from .specs import describe, label_of
from .witness import Witness

FRESH_SEEDS = 10


@dataclass(frozen=True)
class Break:
    """A breaking budget: 0 if the defender fails on clean data, None if no break was found.

    Unless `exact`, it is an upper bound. `rate` is the share of fresh defender seeds on which it holds.
    """

    budget: int | None
    exact: bool
    limit: int
    keep: int
    attack: str | None
    rate: float | None
    warnings: tuple[str, ...]
    summary: str
    round: Round | None = field(repr=False)
    witness: Witness | None = field(repr=False)

    @property
    def share(self) -> float | None:
        return self.budget / self.limit if self.budget is not None and self.limit else None

    @property
    def lost(self) -> list[str]:
        """The names of the clusters that the break cost."""
        played = self.round
        return [] if played is None else [played.board.name(int(k)) for k in np.flatnonzero(~played.alive)]

    def __str__(self) -> str:
        return "\n".join([self.summary, *(f"Warning: {warning}" for warning in self.warnings)])


def play(board: Board, defender: Any, adversary: Any, budget: int, *, seed: int = 0, **rules: Any) -> Round:
    """Play one round at a fixed budget. The keywords are `keep` and the fields of `Rules`."""
    keep = rules.pop("keep", None)
    if keep is None and isinstance(board, Board) and board.clusters > limits.KEEPS:
        keep = board.clusters
    adversary = as_adversary(adversary)
    game = new_game(board, defender, adversary, rules_from(rules), seed, keep=keep)
    return play_round(game, adversary, whole("budget", budget))


def breaking_budget(
    board: Board, defender: Any, adversary: Any = "auto", *, keep: int | None = None, seed: int = 0, **rules: Any
) -> Break:
    """The smallest budget found at which fewer than `keep` clusters (by default K) survive."""
    adversary = as_adversary(adversary)
    keep = getattr(board, "clusters", 1) if keep is None else whole("keep", keep, 1)
    game = new_game(board, defender, adversary, rules_from(rules), seed, keep=keep)
    search(game, adversary)
    return conclude(game, keep, label_of(game.defender), label_of(adversary))


def defender_seed(defender: Any, seed: int, trial: int = 0) -> int:
    """A defender's own `random_state` if it has one. It never depends on the adversary."""
    pinned = getattr(defender, "random_state", None)
    return int(pinned) if isinstance(pinned, Integral) else derive(whole("seed", seed), "defender", trial)


def new_game(
    board: Board, defender: Any, adversary: Any, rules: Rules, seed: int, trial: int = 0, keep: Any = None
) -> Game:
    """Seat the players, or raise InputError with the reason that they cannot meet."""
    defender = as_defender(defender)
    game = Game(board, defender, rules, defender_seed(defender, seed, trial), keep)
    for player in (defender, adversary):
        if hasattr(player, "check"):
            player.check(board, game.rules)
    return game


@contextmanager
def _blaming(adversary: Any) -> Iterator[None]:
    try:
        yield
    except IllegalMove as error:
        raise IllegalMove(f"the referee rejected {label_of(adversary)}'s move: {error}") from None
    except (StrategyError, InputError):
        raise
    except (Exception, SystemExit) as error:
        raise StrategyError(f"the adversary {label_of(adversary)} failed: {explained(error)}") from error


def play_round(game: Game, adversary: Any, budget: int) -> Round:
    with _blaming(adversary):
        return attack_once(game, adversary, budget) if budget else game._clean


def search(game: Game, adversary: Any) -> None:
    """Let the adversary look for breaks. The game keeps the cheapest that it sees."""
    with _blaming(adversary):
        if game._clean.survivors < min(game.keep):
            return
        if hasattr(adversary, "search"):
            adversary.search(game)
        else:
            climb(game, partial(attack_once, game, adversary))


def witness_of(game: Game, played: Round, keep: int, defender: str, adversary: str) -> Witness:
    return Witness(
        game.board, game.rules, describe(game.defender), game.seed, played.eta, played.move, played.budget,
        keep, played.survivors, defender, adversary, played.attack or adversary,
    )  # fmt: skip


def conclude(game: Game, keep: int, defender: str, adversary: str) -> Break:
    """Report the game's cheapest break, with what makes the figure unreliable."""
    played, limit, board = game.best(keep), game.limit(keep), game.board
    budget = None if played is None else played.budget
    exact = bool(game._solved and budget == limit)
    warnings, rate = [], None
    if played is None:
        warnings.append("no break was found, which does not show that none exists")
    elif budget == 0:
        warnings.append("the defender fails on clean data, so no attack was needed")
    else:
        if played.crash:
            warnings.append(f"the move crashed the defender ({played.crash})")
        if getattr(game.defender, "random", True):
            seeds = [derive(game.seed, "fresh", i) for i in range(FRESH_SEEDS)]
            held = sum(game._judge(played.move, played.budget, seed, "").survivors < keep for seed in seeds)
            rate = held / FRESH_SEEDS
            if rate < 1:
                warnings.append(f"the break holds on {held} of {FRESH_SEEDS} fresh seeds of the defender")
    summary = words.verdict(defender, budget, exact, keep, board.clusters, board.total, game.rules.threat)
    witness = None if played is None else witness_of(game, played, keep, defender, adversary)
    attack = witness.attack if witness and budget else None
    return Break(budget, exact, limit, keep, attack, rate, tuple(warnings), summary, played, witness)
