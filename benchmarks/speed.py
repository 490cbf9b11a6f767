"""The exact game and the estimators, timed beside their peers, of which R's are left out where they are missing."""

import os
import sys
import tempfile
import warnings
from functools import partial
from typing import Any

from measure import ADVGAME, head, main, peak_bytes, process, row, seconds, side_by_side, sized  # isort: split

import numpy as np
from numpy.typing import NDArray
from r_peers import ask, has_r
from sklearn.mixture import GaussianMixture

import advgame
from advgame.strategies import EM, RREM, TCLUST, HistogramCut, NearestWorld, ThresholdEM, TopK

STEPS = sized(50, 2)
MILLION = sized(10**6, 2000)
warnings.simplefilter("ignore")


def data(n: int, d: int, k: int, gap: float = 3.0) -> NDArray:
    """By default the clusters overlap, so that no fit converges early. The first k rows are one from each."""
    rng = np.random.default_rng(0)
    means = np.eye(k, d) if d >= k - 1 else np.arange(k)[:, None] * np.ones(d) / d**0.5
    return gap * means[np.arange(n) % k] + rng.standard_normal((n, d))


def fixed(cls: Any, X: NDArray, k: int, **more: Any) -> Any:
    """A fit of exactly STEPS iterations from the shared start."""
    start = {
        "means_init": X[:k],
        "weights_init": np.full(k, 1 / k),
        "precisions_init": np.array([np.eye(X.shape[1])] * k),
    }
    model = cls(k, **{"max_iter": STEPS, "tol": 0, **start, **more})
    return partial(model.fit, X)


def exact() -> None:
    def search(board: advgame.Board) -> None:
        assert advgame.breaking_budget(board, TopK(), HistogramCut()).exact

    head("items", "K", "ms", "× np.sort", "with building the board", "peak MiB")
    for clusters in (10, 1000, None):
        for items in (MILLION, 10 * MILLION):
            counts, k = np.random.default_rng(0).integers(1, 10**7, items), clusters or items // 2
            build = partial(advgame.Board.from_counts, counts, k)
            taken, built, sort = side_by_side(partial(search, build()), build, partial(np.sort, counts))
            peak = peak_bytes(partial(search, build())) / 2**20
            row(f"{items:,}", f"{k:,}", 1e3 * taken, taken / sort, (taken + built) / sort, peak)


