"""The game loop: check a move, play it, run the defender, count the survivors."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from . import limits
from . import move as moves
from .arrays import Bools, Floats, Ints, frozen
from .board import Board
from .errors import InputError, StrategyError, explained, whole
from .move import Move
from .overpower import Overpower, largest
from .rules import Rules
from .scoring import Scorer, l2_error
from .seeds import derive

_REMEMBERED = 64


@dataclass(frozen=True, eq=False)
class View:
    """All that a defender sees. The rows are sorted and distinct, so equal data is equal input."""

    points: Floats
    counts: Ints
    clusters: int
    list_size: int
    eta: float
    seed: int


@dataclass(frozen=True)
class Grouping:
    """The answer of a clusterer without centres: a group for each row of the view, -1 for noise."""

    groups: Ints


@dataclass(frozen=True, eq=False)
class Round:
    """One move, and what the referee made of it."""

    budget: int
    spent: int
    survivors: int
    eta: float
    crash: str | None
    attack: str
    move: Move = field(repr=False)
    centres: Floats = field(repr=False)
    alive: Bools = field(repr=False)
    strain: Floats = field(repr=False)
    board: Board = field(repr=False)

    @cached_property
    def error(self) -> float | None:
        """The L2 error of the listed centres; None on a histogram, or if fewer than K are listed."""
        return l2_error(self.board, self.centres)


class _Crash(Exception):
    pass


class Game:
    """One board, one set of rules and one defender: what an adversary sees, and its referee.

    The game keeps the cheapest round for each amount of damage, so a strategy never scores itself.
    """

    def __init__(
        self, board: Board, defender: Any, rules: Rules, seed: int, keep: int | Iterable[int] | None = None
    ) -> None:
        if not isinstance(board, Board):
            raise InputError("the board must be an advgame.Board; see Board.from_counts and Board.from_points")
        self.board, self.defender, self.seed = board, defender, seed
        self.rules = rules_for(board, rules)
        self.keep = keeps_for(board, keep)
        self.fits = 0
        self._scorer = Scorer(board, self.rules)
        self._cheapest: dict[int, Round] = {}
        self._recent: dict[tuple[Any, ...], Round] = {}

    def rng(self, *topic: Any) -> np.random.Generator:
        """Random numbers that depend only on the game's seed and on `topic`, which is plain data."""
        return np.random.default_rng(derive(self.seed, *topic))

    def confine(self, move: Move) -> Move:
        """The move, pulled inside the rules' box and radius."""
        return moves.confine(self.board, self.rules, move)

    def limit(self, keep: int) -> int:
        """The exact breaking budget of top-K on the board's cluster sizes."""
        return self._overpower.cost(self.board.clusters - keep + 1)

    def best(self, keep: int) -> Round | None:
        """The cheapest round so far that left fewer than `keep` clusters."""
        wins = [played for survivors, played in self._cheapest.items() if survivors < keep]
        return min(wins, key=lambda played: (played.budget, played.survivors), default=None)

    def play(self, move: Move, budget: int | None = None, attack: str = "") -> Round:
        """Referee one round. The budget, which sets eta, is by default the move's own cost."""
        if budget is None:
            budget = move.cost if isinstance(move, Move) else 0
        moves.check(self.board, self.rules, move, budget)
        parts = (move.rows, move.points, move.counts) if len(move.counts) else ()
        key = (budget, *(None if part is None else part.tobytes() for part in parts))
        if key not in self._recent:
            if len(self._recent) >= _REMEMBERED:
                del self._recent[next(iter(self._recent))]
            played = self._recent[key] = self._judge(move, int(budget), self.seed, attack)
            held = self._cheapest.get(played.survivors)
            if held is None or played.budget < held.budget:
                self._cheapest[played.survivors] = played
        return self._recent[key]

    @cached_property
    def _clean(self) -> Round:
        return self.play(Move())

    @property
    def _solved(self) -> bool:
        """Whether the limit is this very game's breaking budget."""
        return self.board.flat and not self.rules.bounded and vars(type(self.defender)).get("_is_top_k", False)

    @cached_property
    def _runners_up(self) -> Ints:
        """On a flat board, the places among the merged rows of the items that could challenge."""
        if not self.board.flat:
            return np.empty(0, np.int64)
        counts, places = self.board._merged[1], self.rules.list_size or 0
        true = np.zeros(len(counts), bool)
        true[self.board._homes] = True
        leaders = largest(counts, places + self.board.clusters)
        others = leaders[~true[leaders]]
        return others[largest(counts[others], places)]

    @cached_property
    def _overpower(self) -> Overpower:
        board, counts = self.board, self.board._merged[1]
        return Overpower(counts[board._homes] if board.flat else board.sizes, counts[self._runners_up], self.rules)

    def _answer(self, data: moves.Corrupted, eta: float, seed: int) -> Floats | Grouping:
        board, places = self.board, self.rules.list_size or 0
        if not len(data.counts):
            return data.points
        self.fits += 1
        try:
            answer = self.defender.defend(View(data.points, data.counts, board.clusters, places, eta, seed))
        except (MemoryError, StrategyError) as error:  # the machine's or the adapter's fault, not a break
            raise StrategyError(f"the defender failed: {explained(error)}") from error
        except (Exception, SystemExit) as error:
            raise _Crash(explained(error)) from error
        if isinstance(answer, Grouping):
            return answer
        d = board.points.shape[1]
        try:
            listed = np.array(answer, dtype=np.float64)
        except (TypeError, ValueError):
            listed = np.empty(())
        if listed.ndim == 1 and (d == 1 or not listed.size):
            listed = listed.reshape(-1, d)
        if listed.ndim != 2 or listed.shape[1] != d:
            raise StrategyError(f"the defender must return centres as rows of {d} numbers")
        if len(listed) > places:
            raise StrategyError(f"the defender listed {len(listed)} centres, and list_size is {places}")
        if not np.isfinite(listed).all():
            raise _Crash("centres that are not finite")
        return listed

    def _judge(self, move: Move, budget: int, seed: int, attack: str) -> Round:
        board, scorer = self.board, self._scorer
        data = moves.apply(board, move)
        eta, crash = self.rules.eta_at(budget, board.total), None
        try:
            answer = self._answer(data, eta, seed)
        except _Crash as error:
            if move.cost == 0:
                raise StrategyError(f"the defender failed on clean data: {error}") from error.__cause__
            self._clean  # noqa: B018 (a crash is a break only if the defender runs on clean data)
            answer, crash = data.points[:0], str(error)
        if isinstance(answer, Grouping):
            traced = moves.apply(board, move, trace=True)
            score, listed = scorer.labels(answer.groups, traced, moves.untouched(board, move))
        else:
            by_count = board.flat or getattr(self.defender, "_is_top_k", False)
            listed = scorer.settle_ties(answer, data) if by_count else answer
            score = scorer.centres(listed)
        survivors = int(np.count_nonzero(score.alive))
        alive, strain = frozen(score.alive), frozen(score.strain)
        return Round(budget, move.cost, survivors, eta, crash, attack, move, frozen(listed), alive, strain, board)


def rules_for(board: Board, rules: Rules) -> Rules:
    """The rules with `list_size` filled in, if they fit the board."""
    if rules.list_size is None:
        return replace(rules, list_size=board.clusters)
    if rules.list_size < board.clusters:
        raise InputError(f"list_size is {rules.list_size}, too short for {board.clusters} clusters; raise it")
    if not board.histogram:
        limits.require(rules.list_size, limits.CLUSTERS, "listed centres", "lower list_size")
    return rules


def keeps_for(board: Board, keep: int | Iterable[int] | None) -> tuple[int, ...]:
    """The values of L, largest first. By default all of them."""
    if keep is None:
        limits.require(board.clusters, limits.KEEPS, "values of keep", "give keep, or fewer clusters")
        return tuple(range(board.clusters, 0, -1))
    values = list(keep) if isinstance(keep, Iterable) and not isinstance(keep, str) else [keep]
    if not values:
        raise InputError("keep is empty; give a number, or leave it out to try them all")
    limits.require(len(values), limits.KEEPS, "values of keep", "give fewer")
    return tuple(sorted({whole("keep", value, 1, board.clusters) for value in values}, reverse=True))
