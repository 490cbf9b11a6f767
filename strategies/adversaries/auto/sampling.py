"""For a large board: find an attack on a sample of the rows, and then find its budget on the whole board."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from advgame import Board, Game, Goal, Move, Round
from advgame.toolkit import Ints, apportion

from ..geometry import Geometry, legal, nearest_of
from .ensemble import EnsemblePlan
from .local_search import LocalSearch
from .placements import Placement
from .plan import MovePlan

LARGE = 20_000  # rows; up to here a search on the whole board takes seconds
_SAMPLE = 1200  # rows, which resolve a typical budget to about 2%
_SMALLEST = 60  # rows of the smallest cluster, and at least twice the columns, so that it keeps its shape
_RESOLUTION = 0.01  # of a budget; finer steps cost whole fits and change no decision
_WHOLE_ROWS = 8000  # for each unit of effort: the rows that fits on the whole board may cover
_SLACK = (1.05, 1.3, 2, 4)  # a sample's budget, scaled up, is tried at these multiples until one wins


def sample_rows(game: Game) -> Ints | None:
    """Rows that each stand for the same number of points, with every cluster at its share. None if not worth it."""
    board = game.board
    least = max(_SMALLEST, 2 * board.points.shape[1]) * board.total / board.sizes.min()
    size = int(max(_SAMPLE, least))
    if board.flat or len(board.counts) <= max(LARGE, 4 * size):
        return None
    rng = game.rng("sample")
    order = rng.permutation(len(board.counts))
    order = order[np.argsort(board.labels[order].astype(np.int16), kind="stable")]
    marks = (np.arange(size) + rng.random()) * (board.total / size)
    return np.sort(order[np.searchsorted(np.cumsum(board.counts[order]), marks, side="right")])


def whole_fits(board: Board, effort: int) -> int:
    """The part of the effort that goes to the whole board: between 1/25 and a half."""
    return min(max(effort * _WHOLE_ROWS // len(board.counts), effort // 25, 20), effort // 2)


@dataclass(frozen=True, eq=False)
class Enlarged:
    """A sample's move on the whole board. Each entry takes the rows nearest to the one that it took."""

    played: Round
    whole: Board

    @property
    def name(self) -> str:
        return self.played.attack

    @property
    def kind(self) -> Hashable:
        return self.name

    @cached_property
    def _order(self) -> tuple[Ints, Ints]:
        """Rows, in the order in which to take them, and the entry that each follows."""
        small, geometry = self.played.board, Geometry.of(self.whole)
        taken = np.asarray(self.played.move.rows)
        rows, entries, turns = [], [], []
        for k in np.unique(small.labels[taken]):
            own = np.flatnonzero(small.labels[taken] == k)
            members = geometry.members[k] if k >= 0 else np.flatnonzero((geometry.labels < 0) & (geometry.counts > 0))
            whiten = geometry.root(max(k, 0))[1]
            nearest, squares = nearest_of(geometry.points[members] @ whiten, small.points[taken[own]] @ whiten)
            order = np.argsort(nearest + squares / (2 * squares.max() + 1))
            rows.append(members[order])
            entries.append(own[nearest[order]])
            turns.append(np.arange(len(order)) - np.searchsorted(nearest[order], nearest[order]))
        order = np.argsort(np.concatenate(turns), kind="stable")
        return np.concatenate(rows)[order], np.concatenate(entries)[order]

    def move(self, game: Game, budget: int) -> Move:
        move = self.played.move
        if move.rows is None:
            return game.confine(Move(None, move.points, apportion(budget, move.counts)))
        rows, entries = (part[:budget] for part in self._order)
        counts = np.diff(np.minimum(np.cumsum(self.whole.counts[rows]), budget), prepend=0)
        return legal(game, rows, self.whole.points[:0] if move.points is None else move.points[entries], counts)

    def mutated(self, game: Game, goal: Goal, rng: np.random.Generator) -> "Enlarged":
        return self


def settle(game: Game, small: LocalSearch, extra: list[MovePlan], fits: int) -> None:
    """Play what the sample found on the whole board, and find each plan's own budget there."""
    search = LocalSearch(game, small.goal, resolution=_RESOLUTION)
    search.allow(fits)
    best = small.game.best(small.goal)
    scale = game.board.total / small.game.board.total
    plans: list[MovePlan] = [Enlarged(best, game.board)] if best and best.spent else []
    plans += [*extra, *(candidate.plan for candidate in small.elites() if candidate.plan)]
    end = game.fits + fits
    for plan in plans[:2] if best else ():
        for slack in _SLACK:
            budget = min(int(best.budget * scale * slack) + 1, search.target) if best else 0
            if not search.can_continue or search.descend(plan, budget, plan.name).won_at or budget == search.target:
                break
    for plan, budget in _small_moves(search):
        if search.can_continue:
            search.descend(plan, budget, plan.name)
    search.race((end - game.fits) * 2 // 3, plans)
    search.adapt(end - game.fits)


def _small_moves(search: LocalSearch) -> Iterator[tuple[MovePlan, int]]:
    """Far piles too small for a sample to hold, since a defender may have a fault that only a large N shows."""
    victims = tuple(search.goal.victims(Geometry.of(search.game.board).by_size).tolist())
    budget = 2
    while 4 * budget < search.target:
        yield EnsemblePlan("far away", victims, (Placement(distance=1e6, width=0),)), budget
        budget *= 6
