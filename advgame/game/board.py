"""The board: the clean data and the truth about it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from ..support import limits
from ..support.arrays import Floats, Ints, as_counts, as_points, find_rows, frozen, merge_rows
from ..support.errors import InputError, unknown, whole
from ..support.seeds import digest
from ..support.selection import largest

if TYPE_CHECKING:
    from ..frames.codec import Codec, Column

T = TypeVar("T")
_ROUNDING = 1e-12  # of the line's length: what a few thousand additions can lose
_WIDE = 64  # columns
_FARTHEST = 1e100  # squares of coordinates must stay finite
_NARROWEST = 1e-100  # and squares of their differences must not vanish


class Merged(NamedTuple):
    """A board's rows, sorted and distinct. `place` gives each row's position among them, unless that is its own."""

    points: Floats
    counts: Ints
    place: Ints | None


@dataclass(frozen=True, eq=False, repr=False)
class Board:
    """Rows with whole-number counts, and K true clusters. Build one with `from_counts` or `from_points`.

    A histogram's items stand at 0, 1, 2, ... on a line, and its covariances are zero. All arrays are read-only.

    Attributes
    ----------
    points, counts : ndarray
        Each row's coordinates, and the number of points on it.
    labels : ndarray
        Each row's cluster, or -1 for background and runners-up.
    centres, covariances : ndarray
        The truth about each cluster.
    histogram : bool
        Whether the rows are items.
    names : sequence of str or None
        The names of a histogram's items, or else of the clusters.
    columns : sequence of str or None
    row_numbers : ndarray or None
        Each row's number in the user's file.
    codec : object or None
        In an audit, what turns the points back into the user's table.

    Examples
    --------
    >>> advgame.Board.from_counts([50, 30, 20, 12], clusters=3)
    Board(112 points, 1 dimensions, 3 clusters)
    """

    points: Floats
    counts: Ints
    labels: Ints
    centres: Floats
    covariances: Floats
    histogram: bool = False
    names: Sequence[str] | None = None  # of a histogram's items, or else of the clusters
    columns: Sequence[str] | None = None
    row_numbers: Ints | None = None  # in the user's file
    codec: "Codec | None" = None

    def __post_init__(self) -> None:
        for array in _arrays(self):
            frozen(array)
        if not self.histogram:
            require_clusters(self.clusters, 1 if isinstance(self, WideBoard) else self.points.shape[1])
            if max(self.points.max(), -self.points.min(), np.abs(self.centres).max()) > _FARTHEST:
                raise InputError(f"a coordinate is past the limit of {_FARTHEST:g}; change its unit")
            if self.flat and self.codec is None and len(np.unique(self.centres, axis=0)) < self.clusters:
                raise InputError("two clusters have no spread and the same centre; merge them or add a column")

    def __repr__(self) -> str:
        return f"Board({self.total:,} points, {self.points.shape[1]} dimensions, {self.clusters} clusters)"

    def __reduce__(self) -> tuple[Any, ...]:
        # Through the constructor, so that a worker's copy is read-only too and no cache travels.
        return type(self), tuple(map(vars(self).get, self.__dataclass_fields__))

    @staticmethod
    def from_counts(counts: Any, clusters: int | None = None) -> "Board":
        """Build a histogram.

        Parameters
        ----------
        counts : list, mapping or Series
            Whole numbers, or names with their counts.
        clusters : int, optional
            The K largest items are the truth, and the rest are runners-up. By default every item is true.

        Returns
        -------
        Board

        Examples
        --------
        >>> advgame.Board.from_counts({"oak": 50, "ash": 30, "elm": 20}, clusters=2).sizes.tolist()
        [50, 30]
        """
        names = None
        if isinstance(counts, Mapping) or hasattr(counts, "to_dict"):
            names = [str(name) for name in counts.keys()]  # noqa: SIM118 (a Series iterates over values)
            counts = list(counts.values()) if isinstance(counts, Mapping) else counts.to_numpy()
        tally = as_counts("counts", counts)
        present = int(np.count_nonzero(tally))
        if not present:
            raise InputError("counts must include one above 0")
        k = present if clusters is None else whole("clusters", clusters, 1)
        if k > present:
            raise InputError(f"clusters is {k:,}, but only {present:,} items have a count above 0; lower it")
        labels = np.full(len(tally), -1)
        labels[largest(tally, k)] = np.arange(k)
        return histogram_board(tally, labels, names)

    @staticmethod
    def from_points(X: Any, labels: Any, counts: Any = None) -> "Board":
        """Build a board from points. Each label's mean and covariance is the truth.

        Parameters
        ----------
        X : array or data frame of shape (rows, d)
            Finite numbers. A flat list is points on a line.
        labels : array of shape (rows,)
            Each row's true cluster; -1 is background.
        counts : array of shape (rows,), optional
            How many points stand on each row; by default 1.

        Returns
        -------
        Board

        Examples
        --------
        >>> advgame.Board.from_points([0, 2, 9, 11], ["a", "a", "b", "b"]).centres.tolist()
        [[1.0], [10.0]]
        """
        points = as_points("X", X)
        columns = [str(column) for column in X.columns] if hasattr(X, "columns") else None
        return labelled_board(points, counts, labels, columns=columns)

    @property
    def clusters(self) -> int:
        """K, the number of true clusters."""
        return len(self.centres)

    @cached_property
    def total(self) -> int:
        """N, the number of points."""
        return int(self.counts.sum())

    @cached_property
    def sizes(self) -> Ints:
        """The number of points in each cluster."""
        if self.histogram:
            return frozen(self.counts[true_items(self)])
        inside = self.labels >= 0
        return frozen(np.bincount(self.labels[inside], self.counts[inside], self.clusters).astype(np.int64))

    @cached_property
    def flat(self) -> bool:
        """Whether every cluster has zero variance."""
        return self.histogram or not self.covariances.any()

    def name(self, cluster: int) -> str:
        """Return the name of the `cluster` with this number."""
        if self.histogram:
            return item_name(self, int(true_items(self)[cluster]))
        return self.names[cluster] if self.names else str(cluster)

    @cached_property
    def box(self) -> tuple[Floats, Floats]:
        """Each column's least and greatest value."""
        points = self.points if self.counts.all() else self.points[self.counts > 0]
        return frozen(points.min(axis=0)), frozen(points.max(axis=0))

    @cached_property
    def members(self) -> list[Ints]:
        """For each cluster, its rows that hold points."""
        return [frozen(rows) for rows in _groups(np.where(self.counts > 0, self.labels, -1), self.clusters)]


