"""The optimal attack on top-K."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from advgame.arrays import Floats, pair
from advgame.board import Board
from advgame.errors import InputError
from advgame.ladder import attack_once, climb
from advgame.move import Move
from advgame.overpower import largest
from advgame.referee import Game
from advgame.rules import Rules


@dataclass(frozen=True)
class HistogramCut:
    """Cut the smallest clusters down to a water level, and raise challengers to it. Optimal against top-k.

    The routine that Sharma and Ghose (2018) name; docs/theory.md gives it and its proof.
    """

    def check(self, board: Board, rules: Rules) -> None:
        if not board.flat:
            raise InputError("histogram-cut needs clusters of zero variance, and these have spread; use mimic or auto")

    def attack(self, game: Game, budget: int) -> Move:
        k = game._overpower.most(budget)
        if k:
            return game.confine(cut(game, k))
        # Too little to knock anything off top-K's list, but a start on it may fool another defender.
        whole = cut(game, 1)
        counts = np.diff(np.minimum(np.cumsum(whole.counts), budget), prepend=0)
        return game.confine(Move(whole.rows, whole.points, counts))

    def search(self, game: Game) -> None:
        if not game._solved:
            climb(game, partial(attack_once, game, self))
            return
        for keep in game.keep:
            game.play(cut(game, game.board.clusters - keep + 1), attack="histogram-cut")


def cut(game: Game, k: int) -> Move:
    """The cheapest move that knocks k clusters off top-K's list."""
    board, threat = game.board, game.rules.threat
    places, counts, place_of_row = board._merged
    take, give = game._overpower.plan(k)
    sizes = counts[board._homes]
    victims = largest(sizes.max() + 1 - sizes, k)
    victims = board._homes[victims[np.argsort(sizes[victims], kind="stable")]]
    runners = game._runners_up[largest(counts[game._runners_up], len(give))]
    runners = runners[np.argsort(-counts[runners], kind="stable")]
    targets = np.concatenate([places[runners], _decoys(game, len(give) - len(runners))])
    if threat == "add":
        return Move(None, targets[give > 0], give[give > 0])
    rows = victims
    if place_of_row is not None:  # a victim may be spread over several identical rows
        rows = np.concatenate([np.flatnonzero(place_of_row == victim) for victim in victims])
        held = np.add.reduceat(board.counts[rows], np.flatnonzero(np.diff(place_of_row[rows], prepend=-1)))
        ends = np.cumsum(board.counts[rows])
        caps = np.cumsum(held) - held + take
        cap = caps[np.searchsorted(np.cumsum(held), ends).clip(0, k - 1)]
        take = np.clip(cap - (ends - board.counts[rows]), 0, board.counts[rows])
    if threat == "remove":
        return Move(rows[take > 0], None, take[take > 0])
    source, target, amounts = pair(take, give)
    return Move(rows[source], targets[target], amounts)


def _decoys(game: Game, n: int) -> Floats:
    """Places where nothing stands: past the last item, or between the first two if the move is bounded."""
    places = game.board._merged[0]
    steps = np.arange(1.0, n + 1)[:, None]
    if game.rules.bounded and len(places) > 1:
        return places[0] + (places[1] - places[0]) * steps / (n + 1)
    if game.board.histogram:
        return places[-1] + steps
    span = np.ptp(places, axis=0)
    return places.max(axis=0) + steps * np.where(span > 0, span, np.maximum(np.abs(places[0]), 1.0))
