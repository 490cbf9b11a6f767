"""Deletions that make a rival clustering the better one. k-means on real tables usually has one that is close."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from advgame import Board, Game, Goal, Move
from advgame.toolkit import Bools, Floats, Ints

from .features import Features, members_kept, squared_distances
from .plan import loses

_WORK = 2_000_000  # rows x clusters x dimensions x rivals, which take about a second to follow
_MOST_RIVALS = 40  # on ten real tables, more found nothing cheaper
_STARTS = 6  # for each rival that is wanted, since most starts lead back to the present clustering
_STEPS = 15  # of Lloyd's algorithm, from a new start
_BATCHES = 150  # in which a cluster's worth of rows is deleted; a small table loses one row at a time
_REFIT_STEPS = 3  # of Lloyd's algorithm, after a few rows are deleted
_ROUNDS = 3  # of choosing the rows and refitting without them, after which the choice seldom changes
_NUDGES = (0.0, 0.1, 0.3)  # standard deviations by which a rival is moved; a larger step is a new start


class Prediction(NamedTuple):
    budget: int
    plan: "Rivalry"


def rival_deletions(game: Game, goal: Goal) -> list[Prediction]:
    """The cheapest first, by a model of k-means. Only the real clusterer's fits count as evidence."""
    features, best = Features.of(game), game.best(goal)
    if features is None or game.board.clusters < 2:
        return []
    most, found = (best.budget if best else int(game.board.sizes.min())), []
    for rival in _rivals(game, goal, features):
        if prediction := _overtake(game, goal, features, rival, most):
            found.append(prediction)
            most = min(most, 2 * prediction.budget + 4)  # a rival that needs far more will not be the answer
    return sorted(found, key=lambda prediction: prediction.budget)


def _lloyd(rows: Floats, centres: Floats, steps: int, weights: Floats | None = None) -> tuple[Floats, Ints]:
    k, groups = len(centres), np.full(len(rows), -1)
    for _ in range(steps):
        before, groups = groups, squared_distances(rows, centres).argmin(axis=1)
        if np.array_equal(before, groups):
            break
        members = (groups == np.arange(k)[:, None]) * (1.0 if weights is None else weights)
        sizes = members.sum(axis=1, keepdims=True)
        centres = np.where(sizes > 0, members @ rows / np.maximum(sizes, 1e-300), centres)
    return centres, groups


