"""An audit as data. Its JSON is the stored format; docs/formats.md lists the fields."""

from typing import Any

from msgspec import Struct, field

from ..support.documents import FORMAT


class Flow(Struct):
    """Untouched rows that went from one cluster to another."""

    source: str = field(name="from")
    destination: str = field(name="to")
    rows: int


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


class AuditDocument(Struct, kw_only=True):
    format: int = FORMAT
    kind: str = "audit"
    data: str
    versions: dict[str, str]
    answer: str
    rules: dict[str, Any]
    breaks: list[AuditRow]
