"""Far points."""

from dataclasses import dataclass

import numpy as np

from advgame import Board, Game, InputError, Move, Rules
from advgame.toolkit import positive

from .geometry import Geometry, at_random, legal


@dataclass(frozen=True)
class Outlier:
    """Send points far away, `distance` times the board's extent, to a separate spot for each listed centre.

    Parameters
    ----------
    distance : float, default 1000.0

    Examples
    --------
    >>> board = advgame.Board.from_points([0, 1, 2, 10, 11, 12], [0, 0, 0, 1, 1, 1])
    >>> advgame.play(board, "em", advgame.strategies.Outlier(), budget=1).survivors < 2
    True
    """

    distance: float = 1000.0

    def check(self, board: Board, rules: Rules) -> None:
        """Raise InputError if it cannot play on this `board` under these `rules`."""
        positive("distance", self.distance)
        if rules.threat == "remove":
            raise InputError("outlier places points, which the threat 'remove' forbids; use mimic or auto")

    def attack(self, game: Game, budget: int) -> Move:
        """Return its move in `game`, which costs at most `budget`."""
        geometry = Geometry.of(game.board)
        rows, counts = at_random(game, budget, game.rng("outlier", "rows"))
        spot = np.arange(len(rows)) % (game.rules.list_size or 1)
        directions = game.rng("outlier", "points").standard_normal((spot.max(initial=0) + 1, geometry.d))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        offsets = directions[spot] * (1 + spot[:, None]) * self.distance * geometry.span
        return legal(game, rows, (geometry.low + geometry.high) / 2 + offsets, counts)
