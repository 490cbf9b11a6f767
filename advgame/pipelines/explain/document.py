"""An explanation as data. Its JSON is the stored format; docs/formats.md lists the fields."""

from msgspec import Struct

from ...support.documents import FORMAT
from ..documents import Change, Flow, Procedure, Segment


class ExplainDocument(Struct, kw_only=True):
    format: int = FORMAT
    kind: str = "explain"
    data: str
    versions: dict[str, str]
    answer: str = ""
    clusterer: str
    case: str
    lost: list[str]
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
