"""What an attack needs to know of a board. Every length comes from the board, so no attack has units."""

from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from advgame import Board, Game, Move
from advgame.toolkit import Floats, Ints, apportion, batches, even, fill

MOST_ENTRIES = 4096  # a larger move lands several points on each destination
_WIDE = 64  # columns
_MANY_CODES = 32  # with more, a column is no set of categories
_KNOWN: WeakKeyDictionary[Board, "Geometry"] = WeakKeyDictionary()


class Geometry:
    """The clusters' shapes and neighbours, worked out once for each board."""

    def __init__(self, board: Board) -> None:
        self.points, self.counts, self.centres, self.sizes = (board.points, board.counts, board.centres, board.sizes)
        self.low, self.high = board.box
        self.d = board.points.shape[1]
        extent = self.high - self.low
        self.span = np.where(extent > 0, extent, extent.max() or np.abs(self.high).max() or 1.0)
        self.members = board.members
        columns = board.codec.columns if board.codec else ()  # those of a user's table; a board of points has none
        self.is_table = bool(columns)
        # A wide table gets shapes along its columns, since full ones would take more memory than the table.
        self._covariances = None if self.is_table and self.d > _WIDE else board.covariances
        self.measurements = np.array([j for j, c in enumerate(columns) if c.levels is None and not c.ignored], np.int64)
        # Columns of codes for documents, lists or sparse rows, in which near codes are not near values.
        self.opaque = np.zeros(self.d, bool)
        self.opaque[: len(columns)] = [c.levels is not None and len(c.levels) > _MANY_CODES for c in columns]
        self.is_opaque = any(opaque and not column.ignored for opaque, column in zip(self.opaque, columns))
        self.labels = board.labels
        self._ranked: dict[tuple[int, str], Ints] = {}
        self._roots: dict[int, tuple[Floats, Floats]] = {}
        self._neighbours: dict[int, Ints] = {}

    @staticmethod
    def of(board: Board) -> "Geometry":
        if board not in _KNOWN:
            _KNOWN[board] = Geometry(board)
        return _KNOWN[board]

    def root(self, k: int) -> tuple[Floats, Floats]:
        """R and its inverse, where z @ R has cluster k's shape, thinnest axis first. No axis is empty."""
        if k not in self._roots and self._covariances is None:
            from scipy.sparse import diags_array

            sigmas = np.maximum(self.points[self.members[k][:MOST_ENTRIES]].std(axis=0), 1e-7 * self.span)
            self._roots[k] = diags_array(sigmas), diags_array(1 / sigmas)
        elif k not in self._roots and self._covariances is not None:
            values, vectors = np.linalg.eigh(self._covariances[k] / np.outer(self.span, self.span))
            vectors = _signed(vectors)
            sigmas = np.sqrt(np.where(values > 1e-14 * values[-1], values, max(values[-1], 0) or 1e-4))
            root = sigmas[:, None] * vectors.T * self.span
            self._roots[k] = root, vectors / sigmas / self.span[:, None]
        return self._roots[k]

    def neighbours(self, k: int) -> Ints:
        """The other clusters, nearest first."""
        if k not in self._neighbours:
            lengths = np.linalg.norm((self.centres - self.centres[k]) @ self.root(k)[1], axis=1)
            order = np.argsort(lengths.astype(np.float32), kind="stable")
            self._neighbours[k] = order[order != k]
        return self._neighbours[k]

    def blind_spot(self, k: int) -> Floats:
        """The direction, in cluster k's whitened coordinates, in which the pooled shape is widest.

        A point that lies that way looks ordinary to a defender that shares shapes, and yet is far from the cluster.
        """
        whiten = self.root(k)[1]
        if self._covariances is None:
            return np.eye(1, self.d, int((self.sigmas @ whiten).argmax()))[0]
        pooled = np.average(self._covariances, axis=0, weights=self.sizes)
        return _signed(np.linalg.eigh(whiten.T @ pooled @ whiten)[1])[:, -1]

    def outward(self, k: int) -> Floats:
        """A direction from cluster k, away from the others."""
        away = self.centres[k] - self.centres.mean(axis=0)
        return away if np.abs(away / self.span).max() > 1e-6 else self.span

    @cached_property
    def by_size(self) -> Ints:
        return np.argsort(self.sizes, kind="stable")

    @cached_property
    def sigmas(self) -> Floats:
        """Each column's standard deviation, as a scaler would find it."""
        sigmas = np.concatenate([self.points[:, block].std(axis=0) for block in self._blocks])
        return np.where(sigmas > 0, sigmas, self.span)

    @property
    def _blocks(self) -> list[slice]:
        return [slice(None)] if self._covariances is not None else batches(*self.points.T.shape)

    def nearest_centre(self, point: Floats) -> Floats:
        return self.centres[np.linalg.norm((self.centres - point) / self.sigmas, axis=1).argmin()]

    def remoteness(self, columns: Any = slice(None)) -> Floats:
        """Each row's squared distance from its own cluster's centre, after scaling. Background has the mean of all."""
        centres, squares = np.vstack([self.centres, self.centres.mean(axis=0)]), np.empty(len(self.points))
        for rows in batches(*self.points.shape):
            offsets = ((centres[self.labels[rows]] - self.points[rows]) / self.sigmas)[:, columns]
            squares[rows] = np.einsum("ij,ij->i", offsets, offsets)
        return squares

    def rank_by(self, remoteness: Floats) -> None:
        """Rank the rows by this measure in place of their columns."""
        vars(self)["by_remoteness"] = np.argsort(-remoteness.astype(np.float32), kind="stable")
        self._ranked.clear()

    @cached_property
    def by_remoteness(self) -> Ints:
        """The rows that hold points, the farthest from its own centre first."""
        order = np.argsort(-self.remoteness().astype(np.float32), kind="stable")
        return order[self.counts[order] > 0]

    def ranked(self, k: int, take: str) -> Ints:
        """All rows: cluster k's, from its "core", its "rim" or at "random", and the others. "elsewhere" swaps them."""
        if (k, take) not in self._ranked:
            order = self.by_remoteness if take == "rim" else self.by_remoteness[::-1]
            if take in ("random", "elsewhere"):
                order = np.random.default_rng(k).permutation(order)
            own = self.labels[order] == k
            first = ~own if take == "elsewhere" else own
            self._ranked[k, take] = np.concatenate([order[first], order[~first]])
        return self._ranked[k, take]

    def take(self, rows: Ints, amount: int, left: Ints | None = None) -> tuple[Ints, Ints]:
        """Entries (row, count) that take `amount` points from these rows, in order, out of what is `left`."""
        rows = rows[:amount] if left is None else rows  # each holds a point at least
        counts = fill(amount, (self.counts if left is None else left)[rows])
        rows, counts = rows[counts > 0], counts[counts > 0]
        if len(rows) < counts.sum() <= MOST_ENTRIES:
            return np.repeat(rows, counts), np.ones(counts.sum(), np.int64)
        return rows, counts

    def anywhere(self, amount: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """Entries that take `amount` points at random. A larger amount takes the same ones and more."""
        total = int(self.counts.sum())
        if total <= max(len(self.counts), 100_000):
            rows = np.repeat(np.arange(len(self.counts)), self.counts)
            rows = rng.permutation(rows)[:amount]
            return rows, np.ones(len(rows), np.int64)
        counts = apportion(min(amount, total), self.counts)
        pieces = np.maximum(np.minimum(counts, MOST_ENTRIES * (counts / max(amount, 1))), counts > 0).astype(np.int64)
        rows = np.repeat(np.arange(len(counts)), pieces)
        rank = np.arange(len(rows)) - np.repeat(np.cumsum(pieces) - pieces, pieces)
        return rows, counts[rows] // pieces[rows] + (rank < counts[rows] % pieces[rows])


def _signed(axes: Floats) -> Floats:
    """An axis's sign is arbitrary, and must not depend on rounding."""
    return np.asarray(axes * np.sign(np.sqrt(np.arange(2, len(axes) + 2)) @ axes + 1e-300))


def new_entries(amount: int) -> Ints:
    """The counts of the entries that add `amount` points."""
    return even(amount, max(min(amount, MOST_ENTRIES), 1))


def legal(game: Game, rows: Ints, points: Floats, counts: Ints) -> Move:
    """The parts of a move that the threat uses, inside the rules' bounds."""
    threat = game.rules.threat
    return game.confine(Move(None if threat == "add" else rows, None if threat == "remove" else points, counts))


def at_random(game: Game, budget: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Entries for an attack that does not care which points it takes."""
    if game.rules.threat != "add":
        return Geometry.of(game.board).anywhere(budget, rng)
    counts = new_entries(budget)
    return np.zeros_like(counts), counts


def nearest_of(points: Floats, spots: Floats) -> tuple[Ints, Floats]:
    """For each point, the nearest spot and its squared distance. Points are taken in batches, to spare memory."""
    spots, points = spots - spots[0], points - spots[0]
    lengths, nearest = np.einsum("ij,ij->i", spots, spots), np.empty(len(points), np.int64)
    for start in range(0, len(points), MOST_ENTRIES):
        batch = slice(start, start + MOST_ENTRIES)
        nearest[batch] = (lengths - 2 * points[batch] @ spots.T).argmin(axis=1)
    points -= spots[nearest]
    return nearest, np.einsum("ij,ij->i", points, points)
