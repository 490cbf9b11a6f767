"""One round: play a legal move, run the defender, and score its answer."""

from functools import cached_property
from typing import Any

import numpy as np

from ..support.arrays import Floats, Ints, frozen
from ..support.errors import StrategyError, explained
from .board import Board
from .goal import Goal
from .move import Corrupted, Move, apply
from .protocols import Defender, Grouping, Labeller, Solvable, View
from .round import Round
from .rules import Rules
from .scoring.base import Score, Scorer
from .scoring.centres import CentreScorer
from .scoring.members import MemberScorer

_FARTHEST = 1e150  # a tree's squared distances must stay finite


class Crash(Exception):
    """The defender raised, or gave centres that are not finite."""


class Judge:
    """It remembers nothing, so the same move and seed always give the same round."""

    unit, player = "point", "defender"  # what messages call them
    counts_every_group = False  # or only as many as the list has places

    def __init__(self, board: Board, defender: Defender, rules: Rules, goal: Goal | None = None) -> None:
        self.board, self.defender, self.rules, self.goal = board, defender, rules, goal
        self.by_members = rules.survival == "members"
        self.is_top_k = isinstance(defender, Solvable) and defender.is_top_k
        self._labeller = defender if isinstance(defender, Labeller) else None

    @cached_property
    def _by_centres(self) -> Scorer[Floats]:
        return CentreScorer(self.board, self.rules, by_count=self.board.flat or self.is_top_k, goal=self.goal)

    @cached_property
    def member_scorer(self) -> MemberScorer:
        return MemberScorer(self.board, self.rules)

    def corrupted(self, move: Move) -> Corrupted:
        return apply(self.board, move)

    def round(self, move: Move, budget: int, seed: int, attack: str = "") -> Round:
        data, crash = self.corrupted(move), None
        try:
            answer = self.answer(data, self.rules.eta_at(budget, self.board.total), seed)
        except Crash as error:
            if move.cost == 0:
                raise StrategyError(f"the defender failed on clean data: {error}") from error.__cause__
            answer, crash = self.board.points[:0], str(error)
        if isinstance(answer, Grouping):
            return self.round_of(self.member_scorer.score(answer, data), move, budget, attack, crash)
        return self.round_of(self._by_centres.score(answer, data), move, budget, attack, crash)

    def round_of(
        self, score: Score, move: Move, budget: int, attack: str, crash: str | None = None, screened: bool = False
    ) -> Round:
        return Round(
            budget=budget,
            spent=move.cost,
            survivors=int(np.count_nonzero(score.alive)),
            eta=self.rules.eta_at(budget, self.board.total),
            crash=crash,
            attack=attack,
            move=move,
            centres=frozen(score.listed),
            alive=frozen(score.alive),
            strain=frozen(score.strain),
            board=self.board,
            groups=score.groups,
            screened=screened,
        )

    def view(self, data: Corrupted, eta: float, seed: int) -> View:
        places = self.rules.list_size or 0
        return View(data.points, data.counts, self.board.clusters, places, eta, seed, histogram=self.board.flat)

    def features(self, points: Floats | None, seed: int) -> Any:
        """The board's rows, or these points, as the last step of a pipeline sees them. None without a pipeline."""
        return None

    def _failure(self, error: Exception) -> Exception:
        """What it means that the defender ran out of memory, or broke its contract."""
        return StrategyError(f"the defender failed: {explained(error)}")

    def answer(self, data: Corrupted, eta: float, seed: int) -> Floats | Grouping:
        """The defender's answer for this data, checked against its contract."""
        if not len(data.counts):
            return self.board.points[:0]
        view = self.view(data, eta, seed)
        try:
            if self.by_members and self._labeller:
                return Grouping(_checked_groups(self._labeller.label_rows(view), view))
            answer = self.defender.defend(view)
        except (MemoryError, StrategyError) as error:
            raise self._failure(error) from error
        except (Exception, SystemExit) as error:
            raise Crash(explained(error)) from error
        if isinstance(answer, Grouping):
            return answer
        centres = _checked_centres(answer, view)
        return Grouping(nearest_centres(view.points, centres)) if self.by_members else centres


def nearest_centres(points: Floats, centres: Floats) -> Ints:
    if not len(centres):
        return np.full(len(points), -1)
    from scipy.spatial import KDTree

    return np.asarray(KDTree(centres.clip(-_FARTHEST, _FARTHEST)).query(points.clip(-_FARTHEST, _FARTHEST))[1])


def _checked_groups(answer: object, view: View) -> Ints:
    groups = np.asarray(answer)
    if groups.shape != view.counts.shape or groups.dtype.kind not in "iu" or groups.min() < -1:
        raise StrategyError("label_rows must return a whole number of at least -1 for each row")
    if groups.max() >= len(groups):  # any numbers will do, but tables are sized by them
        groups = np.where(groups < 0, -1, np.unique(groups, return_inverse=True)[1])
    return groups.astype(np.int64, copy=False)


def _checked_centres(answer: object, view: View) -> Floats:
    d = view.points.shape[1]
    try:
        listed = np.array(answer, dtype=np.float64)
    except (TypeError, ValueError):
        listed = np.empty(())
    if listed.ndim == 1 and (d == 1 or not listed.size):
        listed = listed.reshape(-1, d)
    if listed.ndim != 2 or listed.shape[1] != d:
        raise StrategyError(f"the defender must return centres as rows of {d} numbers")
    if len(listed) > view.list_size:
        raise StrategyError(f"the defender listed {len(listed)} centres, and list_size is {view.list_size}")
    if not np.isfinite(listed).all():
        raise Crash("centres that are not finite")
    return listed
