"""One round: play a legal move, run the defender, and score its answer."""

from functools import cached_property

import numpy as np

from ..support.arrays import Floats, frozen
from ..support.errors import StrategyError, explained
from .board import Board
from .move import Corrupted, Move, apply
from .protocols import Defender, Grouping, Solvable, View
from .round import Round
from .rules import Rules
from .scoring.base import Scorer
from .scoring.centres import CentreScorer
from .scoring.members import MemberScorer


class Crash(Exception):
    """The defender raised, or gave centres that are not finite."""


class Judge:
    """It remembers nothing, so the same move and seed always give the same round."""

    def __init__(self, board: Board, defender: Defender, rules: Rules) -> None:
        self.board, self.defender, self.rules = board, defender, rules
        self.is_top_k = isinstance(defender, Solvable) and defender.is_top_k

    @cached_property
    def _by_centres(self) -> Scorer[Floats]:
        return CentreScorer(self.board, self.rules, by_count=self.board.flat or self.is_top_k)

    @cached_property
    def _by_members(self) -> Scorer[Grouping]:
        return MemberScorer(self.board, self.rules)

    def round(self, move: Move, budget: int, seed: int, attack: str = "") -> Round:
        data = apply(self.board, move)
        eta, crash = self.rules.eta_at(budget, self.board.total), None
        try:
            answer = self.answer(data, eta, seed)
        except Crash as error:
            if move.cost == 0:
                raise StrategyError(f"the defender failed on clean data: {error}") from error.__cause__
            answer, crash = data.points[:0], str(error)
        if isinstance(answer, Grouping):
            score = self._by_members.score(answer, data)
        else:
            score = self._by_centres.score(answer, data)
        return Round(
            budget=budget,
            spent=move.cost,
            survivors=int(np.count_nonzero(score.alive)),
            eta=eta,
            crash=crash,
            attack=attack,
            move=move,
            centres=frozen(score.listed),
            alive=frozen(score.alive),
            strain=frozen(score.strain),
            board=self.board,
        )

    def answer(self, data: Corrupted, eta: float, seed: int) -> Floats | Grouping:
        """The defender's answer for this data, checked against its contract."""
        if not len(data.counts):
            return data.points
        view = View(data.points, data.counts, self.board.clusters, self.rules.list_size or 0, eta, seed)
        try:
            answer = self.defender.defend(view)
        except (MemoryError, StrategyError) as error:  # the machine's or the adapter's fault, not a break
            raise StrategyError(f"the defender failed: {explained(error)}") from error
        except (Exception, SystemExit) as error:
            raise Crash(explained(error)) from error
        return answer if isinstance(answer, Grouping) else checked_centres(answer, view)


def checked_centres(answer: object, view: View) -> Floats:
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
