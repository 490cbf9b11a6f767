"""Judging an audit's moves by a quick stand-in for its clusterer, for as long as the two agree."""

from collections.abc import Callable

import numpy as np

from ..support.arrays import Ints
from .judge import Judge
from .move import Corrupted, Move
from .round import Round

StandIn = Callable[[Corrupted, int], Ints | None]  # from data and a seed to each row's group, or None if it cannot tell
_MOST_MISTAKES = 0.1  # of the checks; a faithful stand-in errs only where rounding decides, in under 1%
_MOST_DECLINED = 30  # more than it has judged; the first stages' far rows account for fewer


class Screen:
    def __init__(self, judge: Judge, stand_in: StandIn) -> None:
        self._judge, self._stand_in = judge, stand_in
        self._rounds = self._declined = self._checks = self._mistakes = 0
        self._is_trusted = True

    def round(self, move: Move, budget: int, seed: int, attack: str) -> Round:
        """The stand-in's round, marked as screened, or else the clusterer's own."""
        data = self._judge.corrupted(move)
        groups = self._stand_in(data, seed) if self._is_trusted and move.cost else None
        if groups is None:
            self._declined += 1
            self._is_trusted &= self._declined <= self._rounds + _MOST_DECLINED
            return self._judge.round(move, budget, seed, attack)
        score = self._judge.member_scorer.survival(groups, data)
        played = self._judge.round_of(score, move, budget, attack, screened=True)
        # A win is checked before it counts. Only a check of other rounds can show that wins are being missed.
        self._rounds += 1
        is_power_of_two = self._rounds.bit_count() == 1
        return self.checked(played, seed) if is_power_of_two else played

    def checked(self, played: Round, seed: int) -> Round:
        """The clusterer's own round for a move that was screened under this seed."""
        own = self._judge.round(played.move, played.budget, seed, played.attack)
        self._checks += 1
        self._mistakes += not np.array_equal(own.alive, played.alive)
        self._is_trusted &= self._mistakes <= _MOST_MISTAKES * self._checks
        return own
