"""The attacks that an audit tries before any search: wiping a cluster out, and one extreme row."""

from collections.abc import Iterator

import numpy as np

from advgame import Game, Goal, Move
from advgame.toolkit import Floats, Ints

from ..geometry import Geometry, legal

WHOLE_CLUSTER = "a whole cluster"  # the attack's name
_EACH_UP_TO = 24  # columns; a wider table seldom treats each in a way of its own
_GROUPS = 3  # in which its columns are changed instead, which leaves effort for the search
_HUGE = 1e99  # a logarithm makes it 228, which is still far
_SPANS = (1e6, 30.0)  # of a column's range: far for a scaler, and mild enough for an exponential
_NEAR_A_POLE = (-1 + 1e-15, 1e-300)  # where log1p and log are largest in size


def wipe_outs(game: Game, goal: Goal) -> Iterator[Move]:
    """Moves that take every row of the smallest clusters that would meet the goal."""
    geometry = Geometry.of(game.board)
    victims = goal.victims(geometry.by_size)
    rows = np.concatenate([geometry.members[k] for k in victims])
    once = np.ones(len(rows), np.int64)
    if game.rules.threat == "remove":
        yield Move(rows)
        return
    far = [geometry.points[rows] + side * _SPANS[1] * geometry.span for side in (1, -1)]
    others, copies = np.flatnonzero(~np.isin(geometry.labels, victims)), []
    if len(others):
        apart = np.linalg.norm((geometry.centres - geometry.centres[victims[0]]) / geometry.sigmas, axis=1)
        farthest_first = others[np.argsort(-apart[geometry.labels[others]], kind="stable")]
        copies.append(geometry.points[np.resize(farthest_first, len(rows))])
    # Far rows are surely no members, but only copies are sure to be legal and to suit the pipeline.
    is_free = not game.rules.bounded and len(geometry.measurements) and not geometry.is_opaque
    for points in [far[0], *copies, far[1]] if is_free else [*copies, *far]:
        yield legal(game, rows, points, once)


def extreme_rows(game: Game, goal: Goal) -> Iterator[list[Move]]:
    """For each column and direction, one row at values from the most extreme to the mildest.

    The caller plays them until the pipeline accepts one.
    """
    geometry = Geometry.of(game.board)
    row = geometry.ranked(int(goal.victims(geometry.by_size)[0]), "core")[:1]
    columns = geometry.measurements
    parts = len(columns) if len(columns) <= _EACH_UP_TO else _GROUPS
    groups = np.array_split(columns, parts) if parts > 1 else []

    def with_values(group: Ints, values: Floats | float) -> Move:
        point = geometry.points[row]
        point[0, group] = values
        return legal(game, row, point, np.ones(1, np.int64))

    for group in [columns, *groups] if len(columns) else ():
        highs = [geometry.high[group] + spans * geometry.span[group] for spans in _SPANS]
        yield [with_values(group, values) for values in (_HUGE, 1e30, *highs)]
    for group in [columns, *groups] if len(columns) else ():
        lows = [geometry.low[group] - spans * geometry.span[group] for spans in _SPANS]
        yield [with_values(group, values) for values in (-_HUGE, *lows, *_NEAR_A_POLE)]
