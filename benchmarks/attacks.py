"""How strong `auto` is."""

import time
from itertools import combinations, combinations_with_replacement

from measure import head, main, row  # isort: split

import numpy as np
from family import THREE, board_of
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import advgame
from advgame import Board, Game, Move, Rules, breaking_budget
from advgame.strategies import Auto, ThresholdEM

DATA = [*THREE.values(), {"dataset": "iris"}, {"dataset": "penguins"}]
FOUR = ("em", "weighted-em", "threshold-em", "rrem")


class FixedEnsemble(Auto):
    """`auto` without its adaptive stage."""

    def _refine(self, *_: object) -> None:
        pass


def gains() -> None:
    head("board", "limit", "defender", "best single adversary", "fixed ensemble", "auto", "winning member")
    for data in DATA:
        board = board_of(data)
        for defender in FOUR:
            singles = [breaking_budget(board, defender, name).budget for name in ("noise", "outlier", "mimic")]
            fixed, found = (breaking_budget(board, defender, cls()) for cls in (FixedEnsemble, Auto))
            best = min(budget for budget in singles if budget is not None)
            row(
                data.get("name", data.get("dataset")),
                found.limit,
                defender,
                best,
                fixed.budget,
                found.budget,
                found.attack,
            )


def usual_tools() -> None:
    head("board", "KMeans", "scaled", "GaussianMixture", "scaled")
    for data in [*DATA, {"dataset": "wine"}]:
        tools = [
            tool for own in (KMeans(3), GaussianMixture(3)) for tool in (own, make_pipeline(StandardScaler(), own))
        ]
        row(data.get("name", data.get("dataset")), *(breaking_budget(board_of(data), tool).budget for tool in tools))


def _exhaustive(board: Board, seed: int, grid: np.ndarray, most: int) -> int | None:
    game = Game(board, ThresholdEM(), Rules(), seed)
    for budget in range(1, most + 1):
        for rows in combinations(range(board.total), budget):
            for points in combinations_with_replacement(grid, budget):
                if game.play(Move(rows, points)).survivors < board.clusters:
                    return budget
    return None


def tiny(cases: int = 60) -> None:
    """Does any move on a grid beat `auto`, whose own move is then a budget that is known to be enough?"""
    rng, grid = np.random.default_rng(0), np.array([-100.0, *range(-6, 21, 2), 100.0])
    outcomes = []
    while len(outcomes) < cases:
        labels = np.repeat([0, 1], rng.integers(4, 7, 2))
        board = Board.from_points(np.round(rng.uniform(6, 14) * labels + rng.normal(size=len(labels)), 1), labels)
        found = breaking_budget(board, ThresholdEM())
        if found.witness and found.budget and board.covariances.all():
            best = _exhaustive(board, found.witness.seed, grid, found.budget - 1) or found.budget
            if best >= 2:
                outcomes.append((best, found.budget))
    head("tiny boards with a true budget of 2 or more", "of 3 or more", "auto is as good as the exhaustive search")
    row(cases, sum(best > 2 for best, _ in outcomes), sum(best == budget for best, budget in outcomes))


def four_defenders() -> None:
    advgame.run({"data": THREE["equal"], "adversaries": ["outlier"], "rules": {"budgets": 1}})
    head("the four EM defenders on the equal board", "seconds")
    for name, rules in (("L = K", {"keep": 3}), ("every L", {})):
        start = time.perf_counter()
        advgame.run({"data": THREE["equal"], "rules": rules})
        row(name, time.perf_counter() - start)


if __name__ == "__main__":
    main(gains, usual_tools, tiny, four_defenders)
