"""Moves that are described by shapes: whose points to take, which of them, and where they go."""

from dataclasses import dataclass

import numpy as np

from advgame import Game, Move
from advgame.toolkit import Floats, Ints, apportion, even, level

from ..geometry import Geometry, legal, new_entries

TAKES = ("random", "core", "near side", "far side", "slab", "rim")
SHAPES = ("blob", "copy", "line", "bridge", "beads")
_GOLDEN = 0.6180339887498949  # its multiples fill an interval evenly


@dataclass(frozen=True)
class Placement:
    """One use of part of the budget. Lengths are in the host cluster's standard deviations.

    `donor` and `host` count from the victim: 0 is the victim, 1 its nearest neighbour, and -1 the largest
    cluster. `aim` is "out", "in" (at the nearest neighbour), "thin", "long", "blind" (where the pooled shape is
    widest against the host's own) or "any", bent by `turn`.
    """

    shape: str = "blob"
    take: str = "random"
    distance: float = 6.0
    width: float = 1.0
    length: float = 1.0
    aim: str = "out"
    turn: tuple[float, ...] = ()
    donor: int = 0
    host: int = 0
    share: float = 1.0


@dataclass(frozen=True)
class PlacementPlan:
    """Placements that share the budget, against these victims."""

    name: str
    victims: tuple[int, ...]
    placements: tuple[Placement, ...]
    levelled: bool = True  # cut the victims to one level, or else in proportion to their sizes
    seed: int = 0

    def move(self, game: Game, budget: int) -> Move:
        geometry, victims = Geometry.of(game.board), np.array(self.victims)
        left = geometry.counts.copy()
        entries = []
        spare = (game.rules.list_size or 0) - game.board.clusters
        for p, (placement, amount) in enumerate(
            zip(self.placements, apportion(budget, [1 + 1e4 * q.share for q in self.placements]))
        ):
            if not self.levelled:
                amounts = apportion(int(amount), geometry.sizes[victims])
            elif game.rules.threat == "add" or placement.donor:
                amounts = even(int(amount), len(victims))
            else:
                amounts = level(int(amount), geometry.sizes[victims])
            # Levelled cuts are uneven, but the decoys that they feed must be even.
            pooled = self.levelled and placement.shape in ("blob", "copy") and len(victims) + spare > 1
            taken = []
            for v, victim in enumerate(victims):
                rng = np.random.default_rng([self.seed, p, v])
                taken.append(_take(game, geometry, placement, int(victim), int(amounts[v]), left, rng))
            if pooled:
                rows, counts = (np.concatenate(column) for column in zip(*taken))
                cuts = np.searchsorted(
                    np.cumsum(counts), np.cumsum(even(int(counts.sum()), len(victims) + spare))[:-1], "right"
                )
                taken = list(zip(np.split(rows, cuts), np.split(counts, cuts)))
            for v, (rows, counts) in enumerate(taken):
                rng = np.random.default_rng([self.seed, p, v, 1])
                victim, lap = int(victims[v % len(victims)]), v // len(victims) + v * (placement.host != 0)
                entries.append((rows, _place(game, geometry, placement, victim, rows, lap, self.seed, rng), counts))
        return legal(game, *(np.concatenate(column) for column in zip(*entries)))


def _relative(geometry: Geometry, victim: int, offset: int) -> int:
    others = geometry.neighbours(victim) if offset else ()
    if not len(others):
        return victim
    return int(others[geometry.sizes[others].argmax()] if offset < 0 else others[(offset - 1) % len(others)])


def _direction(geometry: Geometry, placement: Placement, cluster: int) -> Floats:
    """A unit vector in the cluster's whitened coordinates."""
    whiten = geometry.root(cluster)[1]
    if placement.aim in ("thin", "long"):
        aim = np.eye(1, geometry.d, 0 if placement.aim == "thin" else geometry.d - 1)[0]
    elif placement.aim == "blind":
        aim = geometry.blind_spot(cluster)
    elif placement.aim == "any":
        aim = np.zeros(geometry.d)
    elif placement.aim == "in":
        aim = (geometry.centres[_relative(geometry, cluster, 1)] - geometry.centres[cluster]) @ whiten
    else:
        aim = geometry.outward(cluster) @ whiten
    aim = aim / (np.linalg.norm(aim) or 1.0) + (placement.turn or 0.0)
    return aim / np.linalg.norm(aim) if aim.any() else np.eye(1, geometry.d)[0]


def _take(
    game: Game, geometry: Geometry, placement: Placement, victim: int, amount: int, left: Ints, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Take from the donor's rows that still hold points, and mark them in `left`."""
    donor = _relative(geometry, victim, placement.donor)
    rows = geometry.members[donor]
    key = rng.random(len(rows))
    if placement.take != "random":
        z = (geometry.points[rows] - geometry.centres[donor]) @ geometry.root(donor)[1]
        along, radius = z @ _direction(geometry, placement, donor), np.einsum("ij,ij->i", z, z)
        keys = {"core": radius, "rim": -radius, "near side": -along, "far side": along, "slab": abs(along)}
        key = keys[placement.take]
    rows = rows[np.argsort(key.astype(np.float32), kind="stable")]
    if game.rules.threat == "add":
        counts = new_entries(amount)
        return np.resize(rows, len(counts)), counts
    rows, counts = geometry.take(rows, amount, left)
    np.subtract.at(left, rows, counts)
    return rows, counts


def _place(
    game: Game,
    geometry: Geometry,
    placement: Placement,
    victim: int,
    rows: Ints,
    lap: int,
    seed: int,
    rng: np.random.Generator,
) -> Floats:
    host, n = _relative(geometry, victim, placement.host), len(rows)
    (root, whiten), aim = geometry.root(host), _direction(geometry, placement, host)
    z = rng.standard_normal((n, geometry.d))
    # Evenly spread whatever their number, so that a smaller move is the same shape.
    spread = ((np.arange(n) * _GOLDEN + 0.5) % 1.0)[:, None]
    distance = placement.distance * (1 + lap)
    if placement.shape == "copy":
        z = np.empty_like(z)
        for own in np.unique(game.board.labels[rows]):
            these = game.board.labels[rows] == own
            z[these] = (geometry.points[rows[these]] - geometry.centres[own]) @ geometry.root(own)[1]
    along = (z @ aim)[:, None]
    across = (z - along * aim) * placement.width
    if placement.shape in ("blob", "copy"):
        z = across + (along * placement.width * placement.length + distance) * aim
    elif placement.shape == "line":
        z = across + (distance + spread * placement.length * 4) * aim
    elif placement.shape == "bridge":
        gap = (geometry.centres[_relative(geometry, host, 1)] - geometry.centres[host]) @ whiten
        z = z * placement.width + gap * (0.5 + (spread - 0.5) * min(0.7 * placement.length, 2.0))
    else:  # beads: a few small clumps, which use up a defender's spare components
        clumps = max(round(4 * placement.length), 1)
        spots = np.random.default_rng([seed, victim]).standard_normal((min(clumps, 4096), geometry.d))
        spots *= (1 + np.arange(len(spots)))[:, None] ** 0.5 / np.linalg.norm(spots, axis=1, keepdims=True)
        z = z * placement.width + spots[np.arange(n) % len(spots)] * distance
    return geometry.centres[host] + z @ root
