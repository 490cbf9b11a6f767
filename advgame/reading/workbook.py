"""A workbook's sheet as a grid of cells, with the numbers that it stores as numbers."""

import io
import re
import warnings
import zipfile
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import openpyxl
import pandas as pd

from ..support import limits
from ..support.arrays import require_shape
from ..support.errors import InputError, unknown
from ..support.words import listing, quote
from .choices import Choices
from .header import SAMPLE_LINES
from .layout import Layout
from .table import Table, loose


def read_workbook(content: bytes, choices: Choices) -> Table:
    archive = zipfile.ZipFile(io.BytesIO(content))
    unpacked = sum(entry.file_size for entry in archive.infolist())
    limits.require(unpacked, limits.TABLE_BYTES, "unpacked bytes", "save it as CSV or Parquet")
    # Only the slow way to load a book tells which cells are merged.
    sheets = [archive.read(name) for name in archive.namelist() if "worksheets/" in name]
    merges = any(b"mergeCell " in sheet for sheet in sheets)
    has_formulas = any(re.search(rb"[<:]f[ >]", sheet) for sheet in sheets)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=not merges, data_only=True)
        sheet = _chosen(book.worksheets, choices)
        rows: list[list[Any]] = []
        for row in _rows(sheet):
            rows.append(list(row))
            require_shape(len(rows), len(row))
        uncalculated = _uncalculated(content, sheet.title, rows) if has_formulas else []
    if merges:
        _fill_down(rows, sheet.merged_cells.ranges)
    columns = list(zip_longest(*rows))
    grid = {j: ["" if cell is None else str(cell) for cell in cells] for j, cells in enumerate(columns)}
    stored = {j: [cell if type(cell) in (int, float) else np.nan for cell in cells] for j, cells in enumerate(columns)}
    table = Layout(pd.DataFrame(grid, dtype="string[pyarrow]"), None, choices).table(pd.DataFrame(stored, dtype=float))
    if uncalculated:
        problem = (
            f"the formulas under {listing([quote(name) for name in uncalculated])} were never calculated, so those "
            "cells are empty; open the workbook in a spreadsheet and save it"
        )
        if set(map(loose, uncalculated)) & set(map(loose, choices.named)):
            raise InputError(problem)
        table.notes.append(f"warning: {problem}")
    if choices.sheet is None and (others := [quote(other.title) for other in book.worksheets if other is not sheet]):
        table.notes.append(f"read the sheet {quote(sheet.title)}; for {listing(others)}, give --sheet NAME")
    return table


def _uncalculated(content: bytes, title: str, rows: list[list[Any]]) -> list[str]:
    """The headings of the columns that hold a formula with no stored value."""
    formulas = _rows(openpyxl.load_workbook(io.BytesIO(content), read_only=True)[title])
    headings: dict[int, str] = {}
    for i, (row, values) in enumerate(zip(formulas, rows)):
        for j, (cell, value) in enumerate(zip_longest(row, values)):
            if value is None and cell is not None and j not in headings:
                above = [earlier[j] for earlier in rows[:i] if j < len(earlier) and isinstance(earlier[j], str)]
                headings[j] = above[-1] if above else f"column {j + 1}"
    return list(headings.values())


def _rows(sheet: Any) -> Any:
    if sheet.parent.read_only:
        sheet.reset_dimensions()  # some programs write wrong ones
    else:
        require_shape(sheet.max_row, sheet.max_column)
    return sheet.iter_rows(values_only=True)


def _chosen(sheets: list[Any], choices: Choices) -> Any:
    """The first sheet that has the named columns, is not hidden, and is a table of numbers, in that order."""
    if choices.sheet is not None:
        named = [sheet for sheet in sheets if sheet.title == choices.sheet]
        named += [sheet for sheet in sheets if loose(sheet.title) == loose(choices.sheet)]
        if not named:
            raise unknown("sheet", choices.sheet, (sheet.title for sheet in sheets))
        return named[0]

    def merit(sheet: Any) -> tuple[int, bool, bool, bool, bool]:
        top = [row for row in islice(_rows(sheet), 4 * SAMPLE_LINES) if any(cell is not None for cell in row)]
        names = max(
            (len({loose(str(cell)) for cell in row} & set(map(loose, choices.named))) for row in top), default=0
        )
        with_numbers = sum(any(type(cell) in (int, float) for cell in row) for row in top)
        return names, bool(top), sheet.sheet_state == "visible", 2 * with_numbers > len(top) > 2, len(top) > 2

    return max(sheets, key=merit)


def _fill_down(rows: list[list[Any]], merged: Any) -> None:
    """A cell that is merged down its column belongs to each of those rows, if the row has a cell of its own."""
    has_own = [any(cell is not None for cell in row) for row in rows]
    for span in merged:
        for i in range(span.min_row, min(span.max_row, len(rows))):
            if has_own[i]:
                rows[i][span.min_col - 1] = rows[span.min_row - 1][span.min_col - 1]
