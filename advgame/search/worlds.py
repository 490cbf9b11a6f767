"""The two-worlds argument, as a program that runs against any defender."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..game import move as moves
from ..game.board import Board, histogram_board, true_items
from ..game.exact.solver import ExactGame
from ..game.game import Game
from ..game.judge import Crash, Judge
from ..game.move import Move
from ..game.protocols import Grouping
from ..game.rules import Rules
from ..game.scoring.centres import CentreScorer
from ..game.scoring.members import group_means, group_sizes
from ..players.adapting import DefenderLike, new_game
from ..support import limits
from ..support.arrays import Floats, Ints, even, pair

_MOST_WORLDS = 100  # each holds a copy of the board


@dataclass(frozen=True, eq=False)
class Proof:
    """Clean worlds, a move in each that leads to the same data, and how one answer fares in each.

    Attributes
    ----------
    budget : int
        The cost of the dearest move.
    survivors : tuple of int
        For each world, the clusters that the defender's answer keeps.
    worlds : tuple of Board
        The first is the given board.
    moves : tuple of Move
    points, counts : ndarray
        The data that every move leads to.
    centres : ndarray
        What the defender listed for it.
    crash : str or None
        Its error, if it raised. It then listed nothing, and the proof says nothing about it.

    Examples
    --------
    >>> advgame.two_worlds(advgame.Board.from_counts([50, 30, 20]), "top-k").counts.tolist()
    [50, 30, 10, 10]
    """

    budget: int
    survivors: tuple[int, ...]
    worlds: tuple[Board, ...] = field(repr=False)
    moves: tuple[Move, ...] = field(repr=False)
    points: Floats = field(repr=False)
    counts: Ints = field(repr=False)
    centres: Floats = field(repr=False)
    crash: str | None = None

    @property
    def failed(self) -> tuple[int, ...]:
        """The worlds in which the defender lost a cluster. There is always one."""
        return tuple(i for i, kept in enumerate(self.survivors) if kept < self.worlds[i].clusters)


def two_worlds(
    board: Board, defender: DefenderLike, *, list_size: int | None = None, tolerance: float = 2.0, seed: int = 0
) -> Proof:
    """Build R - K + 2 worlds that replacing `budget` points makes alike, and run the defender once.

    Its list is scored as it stands, with no tie rule. A clusterer without centres lists its largest
    groups' means, and a defender that raises lists nothing.

    Parameters
    ----------
    board : Board
    defender : Defender, scikit-learn clusterer or str
    list_size : int, optional
        R, the centres that the defender may list; by default K.
    tolerance : float, default 2.0
        How far a listed centre may be from a true one, in standard deviations.
    seed : int, default 0
        For a defender that has no seed of its own.

    Returns
    -------
    Proof

    Examples
    --------
    >>> proof = advgame.two_worlds(advgame.Board.from_counts([50, 30, 20]), "top-k")
    >>> proof.budget, proof.failed
    (10, (1,))
    """
    game = new_game(board, defender, None, Rules(list_size=list_size, tolerance=tolerance), seed, keep=board.clusters)
    places = game.rules.list_size or 0
    number = places - board.clusters + 2
    limits.require(number, _MOST_WORLDS, "worlds", "lower list_size")
    worlds, routes = _swapped(game, number) if board.histogram else _shifted(game, number)
    budget = max(route.cost for route in routes)
    data = moves.apply(worlds[0], routes[0])
    crash = None
    try:
        answer = Judge(board, game.defender, game.rules).answer(data, game.rules.eta_at(budget, board.total), game.seed)
    except Crash as error:
        answer, crash = data.points[:0], str(error)
    if isinstance(answer, Grouping):
        sizes = group_sizes(answer.groups, data.counts)
        listed = np.argsort(-sizes, kind="stable")[: min(places, np.count_nonzero(sizes))]
        answer = group_means(data.points, data.counts, answer.groups, listed)
    survivors = tuple(int(CentreScorer(world, game.rules).as_listed(answer).alive.sum()) for world in worlds)
    return Proof(budget, survivors, tuple(worlds), tuple(routes), data.points, data.counts, answer, crash)


def _swapped(game: Game, number: int) -> tuple[list[Board], list[Move]]:
    """Each other world swaps the smallest cluster's count with a challenger's. The data levels them all."""
    board = game.board
    victim = int(true_items(board)[::-1][board.sizes[::-1].argmin()])
    runners = ExactGame(board, game.rules).runners_up
    runners = runners[np.argsort(-board.counts[runners], kind="stable")][: number - 1]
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
    rows = board.members[victim]
    low = np.minimum(board.box[0], board.centres.min(axis=0))
    high = np.maximum(board.box[1], board.centres.max(axis=0))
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
