"""Audits, remedies and explanations as data. Their JSON is the stored format; docs/formats.md lists the fields."""

from typing import Any

from msgspec import Struct, field

from ..support.documents import FORMAT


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


class Method(Struct, kw_only=True):
    """What was done, beside the rules."""

    effort: int | None = None
    seconds: float | None = None
    notes: list[str] = []  # on how the files were read: the rows and the columns that were left out


class OtherBreak(Struct):
    budget: int
    witness: str | None


class AuditRow(Struct, kw_only=True):
    """One clusterer's audit."""

    defender: str
    measure: str
    points: int
    clusters: int
    seed: int
    keep: int
    breaking_budget: int | None
    lower_bound: int | None
    exact: bool
    cut_short: bool
    limit: int
    share: float | None
    attack: str | None
    rate: float | None
    reseeding: float | None
    weakest: str | None
    lost: list[str]
    rows: list[Any]
    moved: list[Flow]
    lucky: OtherBreak | None
    crash: OtherBreak | None
    cure: str | None
    warnings: list[str]
    witness: str | None
    profile: list[dict[str, Any]] | None
    profile_cut_short: bool
    summary: str = ""
    unstable: list[str] = []
    stable_budget: int | None = None
    stable_witness: str | None = None
    nothing_cheaper: bool = False
    tried_the_cheap: bool = True
    agreement: float | None = None
    segments: list[Segment] = []
    changes: list[Change] = []
    unread_columns: list[str] = []
    seeded_steps: list[str] = []
    files: list[str] = []
    replay: str | None = None


class AuditDocument(Struct, kw_only=True):
    format: int = FORMAT
    kind: str = "audit"
    data: str
    versions: dict[str, str]
    answer: str
    rules: dict[str, Any]
    breaks: list[AuditRow]
    method: Method = field(default_factory=Method)


class Remedy(Struct, kw_only=True):
    """`reason` says why it could not run, and `audit` is then None."""

    remedy: str
    agreement: float | None = None
    budget: int | None = None
    lower_bound: int | None = None
    drift_followed: float | None = None
    fit_seconds: float | None = None
    reason: str | None = None
    code: str = ""
    audit: AuditRow | None = None


class HardenDocument(Struct, kw_only=True):
    format: int = FORMAT
    kind: str = "harden"
    data: str
    versions: dict[str, str]
    answer: str
    recommended: str | None
    rules: dict[str, Any]
    remedies: list[Remedy]
    method: Method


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
    method: Method
