"""Small changes to a move, point by point."""

import numpy as np

from advgame import Game, Move
from advgame.toolkit import fill

from ..geometry import Geometry, legal

# One roll between 0 and 1 picks the first change whose figure is above it. Small changes win most often.
_SAME_CLUSTER = 0.2  # take other rows of the same cluster
_OTHER_ROWS = 0.35  # take rows of any cluster
_SHIFT = 0.55  # shift the destinations together
_JITTER = 0.7  # shift each by itself
_GATHER = 0.8  # put them on another entry's destination
_COPY = 0.87  # put them on a clean row; any higher roll puts them anywhere near the data


def mutated_move(game: Game, move: Move, rng: np.random.Generator) -> Move:
    """Shift a few entries' destinations, or take them from other rows."""
    geometry, n = Geometry.of(game.board), len(move.counts)
    rows = np.zeros(n, np.int64) if move.rows is None else move.rows.copy()
    points = np.zeros((n, geometry.d)) if move.points is None else move.points.copy()
    chosen = rng.permutation(n)[: max(1, round(n * rng.choice([0.05, 0.2, 0.5, 1.0])))]
    cluster, roll = int(rng.integers(game.board.clusters)), rng.random()
    root = geometry.root(cluster)[0]
    if move.points is None or (move.rows is not None and roll < _OTHER_ROWS):
        left = geometry.counts.copy()
        np.subtract.at(left, rows, move.counts)
        free = rng.permutation(
            geometry.members[game.board.labels[rows[chosen[0]]] if roll < _SAME_CLUSTER else cluster]
        )
        free = free[left[free] >= move.counts[chosen].max()][: len(chosen)]
        rows[chosen[: len(free)]] = free
    elif roll < _SHIFT:
        points[chosen] += rng.normal(0, rng.choice([0.1, 0.5, 2.0]), geometry.d) @ root
    elif roll < _JITTER:
        points[chosen] += rng.normal(0, rng.choice([0.1, 0.5]), (len(chosen), geometry.d)) @ root
    elif roll < _GATHER:
        points[chosen] = points[rng.integers(n)]
    elif roll < _COPY:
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
