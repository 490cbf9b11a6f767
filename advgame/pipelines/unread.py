"""Which columns a pipeline does not read. Their cells are kept out of everything that we write."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from ..frames.blanking import Blanks, blanked
from ..frames.codec import Codec, Column
from ..pages.picture import drawn_rows
from ..players.certified import ProvingClusterer, VotingClusterer
from ..players.clusterer import Clusterer, as_groups
from ..players.needs import may_skip_columns, runs_their_code
from ..players.pipelines import steps_of
from ..support.arrays import Floats

_SAMPLE = 200  # rows that are varied
_FLOAT_PROBES, _OTHER_PROBES = 64, 256  # a wider table is tried in blocks, and its floats are seldom personal
_FAR = 100  # ranges of a column; half of the rows go so far, which no clustering that reads it can miss
_SAME_CLUSTERS = 0.95  # an adjusted Rand index; a clusterer that takes no seed may move a few rows by itself


class Probe:
    """It asks a fitted pipeline whether two tables look alike to its last step."""

    def __init__(self, defender: Clusterer, fitted: Any, codec: Codec, seed: int) -> None:
        self.defender, self.fitted, self.codec, self.seed = defender, fitted, codec, seed

    def unread(self, points: Floats) -> tuple[set[int], Blanks]:
        """The columns on which the features do not depend, and what can be emptied with no effect at all."""
        has_labels = self.codec.index.dtype.kind not in "iu"
        if not may_skip_columns(self.defender.estimator) or sparse.issparse(self.codec.original):
            return set(), Blanks(labels=has_labels)
        # Only refits could tell what a lone clusterer reads, and a table of floats seldom holds what is personal.
        is_plain = len(steps_of(self.defender.estimator)) == 1 and all(map(_is_float, self.codec.columns))
        is_plain &= not hasattr(self.defender.estimator, "clusterer")
        unvaried = set() if is_plain else {j for block in self._unvaried(points) for j in block}
        unvaried = unvaried if len(unvaried) < len(self.codec.columns) else set()
        if not unvaried and not has_labels:
            return set(), Blanks()
        is_alike = self._like(self.codec.table(), slice(None))
        blanks = self._blanks(unvaried, has_labels, is_alike)
        ignored = set(blanks.columns)
        if isinstance(self.defender, VotingClusterer):  # a vote may hash columns that its clusterer does not read
            parts = self.fitted.parts_of(self.codec.table())
            if not np.array_equal(parts, self.fitted.parts_of(blanked(self.codec.table(), blanks))):
                blanks = blanks._replace(columns=frozenset())
        return ignored, blanks

    def _unvaried(self, points: Floats) -> Iterator[list[int]]:
        """Blocks of columns whose variation changes nothing in a sample."""
        codec, rows = self.codec, drawn_rows(len(points), _SAMPLE)
        sample, is_alike = points[rows], self._like(codec.new_rows(points[rows]), rows)
        is_float = np.array([_is_float(column) for column in codec.columns])
        blocks = np.array_split(np.flatnonzero(is_float), _FLOAT_PROBES)
        blocks += np.array_split(np.flatnonzero(~is_float), _OTHER_PROBES)
        for block in filter(len, blocks if len(codec.columns) > 1 else ()):
            varied = sample.copy()
            for j in block:
                varied[:, j] = np.roll(sample[:, j], 1)
                if (column := codec.columns[j]).levels is None:
                    varied[::2, j] = min(points[:, j].max() + _FAR * (np.ptp(points[:, j]) or 1), column.high)
                    varied[:, [column.flag] if column.flag else []] = 0
            with np.errstate(all="ignore"):
                table = codec.new_rows(varied)
            if is_alike(table):
                yield block.tolist()

    def _blanks(self, unvaried: set[int], index: bool, is_alike: Callable[[Any], bool]) -> Blanks:
        """A rare value that is read, or a column that is read for its gaps, shows only in the whole table."""

        def passes(blanks: Blanks) -> bool:
            try:
                return is_alike(blanked(self.codec.table(), blanks))
            except (TypeError, ValueError):  # its type has no such filling
                return False

        index = index and passes(Blanks(labels=True))
        for filled in (False, True):
            if passes(blanks := Blanks(frozenset(unvaried), filled, index)):
                return blanks
        choices = [Blanks(frozenset(), filled, index) for filled in (False, True)]
        for i, blanks in enumerate(choices):
            for j in sorted(unvaried):
                more = blanks._replace(columns=blanks.columns | {j})
                blanks = choices[i] = more if passes(more) else blanks
        return max(choices, key=lambda blanks: len(blanks.columns))

    def _like(self, table: Any, rows: Any) -> Callable[[Any], bool]:
        """A test of other tables: by the last step's input where that tells, and else by the labels of a refit."""
        clean = features_in(self.defender, self.fitted, table)
        last = steps_of(self.defender.estimator)[-1]
        if isinstance(self.defender, ProvingClusterer) or not (clean is None or runs_their_code(last)):
            return lambda other: _same(clean, features_in(self.defender, self.fitted, other))
        labels = self._labels(table, rows)

        def is_alike(other: Any) -> bool:
            again = self._labels(other, rows)
            return labels is not None and again is not None and adjusted_rand_score(labels, again) >= _SAME_CLUSTERS

        return is_alike

    def _labels(self, table: Any, rows: Any) -> Any:
        weights = None if self.codec.weights is None else self.codec.weights[rows]
        try:
            return as_groups(self.defender.fitted(table, self.seed, weights)[1])
        except Exception:  # it noticed the change, in whatever way
            return None


def _is_float(column: Column) -> bool:
    return column.levels is None and column.numbers.kind == "f"


def features_in(defender: Any, fitted: Any, table: Any) -> Any:
    """A table as the fitted clusterer's last step sees it, or None."""
    if not isinstance(defender, Clusterer):
        return None
    return defender.transformed(getattr(fitted, "estimator_", fitted), table)


def _same(first: Any, second: Any) -> bool:
    if first is None or second is None or first.shape != second.shape:
        return False
    return not (first != second).nnz if sparse.issparse(first) else np.array_equal(first, second, equal_nan=True)
