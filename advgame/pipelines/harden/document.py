"""The remedies as data. Their JSON is the stored format; docs/formats.md lists the fields."""

import math
from typing import Any

from msgspec import Struct

from ...support.documents import FORMAT
from ..audit import document as audits
from ..audit.document import AuditRow
from ..documents import Procedure

LEAST_AGREEMENT = 0.9  # below this, users would see other segments
NO_TIME = "the time ran out before it was fitted"
MEANINGS: dict[Any, str] = {
    **audits.MEANINGS,  # type: ignore[dict-item]
    "skipped": "it could not be recommended whatever was found, so it was not attacked",
    "not tried": NO_TIME,
    "cannot run": "it fails on this table or clusterer",
}


def agreement_text(agreement: float) -> str:
    """Rounded down, so that 0.899 never reads as enough, nor 0.999 as the same."""
    return f"{math.floor(100 * agreement + 1e-9) / 100:.2f}"


class Remedy(Struct, kw_only=True):
    """`reason` says why it has no `audit`, or why its search was stopped early."""

    remedy: str
    state: str = ""  # a key of `MEANINGS`
    agreement: float | None = None
    budget: int | None = None
    lower_bound: int | None = None
    drift_followed: float | None = None
    fit_seconds: float | None = None
    reason: str | None = None
    code: str = ""
    audit: AuditRow | None = None

    def __post_init__(self) -> None:
        if self.audit:
            self.state = self.audit.state
        elif self.agreement is not None:
            self.state = "skipped"
        else:
            self.state = "not tried" if self.reason == NO_TIME else "cannot run"


class HardenDocument(Struct, kw_only=True):
    format: int = FORMAT
    kind: str = "harden"
    data: str
    versions: dict[str, str]
    answer: str
    recommended: str | None
    rules: dict[str, Any]
    remedies: list[Remedy]
    method: Procedure
    track: str | None = None  # the command that starts to track these segments

    @property
    def present(self) -> AuditRow:
        """The audit of the clustering with no remedy."""
        assert self.remedies[0].audit
        return self.remedies[0].audit

    @property
    def best(self) -> Remedy | None:
        return next((remedy for remedy in self.remedies if remedy.remedy == self.recommended), None)
