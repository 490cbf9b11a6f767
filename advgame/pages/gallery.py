"""A page's figures: embedded in it, and stored beside it in each format."""

import base64
import warnings
from pathlib import Path

from matplotlib.figure import Figure

from ..support.files import write_bytes
from .fonts import font_advice
from .style import render

_KINDS = ("svg", "png", "pdf")


def embedded(figure: Figure) -> str:
    return _address(render(figure, "svg"))


def _address(svg: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


class Gallery:
    def __init__(self, folder: Path) -> None:
        self.folder = folder / "figures"
        self.names: list[str] = []
        self._advice: dict[str, None] = {}

    def add_figure(self, name: str, figure: Figure, caption: str = "") -> dict[str, str]:
        drawn = {kind: render(figure, kind) for kind in _KINDS}
        for kind, content in drawn.items():
            write_bytes(self.folder / f"{name}.{kind}", content)
        self.names.append(name)
        self._advice |= dict.fromkeys(font_advice(figure))
        return {"source": _address(drawn["svg"]), "caption": caption, "file": f"figures/{name}"}

    def advice(self) -> list[str]:
        """What to install, if some name could not be drawn. It is also a warning, for whoever ran this."""
        for line in self._advice:
            warnings.warn(line, stacklevel=1)
        return list(self._advice)

    def clear_stale(self) -> None:
        """Remove the figures of an earlier report that this one no longer has, and no file of the user's."""
        listing = self.folder / ".drawn"
        for name in set(listing.read_text().split() if listing.exists() else ()) - set(self.names):
            for kind in _KINDS:
                (self.folder / f"{Path(name).name}.{kind}").unlink(missing_ok=True)
        write_bytes(listing, "\n".join(self.names).encode())
