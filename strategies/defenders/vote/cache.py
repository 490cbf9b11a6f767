"""What one search keeps from round to round, so that only the parts that changed are fitted again."""

from collections.abc import Callable
from typing import Any

import numpy as np

from advgame.toolkit import Ints, take_rows

from .part_model import PartModel
from .partition import Hashes

_MOST_BYTES = 256 * 2**20  # of labels; the least recently used go first
_MODEL_BYTES = 10_000  # a rough price for keeping a fitted pipeline


class PartCache:
    """One fit's use of a memory. The rows of the first fit are the ones whose labels are kept."""

    def __init__(self, memory: dict[Any, Any], X: Any, value_hashes: Hashes) -> None:
        if "rows" not in memory:
            memory["rows"], first = np.unique(value_hashes, return_index=True)
            memory["table"], memory["parts"] = take_rows(X, first), {}
        self.table, self.parts, known = memory["table"], memory["parts"], memory["rows"]
        self.room = _MOST_BYTES // (2 * len(known) + _MODEL_BYTES)
        self.places = np.minimum(np.searchsorted(known, value_hashes), len(known) - 1)
        self.new = np.flatnonzero(known[self.places] != value_hashes)
        self.new_rows = take_rows(X, self.new)

    def labelling(self, key: Any, fit: Callable[[], PartModel]) -> tuple[PartModel, Ints]:
        """The part's model, and its label for each row."""
        if (kept := self.parts.pop(key, None)) is None:
            model = fit()
            labels = model.label(self.table)
            kept = model, labels.astype(np.int16 if labels.max() < 2**15 - 1 else np.int64)
        self.parts[key] = kept
        if len(self.parts) > self.room:
            self.parts.pop(next(iter(self.parts)), None)
        labels = kept[1][self.places].astype(np.int64)
        if len(self.new):
            labels[self.new] = kept[0].label(self.new_rows)
        return kept[0], labels
