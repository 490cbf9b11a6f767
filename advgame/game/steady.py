"""An audit's game, in which neither luck nor a crash counts as a break."""

from functools import cached_property

from .goal import Goal
from .referee import FRESH_SEEDS, Game
from .round import Round

ENOUGH = FRESH_SEEDS // 2  # fresh seeds on which a break must hold
_HOPELESS = 3  # misses in a row from the start, which a break that holds on half the seeds has once in 12 times


class SteadyGame(Game):
    """A win counts once it has held on half of the fresh seeds. The others are kept, to report beside it."""

    @cached_property
    def _steady(self) -> dict[Goal, Round]:
        return {}

    def best(self, keep: int | Goal) -> Round | None:
        goal = self._goal(keep)
        return self.clean if goal.met(self.clean) else self._steady.get(goal)

    def wins(self, played: Round, goal: Goal) -> bool:
        verdict = self._confirm(played, goal)
        for other in self.goals:  # the same fits may settle them too
            self._confirm(played, other)
        return verdict

    def _confirm(self, played: Round, goal: Goal) -> bool:
        if not self._holds(played, goal):
            return False
        best = self.best(goal)
        if best and best.budget <= played.budget:  # no news, so not worth the fits
            return True
        if self._random and not self._lasts(played, goal):
            return False
        self._steady[goal] = played
        return True

    def _lasts(self, played: Round, goal: Goal) -> bool:
        """Of hundreds of moves, some pass ten seeds by chance. So one that ever misses must pass ten more."""
        held, missed = self._tally(played, goal, 0)
        return held == ENOUGH and (not missed or self._tally(played, goal, FRESH_SEEDS)[0] == ENOUGH)

    def _tally(self, played: Round, goal: Goal, first: int) -> tuple[int, int]:
        """The holds and the misses among ten seeds, as far as is needed to decide."""
        held = missed = 0
        all_played = len(self._retried.get(played, ())) >= first + FRESH_SEEDS
        for again in self._on_fresh_seeds(played, first):
            held, missed = (held + 1, missed) if self._holds(again, goal) else (held, missed + 1)
            hopeless = missed >= _HOPELESS and not held and not all_played
            if held == ENOUGH or missed > FRESH_SEEDS - ENOUGH or hopeless:
                break
        return held, missed

    def _holds(self, again: Round, goal: Goal) -> bool:
        return goal.met(again) and not again.crash

    def _record(self, played: Round) -> None:
        if any(goal.met(played) for goal in self.goals):
            self._records.append(played)
