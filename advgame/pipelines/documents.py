"""The parts that the jobs' documents share. Their JSON is the stored format; docs/formats.md lists the fields."""

from msgspec import Struct, field


class Flow(Struct):
    """Untouched rows that went from one cluster to another."""

    source: str = field(name="from")
    destination: str = field(name="to")
    rows: int


class Segment(Struct):
    name: str
    size: int
    description: str


class Change(Struct):
    """One row, for a reader. Each cell is its column's name, its old value and its new one; None if it has none."""

    row: str
    cells: list[tuple[str, str | None, str | None]]
    times: int = 1
    shown: list[tuple[str, str]] = []  # the other columns that the user asked to see


class Procedure(Struct, kw_only=True):
    """What was done, beside the rules."""

    effort: int | None = None
    seconds: float | None = None
    notes: list[str] = []  # on how the files were read: the rows and the columns that were left out
    disclosure: str = ""  # which of the folder's files hold rows of the table, and which columns
