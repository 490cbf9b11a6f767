"""One look for every figure."""

import io
import textwrap
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter
from matplotlib.transforms import ScaledTranslation, Transform

from ..support.words import plain, shortened
from .fonts import lend_fonts

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#000000", "#D55E00")
MOVED, GREY = "#D55E00", "#8A8A8A"
MARKERS = "os^Dv"
PLAIN_NUMBERS = FuncFormatter(lambda value, _: f"{value:,.0f}" if 1000 <= abs(value) < 1e7 else f"{value:.3g}")
_UNDATED: Any = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}  # so that a report is the same when drawn again
_SETTINGS: Any = {
    "text.parse_math": False,  # users' names stay text
    "text.usetex": False,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # journals reject Type 3 fonts, which are the default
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


class _Shown(Figure):
    """A notebook draws a plain Figure only once pyplot has been used."""

    def _repr_png_(self) -> bytes:
        return render(self, "png")


def canvas(width: float, height: float) -> Figure:
    return _Shown(figsize=(width, height), layout="constrained")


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


def apart(axes: Axes, i: int, lines: int) -> Transform:
    """Draws the i-th of several lines slightly up or down, so that lines which coincide can all be seen."""
    points = (i - (lines - 1) / 2) * min(2.5, 12 / lines)
    return axes.transData + ScaledTranslation(0, points / 72, axes.figure.dpi_scale_trans)


def colour(i: int) -> str:
    return COLOURS[i % len(COLOURS)]


def render(figure: Figure, kind: str) -> bytes:
    stream = io.BytesIO()
    with styled():
        lend_fonts(figure)
        figure.savefig(stream, format=kind, dpi=160, metadata=_UNDATED.get(kind))
        figure.set_layout_engine("none")  # laid out once, for every format
    return stream.getvalue()
