"""What the local search asks of an attack."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from advgame import Board, Game, Goal, Move
from advgame.toolkit import Bools, Floats, Ints


class MovePlan(Protocol):
    """Makes a move of any size. It names no row, so one that was found on a sample plays on the whole board."""

    @property
    def name(self) -> str: ...

    @property
    def kind(self) -> Hashable:
        """Plans of one kind compete for one place among the elites."""

    def move(self, game: Game, budget: int) -> Move: ...

    def mutated(self, game: Game, goal: Goal, rng: np.random.Generator) -> "MovePlan": ...


@dataclass(frozen=True, eq=False)
class Ordered:
    """Entries for one board, the most useful first. A move is the first few."""

    name: str
    board: Board
    rows: Ints | None
    points: Floats | None = None

    @property
    def kind(self) -> Hashable:
        return self.name

    def __len__(self) -> int:
        return len(np.asarray(self.points if self.rows is None else self.rows))

    def move(self, game: Game, budget: int) -> Move:
        if game.board is not self.board or not len(self):  # it was made for a sample
            return Move()
        return game.confine(Move(*(None if part is None else part[:budget] for part in (self.rows, self.points))))

    def mutated(self, game: Game, goal: Goal, rng: np.random.Generator) -> "Ordered":
        """A few entries from just past the best budget so far change places with earlier ones."""
        best, order = game.best(goal), np.arange(len(self))
        cut = min(best.budget if best else len(self), len(self))
        for _ in range(rng.integers(1, 4) if cut else 0):
            early, late = int(rng.integers(cut)), min(cut - 1 + int(rng.geometric(0.2)), len(self) - 1)
            order[[early, late]] = order[[late, early]]
        rows = None if self.rows is None else self.rows[order]
        return replace(self, rows=rows, points=None if self.points is None else self.points[order])


def loses(goal: Goal, game: Game, alive: Bools) -> bool:
    """Whether a round that left these clusters alive would meet the goal."""
    return goal.met(replace(game.clean, alive=alive, survivors=int(alive.sum())))
