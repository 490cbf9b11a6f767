"""Which remedy to recommend, and that advice in words."""

import math
from typing import NamedTuple

from ...support.words import count, isolated, joined
from ..audit.document import AuditRow
from ..audit.sentences import (
    budget_found,
    clusters_named,
    is_uncertain,
    next_step,
    on_your_word,
    plain_words,
    rows_changed,
)
from .document import LEAST_AGREEMENT, HardenDocument, Remedy, agreement_text

_LEAST_GAIN = 2  # without a proof: a search's own noise can be half of a budget
ABOUT = {
    "anchored": "Anchored keeps your present clusters, and lets each refit move their centres by one small step.",
    "clipped": "Clipped caps each column of numbers at its 2nd and 98th percentiles before the fit.",
    "vote": "Vote fits many small parts of the table, and keeps the answer that most of them agree on.",
}
_COSTS = {
    "anchored": "It assumes that this table is clean. It raises an alarm for a new cluster, and does not add it.",
    "clipped": "It proves nothing, so a better attack may need fewer rows. It also hides real extreme values.",
    "vote": "Its clusters come from one small part of the table, so their edges are less exact.",
}


class Advice(NamedTuple):
    verdict: str
    next_step: str
    gain: str = ""
    cost: str = ""


def helps(audit: AuditRow, present: AuditRow) -> bool:
    """Whether a remedy that keeps the clusters clearly takes more rows to break."""
    if present.state in ("failed", "unstable") or audit.unstable:
        return False
    is_measured = not (audit.cut_short or audit.stopped_early) and audit.tried_the_cheap
    is_better = (
        is_measured and math.inf > budget_found(present) and budget_found(audit) >= _LEAST_GAIN * budget_found(present)
    )
    return is_better or (audit.lower_bound or 0) > budget_found(present)


def recommended(remedies: list[Remedy]) -> str | None:
    """Of those that help, the one with the best proof, or else the best budget."""
    present, *others = ((remedy.remedy, remedy.audit) for remedy in remedies if remedy.audit)
    ranks = {name: (audit.lower_bound or 0, budget_found(audit)) for name, audit in others if helps(audit, present[1])}
    return max(ranks, key=ranks.__getitem__, default=None)


def advice_for(document: HardenDocument) -> Advice:
    present, best = document.present, document.best
    if present.state == "unstable":
        verdict = f"A new random seed alone loses {clusters_named(present.unstable)}, with no bad row."
        return Advice(verdict, f"{next_step(present)} Anchored would only freeze one seed's clusters.")
    if present.state == "failed" or present.alarms:
        return Advice(plain_words(present, document.rules), next_step(present))
    if best and best.audit:
        name = best.remedy.capitalize()
        use = f"Use {name}. It {ABOUT[best.remedy].partition(' ')[2]}"
        return Advice(_verdict(document, name, best.audit), use, _gain(document, name, best.audit), _cost(best))
    others = document.remedies[1:]
    audits = [remedy.audit for remedy in others if remedy.audit]
    if present.cut_short or any(remedy.state in ("cut short", "not tried") for remedy in others):
        return Advice("No remedy can be recommended yet, since the work was cut short.", "Run it again with more time.")
    if not audits:
        return _none_was_attacked(others)
    if any(map(is_uncertain, [present, *audits])):
        return Advice(
            "No remedy can be recommended yet, since the effort was too low.", "Run it again with more effort."
        )
    if present.breaking_budget is None:
        return Advice("We found no break of your clustering, so no remedy can be shown to help.", next_step(present))
    verdict = "No remedy helps here: none both keeps your clusters and clearly takes more rows to break."
    return Advice(verdict, "Check new rows before each refit.")


def _none_was_attacked(remedies: list[Remedy]) -> Advice:
    measured = {remedy.remedy.capitalize(): remedy.agreement for remedy in remedies if remedy.agreement is not None}
    agreements = [f"{agreement_text(agreement)} for {name}" for name, agreement in measured.items()]
    if not agreements:
        return Advice("No remedy can run on this clusterer and table.", "See the warnings for each one's reason.")
    needed = f"and {LEAST_AGREEMENT} is needed"
    verdict = f"No remedy keeps your clusters: the agreement with them is {joined(agreements)}, {needed}."
    return Advice(verdict, "Keep your clustering, and check new rows before each refit.")


def _aim(document: HardenDocument) -> str:
    """What a break had to do."""
    if target := document.rules.get("target"):
        return f"breaking cluster {isolated(target)}"
    keep, clusters = document.present.keep, document.present.clusters
    return "breaking a cluster" if keep == clusters else f"breaking {clusters - keep + 1} of the {clusters} clusters"


def _verdict(document: HardenDocument, name: str, audit: AuditRow) -> str:
    after = "more rows, as far as we found"
    if audit.lower_bound:
        after = f"at least {count(audit.lower_bound, 'row')}{on_your_word(audit)}"
    return f"Use {name}: {_aim(document)} then takes {after}, where {document.present.breaking_budget:,} will do today."


def _gain(document: HardenDocument, name: str, audit: AuditRow) -> str:
    changed, aim = rows_changed(document.present.breaking_budget or 0, document.rules), _aim(document)
    today = (
        f"{changed} breaks your clustering today."
        if aim == "breaking a cluster"
        else f"{changed} is enough for {aim} today."
    )
    if audit.breaking_budget is None:
        found = "the search was cut short" if audit.cut_short else "we found no break"
    else:
        found = f"the cheapest break that we found takes {audit.breaking_budget:,}"
        found += ", in a search that ended early" * is_uncertain(audit)
    proved = f"It is proved that fewer than {audit.lower_bound or 0:,} cannot, if the columns keep their types"
    return f"{today} With {name}, {found}." + f" {proved}{on_your_word(audit)}." * bool(audit.lower_bound)


def _cost(best: Remedy) -> str:
    same = "It keeps your clusters exactly."
    if best.agreement != 1:
        same = f"Its agreement with your clusters is {agreement_text(best.agreement or 0)}."
    drift = (
        "" if best.drift_followed is None else f" One refit follows {min(best.drift_followed, 1):.0%} of a real drift."
    )
    return f"{same}{drift} {_COSTS[best.remedy]}"


def in_words(document: HardenDocument) -> list[str]:
    """The verdict first, then what it gains, and last what it costs."""
    advice = advice_for(document)
    if advice.gain:
        return [f"Use {str(document.recommended).capitalize()}.", advice.gain, advice.cost]
    return [advice.verdict, advice.next_step]
