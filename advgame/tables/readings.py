"""An audit's table, from a file."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..support.words import count, plain
from .columns import Reader, left_out
from .numbers import as_text

# As pandas reads a column of text.
_GAPS = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None", "#N/A", "<NA>")


@dataclass
class Reading:
    """The frame's index holds the file's row numbers."""

    frame: pd.DataFrame
    labels: np.ndarray | None
    notes: list[str]


def readings(reader: Reader, columns: list[str] | None, label: str | None, with_text: bool) -> Iterator[Reading]:
    """The table as a clusterer might take it, the fullest first: with its text, then its gaps, then with neither."""
    label = label and reader.column(label)
    names = [reader.column(name) for name in columns] if columns else [name for name in reader.frame if name != label]
    roles = reader.roles(names)
    reasons = {} if columns else roles.excluded | dict.fromkeys(roles.words, "text")
    choices = [[name for name in names if name not in reasons]]
    if with_text and not columns:
        choices[:0] = [[name for name in names if name not in roles.excluded], names]
    before = list(reader.notes)
    for chosen, with_gaps in dict.fromkeys(
        [*((tuple(chosen), True) for chosen in choices), (tuple(choices[-1]), False)]
    ):
        if not chosen:
            continue
        found = reader.points([name for name in chosen if name not in roles.words], label, None, with_gaps)
        numbers = dict(zip(found.columns, found.points.T))
        cells = {
            name: _numbers(numbers[name], reader.frame[name])
            if name in numbers
            else _words(reader.frame[name][found.rows])
            for name in chosen
        }
        frame = pd.DataFrame(cells, pd.Index(found.rows, name="row"))
        notes = [
            f"using {len(frame):,} of {count(len(reader.frame), 'row')} and the columns "
            f"{plain(', '.join(chosen), 400)}",
            *reader.notes[1:],
        ]
        reader.notes[:] = before  # or the next reading would repeat this one's
        if skipped := {name: why for name, why in reasons.items() if name not in chosen}:
            notes.append(left_out(skipped))
        labels = None if found.labels is None else np.array([*found.names, "-1"])[found.labels]
        yield Reading(frame, labels, notes)


def _numbers(values: np.ndarray, cells: pd.Series) -> np.ndarray:
    """Whole numbers that are written as such are integers, as pandas would read them."""
    if cells.dtype.kind == "f" or not (values == np.floor(values)).all() or np.abs(values).max() >= 2**53:
        return values
    return values if as_text(cells).str.contains(r"[.,]0{1,2}$").any() else values.astype(np.int64)


def _words(cells: pd.Series) -> object:
    if cells.dtype.kind in "bM" or isinstance(cells.dtype, pd.CategoricalDtype):
        return cells.array
    text = as_text(cells)
    if text.str.lower().isin(["true", "false"]).all():
        return (text.str.lower() == "true").to_numpy(dtype=bool)
    return np.where(text.isin(_GAPS).to_numpy(dtype=bool), np.nan, text.to_numpy(dtype=object))
