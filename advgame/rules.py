"""The rules of one game."""

from dataclasses import dataclass, fields
from numbers import Real
from typing import Any

from . import limits
from .errors import InputError, one_of, positive, quoted, unknown, whole

THREATS = ("replace", "add", "remove")
TIES = ("adversary", "defender")
_MOST_ETA = 0.99


@dataclass(frozen=True)
class Rules:
    """What a unit of budget buys, and how the referee scores. docs/game.md defines each rule."""

    threat: str = "replace"
    ties: str = "adversary"
    tolerance: float = 2.0
    list_size: int | None = None
    eta: float | None = None
    box: bool = False
    radius: float | None = None

    def __post_init__(self) -> None:
        clean: dict[str, Any] = {
            "threat": one_of("threat", self.threat, THREATS),
            "ties": one_of("tie rule", self.ties, TIES),
            "tolerance": positive("tolerance", self.tolerance),
        }
        if self.list_size is not None:
            clean["list_size"] = whole("list_size", self.list_size, 1, limits.ROWS)
        if self.radius is not None:
            clean["radius"] = positive("radius", self.radius)
        if self.eta is not None:
            if isinstance(self.eta, bool) or not isinstance(self.eta, Real) or not 0 <= self.eta < 1:
                raise InputError(f"eta must be a share of at least 0 and below 1, not {quoted(self.eta)}")
            clean["eta"] = float(self.eta)
        if not isinstance(self.box, bool):
            raise InputError(f"box must be true or false, not {quoted(self.box)}")
        for name, value in clean.items():
            object.__setattr__(self, name, value)

    @property
    def bounded(self) -> bool:
        return self.box or self.radius is not None

    def eta_at(self, budget: int, points: int) -> float:
        """The share of the corrupted data that this budget could have written."""
        if self.eta is not None:
            return self.eta
        if self.threat == "remove":
            return 0.0
        return min(budget / (points + budget if self.threat == "add" else points), _MOST_ETA)


RULE_NAMES = tuple(field.name for field in fields(Rules))


def rules_from(keywords: dict[str, Any]) -> Rules:
    for name in keywords:
        if name not in RULE_NAMES:
            raise unknown("rule", name, RULE_NAMES)
    return Rules(**keywords)
