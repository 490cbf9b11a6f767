"""Answers in words."""

import unicodedata

_VERBS = {"replace": "replaced", "add": "added", "remove": "removed"}


def count(number: float, noun: str) -> str:
    return f"{figure(number)} {noun}" + ("" if number == 1 else "s")


def figure(number: float) -> str:
    return f"{int(number):,}" if number == int(number) else f"{number:,.1f}"


def percent(part: float, total: float) -> str:
    share = 100 * part / total
    return f"{share:.0f}%" if share >= 10 else f"{share:.2g}%"


def plain(text: object, width: int = 10_000) -> str:
    """A user's text on one line, with no control characters, cut in the middle if it is too long."""
    line = "".join("\ufffd" if unicodedata.category(c) in ("Cc", "Cs") else c for c in " ".join(str(text).split()))
    return line if len(line) <= width else line[: width * 2 // 3] + "…" + line[len(line) - width // 3 + 1 :]


def verdict(defender: str, budget: int | None, exact: bool, keep: int, clusters: int, points: int, threat: str) -> str:
    """One breaking budget as a sentence."""
    lost = clusters - keep + 1
    if budget is None:
        return f"No budget tried left {defender} with fewer than {count(keep, 'cluster')}; that proves no safety."
    if budget == 0:
        return f"{defender} keeps fewer than {keep} of {count(clusters, 'cluster')} on clean data, with no attack."
    if clusters == 1:
        loss = "its only cluster"
    elif lost == clusters:
        loss = f"all {clusters:,} of its clusters"
    else:
        loss = f"{'one' if lost == 1 else figure(lost)} of its {clusters:,} clusters"
    bound = (
        "no smaller budget can" if exact else "this is an upper bound" + ", and a smaller budget may do" * (budget > 1)
    )
    moved = count(budget, f"{_VERBS[threat]} point")
    return f"{moved}, {percent(budget, points)} of the data, cost{'s' * (budget == 1)} {defender} {loss}; {bound}."
