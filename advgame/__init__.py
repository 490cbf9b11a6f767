"""How many points does it take to break this clustering?

The names in `__all__`, here and in `advgame.strategies`, are the public interface.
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
    from .auditing import Audit, audit
    from .board import Board
    from .contracts import check_adversary, check_defender
    from .errors import InputError, StrategyError
    from .move import Move
    from .referee import Game, Round, View
    from .rules import Rules
    from .search import Break, breaking_budget, play
    from .tournament.result import Result
    from .tournament.runner import run
    from .witness import Replay, Witness, replay
    from .worlds import Proof, two_worlds

_HOMES = {
    "auditing": ("Audit", "audit"),
    "board": ("Board",),
    "contracts": ("check_adversary", "check_defender"),
    "errors": ("InputError", "StrategyError"),
    "move": ("Move",),
    "referee": ("Game", "Round", "View"),
    "rules": ("Rules",),
    "search": ("Break", "breaking_budget", "play"),
    "tournament.result": ("Result",),
    "tournament.runner": ("run",),
    "witness": ("Replay", "Witness", "replay"),
    "worlds": ("Proof", "two_worlds"),
}

__all__ = [
    "Audit", "Board", "Break", "Game", "InputError", "Move", "Proof", "Replay", "Result", "Round", "Rules",
    "StrategyError", "View", "Witness", "audit", "breaking_budget", "check_adversary", "check_defender",
    "play", "replay", "run", "two_worlds",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f".{home}", __name__), name)
    if name == "strategies":
        return import_module(".strategies", __name__)
    raise AttributeError(f"module 'advgame' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "strategies", "__version__"]
