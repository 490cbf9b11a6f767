"""An adversary's contract."""

from typing import Protocol, runtime_checkable

from .game import Game
from .move import Move


@runtime_checkable
class Adversary(Protocol):
    """A player that corrupts the board.

    Examples
    --------
    >>> isinstance(advgame.strategies.Noise(), advgame.Adversary)
    True
    """

    def attack(self, game: Game, budget: int) -> Move:
        """Return a move in `game` that costs at most `budget`."""


@runtime_checkable
class Searcher(Protocol):
    """An adversary with its own search. For any other, the engine tries rising budgets.

    Examples
    --------
    >>> isinstance(advgame.strategies.Auto(), advgame.Searcher)
    True
    """

    def search(self, game: Game) -> object:
        """Try moves in `game` with its `play`. The game keeps the cheapest that meets each of `game.goals`."""
