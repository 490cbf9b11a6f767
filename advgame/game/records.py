"""A game's records of its wins."""

import math

from .goal import Goal
from .round import Round


class Records:
    """Keeps each round that was the cheapest so far for its set of lost clusters."""

    def __init__(self, goals: tuple[Goal, ...]) -> None:
        self.goals = goals
        self._rounds: list[Round] = []
        self._least_budgets: dict[tuple[bytes, bool], int] = {}

    def add(self, played: Round) -> None:
        outcome = played.alive.tobytes(), self.goals[0].met(played)
        if played.budget < self._least_budgets.get(outcome, math.inf):
            self._least_budgets[outcome] = played.budget
            self._rounds.append(played)

    def best(self, goal: Goal) -> Round | None:
        wins = filter(goal.met, self._rounds)
        return min(wins, key=lambda played: (played.budget, played.survivors), default=None)

    def meets(self, played: Round, goal: Goal) -> bool:
        """Whether this one round meets the goal."""
        return goal.met(played)

    def wins(self, played: Round, goal: Goal) -> bool:
        """Whether its move counts as a break."""
        return self.meets(played, goal)
