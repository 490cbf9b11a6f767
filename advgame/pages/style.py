"""The colours and markers of every figure, and names that fit one."""

import textwrap
import unicodedata
from collections.abc import Sequence
from typing import Any

from ..support.words import plain, shortened

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#000000", "#D55E00")
MOVED, GREY = "#D55E00", "#8A8A8A"
MARKERS = "os^Dv"


def short(name: object, width: int = 30) -> str:
    """A name on three lines at most. A longer one loses its middle, since names often differ at their ends."""
    text = plain(name)
    if any(unicodedata.east_asian_width(letter) in "WF" for letter in text):
        width = width * 3 // 5
    return "\n".join(textwrap.wrap(plain(text, 3 * width - 12), width))


def shorts(names: Sequence[str], width: int = 30) -> list[str]:
    """As `short`, for names that stand side by side and so must still differ."""
    is_wide = any(unicodedata.east_asian_width(letter) in "WF" for name in names for letter in name)
    return [short(name, width) for name in shortened(names, 3 * (width * 3 // 5 if is_wide else width) - 12)]


def colour(i: int) -> str:
    return COLOURS[i % len(COLOURS)]


def line_look(i: int, lines: int) -> dict[str, Any]:
    """For the i-th of several lines. Each is thinner than the last, so that lines which coincide can all be seen."""
    size = 1 - i / max(lines - 1, 1) if lines > 1 else 0.2
    look = {"color": colour(i), "marker": MARKERS[i % len(MARKERS)]}
    return look | {"linewidth": 1.1 + min(lines, 4) / 2 * size, "markersize": 4 + min(lines, 5) * size}
