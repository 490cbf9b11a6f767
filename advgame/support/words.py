"""Answers in words."""

import math
import os
import re
import shlex
import unicodedata
from collections.abc import Sequence
from numbers import Real

VERBS = {"replace": "replaced", "add": "added", "remove": "removed"}
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066\u2067\ud800-\udfff]")
_ISOLATE, _END_ISOLATE = "\u2068", "\u2069"


def count(number: float, noun: str, plural: str = "") -> str:
    return f"{figure(number)} {noun if number == 1 else plural or noun + 's'}"


def figure(number: float) -> str:
    return f"{int(number):,}" if number == int(number) else f"{number:,.1f}"


def percent(part: float, total: float) -> str:
    share = 100 * part / total
    return f"{share:.0f}%" if share >= 10 else f"{as_number(share, 2)}%"


def as_number(value: float, digits: int = 6) -> str:
    """A number as people write it. One below 10,000 has no separator, since it may be a year."""
    if not math.isfinite(value) or not (value == 0 or 1e-6 <= abs(value) < 1e15):
        return f"{value:.3g}"
    places = max(digits - 1 - math.floor(math.log10(abs(value) or 1)), 0)
    text = f"{value + 0.0:{',' if abs(value) >= 10_000 else ''}.{places}f}"
    return text.rstrip("0").removesuffix(".") if places else text


def as_written(value: object) -> str:
    """A cell of a user's table."""
    is_number = isinstance(value, Real) and not isinstance(value, bool) and abs(value) < 1e15  # type: ignore[operator]
    return as_number(float(value)) if is_number or isinstance(value, float) else plain(value, 120)  # type: ignore[arg-type]


def harmless(text: str) -> str:
    """The text with a mark in place of each character that could drive a terminal or reorder a line."""
    return _CONTROLS.sub("\ufffd", text)


def plain(text: object, width: int = 10_000) -> str:
    """A user's text on one line, with no control characters, cut in the middle if it is too long."""
    line = harmless(" ".join(str(text).split()))
    return line if len(line) <= width else line[: width * 2 // 3] + "…" + line[len(line) - width // 3 + 1 :]


def isolated(name: object, width: int = 10_000) -> str:
    """A name for use in a sentence. One that runs from right to left is set apart, or it would reorder the rest."""
    text = plain(name, width).replace(_ISOLATE, "").replace(_END_ISOLATE, "")
    is_reversed = any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in text)
    return f"{_ISOLATE}{text}{_END_ISOLATE}" if is_reversed else text


def shortened(names: Sequence[str], width: int) -> list[str]:
    """The names, cut to the width. Those that would then read alike keep the place where they differ."""
    whole = [plain(name) for name in names]
    alike = [plain(name, width) for name in whole]
    cut = list(alike)
    for i, name in enumerate(whole):
        twins = [other for other, own in zip(whole, alike) if other != name and own == alike[i]]
        if twins:
            start = max(len(os.path.commonprefix([name, other])) for other in twins)
            start = max(start - width // 6, width // 3)
            cut[i] = f"{name[: width // 3]}…{name[start : start + width // 2]}…"
    return cut


def listing(names: Sequence[str], most: int = 5) -> str:
    """Names joined by commas and "and", with a number for those past the first few."""
    return joined([isolated(name) for name in shortened(names[:most], 60)], len(names) - most)


def joined(phrases: Sequence[str], more: int = 0) -> str:
    shown = [*phrases, f"{more:,} more"] if more > 0 else list(phrases)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def bracket(lower_bound: int | None, budget: int | None) -> str:
    """What is known of a breaking budget from both sides."""
    if lower_bound is None:
        return "none found" if budget is None else f"≤ {budget:,}"
    if budget is None:
        return f"at least {lower_bound:,}"
    return f"{budget:,} exact" if budget == lower_bound else f"between {lower_bound:,} and {budget:,}"


def sentence(text: str) -> str:
    """A note or a warning, to stand alone."""
    return f"{text[:1].upper()}{text[1:].removesuffix('.')}."


def quote(name: object) -> str:
    return f"'{isolated(name, 200)}'"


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
