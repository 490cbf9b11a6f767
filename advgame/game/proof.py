"""What a defender that votes over parts lets the referee prove, and the adversary know."""

from functools import cached_property

import numpy as np

from ..support.arrays import Floats, Ints
from .goal import Goal, Listing
from .judge import Judge
from .move import Corrupted, Move
from .protocols import Certificate, Divided, View


class Division:
    def __init__(self, judge: Judge, defender: Divided, seed: int) -> None:
        self.judge, self.defender, self.seed, self.board = judge, defender, seed, judge.board

    def _view(self, added: Floats | None = None) -> View:
        """The clean points, one to a row, and then the added ones."""
        points = np.repeat(self.board.points, self.board.counts, axis=0)
        points = points if added is None else np.concatenate([points, added])
        data = Corrupted(points, np.ones(len(points), np.int64), Move(None, added), lambda: np.arange(len(points)))
        return self.judge.view(data, 0.0, self.seed)

    @cached_property
    def _clean(self) -> View:
        return self._view()

    @cached_property
    def certificate(self) -> Certificate:
        labels, every_group = np.repeat(self.board.labels, self.board.counts), self.judge.counts_every_group
        return self.defender.certify(self._clean, labels, self.judge.rules.threat, every_group)

    def lower_bound(self, goal: Goal) -> int | None:
        """Of the clusters that must fall, the safest sets it."""
        if isinstance(goal, Listing):
            return None
        bounds = self.certificate.bounds
        return int(bounds[goal.victims(np.argsort(bounds, kind="stable"))].max()) or None

    def parts(self, added: Floats | None) -> Ints:
        parts = self.defender.parts_of(self._clean, self._view(added))
        return parts[np.cumsum(self.board.counts) - 1] if added is None else parts[self.board.total :]
