"""The judges of an audit, whose board stands for a user's table."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..support.arrays import Floats, Ints
from ..support.errors import explained
from .board import Board
from .goal import Goal
from .judge import Crash, Judge
from .move import Corrupted, Move, apply_in_order, rows_after
from .protocols import Anchoring, BoundedStep, Defender, Grouping, TakesTables, View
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
        self._features: dict[int, tuple[Any, Callable[[Floats], Any]]] = {}  # by seed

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
        if seed not in self._features:
            self._features[seed] = self._fit_the_features(seed)
        clean, of_points = self._features[seed]
        return clean if points is None else of_points(points)

    def _fit_the_features(self, seed: int) -> tuple[Any, Callable[[Floats], Any]]:
        """The clean rows' features, and a function for those of other points."""
        transform = self.clusterer.features(self.view(self.corrupted(Move()), 0.0, seed))
        clean, (low, high) = transform(self.codec.table()), self.board.box
        if self.clusterer.only_scales and self.codec.numeric and isinstance(clean, np.ndarray) and all(low < high):
            # A line through each column's ends spares building a table, and scikit-learn's checks of it.
            start, slopes = clean.min(axis=0), np.ptp(clean, axis=0) / (high - low)
            return clean, lambda points: start + (points - low) * slopes
        return clean, lambda points: transform(self.codec.new_rows(points))

    def _failure(self, error: Exception) -> Exception:
        """An audit reports a crash beside its answer, and never as a break."""
        return Crash(explained(error))


def screen_for(judge: Judge) -> Screen | None:
    if not (isinstance(judge, PipelineJudge) and judge.by_members):
        return None
    if isinstance(judge.clusterer.estimator, Anchoring):
        return Screen(judge, partial(_anchored_groups, judge, judge.clusterer.estimator.bounded_step()))
    stand_in = judge.clusterer.stand_in(judge.codec)
    return Screen(judge, stand_in) if stand_in else None


def _anchored_groups(judge: Judge, step: BoundedStep, data: Corrupted, seed: int) -> Ints | None:
    """A stand-in for an anchored refit. Its steps are frozen, so only the changed rows need transforming."""
    clean, move = judge.features(None, seed), data.move
    if not (isinstance(clean, np.ndarray) and len(data.counts)):
        return None
    new = None if move.points is None else judge.features(move.points, seed)
    if move.points is not None and getattr(new, "shape", None) != (len(move.points), clean.shape[1]):
        return None
    features = rows_after(move, clean, new)
    with np.errstate(all="ignore"):
        return step.groups(features) if np.isfinite(np.vdot(features, features)) else None
