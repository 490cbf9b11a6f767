"""What a search has found, as plain data that can pass between processes and stand in a journal."""

from typing import Any, Self

import numpy as np
from msgspec import Struct, structs

from ...game.board import Board
from ...game.move import Move
from ...game.round import Round
from ...jobs.session import Record


class Played(Struct):
    """A round without its board."""

    budget: int
    eta: float
    crash: str | None
    attack: str
    rows: np.ndarray | None
    points: np.ndarray | None
    counts: np.ndarray
    centres: np.ndarray
    alive: np.ndarray
    strain: np.ndarray
    groups: np.ndarray | None
    refits: list[list[bool]] = []  # for each fresh seed that was tried, the clusters that survived
    confirmed: list[bool] = []  # for each cluster, whether it is lost on enough of them, or whatever the seed
    takes_a_cluster: bool = False

    @staticmethod
    def of(played: Round, **more: Any) -> "Played":
        move = played.move
        outcome = played.centres, played.alive, played.strain, played.groups
        return Played(
            played.budget,
            played.eta,
            played.crash,
            played.attack,
            move.rows,
            move.points,
            move.counts,
            *outcome,
            **more,
        )

    def on(self, board: Board, alive: Any = None) -> Round:
        """The round again; or what it would be if these clusters were `alive`."""
        move, alive = Move(self.rows, self.points, self.counts), np.asarray(self.alive if alive is None else alive)
        outcome = move, self.centres, alive, self.strain, board
        return Round(
            self.budget, move.cost, int(alive.sum()), self.eta, self.crash, self.attack, *outcome, groups=self.groups
        )


class Finding(Record):
    best: Played | None = None
    stable: Played | None = None  # the cheapest break of a cluster that chance does not lose
    lucky: Played | None = None
    crash: Played | None = None
    lower_bound: int | None = None
    unproved: str | None = None
    tried_the_cheap: bool = False
    stopped_early: bool = False  # since its answer could change nothing
    figures: list[float] = []  # of a task that measures each cluster

    def after(self, earlier: Self) -> Self:
        return structs.replace(self, best=cheaper(self.best, earlier.best), stable=cheaper(self.stable, earlier.stable))


def cheaper(first: Played | None, second: Played | None) -> Played | None:
    """Of equals, the first."""
    return first if first and not (second and second.budget < first.budget) else second
