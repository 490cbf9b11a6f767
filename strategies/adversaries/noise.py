"""The slides' corruption: random points become noise."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from advgame import Board, Game, InputError, Move, Rules
from advgame.toolkit import Floats, as_floats, one_of

from .geometry import at_random, legal

_PARAMETERS = {"normal": ("mean", "sigma"), "uniform": ("low", "high")}


@dataclass(frozen=True)
class Noise:
    """Turn points chosen at random into normal (`mean`, `sigma`) or uniform (`low`, `high`) noise.

    Each parameter is a number, or one for each column, and by default the board's own. The slides use
    N(0, 1), uniform on [16, 17] and N(4, 1). Under `remove` the points are simply deleted.

    Parameters
    ----------
    distribution : {"normal", "uniform"}, optional
        By default normal, unless `low` or `high` is given.
    mean, sigma, low, high : float or sequence of float, optional

    Examples
    --------
    >>> noise = advgame.strategies.Noise(low=16, high=17)
    >>> bool(advgame.play(advgame.Board.from_counts([6, 4]), "top-k", noise, budget=3).move.points.min() >= 16)
    True
    """

    distribution: str | None = None
    mean: Any = None
    sigma: Any = None
    low: Any = None
    high: Any = None

    @property
    def _kind(self) -> str:
        if self.distribution is None:
            return "normal" if self.low is None and self.high is None else "uniform"
        return one_of("distribution", self.distribution, tuple(_PARAMETERS))

    def check(self, board: Board, rules: Rules) -> None:
        """Raise InputError if it cannot play on this `board` under these `rules`."""
        for kind, names in _PARAMETERS.items():
            if kind != self._kind and any(getattr(self, name) is not None for name in names):
                raise InputError(f"{self._kind} noise takes {' and '.join(_PARAMETERS[self._kind])} only")
        first, second = self._settings(board)
        if (second < (0 if self._kind == "normal" else first)).any():
            raise InputError("noise needs a sigma of at least 0, or a high of at least low")

    def _settings(self, board: Board) -> list[Floats]:
        defaults = board.box
        if self._kind == "normal":
            mean = np.average(board.points, axis=0, weights=board.counts)
            defaults = mean, np.sqrt(np.average((board.points - mean) ** 2, axis=0, weights=board.counts))
        settings = []
        for name, default in zip(_PARAMETERS[self._kind], defaults):
            value = default if getattr(self, name) is None else as_floats(name, getattr(self, name))
            if value.shape not in ((), default.shape) or np.abs(value).max() > 1e150:
                raise InputError(f"noise's {name} must be one number, or {len(default)} of them, below 1e150")
            settings.append(value)
        return settings

    def attack(self, game: Game, budget: int) -> Move:
        """Return its move in `game`, which costs at most `budget`."""
        rows, counts = at_random(game, budget, game.rng("noise", "rows"))
        first, second = self._settings(game.board)
        rng, shape = game.rng("noise", "points"), (len(rows), game.board.points.shape[1])
        points = rng.normal(first, second, shape) if self._kind == "normal" else rng.uniform(first, second, shape)
        return legal(game, rows, points, counts)
