"""From a scenario's [data] to a board."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..game.board import Board, fingerprint, require_clusters
from ..players.registry import Registry
from ..support import limits
from ..support.arrays import Floats, Ints, apportion, as_counts, as_floats, as_points, require_shape
from ..support.errors import InputError, located, positive, whole
from ..support.seeds import derive, digest
from .schema import Data

_KEYS = {
    "counts": ("clusters", "points"),
    "sizes": ("means", "sigma", "covariances", "separation", "dimensions", "points"),
    "file": ("columns", "label", "count", "item", "decimal", "clusters", "reference", "sheet", "header", "where",
             "exclude", "drop_rows", "keep_rows", "exact_labels", "sep", "include", "add_up"),
    "dataset": ("columns", "clusters", "reference"),
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Generated:
    """The parameters of Gaussian boards. They are small, so workers draw their own copies."""

    sizes: Ints
    means: Floats
    covariances: Floats
    seed: int

    @cached_property
    def identity(self) -> str:
        return digest(self.sizes, self.means, self.covariances, self.seed)

    def __hash__(self) -> int:
        return hash(self.identity)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Generated) and self.identity == other.identity

    def draw(self, trial: int) -> Board:
        k, d = self.means.shape
        if not self.covariances.any():
            return Board(self.means, self.sizes, np.arange(k), self.means, self.covariances)
        rng = np.random.default_rng(derive(self.seed, "board", self.sizes.tolist(), d, trial))
        parts = []
        for size, mean, covariance in zip(self.sizes, self.means, self.covariances):
            values, vectors = np.linalg.eigh(covariance)
            # The symmetric root is unique, so the draw does not depend on LAPACK's choice of axes.
            root = (vectors * np.sqrt(np.where(values > 1e-15 * values[-1], values, 0))) @ vectors.T
            parts.append(mean + np.einsum("ij,jk->ik", rng.standard_normal((size, d)), root))
        labels = np.repeat(np.arange(k), self.sizes)
        return Board(np.concatenate(parts), np.ones(len(labels), np.int64), labels, self.means, self.covariances)


@dataclass(frozen=True, eq=False)
class BoardSource:
    """Where a setting's boards come from: one fixed board, or a new draw for each trial."""

    origin: Board | Generated
    notes: tuple[str, ...] = ()
    reference: str | None = None  # the clusterer whose answer stands for the truth

    @cached_property
    def identity(self) -> str:
        return fingerprint(self.origin) if isinstance(self.origin, Board) else self.origin.identity

    def board(self, trial: int) -> Board:
        return self.origin if isinstance(self.origin, Board) else self.origin.draw(trial)


def source_of(data: Data, folder: Path, seed: int, registry: Registry) -> BoardSource:
    given = [key for key in Data.__struct_fields__ if key != "name" and getattr(data, key) is not None]
    kinds = [kind for kind in _KEYS if kind in given]
    if len(kinds) != 1:
        raise InputError("data needs exactly one of counts, sizes, file and dataset")
    for key in given:
        if key not in (kinds[0], *_KEYS[kinds[0]]):
            raise InputError(f"data.{key} has no use beside data.{kinds[0]}; remove it")
    if data.file is not None or data.dataset is not None:
        from .files import board_of_table  # pandas is slow to load

        return BoardSource(*board_of_table(data, folder, seed, registry))
    with located("data"):
        if data.sizes is not None:
            return BoardSource(_generated(data, seed))
        counts: Any = data.counts
        if data.points is not None:
            named = isinstance(counts, dict)
            scaled = _scaled(as_counts("counts", list(counts.values()) if named else counts), data.points)
            counts = dict(zip(counts, scaled)) if named else scaled
        return BoardSource(Board.from_counts(counts, data.clusters))


def _scaled(sizes: Ints, points: Any) -> Ints:
    if not sizes.any():
        raise InputError("points cannot be shared out when every size is 0")
    return apportion(whole("points", points, 1, limits.POINTS), sizes)


def _generated(data: Data, seed: int) -> Generated:
    sizes = as_counts("sizes", data.sizes)
    sizes = sizes if data.points is None else _scaled(sizes, data.points)
    k = len(sizes)
    if not k or not sizes.all():
        raise InputError("sizes must give each cluster at least one point")
    if data.sigma is not None and data.covariances is not None:
        raise InputError("give sigma or covariances, not both")
    if data.means is None and data.separation is None:
        raise InputError("sizes needs means, or a separation")
    means = None if data.means is None else as_points("means", data.means)
    d = 2 if means is None else means.shape[1]
    if data.dimensions is not None:
        d = whole("dimensions", data.dimensions, 1 if means is None else d, limits.DIMENSIONS)
    require_clusters(k, d)
    if means is None:  # a simplex where there is room, and else a grid
        side = next(n for n in range(1, k + 1) if n ** min(d, 16) >= k)
        grid = [[i // side**j % side for j in range(min(d, 16))] for i in range(k)]
        means = np.eye(k, d) if d >= k else np.array(grid, float)
    if len(means) != k:
        raise InputError(f"means has {len(means)} entries and sizes {k}; give one mean for each size")
    means = np.pad(means, ((0, 0), (0, d - means.shape[1])))
    if np.abs(means).max() > 1e90:
        raise InputError("means must be below 1e90; change the unit")
    if data.separation is not None and k > 1:
        from scipy.spatial.distance import pdist

        closest = pdist(means).min()
        if closest < 1e-90:
            raise InputError("two means coincide, so they cannot be set to a separation")
        means = means * (positive("separation", data.separation) / closest)
    covariances = _covariances(data, k, d)
    if covariances.any():
        require_shape(int(sizes.sum()), d)
    return Generated(sizes, means, covariances, seed)


def _covariances(data: Data, k: int, d: int) -> Floats:
    if data.covariances is None:
        sigma = as_floats("sigma", 1.0 if data.sigma is None else data.sigma).reshape(-1, 1, 1)
        if len(sigma) not in (1, k) or sigma.min() < 0 or sigma.max() > 1e90 or (sigma[sigma < 1e-90] > 0).any():
            raise InputError(f"sigma must be one number, or {k} of them, each 0 or from 1e-90 to 1e90")
        return np.broadcast_to(sigma**2 * np.eye(d), (k, d, d)).copy()
    if len(data.covariances) != k:
        raise InputError(f"covariances has {len(data.covariances)} entries and sizes {k}; give one for each size")
    result = np.zeros((k, d, d))
    for i, entry in enumerate(data.covariances):
        value = as_floats(f"covariances[{i}]", entry)
        if value.shape not in ((), (d,), (d, d)):
            raise InputError(f"covariances[{i}] must be a variance, {d} of them, or a {d} x {d} matrix")
        result[i] = value if value.ndim == 2 else value * np.eye(d)
        size = np.abs(result[i]).max()
        is_symmetric = size <= 1e180 and np.abs(result[i] - result[i].T).max() <= 1e-9 * size
        if not is_symmetric or np.linalg.eigvalsh(result[i])[0] < -1e-12 * size:
            raise InputError(f"covariances[{i}] must be symmetric, with no negative variance in any direction")
    return result
