"""What a defender that proves its own budget lets the referee prove, and the adversary know."""

from functools import cached_property

import numpy as np

from ..support.arrays import Floats, Ints
from ..support.errors import StrategyError
from .goal import Goal, Listing
from .judge import Judge
from .move import Corrupted, Move
from .protocols import Certificate, Certified, View
from .round import Round


class Certifier:
    def __init__(self, judge: Judge, seed: int) -> None:
        self.judge, self.seed, self.board = judge, seed, judge.board
        self.defender = judge.defender if isinstance(judge.defender, Certified) else None

    def _view(self, added: Floats | None = None) -> View:
        """The clean points, one to a row, and then the added ones."""
        board, move = self.board, Move(None, added)
        new = board.points[:0] if added is None else added
        data = Corrupted(
            lambda: np.concatenate([np.repeat(board.points, board.counts, axis=0), new]),
            np.ones(board.total + move.cost, np.int64),
            move,
            lambda: np.arange(board.total),
            in_order=True,
        )
        return self.judge.view(data, 0.0, self.seed)

    @cached_property
    def _clean(self) -> View:
        return self._view()

    @cached_property
    def certificate(self) -> Certificate | None:
        if self.defender is None:
            return None
        labels = np.repeat(self.board.labels, self.board.counts)
        return self.defender.certify(self._clean, labels, self.judge.rules.threat, self.judge.counts_every_group)

    def lower_bound(self, goal: Goal) -> int | None:
        """Of the clusters that must fall, the safest sets it."""
        if isinstance(goal, Listing) or self.certificate is None:
            return None
        bounds = self.certificate.bounds
        return int(bounds[goal.victims(np.argsort(bounds, kind="stable"))].max()) or None

    def check(self, played: Round, goals: tuple[Goal, ...]) -> None:
        """Raise StrategyError if this round contradicts the proof."""
        for goal in goals if self.defender and played.spent else ():
            if goal.met(played) and played.spent < (bound := self.lower_bound(goal) or 0):
                raise StrategyError(
                    f"internal error: a move of {played.spent:,} won below the proved bound of {bound:,}, so an "
                    "assumption of the proof is false; does the clusterer label each row alone, and keep to its seed?"
                )

    def parts(self, added: Floats | None) -> Ints | None:
        parts = self.defender.parts_of(self._clean, self._view(added)) if self.defender else None
        if parts is None:
            return None
        return parts[np.cumsum(self.board.counts) - 1] if added is None else parts[self.board.total :]