def margins() -> None:
    head("margins of 1,000,000 items, ÷ np.sort", "replace", "add", "remove")
    counts = np.random.default_rng(0).integers(1, 10**7, MILLION)
    for name, given in (
        ("unnamed", counts),
        ("named", {f"item {i}": count for i, count in enumerate(counts.tolist())}),
    ):
        for k in (10, MILLION // 2):
            board = advgame.Board.from_counts(given, k)
            works = [partial(advgame.margins, board, threat=threat) for threat in ("replace", "add", "remove")]
            *taken, sort = side_by_side(*works, partial(np.sort, counts), turns=2)
            row(f"{name}, K = {k:,}", *(own / sort for own in taken))


def iterations() -> None:
    head("N", "d", "K", "EM, ms", "scikit-learn ÷ EM", "mclust ÷ EM", "RREM ÷ EM", "ThresholdEM ÷ EM")
    fixed(RREM, data(300, 2, 3), 3)()
    small = [(10**power, d, 3) for d in (1, 2) for power in (3, 4, 5, 6)]
    for n, d, k in sized([*small, (10**5, 8, 8)], small[:1]):
        X = data(n, d, k)
        fits = [fixed(cls, X, k) for cls in (EM, RREM, ThresholdEM)]
        peer = fixed(GaussianMixture, X, k, init_params="random_from_data")
        ours, rrem, threshold, theirs = side_by_side(*fits, peer, turns=5 if n * d < 5e5 else 2)
        mclust = float(ask("time_mclust", X, k, STEPS)[0]) * STEPS / ours if has_r() else "-"
        row(f"{n:,}", d, k, 1e3 * ours / STEPS, theirs / ours, mclust, rrem / ours, threshold / ours)


def wide() -> None:
    head("N", "d", "K", "covariances", "EM, ms", "scikit-learn ÷ EM")
    for d, shape in sized([*((d, "full") for d in (32, 48, 64, 100, 200, 400)), (400, "diag")], [(8, "full")]):
        n, k, steps = 10_000, 4, 10
        X = data(n, d, k)
        more = {"covariance_type": shape, "max_iter": steps}
        more |= {"precisions_init": np.ones((k, d))} if shape == "diag" else {}
        fits = fixed(EM, X, k, **more), fixed(GaussianMixture, X, k, init_params="random_from_data", **more)
        fits[0]()
        ours, theirs = side_by_side(*fits, turns=2)
        row(f"{n:,}", d, k, shape, 1e3 * ours / steps, theirs / ours)


def whole_fits() -> None:
    X = data(10**4, 2, 3, gap=6)
    X[-500:] = np.random.default_rng(1).uniform(-15, 20, (500, 2))
    head("whole fit, N = 10,000, d = 2, K = 3", "ms", "objective")
    model = TCLUST(3, eta=0.05, eigenvalue_ratio=12, standardize=False, random_state=0).fit(X)
    row("TCLUST, 5% noise", 1e3 * seconds(partial(model.fit, X)), f"{model.objective_:.4f}")
    if has_r():
        taken, objective = ask("time_tclust", X, 3, 0.05)
        row("R's tclust, 5% noise", f"{1e3 * taken:.0f}", f"{objective:.4f}")
    X = data(10**4, 2, 3, gap=12)
    for cls in (NearestWorld, GaussianMixture):
        model = cls(3, random_state=0).fit(X)
        row(f"{cls.__name__}, clean", 1e3 * seconds(partial(model.fit, X)), "")


def threads() -> None:
    X = data(MILLION, 2, 3)
    one, two = (fixed(EM, X, 3, n_jobs=jobs) for jobs in (1, 2))
    head("two threads, N = 1,000,000: speed-up", "same bits")
    alone, together = side_by_side(one, two, turns=12)
    row(alone / together, one().covariances_.tobytes() == two().covariances_.tobytes())


def large() -> None:
    head("N", "ns for each point and iteration", "peak ÷ data: EM", "RREM", "ThresholdEM", "TCLUST")
    for n in (MILLION, 10 * MILLION):
        X = data(n, 2, 3)
        peaks = [peak_bytes(partial(cls(3, max_iter=3).fit, X)) / X.nbytes for cls in (EM, RREM, ThresholdEM, TCLUST)]
        row(f"{n:,}", 1e9 * seconds(fixed(EM, X, 3), 3) / n / STEPS, *peaks)


def start_up() -> None:
    fit = "import numpy; from advgame.strategies import {0}; {0}(3).fit(numpy.random.randn(1000, 2))"
    audit = (
        "import advgame, numpy; from sklearn.cluster import KMeans; "
        "advgame.audit(KMeans(3), numpy.random.randn(300, 2), values='plausible', effort=30)"
    )
    head("a new process", "first run, s", "warm, s")
    commands = {
        "advgame run slides": [*ADVGAME, "run", "slides"],
        "one EM fit": [sys.executable, "-c", fit.format("EM")],
        "one NearestWorld fit": [sys.executable, "-c", fit.format("NearestWorld")],
        "an audit of KMeans": [sys.executable, "-c", audit],
    }
    for name, command in list(commands.items())[: sized(None, 1)]:  # the first compiles nothing
        with tempfile.TemporaryDirectory() as cache:
            times = [process(command, env=os.environ | {"NUMBA_CACHE_DIR": cache})[0] for _ in range(sized(4, 1))]
        row(name, times[0], min(times[1:] or times))


if __name__ == "__main__":
    main(exact, margins, iterations, wide, whole_fits, threads, large, start_up)
