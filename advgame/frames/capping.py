"""Capping a table's columns of numbers, in its own type."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import sparse

from ..support.arrays import Floats
from ..support.errors import InputError
from .codec import encoded


def cap_columns(X: Any, share: float, caps: Floats | None = None) -> tuple[Any, Floats]:
    """Return the table `X` with each column of numbers capped, and the caps: a row of lows and a row of highs.

    They lie so that this `share` of a column is beyond each, unless `caps` from an earlier call are given.
    """
    if sparse.issparse(X):
        raise InputError("a sparse table's columns are nearly all 0, so capping them would erase it")
    codec, points = encoded(X)
    present = {
        j: np.ones(len(points), bool) if column.flag is None else points[:, column.flag] == 0
        for j, column in enumerate(codec.columns)
        if column.levels is None
    }
    if caps is None:
        if not present:
            raise InputError("the table has no column of numbers to cap")
        caps = np.repeat([[-np.inf], [np.inf]], len(codec.columns), axis=1)
        for j, rows in present.items():
            caps[:, j] = np.quantile(points[rows, j], [share, 1 - share])
    if caps.shape[1] != len(codec.columns):
        raise InputError(f"the table has {len(codec.columns):,} columns, and the model was made for {caps.shape[1]:,}")
    capped = points.copy()
    for j in present:
        capped[:, j] = points[:, j].clip(*caps[:, j])
    changed = np.flatnonzero((capped != points).any(axis=1))
    move = SimpleNamespace(rows=changed, points=capped[changed], counts=np.ones_like(changed), cost=len(changed))
    return codec.table(move), caps
