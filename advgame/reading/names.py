"""When two spellings are one name. Items, labels, contests, --where and --exclude all ask here."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..support.arrays import Bools, Ints
from ..support.errors import quoted, unknown
from .numbers import as_text

# Applied in order. Digits after a decimal mark are left alone, so wards 1.1, 1.10 and 11 stay apart.
_SAME = (
    (r"^([0-9]+)\.0+$", r"\1"),  # 1.0, as a spreadsheet writes 1
    (r"([^0-9\s])\.", r"\1"),  # a full stop after a letter
    (r"\.(\s|$)", r"\1"),  # or at the end of a word
    (r"(^|[^0-9.,])0+([0-9])", r"\1\2"),  # leading zeros
    (r"\s+", " "),
)


def _folded(spellings: pd.Index) -> pd.Index:
    folded = spellings.str.normalize("NFKC").str.lower().astype("string[pyarrow]")
    for pattern, replacement in _SAME:
        folded = folded.str.replace(pattern, replacement, regex=True)
    return folded.str.strip()


def matching(cells: pd.Series, values: Iterable[str], exact: bool) -> Bools:
    """The cells that hold any of the values."""
    (codes, spellings), wanted = pd.factorize(cells), pd.Index([value.strip() for value in values], dtype="string")
    if exact or not len(wanted):
        return np.asarray(spellings.isin(wanted))[codes]
    return np.asarray(_folded(spellings).isin(_folded(wanted)))[codes]


def require_present(what: str, cells: pd.Series, values: Iterable[str], exact: bool) -> None:
    for value in values:
        if not matching(cells, [value], exact).any():
            raise unknown(what, value, cells.unique())


def name_codes(column: pd.Series, exact: bool, notes: list[str]) -> tuple[Ints, list[str]]:
    """A code for each cell, and the names, each as it is first spelt."""
    codes, spellings = pd.factorize(as_text(column))
    if exact:
        return codes, spellings.tolist()
    merged, _ = pd.factorize(_folded(spellings))
    first = np.unique(merged, return_index=True)[1]
    if len(first) < len(spellings):
        other = int(np.setdiff1d(np.arange(len(spellings)), first)[0])
        notes.append(
            f"warning: in {column.name!r}, names that differ only in case, spacing, a full stop or leading zeros are "
            f"one, such as {quoted(spellings[first[merged[other]]])} and {quoted(spellings[other])}; to keep them "
            "apart, give --exact-labels"
        )
    return merged[codes], spellings[first].tolist()
