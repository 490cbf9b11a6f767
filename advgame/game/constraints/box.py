"""A range for each column."""

from dataclasses import dataclass

import numpy as np

from ...support.arrays import Bools, Floats, Ints


@dataclass
class Box:
    low: Floats
    high: Floats
    fault: str

    def allows(self, rows: Ints | None, points: Floats) -> Bools:
        return np.asarray(((points >= self.low) & (points <= self.high)).all(axis=1))

    def pull(self, rows: Ints | None, points: Floats) -> Floats:
        return points.clip(self.low, self.high)
