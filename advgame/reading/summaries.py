"""Rows of a table of measurements that sum up the others, such as a last row of means."""

import numpy as np
import pandas as pd

from ..support.arrays import Bools, Floats
from .numbers import as_text
from .vocabulary import MAYBE_STATISTICS, PLAINLY_TOTAL, STATISTICS

_LONGEST_FOOTER = 8  # rows
_FEWEST_ROWS = 3  # that a summary sums up; 1, 2 and 3 are three points
_MOST_SUBTOTALS = 2000  # a name that more rows have is a category
_TIGHT = 0.02  # standard deviations; a rounded mean must be this near, or any central row of whole numbers would do
_TIGHT_IN_ONE_COLUMN = 0.001  # where chance has only one value to match


def summary_rows(points: Floats, text: pd.DataFrame) -> Bools:
    """`text` holds the table's other columns, in which a row may be named."""
    named, maybe, mentioned = np.zeros((3, len(points)), bool)
    for heading in text:
        codes, names = pd.factorize(as_text(text[heading]))
        is_single = np.bincount(codes) == 1  # or it is a category, as the rating "average" is
        is_statistic = STATISTICS.equal(names.tolist())
        named |= (is_statistic & is_single)[codes]
        maybe |= (MAYBE_STATISTICS.equal(names.tolist()) & is_single)[codes]
        mentioned |= (is_statistic | PLAINLY_TOTAL.inside(names.tolist()))[codes]
    found = _subtotals(points, mentioned)
    for start in range(max(len(points) - _LONGEST_FOOTER, _FEWEST_ROWS), len(points)):
        if _is_a_footer(points[start:], points[:start][~found[:start]], (named | found)[start:], maybe[start:]):
            found[start:] = True
            break
    return found


def _subtotals(points: Floats, mentioned: Bools) -> Bools:
    """Rows that are named as a statistic, and are the sum or the mean of the rows since the last such row."""
    found, start = np.zeros_like(mentioned), 0
    for i in np.flatnonzero(mentioned).tolist() if mentioned.sum() <= _MOST_SUBTOTALS else ():
        found[i] = i - start > 1 and _is_sum_or_mean(points[i], points[start:i])
        start = i + 1 if found[i] else start
    return found


def _is_a_footer(rows: Floats, body: Floats, named: Bools, maybe: Bools) -> bool:
    """Each row must be a statistic. One whose name or value could be chance counts only beside a sure one."""
    has_a_sure_row = False
    for row, is_named, may_be_named in zip(rows, named, maybe):
        is_sure = is_named or _is_sum_or_mean(row, body)
        is_spread = not is_sure and any(_rounds_to(body.std(axis=0, ddof=ddof), row, body) for ddof in (0, 1))
        if not (is_sure or is_spread or (may_be_named and (has_a_sure_row or _is_an_extreme(row, body)))):
            return False
        has_a_sure_row = has_a_sure_row or is_sure or (is_spread and may_be_named)
    return has_a_sure_row


def _is_an_extreme(row: Floats, body: Floats) -> bool:
    return any((row == value).all() for value in (body.min(axis=0), body.max(axis=0), len(body)))


def _is_sum_or_mean(row: Floats, body: Floats) -> bool:
    # The sum of centred or mostly empty columns is no larger than a row, so a real row may equal it.
    is_sum = np.allclose(row, body.sum(axis=0), rtol=1e-6, atol=0) and (abs(row) > abs(body).max(axis=0)).any()
    return bool(is_sum) or _rounds_to(body.mean(axis=0), row, body)


def _rounds_to(values: Floats, row: Floats, body: Floats) -> bool:
    """Whether the row shows these values, to as many decimals as it has."""
    units = np.array([next((10.0**-k for k in range(13) if round(cell, k) == cell), 0.0) for cell in row.tolist()])
    gaps = np.abs(row - values) - 1e-9 * np.abs(row)
    near = body.std(axis=0) * (_TIGHT if len(row) > 1 else _TIGHT_IN_ONE_COLUMN)
    return bool(near.any() and (gaps <= np.minimum(units / 2, near)).all())
