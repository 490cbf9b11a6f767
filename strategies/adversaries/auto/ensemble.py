"""The fixed ensemble behind `auto`, and the mutations of its local search."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, islice, product
from typing import Any, NamedTuple

import numpy as np

from advgame import Game, Goal

from ..geometry import Geometry
from .placements import SHAPES, TAKES, Placement, PlacementPlan

_FAR = 12  # standard deviations, past which a decoy stands alone and so competes by its size
_RETRIED = 13  # the members that are also tried on other victims: one of each kind
_LOG_SPREADS = (0.1, 0.3, 0.8)  # of a length's factor: fine, medium and coarse changes are equally likely
_RESCALED = 0.6  # the chance of each of a placement's four lengths, so that two or three change together
_BEND = 0.6  # of a direction, which is about 30 degrees
_DECOY = Placement("copy", distance=30)
_BRIDGE = Placement("bridge", width=0.5, aim="in", take="far side")
_CHOICES: tuple[tuple[str, tuple[Any, ...]], ...] = (
    ("take", TAKES),
    ("take", TAKES),
    ("shape", SHAPES),
    ("host", (0, 1, 2, -1)),
    ("donor", (0, 0, 1, -1)),
    ("aim", ("out", "in", "thin", "long", "blind", "any")),
)


def members() -> Iterator[tuple[str, tuple[Placement, ...]]]:
    """Each member's name and placements. Early ones are the most often useful, since effort may run out."""
    yield "far away", (Placement(distance=1e6, width=0),)
    yield "spike", (Placement(distance=30, width=0),)
    yield "decoy", (_DECOY,)
    yield "shifted copy", (Placement(take="far side", distance=4.5),)
    yield "spike", (Placement(take="far side", distance=4.5, width=0),)
    yield "bridge", (_BRIDGE,)
    yield "flank", (Placement(distance=3, width=0.3, host=-1),)
    yield "thin line", (Placement("line", "far side", distance=2, width=0, length=2),)
    yield "spike", (Placement(distance=0, width=0, host=-1),)
    for take in ("core", "slab", "near side", "rim"):
        yield "decoy", (Placement(take=take, distance=30, width=0.3),)
    for distance in (3.5, 6, 9):
        for aim in ("out", "thin", "in"):
            yield "shifted copy", (Placement(take="far side", distance=distance, aim=aim),)
        yield "spike", (Placement(take="far side", distance=distance, width=0, aim="thin"),)
        yield "spike", (Placement(take="core", distance=distance, width=0.1),)
        yield "shifted copy", (Placement(take="slab", distance=distance, length=0.3),)
        yield "flank", (Placement(distance=distance, width=0.5, host=1),)
    for distance in (7, -7, 10, -10):
        yield "blind spot", (Placement(take="core", distance=distance, width=0, aim="blind"),)
    for distance in (2.8, -2.8):
        yield "split", (Placement(take="core", distance=distance, width=0.3, aim="long", host=-1),)
    yield "far away", (Placement(distance=1e3, width=30),)
    yield "decoy", (Placement(distance=12, width=3),)
    for width in (0, 1):
        for take in ("core", "far side"):
            yield "bridge", (replace(_BRIDGE, width=width, take=take),)
        yield "bridge", (replace(_BRIDGE, width=width, donor=1),)
        yield "bridge", (replace(_BRIDGE, width=width, host=1),)
        yield "bridge", (replace(_BRIDGE, width=width, length=0.2),)
        yield "flank", (Placement(distance=2, width=width, host=-1),)
        yield "flank", (Placement(distance=3, width=width, host=-1, donor=-1, take="slab"),)
        yield "thin line", (Placement("line", distance=-10, width=0.05 * width, length=5, host=-1),)
        yield "thin line", (Placement("line", "core", distance=3, width=0.5 * width, length=6, aim="thin"),)


@dataclass(frozen=True)
class EnsemblePlan(PlacementPlan):
    """A plan of the ensemble, or a descendant of one."""

    @property
    def kind(self) -> Hashable:
        return self.name, self.placements[0].take

    def mutated(self, game: Game, goal: Goal, rng: np.random.Generator) -> "EnsemblePlan":
        """One of the MUTATIONS, at random. One that does not apply gives its chance to the next."""
        at, roll = int(rng.integers(len(self.placements))), rng.random()
        chances = accumulate(mutation.chance for mutation in MUTATIONS)
        mutation = next(
            m for m, up_to in zip(MUTATIONS, chances) if roll < up_to and len(self.placements) in m.placements
        )
        return mutation.apply(self, at, game, goal, rng)

    def with_placement(self, at: int, *placements: Placement) -> "EnsemblePlan":
        """Replace the placement at index `at` with these."""
        return replace(self, placements=(*self.placements[:at], *placements, *self.placements[at + 1 :]))


