"""The board: the clean data and the truth about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from . import limits
from .arrays import Floats, Ints, as_counts, as_points, find_rows, frozen, merge_rows
from .errors import InputError, whole
from .overpower import largest
from .seeds import digest

_FARTHEST = 1e100  # squares of coordinates must stay finite


@dataclass(frozen=True, eq=False, repr=False)
class Board:
    """Rows with whole-number counts, and K true clusters. Build one with `from_counts` or `from_points`.

    `labels` gives each row's cluster, or -1 for background and runners-up. A histogram's items stand
    at 0, 1, 2, ... on a line, and its covariances are zero. All arrays are read-only.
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

    def __post_init__(self) -> None:
        for array in (self.points, self.counts, self.labels, self.centres, self.covariances):
            frozen(array)
        if not self.histogram:
            require_clusters(self.clusters, self.points.shape[1])
            if max(np.abs(self.points).max(), np.abs(self.centres).max()) > _FARTHEST:
                raise InputError(f"a coordinate is past the limit of {_FARTHEST:g}; change its unit")
            if self.flat and len(np.unique(self.centres, axis=0)) < self.clusters:
                raise InputError("two clusters have no spread and the same centre; merge them or add a column")

    def __repr__(self) -> str:
        return f"Board({self.total:,} points, {self.points.shape[1]} dimensions, {self.clusters} clusters)"

    def __reduce__(self) -> tuple[Any, ...]:
        # Through the constructor, so that a worker's copy is read-only too and no cache travels.
        return Board, tuple(getattr(self, name) for name in self.__dataclass_fields__)

    @staticmethod
    def from_counts(counts: Any, clusters: int | None = None) -> "Board":
        """A histogram, from a list of counts or a mapping of names to counts.

        The `clusters` largest items (by default all) are the truth, and the rest are runners-up.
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
        """Points with their true clusters. Each label's mean and covariance is the truth; -1 is background."""
        points = as_points("X", X)
        tally = np.ones(len(points), np.int64) if counts is None else as_counts("counts", counts)
        codes, names = _encode(labels, tally, len(points))
        require_clusters(len(names), points.shape[1])
        if np.abs(points).max() > _FARTHEST:
            raise InputError(f"a coordinate is past the limit of {_FARTHEST:g}; change its unit")
        centres, covariances = [], []
        for rows in _groups(codes, len(names)):
            # About one of its own points, so that identical points give a covariance of exactly zero.
            offsets, weights = points[rows] - points[rows[0]], tally[rows] / tally[rows].sum()
            mean = (offsets * weights[:, None]).sum(axis=0)
            offsets -= mean
            centres.append(points[rows[0]] + mean)
            covariances.append(np.einsum("ij,ik->jk", offsets * weights[:, None], offsets))
        columns = [str(column) for column in X.columns] if hasattr(X, "columns") else None
        return Board(points, tally, codes, np.array(centres), np.array(covariances), False, names, columns)

    @property
    def clusters(self) -> int:
        return len(self.centres)

    @cached_property
    def total(self) -> int:
        """N, the number of points."""
        return int(self.counts.sum())

    @cached_property
    def sizes(self) -> Ints:
        if self.histogram:
            return frozen(self.counts[self._homes])
        inside = self.labels >= 0
        return frozen(np.bincount(self.labels[inside], self.counts[inside], self.clusters).astype(np.int64))

    @cached_property
    def flat(self) -> bool:
        """Whether every cluster has zero variance."""
        return self.histogram or not self.covariances.any()

    def name(self, cluster: int) -> str:
        if self.histogram:
            return self._item(int(self._homes[cluster]))
        return self.names[cluster] if self.names else str(cluster)

    def _item(self, place: float) -> str:
        """The name of the histogram's item at this place, which may be one that a move invented."""
        if place != int(place) or not 0 <= place < len(self.counts):
            new = place - len(self.counts) + 1
            return f"decoy {new:.0f}" if new >= 1 and new == int(new) else f"decoy at {place:.12g}"
        return self.names[int(place)] if self.names else f"item {int(place) + 1}"

    @cached_property
    def _box(self) -> tuple[Floats, Floats]:
        points = self._merged[0] if self.counts.all() else self.points[self.counts > 0]
        return points.min(axis=0), points.max(axis=0)

    @cached_property
    def _merged(self) -> tuple[Floats, Ints, Ints | None]:
        """The sorted, distinct rows and their counts, and each row's place among them if it differs."""
        if self.histogram:
            return self.points, self.counts, None
        points, counts, place = merge_rows(self.points, self.counts)
        return frozen(points), frozen(counts), place

    @cached_property
    def _homes(self) -> Ints:
        """On a flat board, each cluster's place among the merged rows."""
        if self.histogram:
            return self.centres[:, 0].astype(np.int64)
        return find_rows(self._merged[0], self.centres)

    @cached_property
    def _members(self) -> list[Ints]:
        return _groups(np.where(self.counts > 0, self.labels, -1), self.clusters)

    @cached_property
    def _fingerprint(self) -> str:
        arrays = (self.points, self.counts, self.labels, self.centres, self.covariances, self.row_numbers)
        return digest(*arrays, self.histogram, list(self.names or ()), list(self.columns or ()))

    @property
    def _warnings(self) -> list[str]:
        if self.flat:
            return []
        d = self.points.shape[1]
        return [
            f"cluster {self.name(k)!r} has {len(rows)} rows in {d} dimensions, too few for a covariance, "
            "so almost any change loses it"
            for k, rows in enumerate(self._members)
            if self.sizes[k] <= d
        ]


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
