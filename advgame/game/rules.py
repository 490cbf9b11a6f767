"""The rules of one game."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from numbers import Integral, Real
from typing import Any, TypedDict

from ..support import limits
from ..support.docstrings import documented
from ..support.errors import InputError, one_of, positive, quoted, unknown, whole

THREATS = ("replace", "add", "remove")
TIES = ("adversary", "defender")
SURVIVALS = ("centre", "members")
VALUES = ("any", "plausible", "copies")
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
survival : {"centre", "members"}, default "centre"
    Whether a cluster survives by a listed centre, or by its rows staying together. An audit's default is
    "members", unless a tolerance is given.
values : {"any", "plausible", "copies"}, default "any"
    A new row may be any finite one, one that would pass a validator and a glance, or a clean row.
bounds : mapping, optional
    A range for each named column, as in {"age": (18, 99)}.
frozen : sequence of str, optional
    Columns that a changed row must keep.
target : str, optional
    The cluster or item that must be lost; by default any will do.
promote : str, optional
    The item that must be listed.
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
    survival: str
    values: str
    bounds: Mapping[Any, Sequence[float | None]] | None
    frozen: Sequence[Any] | None
    target: str | int | None
    promote: str | int | None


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
    survival: str = "centre"
    values: str = "any"
    bounds: Mapping[Any, Sequence[float | None]] | None = field(default=None, hash=False)
    frozen: Sequence[Any] | None = None
    target: str | int | None = None
    promote: str | int | None = None

    def __post_init__(self) -> None:
        clean: dict[str, Any] = {
            "threat": one_of("threat", self.threat, THREATS),
            "ties": one_of("tie rule", self.ties, TIES),
            "tolerance": positive("tolerance", self.tolerance),
            "survival": one_of("survival", "centre" if self.survival == "center" else self.survival, SURVIVALS),
            "values": one_of("values", self.values, VALUES),
            "bounds": _bounds(self.bounds),
            "frozen": _frozen(self.frozen),
            "target": _name("target", self.target),
            "promote": _name("promote", self.promote),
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
        if self.target is not None and self.promote is not None:
            raise InputError("give target or promote, not both")
        for name, value in clean.items():
            object.__setattr__(self, name, value)

    @property
    def bounded(self) -> bool:
        """Whether any rule limits where a point may go."""
        return bool(self.box or self.radius or self.values != "any" or self.bounds or self.frozen)

    def eta_at(self, budget: int, points: int) -> float:
        """Return the share of the corrupted data that `budget` could have written, on a board of so many `points`."""
        if self.eta is not None:
            return self.eta
        if self.threat == "remove":
            return 0.0
        return min(budget / (points + budget if self.threat == "add" else points), _MOST_ETA)


class UnforgivingRules(Rules):
    """Along a cluster's flat direction, only rounding is forgiven."""


class UntouchedRules(Rules):
    """A cluster is judged by its untouched rows alone."""


RULE_NAMES = tuple(rule.name for rule in fields(Rules))
# A witness is scored as it was when it was found.
SCORINGS = {"standard": Rules, "unforgiving": UnforgivingRules, "untouched": UntouchedRules}


def stored_rules(rules: Rules) -> dict[str, Any]:
    """The rules as plain data."""
    return dict(json.loads(json.dumps(asdict(rules))))


def _name(what: str, name: Any) -> str | None:
    if name is not None and (isinstance(name, bool) or not isinstance(name, (str, Integral))):
        raise InputError(f"{what} must be a name, not {quoted(name)}")
    return None if name is None else str(name)


def _frozen(columns: Any) -> tuple[str, ...] | None:
    if columns is None:
        return None
    listed = columns if isinstance(columns, Iterable) and not isinstance(columns, str) else [columns]
    return tuple(str(_name("each frozen column", column)) for column in listed) or None


def _bounds(bounds: Any) -> dict[str, tuple[float | None, float | None]] | None:
    """Each range as two floats, with None for an open end."""
    if bounds is None:
        return None
    if not isinstance(bounds, Mapping):
        raise InputError(f"bounds must give a range for each column, as in {{'age': (18, 99)}}, not {quoted(bounds)}")
    ranges = {}
    for column, ends in bounds.items():
        try:
            low, high = (
                float(open_end if end is None else end)
                for end, open_end in zip(ends, (-math.inf, math.inf), strict=True)
            )
        except (TypeError, ValueError, OverflowError):
            low = high = math.nan
        if isinstance(ends, str) or not low <= high or low == math.inf or high == -math.inf:
            raise InputError(f"the bounds of {quoted(column)} must be two numbers, the lower first, not {quoted(ends)}")
        ranges[str(column)] = (None if math.isinf(low) else low, None if math.isinf(high) else high)
    return ranges or None


def rules_from(keywords: Mapping[str, Any]) -> Rules:
    for name in keywords:
        if name not in RULE_NAMES:
            raise unknown("rule", name, RULE_NAMES)
    return Rules(**keywords)
