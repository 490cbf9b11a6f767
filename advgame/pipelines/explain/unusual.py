"""Where the differences lie among the earlier rows, and which of them are unusual."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.stats import binom, hypergeom, ks_2samp
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.utils.extmath import randomized_svd

from ...game.scoring.staying import robust_scale
from ...support.arrays import Bools, Floats, Ints
from ..subject import Subject
from .differences import Differences
from .document import Oddity

_ABSURD, _FAR = 3, 2  # times the distance of the farthest earlier row; an honest newcomer seldom passes 1.5
_FRINGE = 99  # the percentile of the earlier distances beyond which rows are unusual, if they are too many
_CHANCE = 0.003  # that honest rows look so unusual; they must then still be enough and needed
_NEIGHBOURS = 40  # tell a crowd even where half of all rows are differences
_LOOSE = 2.5  # times the usual gap between a crowd's rows; a row that is farther off only stands beside the crowd
_VOTERS, _MOST_VOTERS = 5, 20_000  # earlier rows that place a new row in a cluster, and those that they are taken from
_DIMENSIONS = 32  # of a wide space, enough to tell near from far
_MOST_CATEGORIES = 32  # of a column that gets an axis for each


class EarlierClusters:
    """`space` has a point for each row of both tables, and `distances` are from the nearest earlier cluster's mean."""

    def __init__(self, subject: Subject, differences: Differences) -> None:
        self.differences, self.truth, n = differences, subject.board.labels, differences.earlier
        self.space = _space(subject, differences)
        self.distances = _to_nearest_mean(self.space, self.space[:n], self.truth)
        self.reach = self.distances[:n].max()
        old, new = differences.old, differences.new
        steps = np.where((old >= 0) & (new >= 0), np.linalg.norm(self.space[new] - self.space[old], axis=1), 0)
        # A row that was edited a little is where it always was, however far out that is.
        self._arrives = (new >= 0) & differences.is_fitted[new] & ((old < 0) | (steps > np.median(self.distances[:n])))
        self._remoteness = np.where(self._arrives, np.maximum(self.distances[new], steps / 2), 0)

    @property
    def absurd(self) -> Bools:
        return np.asarray(self._remoteness > _ABSURD * self.reach)

    @property
    def crowd(self) -> Bools:
        return self._crowds[0]

    def resembled(self, rows: Ints) -> Ints:
        """The cluster of the earlier rows that are nearest to each of these."""
        voters = np.random.default_rng(0).permutation(len(self.truth))[:_MOST_VOTERS]
        votes = KNeighborsClassifier(min(_VOTERS, len(voters)), weights="distance")
        return np.asarray(votes.fit(self.space[voters], self.truth[voters]).predict(self.space[rows]))

    def unusual_sets(self) -> Iterator[tuple[Oddity, Bools]]:
        """Each holds all the differences that are unusual in one way. The most unusual come first."""
        differences, (crowd, wider_crowd) = self.differences, self._crowds
        for far in (self.absurd, self._remoteness > _FAR * self.reach):
            yield "far", far | crowd if (far & crowd).any() else far
        yield "crowded", crowd
        yield "crowded", wider_crowd | self.absurd
        earlier, arrivals = self.distances[: differences.earlier], np.count_nonzero(self._arrives)
        for limit in (self.reach, np.percentile(earlier, _FRINGE)):
            far = self._remoteness > limit
            beyond = np.count_nonzero(far) + np.count_nonzero(earlier > limit)
            if hypergeom.sf(np.count_nonzero(far) - 1, len(earlier) + arrivals, arrivals, beyond) < _CHANCE:
                yield "far", far
        yield "crowded", self._crowded(differences.leaves, differences.old, differences.later_rows)[0]

    @cached_property
    def _crowds(self) -> tuple[Bools, Bools]:
        return self._crowded(self._arrives, self.differences.new, np.arange(self.differences.earlier))

    def _crowded(self, chosen: Bools, rows: Ints, others: Ints) -> tuple[Bools, Bools]:
        """The chosen differences with more of their like around them than chance allows: the close ones, and all."""
        close, crowded, places = np.zeros_like(chosen), np.zeros_like(chosen), self.space[rows[chosen]]
        if len(places) < 3:
            return close, crowded
        # The order is random, since it breaks the ties among equal rows.
        order = np.random.default_rng(0).permutation(len(places) + len(others))
        pool, most = np.vstack([places, self.space[others]])[order], min(_NEIGHBOURS, len(order) - 1)
        near = NearestNeighbors().fit(pool).kneighbors(places, most + 1, return_distance=False)[:, 1:]
        alike, looked_at = (order[near] < len(places)).cumsum(axis=1), np.arange(1, most + 1)
        tails = binom.sf(np.arange(most + 1)[:, None] - 1, looked_at, len(places) / len(pool))
        crowded[chosen] = tails[alike, looked_at - 1].min(axis=1) < _CHANCE / len(places)
        if crowded.any():
            members = self.space[rows[crowded]]
            gaps = NearestNeighbors().fit(members).kneighbors(members, min(_VOTERS, len(members)))[0][:, -1]
            close[crowded] = gaps <= _LOOSE * np.median(gaps)
        return close, crowded

    def tables_differ(self) -> bool:
        """Whether the two tables are no samples of one population, along some axis."""
        n, is_fitted = self.differences.earlier, self.differences.is_fitted
        chances = ks_2samp(self.space[:n], self.space[n:][is_fitted[n:]], method="asymp").pvalue
        return bool(chances.min() < _CHANCE / len(chances))

    def by_pull(self, later: Ints) -> Ints:
        """The differences, first those that most favour the later clusters over the earlier ones."""
        costs = _to_nearest_mean(self.space, self.space[self.differences.earlier :], later) ** 2
        pulls = np.append(self.distances**2 - costs, 0.0)  # the last is for "no row"
        return np.argsort(pulls[self.differences.old] - pulls[self.differences.new], kind="stable")


def _space(subject: Subject, differences: Differences) -> Floats:
    """The rows as the earlier fit's last step sees them; or in robust units, if its steps refuse some."""
    rows = np.flatnonzero(differences.is_fitted)
    features = subject.features(differences.table(rows))
    if features is None:
        features = _in_robust_units(differences)[rows]
    features = features if sparse.issparse(features) else np.nan_to_num(features.astype(float)).clip(-1e30, 1e30)
    if features.shape[1] > _DIMENSIONS:
        features = features @ randomized_svd(features, _DIMENSIONS, n_iter=2, random_state=0)[2].T
    space = np.zeros((len(differences.points), features.shape[1]))
    space[rows] = features.toarray() if sparse.issparse(features) else features
    return space


def _in_robust_units(differences: Differences) -> Floats:
    points, axes = differences.points, [np.zeros(len(differences.points))]
    middle, scale = robust_scale(points[: differences.earlier])
    for j, column in enumerate(differences.codec.columns):
        if column.levels is None:
            axes.append((points[:, j] - middle[j]) / scale[j])
        elif len(column.levels) <= _MOST_CATEGORIES:
            axes += [points[:, j] == code for code in range(len(column.levels))]
    return np.column_stack(axes)


def _to_nearest_mean(space: Floats, rows: Floats, labels: Ints) -> Floats:
    means = [rows[labels == k].mean(axis=0) for k in np.unique(labels[labels >= 0])] or [rows.mean(axis=0)]
    return np.asarray(cdist(space, means).min(axis=1))
