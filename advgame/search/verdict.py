"""One breaking budget as a sentence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..support.words import VERBS, bracket, count, listing, percent, quote


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """`fallen` is how many clusters the break cost, and `lost` holds the names of the first few."""

    defender: str
    budget: int | None
    exact: bool
    keep: int
    clusters: int
    points: int
    rules: Mapping[str, Any]
    fallen: int = 0
    lost: Sequence[str] = ()
    lower_bound: int | None = None
    cut_short: bool = False
    only_by_luck: bool = False  # a move won on the defender's own seed, but not on fresh ones
    unit: str = "point"  # or "row", in an audit
    nothing_cheaper: bool = False  # the move takes a whole cluster

    def __str__(self) -> str:
        if self.budget is None:
            return self._unbroken()
        if self.budget == 0:
            return self._broken_already()
        moved = count(self.budget, f"{VERBS[self.rules['threat']]} {self.unit}")
        return f"{moved}, {percent(self.budget, self.points)} of the data, {self._effect()}; {self._bound()}."

    def _aim(self, ending: str = "") -> str:
        """The goal as a verb phrase. `ending` is "s" after a singular subject."""
        if self.rules.get("promote"):
            return f"put{ending} {quote(self.rules['promote'])} on {self.defender}'s list"
        if self.rules.get("target"):
            return f"cost{ending} {self.defender} {quote(self.rules['target'])}"
        return f"left {self.defender} with fewer than {count(self.keep, 'cluster')}"

    def _unbroken(self) -> str:
        if self.exact:
            return f"No number of {VERBS[self.rules['threat']]} points can {self._aim()}: it has none of its own."
        aim = f"{self._aim()} on half of the fresh seeds" if self.only_by_luck else self._aim()
        if self.cut_short:
            return f"The search was cut short before any move {aim}; that proves no safety."
        if self.lower_bound:
            return f"No budget tried {aim}, and it is proved that none below {self.lower_bound:,} can."
        return f"No budget tried {aim}; that proves no safety."

    def _broken_already(self) -> str:
        if self.rules.get("promote"):
            return f"{quote(self.rules['promote'])} is on {self.defender}'s list with no attack."
        if self.rules.get("target"):
            return f"{self.defender} misses {quote(self.rules['target'])} on clean data, with no attack."
        kept = f"fewer than {self.keep} of {count(self.clusters, 'cluster')}"
        return f"{self.defender} keeps {kept} on clean data, with no attack."

    def _effect(self) -> str:
        ending = "s" if self.budget == 1 else ""
        if self.rules.get("promote") or self.rules.get("target"):
            return self._aim(ending)
        fallen = self.fallen or self.clusters - self.keep + 1
        if self.clusters == 1:
            loss = "its only cluster"
        elif fallen == self.clusters:
            loss = f"all {self.clusters:,} of its clusters"
        elif fallen == 1:
            loss = f"one of its {self.clusters:,} clusters"
        else:
            loss = f"{fallen:,} of its {self.clusters:,} clusters"
        if 1 < fallen == len(self.lost):
            loss += f" ({listing(self.lost)})"
        return f"cost{ending} {self.defender} {loss}"

    def _bound(self) -> str:
        if self.exact:
            return "no smaller budget can"
        if self.cut_short:
            return "the search was cut short, so a much smaller budget may do"
        if self.nothing_cheaper and not self.lower_bound:
            return (
                "that is a whole cluster: nothing cheaper was found before the effort ran out, which proves no safety"
            )
        if self.lower_bound:
            return (
                f"none below {self.lower_bound:,} can, "
                f"so the breaking budget is {bracket(self.lower_bound, self.budget)}"
            )
        return "this is an upper bound" if self.budget == 1 else "this is an upper bound, and a smaller budget may do"
