"""Histogram cutting with spread."""

from dataclasses import dataclass

import numpy as np

from advgame.arrays import even, level, pair
from advgame.board import Board
from advgame.errors import positive
from advgame.move import Move
from advgame.referee import Game
from advgame.rules import Rules

from .histogram_cut import HistogramCut
from .terrain import Terrain, legal, new_entries


@dataclass(frozen=True)
class Mimic:
    """Move part of the smallest clusters, offsets kept, to make decoys `distance` board extents away.

    It tries the number of victims that each `keep` asks for, and plays the move that does most damage.
    """

    distance: float = 2.0

    def check(self, board: Board, rules: Rules) -> None:
        positive("distance", self.distance)

    def attack(self, game: Game, budget: int) -> Move:
        if game.board.flat:
            return HistogramCut().attack(game, budget)
        moves = [self._decoys(game, budget, game.board.clusters - keep + 1) for keep in game.keep]
        if len(moves) == 1:
            return moves[0]
        return min(moves, key=lambda move: game.play(move, budget, "mimic").survivors)

    def _decoys(self, game: Game, budget: int, k: int) -> Move:
        terrain, adds = Terrain.of(game.board), game.rules.threat == "add"
        victims = terrain.by_size[:k]
        entries = []
        for victim, amount in zip(victims, even(budget, k) if adds else level(budget, terrain.sizes[victims])):
            rows = game.rng("mimic", int(victim)).permutation(terrain.members[victim])
            counts = new_entries(int(amount))
            entries.append((np.resize(rows, len(counts)), counts) if adds else terrain.take(rows, int(amount)))
        rows, counts = (np.concatenate(parts) for parts in zip(*entries))
        decoys = (game.rules.list_size or 0) - game.board.clusters + k
        source, decoy, counts = pair(counts, even(int(counts.sum()), decoys))
        rows = rows[source]
        # Each point takes on the shape of its decoy's victim, so that every decoy is one clean cluster.
        offsets = terrain.points[rows] - terrain.centres[game.board.labels[rows]]
        for own in victims:
            for j in np.unique(decoy[game.board.labels[rows] == own]):
                if victims[j % k] != own:
                    these = (game.board.labels[rows] == own) & (decoy == j)
                    offsets[these] = offsets[these] @ terrain.root(own)[1] @ terrain.root(victims[j % k])[0]
        places = terrain.high + (1 + decoy[:, None]) * self.distance * terrain.span
        return legal(game, rows, places + offsets, counts)
