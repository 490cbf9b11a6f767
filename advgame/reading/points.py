"""A table's rows as points, with their labels."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..support.arrays import Bools, Floats, Ints, as_counts
from ..support.words import count, plain
from .items import TOTALS
from .names import name_codes
from .numbers import as_text, is_missing, looks_numeric
from .rows import Rows
from .totals import among_points

_RARE = 0.05  # of the rows; a label such as NA that is commoner than this is a cluster's name
_LAST_ROWS = 8  # in which a summary may stand
_BACKGROUND = ("-1", "-1.0")


@dataclass
class Points:
    """`labels` numbers each row's cluster, in the order of `names`, with -1 for background."""

    points: Floats
    counts: Ints
    labels: Ints | None
    names: list[str]
    columns: list[str]
    rows: Ints


def read_points(rows: Rows, columns: dict[str, Floats], label: str | None, values: Floats, with_gaps: bool) -> Points:
    frame = rows.table.frame
    points = np.column_stack(list(columns.values()) or [np.zeros(len(frame))]) + 0.0
    if not with_gaps:
        rows.drop(np.isnan(points.sum(axis=1)), "with missing values")
    others = frame.drop(columns=list(columns))
    last = np.arange(len(frame)) == len(frame) - 1
    if any(as_text(others[name].iloc[-1:]).iloc[0].lower().rstrip(":") in TOTALS[:4] for name in others):
        rows.drop_guessed(last, "of totals")
    codes = pd.factorize(as_text(frame[label])[rows.kept])[0] if label else None
    complete = np.nan_to_num(points[rows.kept]) if with_gaps else points[rows.kept]
    if columns:
        rows.settle(among_points(complete, codes, rows.apart() | _oddly_named(others[rows.kept])), None)
    labels, names = _labels(rows, label, len(columns)) if label else (None, [])
    kept = rows.kept
    rows.notes.insert(
        0, f"using {kept.sum():,} of {count(len(kept), 'row')} and the columns {plain(', '.join(columns), 400)}"
    )
    counts, numbers = as_counts("counts", values[kept]), frame.index[kept].to_numpy(np.int64)
    return Points(points[kept], counts, labels, names, list(columns), numbers)


def _oddly_named(others: pd.DataFrame) -> Bools:
    """Last rows with a name that no earlier row has, in a column whose names repeat or are numbers."""
    odd = np.zeros(len(others), bool)
    for name in others:
        cells = as_text(others[name])
        tally = cells.value_counts()
        for i in range(max(len(cells) - _LAST_ROWS, 1), len(cells)):
            among_numbers = looks_numeric(cells.iloc[0]) and not looks_numeric(cells.iloc[i])
            odd[i] |= among_numbers or (tally[cells.iloc[i]] == 1 and tally[cells.iloc[0]] > 1)
    return odd


def _labels(rows: Rows, label: str, dimensions: int) -> tuple[Ints, list[str]]:
    column, exact = rows.table.frame[label], rows.choices.exact_labels
    cells = as_text(column)
    empty = (cells == "").to_numpy(dtype=bool)
    rows.drop(empty, "with no label")
    marked = is_missing(cells) & rows.kept
    if not exact and marked.sum() <= max(dimensions, _RARE * rows.kept.sum()):
        rows.drop(marked, "with no label", "; if such a word as NA is a label, give --exact-labels")
    codes, spellings = name_codes(column[rows.kept], exact, rows.notes)
    names = sorted(name for name in spellings if exact or name not in _BACKGROUND)
    places = {name: k for k, name in enumerate(names)}
    labels = np.array([places.get(name, -1) for name in spellings])[codes]
    if background := int((labels < 0).sum()):
        rows.notes.append(
            f"warning: the label -1 marks background, so its {count(background, 'row')} are in no cluster; "
            "if it is one, give --exact-labels"
        )
    return labels, names
