"""An explanation as data. Its JSON is the stored format; docs/formats.md lists the fields."""

from typing import Literal

from msgspec import Struct

from ...support.documents import FORMAT
from ..documents import Change, Flow, Procedure, Segment

Case = Literal["unchanged", "seed", "rows", "fragile", "drift", "unknown"]
Oddity = Literal["far", "crowded", "refused"]


class ColumnChange(Struct):
    """The `description` follows the column's name. A later value is the earlier one times `factor`, plus `shift`."""

    column: str
    kind: Literal["scale", "level", "gaps", "spelling", "values"]
    description: str
    factor: float | None = None
    shift: float | None = None
    is_cause: bool = False


class Departure(Struct):
    """A cluster of `size` rows, of which `rows` left. The later table has `remaining` of its rows, or like them."""

    cluster: str
    size: int
    rows: int
    remaining: int


class ExplainDocument(Struct, kw_only=True):
    """Every sentence about it follows from its `case`."""

    format: int = FORMAT
    kind: str = "explain"
    data: str
    versions: dict[str, str]
    answer: str = ""
    clusterer: str
    case: Case
    lost: list[str]
    alarms: list[str] = []
    columns: list[str] = []
    column_changes: list[ColumnChange] = []
    left: list[Departure] = []
    unusual: Oddity | None = None
    remaining: list[str] = []  # the lost clusters that undoing the cause does not bring back
    alarm_remains: bool = False
    sizes: tuple[int, int]  # of the earlier table and the later
    shared: int
    differences: dict[str, int]  # by kind
    undone: dict[str, int]
    rows: list[Change]
    common: str
    moved: list[Flow]
    segments: list[Segment]
    cut_short: bool
    warnings: list[str]
    method: Procedure

    def __post_init__(self) -> None:
        if self.cut_short:  # it has no verdict, whatever a stored file says
            self.case, self.rows, self.undone = "unknown", [], dict.fromkeys(self.undone, 0)
