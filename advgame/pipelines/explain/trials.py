"""Fitting a table that lies between the two, and judging which earlier clusters it loses."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...game.protocols import Anchoring
from ...game.scoring.members import holds
from ...jobs.session import OutOfTime, Session
from ...players.clusterer import Clusterer, as_groups
from ...support.arrays import Bools, Ints
from ...support.errors import InputError, explained
from ...support.seeds import derive
from ..subject import Subject
from .differences import Differences
from .unusual import EarlierClusters

_SEEDS = 5  # of a random clusterer, of which most decide; three fits usually settle it


class CutShort(Exception):
    """The search cannot go on. The message says why."""


class TrialFit(NamedTuple):
    groups: Ints
    alarms: list[str]
    vanished: list[str]


def refit(defender: Clusterer, table: Any, seed: int) -> TrialFit:
    try:
        model, labels = defender.fitted(table, seed)
    except InputError:
        raise
    except Exception as error:  # a user's step may fail in any way
        raise InputError(f"the clusterer fails on it ({explained(error)})") from error
    if not isinstance(model, Anchoring):
        return TrialFit(as_groups(labels), [], [])
    statuses = model.check_["status"]  # type: ignore[attr-defined]
    return TrialFit(as_groups(labels), model.alarms_, [*map(str, statuses.index[statuses == "vanished"])])  # type: ignore[attr-defined]


class Trials:
    """A table's *faults* have an entry for each earlier cluster, which says if it is lost, and a last for any alarm.

    `expected` gives each row of both tables its earlier cluster. A later row that has no match is given the cluster
    that it resembles, and `counts` only if most of that cluster's own rows have no match.
    """

    def __init__(self, subject: Subject, geometry: EarlierClusters, session: Session) -> None:
        self.subject, self.session, self._fits_left = subject, session, session.effort.fits
        self.names = [subject.board.name(k) for k in range(subject.board.clusters)]
        differences, truth = geometry.differences, subject.board.labels
        self.expected = np.concatenate([truth, np.full(len(differences.later_rows), -1)])
        self.counts = np.arange(len(self.expected)) < len(truth)
        matched = differences.successor[differences.is_matched]
        self.expected[matched], self.counts[matched] = truth[differences.is_matched], True
        lacks_rows = 2 * self.sizes(matched) < subject.board.sizes
        strangers = np.flatnonzero(~self.counts & (geometry.distances <= geometry.reach))
        if lacks_rows.any() and len(strangers):
            self.expected[strangers] = geometry.resembled(strangers)
            self.counts[strangers] = np.append(lacks_rows, differences.share_few_rows)[self.expected[strangers]]

    def sizes(self, rows: Ints) -> Ints:
        """How many of these rows count for each cluster."""
        return np.bincount(self.expected[rows[self.counts[rows]]] + 1, minlength=len(self.names) + 1)[1:]

    def judged(self, rows: Ints, fit: TrialFit) -> Bools:
        shape = len(self.names), max(int(fit.groups.max()), 0) + 1
        held = holds(self.expected[rows], fit.groups, shape, self.counts[rows].astype(np.int64))
        is_lost = ~(held > 0.5).any(axis=1) | np.isin(self.names, fit.vanished)
        return np.append(is_lost, bool(fit.alarms))

    def seeds(self, number: int) -> Sequence[int]:
        return [derive(self.subject.seed, "fresh", i) for i in range(number)]

    def faults_at(self, differences: Differences, rows: Ints, seed: int) -> Bools:
        if self._fits_left <= 0 or self.session.seconds_left <= 0:
            raise CutShort("its effort ran out" if self._fits_left <= 0 else "its time ran out")
        self._fits_left -= 1
        rows = rows[differences.is_fitted[rows]]
        try:
            return self.judged(rows, self.session.call(refit, self.subject.defender, differences.table(rows), seed))
        except OutOfTime:
            raise CutShort("its time ran out") from None
        except InputError as error:
            raise CutShort(f"a table with some differences undone could not be fitted: {error}") from None

    def faults(self, differences: Differences, undone: Bools | None = None) -> Bools:
        """Those of the later table with some differences undone, on most seeds."""
        rows = differences.undoing(np.zeros(len(differences), bool) if undone is None else undone)
        is_random = getattr(self.subject.defender, "random", True)
        seeds, votes = [self.subject.seed, *self.seeds(_SEEDS - 1 if is_random else 0)], np.zeros(len(self.names) + 1)
        for cast, seed in enumerate(seeds, 1):
            votes += self.faults_at(differences, rows, seed)
            if (2 * np.maximum(votes, cast - votes) > len(seeds)).all():
                break
        return 2 * votes > len(seeds)
