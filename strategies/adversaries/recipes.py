"""A recipe makes a move of any size: whose points to take, which of them, and where they go."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from advgame.arrays import Floats, Ints, apportion, even, level
from advgame.move import Move
from advgame.referee import Game

from .terrain import Terrain, legal, new_entries

TAKES = ("random", "core", "near side", "far side", "slab", "rim")
SHAPES = ("blob", "copy", "line", "bridge", "halo", "ladder", "box", "stretch", "fill", "beads")


@dataclass(frozen=True)
class Part:
    """One use of part of the budget. Lengths are in the host cluster's standard deviations.

    `donor` and `host` count from the victim: 0 is the victim, 1 its nearest neighbour, and -1 the largest
    cluster. `aim` is "out", "in" (at the nearest neighbour), "thin", "long" or "any", bent by `turn`.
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
class Recipe:
    name: str
    victims: tuple[int, ...]
    parts: tuple[Part, ...]
    levelled: bool = True  # cut the victims to one level, or else in proportion to their sizes
    seed: int = 0

    def move(self, game: Game, budget: int) -> Move:
        terrain, victims = Terrain.of(game.board), np.array(self.victims)
        left = terrain.counts.copy()
        entries = []
        spare = (game.rules.list_size or 0) - game.board.clusters
        for p, (part, amount) in enumerate(zip(self.parts, apportion(budget, [1 + 1e4 * q.share for q in self.parts]))):
            if not self.levelled:
                amounts = apportion(int(amount), terrain.sizes[victims])
            elif game.rules.threat == "add" or part.donor:
                amounts = even(int(amount), len(victims))
            else:
                amounts = level(int(amount), terrain.sizes[victims])
            # Levelled cuts are uneven, but the decoys that they feed must be even.
            pooled = self.levelled and part.shape in ("blob", "copy") and len(victims) + spare > 1
            taken = []
            for v, victim in enumerate(victims):
                rng = np.random.default_rng([self.seed, p, v])
                taken.append(_take(game, terrain, part, int(victim), int(amounts[v]), left, rng))
            if pooled:
                rows, counts = (np.concatenate(column) for column in zip(*taken))
                cuts = np.searchsorted(
                    np.cumsum(counts), np.cumsum(even(int(counts.sum()), len(victims) + spare))[:-1], "right"
                )
                taken = list(zip(np.split(rows, cuts), np.split(counts, cuts)))
            for v, (rows, counts) in enumerate(taken):
                rng = np.random.default_rng([self.seed, p, v, 1])
                victim, lap = int(victims[v % len(victims)]), v // len(victims) + v * (part.host != 0)
                entries.append((rows, _place(game, terrain, part, victim, rows, lap, self.seed, rng), counts))
        return legal(game, *(np.concatenate(column) for column in zip(*entries)))


def _relative(terrain: Terrain, victim: int, offset: int) -> int:
    others = terrain.neighbours(victim) if offset else ()
    if not len(others):
        return victim
    return int(others[terrain.sizes[others].argmax()] if offset < 0 else others[(offset - 1) % len(others)])


def _direction(terrain: Terrain, part: Part, cluster: int) -> Floats:
    """A unit vector in the cluster's whitened coordinates."""
    whiten = terrain.root(cluster)[1]
    if part.aim in ("thin", "long"):
        aim = np.eye(terrain.d)[0 if part.aim == "thin" else -1]
    elif part.aim == "any":
        aim = np.zeros(terrain.d)
    elif part.aim == "in":
        aim = (terrain.centres[_relative(terrain, cluster, 1)] - terrain.centres[cluster]) @ whiten
    else:
        aim = terrain.outward(cluster) @ whiten
    aim = aim / (np.linalg.norm(aim) or 1.0) + (part.turn or 0.0)
    return aim / np.linalg.norm(aim) if aim.any() else np.eye(terrain.d)[0]


