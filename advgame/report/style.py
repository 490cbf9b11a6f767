"""One look for every figure."""

import io
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from ..support.words import plain

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#000000", "#D55E00")
MOVED, GREY = "#D55E00", "#8A8A8A"
MARKERS = "os^Dv"
_SETTINGS: Any = {
    "text.parse_math": False,  # users' names stay text
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "advgame",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "axes.formatter.useoffset": False,
}


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield


def canvas(width: float, height: float) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def short(name: object, width: int = 30) -> str:
    """A name on two lines at most."""
    return "\n".join(textwrap.wrap(plain(name, 2 * width - 8), width))


def colour(i: int) -> str:
    return COLOURS[i % len(COLOURS)]


def render(figure: Figure, kind: str) -> bytes:
    stream = io.BytesIO()
    with styled():
        figure.savefig(stream, format=kind, dpi=160, metadata={"Date": None} if kind == "svg" else None)
        figure.set_layout_engine("none")  # laid out once, for every format
    return stream.getvalue()
