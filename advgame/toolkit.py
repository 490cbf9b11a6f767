"""Helpers for writing strategies. The bundled ones use these and the names in `advgame`, and nothing else."""

from .players.pipelines import clusters_of, features_of, size_parameter, steps_of
from .search.budgets import ceiling, search_budgets
from .support import limits
from .support.arrays import Bools, Floats, Ints, apportion, as_floats, even, fill, level, merge_rows, pair
from .support.docstrings import documented
from .support.errors import one_of, positive, quoted, unknown, whole
from .support.jit import allocating, helper, kernel
from .support.selection import largest

__all__ = [
    "Bools", "Floats", "Ints", "allocating", "apportion", "as_floats", "ceiling", "documented", "even", "fill",
    "helper", "kernel", "largest", "level", "limits", "merge_rows", "one_of", "pair", "positive", "quoted",
    "clusters_of", "features_of", "size_parameter", "steps_of", "search_budgets", "unknown", "whole",
]  # fmt: skip
