"""Two tables as the pipeline takes them, and which of their rows are the same."""

from contextlib import suppress
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from ...frames.blanking import Blanks, blanked
from ...frames.codec import Codec
from ...frames.native import as_table, columns_of, names_of, native_of, select_columns, shape_of
from ...frames.schema import column_types, conformed, filled
from ...game.protocols import Anchoring
from ...reading.names import name_codes
from ...reading.numbers import as_text
from ...support.arrays import Floats, Ints
from ...support.errors import InputError, explained, quoted
from ...support.words import listing
from ..naming import row_text
from ..subject import Subject, as_documents

_MOST_COLUMNS_TRIED = 100  # each is left out of the match in turn, which takes a sort of the table


def is_anchored(subject: Subject) -> bool:
    return isinstance(subject.fitted, Anchoring)


def as_fitted(subject: Subject, table: Any) -> Any:
    """A table in the columns of the earlier fit. Unread ones are emptied, so no error can quote their cells."""
    earlier, table = subject.codec.original, as_table(table)
    if isinstance(earlier, pd.Series) and earlier.name in (names_of(table) or ()):
        table = as_documents(select_columns(table, [earlier.name]))
    if native_of(table).form != native_of(earlier).form or (names_of(table) and type(table) is not type(earlier)):
        raise InputError(f"it is a {type(table).__name__}, and the earlier a {type(earlier).__name__}; make them alike")
    table = blanked(table, Blanks(labels=subject.blanks.labels))
    if names_of(earlier) is None:
        if shape_of(table)[1] != shape_of(earlier)[1]:
            raise InputError(f"it has {shape_of(table)[1]:,} columns, and the earlier {shape_of(earlier)[1]:,}")
        return table
    types, columns = column_types(earlier), subject.codec.columns
    hidden = {str(column.name): types[str(column.name)] for column in columns if column.hidden}
    table = filled(table, hidden, with_gaps=not subject.blanks.filled)
    return conformed(table, types, [str(column.name) for column in columns if column.ignored and not column.hidden])


def stacked(before: Any, after: Any) -> Any:
    """One table, the earlier rows first. Where a column's types differ, the wider one holds both."""
    try:
        if isinstance(before, pd.DataFrame):
            return with_dtypes(pd.concat([before, after]), after.dtypes)
        if names_of(before) is not None:
            before, after = _of_one_schema(before, after)
        return appended(before, after)
    except Exception as error:  # each library has its own errors for types that do not fit together
        raise InputError(f"the columns' types differ between the tables ({explained(error)}); convert one") from None


def appended(table: Any, rows: Any) -> Any:
    """Arrow has several types for text, and may forbid gaps, so the rows are given the table's own schema."""
    if isinstance(table, pa.Table):
        schema = pa.schema(own.with_nullable(own.nullable or rows[own.name].null_count > 0) for own in table.schema)
        table, rows = table.cast(schema), rows.cast(schema)
    return native_of(table).stack(table, rows)


def with_dtypes(table: pd.DataFrame, dtypes: pd.Series) -> pd.DataFrame:
    """Each column goes back to its dtype, where that changes no value."""
    for j in np.flatnonzero([own != dtype for own, dtype in zip(table.dtypes, dtypes)]).tolist():
        cells, dtype = table.iloc[:, j], dtypes.iloc[j]
        if isinstance(dtype, pd.CategoricalDtype):
            fits = cells.dropna().isin(dtype.categories).all()
            table.isetitem(j, cells.astype(dtype if fits else "category"))
            continue
        with suppress(TypeError, ValueError):
            if cells.astype(dtype).astype(cells.dtype).equals(cells):
                table.isetitem(j, cells.astype(dtype))
    return table


def _of_one_schema(before: Any, after: Any) -> tuple[Any, Any]:
    frames = [nw.from_native(table, eager_only=True) for table in (before, after)]
    casts = [
        nw.col(name).cast(nw.Float64 if own.is_numeric() or other.is_numeric() else nw.String)
        for (name, own), other in zip(frames[0].schema.items(), frames[1].schema.values())
        if own != other
    ]
    first, second = (frame.with_columns(*casts).to_native() for frame in frames) if casts else (before, after)
    return first, second


def comparable(codec: Codec, points: Floats) -> Any:
    """The view, in which values that differ only by float32's rounding are equal, and all gaps are."""
    with np.errstate(over="ignore"):
        values = points.astype(np.float32) + np.float32(0)  # -0 becomes 0
    for j, column in enumerate(codec.columns):
        if column.flag is not None:
            values[points[:, column.flag] == 1, j] = -np.inf
    return values[:, : len(codec.columns)]


def matched_by_key(earlier: pd.DataFrame, later: pd.DataFrame) -> Ints:
    """For each earlier row, the later one with its key, counted from the first earlier row; or -1.

    Keys match as names do, unless two keys of one table would then be the same.
    """
    pairs = zip(columns_of(earlier), columns_of(later))
    texts = [pd.concat([as_text(old), as_text(new)], ignore_index=True) for old, new in pairs]
    sides, name = np.repeat(["earlier", "later"], [len(earlier), len(later)]), listing([*map(quoted, earlier)])
    is_missing = np.all([text == "" for text in texts], axis=0)
    if is_missing.any():
        raise InputError(f"the key {name} is missing in a row of the {sides[is_missing][0]} table; fill it in")
    for exact in (False, True):
        parts = np.column_stack([name_codes(text, exact, [])[0] for text in texts])
        codes = np.unique(parts, axis=0, return_inverse=True)[1].ravel()
        is_repeat = pd.MultiIndex.from_arrays([sides, codes]).duplicated()
        if not is_repeat.any():
            return _paired(codes, len(earlier))
    repeated = row_text(tuple(text[is_repeat].iloc[0] for text in texts))
    raise InputError(
        f"the key {name} is repeated in the {sides[is_repeat][0]} table, as {quoted(repeated)}; "
        "add a column to the key, or leave the key out"
    )


def matched_by_value(values: Floats, earlier: int) -> Ints:
    """As by a key. If few rows are equal, one column may have changed throughout, so each is left out in turn."""
    hashes = np.column_stack(
        [pd.util.hash_array(pd.util.hash_array(own) + np.uint64(j)) for j, own in enumerate(values.T)]
    )
    whole, most = hashes.sum(axis=1), min(earlier, len(values) - earlier) / 2
    successor = _paired(pd.factorize(whole)[0], earlier)
    if np.count_nonzero(successor >= 0) > 1.5 * most or values.shape[1] > _MOST_COLUMNS_TRIED:
        return successor
    for column in hashes.T:
        codes = pd.factorize(whole - column)[0]
        sides = [np.bincount(side, minlength=len(codes)) for side in (codes[:earlier], codes[earlier:])]
        unambiguous = np.count_nonzero((sides[0] == 1) & (sides[1] == 1))
        if unambiguous > most + np.count_nonzero(successor >= 0) / 2:
            return _paired(codes, earlier)
    return successor


def _paired(codes: Ints, earlier: int) -> Ints:
    """Rows with the same code pair off in order."""
    sides = [pd.Series(part) for part in (codes[:earlier], codes[earlier:])]
    first, second = (pd.Index(side * len(codes) + side.groupby(side).cumcount()) for side in sides)
    found = second.get_indexer(first)
    return np.where(found >= 0, found + earlier, -1)
