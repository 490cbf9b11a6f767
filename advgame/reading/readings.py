"""An audit's table, from a file."""

import io
import zipfile
from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..support import limits
from ..support.errors import InputError, explained, located
from ..support.files import read_bytes
from ..support.words import count, listing, plain
from .columns import Reader
from .numbers import as_text

# As pandas reads a column of text.
_GAPS = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None", "#N/A", "<NA>")


@dataclass
class Reading:
    """The frame's index holds the file's row numbers."""

    frame: Any
    labels: np.ndarray | None
    notes: list[str]
    complete: Sequence[str] = ()  # the columns in which a gap left its row out
    faults: dict[str, InputError] = field(default_factory=dict)  # of columns of numbers that were left as text


def matrix_reading(path: Path, choices: dict[str, Any]) -> Reading | None:
    """A sparse matrix from SciPy's .npz, or a wide array from .npy, as it is. None for any other file."""
    if path.suffix.lower() not in (".npz", ".npy"):
        return None
    content = read_bytes(path, limits.STORED_BYTES)
    with located(path):
        try:
            matrix = _sparse_matrix(content) if path.suffix.lower() == ".npz" else _wide_array(content)
        except InputError:
            raise
        except Exception as error:  # NumPy and SciPy have many errors for a file that is not theirs
            raise InputError(f"it holds no matrix ({explained(error)}); write it with scipy.sparse.save_npz") from None
        if matrix is not None and (flags := [name for name in choices if name != "file"]):
            raise InputError(f"a matrix has no names and no header; leave out --{flags[0].replace('_', '-')}")
    if matrix is None:
        return None
    return Reading(matrix, None, [f"using {count(matrix.shape[0], 'row')} and {count(matrix.shape[1], 'column')}"])


def _sparse_matrix(content: bytes) -> Any:
    unpacked = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist())
    limits.require(unpacked, 2 * limits.STORED_BYTES, "unpacked bytes", "use a sample")
    matrix = sparse.load_npz(io.BytesIO(content))
    limits.require(matrix.shape[0], limits.ROWS, "rows", "use a sample")
    getattr(matrix, "check_format", lambda: None)()  # SciPy trusts its indices from here on
    return matrix


def _wide_array(content: bytes) -> Any:
    """A narrow one is read as a table, whose columns can be chosen."""
    with suppress(ValueError, EOFError, MemoryError):  # the reader of tables says what is wrong with it
        array = np.load(io.BytesIO(content), allow_pickle=False)
        return array if array.ndim == 2 and array.shape[1] > limits.DIMENSIONS else None
    return None


def reading_of(
    reader: Reader, chosen: list[str], label: str | None, complete: Container[str], read: Container[str]
) -> Reading:
    """These columns, in the types that pandas would give them. A row is left out for a gap in a `complete` one.

    A bad number is refused only in a column that is known to be `read`. Any other such column stays text.
    """
    before, numeric, faults = list(reader.notes), [name for name in chosen if reader.is_numeric(name)], {}
    for name in [name for name in numeric if name not in read]:
        try:
            reader.numbers.read(name)
        except InputError as error:
            faults[name] = error
            numeric.remove(name)
    found = reader.points(numeric, label and reader.column(label), None, with_gaps=True)
    notes = reader.notes[1:]
    reader.notes[:] = before  # or another reading would repeat this one's
    gaps = np.isnan(found.points) & [name in complete for name in numeric or [""]]
    kept = ~gaps.any(axis=1)
    if not kept.any():
        raise InputError("every row has a missing value; add an imputer, or choose other --columns")
    rows, numbers = found.rows[kept], dict(zip(numeric, found.points[kept].T))
    cells = {
        name: _numbers(numbers[name], reader.frame[name]) if name in numbers else _words(reader.frame[name][rows])
        for name in chosen
    }
    if dropped := [str(row) for row in found.rows[~kept]]:
        notes.append(f"left out {count(len(dropped), 'row')} with missing values: {listing(dropped)}")
    using = f"using {len(rows):,} of {count(len(reader.frame), 'row')} and the columns {plain(', '.join(chosen), 400)}"
    labels = None if found.labels is None else np.array([*found.names, "-1"])[found.labels[kept]]
    with_gaps = [name for j, name in enumerate(numeric) if gaps[:, j].any()]
    return Reading(pd.DataFrame(cells, pd.Index(rows, name="row")), labels, [using, *notes], with_gaps, faults)


def _numbers(values: np.ndarray, cells: pd.Series) -> np.ndarray:
    """Whole numbers that are written as such are integers, as pandas would read them."""
    if cells.dtype.kind == "f" or not (values == np.floor(values)).all() or np.abs(values).max() >= 2**53:
        return values
    return values if as_text(cells).str.contains(r"[.,]0{1,2}$").any() else values.astype(np.int64)


def _words(cells: pd.Series) -> object:
    if cells.dtype.kind in "bM" or isinstance(cells.dtype, pd.CategoricalDtype):
        return cells.array
    if cells.dtype == object and len(cells) and isinstance(cells.iloc[0], (np.ndarray, list, dict)):
        return cells.to_numpy()
    text = as_text(cells)
    if text.str.lower().isin(["true", "false"]).all():
        return (text.str.lower() == "true").to_numpy(dtype=bool)
    return np.where(text.isin(_GAPS).to_numpy(dtype=bool), np.nan, text.to_numpy(dtype=object))