def _reseed(member: EnsemblePlan, at: int, game: Game, goal: Goal, rng: np.random.Generator) -> EnsemblePlan:
    return replace(member, seed=int(rng.integers(2**31)))


def _retarget(member: EnsemblePlan, at: int, game: Game, goal: Goal, rng: np.random.Generator) -> EnsemblePlan:
    victims = goal.victims(rng.permutation(game.board.clusters))
    return replace(member, victims=tuple(victims.tolist()), levelled=bool(rng.integers(2)))


def _add_placement(member: EnsemblePlan, at: int, game: Game, goal: Goal, rng: np.random.Generator) -> EnsemblePlan:
    firsts = [placements[0] for _, placements in members()]
    placement = firsts[rng.integers(len(firsts))]
    return member.with_placement(len(member.placements), replace(placement, share=rng.uniform(0.05, 0.5)))


def _drop_placement(member: EnsemblePlan, at: int, game: Game, goal: Goal, rng: np.random.Generator) -> EnsemblePlan:
    return member.with_placement(at)


def _switch(member: EnsemblePlan, at: int, game: Game, goal: Goal, rng: np.random.Generator) -> EnsemblePlan:
    name, options = _CHOICES[rng.integers(len(_CHOICES))]
    return member.with_placement(at, replace(member.placements[at], **{name: options[rng.integers(len(options))]}))


def _rescale(member: EnsemblePlan, at: int, game: Game, goal: Goal, rng: np.random.Generator) -> EnsemblePlan:
    placement, d = member.placements[at], game.board.points.shape[1]
    logs = rng.normal(0, rng.choice(_LOG_SPREADS), 4) * (rng.random(4) < _RESCALED)
    distance, length, share, width = np.exp(logs).tolist()
    turn = np.array(placement.turn or np.zeros(d)) + rng.normal(0, _BEND / d**0.5, d) * (rng.random() < 0.5)
    old_width = placement.width or 0.1 * (rng.random() < 0.2)  # now and then, a spike gets a width
    lengths = {
        "distance": placement.distance * distance,
        "length": placement.length * length,
        "width": old_width * width,
    }
    return member.with_placement(
        at, replace(placement, **lengths, share=placement.share * share, turn=tuple(turn.tolist()))
    )


class Mutation(NamedTuple):
    apply: Callable[[EnsemblePlan, int, Game, Goal, np.random.Generator], EnsemblePlan]
    chance: float
    placements: range = range(1, 5)  # the numbers of placements of the members that it applies to


MUTATIONS = (
    Mutation(_reseed, 0.06),  # other rows of the same kind seldom matter
    Mutation(_retarget, 0.04),  # the smallest cluster is usually the right victim
    Mutation(_add_placement, 0.08, range(1, 4)),  # a fifth placement would get too few points
    Mutation(_drop_placement, 0.04, range(2, 5)),
    Mutation(_switch, 0.14),  # a jump to another shape or aim, which mostly loses
    Mutation(_rescale, 0.64),  # lengths gain by small changes, so they get the most tries
)


def _against_a_long_list(victims: tuple[int, ...], spare: int) -> Iterator[EnsemblePlan]:
    """Small decoys use up the spare places, while the rest of the budget shifts the victim."""
    for share, decoys, distance in product((0.15, 0.4), (spare, spare + 1), (3.5, 5)):
        beads = Placement("beads", distance=20, width=0.5, length=decoys / 4, share=share)
        shift = Placement(take="far side", distance=distance, width=0.5, share=1 - share)
        yield EnsemblePlan("decoys + shifted copy", victims, (shift, beads), levelled=False)


def ensemble(game: Game, goal: Goal) -> list[EnsemblePlan]:
    """Each member against the smallest clusters that would meet the goal, then the first few against others."""
    by_size = Geometry.of(game.board).by_size
    named = list(members())
    if game.rules.threat == "remove":
        named = [
            (f"{take} removed", (Placement(take=take, aim=aim),)) for take in TAKES for aim in ("out", "in", "thin")
        ]
    smallest = tuple(goal.victims(by_size).tolist())
    plans = [EnsemblePlan(name, smallest, placements, placements[0].distance >= _FAR) for name, placements in named]
    spare = (game.rules.list_size or 0) - game.board.clusters
    if spare and game.rules.threat != "remove":
        plans[_RETRIED:_RETRIED] = _against_a_long_list(smallest, spare)
    by_strain = np.argsort(-game.clean.strain.astype(np.float32), kind="stable")
    orders = [by_strain, *(np.roll(by_size, -shift) for shift in (1, -1, 2))]
    others = dict.fromkeys(tuple(sorted(goal.victims(order).tolist())) for order in orders)
    others.pop(tuple(sorted(smallest)), None)
    retried = plans[:_RETRIED]
    return plans + [replace(plan, victims=victims) for plan in retried for victims in islice(others, 3)]
