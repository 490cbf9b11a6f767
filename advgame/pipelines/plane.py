"""Two axes on which to draw a table's rows."""

from typing import Any

import numpy as np
from scipy import sparse

from ..frames.codec import Codec
from ..support.arrays import Floats
from .changes import column_name
from .subject import Subject

_MANY_CODES = 32  # a column with more values, such as text, says nothing by its codes


class Plane:
    """The table's one or two columns of numbers; or else the two directions in which its rows differ most."""

    def __init__(self, subject: Subject, codec: Codec, sample: Floats) -> None:
        self._subject, self._codec = subject, codec
        read = [(j, column) for j, column in enumerate(codec.columns) if not column.ignored]
        self._columns = [j for j, column in read if column.levels is None]
        coded = any(column.levels is not None and len(column.levels) > _MANY_CODES for _, column in read)
        self._by_features = (coded or not self._columns) and subject.features(codec.new_rows(sample[:1])) is not None
        self._columns = self._columns or [j for j, _ in read] or [0]
        rows, self._axes = self._matrix(sample), None
        if self._by_features or len(self._columns) > 2:
            from sklearn.utils.extmath import randomized_svd

            self._mean = 0.0 if sparse.issparse(rows) else rows.mean(axis=0)
            self._scale = 1.0 if self._by_features else np.where(rows.std(axis=0) > 0, rows.std(axis=0), 1.0)
            # A sparse table cannot be centred, so its first axis is only the rows' mean.
            axes = randomized_svd(self._standard(rows), 3, random_state=0)[2]
            self._axes = (axes[1:] if sparse.issparse(rows) and len(axes) > 2 else axes[:2]).T
            self.names = "main direction in which the rows differ", "second direction"
        else:
            named = [column_name(codec.columns[j].name) for j in self._columns]
            self.names = named[0], (*named, "(spread out to be seen)")[1]

    def _matrix(self, points: Floats) -> Any:
        if not self._by_features:
            return points[:, self._columns]
        features = self._subject.features(self._codec.new_rows(points))
        return features if features is None or sparse.issparse(features) else np.nan_to_num(features)

    def _standard(self, rows: Any) -> Any:
        return rows if sparse.issparse(rows) else ((rows - self._mean) / self._scale).clip(-1e30, 1e30)

    def places(self, points: Floats) -> list[tuple[float, float]]:
        """No place at all if the pipeline refuses one of the rows."""
        rows = self._matrix(points) if len(points) else None
        if rows is None:
            return []
        rows = np.nan_to_num(rows if self._axes is None else self._standard(rows) @ self._axes)
        heights = np.random.default_rng(0).uniform(-1, 1, (len(rows), 2))
        return [(x, y) for x, y in np.hstack([rows, heights])[:, :2].tolist()]