class WideBoard(Board):
    """An audit's board of many columns. Scoring by members needs no covariances, so they wait until asked for."""

    def __post_init__(self) -> None:
        del vars(self)["covariances"]
        super().__post_init__()

    @cached_property
    def covariances(self) -> Floats:  # type: ignore[override]
        require_clusters(self.clusters, self.points.shape[1])
        offsets = (self.points[rows] - centre for rows, centre in zip(self.members, self.centres))
        return frozen(np.array([own.T @ own / len(own) for own in offsets]))

    @property
    def flat(self) -> bool:  # type: ignore[override]
        return False


def _arrays(board: Board) -> tuple[Any, ...]:
    arrays = (board.points, board.counts, board.labels, board.centres)
    return arrays if isinstance(board, WideBoard) else (*arrays, board.covariances)


def is_wide(columns: int, codec: "Codec | None") -> bool:
    """Whether a board of this table is built without covariances."""
    return codec is not None and columns > _WIDE


def _once_per_board(compute: Callable[[Board], T]) -> Callable[[Board], T]:
    """A cache that keeps no board alive."""
    known: WeakKeyDictionary[Board, T] = WeakKeyDictionary()

    def cached(board: Board) -> T:
        if board not in known:
            known[board] = compute(board)
        return known[board]

    return cached


@_once_per_board
def merged(board: Board) -> Merged:
    if board.histogram:
        return Merged(board.points, board.counts, None)
    points, counts, place = merge_rows(board.points, board.counts)
    return Merged(frozen(points), frozen(counts), place)


@_once_per_board
def fingerprint(board: Board) -> str:
    """A hash of everything on the board."""
    return digest(
        *_arrays(board), board.row_numbers, board.histogram, list(board.names or ()), list(board.columns or ())
    )


def table_columns(board: Board) -> "tuple[Column, ...]":
    """What is known of the columns of the user's table. A board of points has none."""
    return board.codec.columns if board.codec else ()


def item_name(board: Board, place: float) -> str:
    """The name of the histogram's item at this place, which may be one that a move invented."""
    if place != int(place) or not 0 <= place < len(board.counts):
        new = place - len(board.counts) + 1
        return f"decoy {new:.0f}" if new >= 1 and new == int(new) else f"decoy at {place:.12g}"
    return board.names[int(place)] if board.names else f"item {int(place) + 1}"


def column_of(board: Board, name: str) -> int:
    """The position of a named column. Without names, they are 0, 1, ... or x1, x2, ..."""
    d = board.points.shape[1]
    if board.columns:
        return position("column", name, board.columns)
    return (
        int(name) if name.isdecimal() and int(name) < d else position("column", name, [f"x{j + 1}" for j in range(d)])
    )


def position(what: str, name: str, names: Sequence[str]) -> int:
    """Where a name stands: as it is spelt, or else in the only other letter case that fits."""
    if name in names:
        return names.index(name)
    alike = [i for i, own in enumerate(names) if own.casefold() == name.strip().casefold()]
    if len(alike) != 1:
        raise unknown(what, name, names)
    return alike[0]


