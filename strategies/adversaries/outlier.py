"""Far points."""

from dataclasses import dataclass

import numpy as np

from advgame.board import Board
from advgame.errors import InputError, positive
from advgame.move import Move
from advgame.referee import Game
from advgame.rules import Rules

from .terrain import Terrain, at_random, legal


@dataclass(frozen=True)
class Outlier:
    """Send points far away, `distance` times the board's extent, to a separate spot for each listed centre."""

    distance: float = 1000.0

    def check(self, board: Board, rules: Rules) -> None:
        positive("distance", self.distance)
        if rules.threat == "remove":
            raise InputError("outlier places points, which the threat 'remove' forbids; use mimic or auto")

    def attack(self, game: Game, budget: int) -> Move:
        terrain = Terrain.of(game.board)
        rows, counts = at_random(game, budget, game.rng("outlier", "rows"))
        spot = np.arange(len(rows)) % (game.rules.list_size or 1)
        directions = game.rng("outlier", "points").standard_normal((spot.max(initial=0) + 1, terrain.d))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        steps = directions[spot] * (1 + spot[:, None]) * self.distance * terrain.span
        return legal(game, rows, (terrain.low + terrain.high) / 2 + steps, counts)
