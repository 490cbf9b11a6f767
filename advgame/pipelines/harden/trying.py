"""Fitting each remedy, and attacking it as far as that can change the advice."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_rand_score

from ...game.rules import Rules, stored_rules
from ...jobs.session import OutOfTime, Session
from ...players.certified import Proving
from ...support.errors import InputError, explained, one_of
from ...support.versions import versions
from ...support.words import count
from ..audit.audited import Audited, Paths
from ..audit.running import audit_all, audit_briefly, game_for
from ..documents import Procedure
from ..subject import Subject
from .advice import helps, in_words, recommended
from .code import remedy_code
from .document import LEAST_AGREEMENT, NO_TIME, HardenDocument, Remedy, agreement_text
from .remedies import REMEDIES, Wrapper, drift_followed, remedied, timed_again, wrapper_for

_FIRST_SHARE = 0.7  # of the time, for the two searches that usually settle the advice
_MOST_PARTS = 50  # of an outranked vote that is still attacked; each fresh seed refits them all


@dataclass
class Tried:
    """What is known of one remedy."""

    wrapper: Wrapper | None = None
    subject: Subject | None = None
    agreement: float | None = None
    audited: Audited | None = None
    proved: int = 0
    drift_followed: float | None = None
    reason: str | None = None


def checked_remedies(names: Iterable[str] | str | None) -> list[str]:
    asked = REMEDIES if names is None else names.split(",") if isinstance(names, str) else names
    known = {one_of("remedy", name, ("none", *REMEDIES)) for name in asked}
    if not known & set(REMEDIES):
        raise InputError(f"remedies must name at least one of {', '.join(REMEDIES)}")
    return [name for name in REMEDIES if name in known]


def try_remedies(
    present: Subject, names: list[str], rules: Rules, keep: int | None, row_by_row: bool, session: Session
) -> dict[str, Tried]:
    tried = {"none": Tried(subject=session.call(timed_again, present), agreement=1.0)}
    tried |= {name: Tried(wrapper_for(name, present, row_by_row), reason=NO_TIME) for name in names}
    for name in reversed(names):  # the likeliest to be recommended first, in case the time runs out
        if session.seconds_left > 0:
            _fit(tried[name], present, session)
    ready = {name: own.subject for name, own in tried.items() if own.subject and not own.reason}
    proofs = {name: _proved(subject, rules, keep) for name, subject in ready.items() if name != "none"}
    for name, proved in proofs.items():
        tried[name].proved = proved
    leader = max(filter(proofs.get, proofs), key=proofs.__getitem__, default=None)
    first = {name: subject for name, subject in ready.items() if name in ("none", leader) or leader is None}
    rest = {name: subject for name, subject in ready.items() if name not in first}
    audits = audit_all([*first.values()], rules, keep, session, share=_FIRST_SHARE if rest else 1.0)
    if leader and helps(audits[1].row(), audits[0].row()):
        for name in rest:
            tried[name].reason = f"{leader.capitalize()} proves {count(proofs[leader], 'row')}, which it cannot beat"
        rest = {name: own for name, own in rest.items() if getattr(own.fitted, "n_parts_", 0) <= _MOST_PARTS}
        audits += audit_briefly([*rest.values()], rules, keep, session, proofs[leader])
    elif rest:
        audits += audit_all([*rest.values()], rules, keep, session)
    for name, audited in zip([*first, *rest], audits):
        tried[name].audited = audited
        # A vote's drift takes hundreds of fits, and matters only if the vote may be used.
        if session.seconds_left > 0 and not session.interrupted and not (name == "vote" and tried[name].reason):
            tried[name].drift_followed = _drift(name, audited.subject, present, session)
    return tried


def _fit(tried: Tried, present: Subject, session: Session) -> None:
    assert tried.wrapper
    try:
        subject = session.call(_remedied, tried.wrapper, present)
    except OutOfTime:
        return
    except InputError as error:
        tried.reason = str(error)
        return
    if present.spec:  # a witness names a remedy around an object in the user's own file
        seed = {} if tried.wrapper.name == "clipped" else {"random_state": present.seed}
        subject = replace(subject, spec=(subject.spec or {}) | {"clusterer": present.spec} | seed)
    tried.subject, tried.agreement = subject, float(adjusted_rand_score(present.groups, subject.groups))
    too_low = f"its agreement with your clusters is {agreement_text(tried.agreement)}, and {LEAST_AGREEMENT} is needed"
    tried.reason = too_low if tried.agreement < LEAST_AGREEMENT else None


def _remedied(wrapper: Wrapper, present: Subject) -> Subject:
    try:
        return remedied(wrapper, present)
    except InputError:
        raise
    except Exception as error:  # the user's pipeline may fail in any way on a part of the table
        raise InputError(f"it fails on this table ({explained(error)})") from error


def _proved(subject: Subject, rules: Rules, keep: int | None) -> int:
    if not isinstance(subject.fitted, Proving) or rules.survival != "members":
        return 0
    bounds = subject.fitted.lower_bounds(subject.board.labels, rules.threat)
    return int(bounds[game_for(subject, rules, keep).goals[0].victims(np.argsort(bounds, kind="stable"))].max())


def _drift(name: str, remedy: Subject, present: Subject, session: Session) -> Any:
    try:
        return session.call(drift_followed, name, remedy, present)
    except OutOfTime:
        return None


def document_of(
    tried: dict[str, Tried], opening: list[str], data: str, procedure: Procedure, paths: Paths | None = None
) -> HardenDocument:
    """`opening` is the code that leaves the user's `pipeline` and `table`."""
    present = tried["none"].audited
    assert present
    has_weights, remedies = present.subject.codec.weights is not None, []
    for name, own in tried.items():
        audit = own.audited.row(paths) if own.audited else None
        remedy = Remedy(
            remedy=name,
            agreement=own.agreement,
            budget=audit.breaking_budget if audit else None,
            lower_bound=audit.lower_bound if audit else own.proved or None,
            drift_followed=own.drift_followed,
            fit_seconds=own.subject.fit_seconds if own.subject else None,
            reason=own.reason,
            code=remedy_code(opening, own.wrapper, has_weights) if own.wrapper and own.subject else "",
            audit=audit,
        )
        remedies.append(remedy)
    document = HardenDocument(
        data=data,
        versions=versions(),
        answer="",
        recommended=recommended(remedies),
        rules=stored_rules(present.rules),
        remedies=remedies,
        method=procedure,
    )
    document.answer = " ".join(in_words(document))
    return document
