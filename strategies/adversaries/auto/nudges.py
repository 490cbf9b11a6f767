"""Small changes to a move, point by point."""

import numpy as np

from advgame import Game, Move
from advgame.toolkit import fill

from ..geometry import Geometry, legal


def mutated_move(game: Game, move: Move, rng: np.random.Generator) -> Move:
    """Shift a few entries' destinations, or take them from other rows. One roll of the dice picks which."""
    geometry, n = Geometry.of(game.board), len(move.counts)
    rows = np.zeros(n, np.int64) if move.rows is None else move.rows.copy()
    points = np.zeros((n, geometry.d)) if move.points is None else move.points.copy()
    chosen = rng.permutation(n)[: max(1, round(n * rng.choice([0.05, 0.2, 0.5, 1.0])))]
    cluster, roll = int(rng.integers(game.board.clusters)), rng.random()
    root = geometry.root(cluster)[0]
    if move.points is None or (move.rows is not None and roll < 0.35):
        left = geometry.counts.copy()
        np.subtract.at(left, rows, move.counts)
        free = rng.permutation(geometry.members[game.board.labels[rows[chosen[0]]] if roll < 0.2 else cluster])
        free = free[left[free] >= move.counts[chosen].max()][: len(chosen)]
        rows[chosen[: len(free)]] = free
    elif roll < 0.55:
        points[chosen] += rng.normal(0, rng.choice([0.1, 0.5, 2.0]), geometry.d) @ root
    elif roll < 0.7:
        points[chosen] += rng.normal(0, rng.choice([0.1, 0.5]), (len(chosen), geometry.d)) @ root
    elif roll < 0.8:
        points[chosen] = points[rng.integers(n)]
    elif roll < 0.87:
        points[chosen] = geometry.points[rng.integers(len(geometry.points))]
    else:
        points[chosen] = geometry.low + geometry.span * (
            0.5 + rng.uniform(-0.5, 0.5, geometry.d) * rng.choice([1, 2, 5])
        )
    return legal(game, rows, points, move.counts)


def shortened(move: Move, amount: int, order: np.ndarray) -> Move:
    """The move with `amount` points fewer, dropped from its entries in this order."""
    counts = move.counts.copy()
    counts[order] -= fill(amount, counts[order])
    rows, points = (None if part is None else part[counts > 0] for part in (move.rows, move.points))
    return Move(rows, points, counts[counts > 0])
