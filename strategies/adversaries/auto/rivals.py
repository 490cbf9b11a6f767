"""Deletions that make a rival clustering the better one. k-means on real tables usually has one that is close."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from advgame import Game, Goal
from advgame.toolkit import Bools, Floats, Ints

from .features import Features, lloyd, members_held, squared_distances
from .plan import Ordered, loses

_WORK = 2_000_000  # rows x clusters x dimensions x rivals, which take about a second to follow
_MOST_RIVALS = 40  # on ten real tables, more found nothing cheaper
_STARTS = 6  # for each rival that is wanted, since most starts lead back to the present clustering
_STEPS = 15  # of Lloyd's algorithm, from a new start
_BATCHES = 150  # in which a cluster's worth of rows is deleted; a small table loses one row at a time
_REFIT_STEPS = 3  # of Lloyd's algorithm, after a few rows are deleted
_BEYOND = 1.5  # a rival must be clearly better before the clusterer's own starts find it
_PATIENCE = 4  # rounds of exchanges that fail to win, after which the chosen rows have settled
_BONUSES = (0.5, 3.0)  # standard deviations of the gains: one that breaks ties, and one that leads


class Prediction(NamedTuple):
    budget: int
    plan: Ordered


def rival_deletions(game: Game, goal: Goal) -> list[Prediction]:
    """The cheapest first, by a model of k-means. Only the real clusterer's fits count as evidence."""
    features, best = Features.of(game), game.best(goal)
    if features is None or game.board.clusters < 2:
        return []
    most, found = (best.budget if best else int(game.board.sizes.min())), []
    for rival, bonus in _rivals(game, goal, features):
        rivalry = _Rivalry(game, goal, features, rival, bonus)
        if prediction := _overtake(rivalry, most):
            found += [prediction, *_exchange(rivalry, prediction)]
            most = min(most, 3 * prediction.budget // 2 + 4)  # a rival that needs far more will not be the answer
    return sorted(found, key=lambda prediction: prediction.budget)


def _rivals(game: Game, goal: Goal, features: Features) -> Iterator[tuple[Floats, float]]:
    """Other local optima: from random starts, on subsamples, and with one row made heavy."""
    rows, k, rng = features.rows, game.board.clusters, game.rng("rivals")
    wanted = int(np.clip(_WORK // (rows.size * k), 2, _MOST_RIVALS))
    costs: dict[tuple[float, float], Floats] = {}
    for start in range(_STARTS * wanted):
        centres, weights = rows[rng.choice(len(rows), k, replace=False)], np.ones(len(rows))
        if start % 3 == 1:
            weights = (rng.random(len(rows)) < 0.5).astype(float)
        elif start % 3 == 2:
            heavy = rng.integers(len(rows))
            weights[heavy], centres[0] = len(rows) / 10, rows[heavy]
        centres = lloyd(rows, centres, _STEPS, weights)[0]
        for candidate in (centres, lloyd(rows, centres, _STEPS)[0]):
            groups = squared_distances(rows, candidate).argmin(axis=1)
            cost = float(f"{((rows - candidate[groups]) ** 2).sum():.3g}")
            if loses(goal, game, members_held(features.labels, groups, k).max(axis=1) > 0.5):
                costs[cost, 0.0] = candidate
            if candidate is not centres:
                costs |= {(cost, bonus): candidate for bonus in _BONUSES}
    return ((costs[key], key[1]) for key in sorted(costs)[:wanted])


class _Rivalry:
    """The present clustering and a rival, as rows are deleted.

    A rival may not lose a cluster yet. So the rows that it leaves in its weakest cluster are worth a `bonus` too.
    """

    def __init__(self, game: Game, goal: Goal, features: Features, rival: Floats, bonus: float) -> None:
        self.game, self.goal, self.features, self.bonus = game, goal, features, bonus
        self.present, self.rival = features.centres, rival
        self.batch = int(game.board.sizes.min()) // _BATCHES + 1

    def _loses(self, kept: Bools, groups: Ints) -> bool:
        holds = members_held(self.features.labels[kept], groups[kept], len(self.rival))
        return loses(self.goal, self.game, holds.max(axis=1) > 0.5)

    def _stayers(self, kept: Bools, groups: Ints) -> Bools:
        holds = members_held(self.features.labels[kept], groups[kept], len(self.rival))
        victim = self.goal.victims(np.argsort(holds.max(axis=1), kind="stable"))[0]
        return np.asarray((self.features.labels == victim) & (groups == holds[victim].argmax()))

    def refit(self, kept: Bools) -> tuple[bool, Floats]:
        """Whether these rows lose a cluster, and for every row, how much its deletion would help the rival."""
        scale = self.features.scale_of(self.features.rows[kept])
        rows = self.features.rows / scale
        present, rival = (lloyd(rows[kept], own / scale, _REFIT_STEPS)[0] for own in (self.present, self.rival))
        ours, theirs = (squared_distances(rows, own).argmin(axis=1) for own in (present, rival))
        if not self.bonus and not self._loses(kept, theirs):  # the refitted rival loses no cluster, so keep the last
            rival = self.rival / scale
            theirs = squared_distances(rows, rival).argmin(axis=1)
        self.present, self.rival = present * scale, rival * scale
        excess = (rows - rival[theirs]) ** 2 - (rows - present[ours]) ** 2
        # Deleting a row shrinks a column's variance, which magnifies the rival's excess in that column.
        magnified = (((rows - rows[kept].mean(axis=0)) ** 2 - 1) * self.features.is_scaled) @ excess[kept].mean(axis=0)
        gains = excess.sum(axis=1) - magnified
        is_won = self._loses(kept, theirs if excess[kept].sum() < 0 else ours)
        return is_won, gains + self.bonus * (gains.std() + 1e-9) * self._stayers(kept, theirs)


def _overtake(rivalry: _Rivalry, most: int) -> Prediction | None:
    """Delete the rows that favour the present clustering most, a few at a time, until the rival is the cheaper."""
    kept, batch, crossing = np.ones(len(rivalry.features.rows), bool), rivalry.batch, None
    deleted: list[int] = []
    fewest_kept = len(rivalry.rival) + batch
    while kept.sum() > fewest_kept and len(deleted) < (most if crossing is None else _BEYOND * (crossing + 4)):
        is_won, gains = rivalry.refit(kept)
        crossing = len(deleted) if is_won and crossing is None else crossing
        deleted += np.argsort(np.where(kept, -gains, np.inf), kind="stable")[:batch].tolist()
        kept[deleted] = False
    if crossing is None:
        return None
    return Prediction(max(crossing, 1), Ordered("rival clustering", rivalry.game.board, np.array(deleted)))


def _exchange(rivalry: _Rivalry, first: Prediction) -> list[Prediction]:
    """The first rows were chosen while the rival was far behind. Choose them all again, now that it is level."""
    order, budget = np.asarray(first.plan.rows), first.budget
    best, failures = first, 0
    while budget > 0 and failures < _PATIENCE:
        kept = np.ones(len(rivalry.features.rows), bool)
        kept[order[:budget]] = False
        is_won, gains = rivalry.refit(kept)
        if is_won:
            best = Prediction(budget, replace(first.plan, rows=order))
            budget -= rivalry.batch
        failures = 0 if is_won else failures + 1
        order = np.argsort(-gains, kind="stable")[: len(first.plan)]
    return [best] if best.budget < first.budget else []
