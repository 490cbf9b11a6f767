"""What one search costs on a large board, and what sampling costs it in budget."""

import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any
from unittest.mock import patch

from measure import ADVGAME, head, main, peak_bytes, row, seconds, sized  # isort: split

import numpy as np
from family import three_blobs
from sklearn.cluster import KMeans
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import advgame
from advgame import Board, Game, Move, Rules, View
from advgame.strategies import RREM, Auto, NearestWorld

MILLION, EFFORT = sized(10**6, 1000), sized(1000, 10)
search = partial(advgame.breaking_budget, adversary=Auto(EFFORT))


def board(n: int, d: int = 2) -> Board:
    return Board.from_points(*three_blobs(n, d))


def scaled_k_means() -> Pipeline:
    return make_pipeline(StandardScaler(), KMeans(3, random_state=0))


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    found = work()
    return time.perf_counter() - start, found


def a_million() -> None:
    head("N = 1,000,000", "budget", "search, s", "one fit, s", "search ÷ fit")
    large = board(MILLION)
    cases = {
        "rrem": (RREM(3, eta=0.05), partial(search, large, "rrem")),
        "nearest-world": (NearestWorld(3, eta=0.05), partial(search, large, "nearest-world")),
        "audit of a scaled KMeans": (
            scaled_k_means(),
            partial(advgame.audit, scaled_k_means(), large.points, effort=EFFORT),
        ),
    }
    for name, (estimator, work) in cases.items():
        fit = seconds(partial(estimator.fit(large.points).fit, large.points))
        taken, found = timed(work)
        row(name, found.budget, taken, fit, taken / fit)


def sampling() -> None:
    head("defender", "N = 1,000, s", "N = 100,000, s", "ratio", "its budget", "on the whole board throughout", "ratio")
    rows = sized(10**5, 1000)
    advgame.play(board(1000), "rrem", "noise", 1)
    (small, _), (large, found) = (timed(partial(search, board(n), "rrem")) for n in (1000, rows))
    with patch("advgame.strategies.adversaries.auto.sampling.LARGE", 10**9):
        whole = search(board(rows), "rrem").budget
    row("rrem", small, large, large / small, found.budget, whole, found.budget / whole)


class Idle:
    def defend(self, view: View) -> np.ndarray:
        return view.points[:3]


def referee() -> None:
    large = board(MILLION, 4)
    game, rng = Game(large, Idle(), Rules(), 0), np.random.default_rng(0)

    def one_round() -> None:
        game.play(
            Move(rows=rng.choice(MILLION, MILLION // 100, replace=False), points=rng.normal(size=(MILLION // 100, 4)))
        )

    fit = seconds(partial(RREM(3, eta=0.05).fit(large.points).fit, large.points))
    peak = peak_bytes(partial(search, large, "rrem"))
    head("N = 1,000,000, d = 4: a round without its fit ÷ a fit of rrem", "a search's peak memory ÷ the data")
    row(seconds(one_round) / fit, peak / large.points.nbytes)


def workers() -> None:
    clusterer = "sklearn.preprocessing:StandardScaler | sklearn.cluster:KMeans n_init=10"
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/points.npy", board(sized(5000, 100), 8).points)
        flags = [
            "--clusterer",
            clusterer,
            "--clusters",
            "3",
            "--effort",
            sized("400", "2"),
            "--json",
            *sized([], ["--no-profile"]),
        ]
        command = [*ADVGAME, "audit", f"{folder}/points.npy", *flags, "--workers"]
        runs = [
            timed(partial(subprocess.run, [*command, n], capture_output=True, check=True)) for n in sized("12", "1")
        ]
    (one, first), (two, second) = runs[0], runs[-1]
    head("an audit with its profile: one worker, s", "two workers, s", "speed-up", "same result")
    row(one, two, one / two, first.stdout == second.stdout)


if __name__ == "__main__":
    main(a_million, sampling, referee, workers)
