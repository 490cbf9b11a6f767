"""What became of each cluster in a later table, and whether a new group has appeared."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import betaln

from advgame.toolkit import Floats, Ints

from .metric import Metric
from .refit import Refit, Step

_VANISHED = 0.25  # of the rows that are expected within the radius
_MANY_BEYOND = 0.25  # of a cluster's rows, where a tenth is usual; a shift of a third of a radius leaves fewer
_HOLLOW = 0.25  # of the rows that are expected in the core; a split empties it, even if a neighbour takes one half
_FAR = 1.25  # radii; nearer rows are a cluster's ordinary fringe
_CHANCE = 0.001  # for each test; a table has a few, so under 1% of unchanged tables should raise an alarm
_LEAST_GROUP = 0.01  # of the rows; in a huge table, even a handful of stray rows is more than chance
_CENTRES_TRIED, _ROWS_COUNTED = 64, 2000  # a group that holds a tenth of the far rows is missed once in 800 times
_MOST_GROUPS = 5  # more say no more than that the table is another
_FEW_REFUSED, _FEW_REFUSED_SHARE = 5, 0.001  # so many are slips, and get a plain warning
_ROUNDING = 1 + 1e-6  # many rows of a table of whole numbers lie exactly at the radius


class DataChanged(UserWarning):
    """A cluster has vanished or changed, a new group has appeared, or many rows cannot be transformed.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", advgame.strategies.DataChanged)  # a refit in here stops at an alarm
    """


class Census(NamedTuple):
    """A table's rows, counted against the radii. Each array has an entry for each cluster."""

    rows: int
    members: Ints
    inside: Ints  # its members within its radius
    nearest: Ints  # the rows that are nearest to it, with the noise
    beyond: Ints  # those of them beyond its radius
    in_core: Ints  # the rows whose distance from its anchor is within the trusted median
    far: int

    @staticmethod
    def of(rows: int, nearest: Ints, groups: Ints, lengths: Floats, radii: Floats, in_core: Ints) -> "Census":
        def count(chosen: Any) -> Ints:
            return np.bincount(nearest[chosen], minlength=len(radii))

        is_beyond = lengths > _ROUNDING * radii[nearest]
        return Census(
            rows=rows,
            members=count(groups >= 0),
            inside=count((groups >= 0) & ~is_beyond),
            nearest=count(slice(None)),
            beyond=count(is_beyond),
            in_core=in_core,
            far=int(np.count_nonzero(lengths > _FAR * radii[nearest])),
        )

    def reordered(self, order: Ints) -> "Census":
        return self._replace(**{name: counts[order] for name, counts in self._asdict().items() if np.ndim(counts)})

    @property
    def transformed(self) -> int:
        return int(self.nearest.sum())


def core_counts(step: Step, cores: Floats) -> Ints:
    return np.bincount(step.cells[step.distances <= _ROUNDING * cores[step.cells]], minlength=len(cores))


class NewGroup(NamedTuple):
    rows: int
    description: str


