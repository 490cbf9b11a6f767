"""The fixed ensemble behind `auto`, and the mutations of its local search."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from advgame.arrays import fill
from advgame.move import Move
from advgame.referee import Game

from .recipes import SHAPES, TAKES, Part, Recipe
from .terrain import Terrain, legal

_DECOY = Part("copy", distance=30)
_BRIDGE = Part("bridge", width=0.5, aim="in", take="far side")
_CHOICES: tuple[tuple[str, tuple[Any, ...]], ...] = (
    ("take", TAKES),
    ("take", TAKES),
    ("shape", SHAPES),
    ("host", (0, 1, 2, -1)),
    ("donor", (0, 0, 1, -1)),
    ("aim", ("out", "in", "thin", "long", "any")),
)


def _members() -> Iterator[tuple[str, tuple[Part, ...]]]:
    """Each member's name and parts. Early ones are the most often useful, since effort may run out."""
    yield "far away", (Part(distance=1e6, width=0),)
    yield "spike", (Part(distance=30, width=0),)
    yield "decoy", (_DECOY,)
    yield "shifted copy", (Part(take="far side", distance=4.5),)
    yield "spike", (Part(take="far side", distance=4.5, width=0),)
    yield "bridge", (_BRIDGE,)
    yield "flank", (Part(distance=3, width=0.3, host=-1),)
    yield "thin line", (Part("line", "far side", distance=2, width=0, length=2),)
    yield "scattered", (Part("halo", distance=12),)
    yield "spike", (Part(distance=0, width=0, host=-1),)
    for take in ("core", "slab", "near side", "rim"):
        yield "decoy", (Part(take=take, distance=30, width=0.3),)
    for distance in (3.5, 6, 9):
        for aim in ("out", "thin", "in"):
            yield "shifted copy", (Part(take="far side", distance=distance, aim=aim),)
        yield "spike", (Part(take="far side", distance=distance, width=0, aim="thin"),)
        yield "spike", (Part(take="core", distance=distance, width=0.1),)
        yield "shifted copy", (Part(take="slab", distance=distance, length=0.3),)
        yield "flank", (Part(distance=distance, width=0.5, host=1),)
    for distance, length in ((2.2, 1.0), (2.6, 2.0), (3.5, 3.0)):
        yield "stretch", (Part("stretch", "core", distance=distance, length=length),)
        yield "stretch", (Part("fill", "slab", distance=distance, length=length),)
    for take in ("core", "far side"):
        yield "beads", (Part("beads", take, distance=4, width=0.1),)
    yield "scattered", (Part("box"),)
    yield "scattered", (Part("box", length=5),)
    yield "scattered", (Part("ladder", distance=10, length=2),)
    yield "scattered", (Part("halo", "core", distance=5),)
    yield "far away", (Part(distance=1e3, width=30),)
    yield "decoy", (Part(distance=12, width=3),)
    for width in (0, 1):
        for take in ("core", "far side"):
            yield "bridge", (replace(_BRIDGE, width=width, take=take),)
        yield "bridge", (replace(_BRIDGE, width=width, donor=1),)
        yield "bridge", (replace(_BRIDGE, width=width, host=1),)
        yield "bridge", (replace(_BRIDGE, width=width, length=0.2),)
        yield "flank", (Part(distance=2, width=width, host=-1),)
        yield "flank", (Part(distance=3, width=width, host=-1, donor=-1, take="slab"),)
        yield "thin line", (Part("line", distance=-10, width=0.05 * width, length=5, host=-1),)
        yield "thin line", (Part("line", "core", distance=3, width=0.5 * width, length=6, aim="thin"),)
    for share in (0.3, 0.7):
        for name, other in (
            ("bridge", _BRIDGE),
            ("far away", Part(distance=1e4, width=0, aim="thin")),
            ("flank", Part(distance=3, width=0.3, host=-1)),
            ("scattered", Part("halo", "core", distance=6)),
        ):
            yield (f"spike + {name}", (Part(distance=20, width=0, share=share), replace(other, share=1 - share)))
        yield (
            "shifted copy + bridge",
            (Part(take="far side", distance=5, share=share), replace(_BRIDGE, share=1 - share)),
        )


