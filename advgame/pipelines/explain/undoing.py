"""The game in reverse: the fewest differences whose undoing brings the earlier clusters back, and what that shows."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.extmath import randomized_svd

from ...game.fresh_seeds import FRESH_SEEDS
from ...game.scoring.members import holds
from ...game.scoring.staying import robust_scale
from ...players.clusterer import Clusterer, as_groups, one_thread
from ...support.arrays import Bools, Floats, Ints
from ...support.seeds import derive
from ..subject import Subject
from ..unread import features_in
from .differences import Differences

_MOST_CHANCE_LOSSES = 2  # of ten refits, as in an audit
_FEW = 0.2  # of the table's rows; a larger set is no few rows
_MANY = 0.3  # of the table's rows; so many differences are a change of the whole table
_SMALLER = 2 / 3  # of the best set so far
_NEIGHBOURS = 10  # show whether a difference stands among others, or among rows that the tables share
_DIMENSIONS = 32  # of a wide space, enough to rank rows
_RANDOM_SETS = 6  # that are tried in place of the set that was found
_MOST_DROPS = 30  # fits that try to make that set smaller
_NONE = np.empty(0, np.int64)


class Verdict(NamedTuple):
    case: str
    alive: Bools
    undone: Ints
    cut_short: str | None = None


class _Stop(Exception):
    """The effort or the time ran out."""


class Undoing:
    """`later` is the fitted clusterer and its labels for the later table. `prepared` readies a table for a fit."""

    def __init__(
        self, subject: Subject, differences: Differences, later: tuple[Any, Any], prepared: Callable[[Any], Any]
    ) -> None:
        assert isinstance(subject.defender, Clusterer)
        self.subject, self.defender, self.differences, self.prepared = subject, subject.defender, differences, prepared
        self.truth, self.clusters = subject.board.labels, subject.board.clusters
        self.later_model, self.later = later[0], as_groups(later[1])
        self.best = np.arange(len(differences))  # undoing them all gives the earlier table
        self._fits_left, self._deadline = math.inf, math.inf

    def verdict(self, fits: int, seconds: float) -> Verdict:
        self._fits_left, self._deadline = fits, time.monotonic() + seconds
        successor = self.differences.successor
        alive = self._alive(self.later[np.maximum(successor - self.differences.earlier, 0)], successor >= 0, _NONE)
        if alive.all():
            return Verdict("unchanged", alive, _NONE)
        try:
            with one_thread():
                if self._is_chance(alive):
                    return Verdict("seed", alive, _NONE)
                return Verdict(self._search(), alive, self.best)
        except (_Stop, KeyboardInterrupt) as stop:
            # No row is blamed on a search that did not end.
            case = "drift" if self._is_many(len(self.best), _FEW) else "fragile"
            return Verdict(case, alive, self.best, str(stop) or "it was interrupted")

    def _is_many(self, rows: int, share: float) -> bool:
        return rows > share * self.differences.earlier

    def _fit(self, rows: Ints, seed: int) -> Ints:
        """A fit that fails calls every row noise."""
        if self._fits_left <= 0 or time.monotonic() > self._deadline:
            raise _Stop("its effort ran out" if self._fits_left <= 0 else "its time ran out")
        self._fits_left -= 1
        with suppress(Exception):
            return as_groups(self.defender.fitted(self.prepared(self.differences.table(rows)), seed)[1])
        return np.full(len(rows), -1)

    def _survive(self, groups: Ints, counted: Bools) -> Bools:
        shape = self.clusters, max(int(groups.max()), 0) + 1
        return np.asarray((holds(self.truth, groups, shape, counted.astype(np.int64)) > 0.5).any(axis=1))

    def _alive(self, groups: Ints, present: Bools, undone: Ints) -> Bools:
        """The members test on the rows that are as they were. A cluster that has none is judged by its edited rows."""
        unedited = self.differences.unedited
        restored = unedited.copy()
        restored[np.setdiff1d(self.differences.old[undone], -1)] = True
        has_unedited, has_restored = (np.isin(range(self.clusters), self.truth[rows]) for rows in (unedited, restored))
        first = np.where(has_unedited, self._survive(groups, unedited), self._survive(groups, present))
        return np.asarray(first & (self._survive(groups, restored) | ~has_restored))

    def _restores(self, undone: Ints, seed: int | None = None) -> bool:
        rows, present = self.differences.undoing(undone)
        groups = np.full(len(present), -1)
        groups[present] = self._fit(rows, self.subject.seed if seed is None else seed)[: np.count_nonzero(present)]
        return bool(self._alive(groups, present, undone).all())

    def _is_chance(self, alive: Bools) -> bool:
        """Whether the later rows keep the clusters in another order or on most seeds, or the earlier rows lose them."""
        if not len(self.differences) or self._restores(_NONE):
            return True
        seeds = [derive(self.subject.seed, "fresh", i) for i in range(FRESH_SEEDS)]
        losses, everyone = np.zeros(self.clusters), np.ones(len(self.truth), bool)
        for seed in seeds:
            order, groups = np.random.default_rng(seed).permutation(len(self.truth)), np.empty_like(self.truth)
            groups[order] = self._fit(order, seed)
            losses += ~self._survive(groups, everyone)
        if (losses > _MOST_CHANCE_LOSSES)[~alive].all():
            return True
        return self.defender.random and sum(self._restores(_NONE, seed) for seed in seeds) > FRESH_SEEDS // 2

    def _search(self) -> str:
        spaces = list(self._spaces())
        rankings = [ranking for space in spaces for ranking in self._rankings(space)]
        for ranking in rankings:
            # A set that is only a little smaller is likelier to hold bystanders, so it is not looked for.
            most = len(self.best) - 1 if len(self.best) == len(self.differences) else int(_SMALLER * len(self.best))
            found = self._shortest(ranking, most)
            self.best = self.best if found is None else found
        self._shrink()
        shared = np.count_nonzero(self.differences.successor >= 0)
        if self._is_many(len(self.best), _FEW) or 2 * shared < self.differences.earlier:
            return "drift"
        related = self._related(spaces[0])
        others = np.flatnonzero(~related)
        # To be blamed, the rows and their like must do it alone, and no unrelated set may do as well.
        if not (len(others) and self._restores(others)) and not self._has_a_rival(others, rankings):
            return "rows"
        return "drift" if self._is_many(len(self.differences), _MANY) else "fragile"

    def _shortest(self, ranking: Ints, most: int) -> Ints | None:
        """The shortest start of the ranking that restores the clusters, by doubling and then bisection."""
        low, high, most = 0, 1, min(most, len(ranking))
        while low < most and not self._restores(ranking[:high]):
            low, high = high, min(2 * high, most)
        if low >= most:
            return None
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if self._restores(ranking[:middle]) else (middle, high)
        return ranking[:high]

    def _shrink(self) -> None:
        """Drop the differences that were not needed, the least suspect first."""
        for dropped in np.array_split(self.best, min(len(self.best), _MOST_DROPS))[::-1]:
            rest = self.best[~np.isin(self.best, dropped)]
            if len(rest) and self._restores(rest):
                self.best = rest

    def _has_a_rival(self, others: Ints, rankings: list[Ints]) -> bool:
        size, rng = len(self.best) + 2, np.random.default_rng(self.subject.seed)
        if any(self._shortest(ranking[np.isin(ranking, others)], size) is not None for ranking in rankings):
            return True
        return len(others) > size and any(self._restores(rng.permutation(others)[:size]) for _ in range(_RANDOM_SETS))

    def _spaces(self) -> Iterator[Floats]:
        """Both tables' rows as the earlier fit sees them and as the later does; or failing both, in robust units."""
        table = self.prepared(self.differences.codec.table())
        seen = [features_in(self.defender, model, table) for model in (self.subject.fitted, self.later_model)]
        points = self.differences.points
        for space in [space for space in seen if space is not None] or [points / robust_scale(points)[1]]:
            space = space if sparse.issparse(space) else np.nan_to_num(space).clip(-1e30, 1e30)
            if space.shape[1] > _DIMENSIONS:
                space = space @ randomized_svd(space, _DIMENSIONS, n_iter=2, random_state=0)[2].T
            yield np.asarray(space.toarray() if sparse.issparse(space) else space, dtype=np.float64)

    def _rankings(self, space: Floats) -> Iterator[Ints]:
        """The most suspect first: by pull toward the later clustering, by crowding, and by remoteness."""
        old, new, n = self.differences.old, self.differences.new, self.differences.earlier
        earlier = _costs(space, space[:n], self.truth)
        pulls = np.append(earlier - _costs(space, space[n:], self.later), 0.0)  # the last is for "no row"
        pull = pulls[new] - pulls[old]
        crowding = np.maximum(_crowding(space, old, np.arange(n)), _crowding(space, new, np.arange(n, len(space))))
        yield np.lexsort((-pull, -np.where(pull > 0, crowding, -1)))
        yield np.argsort(-pull, kind="stable")
        yield np.argsort(-np.append(earlier, 0.0)[new], kind="stable")

    def _related(self, space: Floats) -> Bools:
        """The differences of the same kind that lie near one that was found.

        Near is a typical cluster's radius; or for a far row, half of its distance from the clusters.
        """
        n, places, kinds = self.differences.earlier, space[self.differences.rows], self.differences.kinds
        typical = np.sqrt(np.median(_costs(space[:n], space[:n], self.truth)))
        radii = np.maximum(typical, np.sqrt(_costs(places[self.best], space[:n], self.truth)) / 2)
        distances, nearest = (part[:, 0] for part in NearestNeighbors().fit(places[self.best]).kneighbors(places, 1))
        related = (distances <= radii[nearest]) & np.isin(kinds, kinds[self.best])
        related[self.best] = True
        return np.asarray(related)


def _costs(space: Floats, rows: Floats, labels: Ints) -> Floats:
    """Each row's squared distance to the nearest mean of a clustering."""
    means = [rows[labels == k].mean(axis=0) for k in np.unique(labels[labels >= 0])] or [rows.mean(axis=0)]
    return np.asarray(cdist(space, means, "sqeuclidean").min(axis=1))


def _crowding(space: Floats, rows: Ints, table: Ints) -> Floats:
    """For each of these rows, the share of its neighbours in its own table that are differences too; 0 for -1."""
    crowding = np.zeros(len(rows))
    if (rows >= 0).any():
        index = NearestNeighbors().fit(space[table])
        near = index.kneighbors(space[rows[rows >= 0]], min(_NEIGHBOURS, len(table)), return_distance=False)
        crowding[rows >= 0] = np.isin(table[near], rows).mean(axis=1)
    return crowding
