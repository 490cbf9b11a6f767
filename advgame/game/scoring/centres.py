"""Survival by centres: a cluster needs a listed centre of its own, within the tolerance."""

import numpy as np

from ...support.arrays import Bools, Floats, Ints, find_rows
from ..board import Board, listed_items
from ..goal import Goal, Listing, Target
from ..move import Corrupted
from ..rules import Rules
from .base import Score
from .spread import whiteners


class CentreScorer:
    """`by_count` says that the list is one of the most frequent items, so that the tie rule applies."""

    def __init__(self, board: Board, rules: Rules, by_count: bool = False, goal: Goal | None = None) -> None:
        self.board, self.rules, self.by_count, self.goal = board, rules, by_count, goal
        if not board.histogram:
            self._whiten = whiteners(board, rules)

    def score(self, answer: Floats, data: Corrupted) -> Score:
        return self.as_listed(self._settle_ties(answer, data) if self.by_count else answer)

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
        items = listed_items(board, listed)
        return np.where(items >= 0, board.labels[items], -1)

    def as_listed(self, listed: Floats) -> Score:
        """A cluster survives if it is matched, one to one, to a listed centre within the tolerance."""
        k = self.board.clusters
        if self.board.histogram or not len(listed):
            alive = np.zeros(k + 1, dtype=bool)
            if len(listed):
                alive[self._owners(listed)] = True
            return Score(alive[:k], np.where(alive[:k], 0.0, np.inf), listed)
        reach = self._reach(listed)
        strain = reach.min(axis=1)
        return Score(match(reach <= 1, strain), strain, listed)

    def _foils(self, tied: Floats, owners: Ints, gain: Bools) -> Bools:
        """Which of the tied items the adversary would rather not see listed."""
        if isinstance(self.goal, Target):
            return owners == self.goal.cluster
        if isinstance(self.goal, Listing):
            return (listed_items(self.board, tied) == self.goal.item) != self.goal.listed
        return gain

    def _settle_ties(self, listed: Floats, data: Corrupted) -> Floats:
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
        # Apart from a named goal, ties leave the true clusters on the list, so that only it is in question.
        foils = self._foils(data.points[tied], owners, gain)
        order = np.lexsort((~gain, ~foils if self.rules.ties == "defender" else foils))
        return data.points[np.concatenate([sure, tied[order[: len(rows) - len(sure)]]])]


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
