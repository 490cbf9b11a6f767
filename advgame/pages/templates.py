"""HTML from templates, with every value escaped."""

import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from ..support.words import harmless

_LETTER = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"  # right to left
# A name that `isolated` has marked, or else a run of such words.
_RIGHT_TO_LEFT = re.compile(f"\u2068([^\u2068\u2069]*)\u2069|({_LETTER}(?:[ _\u200c\u200d-]*{_LETTER})*)")
_LONG_WORD = re.compile(r"[^\s-]{13}")  # longer than any of ours, and too long for a narrow column


def _as_text(value: Any) -> Any:
    return harmless(value) if type(value) is str else value


def _isolating(text: str) -> Markup:
    """Text in which no name can reorder what stands around it, whichever way the name runs."""
    html = _RIGHT_TO_LEFT.sub(lambda name: f"<bdi>{name[1] or name[2] or ''}</bdi>", escape(harmless(text)))
    return Markup(re.sub("[\u2068\u2069]", "", html))


def fill_template(package: str, name: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader(package, ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_as_text,
    )
    environment.filters |= {"text": _isolating, "kind": lambda block: type(block).__name__}
    environment.tests["long"] = lambda cell: bool(_LONG_WORD.search(cell))
    return environment.get_template(name).render(**values)
