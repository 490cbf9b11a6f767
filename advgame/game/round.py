"""What the referee made of one move."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..support.arrays import Bools, Floats, Ints
from .board import Board
from .move import Move

_FARTHEST_CENTRE = 1e150  # its square must stay finite


@dataclass(frozen=True, eq=False)
class Round:
    """One move, and what the referee made of it.

    Attributes
    ----------
    budget, spent : int
        What the move could cost, and what it did.
    survivors : int
        The true clusters that are left.
    eta : float
        The corrupted share that the defender was told.
    crash : str or None
        The defender's error, if the move made it fail.
    attack : str
        The name that the adversary gave the move.
    move : Move
    centres : ndarray
        What the defender listed. For an answer in labels, the means of its groups.
    alive : ndarray of bool
        For each cluster, whether it survived.
    strain : ndarray
        For each cluster, 0 for a perfect answer and 1 at the edge of being lost.
    board : Board
    groups : ndarray or None
        In an audit, the group that the clusterer gave each of the table's rows. A deleted row's means nothing.
    screened : bool
        Whether a stand-in for the clusterer gave the answer. Only an audit's search sees such a round.

    Examples
    --------
    >>> played = advgame.play(advgame.Board.from_counts({"oak": 6, "ash": 4}), "top-k", "histogram-cut", 2)
    >>> played.survivors, played.lost
    (1, ['ash'])
    """

    budget: int
    spent: int
    survivors: int
    eta: float
    crash: str | None
    attack: str
    move: Move = field(repr=False)
    centres: Floats = field(repr=False)
    alive: Bools = field(repr=False)
    strain: Floats = field(repr=False)
    board: Board = field(repr=False)
    groups: Ints | None = field(default=None, repr=False, kw_only=True)
    screened: bool = field(default=False, repr=False, kw_only=True)

    @property
    def lost(self) -> list[str]:
        """The names of the clusters that fell."""
        return [self.board.name(int(k)) for k in np.flatnonzero(~self.alive)]

    @cached_property
    def error(self) -> float | None:
        """The L2 error of the centres under their best pairing; None on a histogram, or for fewer than K."""
        board, listed = self.board, self.centres
        if board.histogram or len(listed) < board.clusters or np.abs(listed).max() > _FARTHEST_CENTRE:
            return None
        from scipy.optimize import linear_sum_assignment

        squares = ((board.centres[:, None] - listed[None]) ** 2).sum(axis=2)
        return float(np.sqrt(squares[linear_sum_assignment(squares)].sum()))
