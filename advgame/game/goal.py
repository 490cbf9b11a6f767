"""What counts as a win. The referee, the search, the adversaries and the witness all ask a Goal."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..support import limits
from ..support.arrays import Ints
from ..support.errors import InputError, whole
from .board import Board, item_name, listed_items, position
from .round import Round
from .rules import Rules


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


@dataclass(frozen=True)
class Target(Goal):
    """One named cluster must be lost."""

    name: str
    cluster: int

    def met(self, played: Round) -> bool:
        return not played.alive[self.cluster]

    def victims(self, order: Ints) -> Ints:
        return np.array([self.cluster])


@dataclass(frozen=True)
class Stable(Goal):
    """As for any goal, but the `unstable` clusters never count as lost."""

    unstable: tuple[int, ...]

    def met(self, played: Round) -> bool:
        return played.survivors + sum(not played.alive[k] for k in self.unstable) < self.keep

    def victims(self, order: Ints) -> Ints:
        return order[~np.isin(order, self.unstable)][: len(order) - self.keep + 1]


@dataclass(frozen=True)
class Listing(Goal):
    """One named item of a histogram must end on the list, or off it."""

    name: str
    item: int
    listed: bool

    def met(self, played: Round) -> bool:
        return (self.item in listed_items(played.board, played.centres)) == self.listed


def target_of(board: Board, cluster: int) -> Target:
    return Target(board.clusters, board.name(cluster), cluster)


def _named_goal(board: Board, rules: Rules) -> Goal:
    name = str(rules.promote if rules.target is None else rules.target)
    if not board.histogram:
        if rules.target is None:
            raise InputError("promote names an item of a table of counts, and this board has clusters; use target")
        return target_of(board, position("cluster", name, [board.name(k) for k in range(board.clusters)]))
    item = position("item", name, board.names or [f"item {i + 1}" for i in range(len(board.counts))])
    if rules.target is not None and board.labels[item] >= 0:
        return target_of(board, int(board.labels[item]))
    return Listing(board.clusters, item_name(board, item), item, listed=rules.target is None)


def goals_for(board: Board, rules: Rules, keep: int | Iterable[int] | Iterable[Goal] | None) -> tuple[Goal, ...]:
    """The goal that the rules name, or else one for each value of L, the easiest first. By default all of them."""
    if rules.target is not None or rules.promote is not None:
        if keep is not None and goals_for(board, Rules(), keep) != (Goal(board.clusters),):
            raise InputError("target and promote ask about one name, so keep has no use; remove it")
        return (_named_goal(board, rules),)
    if keep is None:
        limits.require(board.clusters, limits.KEEPS, "values of keep", "give keep, or fewer clusters")
        keep = range(1, board.clusters + 1)
    values: list[Any] = list(keep) if isinstance(keep, Iterable) and not isinstance(keep, str) else [keep]
    if not values:
        raise InputError("keep is empty; give a number, or leave it out to try them all")
    if all(isinstance(value, Goal) for value in values):
        return tuple(values)
    limits.require(len(values), limits.KEEPS, "values of keep", "give fewer")
    distinct = {whole("keep", value, 1, board.clusters) for value in values}
    return tuple(Goal(value) for value in sorted(distinct, reverse=True))
