"""Against an anchored refit: push the centres with rows at the radius, and with deletions from the far side."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax

from advgame import Game, Goal, Move
from advgame.toolkit import Anchoring, BoundedStep, Floats, Ints

from ..geometry import Geometry
from .features import Features, squared_distances
from .plan import Ordered

_VICTIMS, _NEIGHBOURS = 3, 2  # the smallest clusters and their nearest; others took more rows on every real table
_BATCHES = 24  # after each, the direction of every push is worked out again
_FITTED_ROWS = 4000  # give the map from features back to the table
_OFFERED_ROWS = 20_000  # are considered as rows to copy
_SOFTNESS = (0.5, 0.15)  # of a radius: how far from a boundary a row still counts as partly across it
_LENGTHS = (0.8, 1.05, 1.5)  # of a radius: the rules or a neighbour's territory may forbid the longest


def is_anchored(game: Game) -> bool:
    return isinstance(getattr(game.defender, "estimator", None), Anchoring) and Features.of(game) is not None


def pushes(game: Game, goal: Goal) -> Iterator[Ordered]:
    """For each victim: its rows drained into each neighbour, or into all; and each neighbour's rows drawn into it."""
    features, geometry = Features.of(game), Geometry.of(game.board)
    clusterer: Anchoring = game.defender.estimator  # type: ignore[attr-defined]
    step = clusterer.bounded_step()
    if features is None or len(step.anchors) < 2:
        return
    pusher = _Pusher(game, features, step)
    firsts = (goal.victims(np.roll(geometry.by_size, -shift))[0] for shift in range(_VICTIMS))
    for cluster, softness in product(dict.fromkeys(map(int, firsts)), _SOFTNESS):
        victim = int(np.bincount(pusher.cells[features.labels == cluster]).argmax())
        apart = squared_distances(pusher.anchors[[victim]], pusher.anchors)[0]
        neighbours = [k for k in np.argsort(apart, kind="stable").tolist() if k != victim][:_NEIGHBOURS]
        for donors, flooding in [(neighbours, False), *(([k], flooding) for k in neighbours for flooding in (0, 1))]:
            best = game.best(goal)
            most = best.budget if best else 4 * int(geometry.sizes[cluster])
            yield pusher.push(victim, donors, bool(flooding), softness, most)