@dataclass(frozen=True, eq=False)
class Check:
    """A later table's census, against the trusted one. `names` are the clusters' numbers."""

    names: Ints
    trusted: Census
    later: Census
    new: list[NewGroup]
    refusal: str  # what is said of the rows that cannot be transformed

    @property
    def _growth(self) -> float:
        return self.later.transformed / self.trusted.transformed

    def status(self, k: int) -> str:
        return self._verdict(k)[0]

    def _verdict(self, k: int) -> tuple[str, str]:
        """The cluster's status, and the evidence for it."""
        trusted, later = self.trusted, self.later
        expected = trusted.inside[k] * self._growth
        if round(expected) and later.inside[k] < _VANISHED * expected:
            return "vanished", f"its radius holds {later.inside[k]:,} of the {expected:,.0f} rows that were expected"
        n, n_trusted = max(later.nearest[k], 1), max(trusted.nearest[k], 1)
        share, usual = later.beyond[k] / n, trusted.beyond[k] / n_trusted
        if share > _MANY_BEYOND and _beyond_chance(later.beyond[k], n, trusted.beyond[k], n_trusted):
            return "changed", f"{share:.0%} of its rows lie beyond its radius, where {usual:.0%} is usual"
        expected, n, n_trusted = trusted.in_core[k] * self._growth, later.transformed, trusted.transformed
        if later.in_core[k] < _HOLLOW * expected and _beyond_chance(
            n - later.in_core[k], n, n_trusted - trusted.in_core[k], n_trusted
        ):
            return "changed", f"its core holds {later.in_core[k]:,} of the {expected:,.0f} rows that were expected"
        return "steady", ""

    def alarms(self) -> list[str]:
        verdicts = [(name, *self._verdict(k)) for k, name in enumerate(self.names)]
        alarms = [f"Cluster {name} has {status}: {evidence}." for name, status, evidence in verdicts if evidence]
        alarms += [f"A new group of {group.rows:,} rows has appeared: {group.description}." for group in self.new]
        return [*alarms, f"{self.refusal}."] if self.refuses_many else alarms

    @property
    def refuses_many(self) -> bool:
        """Whether more than a few rows cannot be transformed, over twice the trusted table's share."""
        usual = self.later.rows * (1 - self.trusted.transformed / self.trusted.rows)
        few = max(_FEW_REFUSED, _FEW_REFUSED_SHARE * self.later.rows)
        return self.later.rows - self.later.transformed > few + 2 * usual

    def frame(self) -> pd.DataFrame:
        """New groups are numbered -2, -3 and so on, since -1 is noise."""
        later, expected = self.later, self.trusted.members * self._growth
        shares = later.beyond / np.where(later.nearest > 0, later.nearest, np.nan)
        lines = [
            (name, later.members[k], expected[k], shares[k], self.status(k), "") for k, name in enumerate(self.names)
        ]
        lines += [(-2 - i, group.rows, 0.0, 1.0, "new", group.description) for i, group in enumerate(self.new)]
        columns = ["cluster", "rows", "expected_rows", "beyond_radius", "status", "description"]
        return pd.DataFrame(lines, columns=columns).set_index("cluster")


def _beyond_chance(count: int, rows: int, trusted_count: int, trusted_rows: int) -> bool:
    """The trusted share is itself an estimate, so the tail is the beta-binomial's."""
    if count * trusted_rows <= trusted_count * rows:
        return False
    # scipy.stats.betabinom gives the same, but its checks would double the time of a small refit.
    counts, a, b = np.arange(count, rows + 1), trusted_count + 1, trusted_rows - trusted_count + 1
    log_ways = -np.log(rows + 1) - betaln(counts + 1, rows - counts + 1)
    return bool(np.exp(log_ways + betaln(counts + a, rows - counts + b) - betaln(a, b)).sum() < _CHANCE)


def new_groups(features: Any, nearest: Ints, lengths: Floats, refit: Refit, trusted: Census) -> list[Ints]:
    """The far rows in each ball of the largest radius that holds more than chance could make far in all."""

    def is_many(rows: Ints) -> bool:
        n = len(nearest)
        return len(rows) >= _LEAST_GROUP * n and _beyond_chance(len(rows), n, trusted.far, trusted.transformed)

    far = np.flatnonzero(lengths > _FAR * refit.radii[nearest])
    groups: list[Ints] = []
    while len(groups) < _MOST_GROUPS and is_many(far):
        units = [refit.metric.length(np.ones(features.shape[1]), k) for k in range(len(refit.radii))]
        widest = int(np.argmax(refit.radii / units))
        apart = _from_the_densest_place(features[far], refit.metric, widest, refit.radii[widest])
        if not is_many(far[apart <= refit.radii[widest]]):
            break
        # A group's own fringe belongs to it, and must not be found again as a second group.
        is_member = apart <= 2 * refit.radii[widest]
        groups.append(far[is_member])
        far = far[~is_member]
    return groups


def _from_the_densest_place(rows: Any, metric: Metric, k: int, radius: float) -> Floats:
    """Each row's distance from the centre of the ball that holds the most of them, as far as a sample shows."""
    order = np.random.default_rng(0).permutation(rows.shape[0])
    counted, tried = rows[order[:_ROWS_COUNTED]], rows[order[:_CENTRES_TRIED]]
    centres = np.asarray(tried.toarray() if sparse.issparse(tried) else tried, dtype=np.float64)
    # In many dimensions, rows are farther from each other than from their mean. So a ball moves to its rows' mean.
    is_near = metric.to_points(counted, centres, k) <= np.sqrt(2) * radius
    means = (is_near / np.maximum(is_near.sum(axis=0), 1)).T @ counted
    centres = np.vstack([centres, means])
    best = (metric.to_points(counted, centres, k) <= radius).sum(axis=0).argmax()
    return metric.to_points(rows, centres[[best]], k)[:, 0]
