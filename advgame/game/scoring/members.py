"""Survival by members: a cluster needs a group that is mostly its own rows, and holds most of them."""

import numpy as np

from ...support.arrays import Floats, Ints
from ..board import Board
from ..move import Corrupted, untouched
from ..protocols import Grouping
from ..rules import Rules
from .base import Score


class MemberScorer:
    """Only the `list_size` largest groups count, unless `every_group` does.

    A cluster survives if one of them holds more than half of its untouched points, and those are more than
    half of the group's untouched points.
    """

    def __init__(self, board: Board, rules: Rules, every_group: bool = False) -> None:
        self.board, self.rules, self.every_group = board, rules, every_group

    def score(self, answer: Grouping, data: Corrupted) -> Score:
        board, groups, places = self.board, answer.groups, self.rules.list_size or self.board.clusters
        sizes = group_sizes(groups, data.counts)
        if not sizes.any():
            return Score(np.zeros(board.clusters, bool), np.full(board.clusters, np.inf), data.points[:0])
        hold = self._hold(groups, len(sizes), data)
        saves = (hold > 0.5).any(axis=0)
        loses_ties = ~saves if self.rules.ties == "defender" else saves
        listed = np.lexsort((loses_ties, -sizes))[: min(places, np.count_nonzero(sizes))]
        best = (hold if self.every_group else hold[:, listed]).max(axis=1)
        return Score(best > 0.5, 2 * (1 - best), group_means(data.points, data.counts, groups, listed))

    def _hold(self, groups: Ints, number: int, data: Corrupted) -> Floats:
        """For each cluster and group, the untouched points in both, as a share of the larger of the two."""
        board, own = self.board, groups.take(data.places(), mode="clip")
        shared = overlaps(board.labels, own, (board.clusters, number), untouched(board, data.move))
        larger = np.maximum(shared.sum(axis=1, keepdims=True), shared.sum(axis=0))
        return (shared / np.maximum(larger, 1))[1:, 1:]


def overlaps(first: Ints, second: Ints, shape: tuple[int, int], counts: Ints | None = None) -> Floats:
    """The points that two labellings give to each pair of groups. Row 0 and column 0 are for the label -1."""
    rows, columns = shape[0] + 1, shape[1] + 1
    cells = np.bincount(first * columns + second + (columns + 1), counts, rows * columns)
    return cells.reshape(rows, columns).astype(np.float64)


def group_sizes(groups: Ints, counts: Ints) -> Floats:
    """The points in each group, with noise left out."""
    return np.bincount(groups + 1, counts)[1:].astype(np.float64)


def group_means(points: Floats, counts: Ints, groups: Ints, wanted: Ints) -> Floats:
    """The mean of each wanted group."""
    from scipy import sparse

    shape = (int(groups.max()) + 2, len(points))
    members = sparse.csc_array((counts.astype(np.float64), groups + 1, np.arange(len(points) + 1)), shape)
    return np.asarray((members @ points)[wanted + 1] / group_sizes(groups, counts)[wanted, None])
