"""How `auto` spends its effort on one goal: race some plans, adapt the best, then shrink the winner."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from advgame import Game, Goal, Move, Round
from advgame.toolkit import ceiling

from .nudges import mutated_move, shortened
from .plan import Plan

_ELITES = 8  # leads that the local search keeps: a few winners, and a few kinds of near miss
_PATIENCE = 200  # proposals in a row that need no new fit: a tiny board has run out of moves
_FIRST_STEP, _GALLOP = 16, 4  # below a win, look 1/16 lower, then four times as far each time: most gain little
_LOWER = (0.9, 0.5, 0.75, 0.2)  # shares of the target, at which the plans get a second try in turn
_AT_RANDOM = 0.4  # how often a parent is any elite and not the better of two, so that no line takes over
_TRY_LOWER = 0.2  # how often a child is tried up to 30% under the target, since winning is not monotone
_SCANNED = 24  # budgets; islands of wins are seen mostly below a few dozen points
_FORESEEN = 8  # plans that workers may start on ahead of their turn
_SMALL = 8  # points; a larger move gains more from a new plan, and a smaller one from nudging its points


@dataclass
class Lead:
    """A promising attack, and how close it came when it last lost."""

    plan: Plan | None
    played: Round
    closeness: float
    won_at: int | None = None


class _Proposal(NamedTuple):
    parent: int  # a place in the pool
    name: str
    plan: Plan | None  # a new plan, to play at `budget`
    budget: int
    move: Move  # or else a nudged move


class LocalSearch:
    """Looks for the cheapest break, or with `pinned` for any break at that budget.

    `resolution` is the share of a budget that is too small to be worth a fit.
    """

    def __init__(self, game: Game, goal: Goal, pinned: int | None = None, resolution: float = 0.0) -> None:
        self.game, self.goal, self.pinned, self.resolution = game, goal, pinned, resolution
        self.rng = game.rng("auto", goal.keep, pinned)
        self.leads: list[Lead] = []
        self.winner: Round | None = None
        self._stop, self._idle = 0, 0

    @property
    def target(self) -> int:
        """The largest budget at which a win would be news; 0 when there is none."""
        if self.pinned is not None:
            return 0 if self.winner else self.pinned
        best = self.game.best(self.goal)
        if best is None:
            return ceiling(self.game)
        news = best.budget - max(int(best.budget * self.resolution), 1)
        return news if news >= self.game.floor(self.goal) else 0

    def allow(self, fits: int) -> None:
        self._stop, self._idle = self.game.fits + fits, 0

    @property
    def going(self) -> bool:
        return self.game.fits < self._stop and self._idle < _PATIENCE and self.target > 0

    def _try(self, move: Move, name: str, plan: Plan | None, confirm: bool = True) -> Lead:
        game, fits = self.game, self.game.fits
        played = game.play(move, self.pinned, name)
        won = game.wins(played, self.goal) if confirm else self.goal.met(played)
        self._idle = 0 if game.fits > fits else self._idle + 1
        if won:
            self.winner = played
        return Lead(plan, played, round(self.goal.closeness(played), 6), played.budget if won else None)

    def descend(self, plan: Plan, budget: int, name: str) -> Lead:
        """Try a plan. If it wins, bisect, since its own budget may be far lower.

        An audit confirms a win with many fits. So bisect without them first, and again with them only if the
        lowest win was luck.
        """
        first = self._try(plan.move(self.game, budget), name, plan, confirm=False)
        if first.won_at is None or self.pinned is not None:
            return first
        lowest = self._bisect(first, 0, max(budget // _FIRST_STEP, 1), confirm=False)
        if self.game.wins(lowest.played, self.goal):
            return lowest
        if lowest is first or not self.game.wins(first.played, self.goal):
            return Lead(plan, first.played, first.closeness)
        return self._bisect(first, lowest.played.budget, budget, confirm=True)

    def _bisect(self, lead: Lead, low: int, step: int, confirm: bool) -> Lead:
        plan, high = lead.plan, lead.played.budget
        low = max(low, self.game.floor(self.goal) - 1)
        while plan and high - low > max(high * self.resolution, 1) and self.going:
            middle = max(high - step, (low + high) // 2)
            if_it_wins = max(middle - step * _GALLOP, (low + middle) // 2, 1)
            self.game.foresee(plan.move(self.game, budget) for budget in [if_it_wins])
            attempt = self._try(plan.move(self.game, middle), lead.played.attack, plan, confirm)
            if attempt.won_at is None:
                low, lead.closeness = middle, attempt.closeness
            else:
                high, step, lead = min(middle, attempt.played.budget), step * _GALLOP, attempt
        return lead

    def race(self, fits: int, plans: Sequence[Plan]) -> None:
        """Each plan gets a try just under the best break so far. Then they probe lower."""
        self.allow(fits)
        for shares in ((1.0,), _LOWER):
            for i, plan in enumerate(plans):
                if self.going and (self.target > 1 or shares != _LOWER):
                    budgets = [self._part_of_target(shares[j % len(shares)]) for j in range(i, i + _FORESEEN)]
                    self._foresee(plans[i + 1 :], budgets[1:])
                    lead = self.descend(plan, budgets[0], plan.name)
                    if lead.won_at or shares != _LOWER:
                        self.leads.append(lead)

    def scan(self, fits: int, plans: Sequence[Plan]) -> None:
        """Try each plan at rising budgets, since a clusterer's starts leave islands of wins that bisection misses."""
        self.allow(fits)
        for plan in plans:
            budgets = np.unique(np.linspace(1, self.target, _SCANNED).round()).astype(int).tolist()
            for i, budget in enumerate(budgets):
                if self.going and budget <= self.target:
                    self._foresee([plan] * _FORESEEN, budgets[i + 1 :])
                    lead = self._try(plan.move(self.game, budget), plan.name, plan)
                    self.leads += [lead] if lead.won_at else []

    def _part_of_target(self, share: float) -> int:
        return self.target if share == 1 else max(int(self.target * share), 1)

    def _foresee(self, plans: Sequence[Plan], budgets: list[int]) -> None:
        self.game.foresee((plan.move(self.game, budget) for plan, budget in zip(plans, budgets)), self.pinned)

    def elites(self) -> list[Lead]:
        """The cheapest winners, and the nearest misses of different kinds."""
        winners = sorted((lead for lead in self.leads if lead.won_at), key=lambda lead: lead.won_at or 0)
        misses: dict[object, Lead] = {}
        for lead in sorted(self.leads, key=lambda lead: -lead.closeness):
            if not lead.won_at:
                misses.setdefault(lead.plan and lead.plan.kind, lead)
        return [*winners[: _ELITES // 2], *misses.values()][:_ELITES]

    def adapt(self, fits: int) -> None:
        """A local search from the elites, on their plans and on their moves point by point."""
        self.allow(fits)
        best = self.game.best(self.goal)
        pool = self.elites()
        if best and self.pinned is None:
            pool.append(Lead(None, best, 0.0, best.budget))
        while pool and self.going:
            proposal = self._propose(pool, self.rng)
            self.game.foresee(self._guesses(pool), self.pinned)
            if proposal.plan:
                child = self.descend(proposal.plan, proposal.budget, proposal.name)
            elif proposal.move.cost:
                child = self._try(proposal.move, proposal.name, pool[proposal.parent].plan)
            else:
                self._idle += 1
                continue
            self._admit(pool, proposal.parent, child)

    def _propose(self, pool: list[Lead], rng: np.random.Generator) -> _Proposal:
        budget = self.target
        first, second = rng.integers(len(pool), size=2)
        at = int(max(first, second, key=lambda i: (pool[i].won_at == budget + 1, pool[i].closeness)))
        at = int(first) if rng.random() < _AT_RANDOM else at
        lead = pool[at]
        if self.pinned is None and rng.random() < _TRY_LOWER:
            budget = max(int(budget * rng.uniform(0.7, 1)), 1)
        name = _adapted(lead.played.attack or "own")
        if lead.plan and rng.random() < (0.8 if budget > _SMALL else 0.4):
            return _Proposal(at, name, lead.plan.mutated(self.game, self.goal, rng), budget, Move())
        move = lead.played.move
        move = shortened(move, max(move.cost - budget, 0), rng.permutation(len(move.counts)))
        return _Proposal(at, name, None, budget, mutated_move(self.game, move, rng) if move.cost else move)

    def _guesses(self, pool: list[Lead]) -> Iterator[Move]:
        """The moves that come next if the pool stays as it is."""
        rng = copy.deepcopy(self.rng)
        while True:
            proposal = self._propose(pool, rng)
            yield proposal.plan.move(self.game, proposal.budget) if proposal.plan else proposal.move

    def _admit(self, pool: list[Lead], at: int, child: Lead) -> None:
        parent, places = pool[at], range(len(pool))
        # A miss measured at a larger budget than today's target is no longer a fair rival.
        stale = parent.played.budget > self.target
        if child.won_at:
            weakest = min(places, key=lambda i: (pool[i].won_at is not None, -(pool[i].won_at or 0), pool[i].closeness))
            pool[weakest] = child
            self.leads.append(child)
        elif not parent.won_at and (child.closeness >= parent.closeness or stale):
            pool[at] = child
        elif parent.won_at and child.closeness > min(other.closeness for other in pool):
            weakest = min(places, key=lambda i: (pool[i].won_at == self.target + 1, pool[i].closeness))
            pool[weakest] = child

    def shrink(self, fits: int) -> None:
        """Drop points from the best win, many at a time and then each alone, until none can go."""
        self.allow(fits)
        while self.going and self.pinned is None and (best := self.game.best(self.goal)):
            n = len(best.move.counts)
            order = self.rng.permutation(n)
            amounts = [best.spent >> shift for shift in range(1, best.spent.bit_length() - 1)]
            drops = [(amount, self.rng.permutation(n)) for amount in amounts]
            drops += [(1, order[i : i + 1]) for i in range(n)]
            if not any(self._wins_without(best, drops, i) for i in range(len(drops))):
                return

    def _wins_without(self, best: Round, drops: list[tuple[int, np.ndarray]], i: int) -> bool:
        if not self.going:
            return False
        self.game.foresee(shortened(best.move, *drops[later]) for later in range(i + 1, len(drops)))
        return bool(self._try(shortened(best.move, *drops[i]), _adapted(best.attack), None).won_at)


def _adapted(name: str) -> str:
    return name.removesuffix(", adapted") + ", adapted"
