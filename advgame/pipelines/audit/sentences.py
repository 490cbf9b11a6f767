"""An audit in words, written from its document."""

import math
from collections.abc import Mapping
from typing import Any

from ...support.words import count, listing, percent
from ..page import named, who_moved
from .document import AuditRow

_DOING = {"replace": "Changing", "add": "Adding", "remove": "Deleting"}
_KIND = {"any": "row", "plausible": "believable row", "copies": "copied row"}
_CHECK_THE_TABLE = "Check the table: a unit or a source may have changed. If the change is real, renew the model."
_NEXT_STEPS = {
    "failed": "Mend the clustering first: scale the columns, or try another number of clusters.",
    "unstable": "First make it steady: give it more random starts, or try another number of clusters.",
    "cut short": "Run the audit again with more time before you rely on it.",
    "untested": "Run the audit again with more effort before you rely on it.",
    "no break found": "Nothing needs mending as far as we know. More effort would make that surer.",
}


def rows_changed(number: int, rules: Mapping[str, Any]) -> str:
    """As in "Adding 2 believable rows"."""
    if (rules["threat"], rules.get("values")) == ("replace", "copies"):
        return f"Replacing {count(number, 'row')} with {'a copy of another' if number == 1 else 'copies of others'}"
    kind = "row" if rules["threat"] == "remove" else _KIND[rules.get("values", "any")]
    return f"{_DOING[rules['threat']]} {count(number, kind)}"


def clusters_named(names: list[str]) -> str:
    return f"{'cluster' if len(names) == 1 else 'clusters'} {listing(names, 20)}"


def is_uncertain(found: AuditRow) -> bool:
    """Whether far fewer rows than its budget may do."""
    return found.breaking_budget not in (0, 1) and not found.exact and (found.cut_short or not found.tried_the_cheap)


def sturdiest(audits: list[AuditRow]) -> list[AuditRow]:
    """Those that held longest, of the steady ones. None while a search among them is unfinished."""
    steady = [found for found in audits if found.state != "unstable"]
    if any(found.cut_short for found in audits) or any(map(is_uncertain, steady)):
        return []
    return [found for found in steady if budget_found(found) == max(map(budget_found, steady))]


def budget_found(found: AuditRow) -> float:
    """Infinite if no break was found, so that such an audit ranks highest."""
    return math.inf if found.breaking_budget is None else found.breaking_budget


def headline(audits: list[AuditRow], rules: Mapping[str, Any]) -> str:
    """A sentence or two that need no knowledge of the game."""
    if len(audits) == 1:
        return plain_words(audits[0], rules)
    unstable, best = [found.defender for found in audits if found.state == "unstable"], sturdiest(audits)
    steady = [found for found in audits if found.state != "unstable"]
    opening = f"Set aside as unstable, since a new seed alone loses a cluster: {listing(unstable)}. " * bool(unstable)
    if not steady:
        return f"{opening}None of these clusterings can be relied on as it is."
    if not best:
        why = "were cut short" if any(found.cut_short for found in audits) else "had too little effort"
        return f"{opening}Some searches {why}, so these clusterings cannot be ranked."
    most, least = budget_found(best[0]), min(map(budget_found, steady))
    held = "no break was found" if math.isinf(most) else f"the cheapest break found takes {count(most, 'row')}"
    these = f"the other {len(steady)}" if unstable else f"these {len(steady)} clusterings"
    if len(steady) == 1:
        return f"{opening}That leaves {listing([best[0].defender])}: {held}."
    if len(best) == len(steady):
        return f"{opening}{these.capitalize()} tie: for each, {held}."
    names = listing([found.defender for found in best])
    return f"{opening}Of {these}, {names} held longest: {held}, against {least:,} for the weakest."


def plain_words(found: AuditRow, rules: Mapping[str, Any]) -> str:
    whole = "only cluster" if found.clusters == 1 else f"{found.clusters:,} clusters"
    opening = "The data have changed since this model was trusted. " * bool(found.alarms)
    if found.state == "failed":
        return opening + no_attack_needed(found)
    opening += "This clustering changes with the random seed alone. " * (found.state == "unstable")
    if found.breaking_budget is None and found.cut_short:
        return f"{opening}The search was cut short before it found a break. That does not show that there is none."
    if found.breaking_budget is None:
        closing = proof_in_words(found) or "That does not show that none can."
        return f"{opening}No attack that was tried broke this clustering's {whole}. {closing}"
    lost = f"this clustering's {whole}" if found.clusters == 1 else f"{len(found.lost):,} of this clustering's {whole}"
    share = f"{percent(found.breaking_budget, found.points)} of the table's {found.points:,}"
    words = [
        f"{opening}{rows_changed(found.breaking_budget, rules)} ({share}) breaks up {lost}.",
        proof_in_words(found),
    ]
    if found.cut_short:
        words.append("The search was cut short" + (", so far fewer may do." if is_uncertain(found) else "."))
    elif is_uncertain(found) and not found.lower_bound:
        words.append("The effort ran out before the cheap attacks were tried, so far fewer may do.")
    elif found.nothing_cheaper:
        words.append("That is a whole cluster. Nothing cheaper was found before the effort ran out.")
    if found.reseeding and found.state != "unstable":
        words.append(f"A new random seed alone loses one {found.reseeding:.0%} of the time.")
    return " ".join(filter(None, words))


def no_attack_needed(found: AuditRow) -> str:
    if found.empty:
        return f"No row of this table is in the model's {clusters_named(found.empty)}, which it has lost already."
    known = count(found.clusters, "known cluster")
    return f"Even with no attack, this clustering misses {listing(found.lost)}, of the {known}."


def proof_in_words(found: AuditRow) -> str:
    if not found.lower_bound:
        return ""
    return f"It is proved that fewer than {found.lower_bound:,} cannot{on_your_word(found)}."


def on_your_word(found: AuditRow) -> str:
    return f", on your word that {listing(found.vouched_for)} treats each row alone" * bool(found.vouched_for)


def details(found: AuditRow) -> list[str]:
    """What follows the summary."""
    lines = [f"The weakest is {named([found.weakest], found.segments)}."] if found.weakest is not None else []
    lines += [who_moved(found.moved)] if found.moved else []
    return [*found.alarms, *lines, *remarks(found), next_step(found)]


def remarks(found: AuditRow) -> list[str]:
    lines = []
    if found.lower_bound:
        lines.append(f"The proof holds for any rows that keep the table's column types{on_your_word(found)}.")
    if found.lucky:
        lines.append(
            f"With luck, {count(found.lucky.budget, 'row')} will do: that break holds on this seed, "
            "but was not shown to hold on half of ten other seeds."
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
        lines.append(
            "No true labels were given, so this measures the stability of the clusters, and not whether they are right."
        )
    return lines


def next_step(found: AuditRow) -> str:
    if found.alarms or found.empty:
        return _CHECK_THE_TABLE
    if found.state == "proved":
        return f"Keep it, if you expect fewer than {count(found.lower_bound or 0, 'bad row')} in any one table."
    if found.state in _NEXT_STEPS:
        return _NEXT_STEPS[found.state]
    if found.nothing_cheaper:
        return "Nothing short of a whole cluster broke it. More effort would make that surer."
    rows = count(found.breaking_budget or 0, "bad row")
    return f"If {rows} could get into your table, run advgame harden on it to compare remedies."
