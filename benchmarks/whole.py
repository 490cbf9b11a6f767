"""Whole fits, searches, audits and hardenings, which are what a user waits for, each in fits of a familiar model.

An earlier release can run every part but `fits` and `searches`, for comparison.
"""

import statistics
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

from measure import head, main, row, sized  # isort: split

import numpy as np
from family import THREE, board_of, three_blobs
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture
from tables import TEN, scaled, table_and_pipeline

import advgame
from advgame.strategies import EM, RREM, TCLUST, Auto, NearestWorld

EFFORT = sized(1000, 4)
SEEDS = range(sized(10, 1))  # the time of a fit depends on its starts, so each figure is a mean over these
TABLES = sized(list(TEN), ["pima"])
warnings.simplefilter("ignore")


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    """The processor's time, which other programs disturb less than the clock's."""
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def _fit_seconds(model: Any, X: Any, seeds: range = SEEDS) -> float:
    last = "random_state" if "random_state" in model.get_params() else "kmeans__random_state"
    models = [clone(model).set_params(**{last: seed}) for seed in seeds]
    return _timed(lambda: [own.fit(X) for own in models])[0] / len(models)


def _in_units(work: Callable[[], Any], unit: Callable[[], float]) -> tuple[float, int, Any]:
    """The work's seconds, the same in units, and its result. The unit is timed before it and after it."""
    before = unit()
    seconds, result = _timed(work)
    return seconds, round(2 * seconds / (before + unit())), result


def fits() -> None:
    X = board_of(THREE["equal"]).points
    head("a default fit, 1,000 × 2", "ms", "÷ GaussianMixture")
    for cls in (EM, RREM, TCLUST, NearestWorld):
        _fit_seconds(cls(3), X)  # compiles
        turns = [(_fit_seconds(cls(3), X), _fit_seconds(GaussianMixture(3), X)) for _ in range(sized(9, 1))]
        row(f"{cls.__name__}.fit", 1e3 * min(turns)[0], statistics.median(ours / unit for ours, unit in turns))


def searches() -> None:
    board = board_of(THREE["equal"])
    unit = partial(_fit_seconds, GaussianMixture(3), board.points, range(sized(100, 1)))
    head("a default search, 1,000 × 2", "s", "÷ GaussianMixture", "budget")
    for name in ("rrem", "nearest-world"):
        advgame.breaking_budget(board, name, Auto(sized(40, 2)))  # compiles
        seconds, ratio, found = _in_units(partial(advgame.breaking_budget, board, name, Auto(EFFORT)), unit)
        row(name, seconds, ratio, found.budget)


def _on_tables(title: str, names: list[str], prepare: Callable[[Any, Any], Callable[[], Any]]) -> None:
    """`prepare` takes a pipeline and its table, and gives the work, which returns the sum of its budgets."""
    table, pipeline = table_and_pipeline(names[0])
    advgame.audit(pipeline, table, values="plausible", effort=sized(30, 2))  # compiles
    head(title, "s", "÷ the pipeline's fit", "budgets")
    measured = []
    for name in names:
        table, pipeline = table_and_pipeline(name)
        measured.append(_in_units(prepare(pipeline, table), partial(_fit_seconds, pipeline, table)))
        row(name, *measured[-1])
    seconds, ratios, budgets = zip(*measured)
    row("median, and the budgets' sum", statistics.median(seconds), round(statistics.median(ratios)), sum(budgets))


def audits() -> None:
    def prepare(pipeline: Any, table: Any) -> Callable[[], int]:
        return lambda: advgame.audit(pipeline, table, values="plausible", effort=EFFORT).budget or 0

    _on_tables("a default audit with plausible values", TABLES, prepare)


def profiles() -> None:
    def prepare(pipeline: Any, table: Any) -> Callable[[], int]:
        found = advgame.audit(pipeline, table, values="plausible", effort=EFFORT)
        return lambda: int(found.profile()[["any", "plausible", "copies", "deletions"]].sum().sum())

    _on_tables("its profile", ["penguins"], prepare)  # a profile is twelve searches, so one table must do


def _hardened(pipeline: Any, table: Any) -> int:
    return int(advgame.harden(pipeline, table, effort=EFFORT)["budget"].sum())


def hardenings() -> None:
    _on_tables("a default harden", TABLES, lambda pipeline, table: partial(_hardened, pipeline, table))


def large_hardenings() -> None:
    pipeline = scaled(KMeans(3, n_init=10, random_state=0))
    head("a default harden of three blobs in four columns", "s", "÷ the pipeline's fit", "budgets")
    for rows in sized([2000, 20_000], [200]):
        X = np.random.default_rng(0).permutation(three_blobs(rows, 4, gap=5)[0])
        row(f"{rows:,} rows", *_in_units(partial(_hardened, pipeline, X), partial(_fit_seconds, pipeline, X)))


if __name__ == "__main__":
    main(fits, searches, audits, profiles, hardenings, large_hardenings)
