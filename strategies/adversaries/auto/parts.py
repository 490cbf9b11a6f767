"""Against a vote: spoil each part with as few rows as will do, since a majority of the parts must fall."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from advgame import Game, Goal, Move
from advgame.toolkit import Floats, Ints

from ..geometry import Geometry, legal

_SPARE = 6  # candidates for each place to fill, so that nearly every part gets its share
_FAR = 1e3  # spans of the data, which is far for a part of any size
_JITTER = 0.01  # of the distance from the centre: enough to change a row's hash, even in whole numbers
_DEPTHS = (2, 4, 8, 16, 32)


@dataclass(frozen=True, eq=False)
class Aimed:
    """`depth` rows near one spot in each part, for as many parts as the budget covers."""

    game: Game
    victim: int
    spot: Floats
    depth: int = 1
    name: str = "a row in each part"

    @property
    def kind(self) -> Hashable:
        return self.spot.tobytes(), self.depth

    @cached_property
    def _entries(self) -> tuple[Ints, Floats]:
        """The rows to take and the points to place, in the order in which to use them."""
        game, geometry = self.game, Geometry.of(self.game.board)
        wanted = _SPARE * self.depth * number_of_parts(game)
        rows = np.resize(geometry.ranked(self.victim, "random"), wanted)
        if game.rules.values == "copies":  # the copy number varies the hash too
            nearest = np.argsort((((geometry.points - self.spot) / geometry.sigmas) ** 2).sum(axis=1), kind="stable")
            points = geometry.points[np.resize(nearest[: max(wanted // 20, 1)], wanted)]
        else:
            width = np.abs(self.spot - geometry.centres.mean(axis=0)) + geometry.sigmas
            points = self.spot + _JITTER * width * game.rng("parts").standard_normal((wanted, geometry.d))
        move = legal(game, rows, points, np.ones(wanted, np.int64))
        if move.points is None:
            return rows[:0], points[:0]
        rows, parts = rows[: len(move.counts)] if move.rows is None else move.rows, np.asarray(game.parts(move.points))
        order = np.argsort(parts, kind="stable")
        turn = np.arange(len(order)) - np.searchsorted(parts[order], parts[order])
        order = order[np.argsort(turn // self.depth, kind="stable")]
        if game.rules.threat == "replace" and game.rules.frozen:  # each point was made for its own row
            order = order[np.sort(np.unique(rows[order], return_index=True)[1])]
            return rows[order], move.points[order]
        return geometry.ranked(self.victim, "random"), move.points[order]

    def move(self, game: Game, budget: int) -> Move:
        rows, points = self._entries
        n = min(budget, len(points), len(rows) if game.rules.threat == "replace" else budget)
        return legal(game, rows[:n], points[:n], np.ones(n, np.int64)) if n else Move()

    def mutated(self, game: Game, goal: Goal, rng: np.random.Generator) -> "Aimed":
        centre = Geometry.of(game.board).centres.mean(axis=0)
        return replace(self, spot=centre + (self.spot - centre) * rng.normal(1, 0.7, len(centre)))


@dataclass(frozen=True, eq=False)
class Starved:
    """Delete the victim's rows part by part, first where it has fewest."""

    victim: int
    name: str = "a cluster removed from each part"

    @property
    def kind(self) -> Hashable:
        return self.victim

    def move(self, game: Game, budget: int) -> Move:
        geometry = Geometry.of(game.board)
        rows = geometry.members[self.victim]
        parts = np.asarray(game.parts())[rows]
        rows, counts = geometry.take(rows[np.lexsort((parts, np.bincount(parts)[parts]))], budget)
        return Move(rows, None, counts)

    def mutated(self, game: Game, goal: Goal, rng: np.random.Generator) -> "Starved":
        return self


def number_of_parts(game: Game) -> int:
    """1 unless the defender votes."""
    parts = game.parts()
    return 1 if parts is None else int(parts.max()) + 1


def aimed_plans(game: Game, goal: Goal) -> Iterator[tuple[Aimed | Starved, int]]:
    """Each with the budget that covers every part."""
    geometry, parts = Geometry.of(game.board), number_of_parts(game)
    victim = int(goal.victims(geometry.by_size)[0])
    if game.rules.threat == "remove":
        yield Starved(victim), int(geometry.sizes[victim])
        return
    centre = geometry.centres.mean(axis=0)
    if game.rules.values == "any":
        # A far value in one column makes a scaler flatten that column.
        for direction in [np.ones(geometry.d), *np.eye(min(geometry.d, 4), geometry.d)]:
            yield Aimed(game, victim, centre + _FAR * geometry.span * direction), parts
    for depth in (1, *_DEPTHS):
        for row in geometry.by_remoteness[:2]:
            yield Aimed(game, victim, geometry.points[row], depth), depth * parts
