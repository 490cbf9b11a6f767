"""The game: it checks each move, has it judged, and remembers the cheapest win."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ..support import limits
from ..support.errors import InputError
from ..support.seeds import derive, digest
from .board import Board
from .exact import ExactGame
from .goal import Goal, goals_for
from .judge import Judge
from .legality import Legality
from .move import Move
from .protocols import Defender, Deterministic
from .round import Round
from .rules import Rules

FRESH_SEEDS = 10  # enough to tell luck from a real break, at a hundredth of the default effort
_REMEMBERED = 64  # rounds; a search that repeats a move does so soon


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
    fits : int
        The defender's runs so far.

    Examples
    --------
    >>> board = advgame.Board.from_counts([50, 30, 20])
    >>> game = advgame.Game(board, advgame.strategies.TopK(), advgame.Rules(), seed=0)
    >>> game.play(advgame.Move(rows=[2], points=[[9.0]], counts=[12])).survivors
    2
    >>> game.best(3).budget, game.limit(3)
    (12, 10)
    """

    def __init__(
        self, board: Board, defender: Defender, rules: Rules, seed: int, keep: int | Iterable[int] | None = None
    ) -> None:
        if not isinstance(board, Board):
            raise InputError("the board must be an advgame.Board; see Board.from_counts and Board.from_points")
        self.board, self.defender, self.seed = board, defender, seed
        self.rules = rules_for(board, rules)
        self.goals = goals_for(board, keep)
        self.keep = tuple(goal.keep for goal in self.goals)
        self.fits = 0
        self._legality = Legality(board, self.rules)
        self._judge = Judge(board, defender, self.rules)
        self._exact = ExactGame(board, self.rules)
        self._recent: dict[str, Round] = {}
        self._records: list[Round] = []  # each was the cheapest so far for its set of lost clusters
        self._prices: dict[bytes, int] = {}

    @cached_property
    def clean(self) -> Round:
        """The round in which nothing is changed."""
        return self.play(Move())

    @property
    def solved(self) -> bool:
        """Whether the limit is this very game's breaking budget."""
        return self.board.flat and not self.rules.bounded and self._judge.is_top_k

    def rng(self, *topic: Any) -> np.random.Generator:
        """Return random numbers that depend only on the game's seed and on `topic`, which is plain data."""
        return np.random.default_rng(derive(self.seed, *topic))

    def confine(self, move: Move) -> Move:
        """Return `move`, pulled inside the rules on where a point may go."""
        return self._legality.confine(move)

    def limit(self, keep: int | Goal) -> int:
        """Return top-K's exact breaking budget on the board's cluster sizes, for `keep`: L, or a goal."""
        return self._exact.price(self._goal(keep))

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
            if len(self._recent) >= _REMEMBERED:
                del self._recent[next(iter(self._recent))]
            self._recent[key] = self._fit(move, int(budget), self.seed, attack)
            self._record(self._recent[key])
        return self._recent[key]

    def rate(self, played: Round, goal: Goal) -> float | None:
        """Return the share of fresh seeds on which the move `played` meets `goal`; None if seeds do not matter."""
        if isinstance(self.defender, Deterministic) and not self.defender.random:
            return None
        seeds = [derive(self.seed, "fresh", i) for i in range(FRESH_SEEDS)]
        return sum(goal.met(self._fit(played.move, played.budget, seed, "")) for seed in seeds) / FRESH_SEEDS

    def _goal(self, keep: int | Goal) -> Goal:
        return keep if isinstance(keep, Goal) else replace(self.goals[0], keep=keep)

    def _fit(self, move: Move, budget: int, seed: int, attack: str) -> Round:
        self.fits += self.rules.threat != "remove" or move.cost < self.board.total  # no data, no fit
        played = self._judge.round(move, budget, seed, attack)
        if played.crash:
            self.clean  # noqa: B018 (a crash is a break only if the defender runs on clean data)
        return played

    def _record(self, played: Round) -> None:
        outcome = played.alive.tobytes()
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
