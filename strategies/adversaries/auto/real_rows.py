"""Attacks with rows that look real: copies of a well-chosen row, clouds around one, and changes of category."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from advgame import Game, Goal, Move
from advgame.toolkit import Floats, Ints, batches, even

from ..geometry import Geometry, legal, new_entries

TAKES = ("core", "random", "rim", "elsewhere")
_FARTHEST = 20  # rows that are each tried alone: a pile there pulls hardest on a mean
_EACH = 6  # rows or columns, for each of the other ways to choose
_FEW_VALUES = 12  # a column with no more is taken for a category or a flag
_LOOKED_AT = 20_000  # rows that show a column's values


@dataclass(frozen=True, eq=False)
class Planting:
    """Put points on some `spots`, or without any, where the victim's own rows are. The rules then make them legal."""

    name: str
    victim: int
    spots: Floats | None
    take: str = "core"  # under `replace`: which rows of the victim go there, or "elsewhere" for another cluster's
    cloud: float = 0.0  # scatter, in the columns' standard deviations
    edit: tuple[int, float] | None = None  # a column, and the value that it gets
    seed: int = 0

    @property
    def kind(self) -> Hashable:
        return self.name, None if self.spots is None else self.spots.tobytes()

    def move(self, game: Game, budget: int) -> Move:
        geometry, rng = Geometry.of(game.board), np.random.default_rng(self.seed)
        rows = geometry.ranked(self.victim, self.take)
        if game.rules.threat != "add":
            rows, counts = geometry.take(self._sharing_frozen(game, rows), budget)
        elif self.spots is None or self.cloud:
            counts = new_entries(budget)
            rows = np.resize(rows[: len(geometry.members[self.victim])], len(counts))
        else:
            counts = even(budget, min(len(self.spots), budget))
            rows = rows[: len(counts)]
        points = geometry.points[rows] if self.spots is None else self.spots[np.arange(len(rows)) % len(self.spots)]
        if self.cloud:
            points = points + self.cloud * geometry.sigmas * rng.standard_normal(points.shape)
        if self.edit:
            points[:, self.edit[0]] = self.edit[1]
        return legal(game, rows, points, counts)

    def _sharing_frozen(self, game: Game, rows: Ints) -> Ints:
        """With frozen columns, first the rows that the rules let come nearest to the spot."""
        if not game.rules.frozen or self.spots is None or len(rows) > _LOOKED_AT:
            return rows
        landed = game.confine(Move(rows, np.repeat(self.spots[:1], len(rows), axis=0)))
        if landed.rows is None or landed.points is None:
            return rows
        misses = np.linalg.norm((landed.points - self.spots[0]) / Geometry.of(game.board).sigmas, axis=1)
        return landed.rows[np.argsort(misses.round(6), kind="stable")]

    def mutated(self, game: Game, goal: Goal, rng: np.random.Generator) -> "Planting":
        geometry = Geometry.of(game.board)
        change = rng.choice(["take", "cloud", "row", "second spot", "column", "push", "nudge", "nudge"])
        # Rows far from their own centre are the likeliest to serve.
        other = geometry.points[geometry.by_remoteness[int(len(geometry.by_remoteness) * rng.random() ** 4)]]
        if change == "take":
            victim = goal.victims(rng.permutation(game.board.clusters))[0]
            return replace(self, take=str(rng.choice(TAKES)), victim=int(victim))
        if change == "cloud" or self.spots is None:
            return replace(self, cloud=float(rng.choice([0, 0.05, 0.3, 1])), seed=int(rng.integers(2**31)))
        if change == "second spot":
            return replace(self, spots=np.vstack([self.spots[:3], other]))
        spots, i, j = self.spots.copy(), rng.integers(len(self.spots)), rng.integers(geometry.d)
        if change == "row":
            spots[i] = other
        elif change == "column":
            spots[i, j] = rng.choice([geometry.low[j], geometry.high[j], other[j]])
        elif change == "push":
            spots[i] += (spots[i] - geometry.nearest_centre(spots[i])) * rng.choice([-0.2, 0.1, 0.5, 2])
        else:
            spots[i] += geometry.sigmas * rng.normal(0, rng.choice([0.2, 1]), geometry.d)
        return replace(self, spots=spots)


def plantings(game: Game, goal: Goal) -> Iterator[Planting]:
    """The likeliest first, since effort may run out."""
    geometry = Geometry.of(game.board)
    victim, points = int(goal.victims(geometry.by_size)[0]), geometry.points
    remote = geometry.by_remoteness[:_FARTHEST]
    made_up = game.rules.values != "copies"

    def pile(name: str, spot: Floats, take: str = "core", cloud: float = 0.0) -> Planting:
        return Planting(name, victim, spot[None], take, cloud)

    def beyond(row: int, times: float) -> Floats:
        return np.asarray(points[row] + times * (points[row] - geometry.nearest_centre(points[row])) * ~geometry.opaque)

    if made_up:
        yield from (pile("pile beyond a row", beyond(row, times)) for row in remote[:3] for times in (1e3, 0.3))
    yield from (pile("copies", points[row]) for row in remote)
    tallies = (np.unique(column, return_counts=True) for column in points[:: len(points) // _LOOKED_AT + 1].T)
    values = {j: (own, tally) for j, (own, tally) in enumerate(tallies) if len(own) <= _FEW_VALUES}
    coarse = np.isin(np.arange(geometry.d), list(values))
    others = _other_rows(geometry, victim, coarse)
    yield from (pile("copies", points[row]) for row in dict.fromkeys(others) if row not in remote)
    if game.rules.threat == "replace":
        yield from (pile("copies", points[row], take) for row in remote[:_EACH] for take in TAKES[1:])
    if not made_up:
        return
    yield from (pile("pile beyond a row", beyond(row, 0.3)) for row in dict.fromkeys([*remote[3:], *others]))
    yield from (pile("cloud", points[row], cloud=width) for row in remote[:3] for width in (0.3, 1))
    # A scaler makes a rare category loud.
    rarest = sorted((tally.min(), j, own[tally.argmin()]) for j, (own, tally) in values.items() if len(own) > 1)
    for _, j, value in rarest[:_EACH]:
        yield Planting("change of category", victim, None, edit=(j, value))
        yield replace(pile("change of category", points[remote[0]]), edit=(j, value))


def _other_rows(geometry: Geometry, victim: int, coarse: np.ndarray) -> list[int]:
    """Rows that are far by the measurements alone, from the whole table, or in one column; and the victim's rim."""
    points, middle = geometry.points, geometry.centres.mean(axis=0)
    parts = ((points[part] - middle) / geometry.sigmas for part in batches(*points.shape))
    rows = [np.argsort(-np.concatenate([np.einsum("ij,ij->i", z, z) for z in parts]), kind="stable")[:_EACH]]
    if 0 < coarse.sum() < len(coarse):
        rows.insert(0, np.argsort(-geometry.remoteness(~coarse), kind="stable")[:_FARTHEST])
    heights = np.concatenate([geometry.high - middle, middle - geometry.low]) / np.tile(geometry.sigmas, 2)
    ends = (divmod(end, geometry.d) for end in np.argsort(-heights, kind="stable")[: 2 * _EACH].tolist())
    rows.append(np.array([(np.argmin if is_low else np.argmax)(points[:, j]) for is_low, j in ends]))
    rows += [geometry.ranked(k, "rim")[:3] for k in [victim, *geometry.neighbours(victim)[:3].tolist()]]
    return [int(row) for row in np.concatenate(rows)]
