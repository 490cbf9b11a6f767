"""How strong `auto` is."""

from itertools import combinations, combinations_with_replacement, product
from unittest.mock import patch

from measure import head, main, on_two_cores, row, sized  # isort: split

import numpy as np
from family import LEADERBOARD_BOARDS, board_of

from advgame import Board, Game, Move, Rules, breaking_budget
from advgame.strategies import Auto, ThresholdEM
from advgame.strategies.adversaries.auto.local_search import LocalSearch

EFFORT = sized(1000, 30)


class FixedEnsemble(Auto):
    """`auto` without its local search and its shrinking."""

    def search(self, game: Game) -> bool:
        with patch.object(LocalSearch, "adapt"), patch.object(LocalSearch, "shrink"):
            return super().search(game)


def _gain(name: str, defender: str) -> tuple:
    board = board_of(LEADERBOARD_BOARDS[name])
    singles = [breaking_budget(board, defender, single).budget for single in ("noise", "outlier", "mimic")]
    fixed, found = (breaking_budget(board, defender, cls(EFFORT)) for cls in (FixedEnsemble, Auto))
    best = min(budget for budget in singles if budget is not None)
    return name, found.limit, defender, best, fixed.budget, found.budget, found.attack


def gains() -> None:
    head("board", "limit", "defender", "best single adversary", "fixed ensemble", "auto", "winning member")
    for cells in on_two_cores(_gain, product(sized(LEADERBOARD_BOARDS, ["iris"]), ["threshold-em", "rrem"])):
        row(*cells)


def _exhaustive(board: Board, seed: int, grid: np.ndarray, most: int) -> int | None:
    game = Game(board, ThresholdEM(), Rules(), seed)
    for budget in range(1, most + 1):
        for rows in combinations(range(board.total), budget):
            for points in combinations_with_replacement(grid, budget):
                if game.play(Move(rows, points)).survivors < board.clusters:
                    return budget
    return None


def exhaustive() -> None:
    """Does any move on a grid beat `auto`, whose own move is then a budget that is known to be enough?"""
    rng, grid = np.random.default_rng(0), np.array([-100.0, *range(-6, 21, 2), 100.0])
    outcomes, cases = [], sized(60, 1)
    while len(outcomes) < cases:
        labels = np.repeat([0, 1], rng.integers(4, 7, 2))
        board = Board.from_points(np.round(rng.uniform(6, 14) * labels + rng.normal(size=len(labels)), 1), labels)
        found = breaking_budget(board, ThresholdEM(), Auto(EFFORT))
        if found.witness and found.budget and board.covariances.all():
            best = _exhaustive(board, found.witness.seed, grid, min(found.budget - 1, sized(99, 1))) or found.budget
            if best >= 2:
                outcomes.append((best, found.budget))
    head("tiny boards with a true budget of 2 or more", "of 3 or more", "auto is as good as the exhaustive search")
    row(cases, sum(best > 2 for best, _ in outcomes), sum(best == budget for best, budget in outcomes))


if __name__ == "__main__":
    main(gains, exhaustive)
