"""The audit on real tables, beside a plain attack that uses none of our code; and TCLUST beside R's."""

from typing import Any

from measure import head, main, on_two_cores, row, sized  # isort: split

import numpy as np
from numpy.typing import NDArray
from r_peers import ask, has_r
from real import ALSO_SEEN, TUNING, table
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import advgame
from advgame.strategies import TCLUST

TEN = [*TUNING, *ALSO_SEEN][: sized(10, 1)]


def loses_a_cluster(before: NDArray, after: NDArray) -> bool:
    """A cluster survives in a group that holds most of its rows, and is mostly its rows."""

    def survives(cluster: NDArray, group: NDArray) -> bool:
        return 2 * (cluster & group).sum() > max(cluster.sum(), group.sum())

    return not all(any(survives(before == k, after == g) for g in set(after)) for k in set(before))


def baseline(clusterer: Any, X: NDArray) -> int:
    """Copies of each of the 15 rows farthest from their own cluster's centre, after scaling, by bisection."""
    before, scaled = clone(clusterer).fit_predict(X), StandardScaler().fit_transform(X)
    centres = {k: scaled[before == k].mean(axis=0) for k in set(before)}
    distances = np.linalg.norm(scaled - [centres[k] for k in before], axis=1)

    def wins(index: int, copies: int) -> bool:
        return loses_a_cluster(before, clone(clusterer).fit_predict(np.vstack([X, *[X[index]] * copies]))[: len(X)])

    best = len(X)
    for index in np.argsort(-distances)[: sized(15, 1)]:
        low, high = 0, best
        if wins(index, high):
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (low, middle) if wins(index, middle) else (middle, high)
            best = high
    return best


def _copies(name: str, cls: type) -> tuple:
    X, labels = table(name)
    clusterer = make_pipeline(StandardScaler(), cls(len(set(labels)), random_state=0))
    found = advgame.audit(clusterer, X, threat="add", values="copies", effort=sized(1000, 20))
    own = found.lucky.budget if found.lucky else found.budget
    return name, cls.__name__, baseline(clusterer, X), own, found.budget


def copies() -> None:
    head("table", "clusterer", "baseline, on its own seed", "auto, on its own seed", "auto's headline")
    for cells in on_two_cores(_copies, [(name, cls) for name in TEN for cls in (KMeans, GaussianMixture)]):
        row(*cells)


def tclust() -> None:
    """Run it from the repository's root. Both trim 5% and bound the eigenvalue ratio by R's default of 12."""
    head("table", "our objective", "R's", "ours − R's")
    for name in TEN:
        X, labels = table(name)
        X, k = StandardScaler().fit_transform(X), len(set(labels))
        ours = TCLUST(k, eta=0.05, eigenvalue_ratio=12, standardize=False, random_state=0).fit(X).objective_
        theirs = ask("time_tclust", X, k, 0.05)[1] if has_r() else np.nan
        row(name, f"{ours:.1f}", f"{theirs:.1f}", f"{ours - theirs:+.1f}")


if __name__ == "__main__":
    main(copies, tclust)
