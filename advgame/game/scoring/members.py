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
    """Only the `list_size` largest groups count, unless `every_group` does.

    A cluster survives if one of them holds more than half of its untouched points, and those are more than
    half of the group's untouched points. In an audit it also survives if that is true once the changed rows that
    stayed are counted with the untouched ones.
    """

    def __init__(self, board: Board, rules: Rules, every_group: bool = False) -> None:
        self.board, self.rules, self.every_group = board, rules, every_group
        self._staying = Staying(board) if board.codec and not isinstance(rules, UntouchedRules) else None

    def score(self, answer: Grouping, data: Corrupted) -> Score:
        board, groups, places = self.board, answer.groups, self.rules.list_size or self.board.clusters
        sizes = group_sizes(groups, data.counts)
        if not sizes.any():
            return Score(np.zeros(board.clusters, bool), np.full(board.clusters, np.inf), board.points[:0])
        own = groups.take(data.places(), mode="clip")
        hold = holds(board.labels, own, (board.clusters, len(sizes)), untouched(board, data.move))
        if self._staying and not (hold > 0.5).any(axis=1).all():
            hold = np.maximum(hold, holds(board.labels, own, hold.shape, self.counted(data.move)))
        saves = (hold > 0.5).any(axis=0)
        loses_ties = ~saves if self.rules.ties == "defender" else saves
        listed = np.lexsort((loses_ties, -sizes))[: min(places, np.count_nonzero(sizes))]
        best = (hold if self.every_group else hold[:, listed]).max(axis=1)
        if board.codec is None:
            return Score(best > 0.5, 2 * (1 - best), group_means(data.points, data.counts, groups, listed))
        small = own.astype(np.min_scalar_type(-len(sizes)))  # a search keeps many rounds
        return Score(best > 0.5, 2 * (1 - best), self._means(groups, own, data, listed), small)

    def counted(self, move: Move) -> Ints:
        """The points on each row that count as members: the untouched, and in an audit those that stayed."""
        counts = untouched(self.board, move)
        if self._staying:
            counts[self._staying.rows(move)] = 1
        return counts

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
