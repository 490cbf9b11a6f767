"""An audit as data. Its JSON is the stored format; docs/formats.md lists the fields."""

from typing import Any, Literal

from msgspec import Struct, field

from ...support.documents import FORMAT
from ..documents import Change, Flow, Procedure, Segment

State = Literal["failed", "unstable", "cut short", "stopped early", "proved", "untested", "no break found", "finished"]
MEANINGS: dict[State, str] = {
    "failed": "a cluster is lost with no attack",
    "unstable": "a new random seed alone loses a cluster",
    "cut short": "the search did not end",
    "stopped early": "more searching could not change the advice",
    "proved": "it is proved that fewer rows than some number cannot break it",
    "untested": "the effort ran out before the cheap attacks were tried, so far fewer rows may do",
    "no break found": "the search ended with no break, which is no proof",
    "finished": "the search ended with a break, and a better attack may need fewer rows",
}


class OtherBreak(Struct):
    budget: int
    witness: str | None


class AuditRow(Struct, kw_only=True):
    """One clusterer's audit. Every sentence about it follows from its `state`."""

    defender: str
    state: State = "finished"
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
    stopped_early: bool = False
    alarms: list[str] = []
    empty: list[str] = []
    vouched_for: list[str] = []
    agreement: float | None = None
    segments: list[Segment] = []
    changes: list[Change] = []
    unread_columns: list[str] = []
    seeded_steps: list[str] = []
    files: list[str] = []
    replay: str | None = None

    def __post_init__(self) -> None:
        self.state = _state_of(self)


def _state_of(found: AuditRow) -> State:
    """The first that applies."""
    applies: dict[State, Any] = {
        "failed": found.breaking_budget == 0,
        "unstable": found.unstable,
        "cut short": found.cut_short,
        "stopped early": found.stopped_early,
        "proved": found.lower_bound,
        "untested": not found.tried_the_cheap and found.breaking_budget != 1,
        "no break found": found.breaking_budget is None,
    }
    return next((state for state, does in applies.items() if does), "finished")


class AuditDocument(Struct, kw_only=True):
    format: int = FORMAT
    kind: str = "audit"
    data: str
    versions: dict[str, str]
    answer: str
    rules: dict[str, Any]
    breaks: list[AuditRow]
    method: Procedure = field(default_factory=Procedure)
