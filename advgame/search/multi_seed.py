"""An audit's game, in which neither luck nor a crash counts as a break."""

from dataclasses import replace

import numpy as np

from ..game.fresh_seeds import FRESH_SEEDS, FreshSeeds
from ..game.game import Game
from ..game.goal import Goal
from ..game.meter import Meter
from ..game.records import Records
from ..game.referee import Referee
from ..game.round import Round
from ..game.table_judge import screen_for
from ..support.arrays import Bools

ENOUGH = FRESH_SEEDS // 2  # fresh seeds on which a break must hold
_HOPELESS = 3  # misses in a row from the start, which a break that holds on half the seeds has once in 12 times


class ConfirmedRecords(Records):
    """A win counts once it has held on half of the fresh seeds. The others are kept, to report beside it."""

    def __init__(self, goals: tuple[Goal, ...], referee: Referee, fresh_seeds: FreshSeeds) -> None:
        super().__init__(goals)
        self._referee, self._fresh_seeds = referee, fresh_seeds
        self._confirmed: dict[Goal, Round] = {}
        self._checked: dict[Round, Round] = {}  # the clusterer's own round for a screened one

    def add(self, played: Round) -> None:
        if any(goal.met(played) for goal in self.goals):
            self._rounds.append(played)

    def best(self, goal: Goal) -> Round | None:
        return self._referee.clean if goal.met(self._referee.clean) else self._confirmed.get(goal)

    def claims(self, goal: Goal) -> list[Round]:
        """Every round that met the goal, confirmed or not, the cheapest first. Some may only have been screened."""
        rounds = (self._checked.get(played, played) for played in self._rounds)
        return sorted(filter(goal.met, rounds), key=lambda played: played.budget)

    def checked(self, played: Round) -> Round:
        """The clusterer's own round for this move."""
        if played.screened and played not in self._checked:
            self._checked[played] = self._referee.checked(played, self._referee.seed)
        return self._checked.get(played, played)

    def meets(self, played: Round, goal: Goal) -> bool:
        return goal.met(played) and not played.crash

    def wins(self, played: Round, goal: Goal) -> bool:
        verdict = self._confirm(played, goal)
        for other in self.goals:  # the same fits may settle them too
            self._confirm(played, other)
        return verdict

    def _confirm(self, played: Round, goal: Goal) -> bool:
        if not self.meets(played, goal):
            return False
        best = self.best(goal)
        if best and best.budget <= played.budget:  # no improvement, so not worth the fits
            return True
        needs_seeds = self._fresh_seeds.matter and not self.is_wipe_out(played, goal)
        if needs_seeds and not self._lasts(played, goal, screened=True):
            return False
        played = self.checked(played)
        if not self.meets(played, goal) or (needs_seeds and not self._lasts(played, goal, screened=False)):
            return False
        self._confirmed[goal] = played
        return True

    def emptied(self, played: Round) -> Bools:
        """The clusters that the move leaves no members, so that they are lost whatever the seed."""
        judge, board = self._referee.judge, played.board
        if not judge.by_members or played.spent < board.sizes.min():
            return np.zeros(board.clusters, bool)
        return np.bincount(board.labels + 1, judge.member_scorer.counted(played.move), board.clusters + 1)[1:] == 0

    def is_wipe_out(self, played: Round, goal: Goal) -> bool:
        """Whether those clusters alone meet the goal."""
        alive = ~self.emptied(played)
        return goal.met(replace(played, alive=alive, survivors=int(alive.sum())))

    def _lasts(self, played: Round, goal: Goal, screened: bool) -> bool:
        """Of hundreds of moves, some pass ten seeds by chance. So one that ever misses must pass ten more."""
        held, missed = self._tally(played, goal, 0, screened)
        return held == ENOUGH and (not missed or self._tally(played, goal, FRESH_SEEDS, screened)[0] == ENOUGH)

    def _tally(self, played: Round, goal: Goal, first: int, screened: bool) -> tuple[int, int]:
        """The holds and the misses among ten seeds, as far as is needed to decide."""
        held = missed = 0
        all_played = len(self._fresh_seeds.so_far(played)) >= first + FRESH_SEEDS
        for again in self._fresh_seeds.rounds(played, first, screened):
            if self.meets(again, goal):
                held += 1
            else:
                missed += 1
            hopeless = missed >= _HOPELESS and not held and not all_played
            if held == ENOUGH or missed > FRESH_SEEDS - ENOUGH or hopeless:
                break
        return held, missed


class MultiSeedGame(Game):
    def _assemble(self, meter: Meter) -> None:
        super()._assemble(meter)
        self.records = ConfirmedRecords(self.goals, self.referee, self.fresh_seeds)

    def start_screening(self) -> None:
        """From now on a stand-in judges each move first, if the clusterer has one. It never confirms a break."""
        self.referee.screen = screen_for(self.judge)
