"""How `auto` spends its effort on one goal: race some plans, adapt the best, then shrink the winner."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from advgame import Game, Goal, Move, Round
from advgame.toolkit import ceiling

from .cheap import WHOLE_CLUSTER
from .nudges import mutated_move, shortened
from .plan import MovePlan

_ELITES = 8  # candidates that the local search keeps: a few winners, and a few kinds of near miss
_PATIENCE = 200  # proposals in a row that need no new fit: a tiny board has run out of moves
_FIRST_STEP, _STEP_GROWTH = 16, 4  # below a win, look 1/16 lower, then four times as far each time: most gain little
_SAFER = 5  # a fifth more points turn most lucky wins into sure ones
_PART_OF_CLUSTER = 0.75  # of a cluster, which leaves enough of it to show whether a plan works
_LOWER = (0.9, 0.5, 0.75, 0.2)  # shares of the target, at which the plans get a second try in turn
_AT_RANDOM = 0.4  # how often a parent is any elite and not the better of two, so that the pool stays varied
_TRY_LOWER = 0.2  # how often a child is tried up to 30% under the target, since winning is not monotone
_SCANNED = 24  # budgets; isolated wins are seen mostly below a few dozen points
_NEW_PLAN = 0.8  # how often a child has a new plan, which gains more than a nudge of the old move
_SMALL = 8  # points; a larger move gains more from a new plan, and a smaller one from nudging its points


@dataclass
class Candidate:
    """A promising attack, and how close it came when it last lost."""

    plan: MovePlan | None
    played: Round
    closeness: float
    won_at: int | None = None


class _Proposal(NamedTuple):
    parent: int  # a place in the pool
    name: str
    plan: MovePlan | None  # a new plan, to play at `budget`
    budget: int
    move: Move  # or else a nudged move


@dataclass
class FixedBudget:
    """The budget of a single round, and the round that has done the most harm with it so far."""

    game: Game
    budget: int
    strongest: Round | None = None

    def play(self, move: Move, name: str) -> Round:
        played = self.game.play(move, self.budget, name)
        self.strongest = max(self.strongest or played, played, key=self._harm)
        return played

    def _harm(self, played: Round) -> tuple[bool, int, float]:
        return self.game.goals[0].met(played), -played.survivors, float(played.strain.max())


class LocalSearch:
    """Looks for the cheapest break, or with `fixed` for any break at that budget.

    `resolution` is the share of a budget that is too small to be worth a fit.
    """

    def __init__(self, game: Game, goal: Goal, fixed: FixedBudget | None = None, resolution: float = 0.0) -> None:
        self.game, self.goal, self.fixed, self.resolution = game, goal, fixed, resolution
        self.rng = game.rng("auto", goal.keep, fixed.budget if fixed else None)
        self.candidates: list[Candidate] = []
        self._stop, self._idle = 0, 0

    @property
    def target(self) -> int:
        """The largest budget at which a win would be an improvement; 0 when there is none."""
        if self.fixed:
            is_met = self.fixed.strongest is not None and self.goal.met(self.fixed.strongest)
            return 0 if is_met else self.fixed.budget
        best = self.game.best(self.goal)
        if best is None:
            return ceiling(self.game)
        improved = best.budget - max(int(best.budget * self.resolution), 1)
        return improved if improved >= self.game.floor(self.goal) else 0

    @property
    def first_try(self) -> int:
        """The budget at which a new plan is tried. Just under a whole cluster, its last few rows decide by chance."""
        best = self.game.best(self.goal) if not self.fixed else None
        return math.ceil(_PART_OF_CLUSTER * self.target) if best and best.attack == WHOLE_CLUSTER else self.target

    def allow(self, fits: int) -> None:
        self._stop, self._idle = self.game.fits + fits, 0

    @property
    def can_continue(self) -> bool:
        return self.game.fits < self._stop and self._idle < _PATIENCE and self.target > 0

    def play(self, move: Move, name: str) -> Round:
        return self.fixed.play(move, name) if self.fixed else self.game.play(move, attack=name)

    def _try(self, move: Move, name: str, plan: MovePlan | None, confirm: bool = True) -> Candidate:
        game, fits = self.game, self.game.fits
        played = self.play(move, name)
        won = game.wins(played, self.goal) if confirm else self.goal.met(played)
        self._idle = 0 if game.fits > fits else self._idle + 1
        return Candidate(plan, played, round(self.goal.closeness(played), 6), played.budget if won else None)

    def descend(self, plan: MovePlan, budget: int, name: str) -> Candidate:
        """Try a plan. If it wins, bisect, since its own budget may be far lower.

        An audit confirms a win with many fits. So bisect without them first, and again with them only if the
        lowest win was luck.
        """
        first = self._try(plan.move(self.game, budget), name, plan, confirm=False)
        if first.won_at is None or self.fixed:
            return first
        lowest = self._bisect(first, 0, max(budget // _FIRST_STEP, 1), confirm=False)
        if self.game.wins(lowest.played, self.goal):
            return lowest
        # A win that was luck is usually near one that is not.
        safer = lowest.played.budget + lowest.played.budget // _SAFER + 1
        if safer < first.played.budget and (second := self._try(plan.move(self.game, safer), name, plan)).won_at:
            return self._bisect(second, lowest.played.budget, safer, confirm=True)
        if lowest is first or not self.game.wins(first.played, self.goal):
            return Candidate(plan, first.played, first.closeness)
        return self._bisect(first, lowest.played.budget, budget, confirm=True)

    def _bisect(self, candidate: Candidate, low: int, step: int, confirm: bool) -> Candidate:
        plan, high = candidate.plan, candidate.played.budget
        low = max(low, self.game.floor(self.goal) - 1)
        while plan and high - low > max(high * self.resolution, 1) and self.can_continue:
            middle = max(high - step, (low + high) // 2)
            attempt = self._try(plan.move(self.game, middle), candidate.played.attack, plan, confirm)
            if attempt.won_at is None:
                low, candidate.closeness = middle, attempt.closeness
            else:
                high, step, candidate = min(middle, attempt.played.budget), step * _STEP_GROWTH, attempt
        return candidate

    def race(self, fits: int, plans: Sequence[MovePlan]) -> None:
        """Each plan gets a try just under the best break so far. Then they probe lower."""
        self.allow(fits)
        for shares in ((1.0,), _LOWER):
            for i, plan in enumerate(plans):
                if self.can_continue and (self.target > 1 or shares != _LOWER):
                    candidate = self.descend(plan, self._part_of_target(shares[i % len(shares)]), plan.name)
                    if candidate.won_at or shares != _LOWER:
                        self.candidates.append(candidate)

    def scan(self, fits: int, plans: Sequence[MovePlan]) -> None:
        """Try each plan at rising budgets, since a plan may win at one budget and lose at the next."""
        self.allow(fits)
        for plan in plans:
            budgets = np.unique(np.linspace(1, self.target, _SCANNED).round()).astype(int).tolist()
            for budget in budgets:
                if self.can_continue and budget <= self.target:
                    candidate = self._try(plan.move(self.game, budget), plan.name, plan)
                    self.candidates += [candidate] if candidate.won_at else []

    def _part_of_target(self, share: float) -> int:
        return self.first_try if share == 1 else max(int(self.target * share), 1)

    def elites(self) -> list[Candidate]:
        """The cheapest winners, and the nearest misses of different kinds."""
        winners = sorted(
            (candidate for candidate in self.candidates if candidate.won_at),
            key=lambda candidate: candidate.won_at or 0,
        )
        misses: dict[object, Candidate] = {}
        for candidate in sorted(self.candidates, key=lambda candidate: -candidate.closeness):
            if not candidate.won_at:
                misses.setdefault(candidate.plan and candidate.plan.kind, candidate)
        return [*winners[: _ELITES // 2], *misses.values()][:_ELITES]

    def adapt(self, fits: int) -> None:
        """A local search from the elites, on their plans and on their moves point by point."""
        self.allow(fits)
        best = self.game.best(self.goal)
        pool = self.elites()
        if best and not self.fixed:
            pool.append(Candidate(None, best, 0.0, best.budget))
        while pool and self.can_continue:
            proposal = self._propose(pool)
            if proposal.plan:
                child = self.descend(proposal.plan, proposal.budget, proposal.name)
            elif proposal.move.cost:
                child = self._try(proposal.move, proposal.name, pool[proposal.parent].plan)
            else:
                self._idle += 1
                continue
            self._update_pool(pool, proposal.parent, child)

    def _propose(self, pool: list[Candidate]) -> _Proposal:
        budget, rng = self.target, self.rng
        first, second = rng.integers(len(pool), size=2)
        at = int(max(first, second, key=lambda i: (pool[i].won_at == budget + 1, pool[i].closeness)))
        at = int(first) if rng.random() < _AT_RANDOM else at
        candidate = pool[at]
        if not self.fixed and rng.random() < _TRY_LOWER:
            budget = max(int(budget * rng.uniform(0.7, 1)), 1)
        name = _adapted(candidate.played.attack or "own")
        if candidate.plan and rng.random() < (_NEW_PLAN if budget > _SMALL else _NEW_PLAN / 2):
            return _Proposal(at, name, candidate.plan.mutated(self.game, self.goal, rng), budget, Move())
        move = candidate.played.move
        move = shortened(move, max(move.cost - budget, 0), rng.permutation(len(move.counts)))
        return _Proposal(at, name, None, budget, mutated_move(self.game, move, rng) if move.cost else move)

    def _update_pool(self, pool: list[Candidate], at: int, child: Candidate) -> None:
        parent, places = pool[at], range(len(pool))
        # A miss measured at a larger budget than today's target cannot be compared with the child.
        stale = parent.played.budget > self.target
        if child.won_at:
            weakest = min(places, key=lambda i: (pool[i].won_at is not None, -(pool[i].won_at or 0), pool[i].closeness))
            pool[weakest] = child
            self.candidates.append(child)
        elif not parent.won_at and (child.closeness >= parent.closeness or stale):
            pool[at] = child
        elif parent.won_at and child.closeness > min(other.closeness for other in pool):
            weakest = min(places, key=lambda i: (pool[i].won_at == self.target + 1, pool[i].closeness))
            pool[weakest] = child

    def shrink(self, fits: int) -> None:
        """Drop points from the best win, many at a time and then each alone, until none can go."""
        self.allow(fits)
        while self.can_continue and not self.fixed and (best := self.game.best(self.goal)):
            n = len(best.move.counts)
            order = self.rng.permutation(n)
            amounts = [best.spent >> shift for shift in range(1, best.spent.bit_length() - 1)]
            drops = [(amount, self.rng.permutation(n)) for amount in amounts]
            drops += [(1, order[i : i + 1]) for i in range(n)]
            if not any(self._wins_without(best, *drop) for drop in drops):
                return

    def _wins_without(self, best: Round, amount: int, order: np.ndarray) -> bool:
        if not self.can_continue:
            return False
        return bool(self._try(shortened(best.move, amount, order), _adapted(best.attack), None).won_at)


def _adapted(name: str) -> str:
    return name.removesuffix(", adapted") + ", adapted"
