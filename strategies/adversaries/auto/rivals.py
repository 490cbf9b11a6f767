"""Deletions that make a rival clustering the better one. k-means on real tables usually has one that is close."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from advgame import Game, Goal
from advgame.toolkit import Floats, Ints

from .features import Features, members_kept, squared_distances
from .plan import Ordered, loses

_WORK = 2_000_000  # rows x clusters x dimensions x rivals, which take about a second to follow
_MOST_RIVALS = 40  # on ten real tables, more found nothing cheaper
_STARTS = 6  # for each rival that is wanted, since most starts lead back to the present clustering
_STEPS = 15  # of Lloyd's algorithm, from a new start
_BATCHES = 150  # in which a cluster's worth of rows is deleted; a small table loses one row at a time
_BEYOND = 1.5  # a rival must be clearly better before the clusterer's own starts find it


class Prediction(NamedTuple):
    budget: int
    plan: Ordered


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


def _overtake(game: Game, goal: Goal, features: Features, rival: Floats, most: int) -> Prediction | None:
    """Delete the rows that favour the present clustering most, until the rival is the cheaper."""
    k, kept, present = game.board.clusters, np.arange(len(features.rows)), features.centres
    is_scaled = np.isclose(features.rows.std(axis=0), 1)  # a scaler will give these unit variance again
    batch, crossing = int(game.board.sizes.min()) // _BATCHES + 1, None
    deleted: list[int] = []
    while len(kept) > k + batch and len(deleted) < (most if crossing is None else _BEYOND * crossing + 6):
        rows, labels = features.rows[kept], features.labels[kept]
        scale = np.where(is_scaled, np.maximum(rows.std(axis=0), 1e-12), 1.0)
        rows = rows / scale
        present, ours = _lloyd(rows, present / scale, 3)
        # A rival that slides back into the present clustering stays where it last lost a cluster.
        moved, theirs = _lloyd(rows, rival / scale, 2)
        settled = loses(goal, game, members_kept(labels, theirs, k, k))
        rival, theirs = (
            (moved, theirs) if settled else (rival / scale, squared_distances(rows, rival / scale).argmin(1))
        )
        excess = (rows - rival[theirs]) ** 2 - (rows - present[ours]) ** 2
        if crossing is None and (excess.sum() < 0 or loses(goal, game, members_kept(labels, ours, k, k))):
            crossing = len(deleted)
        # Deleting a row shrinks a column's variance, which magnifies the rival's excess in that column.
        magnified = (((rows - rows.mean(axis=0)) ** 2 - 1) * is_scaled) @ excess.mean(axis=0)
        worst = np.argsort(magnified - excess.sum(axis=1), kind="stable")[:batch]
        deleted += kept[worst].tolist()
        kept, present, rival = np.delete(kept, worst), present * scale, rival * scale
    if crossing is None:
        return None
    return Prediction(max(crossing, 1), Ordered("rival clustering", game.board, np.array(deleted)))
