"""Names in scripts that Matplotlib's own font lacks, such as Chinese, Japanese and Korean."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

from matplotlib import font_manager, patheffects
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

_OWN = "DejaVu Sans"
_ADVICE = (
    "no installed font has some letters of your names, so PNG and PDF figures show boxes for them; for Chinese, "
    "Japanese and Korean, install Noto Sans CJK (on Debian and Ubuntu, the package fonts-noto-cjk)"
)


@cache
def _letters(path: str) -> frozenset[int]:
    with suppress(OSError, RuntimeError):  # a damaged font, or one of bitmaps
        return frozenset(FT2Font(path).get_charmap())
    return frozenset()


@cache
def _installed() -> list[str]:
    """Asked of the system, since Matplotlib's own list may be older than a font. Plain sans-serif faces come first."""
    return sorted(font_manager.findSystemFonts(), key=lambda path: ("Sans" not in path, "Regular" not in path, path))


@cache
def _family_with(letter: str) -> str | None:
    for path in _installed():
        if ord(letter) in _letters(path):
            with suppress(OSError, RuntimeError, NotImplementedError):
                font_manager.fontManager.addfont(path)
                return str(font_manager.ttfFontProperty(FT2Font(path)).name)
    return None


def _foreign(figure: Figure) -> Iterator[tuple[Text, set[str]]]:
    own = _letters(font_manager.findfont(_OWN))
    for text in figure.findobj(Text):
        if letters := {letter for letter in text.get_text() if letter.isprintable() and ord(letter) not in own}:
            yield text, letters


def lend_fonts(figure: Figure) -> None:
    """Give each text the installed fonts that its letters need."""
    for text, letters in _foreign(figure):
        families = sorted({family for letter in letters if (family := _family_with(letter))})
        text.set_fontfamily([_OWN, *families, "sans-serif"])


@contextmanager
def as_outlines(figure: Figure, wanted: bool) -> Iterator[None]:
    """Draw texts in a lent font as shapes. Matplotlib embeds a CFF font as TrueType, which makes a PDF invalid."""
    texts = [text for text, _ in _foreign(figure)] if wanted else []
    for text in texts:
        text.set_path_effects([patheffects.Normal()])
    try:
        yield
    finally:
        for text in texts:
            text.set_path_effects([])


def font_advice(figure: Figure) -> list[str]:
    lacking = any(_family_with(letter) is None for _, letters in _foreign(figure) for letter in letters)
    return [_ADVICE] if lacking else []
