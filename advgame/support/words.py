"""Answers in words."""

import os
import re
import shlex
import unicodedata
from collections.abc import Sequence

VERBS = {"replace": "replaced", "add": "added", "remove": "removed"}


def count(number: float, noun: str, plural: str = "") -> str:
    return f"{figure(number)} {noun if number == 1 else plural or noun + 's'}"


def figure(number: float) -> str:
    return f"{int(number):,}" if number == int(number) else f"{number:,.1f}"


def percent(part: float, total: float) -> str:
    share = 100 * part / total
    return f"{share:.0f}%" if share >= 10 else f"{share:.2g}%"


def plain(text: object, width: int = 10_000) -> str:
    """A user's text on one line, with no control characters, cut in the middle if it is too long."""
    line = "".join("\ufffd" if unicodedata.category(c) in ("Cc", "Cs") else c for c in " ".join(str(text).split()))
    return line if len(line) <= width else line[: width * 2 // 3] + "…" + line[len(line) - width // 3 + 1 :]


def listing(names: Sequence[str], most: int = 5) -> str:
    """Names joined by commas and "and", with a number for those past the first few."""
    shown = [plain(name, 60) for name in names[:most]]
    if len(names) > most:
        shown.append(f"{len(names) - most:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def bracket(lower_bound: int | None, budget: int | None) -> str:
    """What is known of a breaking budget from both sides."""
    if lower_bound is None:
        return "none found" if budget is None else f"≤ {budget:,}"
    if budget is None:
        return f"at least {lower_bound:,}"
    return f"{budget:,} exact" if budget == lower_bound else f"between {lower_bound:,} and {budget:,}"


def quote(name: object) -> str:
    return f"'{plain(name, 80)}'"


def distinct(names: Sequence[str]) -> list[str]:
    """The names, with a number after each repeat."""
    result: list[str] = []
    for name in names:
        candidates = (name if i == 1 else f"{name} {i}" for i in range(1, len(names) + 2))
        result.append(next(candidate for candidate in candidates if candidate not in result))
    return result


def pasteable(word: object) -> str:
    """An argument as a shell takes it. Double quotes serve on Windows too, where they are safe."""
    text = str(word)
    if re.fullmatch(r"[\w./:=,+-]+", text):
        return text
    return shlex.quote(text) if re.search(r'["$`!\\]', text) and os.name != "nt" else f'"{text}"'


def slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:32] or "player"
