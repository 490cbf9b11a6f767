"""What a figure is drawn on: a page's full width, a phone's, or axes of the user's own."""

import io
import textwrap
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import AutoLocator, FuncFormatter, MaxNLocator, ScalarFormatter

from ..support.words import as_number, plain
from .fonts import as_outlines, lend_fonts
from .style import shorts

PLAIN_NUMBERS = FuncFormatter(lambda value, _: as_number(round(value, 12), 10))
_WIDE, _NARROW = 9.0, 4.0  # inches; on a phone, the narrow one's text is 11 px high
_LETTERS_PER_INCH = 13
_UNDATED: Any = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}  # so that a report is the same when drawn again
_SETTINGS: Any = {
    "text.parse_math": False,  # users' names stay text
    "text.usetex": False,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # journals reject Type 3 fonts, which are the default
    "svg.hashsalt": "advgame",
    "font.size": 9,
    "axes.titlesize": 9,
    "figure.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


class _Shown(Figure):
    """A notebook draws a plain Figure only once pyplot has been used."""

    def _repr_png_(self) -> bytes:
        return render(self, "png")


class Sheet:
    """A drawing asks it once for `axes` or `panels`, and then for a `legend`. Heights are in inches."""

    def __init__(self, narrow: bool, ax: Axes | None) -> None:
        self.narrow, self.width, self._given = narrow, _NARROW if narrow else _WIDE, ax
        self.figure: Any = _Shown(layout="constrained") if ax is None else ax.get_figure(root=True)
        self.grid: list[Axes] = []

    def axes(self, height: float) -> Axes:
        return self.panels(1, 1, height)[0]

    def panels(self, number: int, columns: int, height: float, **options: Any) -> list[Axes]:
        """Each is `height` high. A narrow sheet has one column."""
        columns = 1 if self.narrow else columns
        rows, given = -(-number // columns), self._given
        if given is None:
            self.figure.set_size_inches(self.width, rows * height)
            cells = list(self.figure.subplots(rows, columns, squeeze=False, **options).flat)
        elif number == 1:
            cells = [given]
        else:
            place: Any = given.get_subplotspec()
            ratios = options.pop("height_ratios", None)
            cells = list(place.subgridspec(rows, columns, height_ratios=ratios).subplots(squeeze=False, **options).flat)
            given.remove()
        for unused in cells[number:]:
            unused.remove()
        self.grid = cells[:number]
        return self.grid

    def names(self, names: list[str], letters: int) -> list[str]:
        """On lines of so many letters, or fewer on a narrow sheet."""
        return shorts(names, min(letters, 18) if self.narrow else letters)

    def wrapped(self, text: str, share: float = 1.0) -> str:
        """A title that fits this share of a wide sheet, or all of a narrow one."""
        inches = self.width - 0.7 if self.narrow else share * self.width
        return textwrap.fill(plain(text, 200), int(_LETTERS_PER_INCH * inches))

    def title(self, text: str) -> None:
        if text and self._given is None:
            self.figure.suptitle(self.wrapped(text, 0.85))
            self._grow(0.2 * (self.wrapped(text, 0.85).count("\n") + 1))
        elif text:
            self.grid[0].set_title("\n".join(filter(None, [self.wrapped(text, 0.5), self.grid[0].get_title()])))

    def legend(self, handles: list[Any] | None = None) -> None:
        """Of these handles, or else of all that has a label."""
        if handles is None:
            handles = [handle for axes in self.grid for handle in axes.get_legend_handles_labels()[0]]
        # A label may open with a space, or Matplotlib would hide a user's name that opens with an underscore.
        entries = {handle.get_label().removeprefix(" "): handle for handle in handles}
        if entries and self._given is None:
            longest = max(len(line) for label in entries for line in label.split("\n"))
            columns = max(min(int(_LETTERS_PER_INCH * self.width / (longest + 8)), len(entries), 5), 1)
            self.figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=columns)
            self._grow(0.2 * sum(label.count("\n") + 1 for label in entries) / columns + 0.2)
        elif entries:
            self.grid[-1].legend(entries.values(), entries.keys(), fontsize=8)

    def _grow(self, inches: float) -> None:
        self.figure.set_figheight(self.figure.get_figheight() + inches)


Draw = Callable[[Sheet], object]


@contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield


def figure_of(draw: Draw, narrow: bool = False, ax: Axes | None = None) -> Figure:
    with _styled():
        sheet = Sheet(narrow, ax)
        draw(sheet)
        for axes in sheet.grid:
            _write_numbers_out(axes)
        lend_fonts(sheet.figure)  # a caller may save it without us
        return sheet.figure


def _write_numbers_out(axes: Axes) -> None:
    """No axis reads "1e6", and long numbers get fewer ticks."""
    for axis in (axes.xaxis, axes.yaxis):
        if isinstance(axis.get_major_formatter(), ScalarFormatter):
            axis.set_major_formatter(PLAIN_NUMBERS)
    locator = axes.xaxis.get_major_locator()
    if isinstance(locator, (AutoLocator, MaxNLocator)):
        letters = max(len(PLAIN_NUMBERS(tick)) for tick in locator()) + 3
        inches = 0.7 * axes.get_position().width * axes.figure.bbox.width / axes.figure.dpi
        locator.set_params(nbins=max(min(int(_LETTERS_PER_INCH * inches / letters), 8), 2))


def render(figure: Figure, kind: str) -> bytes:
    stream = io.BytesIO()
    with _styled(), as_outlines(figure, kind == "pdf"):
        figure.savefig(stream, format=kind, dpi=160, metadata=_UNDATED.get(kind))
        figure.set_layout_engine(None)  # laid out once for every format; "none" would still cost a trial drawing
    return stream.getvalue()
