"""The search for a breaking budget, for an adversary that has none of its own."""

from collections.abc import Callable
from typing import Any

from . import limits
from .referee import Game, Round

_EVERY = 8  # every budget up to this one is tried
_PROBES = 4


def ceiling(game: Game) -> int:
    """The largest budget worth trying."""
    total = game.board.total
    if game.rules.threat != "add":
        return total
    return min(2 * max(total, game.limit(min(game.keep))), limits.BUDGET)


def attack_once(game: Game, adversary: Any, budget: int, label: str = "") -> Round:
    return game.play(adversary.attack(game, budget), budget, label)


def climb(game: Game, attack: Callable[[int], Round]) -> None:
    """Try rising budgets until each `keep` is broken, then look below each first win.

    The path depends on this adversary's rounds alone, so it is the same alone and inside an ensemble.
    """
    seen = {0: game._clean.survivors}

    def wins(budget: int, keep: int) -> bool:
        if budget not in seen:
            played = attack(budget)
            seen[budget] = played.survivors
            if 0 < played.spent < budget and played.survivors < max(game.keep):
                own = game.play(played.move, attack=played.attack)  # eta changes with the budget
                seen[own.budget] = min(own.survivors, seen.get(own.budget, own.survivors))
        return seen[budget] < keep

    top = ceiling(game)
    rungs, budget = {top}, 1
    while budget < top:
        rungs.add(budget)
        budget = budget + 1 if budget < _EVERY else budget * 3 // 2
    for keep in game.keep:
        tried = sorted(rungs | {min(game.limit(keep) + extra, top) for extra in (0, 1)})
        if seen[0] < keep or not any(wins(budget, keep) for budget in tried):
            continue
        high = None
        while high != (first := min(b for b, survivors in seen.items() if survivors < keep)):
            high = first
            low = max(b for b in seen if b < high)
            if high - low > 1:
                wins((low + high) // 2, keep)
                high = None
            else:
                # Winning is not monotone in the budget, so a loss just below proves little.
                step = max(high // 25, 1)
                any(wins(b, keep) for b in range(max(high - 1 - _PROBES * step, 1), high - 1, step))
