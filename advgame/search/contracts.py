"""The checks that every bundled strategy passes, for users to run on theirs."""

import copy
from collections.abc import Iterator
from itertools import product

import numpy as np

from ..game.board import Board
from ..game.move import Move
from ..game.round import Round
from ..game.rules import THREATS, Rules
from ..players.adapting import AdversaryLike, DefenderLike, as_adversary, as_defender, new_game
from ..support.errors import InputError, StrategyError
from .breaks import play_round


def _boards() -> Iterator[tuple[str, Board]]:
    rng = np.random.default_rng(0)
    labels = np.repeat([0, 1, 2], [30, 20, 14])
    yield "a histogram with runners-up", Board.from_counts([50, 30, 20, 12, 5], clusters=3)
    yield "points on a line", Board.from_points(10.0 * labels + rng.normal(size=64), labels)
    yield ("points in three dimensions", Board.from_points(10 * np.eye(3)[labels] + rng.normal(size=(64, 3)), labels))


def _require(condition: bool, fault: str, case: str) -> None:
    if not condition:
        raise StrategyError(f"{fault}, on {case}")


def _alike(first: Round, second: Round) -> bool:
    parts = [(r.centres, r.move.rows, r.move.points, r.move.counts) for r in (first, second)]
    return all(np.array_equal(np.asarray(a), np.asarray(b)) for a, b in zip(*parts))


def check_defender(defender: DefenderLike) -> None:
    """Raise StrategyError unless the defender keeps its contract on each kind of board that it accepts.

    It must list at most `list_size` finite centres, leave its input alone, and give the same answer for
    the same data and seed, whatever it saw in between. It need not be robust.

    Parameters
    ----------
    defender : Defender, scikit-learn clusterer or str

    Returns
    -------
    None

    Examples
    --------
    >>> advgame.check_defender("top-k")
    """
    defender, accepted = as_defender(defender), 0
    for case, board in _boards():
        try:
            games = [new_game(board, defender, None, Rules(), 0) for _ in range(2)]
        except InputError:
            continue
        accepted += 1
        try:
            clean = games[0].play(Move())
            moved = games[0].play(Move([0, 1], board.points[[2, 2]] + 0.5))
            again = games[1].play(Move())
        except StrategyError as error:
            raise StrategyError(f"{error}, on {case}") from error
        _require(moved.crash is None, f"it crashed after a small move ({moved.crash})", case)
        _require(
            _alike(clean, again),
            "the same data and seed gave two answers; draw from view.seed, and keep no state",
            case,
        )
    _require(accepted > 0, "it refused to play", "every board")


def check_adversary(adversary: AdversaryLike) -> None:
    """Raise StrategyError unless the adversary keeps its contract under each rule that it accepts.

    Each move must be legal and within its budget, and the same game must give the same move.

    Parameters
    ----------
    adversary : Adversary or str

    Returns
    -------
    None

    Examples
    --------
    >>> advgame.check_adversary("noise")
    """
    adversary, accepted = as_adversary(adversary), 0
    for (name, board), threat, box in product(_boards(), THREATS, (False, True)):
        case = f"{name} under {threat} with box = true" if box else f"{name} under {threat}"
        try:
            new_game(board, "top-k", adversary, Rules(threat, box=box), 0)
        except InputError:
            continue
        accepted += 1
        for budget in (1, 9, 2 * board.total):
            try:
                first, second = (
                    play_round(new_game(board, "top-k", player, Rules(threat, box=box), 0), player, budget)
                    for player in (adversary, copy.copy(adversary))
                )
            except StrategyError as error:
                raise StrategyError(f"{error}, on {case} at a budget of {budget}") from error
            _require(
                _alike(first, second), "the same game gave two moves; draw from game.rng(), and keep no state", case
            )
    _require(accepted > 0, "it refused to play", "every board")
