"""Top-K's game on a board: the price of each goal, and the move that pays it."""

from functools import cached_property

import numpy as np

from ...support.arrays import Floats, Ints, fill, pair
from ...support.selection import largest
from ..board import Board, merged, true_items
from ..goal import Goal, Listing, Target
from ..move import Move
from ..round import Round
from ..rules import Rules
from .overpower import Overpower
from .promotion import promotion


class ExactGame:
    """With spread there is no such move, and the prices are those of the clusters' sizes alone."""

    def __init__(self, board: Board, rules: Rules) -> None:
        self.board, self.rules = board, rules

    @cached_property
    def runners_up(self) -> Ints:
        """On a flat board, the places among the merged rows of the items that could challenge."""
        if not self.board.flat:
            return np.empty(0, np.int64)
        counts, places = merged(self.board).counts, self.rules.list_size or 0
        true = np.zeros(len(counts), bool)
        true[true_items(self.board)] = True
        leaders = largest(counts, places + self.board.clusters)
        others = leaders[~true[leaders]]
        return others[largest(counts[others], places)]

    @cached_property
    def overpower(self) -> Overpower:
        board = self.board
        if not board.flat:
            return Overpower(board.sizes, self.runners_up, self.rules)
        counts = merged(board).counts
        return Overpower(counts[true_items(board)], counts[self.runners_up], self.rules)

    def price(self, goal: Goal) -> int | None:
        """The fewest points that meet the goal against top-K; None if no move can."""
        if isinstance(goal, Listing) and goal.listed:
            plan = promotion(self.board.counts, goal.item, self.rules)
            return None if plan is None else max(int(plan[1].sum()), plan[2])
        if isinstance(goal, (Target, Listing)):
            duel = self._duel(goal)[2]
            return duel.cost(1) if duel.victims[0] else 0
        return self.overpower.cost(self.board.clusters - goal.keep + 1)

    def _duel(self, goal: Target | Listing) -> tuple[Ints, Ints, Overpower]:
        """One victim, against the largest others, be they true clusters or not."""
        board = self.board
        if board.flat:
            counts = merged(board).counts
            victim = goal.item if isinstance(goal, Listing) else int(true_items(board)[goal.cluster])
        else:
            counts, victim = board.sizes, int(goal.victims(np.arange(board.clusters))[0])
        others = counts.copy()
        others[victim] = 0
        challengers = largest(others, self.rules.list_size or 0)
        challengers = challengers[np.argsort(-counts[challengers], kind="stable")]
        return np.array([victim]), challengers, Overpower(counts[[victim]], counts[challengers], self.rules)

    def is_worst(self, played: Round) -> bool:
        """Whether no move of that budget costs top-K more."""
        return played.survivors == self.board.clusters - self.overpower.most(played.budget)

    def move(self, goal: Goal) -> Move:
        """The cheapest move that meets the goal against top-K."""
        if not self.price(goal):
            return Move()
        if isinstance(goal, Listing) and goal.listed and (plan := promotion(self.board.counts, goal.item, self.rules)):
            return self._transfer(plan[0], plan[1], np.array([goal.item]), np.array([plan[2]]))
        if isinstance(goal, (Target, Listing)):
            victims, challengers, duel = self._duel(goal)
            take, give = duel.plan(1)
            return self._transfer(victims, take, challengers, give)
        board, k = self.board, self.board.clusters - goal.keep + 1
        counts = merged(board).counts
        take, give = self.overpower.plan(k)
        sizes = counts[true_items(board)]
        victims = largest(sizes.max() + 1 - sizes, k)
        victims = true_items(board)[victims[np.argsort(sizes[victims], kind="stable")]]
        runners = self.runners_up[largest(counts[self.runners_up], len(give))]
        return self._transfer(victims, take, runners[np.argsort(-counts[runners], kind="stable")], give)

    def _transfer(self, victims: Ints, take: Ints, challengers: Ints, give: Ints) -> Move:
        """Take from each victim and give to each challenger. Decoys stand in for those that are missing."""
        places = merged(self.board).points
        targets = np.concatenate([places[challengers], self._decoys(len(give) - len(challengers))])
        if self.rules.threat == "add":
            return Move(None, targets[give > 0], give[give > 0])
        rows, take = self._rows_of(victims, take)
        if self.rules.threat == "remove":
            return Move(rows[take > 0], None, take[take > 0])
        source, target, amounts = pair(take, give)
        return Move(rows[source], targets[target], amounts)

    def _rows_of(self, victims: Ints, take: Ints) -> tuple[Ints, Ints]:
        """A victim may be spread over several identical rows of the board, which are emptied in turn."""
        counts, place_of_row = self.board.counts, merged(self.board).place
        if place_of_row is None:
            return victims, take
        groups = [np.flatnonzero(place_of_row == victim) for victim in victims]
        amounts = [fill(int(amount), counts[rows]) for rows, amount in zip(groups, take)]
        return np.concatenate(groups), np.concatenate(amounts)

    def _decoys(self, n: int) -> Floats:
        """Places where nothing stands: past the last item, or between the first two if the move is bounded."""
        places = merged(self.board).points
        steps = np.arange(1.0, n + 1)[:, None]
        if self.rules.bounded and len(places) > 1:
            return places[0] + (places[1] - places[0]) * steps / (n + 1)
        if self.board.histogram:
            return places[-1] + steps
        span = np.ptp(places, axis=0)
        return places.max(axis=0) + steps * np.where(span > 0, span, np.maximum(np.abs(places[0]), 1.0))
