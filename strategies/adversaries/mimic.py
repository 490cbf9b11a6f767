"""Histogram cutting with spread."""

from dataclasses import dataclass

import numpy as np

from advgame import Board, Game, Move, Rules
from advgame.toolkit import Ints, even, level, pair, positive

from .geometry import Geometry, legal, new_entries
from .histogram_cut import HistogramCut

_MOST_GOALS = 5  # tried at one budget, at a fit each: those whose limits are nearest to it


@dataclass(frozen=True)
class Mimic:
    """Move step of the smallest clusters, offsets kept, to make decoys `distance` board extents away.

    It tries the number of victims that each goal asks for, and plays the move that does most damage.

    Parameters
    ----------
    distance : float, default 2.0

    Examples
    --------
    >>> board = advgame.Board.from_points([0, 1, 2, 3, 10, 11], [0, 0, 0, 0, 1, 1])
    >>> advgame.play(board, "top-k", advgame.strategies.Mimic(), budget=1, keep=2).move.rows.item() in (4, 5)
    True
    """

    distance: float = 2.0

    def check(self, board: Board, rules: Rules) -> None:
        """Raise InputError if it cannot play on this `board` under these `rules`."""
        positive("distance", self.distance)

    def attack(self, game: Game, budget: int) -> Move:
        """Return its move in `game`, which costs at most `budget`."""
        if game.board.flat:
            return HistogramCut().attack(game, budget)
        by_size = Geometry.of(game.board).by_size
        nearest = sorted(game.goals, key=lambda goal: abs(game.limit(goal) - budget))[:_MOST_GOALS]
        moves = [self._decoys(game, budget, goal.victims(by_size)) for goal in game.goals if goal in nearest]
        if len(moves) == 1:
            return moves[0]
        return min(moves, key=lambda move: game.play(move, budget, "mimic").survivors)

    def _decoys(self, game: Game, budget: int, victims: Ints) -> Move:
        geometry, adds = Geometry.of(game.board), game.rules.threat == "add"
        k = len(victims)
        entries = []
        for victim, amount in zip(victims, even(budget, k) if adds else level(budget, geometry.sizes[victims])):
            rows = game.rng("mimic", int(victim)).permutation(geometry.members[victim])
            counts = new_entries(int(amount))
            entries.append((np.resize(rows, len(counts)), counts) if adds else geometry.take(rows, int(amount)))
        rows, counts = (np.concatenate(column) for column in zip(*entries))
        decoys = (game.rules.list_size or 0) - game.board.clusters + k
        source, decoy, counts = pair(counts, even(int(counts.sum()), decoys))
        rows = rows[source]
        # Each point takes on the shape of its decoy's victim, so that every decoy is one clean cluster.
        offsets = geometry.points[rows] - geometry.centres[game.board.labels[rows]]
        for own in victims:
            for j in np.unique(decoy[game.board.labels[rows] == own]):
                if victims[j % k] != own:
                    these = (game.board.labels[rows] == own) & (decoy == j)
                    offsets[these] = offsets[these] @ geometry.root(own)[1] @ geometry.root(victims[j % k])[0]
        places = geometry.high + (1 + decoy[:, None]) * self.distance * geometry.span
        return legal(game, rows, places + offsets, counts)
