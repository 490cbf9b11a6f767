"""The optimal attack on top-K."""

from bisect import bisect_right
from dataclasses import dataclass, replace

import numpy as np

from advgame import Board, Game, InputError, Move, Rules
from advgame.toolkit import limits, search_budgets


@dataclass(frozen=True)
class HistogramCut:
    """Cut the smallest clusters down to a water level, and raise challengers to it. Optimal against top-k.

    The routine that Sharma and Ghose (2018) name; docs/theory.md gives it and its proof.

    Examples
    --------
    >>> board = advgame.Board.from_counts([50, 30, 20])
    >>> advgame.breaking_budget(board, "top-k", advgame.strategies.HistogramCut(), keep=2).budget
    26
    """

    def check(self, board: Board, rules: Rules) -> None:
        """Raise InputError if it cannot play on this `board` under these `rules`."""
        if not board.flat:
            raise InputError("histogram-cut needs clusters of zero variance, and these have spread; use mimic or auto")

    def attack(self, game: Game, budget: int) -> Move:
        """Return its move in `game`, which costs at most `budget`."""
        keeps, goal = range(game.board.clusters, 0, -1), game.goals[0]
        affordable = bisect_right(keeps, budget, key=lambda keep: _price(game, keep))
        whole = game.cut(replace(goal, keep=keeps[max(affordable - 1, 0)]))
        if affordable:
            return game.confine(whole)
        # Too little to knock anything off top-K's list, but a start on it may fool another defender.
        counts = np.diff(np.minimum(np.cumsum(whole.counts), budget), prepend=0)
        return game.confine(Move(whole.rows, whole.points, counts))

    def search(self, game: Game) -> None:
        """Look for the cheapest way to meet each goal of `game`."""
        if not game.solved:
            search_budgets(game, self)
            return
        for goal in game.goals:
            game.play(game.cut(goal), attack="histogram-cut")


def _price(game: Game, keep: int) -> int:
    try:
        return game.limit(keep)
    except InputError:  # past the largest budget that can be counted
        return limits.BUDGET + 1
