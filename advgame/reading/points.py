"""A table's rows as points, with their labels."""

from dataclasses import dataclass

import numpy as np

from ..support.arrays import Floats, Ints, as_counts
from ..support.words import count, plain
from .names import name_codes
from .numbers import as_text, is_missing
from .rows import KeptRows
from .summaries import summary_rows

_RARE = 0.05  # of the rows; a label such as NA that is commoner than this is a cluster's name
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


def read_points(
    rows: KeptRows, columns: dict[str, Floats], label: str | None, values: Floats, with_gaps: bool
) -> Points:
    frame = rows.table.frame
    points = np.column_stack(list(columns.values()) or [np.zeros(len(frame))]) + 0.0
    if not with_gaps:
        rows.drop(np.isnan(points.sum(axis=1)), "with missing values")
    if columns:
        summaries = np.zeros(len(frame), bool)
        summaries[rows.kept] = summary_rows(np.nan_to_num(points[rows.kept]), frame.drop(columns=[*columns])[rows.kept])
        rows.drop_guessed(summaries, "with a statistic of the rows above")
    labels, names = _labels(rows, label, len(columns)) if label else (None, [])
    kept = rows.kept
    rows.notes.insert(
        0, f"using {kept.sum():,} of {count(len(kept), 'row')} and the columns {plain(', '.join(columns), 400)}"
    )
    counts, numbers = as_counts("counts", values[kept]), frame.index[kept].to_numpy(np.int64)
    return Points(points[kept], counts, labels, names, list(columns), numbers)


def _labels(rows: KeptRows, label: str, dimensions: int) -> tuple[Ints, list[str]]:
    column, exact = rows.table.frame[label], rows.choices.exact_labels
    cells = as_text(column)
    empty = (cells == "").to_numpy(dtype=bool)
    rows.drop(empty, "with no label")
    marked = is_missing(cells) & rows.kept
    if not exact and marked.sum() <= max(dimensions, _RARE * rows.kept.sum()):
        rows.drop(marked, "with no label", "; if such a word as NA is a label, give --exact-labels")
    merged = name_codes(column[rows.kept], exact, [])[1]
    exact = exact or len(set(merged).difference(_BACKGROUND)) < 2  # as with 1 and -1, or AA and Aa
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
