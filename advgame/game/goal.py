"""What counts as a win. The referee, the search, the adversaries and the witness all ask a Goal."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..support import limits
from ..support.arrays import Ints
from ..support.errors import InputError, whole
from .board import Board
from .round import Round


@dataclass(frozen=True)
class Goal:
    """The adversary wins if fewer than `keep` clusters survive. A game's goals are in `Game.goals`.

    Parameters
    ----------
    keep : int
        L, the number of clusters that the defender must keep.

    Examples
    --------
    >>> played = advgame.play(advgame.Board.from_counts([50, 30, 20]), "top-k", "histogram-cut", 10)
    >>> advgame.Goal(keep=3).met(played), advgame.Goal(keep=2).met(played)
    (True, False)
    """

    keep: int

    def met(self, played: Round) -> bool:
        """Return whether the round `played` is a win."""
        return played.survivors < self.keep

    def victims(self, order: Ints) -> Ints:
        """Return the clusters whose loss would win, given all K in the `order` that the attacker prefers."""
        return order[: len(order) - self.keep + 1]

    def closeness(self, played: Round) -> float:
        """Return how near the round `played` came to a win, from 0 to 1."""
        # A cluster that is over the edge earns nothing more.
        strain = np.where(played.alive, np.minimum(played.strain, 1), 1)
        return float(strain[self.victims(np.argsort(-strain))][::-1].mean())


def goals_for(board: Board, keep: int | Iterable[int] | None) -> tuple[Goal, ...]:
    """A goal for each value of L, the easiest first. By default all of them."""
    if keep is None:
        limits.require(board.clusters, limits.KEEPS, "values of keep", "give keep, or fewer clusters")
        keep = range(1, board.clusters + 1)
    values = list(keep) if isinstance(keep, Iterable) and not isinstance(keep, str) else [keep]
    if not values:
        raise InputError("keep is empty; give a number, or leave it out to try them all")
    limits.require(len(values), limits.KEEPS, "values of keep", "give fewer")
    distinct = {whole("keep", value, 1, board.clusters) for value in values}
    return tuple(Goal(value) for value in sorted(distinct, reverse=True))
