"""An audit in words, written from its document."""

from collections.abc import Mapping
from typing import Any

from ..support.words import count, listing, percent
from .documents import AuditRow

_DOING = {"replace": "Changing", "add": "Adding", "remove": "Deleting"}
_KIND = {"any": "row", "plausible": "believable row", "copies": "copied row"}


def headline(audits: list[AuditRow], rules: Mapping[str, Any]) -> str:
    """One sentence that needs no knowledge of the game."""
    if len(audits) == 1:
        return plain_words(audits[0], rules)
    finished = [found for found in audits if not found.cut_short]
    if len(finished) < len(audits):
        return "Some searches were cut short, so these clusterings cannot be ranked."
    budgets = [float("inf") if found.breaking_budget is None else found.breaking_budget for found in audits]
    best = [found.defender for found, budget in zip(audits, budgets) if budget == max(budgets)]
    held = (
        "no break was found"
        if max(budgets) == float("inf")
        else f"the cheapest break found takes {count(max(budgets), 'row')}"
    )
    if len(best) == len(audits):
        return f"These {len(audits)} clusterings tie: for each, {held}."
    return (
        f"Of these {len(audits)} clusterings, {listing(best)} held longest: {held}, "
        f"against {min(budgets):,} for the weakest."
    )


def plain_words(found: AuditRow, rules: Mapping[str, Any]) -> str:
    groups = f"this clustering's {count(found.clusters, 'group')}"
    opening = "This clustering changes with the random seed alone. " if found.reseeding else ""
    closing = " The search was cut short, so far fewer may do." if found.cut_short else ""
    if found.breaking_budget is None:
        return f"{opening}No attack that was tried broke any of {groups}; that does not show that none can.{closing}"
    if found.breaking_budget == 0:
        return (
            f"Even with no attack, this clustering misses {listing(found.lost)}, "
            f"of the {count(found.clusters, 'known group')}."
        )
    rows = count(found.breaking_budget, "row" if rules["threat"] == "remove" else _KIND[rules.get("values", "any")])
    proved = f" It is proved that fewer than {found.lower_bound:,} cannot." if found.lower_bound else ""
    share = f"{percent(found.breaking_budget, found.points)} of the {found.points:,}"
    doing = _DOING[rules["threat"]]
    return f"{opening}{doing} {rows} ({share}) breaks up {len(found.lost):,} of {groups}.{proved}{closing}"