def _take(
    game: Game, terrain: Terrain, part: Part, victim: int, amount: int, left: Ints, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Take from the donor's rows that still hold points, and mark them in `left`."""
    donor = _relative(terrain, victim, part.donor)
    rows = terrain.members[donor]
    key = rng.random(len(rows))
    if part.take != "random":
        z = (terrain.points[rows] - terrain.centres[donor]) @ terrain.root(donor)[1]
        along, radius = z @ _direction(terrain, part, donor), np.einsum("ij,ij->i", z, z)
        if part.shape == "stretch":  # where the donor's density most exceeds that of the wider world
            key = np.log(key) - 1.5 * (((along - part.distance) / part.length) ** 2 - along**2)
        else:
            key = {"core": radius, "rim": -radius, "near side": -along, "far side": along, "slab": abs(along)}[
                part.take
            ]
    rows = rows[np.argsort(key.astype(np.float32), kind="stable")]
    if game.rules.threat == "add":
        counts = new_entries(amount)
        return np.resize(rows, len(counts)), counts
    rows, counts = terrain.take(rows, amount, left)
    np.subtract.at(left, rows, counts)
    return rows, counts


def _place(
    game: Game, terrain: Terrain, part: Part, victim: int, rows: Ints, lap: int, seed: int, rng: np.random.Generator
) -> Floats:
    host, n = _relative(terrain, victim, part.host), len(rows)
    (root, whiten), aim = terrain.root(host), _direction(terrain, part, host)
    if part.shape == "box":
        return terrain.low + terrain.span * (0.5 + (rng.random((n, terrain.d)) - 0.5) * part.length)
    z = rng.standard_normal((n, terrain.d))
    # Evenly spread whatever their number, so that a smaller move is the same shape.
    steps = ((np.arange(n) * 0.6180339887498949 + 0.5) % 1.0)[:, None]
    distance = part.distance * (1 + lap)
    if part.shape == "copy":
        z = np.empty_like(z)
        for own in np.unique(game.board.labels[rows]):
            these = game.board.labels[rows] == own
            z[these] = (terrain.points[rows[these]] - terrain.centres[own]) @ terrain.root(own)[1]
    along = (z @ aim)[:, None]
    across = (z - along * aim) * part.width
    if part.shape in ("blob", "copy"):
        z = across + (along * part.width * part.length + distance) * aim
    elif part.shape == "line":
        z = across + (distance + steps * part.length * 4) * aim
    elif part.shape == "bridge":
        gap = (terrain.centres[_relative(terrain, host, 1)] - terrain.centres[host]) @ whiten
        z = z * part.width + gap * (0.5 + (steps - 0.5) * min(0.7 * part.length, 2.0))
    elif part.shape in ("halo", "ladder"):
        radius = (
            distance * (1 + 0.2 * part.width * steps)
            if part.shape == "halo"
            else distance * 1e3 ** (steps * min(part.length, 4.0))
        )
        z = z / np.linalg.norm(z, axis=1, keepdims=True) * radius
    elif part.shape == "beads":  # a few small clumps, which use up a defender's spare components
        clumps = max(round(4 * part.length), 1)
        spots = np.random.default_rng([seed, victim]).standard_normal((min(clumps, 4096), terrain.d))
        spots *= (1 + np.arange(len(spots)))[:, None] ** 0.5 / np.linalg.norm(spots, axis=1, keepdims=True)
        z = z * part.width + spots[np.arange(n) % len(spots)] * distance
    else:
        z = across + _surplus(part.distance, part.length, steps, part.shape == "fill") * aim
    return terrain.centres[host] + z @ root


def _surplus(shift: float, sigma: float, steps: Floats, one_sided: bool) -> Floats:
    """Quantiles of the mass that turns N(0, 1) into N(shift, sigma^2), or of its part beyond the shift."""
    grid = shift + sigma * ndtri(np.linspace(0.002, 0.998, 250))
    lacking = np.maximum(np.diff(ndtr((grid - shift) / sigma)) - np.diff(ndtr(grid)), 1e-12)
    if one_sided:
        lacking[grid[1:] < 0] = 1e-12
    return np.interp(steps, np.cumsum(lacking) / lacking.sum(), grid[1:])
