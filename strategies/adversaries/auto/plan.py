"""What the local search asks of an attack."""

from collections.abc import Hashable
from typing import Protocol

import numpy as np

from advgame import Game, Goal, Move


class Plan(Protocol):
    """Makes a move of any size. It names no row, so one that was found on a sample plays on the whole board."""

    @property
    def name(self) -> str: ...

    @property
    def kind(self) -> Hashable:
        """Plans of one kind compete for one place among the elites."""

    def move(self, game: Game, budget: int) -> Move: ...

    def mutated(self, game: Game, goal: Goal, rng: np.random.Generator) -> "Plan": ...
