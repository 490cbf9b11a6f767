"""The record of every period. Its JSON is the stored format; docs/formats.md lists the fields."""

from typing import Any, Literal

from msgspec import Struct

from ...support.documents import FORMAT
from ..documents import Segment


class ClusterRow(Struct):
    cluster: int  # -2 or less for a new group that is no cluster yet
    rows: int
    status: Literal["steady", "changed", "vanished", "new"]
    lower_bound: int | None


class Descent(Struct):
    """What became of a cluster at a renewal."""

    earlier: int | None
    later: int | None
    rows: int
    event: Literal["continued", "split", "merged", "new", "vanished"]


class FarRow(Struct):
    row: str
    cluster: int
    distance: float
    shown: list[tuple[str, str]]


class PeriodRecord(Struct, kw_only=True):
    name: str
    state: Literal["trusted", "steady", "alarm", "renewed"]
    rows: int
    clusters: list[ClusterRow]
    unlabelled: int = 0  # noise, and rows that could not be used
    alarms: list[str] = []
    lineage: list[Descent] = []
    unproved: str | None = None  # why some cluster has no bound
    vouched_for: list[str] = []
    warnings: list[str] = []
    # Of a period that was read from a file:
    file: str = ""
    file_hash: str = ""
    where: tuple[str, str] | None = None  # the column and the value that tell its rows from the file's others
    labels: str = ""  # the file that holds them
    content: str = ""  # a hash of its rows, in any order
    order: str = ""  # and one of them in their order

    @property
    def lower_bound(self) -> int | None:
        """The least of its clusters', if each has one."""
        renewed = self.state == "renewed"
        bounds = [own.lower_bound for own in self.clusters if own.cluster >= 0 and (own.rows or not renewed)]
        return None if None in bounds else min(filter(None, bounds), default=None)


class Recipe(Struct, kw_only=True):
    """The first command's flags, which the later ones inherit."""

    clusterer: dict[str, Any]  # its `text`, `spec` and `file`
    parameters: str  # a hash of the clusterer's, which tells whether its file was edited
    clusters: list[int]
    plugins: list[str]
    allow: list[str]
    seed: int
    row_by_row: bool
    table: dict[str, Any]
    key: str | None
    show: str | None
    columns: list[str]  # that the pipeline is given
    is_documents: bool


class Gaps(Struct):
    """For a pipeline that takes none: the columns in which a gap sets its row aside, and the trusted table's share."""

    columns: list[str] = []
    share: float = 0.0


class TrackDocument(Struct, kw_only=True):
    format: int = FORMAT
    kind: str = "track"
    versions: dict[str, str]
    answer: str = ""
    clusterer: str
    periods: list[PeriodRecord]
    segments: list[Segment]  # of the model in use, as described when it was trusted
    used_numbers: list[int]
    read_columns: list[str]
    gaps: Gaps
    farthest: list[FarRow] = []  # in the last period
    # Of a folder:
    recipe: Recipe | None = None
    earlier_segments: list[Segment] = []  # before the last period
    revision: int = 0  # how many times it was written
    models: dict[str, str] = {}  # each model's file, with its hash
    explain: str | None = None  # the command that looks for the cause of the last period's alarm
    renew: str | None = None  # the command that renews the last period
    disclosure: str = ""
