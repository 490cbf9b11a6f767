"""The game: it checks each move, has it judged, and remembers the cheapest win."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from ..support import limits
from ..support.arrays import Floats, Ints
from ..support.errors import InputError, StrategyError
from ..support.seeds import derive, digest
from .board import Board, of_rows
from .exact import ExactGame
from .goal import Goal, goals_for
from .helpers import Helpers
from .judge import Judge
from .legality import Legality
from .meter import Meter
from .move import Move
from .proof import Division
from .protocols import Defender, Deterministic, Divided
from .round import Round
from .rules import Rules

FRESH_SEEDS = 10  # enough to tell luck from a real break, at a hundredth of the default effort
_REMEMBERED = 64  # rounds; a search that repeats a move does so soon
_LARGE_MOVE = 10_000  # entries; such a move takes an older round's place, so that memory stays small

Keep: TypeAlias = int | Iterable[int] | Iterable[Goal] | None


class Game:
    """One board, one set of rules and one defender: what an adversary sees, and its referee.

    The game keeps the cheapest round for each set of lost clusters, so a strategy never scores itself.

    Parameters
    ----------
    board : Board
    defender : Defender
    rules : Rules
    seed : int
        The defender's seed, which the adversary knows.
    keep : int or iterable of int, optional
        The values of L to play for; by default all.

    Attributes
    ----------
    goals : tuple of Goal
        What counts as a win, the easiest first. `keep` holds their values of L.

    Examples
    --------
    >>> board = advgame.Board.from_counts([50, 30, 20])
    >>> game = advgame.Game(board, advgame.strategies.TopK(), advgame.Rules(), seed=0)
    >>> game.play(advgame.Move(rows=[2], points=[[9.0]], counts=[12])).survivors
    2
    >>> game.best(3).budget, game.limit(3)
    (12, 10)
    """

    def __init__(self, board: Board, defender: Defender, rules: Rules, seed: int, keep: Keep = None) -> None:
        if not isinstance(board, Board):
            raise InputError("the board must be an advgame.Board; see Board.from_counts and Board.from_points")
        self.board, self.defender, self.seed = board, defender, seed
        self.rules = rules_for(board, rules)
        self.goals = goals_for(board, self.rules, keep)
        self.keep = tuple(goal.keep for goal in self.goals)
        self._legality = Legality(board, self.rules)
        self._judge = Judge(board, defender, self.rules, self.goals[0])
        self._exact = ExactGame(board, self.rules)
        self._division = Division(self._judge, defender, seed) if isinstance(defender, Divided) else None
        self._meter = Meter()
        self._helpers: Helpers | None = None
        self._ahead: Iterable[tuple[Move, int, int]] = ()  # the moves, budgets and seeds that were foreseen
        self._recent: dict[str, Round] = {}
        self._records: list[Round] = []  # each was the cheapest so far for its set of lost clusters
        self._prices: dict[tuple[bytes, bool], int] = {}
        self._retried: dict[Round, dict[int, Round]] = {}  # by fresh seed

    @property
    def fits(self) -> int:
        """The defender's runs so far."""
        return self._meter.fits

    @cached_property
    def clean(self) -> Round:
        """The round in which nothing is changed."""
        return self.play(Move())

    @property
    def solved(self) -> bool:
        """Whether the limit is this very game's breaking budget."""
        return self.board.flat and self._judge.is_top_k and not (self.rules.bounded or self._judge.by_members)

    def rng(self, *topic: Any) -> np.random.Generator:
        """Return random numbers that depend only on the game's seed and on `topic`, which is plain data."""
        return np.random.default_rng(derive(self.seed, *topic))

    def confine(self, move: Move) -> Move:
        """Return `move`, pulled inside the rules on where a point may go."""
        return self._legality.confine(move)

    def limit(self, keep: int | Goal) -> int:
        """Return top-K's exact breaking budget on the board's cluster sizes, for `keep`: L, or a goal."""
        return self._exact.price(self._goal(keep)) or 0

    def floor(self, goal: Goal) -> int:
        """Return a budget below which no move can meet `goal`, unless the clean round does. At it, a search is over."""
        return (self._division and self._division.lower_bound(goal)) or 1

    def parts(self, points: Floats | None = None) -> Ints | None:
        """Return the part of each of the board's rows, or of each of these `points` if they were added to it.

        It is None unless the defender votes over parts.
        """
        return self._division.parts(points) if self._division else None

    def cut(self, keep: int | Goal) -> Move:
        """Return the move that pays the limit for `keep`, on a board without spread."""
        return self._exact.move(self._goal(keep))

    def best(self, keep: int | Goal) -> Round | None:
        """Return the cheapest win so far for `keep`, which is L or a goal, or None if there is none."""
        wins = filter(self._goal(keep).met, self._records)
        return min(wins, key=lambda played: (played.budget, played.survivors), default=None)

    def play(self, move: Move, budget: int | None = None, attack: str = "") -> Round:
        """Referee one round.

        Parameters
        ----------
        move : Move
        budget : int, optional
            It sets eta, and is by default the move's own cost.
        attack : str, optional
            A name for the move, which results show.

        Returns
        -------
        Round
        """
        if budget is None:
            budget = move.cost if isinstance(move, Move) else 0
        self._legality.check(move, budget)
        key = _key(move, int(budget))
        if key not in self._recent:
            played = self._fit(move, int(budget), self.seed, attack)
            self._hold_to_the_proof(played)
            if len(self._recent) >= _REMEMBERED or len(move.counts) > _LARGE_MOVE:
                self._recent.pop(next(iter(self._recent), ""), None)
            self._recent[key] = played
            self._record(played)
        return self._recent[key]

    def wins(self, played: Round, goal: Goal) -> bool:
        """Return whether the round `played` counts as meeting `goal`. An audit tries it on fresh seeds to know."""
        return goal.met(played)

    def rate(self, played: Round, goal: Goal) -> float | None:
        """Return the share of fresh seeds on which the move `played` meets `goal`; None if seeds do not matter."""
        if not self._random:
            return None
        return sum(self._holds(again, goal) for again in self._on_fresh_seeds(played)) / FRESH_SEEDS

    def allowing(self, fits: int | None = None, seconds: float | None = None) -> AbstractContextManager[None]:
        """Return a context that is left, quietly, when so many more `fits` or `seconds` are spent.

        A search that runs out of seconds is marked as cut short. Allowances nest.
        """
        return self._meter.allowing(fits, seconds)

    def foresee(self, moves: Iterable[Move], budget: int | None = None) -> None:
        """Say which `moves` are likely to follow the next one, at this `budget`, so that idle workers can start.

        It changes no result, and with one worker it does not even look at them.
        """
        self._ahead = ((move, move.cost if budget is None else budget, self.seed) for move in moves)

    def sample(self, rows: Ints) -> "Game":
        """Return the same game on one point of each of these `rows`. Its fits count toward this game's."""
        small = Game(of_rows(self.board, rows), self.defender, replace(self.rules, target=None), self.seed, self.goals)
        small._meter, small._helpers = self._meter, self._helpers
        return small

    @property
    def _random(self) -> bool:
        return not isinstance(self.defender, Deterministic) or self.defender.random

    def _holds(self, again: Round, goal: Goal) -> bool:
        return goal.met(again)

    def _on_fresh_seeds(self, played: Round, first: int = 0) -> Iterator[Round]:
        """The same move under ten fresh seeds. Each is played once, and only when it is asked for."""
        done = self._retried.setdefault(played, {})
        seeds = [derive(self.seed, "fresh", i) for i in range(first, first + FRESH_SEEDS)]
        for i, seed in enumerate(seeds):
            if seed not in done:
                self._ahead = [(played.move, played.budget, later) for later in seeds[i + 1 :]]
                done[seed] = self._fit(played.move, played.budget, seed, played.attack)
            yield done[seed]

    def _goal(self, keep: int | Goal) -> Goal:
        return keep if isinstance(keep, Goal) else replace(self.goals[0], keep=keep)

    def _fit(self, move: Move, budget: int, seed: int, attack: str) -> Round:
        self._meter.charge()
        played = self._helped(move, budget, seed) if self._helpers else None
        played = replace(played, board=self.board, move=move, attack=attack) if played else None
        played = played or self._judge.round(move, budget, seed, attack)
        if played.crash:
            self.clean  # noqa: B018 (a crash is a break only if the defender runs on clean data)
        return played

    def _helped(self, move: Move, budget: int, seed: int) -> Round | None:
        """The round, if a helper has played it. Otherwise they start on what was foreseen, while we play it."""
        helpers, judge, ahead = self._helpers, self._judge, iter(self._ahead)
        assert helpers
        self._ahead = ()
        if played := helpers.collect(judge, _key(move, budget), seed):
            return played
        for child, (later, cost, own_seed) in zip(helpers.idle(judge, self.seed), ahead):
            helpers.start(child, judge, _key(later, cost), later, cost, own_seed)
        return None

    def _hold_to_the_proof(self, played: Round) -> None:
        for goal in self.goals if self._division and played.spent else ():
            if goal.met(played) and played.spent < self.floor(goal):
                raise StrategyError(
                    "internal error: "
                    f"a move of {played.spent:,} won below the proved bound of {self.floor(goal):,}, so "
                    "an assumption of the proof is false; does the clusterer label each row alone, "
                    "and keep to its seed?"
                )

    def _record(self, played: Round) -> None:
        outcome = played.alive.tobytes(), self.goals[0].met(played)
        if played.budget < self._prices.get(outcome, np.inf):
            self._prices[outcome] = played.budget
            self._records.append(played)


def _key(move: Move, budget: int) -> str:
    return digest(budget, move.rows, move.points, move.counts) if len(move.counts) else str(budget)


def rules_for(board: Board, rules: Rules) -> Rules:
    """The rules with `list_size` filled in, if they fit the board."""
    if rules.list_size is None:
        return replace(rules, list_size=board.clusters)
    if rules.list_size < board.clusters:
        raise InputError(f"list_size is {rules.list_size}, too short for {board.clusters} clusters; raise it")
    if not board.histogram:
        limits.require(rules.list_size, limits.CLUSTERS, "listed centres", "lower list_size")
    return rules
