"""Helpers for writing strategies. The bundled ones use these and the names in `advgame`, and nothing else."""

from typing import TYPE_CHECKING

import lazy_loader

from .game.protocols import RADIUS_PERCENTILE, Anchoring, BoundedStep
from .players.pipelines import as_matrix, clusters_of, features_of, size_parameter, steps_of, weight_keywords
from .search.budgets import ceiling, search_budgets
from .support import limits
from .support.arrays import Bools, Floats, Ints, apportion, as_floats, batches, even, fill, level, merge_rows, pair
from .support.docstrings import documented
from .support.errors import one_of, positive, quoted, unknown, whole
from .support.jit import allocating, borrowed, helper, inlined, kernel
from .support.selection import largest

if TYPE_CHECKING:
    from .frames.capping import cap_columns
    from .frames.codec import cell_texts
    from .frames.native import as_table, columns_of, select_columns, take_rows
    from .frames.schema import (
        column_positions,
        column_types,
        conformed,
        filled,
        mixed_rows,
        require_types,
        take_columns,
    )
    from .scenario.tables import read_table

# These need pandas, which an exact game does not, so they load on first use.
_FOR_TABLES = {
    "frames.capping": ("cap_columns",),
    "frames.codec": ("cell_texts",),
    "frames.native": ("as_table", "columns_of", "select_columns", "take_rows"),
    "frames.schema": (
        "column_positions",
        "column_types",
        "conformed",
        "filled",
        "mixed_rows",
        "require_types",
        "take_columns",
    ),
    "scenario.tables": ("read_table",),
}

__all__ = [
    "RADIUS_PERCENTILE",
    "Anchoring", "Bools", "BoundedStep", "Floats", "Ints", "allocating", "apportion", "as_floats", "as_matrix",
    "as_table", "batches", "cap_columns", "ceiling", "cell_texts", "clusters_of", "column_positions", "column_types",
    "columns_of", "conformed", "documented", "even", "features_of", "fill", "filled", "helper", "kernel", "largest",
    "level", "limits", "merge_rows", "mixed_rows", "one_of", "pair", "positive", "quoted", "read_table",
    "require_types", "search_budgets", "select_columns", "size_parameter", "steps_of", "take_columns", "take_rows",
    "unknown", "weight_keywords", "whole",
    "borrowed", "inlined",
]  # fmt: skip


__getattr__ = lazy_loader.attach("advgame", submod_attrs=_FOR_TABLES)[0]
