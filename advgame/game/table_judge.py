"""The judges of an audit, whose board stands for a user's table."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from ..support.arrays import Floats
from ..support.errors import explained
from .board import Board
from .goal import Goal
from .judge import Crash, Judge
from .move import Corrupted, Move, apply_in_order
from .protocols import Defender, Grouping, TakesTables, View
from .rules import Rules
from .scoring.members import MemberScorer, TableScorer
from .screen import Screen


def judge_for(board: Board, defender: Defender, rules: Rules, goal: Goal | None = None) -> Judge:
    """Decide whether a game is an audit. All that differs in one follows from the judge's class."""
    if board.codec is None:
        return Judge(board, defender, rules, goal)
    if isinstance(defender, TakesTables):
        return PipelineJudge(board, defender, rules, goal)
    return TableJudge(board, defender, rules, goal)


class TableJudge(Judge):
    """For a defender that takes only numbers."""

    unit, player = "row", "clusterer"

    @property
    def counts_every_group(self) -> bool:  # type: ignore[override]
        return self.by_members

    @cached_property
    def member_scorer(self) -> MemberScorer:
        return TableScorer(self.board, self.rules)


class PipelineJudge(TableJudge):
    """For a scikit-learn clusterer, which gets the user's table in its own type and order."""

    def __init__(self, board: Board, defender: Any, rules: Rules, goal: Goal | None = None) -> None:
        super().__init__(board, defender, rules, goal)
        assert board.codec
        self.codec, self.clusterer = board.codec, defender
        self.known: dict[int, Grouping] = {}  # by seed: answers for the clean table that need no fit
        self._transforms: dict[int, Callable[[Any], Any]] = {}  # by seed

    def corrupted(self, move: Move) -> Corrupted:
        return apply_in_order(self.board, move)

    def view(self, data: Corrupted, eta: float, seed: int) -> View:
        # Scoring by members never reads the numeric view, and copying a wide one costs as much as a fit.
        points = self.board.points[:0] if self.by_members else data.points
        table, weights = self.codec.table(data.move), self.codec.weights_after(data.move)
        places = self.rules.list_size or 0
        return View(points, data.counts, self.board.clusters, places, eta, seed, table, self.board.flat, weights)

    def answer(self, data: Corrupted, eta: float, seed: int) -> Floats | Grouping:
        if seed in self.known and not data.move.cost:
            return self.known[seed]
        return super().answer(data, eta, seed)

    def features(self, points: Floats | None, seed: int) -> Any:
        if seed not in self._transforms:
            self._transforms[seed] = self.clusterer.features(self.view(self.corrupted(Move()), 0.0, seed))
        return self._transforms[seed](self.codec.table() if points is None else self.codec.new_rows(points))

    def _failure(self, error: Exception) -> Exception:
        """An audit reports a crash beside its answer, and never as a break."""
        return Crash(explained(error))


def screen_for(judge: Judge) -> Screen | None:
    stand_in = judge.clusterer.stand_in(judge.codec) if isinstance(judge, PipelineJudge) and judge.by_members else None
    return Screen(judge, stand_in) if stand_in else None
