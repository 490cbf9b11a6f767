"""Survival by members: a cluster needs a group that is mostly its own rows, and holds most of them."""

import numpy as np

from ...support.arrays import Floats, Ints
from ..board import Board
from ..move import Corrupted, untouched
from ..protocols import Grouping
from ..rules import Rules
from .base import Score


class MemberScorer:
    """Only the `list_size` largest groups count.

    A cluster survives if one of them holds more than half of its untouched points, and those are more than
    half of the group's untouched points.
    """

    def __init__(self, board: Board, rules: Rules) -> None:
        self.board, self.rules = board, rules

    def score(self, answer: Grouping, data: Corrupted) -> Score:
        board, groups, places = self.board, answer.groups, self.rules.list_size or self.board.clusters
        sizes = group_sizes(groups, data.counts)
        if not sizes.any():
            return Score(np.zeros(board.clusters, bool), np.full(board.clusters, np.inf), data.points[:0])
        contenders = np.flatnonzero(sizes >= np.sort(sizes[sizes > 0])[-places:][0])
        hold = self._hold(groups, contenders, len(sizes), data)
        saves = (hold > 0.5).any(axis=0)
        loses_ties = ~saves if self.rules.ties == "defender" else saves
        listed = np.lexsort((loses_ties, -sizes[contenders]))[:places]
        best = hold[:, listed].max(axis=1)
        return Score(best > 0.5, 2 * (1 - best), group_means(data.points, data.counts, groups, contenders[listed]))

    def _hold(self, groups: Ints, contenders: Ints, number: int, data: Corrupted) -> Floats:
        """For each cluster and contender, the untouched points in both, as a share of the larger of the two."""
        board, left = self.board, untouched(self.board, data.move)
        column = np.full(number + 1, len(contenders))  # the last column takes noise and every other group
        column[contenders] = np.arange(len(contenders))
        shared = np.zeros((board.clusters + 1, len(contenders) + 1))
        rows = np.flatnonzero(left)
        np.add.at(shared, (board.labels[rows], column[groups[data.places()[rows]]]), left[rows])
        larger = np.maximum(shared.sum(axis=1, keepdims=True), shared.sum(axis=0))
        return (shared / np.maximum(larger, 1))[:-1, :-1]


def group_sizes(groups: Ints, counts: Ints) -> Floats:
    """The points in each group, with noise left out."""
    return np.bincount(groups + 1, counts)[1:].astype(np.float64)


def group_means(points: Floats, counts: Ints, groups: Ints, wanted: Ints) -> Floats:
    means = [np.average(points[groups == g], axis=0, weights=counts[groups == g]) for g in wanted]
    return np.array(means).reshape(len(wanted), points.shape[1])
