"""Parameters that several functions share are described once, and appear in the help of each."""

import re
import textwrap
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def documented(**sections: str) -> Callable[[T], T]:
    """Return a decorator that replaces each line `{name}` of a docstring with the text of that one of `sections`."""

    def section(line: re.Match[str]) -> str:
        return textwrap.indent(sections[line[2]].strip("\n"), line[1])

    def decorate(target: T) -> T:
        target.__doc__ = re.sub(r"(?m)^( *)\{(\w+)\}$", section, target.__doc__ or "")
        return target

    return decorate
