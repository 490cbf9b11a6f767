"""The game, as an adversary sees it. Each method hands its work to one of the game's parts."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from ..support import limits
from ..support.arrays import Floats, Ints
from ..support.errors import InputError
from ..support.seeds import derive
from .board import Board, of_rows
from .exact.solver import ExactGame
from .fresh_seeds import FreshSeeds
from .goal import Goal, goals_for
from .meter import Meter
from .move import Move
from .proof import Certifier
from .protocols import Defender
from .records import Records
from .referee import Referee
from .round import Round
from .rules import Rules
from .table_judge import judge_for, screen_for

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
        self._assemble(Meter())

    def _assemble(self, meter: Meter) -> None:
        """The engine uses these parts, and a strategy does not."""
        self.meter = meter
        self.judge = judge_for(self.board, self.defender, self.rules, self.goals[0])
        self.referee = Referee(self.judge, meter, self.seed)
        self.fresh_seeds = FreshSeeds(self.referee)
        self.records = Records(self.goals)
        self.certifier = Certifier(self.judge, self.seed)
        self.exact = ExactGame(self.board, self.rules)

    def _goal(self, keep: int | Goal) -> Goal:
        return keep if isinstance(keep, Goal) else replace(self.goals[0], keep=keep)

    @property
    def fits(self) -> int:
        """The defender's runs so far."""
        return self.meter.fits

    @cached_property
    def clean(self) -> Round:
        """The round in which nothing is changed."""
        return self.play(Move())

    @property
    def solved(self) -> bool:
        """Whether the limit is this very game's breaking budget."""
        return self.board.flat and self.judge.is_top_k and not (self.rules.bounded or self.judge.by_members)

    def rng(self, *topic: Any) -> np.random.Generator:
        """Return random numbers that depend only on the game's seed and on `topic`, which is plain data."""
        return np.random.default_rng(derive(self.seed, *topic))

    def confine(self, move: Move) -> Move:
        """Return `move`, pulled inside the rules on where a point may go."""
        return self.referee.legality.confine(move)

    def limit(self, keep: int | Goal) -> int:
        """Return top-K's exact breaking budget on the board's cluster sizes, for `keep`: L, or a goal."""
        return self.exact.price(self._goal(keep)) or 0

    def floor(self, goal: Goal) -> int:
        """Return a budget below which no move can meet `goal`, unless the clean round does. At it, a search is over."""
        return self.certifier.lower_bound(goal) or 1

    def parts(self, points: Floats | None = None) -> Ints | None:
        """Return the part of each of the board's rows, or of each of these `points` if they were added to it.

        It is None unless the defender votes over parts.
        """
        return self.certifier.parts(points)

    def features(self, points: Floats | None = None) -> Any:
        """Return the board's rows, or these legal `points`, as the last step of an audited pipeline sees them.

        The earlier steps are fitted once, on the clean table. The result may be sparse. It is None outside an audit.
        """
        return self.judge.features(points, self.seed)

    def cut(self, keep: int | Goal) -> Move:
        """Return the move that pays the limit for `keep`, on a board without spread."""
        return self.exact.move(self._goal(keep))

    def best(self, keep: int | Goal) -> Round | None:
        """Return the cheapest win so far for `keep`, which is L or a goal, or None if there is none."""
        return self.records.best(self._goal(keep))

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
        played = self.referee.play(move, budget, attack)
        self.certifier.check(played, self.goals)
        self.records.add(played)
        return played

    def wins(self, played: Round, goal: Goal) -> bool:
        """Return whether the round `played` counts as meeting `goal`. An audit tries it on fresh seeds to know."""
        return self.records.wins(played, goal)

    def rate(self, played: Round, goal: Goal) -> float | None:
        """Return the share of fresh seeds on which the move `played` meets `goal`; None if seeds do not matter."""
        return self.fresh_seeds.share(played, lambda again: self.records.meets(again, goal))

    def allowing(self, fits: int | None = None, seconds: float | None = None) -> AbstractContextManager[None]:
        """Return a context that is left, quietly, when so many more `fits` or `seconds` are spent.

        A search that runs out of seconds is marked as cut short. Allowances nest.
        """
        return self.meter.allowing(fits, seconds)

    def sample(self, rows: Ints) -> "Game":
        """Return the same game on one point of each of these `rows`. Its fits count toward this game's."""
        small = Game(of_rows(self.board, rows), self.defender, replace(self.rules, target=None), self.seed, self.goals)
        small._assemble(self.meter)
        small.referee.screen = self.referee.screen and screen_for(small.judge)
        return small


def rules_for(board: Board, rules: Rules) -> Rules:
    """The rules with `list_size` filled in, if they fit the board."""
    if rules.list_size is None:
        return replace(rules, list_size=board.clusters)
    if rules.list_size < board.clusters:
        raise InputError(f"list_size is {rules.list_size}, too short for {board.clusters} clusters; raise it")
    if not board.histogram:
        limits.require(rules.list_size, limits.CLUSTERS, "listed centres", "lower list_size")
    return rules
