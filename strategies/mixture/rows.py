"""A fit's rows: merged, scaled, packed for the kernels, and sampled for its starts."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from advgame import InputError
from advgame.toolkit import Floats, merge_rows

from . import whitening
from .model import Blocks
from .scaling import Scaling, spread_sample

_SORTED_UP_TO = 100_000  # rows; up to here a fit does not depend on their order
_REORDERED_UP_TO = 20_000  # and up to here not on their coordinates either, at the price of a second sort
_SAMPLE = 2000  # rows that the starts race on, or more for many components or columns
MOST_TRIM = 0.99


class Sample(NamedTuple):
    z: Floats
    weights: Floats
    blocks: Blocks
    is_whole: bool

    def trim(self, share: float) -> float:
        """A sample may hold more than its share of the bad rows, so trim three standard errors and two rows more."""
        if self.is_whole or not share:
            return share
        return min(share + 3 * math.sqrt(share * (1 - share) / self.blocks.total) + 2 / self.blocks.total, MOST_TRIM)


@dataclass
class Rows:
    X: Floats
    weights: Floats | None
    k: int
    scaling: Scaling
    new_rng: Callable[[], np.random.Generator]

    def whitened(self) -> "Rows":
        X, weights, scaling = self.X, self.weights, self.scaling
        if not whitening.suits(len(X), len(scaling.columns)):
            return self
        if len(X) > _REORDERED_UP_TO:
            z = scaling.inside(X[spread_sample(len(X), weights, _SAMPLE, np.random.default_rng(0))])
            turn = whitening.whitening(z, np.ones(_SAMPLE), self.k)
        else:
            z, weights = scaling.inside(X), np.ones(len(X)) if weights is None else weights
            order = whitening.by_radius(z, weights)
            X, weights = X.take(order, axis=0), weights[order]
            turn = whitening.whitening(z.take(order, axis=0), weights, self.k)
        return replace(self, X=X, weights=weights, scaling=scaling if turn is None else scaling.turned(turn))

    @cached_property
    def rng(self) -> np.random.Generator:
        return self.new_rng()

    @cached_property
    def blocks(self) -> Blocks:
        return self.scaling.blocks(self.X, self.weights)

    @cached_property
    def sample(self) -> Sample:
        """The rows that the starts are drawn from and raced on: all of them, if they are few."""
        X, size = self.X, max(_SAMPLE, 20 * self.k * (len(self.scaling.columns) + 8))
        if len(X) > size:
            rows, times = np.unique(spread_sample(len(X), self.weights, size, self.rng), return_counts=True)
            if len(rows) >= self.k and len(np.unique(X[rows[:: len(rows) // (8 * self.k) + 1]], axis=0)) >= self.k:
                weights = times.astype(np.float64)
                return Sample(self.scaling.inside(X[rows]), weights, self.scaling.blocks(X[rows], weights), False)
        return Sample(
            self.scaling.inside(X), np.ones(len(X)) if self.weights is None else self.weights, self.blocks, True
        )


def distinct_rows(X: Floats, weights: Floats | None, k: int, merged: bool, sort: bool) -> tuple[Floats, Floats | None]:
    """The rows, merged if `sort` asks for it and they are not too many, once it is sure that k of them differ."""
    if sort and not merged and len(X) <= _SORTED_UP_TO:
        X, weights, _ = merge_rows(X, np.ones(len(X)) if weights is None else weights)
        merged = True
    if merged or len(set(X[: 4 * k, 0].tolist())) < k:
        _require_distinct(k, len(X) if merged else len(merge_rows(X, np.ones(len(X)))[0]))
    return X, weights


def _require_distinct(components: int, rows: int) -> None:
    if components > rows:
        raise InputError(
            f"n_components={components} is more than the {rows} distinct rows of positive weight "
            f"(n_samples={rows}); lower it"
        )
