"""A file as a data frame, read as the commands read it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ..reading.readings import reading_of
from ..support.errors import located
from .files import open_table
from .schema import Data


def read_table(file: str | Path, columns: Sequence[str], complete: Sequence[str] = (), **choices: Any) -> pd.DataFrame:
    """Return these `columns` of a `file` as the commands read them, indexed by row number.

    A row is left out for a gap in one of the `complete` columns. `choices` are keys of a scenario's [data], such as
    `sheet` or `decimal`.
    """
    reader, place = open_table(Data(file=str(file), **choices), Path(), *columns)
    with located(place):
        names, needed = ([reader.column(name) for name in own] for own in (columns, complete))
        return reading_of(reader, names, choices.get("label"), needed, read=needed).frame.set_axis(
            list(columns), axis=1
        )
