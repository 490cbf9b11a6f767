"""How many points does it take to break this clustering?

The names in `__all__`, here, in `advgame.strategies` and in `advgame.toolkit`, are the public interface.
They load on first use, so that `advgame --help` needs neither Numba nor scikit-learn.
"""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

from .version import VERSION

__version__ = VERSION
# Python started inside a checkout finds this folder first; `strategies` and `scenarios`
# are then in the installed copy.
__path__ = extend_path(__path__, __name__)

if TYPE_CHECKING:
    from . import strategies as strategies  # type: ignore[attr-defined]
    from .auditing.audit import audit, compare
    from .auditing.curves import Curves, likelihood_curves
    from .auditing.explain import Explanation, explain
    from .auditing.harden import harden
    from .auditing.outcome import Audit
    from .game.adversary import Adversary, Searcher
    from .game.board import Board
    from .game.game import Game
    from .game.goal import Goal
    from .game.move import Move
    from .game.protocols import Defender, Deterministic, Labeller, Seeded, Selective, Solvable, View
    from .game.round import Round
    from .game.rules import Rules
    from .running import run
    from .search.breaks import Break, breaking_budget, play
    from .search.contracts import check_adversary, check_defender
    from .search.margins import margins
    from .search.replaying import Replay, replay
    from .search.witness import Witness
    from .search.worlds import Proof, two_worlds
    from .support.errors import InputError, StrategyError
    from .tournament.result import Result

_HOMES = {
    "auditing.audit": ("audit", "compare"),
    "auditing.curves": ("Curves", "likelihood_curves"),
    "auditing.explain": ("Explanation", "explain"),
    "auditing.harden": ("harden",),
    "auditing.outcome": ("Audit",),
    "game.adversary": ("Adversary", "Searcher"),
    "game.board": ("Board",),
    "game.goal": ("Goal",),
    "game.move": ("Move",),
    "game.protocols": ("Defender", "Deterministic", "Labeller", "Seeded", "Selective", "Solvable", "View"),
    "game.game": ("Game",),
    "game.round": ("Round",),
    "game.rules": ("Rules",),
    "running": ("run",),
    "search.breaks": ("Break", "breaking_budget", "play"),
    "search.contracts": ("check_adversary", "check_defender"),
    "search.margins": ("margins",),
    "search.replaying": ("Replay", "replay"),
    "search.witness": ("Witness",),
    "search.worlds": ("Proof", "two_worlds"),
    "support.errors": ("InputError", "StrategyError"),
    "tournament.result": ("Result",),
}

__all__ = [
    "Adversary", "Audit", "Board", "Break", "Curves", "Defender", "Deterministic", "Explanation", "Game", "Goal",
    "InputError", "Labeller", "Move", "Proof", "Replay", "Result", "Round", "Rules", "Searcher", "Seeded",
    "Selective", "Solvable", "StrategyError", "View", "Witness", "audit", "breaking_budget", "check_adversary",
    "check_defender", "compare", "explain", "harden", "likelihood_curves", "margins", "play", "replay", "run",
    "two_worlds",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f".{home}", __name__), name)
    if name in ("strategies", "toolkit"):
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module 'advgame' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "strategies", "__version__"]
