"""The two-worlds argument, as a program that runs against any defender."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from . import limits
from . import move as moves
from .arrays import Floats, Ints, even, pair
from .board import Board, histogram_board
from .move import Move
from .referee import Game, Grouping, _Crash
from .rules import Rules
from .scoring import Scorer, group_means
from .search import new_game

_MOST_WORLDS = 100


@dataclass(frozen=True, eq=False)
class Proof:
    """Clean worlds, a move in each that leads to the same data, and how one answer fares in each.

    `worlds[0]` is the given board. `centres` is what the defender listed for `points` and `counts`.
    """

    budget: int
    survivors: tuple[int, ...]
    worlds: tuple[Board, ...] = field(repr=False)
    moves: tuple[Move, ...] = field(repr=False)
    points: Floats = field(repr=False)
    counts: Ints = field(repr=False)
    centres: Floats = field(repr=False)

    @property
    def failed(self) -> tuple[int, ...]:
        """The worlds in which the defender lost a cluster. There is always one."""
        return tuple(i for i, kept in enumerate(self.survivors) if kept < self.worlds[i].clusters)


def two_worlds(
    board: Board, defender: Any, *, list_size: int | None = None, tolerance: float = 2.0, seed: int = 0
) -> Proof:
    """Build R - K + 2 worlds that replacing `budget` points makes alike, and run the defender once.

    Its list is scored as it stands, with no tie rule. A clusterer without centres lists its largest
    groups' means, and a defender that raises lists nothing.
    """
    game = new_game(board, defender, None, Rules(list_size=list_size, tolerance=tolerance), seed, keep=board.clusters)
    places = game.rules.list_size or 0
    number = places - board.clusters + 2
    limits.require(number, _MOST_WORLDS, "worlds", "lower list_size")
    worlds, routes = _swapped(game, number) if board.histogram else _shifted(game, number)
    budget = max(route.cost for route in routes)
    data = moves.apply(worlds[0], routes[0])
    try:
        answer = game._answer(data, game.rules.eta_at(budget, board.total), game.seed)
    except _Crash:
        answer = data.points[:0]
    if isinstance(answer, Grouping):
        sizes = np.bincount(answer.groups[answer.groups >= 0], data.counts[answer.groups >= 0])
        answer = group_means(
            data.points,
            data.counts,
            answer.groups,
            np.argsort(-sizes, kind="stable")[: min(places, np.count_nonzero(sizes))],
        )
    survivors = tuple(int(Scorer(world, game.rules).centres(answer).alive.sum()) for world in worlds)
    return Proof(budget, survivors, tuple(worlds), tuple(routes), data.points, data.counts, answer)


def _swapped(game: Game, number: int) -> tuple[list[Board], list[Move]]:
    """Each other world swaps the smallest cluster's count with a challenger's. The data levels them all."""
    board = game.board
    victim = int(board._homes[::-1][board.sizes[::-1].argmin()])
    runners = game._runners_up[np.argsort(-board.counts[game._runners_up], kind="stable")][: number - 1]
    options = []
    for used in range(len(runners), -1, -1):  # a runner-up is not always cheaper than a new decoy
        fresh = number - 1 - used
        places = np.concatenate([[victim], runners[:used], len(board.counts) + np.arange(fresh)])
        heights = np.concatenate([board.counts[places[: used + 1]], np.zeros(fresh, np.int64)])
        variants = np.tile(heights, (number, 1))
        variants[:, 0], variants[np.arange(number), np.arange(number)] = heights, heights[0]
        gaps = variants - even(int(heights.sum()), number)
        options.append((int(gaps.clip(0).sum(axis=1).max()), fresh, places, variants, gaps))
    _, fresh, places, variants, gaps = min(options, key=lambda option: option[0])
    names = [*board.names, *(f"decoy {i + 1}" for i in range(fresh))] if board.names else None
    worlds, routes = [], []
    for j in range(number):
        counts, true = np.pad(board.counts, (0, fresh)), np.pad(board.labels >= 0, (0, fresh))
        counts[places], true[victim], true[places[j]] = variants[j], False, True
        worlds.append(histogram_board(counts, np.where(true, np.cumsum(true) - 1, -1), names))
        source, target, amounts = pair(gaps[j].clip(0), (-gaps[j]).clip(0))
        routes.append(Move(places[source], places[target], amounts) if len(amounts) else Move())
    return worlds, routes


def _shifted(game: Game, number: int) -> tuple[list[Board], list[Move]]:
    """Each other world has the smallest cluster at a far place of its own. The data has a part at each."""
    board, victim = game.board, int(game.board.sizes.argmin())
    rows = board._members[victim]
    low, high = (
        np.minimum(board._box[0], board.centres.min(axis=0)),
        np.maximum(board._box[1], board.centres.max(axis=0)),
    )
    widest = np.sqrt(np.einsum("kjj->kj", board.covariances).max(axis=0))
    step = 1.25 * (high - low) + 3 * game.rules.tolerance * widest  # past the far edge, even from the near one
    step = step if step.any() else np.maximum(np.abs(high), 1.0)
    step = np.where(step > 0, np.maximum(step, 1e-9 * np.abs(high)), 0.0)  # more than rounding forgives
    # Deal the cluster's points out in turn, so that every part looks like the whole.
    ends = np.cumsum(board.counts[rows])
    dealt = [np.diff((ends + number - 1 - g) // number, prepend=0) for g in range(number)]
    spots = [board.points[rows] + g * step for g in range(number)]
    worlds, routes = [], []
    for j in range(number):
        points, centres = board.points.copy(), board.centres.copy()
        points[rows], centres[victim] = spots[j], centres[victim] + j * step
        worlds.append(replace(board, points=points, centres=centres))
        others = [g for g in range(number) if g != j]
        amounts = np.concatenate([dealt[g] for g in others])
        sent = amounts > 0
        routes.append(
            Move(np.tile(rows, len(others))[sent], np.concatenate([spots[g] for g in others])[sent], amounts[sent])
        )
    return worlds, routes
