"""The search over budgets, for an adversary that has none of its own."""

from collections import defaultdict

from ..game.adversary import Adversary
from ..game.game import Game
from ..game.goal import Goal
from ..game.round import Round
from ..support import limits

_EVERY = 8  # every budget up to this one is tried, since a small break is the one that matters most
_PROBES = 4  # budgets tried below a first win, since winning is not monotone
_PROBE_GAP = 25  # they stand 1/25 of that win apart


def ceiling(game: Game) -> int:
    """Return the largest budget that is worth trying in `game`."""
    total = game.board.total
    if game.rules.threat != "add":
        return total
    return min(2 * max(total, game.limit(game.goals[-1])), limits.BUDGET)


def search_budgets(game: Game, adversary: Adversary, attack: str = "", cheaper_only: bool = False) -> None:
    """Play `adversary` at rising budgets until it meets each goal of `game`, then look below each first win.

    The rounds are named `attack`. With `cheaper_only`, it stays below the game's best break so far. It returns
    nothing: the game keeps the wins.
    """
    tried = _Tried(game, adversary, attack)
    top = ceiling(game)
    rising, budget = {top}, 1
    while budget < top:
        rising.add(budget)
        budget = budget + 1 if budget < _EVERY else budget * 3 // 2
    for goal in game.goals:
        at_the_limit = {min(game.limit(goal) + extra, top) for extra in (0, 1)}
        budgets = rising | at_the_limit
        if cheaper_only and (best := game.best(goal)):
            budgets = {min(budget, max(best.budget - 1, 0)) for budget in budgets}
        if not goal.met(game.clean) and any(tried.wins(budget, goal) for budget in sorted(budgets)):
            _look_below(tried, goal)


class _Tried:
    """One adversary's rounds, by budget."""

    def __init__(self, game: Game, adversary: Adversary, attack: str) -> None:
        self.game, self.adversary, self.attack = game, adversary, attack
        self.rounds: dict[int, list[Round]] = defaultdict(list, {0: [game.clean]})

    def wins(self, budget: int, goal: Goal) -> bool:
        game = self.game
        if budget not in self.rounds:
            played = game.play(self.adversary.attack(game, budget), budget, self.attack)
            self.rounds[budget].append(played)
            if 0 < played.spent < budget and any(goal.met(played) for goal in game.goals):
                # Eta changes with the budget, so the move must win again at its own cost.
                self.rounds[played.spent].append(game.play(played.move, attack=played.attack))
        return any(game.wins(played, goal) for played in self.rounds[budget])


def _look_below(tried: _Tried, goal: Goal) -> None:
    """Bisect below the first win, and then probe further down, until that finds nothing new."""
    probed = None
    while probed != (high := min(budget for budget in list(tried.rounds) if tried.wins(budget, goal))):
        low = max(budget for budget in tried.rounds if budget < high)
        if high - low > 1:
            tried.wins((low + high) // 2, goal)
            continue
        probed, step = high, max(high // _PROBE_GAP, 1)
        for budget in range(max(high - 1 - _PROBES * step, 1), high - 1, step):
            if tried.wins(budget, goal):
                break