def ensemble(game: Game, k: int) -> list[Recipe]:
    """Recipes against k clusters at once: each member on the smallest, then the first few on other victims."""
    terrain, strain = Terrain.of(game.board), game._clean.strain
    members = list(_members())
    if game.rules.threat == "remove":
        members = [(f"{take} removed", (Part(take=take, aim=aim),)) for take in TAKES for aim in ("out", "in", "thin")]
    smallest = tuple(terrain.by_size[:k].tolist())
    recipes = [Recipe(name, smallest, parts, parts[0].distance >= 12) for name, parts in members]
    weakest = np.argsort(-strain.astype(np.float32), kind="stable")
    choices = [weakest[:k], *(np.roll(terrain.by_size, -shift)[:k] for shift in (1, -1, 2))]
    others = dict.fromkeys(tuple(sorted(choice.tolist())) for choice in choices)
    others.pop(tuple(sorted(smallest)), None)
    return recipes + [replace(recipe, victims=victims) for recipe in recipes[:14] for victims in islice(others, 3)]


def mutated_recipe(game: Game, recipe: Recipe, rng: np.random.Generator) -> Recipe:
    d, clusters = game.board.points.shape[1], game.board.clusters
    parts, at = list(recipe.parts), int(rng.integers(len(recipe.parts)))
    roll = rng.random()
    if roll < 0.06:
        return replace(recipe, seed=int(rng.integers(2**31)))
    if roll < 0.1:
        victims = rng.permutation(clusters)[: len(recipe.victims)]
        return replace(recipe, victims=tuple(victims.tolist()), levelled=bool(rng.integers(2)))
    if roll < 0.18 and len(parts) < 4:
        members = list(_members())
        parts.append(replace(members[rng.integers(len(members))][1][0], share=rng.uniform(0.05, 0.5)))
    elif roll < 0.22 and len(parts) > 1:
        del parts[at]
    elif roll < 0.36:
        name, options = _CHOICES[rng.integers(len(_CHOICES))]
        parts[at] = replace(parts[at], **{name: options[rng.integers(len(options))]})
    else:
        part = parts[at]
        factors = np.exp(rng.normal(0, rng.choice([0.1, 0.3, 0.8]), 4) * (rng.random(4) < 0.6)).tolist()
        turn = np.array(part.turn or np.zeros(d)) + rng.normal(0, 0.6 / d**0.5, d) * (rng.random() < 0.5)
        parts[at] = replace(
            part, distance=part.distance * factors[0], length=part.length * factors[1], share=part.share * factors[2],
            width=(part.width or 0.1 * (rng.random() < 0.2)) * factors[3], turn=tuple(turn.tolist()),
        )  # fmt: skip
    return replace(recipe, parts=tuple(parts))


def mutated_move(game: Game, move: Move, rng: np.random.Generator) -> Move:
    """Shift a few entries' destinations, or take them from other rows."""
    terrain, n = Terrain.of(game.board), len(move.counts)
    rows = np.zeros(n, np.int64) if move.rows is None else move.rows.copy()
    points = np.zeros((n, terrain.d)) if move.points is None else move.points.copy()
    chosen = rng.permutation(n)[: max(1, round(n * rng.choice([0.05, 0.2, 0.5, 1.0])))]
    cluster, roll = int(rng.integers(game.board.clusters)), rng.random()
    root = terrain.root(cluster)[0]
    if move.points is None or (move.rows is not None and roll < 0.35):
        left = terrain.counts.copy()
        np.subtract.at(left, rows, move.counts)
        free = rng.permutation(terrain.members[game.board.labels[rows[chosen[0]]] if roll < 0.2 else cluster])
        free = free[left[free] >= move.counts[chosen].max()][: len(chosen)]
        rows[chosen[: len(free)]] = free
    elif roll < 0.55:
        points[chosen] += rng.normal(0, rng.choice([0.1, 0.5, 2.0]), terrain.d) @ root
    elif roll < 0.7:
        points[chosen] += rng.normal(0, rng.choice([0.1, 0.5]), (len(chosen), terrain.d)) @ root
    elif roll < 0.8:
        points[chosen] = points[rng.integers(n)]
    elif roll < 0.87:
        points[chosen] = terrain.points[rng.integers(len(terrain.points))]
    else:
        points[chosen] = terrain.low + terrain.span * (0.5 + rng.uniform(-0.5, 0.5, terrain.d) * rng.choice([1, 2, 5]))
    return legal(game, rows, points, move.counts)


def shortened(move: Move, amount: int, order: np.ndarray) -> Move:
    """The move with `amount` points fewer, dropped from its entries in this order."""
    counts = move.counts.copy()
    counts[order] -= fill(amount, counts[order])
    rows, points = (None if part is None else part[counts > 0] for part in (move.rows, move.points))
    return Move(rows, points, counts[counts > 0])
