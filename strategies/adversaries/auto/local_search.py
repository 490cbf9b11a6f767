"""How `auto` spends its effort on one goal: race the ensemble, adapt, then shrink."""

from dataclasses import dataclass

from advgame import Game, Goal, Move, Round
from advgame.toolkit import ceiling

from .ensemble import ensemble, mutated_move, mutated_recipe, shortened
from .recipes import Recipe

_ELITES = 8  # leads that the local search keeps: a few winners, and a few kinds of near miss
_PATIENCE = 200  # proposals in a row that need no new fit: a tiny board has run out of moves


@dataclass
class Lead:
    """A promising attack, and how close it came when it last lost."""

    recipe: Recipe | None
    played: Round
    closeness: float
    won_at: int | None = None


class LocalSearch:
    """Looks for the cheapest break, or with `pinned` for any break at that budget."""

    def __init__(self, game: Game, goal: Goal, pinned: int | None = None) -> None:
        self.game, self.goal, self.pinned = game, goal, pinned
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
        return ceiling(self.game) if best is None else max(best.budget - 1, 0)

    def _allow(self, fits: int) -> None:
        self._stop, self._idle = self.game.fits + fits, 0

    @property
    def _going(self) -> bool:
        return self.target > 0 and self.game.fits < self._stop and self._idle < _PATIENCE

    def _try(self, move: Move, name: str, recipe: Recipe | None) -> Lead:
        fits = self.game.fits
        played = self.game.play(move, self.pinned, name)
        self._idle = 0 if self.game.fits > fits else self._idle + 1
        won = self.goal.met(played)
        if won:
            self.winner = played
        return Lead(recipe, played, round(self.goal.closeness(played), 6), played.budget if won else None)

    def _descend(self, recipe: Recipe, budget: int, name: str) -> Lead:
        """Try a recipe. If it wins, bisect, since its own budget may be far lower."""
        lead = self._try(recipe.move(self.game, budget), name, recipe)
        high, low, step = lead.won_at, 0, max(budget // 16, 1)
        while high is not None and self.pinned is None and high - low > 1 and self._going:
            middle = max(high - step, (low + high) // 2)
            attempt = self._try(recipe.move(self.game, middle), name, recipe)
            if attempt.won_at is None:
                low, lead.closeness = middle, attempt.closeness
            else:
                high, step, lead = min(middle, attempt.won_at), step * 4, attempt
        return lead

    def race(self, fits: int, earlier: list[Recipe]) -> None:
        """Each member gets a try just under the best break so far. Then they probe lower."""
        self._allow(fits)
        recipes = earlier + ensemble(self.game, self.goal)
        for recipe in recipes:
            if self._going:
                self.leads.append(self._descend(recipe, self.target, recipe.name))
        # Winning is not monotone: a smaller move may slip under a bar that a larger one trips.
        for i, recipe in enumerate(recipes):
            if self._going and self.target > 1:
                budget = max(int(self.target * (0.9, 0.5, 0.75, 0.2)[i % 4]), 1)
                lead = self._descend(recipe, budget, recipe.name)
                self.leads += [lead] if lead.won_at else []

    def elites(self) -> list[Lead]:
        """The cheapest winners, and the nearest misses of different members."""
        winners = sorted((lead for lead in self.leads if lead.won_at), key=lambda lead: lead.won_at or 0)
        misses: dict[object, Lead] = {}
        for lead in sorted(self.leads, key=lambda lead: -lead.closeness):
            if not lead.won_at:
                misses.setdefault(lead.recipe and (lead.recipe.name, lead.recipe.steps[0].take), lead)
        return [*winners[: _ELITES // 2], *misses.values()][:_ELITES]

    def adapt(self, fits: int) -> None:
        """A local search from the elites, on their recipes and on their moves point by point."""
        self._allow(fits)
        game, rng = self.game, self.rng
        best = game.best(self.goal)
        pool = self.elites() + ([Lead(None, best, 0.0, best.budget)] if best and self.pinned is None else [])
        while pool and self._going:
            first, second = rng.integers(len(pool), size=2)
            at = int(max(first, second, key=lambda i: (pool[i].won_at == self.target + 1, pool[i].closeness)))
            at = int(first) if rng.random() < 0.4 else at
            lead, budget = pool[at], self.target
            if self.pinned is None and rng.random() < 0.2:
                budget = max(int(budget * rng.uniform(0.7, 1)), 1)
            name = (lead.played.attack or "own").removesuffix(", adapted") + ", adapted"
            if lead.recipe and rng.random() < (0.8 if budget > 8 else 0.4):
                child = self._descend(mutated_recipe(game, self.goal, lead.recipe, rng), budget, name)
            else:
                move = lead.played.move
                move = shortened(move, max(move.cost - budget, 0), rng.permutation(len(move.counts)))
                self._idle += not move.cost
                if not move.cost:
                    continue
                child = self._try(mutated_move(game, move, rng), name, lead.recipe)
            # A miss measured at a larger budget than today's target is no longer a fair rival.
            stale = lead.played.budget > self.target and not lead.won_at
            if child.won_at:
                pool[
                    min(
                        range(len(pool)),
                        key=lambda i: (pool[i].won_at is not None, -(pool[i].won_at or 0), pool[i].closeness),
                    )
                ] = child
                self.leads.append(child)
            elif not lead.won_at and (child.closeness >= lead.closeness or stale):
                pool[at] = child
            elif lead.won_at and child.closeness > min(other.closeness for other in pool):
                worst = min(range(len(pool)), key=lambda i: (pool[i].won_at == self.target + 1, pool[i].closeness))
                pool[worst] = child

    def shrink(self, fits: int) -> None:
        """Drop points from the best win, many at a time and then each alone, until none can go."""
        self._allow(fits)
        while self._going and self.pinned is None and (best := self.game.best(self.goal)):
            move, n = best.move, len(best.move.counts)
            order, name = self.rng.permutation(n), best.attack.removesuffix(", adapted") + ", adapted"
            amounts = [best.spent >> shift for shift in range(1, best.spent.bit_length() - 1)]
            drops = [(amount, self.rng.permutation(n)) for amount in amounts] + [
                (1, order[i : i + 1]) for i in range(n)
            ]
            if not any(self._going and self._try(shortened(move, *drop), name, None).won_at for drop in drops):
                return
