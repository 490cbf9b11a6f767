"""Which true clusters survive a defender's answer."""

from typing import NamedTuple

import numpy as np

from .arrays import Bools, Floats, Ints, find_rows
from .board import Board
from .move import Corrupted
from .rules import Rules

_EPS = float(np.finfo(float).eps)


class Score(NamedTuple):
    alive: Bools
    strain: Floats  # for each cluster, how close it is to being lost: 0 is a perfect answer, 1 the edge


class Scorer:
    """Scores answers against one board."""

    def __init__(self, board: Board, rules: Rules) -> None:
        self.board, self.rules = board, rules
        if board.histogram:
            return
        low, high = board._box
        span = np.where(high > low, high - low, np.maximum((high - low).max(), 1e-100))
        variances = np.einsum("kjj->kj", board.covariances)
        # All that is forgiven along a direction of zero variance is rounding, whatever the tolerance.
        rounding = 1e-12 * np.where(variances > 0, np.sqrt(variances), span) + 256 * _EPS * np.abs(board.centres)
        rounding = np.maximum(rounding / rules.tolerance, 1e-150)
        unit = np.sqrt(variances + rounding**2)
        shape = board.covariances / unit[:, :, None] / unit[:, None, :]
        shape[:, *np.diag_indices(unit.shape[1])] = 1.0
        values, vectors = np.linalg.eigh(shape)
        self._whiten = vectors / unit[:, :, None] / np.sqrt(np.maximum(values, 1e-13))[:, None, :]

    def _reach(self, listed: Floats) -> Floats:
        """Each cluster's Mahalanobis distance to each listed centre, over the tolerance."""
        with np.errstate(over="ignore", invalid="ignore"):
            steps = np.einsum("krj,kjl->krl", listed[None] - self.board.centres[:, None], self._whiten)
            reach = np.sqrt(np.einsum("krl,krl->kr", steps, steps)) / self.rules.tolerance
        return np.where(np.isnan(reach), np.inf, reach)

    def _owners(self, listed: Floats) -> Ints:
        """For each listed centre, the nearest cluster that it would save, or -1."""
        board = self.board
        if not board.histogram:
            reach = self._reach(listed)
            return np.where(reach.min(axis=0) <= 1, reach.argmin(axis=0), -1)
        items = len(board.counts)
        place = np.rint(listed[:, 0].clip(0, items - 1))
        return np.where(np.abs(listed[:, 0] - place) <= 1e-12 * items, board.labels[place.astype(np.int64)], -1)

    def centres(self, listed: Floats) -> Score:
        """A cluster survives if it is matched, one to one, to a listed centre within the tolerance."""
        k = self.board.clusters
        if self.board.histogram or not len(listed):
            alive = np.zeros(k + 1, dtype=bool)
            if len(listed):
                alive[self._owners(listed)] = True
            return Score(alive[:k], np.where(alive[:k], 0.0, np.inf))
        reach = self._reach(listed)
        return Score(match(reach <= 1, reach.min(axis=1)), reach.min(axis=1))

    def settle_ties(self, listed: Floats, data: Corrupted) -> Floats:
        """If this is a list of the most frequent items, give its tied last places to the rules' side."""
        if not len(listed):
            return listed
        rows = find_rows(data.points, listed)
        if rows.min() < 0:
            return listed
        counts = data.counts[rows]
        last = counts.min()
        contenders = np.flatnonzero(data.counts >= last)
        if len(contenders) == len(rows):
            return listed
        is_tied = data.counts[contenders] == last
        tied, sure = contenders[is_tied], contenders[~is_tied]
        is_listed = np.zeros(len(data.counts), dtype=bool)
        is_listed[rows] = True
        if not is_listed[sure].all() or np.count_nonzero(is_listed) < len(rows):
            return listed
        owners = self._owners(data.points[tied])
        gain = owners >= 0
        if not self.board.flat:  # with spread, several items can stand for one cluster
            gain &= ~np.isin(owners, self._owners(data.points[sure]))
            if self.rules.ties == "defender":
                gain &= np.isin(np.arange(len(tied)), np.unique(owners, return_index=True)[1])
        order = np.argsort(~gain if self.rules.ties == "defender" else gain, kind="stable")
        return data.points[np.concatenate([sure, tied[order[: len(rows) - len(sure)]]])]

    def labels(self, groups: Ints, data: Corrupted, left: Ints) -> tuple[Score, Floats]:
        """Score a clusterer that has no centres, and give the means of the groups that count.

        Only the `list_size` largest groups count. A cluster survives if one of them holds more than half
        of its untouched points, and those are more than half of the group's untouched points.
        """
        board, places = self.board, self.rules.list_size or self.board.clusters
        assert data.place is not None
        inside = groups >= 0
        sizes = np.bincount(groups[inside], data.counts[inside])
        if not sizes.any():
            return self.centres(data.points[:0]), data.points[:0]
        contenders = np.flatnonzero(sizes >= np.sort(sizes[sizes > 0])[-places:][0])
        column = np.full(len(sizes) + 1, len(contenders))
        column[contenders] = np.arange(len(contenders))
        shared = np.zeros((board.clusters + 1, len(contenders) + 1))
        rows = np.flatnonzero(left)
        np.add.at(shared, (board.labels[rows], column[groups[data.place[rows]]]), left[rows])
        rest = np.maximum(shared.sum(axis=1, keepdims=True), shared.sum(axis=0))
        hold = (shared / np.maximum(rest, 1))[:-1, :-1]
        saves = (hold > 0.5).any(axis=0)
        order = np.lexsort((~saves if self.rules.ties == "defender" else saves, -sizes[contenders]))[:places]
        best = hold[:, order].max(axis=1)
        return Score(best > 0.5, 2 * (1 - best)), group_means(data.points, data.counts, groups, contenders[order])


def group_means(points: Floats, counts: Ints, groups: Ints, wanted: Ints) -> Floats:
    means = [np.average(points[groups == g], axis=0, weights=counts[groups == g]) for g in wanted]
    return np.array(means).reshape(len(wanted), points.shape[1])


def match(edges: Bools, strain: Floats) -> Bools:
    """Which clusters (rows) a maximum bipartite matching pairs with a listed centre (columns)."""
    if edges.sum(axis=0).max() <= 1:  # no centre is wanted twice
        return np.asarray(edges.any(axis=1))
    import networkx as nx

    # Whole numbers as nodes, the best-served cluster first, so that every run pairs the same ones.
    order = np.argsort(strain, kind="stable")
    graph: nx.Graph = nx.Graph()
    graph.add_nodes_from(range(len(edges)))
    graph.add_edges_from((int(k), len(edges) + int(r)) for k, r in np.argwhere(edges[order]))
    paired = nx.bipartite.hopcroft_karp_matching(graph, top_nodes=range(len(edges)))
    alive = np.zeros(len(edges), dtype=bool)
    alive[order] = [k in paired for k in range(len(edges))]
    return alive


def l2_error(board: Board, listed: Floats) -> float | None:
    """The L2 distance between the true and the listed centres under their best pairing."""
    if board.histogram or len(listed) < board.clusters or np.abs(listed).max() > 1e150:
        return None
    from scipy.optimize import linear_sum_assignment

    squares = ((board.centres[:, None] - listed[None]) ** 2).sum(axis=2)
    return float(np.sqrt(squares[linear_sum_assignment(squares)].sum()))
