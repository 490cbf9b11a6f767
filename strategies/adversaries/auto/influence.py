"""Deletions chosen by their influence, as measured: which patch of rows, once gone, strains the goal most?"""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from advgame import Game, Goal, Move
from advgame.toolkit import Floats, Ints

from ..geometry import Geometry, nearest_of

_PATCHES = 24  # a fit measures each, so more would leave no effort for a second look
_REMEASURED = 6  # after each deletion, only the most promising are measured again


@dataclass(frozen=True, eq=False)
class Deletion:
    """Each row belongs to the patch of its nearest spot. Delete the patches in the order of `spots`."""

    spots: Floats
    name: str = "influential rows removed"

    @property
    def kind(self) -> Hashable:
        return self.name

    def patches(self, game: Game) -> Ints:
        geometry = Geometry.of(game.board)
        return nearest_of(geometry.points / geometry.sigmas, self.spots / geometry.sigmas)[0]

    def move(self, game: Game, budget: int) -> Move:
        geometry = Geometry.of(game.board)
        rows = geometry.by_remoteness
        rows, counts = geometry.take(rows[np.argsort(self.patches(game)[rows], kind="stable")], budget)
        return Move(rows, None, counts)

    def mutated(self, game: Game, goal: Goal, rng: np.random.Generator) -> "Deletion":
        """Move one patch forward, or shift a leading one."""
        spots, leading = self.spots.copy(), rng.integers(min(_REMEASURED, len(self.spots)))
        if rng.random() < 0.5:
            other = rng.integers(len(spots))
            spots[[leading, other]] = spots[[other, leading]]
        else:
            spots[leading] += Geometry.of(game.board).sigmas * rng.normal(0, 0.3, spots.shape[1])
        return replace(self, spots=spots)


def most_influential(game: Game, goal: Goal) -> Deletion:
    """Greedily delete the patch that gains most for each row, until it wins or is dearer than the best break."""
    geometry, board = Geometry.of(game.board), game.board
    rng = game.rng("influence", goal.victims(geometry.by_size).tolist())
    # Half are remote rows, which hold a scale or a boundary in place.
    remote = geometry.by_remoteness[: max(len(geometry.by_remoteness) // 10, _PATCHES)]
    rows = np.unique([rng.choice(pool, _PATCHES // 2) for pool in (remote, geometry.by_remoteness)])
    plan = Deletion(np.unique(geometry.points[rows], axis=0))
    patches = plan.patches(game)
    sizes = np.maximum(np.bincount(patches, board.counts, len(plan.spots)), 1)
    gains, closeness = np.full(len(sizes), np.inf), goal.closeness(game.clean)
    chosen: list[int] = []

    def without(patch: int) -> Move:
        rows = np.flatnonzero(np.isin(patches, [*chosen, patch]))
        return Move(rows, None, board.counts[rows])

    best = game.best(goal)
    while closeness < 1 and len(chosen) < len(sizes) and sizes[chosen].sum() < (best.budget if best else np.inf):
        open_ = [patch for patch in np.argsort(-gains, kind="stable").tolist() if patch not in chosen]
        open_ = open_[:_REMEASURED] if chosen else open_
        reached = {}
        for patch in open_:
            reached[patch] = goal.closeness(game.play(without(patch), attack=plan.name))
            gains[patch] = (reached[patch] - closeness) / sizes[patch]
        chosen.append(max(open_, key=lambda patch: gains[patch]))
        closeness = reached[chosen[-1]]
    rest = [patch for patch in np.argsort(-gains, kind="stable").tolist() if patch not in chosen]
    return Deletion(plan.spots[chosen + rest])