def of_rows(board: Board, rows: Ints) -> Board:
    """A board of one point on each of these rows, with the whole board's truth."""
    return replace(
        board,
        points=board.points[rows],
        counts=np.ones(len(rows), np.int64),
        labels=board.labels[rows],
        covariances=vars(board).get("covariances"),  # type: ignore[arg-type]
        row_numbers=None,
        codec=board.codec and board.codec.of_rows(rows),
    )


def listed_items(board: Board, centres: Floats) -> Ints:
    """The histogram's item that each centre stands on, to within rounding, or -1."""
    items = len(board.counts)
    nearest = np.rint(centres[:, 0].clip(0, items - 1))
    return np.where(np.abs(centres[:, 0] - nearest) <= _ROUNDING * items, nearest, -1).astype(np.int64)


@_once_per_board
def true_items(board: Board) -> Ints:
    """On a board without spread, each cluster's position among the merged rows."""
    if board.histogram:
        return board.centres[:, 0].astype(np.int64)
    return find_rows(merged(board).points, board.centres)


def thin_clusters(board: Board) -> list[str]:
    """A warning for each cluster that has too few points for a covariance."""
    if board.flat:
        return []
    d = board.points.shape[1]
    return [
        f"cluster {board.name(k)!r} has {len(rows)} rows in {d} dimensions, too few for a covariance, "
        "so it borrows the other clusters' spread"
        for k, rows in enumerate(board.members)
        if board.sizes[k] <= d
    ]


def labelled_board(
    points: Floats, counts: Any, labels: Any, codec: "Codec | None" = None, columns: Sequence[str] | None = None
) -> Board:
    """A board whose truth is each label's mean and covariance."""
    tally = np.ones(len(points), np.int64) if counts is None else as_counts("counts", counts)
    codes, names = _encode(labels, tally, len(points))
    wide = is_wide(points.shape[1], codec)
    require_clusters(len(names), 1 if wide else points.shape[1])
    if max(points.max(), -points.min()) > _FARTHEST:
        raise InputError(f"a coordinate is past the limit of {_FARTHEST:g}; change its unit")
    spans = np.ptp(points, axis=0)
    if ((spans > 0) & (spans < _NARROWEST)).any():
        raise InputError(f"a column's range is below the limit of {_NARROWEST:g}; change its unit")
    centres, covariances = [], []
    for rows in _groups(codes, len(names)):
        if wide:
            centres.append(points[rows].mean(axis=0))
            continue
        # About one of its own points, so that identical points give a covariance of exactly zero.
        offsets, weights = points[rows] - points[rows[0]], tally[rows] / tally[rows].sum()
        mean = (offsets * weights[:, None]).sum(axis=0)
        offsets -= mean
        centres.append(points[rows[0]] + mean)
        covariances.append(_covariance(offsets, weights))
    columns = codec.names if codec else columns
    kind = WideBoard if wide else Board
    return kind(points, tally, codes, np.array(centres), np.array(covariances), False, names, columns, None, codec)


def _covariance(offsets: Floats, weights: Floats) -> Floats:
    weighted = offsets * weights[:, None]
    # BLAS sums in an order that differs between machines, so it is used only where einsum would take seconds.
    return weighted.T @ offsets if offsets.shape[1] > _WIDE else np.einsum("ij,ik->jk", weighted, offsets)


def histogram_board(counts: Ints, labels: Ints, names: Sequence[str] | None) -> Board:
    """A histogram whose true clusters are the items with a label, numbered in order."""
    points = np.arange(len(counts), dtype=np.float64)[:, None]
    centres = points[np.flatnonzero(labels >= 0)]
    return Board(points, counts, labels, centres, np.broadcast_to(0.0, (len(centres), 1, 1)), True, names)


def require_clusters(clusters: int, dimensions: int) -> None:
    limits.require(clusters, limits.CLUSTERS, "clusters", "check that the labels are not identifiers")
    limits.require(clusters * dimensions**2, limits.CELLS, "covariance entries", "choose fewer columns")


def _groups(codes: Ints, k: int) -> list[Ints]:
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.searchsorted(codes[order], np.arange(k)))[1:]


def _encode(labels: Any, counts: Ints, rows: int) -> tuple[Ints, list[str]]:
    values = np.asarray(labels)
    if values.shape != (rows,) or counts.shape != (rows,):
        raise InputError(f"labels and counts need one entry for each of the {rows:,} rows of X")
    if values.dtype.kind in "OUS":
        missing = np.array([v is None or (not isinstance(v, str) and str(v) in ("nan", "<NA>")) for v in values])
        values = values.astype(str)
        background = np.isin(values, ("-1", "-1.0"))
    else:
        missing, background = values != values, values == -1
    if missing.any():
        raise InputError(f"the label at index {missing.argmax()} is missing; give background rows the label -1")
    inside = ~background & (counts > 0)
    if not inside.any():
        raise InputError("no row belongs to a cluster; at least one needs a label other than -1")
    codes = np.full(rows, -1)
    names, codes[inside] = np.unique(values[inside], return_inverse=True)
    return codes, [str(name) for name in names]
