"""Survival by members: a cluster needs a group that is mostly its own rows, and holds most of them."""

import numpy as np

from ...support.arrays import Floats, Ints
from ..board import Board
from ..move import Corrupted, Move, untouched
from ..protocols import Grouping
from ..rules import Rules, UntouchedRules
from .base import Score
from .staying import Staying


class MemberScorer:
    """Only the `list_size` largest groups count.

    A cluster survives if one of them holds more than half of its untouched points, and those are more than
    half of the group's untouched points.
    """

    def __init__(self, board: Board, rules: Rules) -> None:
        self.board, self.rules = board, rules

    def score(self, answer: Grouping, data: Corrupted) -> Score:
        board, groups = self.board, answer.groups
        sizes = group_sizes(groups, data.counts)
        if not sizes.any():
            return Score(np.zeros(board.clusters, bool), np.full(board.clusters, np.inf), board.points[:0])
        own = groups.take(data.places(), mode="clip")
        hold = self._holds(own, len(sizes), data.move)
        saves = (hold > 0.5).any(axis=0)
        loses_ties = ~saves if self.rules.ties == "defender" else saves
        places = min(self.rules.list_size or board.clusters, np.count_nonzero(sizes))
        return self._scored(hold, np.lexsort((loses_ties, -sizes))[:places], groups, own, data)

    def survival(self, groups: Ints, data: Corrupted) -> Score:
        """The score if every group counts, without their means."""
        own = groups.take(data.places(), mode="clip")
        best = self._holds(own, int(groups.max()) + 1, data.move).max(axis=1, initial=0.0)
        return Score(best > 0.5, 2 * (1 - best), self.board.points[:0])

    def counted(self, move: Move) -> Ints:
        """The points on each row that count as members."""
        return untouched(self.board, move)

    def _holds(self, own: Ints, groups: int, move: Move) -> Floats:
        return holds(self.board.labels, own, (self.board.clusters, groups), untouched(self.board, move))

    def _scored(self, hold: Floats, listed: Ints, groups: Ints, own: Ints, data: Corrupted) -> Score:
        best = hold[:, listed].max(axis=1)
        return Score(best > 0.5, 2 * (1 - best), group_means(data.points, data.counts, groups, listed))


class TableScorer(MemberScorer):
    """In an audit every group counts, and a cluster may also survive with the changed rows that stayed in it."""

    def __init__(self, board: Board, rules: Rules) -> None:
        super().__init__(board, rules)
        self._staying = None if isinstance(rules, UntouchedRules) else Staying(board)

    def counted(self, move: Move) -> Ints:
        counts = untouched(self.board, move)
        if self._staying:
            counts[self._staying.rows(move)] = 1
        return counts

    def _holds(self, own: Ints, groups: int, move: Move) -> Floats:
        hold = super()._holds(own, groups, move)
        if (hold > 0.5).any(axis=1).all():
            return hold
        return np.maximum(hold, holds(self.board.labels, own, hold.shape, self.counted(move)))

    def _scored(self, hold: Floats, listed: Ints, groups: Ints, own: Ints, data: Corrupted) -> Score:
        best = hold.max(axis=1)
        small = own.astype(np.min_scalar_type(-hold.shape[1]))  # a search keeps many rounds
        return Score(best > 0.5, 2 * (1 - best), self._means(groups, own, data, listed), small)

    def _means(self, groups: Ints, own: Ints, data: Corrupted, listed: Ints) -> Floats:
        """Of a table's groups, from its clean rows and its new ones apart, so that the whole is not copied."""
        board, move, number = self.board, data.move, int(groups.max()) + 1
        if not data.in_order:
            return group_means(data.points, data.counts, groups, listed)
        sums = group_sums(board.points, untouched(board, move), own, number)
        if move.points is not None and move.cost:
            landed = groups[len(own) :] if move.rows is None else own[move.rows[move.counts > 0]]
            sums += group_sums(np.repeat(move.points, move.counts, axis=0), np.ones_like(landed), landed, number)
        return np.asarray(sums[listed] / group_sizes(groups, data.counts)[listed, None])


def holds(clusters: Ints, groups: Ints, shape: tuple[int, ...], counts: Ints | None = None) -> Floats:
    """For each cluster and group, the points in both, as a share of the larger of the two. Over half keeps it."""
    shared = overlaps(clusters, groups, (shape[0], shape[1]), counts)
    larger = np.maximum(shared.sum(axis=1, keepdims=True), shared.sum(axis=0))
    return np.asarray((shared / np.maximum(larger, 1))[1:, 1:])


def overlaps(first: Ints, second: Ints, shape: tuple[int, int], counts: Ints | None = None) -> Floats:
    """The points that two labellings give to each pair of groups. Row 0 and column 0 are for the label -1."""
    rows, columns = shape[0] + 1, shape[1] + 1
    cells = np.bincount(first * columns + second + (columns + 1), counts, rows * columns)
    return cells.reshape(rows, columns).astype(np.float64)


def group_sizes(groups: Ints, counts: Ints) -> Floats:
    """The points in each group, with noise left out."""
    return np.bincount(groups + 1, counts)[1:].astype(np.float64)


def group_sums(points: Floats, counts: Ints, groups: Ints, number: int) -> Floats:
    from scipy import sparse

    entries = counts.astype(np.float64), groups + 1, np.arange(len(points) + 1)
    return np.asarray(sparse.csc_array(entries, (number + 1, len(points))) @ points)[1:]


def group_means(points: Floats, counts: Ints, groups: Ints, wanted: Ints) -> Floats:
    """The mean of each wanted group."""
    sums = group_sums(points, counts, groups, int(groups.max()) + 1)
    return np.asarray(sums[wanted] / group_sizes(groups, counts)[wanted, None])
