"""An audit in words, written from its document."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from ..support.words import count, isolated, joined, listing, percent
from .documents import AuditRow, Flow, Segment

_DOING = {"replace": "Changing", "add": "Adding", "remove": "Deleting"}
_KIND = {"any": "row", "plausible": "believable row", "copies": "copied row"}
_MOST_NAMED = 3  # clusters, or routes between them, that one sentence can hold
TYPES_ASSUMED = "The proof holds for any rows that keep the table's column types."
_HARDEN = "To compare remedies that keep these clusters, run advgame harden on the same table."


def rows_changed(number: int, rules: Mapping[str, Any]) -> str:
    """As in "Adding 2 believable rows"."""
    kind = "row" if rules["threat"] == "remove" else _KIND[rules.get("values", "any")]
    return f"{_DOING[rules['threat']]} {count(number, kind)}"


def named(names: Sequence[str], segments: Sequence[Segment]) -> str:
    """Clusters with what sets each apart."""
    known = {segment.name: f", of {count(segment.size, 'row')}: {segment.description}" for segment in segments}
    phrases = [f"cluster {isolated(name, 200)}{known.get(name, '')}" for name in names[:_MOST_NAMED]]
    more = [count(len(names) - _MOST_NAMED, "more cluster")] if len(names) > _MOST_NAMED else []
    return ". Also ".join([*phrases, *more])


def flow_name(name: str) -> str:
    return "noise" if name == "-1" else isolated(name, 200)


def who_moved(moved: Sequence[Flow], noun: str = "untouched row") -> str:
    routes = [f"{flow.rows:,} from {flow_name(flow.source)} to {flow_name(flow.destination)}" for flow in moved]
    if len(routes) > _MOST_NAMED:
        routes[_MOST_NAMED:] = [f"{sum(flow.rows for flow in moved[_MOST_NAMED:]):,} in other ways"]
    return f"{count(sum(flow.rows for flow in moved), noun)} changed cluster: {joined(routes)}."


def headline(audits: list[AuditRow], rules: Mapping[str, Any]) -> str:
    """A sentence or two that need no knowledge of the game."""
    if len(audits) == 1:
        return plain_words(audits[0], rules)
    if any(found.cut_short for found in audits):
        return "Some searches were cut short, so these clusterings cannot be ranked."
    shaky = [found.defender for found in audits if found.unstable or found.reseeding]
    opening = f"A new random seed alone changes the clusters of {listing(shaky)}. " if shaky else ""
    steady = [found for found in audits if not found.unstable]
    if not steady:
        return f"{opening}None of these clusterings can be relied on as it is."
    budgets = [math.inf if found.breaking_budget is None else found.breaking_budget for found in steady]
    best = [found.defender for found, budget in zip(steady, budgets) if budget == max(budgets)]
    held = (
        "no break was found"
        if math.isinf(max(budgets))
        else f"the cheapest break found takes {count(max(budgets), 'row')}"
    )
    if len(best) == len(audits):
        return f"{opening}These {len(audits)} clusterings tie: for each, {held}."
    against = f", against {min(budgets):,} for the weakest" if min(budgets) < max(budgets) else ""
    return f"{opening}Of these {len(audits)} clusterings, {listing(best)} held longest: {held}{against}."


def plain_words(found: AuditRow, rules: Mapping[str, Any]) -> str:
    clusters = (
        "this clustering's only cluster" if found.clusters == 1 else f"this clustering's {found.clusters:,} clusters"
    )
    opening = "This clustering changes with the random seed alone. " if found.reseeding or found.unstable else ""
    if found.breaking_budget is None:
        if found.cut_short:
            return f"{opening}The search was cut short before it found a break. That does not show that there is none."
        return f"{opening}No attack that was tried broke {clusters}. That does not show that none can."
    if found.breaking_budget == 0:
        known = count(found.clusters, "known cluster")
        return f"Even with no attack, this clustering misses {listing(found.lost)}, of the {known}."
    lost = clusters if found.clusters == 1 else f"{len(found.lost):,} of {clusters}"
    share = f"{percent(found.breaking_budget, found.points)} of the {found.points:,}"
    closing = f" It is proved that fewer than {found.lower_bound:,} cannot." if found.lower_bound else ""
    if found.cut_short:
        closing += " The search was cut short, so far fewer may do."
    elif found.nothing_cheaper:
        closing += " That is a whole cluster. Nothing cheaper was found before the effort ran out."
    return f"{opening}{rows_changed(found.breaking_budget, rules)} ({share}) breaks up {lost}.{closing}"


def details(found: AuditRow) -> list[str]:
    """What follows the summary."""
    lines = [f"The weakest is {named([found.weakest], found.segments)}."] if found.weakest is not None else []
    lines += [who_moved(found.moved)] if found.moved else []
    return [*lines, *remarks(found), *([found.cure] if found.cure else []), next_step(found)]


def remarks(found: AuditRow) -> list[str]:
    lines = [TYPES_ASSUMED] if found.lower_bound else []
    if found.lucky:
        lines.append(
            f"With luck, {count(found.lucky.budget, 'row')} will do: that break holds on this seed, "
            "but was not shown to on half of the fresh ones."
        )
    if found.crash:
        lines.append(
            f"{count(found.crash.budget, 'row')} can make the clusterer fail, which is not counted as a break."
        )
    if found.seeded_steps:
        lines.append(
            f"The audit gave {listing(found.seeded_steps)} the seed {found.seed}; do the same to see this fit."
        )
    if found.measure == "stability":
        lines.append("With no labels, this is the stability of its own clustering.")
    return lines


def next_step(found: AuditRow) -> str:
    if found.breaking_budget == 0:
        return "Mend the clustering first: scale the columns, or try another number of clusters."
    if found.cut_short or not found.tried_the_cheap:
        return f"Run the audit again with more time or effort before you rely on it. {_HARDEN}"
    if found.unstable:
        return f"First make it steady: give it more random starts, or try another number of clusters. {_HARDEN}"
    if found.lower_bound:
        return f"Keep it, if you expect fewer than {count(found.lower_bound, 'bad row')} between two refits."
    return _HARDEN
