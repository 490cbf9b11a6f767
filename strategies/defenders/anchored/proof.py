"""Below what budget no move can cost an anchored refit a cluster. docs/theory.md has the proof."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from advgame.toolkit import Floats, Ints

from .refit import Refit, Step

_CELLS = 32  # ranges into which a budget is cut; a bound on a range is loose by one part in this many
_ROUNDING = 1e-6  # of a centre's movement, and of a radius


class _Margins(NamedTuple):
    """Of one true cluster, against the group that holds most of it. Each array is sorted.

    In `leaving` and `entering`, the group's own number stands for the noise beyond its edge.
    """

    group: int
    size: int
    inside: int  # its rows in the group
    intruders: int  # other rows in the group
    strays: int  # its rows whose nearest anchor is another
    leaving: dict[int, Floats]  # of its rows in the group, toward each other centre
    leaving_any: Floats
    entering: dict[int, Floats]  # of the other rows in each other group, toward this one


class BoundProver:
    """`distances` are those of the fitted rows to the new centres."""

    def __init__(self, refit: Refit, step: Step, distances: Floats) -> None:
        self.metric, self.distances, self.cells = refit.metric, distances, step.cells
        self.nearest, self.labels = refit.metric.nearest(distances), refit.metric.groups(distances)
        self.sizes = np.bincount(step.cells, minlength=len(refit.radii))
        # How far one row's clipped offset can lie from the mean of them all. An anchor with no row has its offset.
        means = np.where(self.sizes[:, None] > 0, step.pulls, refit.offsets)
        self.reach = refit.radii + np.array([self.metric.length(mean, k) for k, mean in enumerate(means)])

    def movement(self, k: int, insertions: Ints, deletions: Ints) -> Floats:
        """The farthest that centre k moves, with at most so many of each among the rows of its anchor."""
        left = self.sizes[k] - deletions
        share = (insertions + deletions) / np.maximum(left + insertions, 1)
        return np.asarray(self.reach[k] * (np.where(left > 0, np.minimum(share, 1), 1) * (1 + _ROUNDING) + _ROUNDING))

    def lower_bounds(self, truth: Ints, totals: Ints, threats: Sequence[str]) -> dict[str, Ints]:
        """For each threat and true cluster, a budget below which every move leaves it alive; 0 if nothing is proved.

        `totals` are the clusters' sizes, with the rows that have no features and so are not in `truth`.
        """
        bounds = {threat: np.zeros(len(totals), np.int64) for threat in threats}
        for t in np.unique(truth[(truth >= 0) & (self.labels >= 0)]).tolist():
            margins = self._margins(truth == t, int(totals[t]))
            for threat in threats:
                safe = bisect_left(range(1, 2 * len(truth) + 1), True, key=partial(self._may_fall, margins, threat))
                bounds[threat][t] = safe + 1 if safe else 0
        return bounds

    def _margins(self, members: np.ndarray, size: int) -> _Margins:
        group = int(np.bincount(self.labels[members & (self.labels >= 0)]).argmax())
        in_group = self.labels == group
        inside = self.distances[members & in_group]
        others = [k for k in range(len(self.sizes)) if k != group]
        leaving = {k: self.metric.margins(inside, group, k) for k in others}
        outside = {k: self.distances[~members & ~in_group & (self.nearest == k)] for k in range(len(self.sizes))}
        entering = {k: self.metric.margins(outside[k], k, group) for k in others}
        if self.metric.edges is not None:
            edge = self.metric.edges[group]
            leaving[group] = edge - inside[:, group]
            entering = {k: np.maximum(margins, outside[k][:, group] - edge) for k, margins in entering.items()}
            entering[group] = outside[group][:, group] - edge
        return _Margins(
            group=group,
            size=size,
            inside=len(inside),
            intruders=int(np.count_nonzero(in_group & ~members)),
            strays=size - int(np.count_nonzero(members & (self.cells == group))),
            leaving={k: np.sort(margins) for k, margins in leaving.items()},
            leaving_any=np.sort(np.min([np.full(len(inside), np.inf), *leaving.values()], axis=0)),
            entering={k: np.sort(margins) for k, margins in entering.items()},
        )

    def _may_fall(self, margins: _Margins, threat: str, budget: int) -> bool:
        """Try each split of the insertions and the deletions between the group's own anchor and the rest."""
        insertions, deletions = (0 if threat == "remove" else budget), (0 if threat == "add" else budget)
        own_insertions, other_insertions = (part[:, None] for part in _splits(insertions))
        own_deletions, other_deletions = _splits(deletions)
        own = self.movement(margins.group, own_insertions, own_deletions)
        both = {
            k: own + self.movement(k, other_insertions, other_deletions) * (k != margins.group) for k in margins.leaving
        }
        leaving = np.minimum(
            sum(_at_most(margins.leaving[k], total) for k, total in both.items()),
            _at_most(margins.leaving_any, np.max([own, *both.values()], axis=0)),
        )
        entering = margins.intruders + sum(_at_most(margins.entering[k], total) for k, total in both.items())
        touched = np.minimum(own_deletions + margins.strays, deletions)
        staying = margins.inside - leaving - touched
        return bool(((2 * staying <= margins.size - touched) | (staying <= entering)).any())


def _splits(amount: int) -> tuple[Ints, Ints]:
    """Pairs of upper limits, such that any split of `amount` in two lies under some pair."""
    starts = np.unique(np.linspace(0, amount + 1, _CELLS + 1).astype(np.int64))
    return starts[1:] - 1, amount - starts[:-1]


def _at_most(ordered: Floats, limits: Floats) -> Ints:
    return np.searchsorted(ordered, limits, side="right")