def _rivals(game: Game, goal: Goal, features: Features) -> Iterator[Floats]:
    """Local optima that lose a cluster: from random starts, on subsamples, and with one row given a large weight."""
    rows, k, rng = features.rows, game.board.clusters, game.rng("rivals")
    wanted = int(np.clip(_WORK // (rows.size * k), 2, _MOST_RIVALS))
    costs: dict[float, Floats] = {}
    for start in range(_STARTS * wanted):
        centres, weights = rows[rng.choice(len(rows), k, replace=False)], np.ones(len(rows))
        if start % 3 == 1:
            weights = (rng.random(len(rows)) < 0.5).astype(float)
        elif start % 3 == 2:
            heavy = rng.integers(len(rows))
            weights[heavy], centres[0] = len(rows) / 10, rows[heavy]
        centres = _lloyd(rows, centres, _STEPS, weights)[0]
        for candidate, groups in (_lloyd(rows, centres, 1), _lloyd(rows, centres, _STEPS)):
            if loses(goal, game, members_kept(features.labels, groups, k, k)):
                costs[float(f"{((rows - candidate[groups]) ** 2).sum():.3g}")] = candidate
    return (costs[cost] for cost in sorted(costs)[:wanted])


class _Contest:
    """The present clustering and a rival, as rows are deleted."""

    def __init__(self, game: Game, goal: Goal, features: Features, rival: Floats) -> None:
        self.game, self.goal, self.features = game, goal, features
        self.present, self.rival = features.centres, rival
        self._is_scaled = np.isclose(features.rows.std(axis=0), 1)  # a scaler will give these unit variance again

    def _loses(self, kept: Bools, groups: Ints) -> bool:
        k = len(self.rival)
        return loses(self.goal, self.game, members_kept(self.features.labels[kept], groups, k, k))

    def refit(self, kept: Bools) -> tuple[bool, Floats]:
        """Whether these rows lose a cluster, and for every row, how much its deletion would help the rival."""
        scale = np.where(self._is_scaled, np.maximum(self.features.rows[kept].std(axis=0), 1e-12), 1.0)
        rows = self.features.rows / scale
        present, ours = _lloyd(rows[kept], self.present / scale, _REFIT_STEPS)
        rival, theirs = _lloyd(rows[kept], self.rival / scale, _REFIT_STEPS)
        # A rival that slides back into the present clustering stays where it last lost a cluster.
        rival = rival if self._loses(kept, theirs) else self.rival / scale
        self.present, self.rival = present * scale, rival * scale
        costs = [(rows - own[squared_distances(rows, own).argmin(axis=1)]) ** 2 for own in (rival, present)]
        excess = costs[0] - costs[1]
        # Deleting a row shrinks a column's variance, which magnifies the rival's excess in that column.
        magnified = (((rows - rows[kept].mean(axis=0)) ** 2 - 1) * self._is_scaled) @ excess[kept].mean(axis=0)
        return bool(excess[kept].sum() < 0 or self._loses(kept, ours)), excess.sum(axis=1) - magnified


def _overtake(game: Game, goal: Goal, features: Features, rival: Floats, most: int) -> Prediction | None:
    """Delete the rows that favour the present clustering most, a few at a time, until the rival is the cheaper."""
    contest, kept = _Contest(game, goal, features, rival), np.ones(len(features.rows), bool)
    batch = int(game.board.sizes.min()) // _BATCHES + 1
    for deleted in range(0, min(most, len(kept) - len(rival) - batch), batch):
        is_won, gains = contest.refit(kept)
        if is_won:
            return Prediction(max(deleted, 1), Rivalry(game.board, goal, contest.rival, np.flatnonzero(~kept)))
        kept[np.argsort(np.where(kept, -gains, np.inf), kind="stable")[:batch]] = False
    return None


@dataclass(frozen=True, eq=False)
class Rivalry:
    """Deletes the rows that favour the present clustering most, as both clusterings stand once they are gone."""

    board: Board
    goal: Goal
    rival: Floats
    start: Ints  # rows whose deletion is known to help
    noise: float = 0.0  # on each row's gain, as a share of it
    seed: int = 0
    name: str = "rival clustering"

    @property
    def kind(self) -> Hashable:
        return self.name, self.rival.tobytes()

    def move(self, game: Game, budget: int) -> Move:
        features = Features.of(game)
        if game.board is not self.board or features is None:  # it was made for a sample
            return Move()
        contest, deleted, n = _Contest(game, self.goal, features, self.rival), self.start, len(features.rows)
        noise = np.exp(self.noise * np.random.default_rng(self.seed).standard_normal(n))
        for _ in range(_ROUNDS):
            gains = contest.refit(~np.isin(np.arange(n), deleted))[1] * noise
            deleted = np.argsort(-gains, kind="stable")[: min(budget, n - len(self.rival))]
        return Move(np.sort(deleted))

    def mutated(self, game: Game, goal: Goal, rng: np.random.Generator) -> "Rivalry":
        """The rival moves a little, from where it is or from the real clusterer's answer to the best break."""
        features, best, rival, start = Features.of(game), game.best(goal), self.rival, self.start
        if game.board is not self.board or features is None:
            return self
        if best and best.groups is not None and best.move.rows is not None and rng.random() < 0.5:
            groups = best.groups.copy()
            groups[best.move.rows] = -1
            means = [features.rows[groups == k].mean(axis=0) for k in np.unique(groups[groups >= 0])]
            rival, start = (np.array(means), best.move.rows) if len(means) == len(rival) else (rival, start)
        rival = rival + rng.choice(_NUDGES) * features.rows.std(axis=0) * rng.standard_normal(rival.shape)
        return replace(self, rival=rival, start=start, noise=rng.choice(_NUDGES), seed=int(rng.integers(2**31)))
