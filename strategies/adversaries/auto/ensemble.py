"""The fixed ensemble behind `auto`, and the mutations of its local search."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, islice, product
from typing import Any, NamedTuple

import numpy as np

from advgame import Game, Goal

from ..geometry import Geometry
from .recipes import SHAPES, TAKES, Recipe, Step

_FAR = 12  # standard deviations, past which a decoy stands alone and so competes by its size
_RETRIED = 14  # the members that are also tried on other victims: one of each kind
_LOG_SPREADS = (0.1, 0.3, 0.8)  # of a length's factor: fine, medium and coarse changes are equally likely
_RESCALED = 0.6  # the chance of each of a step's four lengths, so that two or three change together
_BEND = 0.6  # of a direction, which is about 30 degrees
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
        """One of the MUTATIONS, at random. One that does not apply gives its chance to the next."""
        at, roll = int(rng.integers(len(self.steps))), rng.random()
        chances = accumulate(mutation.chance for mutation in MUTATIONS)
        mutation = next(m for m, up_to in zip(MUTATIONS, chances) if roll < up_to and len(self.steps) in m.steps)
        return mutation.apply(self, at, game, goal, rng)

    def with_step(self, at: int, *steps: Step) -> "Member":
        """These steps take the place of the one `at` that position."""
        return replace(self, steps=(*self.steps[:at], *steps, *self.steps[at + 1 :]))


def _reseed(member: Member, at: int, game: Game, goal: Goal, rng: np.random.Generator) -> Member:
    return replace(member, seed=int(rng.integers(2**31)))


def _retarget(member: Member, at: int, game: Game, goal: Goal, rng: np.random.Generator) -> Member:
    victims = goal.victims(rng.permutation(game.board.clusters))
    return replace(member, victims=tuple(victims.tolist()), levelled=bool(rng.integers(2)))


def _add_step(member: Member, at: int, game: Game, goal: Goal, rng: np.random.Generator) -> Member:
    first_steps = [steps[0] for _, steps in _members()]
    step = first_steps[rng.integers(len(first_steps))]
    return member.with_step(len(member.steps), replace(step, share=rng.uniform(0.05, 0.5)))


def _drop_step(member: Member, at: int, game: Game, goal: Goal, rng: np.random.Generator) -> Member:
    return member.with_step(at)


def _switch(member: Member, at: int, game: Game, goal: Goal, rng: np.random.Generator) -> Member:
    name, options = _CHOICES[rng.integers(len(_CHOICES))]
    return member.with_step(at, replace(member.steps[at], **{name: options[rng.integers(len(options))]}))


def _rescale(member: Member, at: int, game: Game, goal: Goal, rng: np.random.Generator) -> Member:
    step, d = member.steps[at], game.board.points.shape[1]
    logs = rng.normal(0, rng.choice(_LOG_SPREADS), 4) * (rng.random(4) < _RESCALED)
    distance, length, share, width = np.exp(logs).tolist()
    turn = np.array(step.turn or np.zeros(d)) + rng.normal(0, _BEND / d**0.5, d) * (rng.random() < 0.5)
    old_width = step.width or 0.1 * (rng.random() < 0.2)  # now and then, a spike gets a width
    lengths = {"distance": step.distance * distance, "length": step.length * length, "width": old_width * width}
    return member.with_step(at, replace(step, **lengths, share=step.share * share, turn=tuple(turn.tolist())))


class Mutation(NamedTuple):
    apply: Callable[[Member, int, Game, Goal, np.random.Generator], Member]
    chance: float
    steps: range = range(1, 5)  # the numbers of steps of the members that it applies to


MUTATIONS = (
    Mutation(_reseed, 0.06),  # other rows of the same kind seldom matter
    Mutation(_retarget, 0.04),  # the smallest cluster is usually the right victim
    Mutation(_add_step, 0.08, range(1, 4)),  # a fifth step would get too few points
    Mutation(_drop_step, 0.04, range(2, 5)),
    Mutation(_switch, 0.14),  # a jump to another shape or aim, which mostly loses
    Mutation(_rescale, 0.64),  # lengths gain by small changes, so they get the most tries
)


def _against_a_long_list(victims: tuple[int, ...], spare: int) -> Iterator[Member]:
    """Small decoys use up the spare places, while the rest of the budget shifts the victim."""
    for share, decoys, distance in product((0.15, 0.4), (spare, spare + 1), (3.5, 5)):
        beads = Step("beads", distance=20, width=0.5, length=decoys / 4, share=share)
        shift = Step(take="far side", distance=distance, width=0.5, share=1 - share)
        yield Member("decoys + shifted copy", victims, (shift, beads), levelled=False)


def ensemble(game: Game, goal: Goal) -> list[Member]:
    """Each member against the smallest clusters that would meet the goal, then the first few against others."""
    by_size = Geometry.of(game.board).by_size
    members = list(_members())
    if game.rules.threat == "remove":
        members = [(f"{take} removed", (Step(take=take, aim=aim),)) for take in TAKES for aim in ("out", "in", "thin")]
    smallest = tuple(goal.victims(by_size).tolist())
    recipes = [Member(name, smallest, steps, steps[0].distance >= _FAR) for name, steps in members]
    spare = (game.rules.list_size or 0) - game.board.clusters
    if spare and game.rules.threat != "remove":
        recipes[_RETRIED:_RETRIED] = _against_a_long_list(smallest, spare)
    by_strain = np.argsort(-game.clean.strain.astype(np.float32), kind="stable")
    orders = [by_strain, *(np.roll(by_size, -shift) for shift in (1, -1, 2))]
    others = dict.fromkeys(tuple(sorted(goal.victims(order).tolist())) for order in orders)
    others.pop(tuple(sorted(smallest)), None)
    retried = recipes[:_RETRIED]
    return recipes + [replace(recipe, victims=victims) for recipe in retried for victims in islice(others, 3)]
