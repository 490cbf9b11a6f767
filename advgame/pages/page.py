"""A page is a headline and a list of blocks. Every job's page is built from these, and drawn here."""

import base64
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from ..support.files import write_bytes
from .templates import fill_template
from .text_table import TextTable

if TYPE_CHECKING:
    from .sheet import Draw

_KINDS = ("svg", "png", "pdf")


class Heading(NamedTuple):
    text: str
    level: int = 2


class Answers(NamedTuple):
    """Short answers, by their questions."""

    by_question: dict[str, str]


class Warnings(NamedTuple):
    lines: Sequence[str]
    summary: str = "Warnings"
    is_open: bool = True


class Chart(NamedTuple):
    """`name` is that of its files, and `about` says what it shows to a reader who cannot see it."""

    name: str
    draw: "Draw"
    about: str


class Code(NamedTuple):
    """It must run as it is pasted."""

    text: str
    language: str = "sh"


class Folded(NamedTuple):
    """Blocks that a click opens."""

    summary: str
    blocks: Sequence[Any]


Block: TypeAlias = str | Heading | Answers | Warnings | TextTable | Chart | Code | Folded  # a str is a paragraph


class Page(NamedTuple):
    title: str
    headline: str
    blocks: Sequence[Block]


def charts_in(blocks: Iterable[Block]) -> Iterator[Chart]:
    for block in blocks:
        if isinstance(block, Chart):
            yield block
        elif isinstance(block, Folded):
            yield from charts_in(block.blocks)


def card(page: Page) -> str:
    """The page as a notebook shows it."""
    from .sheet import figure_of, render  # Matplotlib is slow to load

    images = {own.name: [_address(render(figure_of(own.draw), "svg"))] for own in charts_in(page.blocks)}
    return fill_template("advgame.pages", "card.html", page=page, images=images, has_files=False)


def write_page(page: Page, folder: Path) -> Path:
    """Write report.html, which needs no other file, and each of its charts to figures/."""
    from .fonts import font_advice
    from .sheet import figure_of, render

    images, advice = {}, dict[str, None]()
    for chart in charts_in(page.blocks):
        figure = figure_of(chart.draw)
        drawn = {kind: render(figure, kind) for kind in _KINDS}
        for kind, content in drawn.items():
            write_bytes(folder / "figures" / f"{chart.name}.{kind}", content)
        images[chart.name] = [_address(drawn["svg"]), _address(render(figure_of(chart.draw, narrow=True), "svg"))]
        advice |= dict.fromkeys(font_advice(figure))
    for line in advice:
        warnings.warn(line, stacklevel=1)
    page = page._replace(blocks=[*page.blocks, Warnings(list(advice))])
    text = fill_template("advgame.pages", "page.html", page=page, images=images, has_files=True)
    write_bytes(folder / "report.html", text.encode(errors="replace"))
    _clear_stale(folder / "figures", list(images))
    return folder / "report.html"


def _address(svg: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


def _clear_stale(figures: Path, names: list[str]) -> None:
    """Remove the figures of an earlier page that this one no longer has, and no file of the user's."""
    listing = figures / ".drawn"
    for name in set(listing.read_text().split() if listing.exists() else ()) - set(names):
        for kind in _KINDS:
            (figures / f"{Path(name).name}.{kind}").unlink(missing_ok=True)
    write_bytes(listing, "\n".join(names).encode())
