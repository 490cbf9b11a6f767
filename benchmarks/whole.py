"""Whole fits and whole searches, which are what a user waits for."""

import warnings
from functools import partial

from measure import head, main, row, seconds, side_by_side, sized  # isort: split

from family import THREE, board_of
from real import table
from sklearn.mixture import GaussianMixture

import advgame
from advgame.strategies import EM, RREM, TCLUST, Auto, NearestWorld

SEEDS = range(sized(10, 1))  # the time of a fit depends on its starts, so each figure is a mean over these
warnings.simplefilter("ignore")


def _fit_each_seed(cls: type, X: object) -> None:
    for seed in SEEDS:
        cls(3, random_state=seed).fit(X)


def fits() -> None:
    X = board_of(THREE["equal"]).points
    head("a default fit, 1,000 × 2", "ms", "÷ GaussianMixture")
    for cls in (EM, RREM, TCLUST, NearestWorld):
        _fit_each_seed(cls, X)  # compiles
        ours, unit = side_by_side(partial(_fit_each_seed, cls, X), partial(_fit_each_seed, GaussianMixture, X))
        row(cls.__name__, 1e3 * ours / len(SEEDS), ours / unit)
    row("GaussianMixture", 1e3 * unit / len(SEEDS), 1)
    row("TCLUST on wine", 1e3 * seconds(partial(_fit_each_seed, TCLUST, table("wine")[0])) / len(SEEDS), "")


def searches() -> None:
    board = board_of(THREE["equal"])
    head("a default search, 1,000 × 2", "budget", "s", "÷ GaussianMixture")
    for name in ("rrem", "nearest-world"):
        search = partial(advgame.breaking_budget, board, name, Auto(sized(1000, 10)))
        budget = search().budget
        ours, unit = side_by_side(search, partial(_fit_each_seed, GaussianMixture, board.points), turns=2)
        row(name, budget, ours, round(ours / unit * len(SEEDS)))


if __name__ == "__main__":
    main(fits, searches)
