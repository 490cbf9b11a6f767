"""Who moved where: two labellings of the same rows, under one set of names."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from ..game.scoring.members import overlaps
from ..support.arrays import Ints
from .documents import Flow


class Relabelled(NamedTuple):
    """Positions in `names`. Noise is -1, and its name is last."""

    before: Ints
    after: Ints
    names: list[Any]

    def moved(self, index: pd.Index) -> pd.DataFrame:
        rows, named = np.flatnonzero(self.before != self.after), np.array(self.names, dtype=object)
        return pd.DataFrame(
            {"from": named[self.before[rows]], "to": named[self.after[rows]]}, index[rows]
        ).infer_objects()


def heirs(before: Ints, after: Ints, clusters: int, counted: Ints | None = None) -> dict[int, int]:
    """For each later group that continues an earlier cluster, that cluster."""
    shared = overlaps(before, after, (clusters, max(int(after.max(initial=0)), 0) + 1), counted)[1:, 1:]
    return {int(group): int(k) for k, group in zip(*linear_sum_assignment(-shared)) if shared[k, group]}


def renamed(after: Ints, known: dict[int, int], names: Sequence[Any]) -> tuple[Ints, list[Any]]:
    """Later groups under the earlier names. One that continues no cluster is "new 1", "new 2" and so on."""
    strangers = [group for group in np.unique(after).tolist() if group >= 0 and group not in known]
    places = known | {group: len(names) + i for i, group in enumerate(strangers)}
    lookup = np.array([*(places.get(group, -1) for group in range(int(after.max(initial=0)) + 1)), -1])
    return lookup[after], [*names, *(f"new {i + 1}" for i in range(len(strangers))), -1]


def flows(moved: pd.DataFrame) -> list[Flow]:
    """The largest first."""
    tally = moved.astype(str).value_counts()
    return [Flow(source, destination, int(rows)) for (source, destination), rows in tally.items()]
