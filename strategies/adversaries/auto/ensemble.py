"""The fixed ensemble behind `auto`, and the mutations of its local search."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from advgame import Game, Goal

from ..geometry import Geometry
from .recipes import SHAPES, TAKES, Recipe, Step

_FAR = 12  # standard deviations, past which a decoy stands alone and so competes by its size
_RETRIED = 14  # the members that are also tried on other victims: one of each kind
_DECOY = Step("copy", distance=30)
_BRIDGE = Step("bridge", width=0.5, aim="in", take="far side")
_CHOICES: tuple[tuple[str, tuple[Any, ...]], ...] = (
    ("take", TAKES),
    ("take", TAKES),
    ("shape", SHAPES),
    ("host", (0, 1, 2, -1)),
    ("donor", (0, 0, 1, -1)),
    ("aim", ("out", "in", "thin", "long", "blind", "any")),
)


def _members() -> Iterator[tuple[str, tuple[Step, ...]]]:
    """Each member's name and steps. Early ones are the most often useful, since effort may run out."""
    yield "far away", (Step(distance=1e6, width=0),)
    yield "spike", (Step(distance=30, width=0),)
    yield "decoy", (_DECOY,)
    yield "shifted copy", (Step(take="far side", distance=4.5),)
    yield "spike", (Step(take="far side", distance=4.5, width=0),)
    yield "bridge", (_BRIDGE,)
    yield "flank", (Step(distance=3, width=0.3, host=-1),)
    yield "thin line", (Step("line", "far side", distance=2, width=0, length=2),)
    yield "scattered", (Step("halo", distance=12),)
    yield "spike", (Step(distance=0, width=0, host=-1),)
    for take in ("core", "slab", "near side", "rim"):
        yield "decoy", (Step(take=take, distance=30, width=0.3),)
    for distance in (3.5, 6, 9):
        for aim in ("out", "thin", "in"):
            yield "shifted copy", (Step(take="far side", distance=distance, aim=aim),)
        yield "spike", (Step(take="far side", distance=distance, width=0, aim="thin"),)
        yield "spike", (Step(take="core", distance=distance, width=0.1),)
        yield "shifted copy", (Step(take="slab", distance=distance, length=0.3),)
        yield "flank", (Step(distance=distance, width=0.5, host=1),)
    for distance in (7, -7, 10, -10):
        yield "blind spot", (Step(take="core", distance=distance, width=0, aim="blind"),)
    for distance in (2.8, -2.8):
        yield "split", (Step(take="core", distance=distance, width=0.3, aim="long", host=-1),)
    for distance, length in ((2.2, 1.0), (2.6, 2.0), (3.5, 3.0)):
        yield "stretch", (Step("stretch", "core", distance=distance, length=length),)
        yield "stretch", (Step("fill", "slab", distance=distance, length=length),)
    for take in ("core", "far side"):
        yield "beads", (Step("beads", take, distance=4, width=0.1),)
    yield "scattered", (Step("box"),)
    yield "scattered", (Step("box", length=5),)
    yield "scattered", (Step("ladder", distance=10, length=2),)
    yield "scattered", (Step("halo", "core", distance=5),)
    yield "far away", (Step(distance=1e3, width=30),)
    yield "decoy", (Step(distance=12, width=3),)
    for width in (0, 1):
        for take in ("core", "far side"):
            yield "bridge", (replace(_BRIDGE, width=width, take=take),)
        yield "bridge", (replace(_BRIDGE, width=width, donor=1),)
        yield "bridge", (replace(_BRIDGE, width=width, host=1),)
        yield "bridge", (replace(_BRIDGE, width=width, length=0.2),)
        yield "flank", (Step(distance=2, width=width, host=-1),)
        yield "flank", (Step(distance=3, width=width, host=-1, donor=-1, take="slab"),)
        yield "thin line", (Step("line", distance=-10, width=0.05 * width, length=5, host=-1),)
        yield "thin line", (Step("line", "core", distance=3, width=0.5 * width, length=6, aim="thin"),)
    for share in (0.3, 0.7):
        for name, other in (
            ("bridge", _BRIDGE),
            ("far away", Step(distance=1e4, width=0, aim="thin")),
            ("flank", Step(distance=3, width=0.3, host=-1)),
            ("scattered", Step("halo", "core", distance=6)),
        ):
            yield (f"spike + {name}", (Step(distance=20, width=0, share=share), replace(other, share=1 - share)))
        yield (
            "shifted copy + bridge",
            (Step(take="far side", distance=5, share=share), replace(_BRIDGE, share=1 - share)),
        )


@dataclass(frozen=True)
class Member(Recipe):
    """A recipe of the ensemble, or a descendant of one."""

    @property
    def kind(self) -> Hashable:
        return self.name, self.steps[0].take

    def mutated(self, game: Game, goal: Goal, rng: np.random.Generator) -> "Member":
        """One change. Most often it is to a step's lengths, which gain by small steps; the rest jump."""
        d, clusters = game.board.points.shape[1], game.board.clusters
        steps, at = list(self.steps), int(rng.integers(len(self.steps)))
        roll = rng.random()
        if roll < 0.06:
            return replace(self, seed=int(rng.integers(2**31)))
        if roll < 0.1:
            victims = goal.victims(rng.permutation(clusters))
            return replace(self, victims=tuple(victims.tolist()), levelled=bool(rng.integers(2)))
        if roll < 0.18 and len(steps) < 4:
            members = list(_members())
            steps.append(replace(members[rng.integers(len(members))][1][0], share=rng.uniform(0.05, 0.5)))
        elif roll < 0.22 and len(steps) > 1:
            del steps[at]
        elif roll < 0.36:
            name, options = _CHOICES[rng.integers(len(_CHOICES))]
            steps[at] = replace(steps[at], **{name: options[rng.integers(len(options))]})
        else:
            step = steps[at]
            factors = np.exp(rng.normal(0, rng.choice([0.1, 0.3, 0.8]), 4) * (rng.random(4) < 0.6)).tolist()
            turn = np.array(step.turn or np.zeros(d)) + rng.normal(0, 0.6 / d**0.5, d) * (rng.random() < 0.5)
            steps[at] = replace(
                step,
                distance=step.distance * factors[0],
                length=step.length * factors[1],
                share=step.share * factors[2],
                width=(step.width or 0.1 * (rng.random() < 0.2)) * factors[3], turn=tuple(turn.tolist()),
            )  # fmt: skip
        return replace(self, steps=tuple(steps))


def ensemble(game: Game, goal: Goal) -> list[Member]:
    """Each member against the smallest clusters that would meet the goal, then the first few against others."""
    by_size = Geometry.of(game.board).by_size
    members = list(_members())
    if game.rules.threat == "remove":
        members = [(f"{take} removed", (Step(take=take, aim=aim),)) for take in TAKES for aim in ("out", "in", "thin")]
    smallest = tuple(goal.victims(by_size).tolist())
    recipes = [Member(name, smallest, steps, steps[0].distance >= _FAR) for name, steps in members]
    by_strain = np.argsort(-game.clean.strain.astype(np.float32), kind="stable")
    orders = [by_strain, *(np.roll(by_size, -shift) for shift in (1, -1, 2))]
    others = dict.fromkeys(tuple(sorted(goal.victims(order).tolist())) for order in orders)
    others.pop(tuple(sorted(smallest)), None)
    retried = recipes[:_RETRIED]
    return recipes + [replace(recipe, victims=victims) for recipe in retried for victims in islice(others, 3)]