class _Pusher:
    """The defender's own step says what each row does to a centre. The aiming is Euclidean, in the reduced features.

    Clusters are numbered as the anchors are, which need not be as on the board.
    """

    def __init__(self, game: Game, features: Features, step: BoundedStep) -> None:
        self.game, self.features, self.step = game, features, step
        self.anchors = features.reduced(step.anchors)
        self.landmarks = [features.reduced(points) - anchor for points, anchor in zip(step.landmarks, self.anchors)]
        self.cells, self.offsets = self._clipped(game.features())
        self.labels = np.where(features.labels >= 0, self.cells, -1)
        self.radii = np.full(len(self.anchors), 1e-300)
        np.maximum.at(self.radii, self.cells, np.linalg.norm(self.offsets, axis=1))
        rng = game.rng("pushing")
        fitted, self.offered = (rng.permutation(len(self.cells))[:most] for most in (_FITTED_ROWS, _OFFERED_ROWS))
        # A linear map from features back to the table proposes new rows; the real steps then say where they land.
        known = np.column_stack([features.rows[fitted], np.ones(len(fitted))])
        self.back = np.linalg.lstsq(known, game.board.points[fitted], rcond=None)[0]

    def _clipped(self, matrix: Any) -> tuple[Ints, Floats]:
        """Each row's anchor and its clipped offset. A row with a gap pulls no centre."""
        with np.errstate(all="ignore"):
            cells, factors = self.step.clip(matrix)
        offsets = (self.features.reduced(matrix) - self.anchors[cells]) * factors[:, None]
        return cells, offsets if sparse.issparse(matrix) else offsets * np.isfinite(matrix).all(axis=1)[:, None]

    def push(self, victim: int, others: list[int], flooding: bool, softness: float, most: int) -> Ordered:
        """Greedily, up to `most` entries."""
        threat, k = self.game.rules.threat, len(self.anchors)
        sizes = np.maximum(np.bincount(self.cells, minlength=k), 1).astype(float)
        sums = np.array([self.offsets[self.cells == own].sum(axis=0) for own in range(k)])
        start, left = sums / sizes[:, None], np.ones(len(self.cells), bool)
        batch = -(-most // _BATCHES)
        rows, points = [], []
        for _ in range(-(-most // batch)):
            means = sums / sizes[:, None]
            wishes, roles = self._wishes(self.anchors + means - start, victim, others, flooding, softness, left)
            wishes /= sizes[:, None]
            if threat != "add":
                worth = np.einsum("ij,ij->i", self.offsets - means[self.cells], wishes[self.cells]) + roles
                taken = np.argsort(np.where(left, worth, np.inf), kind="stable")[: min(batch, left.sum())]
                np.subtract.at(sums, self.cells[taken], self.offsets[taken])
                sizes = np.maximum(sizes - np.bincount(self.cells[taken], minlength=k), 1)
                left[taken] = False
                rows += taken.tolist()
            if threat != "remove":
                point, cell, offset = self._best_row(wishes, means)
                sums[cell] += batch * offset
                sizes[cell] += batch
                points += [point] * batch
        placed = None if threat == "remove" else np.array(points[: len(rows) or None])
        return Ordered("centres pushed", self.game.board, None if threat == "add" else np.array(rows), placed)

    def _wishes(
        self, centres: Floats, victim: int, others: list[int], flooding: bool, softness: float, left: np.ndarray
    ) -> tuple[Floats, Floats]:
        """For each centre, the gradient of a soft count of the rows on the attacker's side; and each row's part in it.

        To drain a cluster, its leavers must match its stayers. To flood it, the rows that enter must.
        """
        rows, labels, involved = self.features.rows, self.labels, [victim, *others]
        nearest = [self._nearest_landmarks(k, centres[k]) for k in involved]
        lengths = np.column_stack([np.linalg.norm(rows - points, axis=1) for points in nearest]) + 1e-300
        width = softness * self.radii[victim]
        shares = softmax(-lengths / width, axis=1)
        weights = np.where(labels == victim, -1 if flooding else -2, flooding * np.isin(labels, others)) * left
        slopes = (weights * shares[:, 0])[:, None] * (np.eye(1, len(involved)) - shares) / (lengths * width)
        wishes = np.zeros_like(centres)
        wishes[involved] = [slope @ (rows - points) for slope, points in zip(slopes.T, nearest)]
        return wishes, weights * shares[:, 0] + (labels == victim) * (not flooding)

    def _nearest_landmarks(self, k: int, centre: Floats) -> Floats:
        """For each row, the point of cluster k to which its distance is measured."""
        points = centre + self.landmarks[k]
        return points if len(points) == 1 else points[squared_distances(self.features.rows, points).argmin(axis=1)]

    def _best_row(self, wishes: Floats, means: Floats) -> tuple[Floats, int, Floats]:
        """The legal row that pushes hardest: a clean one, or one that is made to lie at a radius."""
        points, cells, offsets = self.game.board.points, self.cells[self.offered], self.offsets[self.offered]
        worth = np.einsum("ij,ij->i", offsets - means[cells], wishes[cells])
        best = self.offered[np.argsort(-worth, kind="stable")[:3]]
        aims = [self._aims(k, wishes[k]) for k in np.flatnonzero(wishes.any(axis=1)).tolist()]
        made = np.vstack([self.features.rows[:0], *aims]) @ self.back[:-1] + self.back[-1]
        legal = self.game.confine(Move(None, np.vstack([points[best], made]))).points
        landed = None if legal is None else self.game.features(legal)
        if legal is None or landed is None:
            return points[best[0]], int(self.cells[best[0]]), self.offsets[best[0]]
        cells, offsets = self._clipped(landed)
        i = int(np.einsum("ij,ij->i", offsets - means[cells], wishes[cells]).argmax())
        return legal[i], int(cells[i]), offsets[i]

    def _aims(self, k: int, wish: Floats) -> Floats:
        """Places along the wish, each also slid back along any boundary that it would cross."""
        places = self.anchors[k] + np.outer(_LENGTHS, wish * self.radii[k] / max(np.linalg.norm(wish), 1e-300))
        slid = places.copy()
        for toward in np.delete(self.anchors, k, axis=0) - self.anchors[k]:
            past = (slid - self.anchors[k]) @ toward / max(toward @ toward, 1e-300) - 0.49
            slid -= np.outer(np.maximum(past, 0), toward)
        return np.vstack([places, slid])
