"""The rules of one game."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, TypedDict

from ..support import limits
from ..support.docstrings import documented
from ..support.errors import InputError, one_of, positive, quoted, unknown, whole

THREATS = ("replace", "add", "remove")
TIES = ("adversary", "defender")
_MOST_ETA = 0.99  # a defender that is told to trim everything has nothing to fit

RULES_DOC = """
threat : {"replace", "add", "remove"}, default "replace"
    One unit of budget moves a point, inserts one or deletes one.
ties : {"adversary", "defender"}, default "adversary"
    Who gets the last places on a list, among items of equal count.
tolerance : float, default 2.0
    How far a listed centre may be from a true one, in that cluster's standard deviations.
list_size : int, optional
    How many centres a defender may list; by default K.
eta : float, optional
    The corrupted share that the defender is told; by default it follows from the budget.
box : bool, default False
    New points must lie within each column's clean range.
radius : float, optional
    A point may move only this far.
"""


class RuleKeywords(TypedDict, total=False):
    """The fields of `Rules`, so that an editor can offer them as keywords."""

    threat: str
    ties: str
    tolerance: float
    list_size: int | None
    eta: float | None
    box: bool
    radius: float | None


@documented(rules=RULES_DOC)
@dataclass(frozen=True)
class Rules:
    """What a unit of budget buys, and how the referee scores.

    Parameters
    ----------
    {rules}

    Examples
    --------
    >>> advgame.Rules(threat="add").eta_at(budget=25, points=100)
    0.2
    """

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
        """Whether any rule limits where a point may go."""
        return self.box or self.radius is not None

    def eta_at(self, budget: int, points: int) -> float:
        """Return the share of the corrupted data that `budget` could have written, on a board of so many `points`."""
        if self.eta is not None:
            return self.eta
        if self.threat == "remove":
            return 0.0
        return min(budget / (points + budget if self.threat == "add" else points), _MOST_ETA)


RULE_NAMES = tuple(field.name for field in fields(Rules))


def rules_from(keywords: Mapping[str, Any]) -> Rules:
    for name in keywords:
        if name not in RULE_NAMES:
            raise unknown("rule", name, RULE_NAMES)
    return Rules(**keywords)
