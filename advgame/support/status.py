"""One line of progress, for a person at a terminal or a notebook. A pipe or a file gets none."""

import os
import shutil
import sys
import time
from typing import Any, Self

from .words import plain

COMMAND_LINE = "ADVGAME_COMMAND_LINE"  # an environment variable, which its workers inherit
_announced: set[str] = set()
_PATIENCE = 1.0  # seconds before the first line, so that quick work stays quiet
_PAUSE = 0.2  # between lines; a faster one cannot be read


class StatusLine:
    def __init__(self) -> None:
        shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
        self._in_notebook = hasattr(shell, "kernel")
        self._wanted = self._in_notebook or bool(sys.stderr and sys.stderr.isatty())
        self._next = time.monotonic() + _PATIENCE
        self._cell: Any = None
        self._shown = ""

    @property
    def due(self) -> bool:
        return self._wanted and time.monotonic() >= self._next

    def show(self, text: str) -> None:
        self._next = time.monotonic() + _PAUSE
        if not self._in_notebook:
            text = plain(text, shutil.get_terminal_size().columns - 1)
            sys.stderr.write(f"\r{text.ljust(len(self._shown))}\r")
            sys.stderr.flush()
        elif self._cell is None:
            from IPython.display import display

            self._cell = display({"text/plain": text}, raw=True, display_id=True)
        else:
            self._cell.update({"text/plain": text}, raw=True)
        self._shown = text

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._shown:
            self.show("")


def announce_once(text: str) -> None:
    """Say why the command line is about to pause, if this is the command line or one of its workers."""
    if os.environ.get(COMMAND_LINE) and text not in _announced:
        _announced.add(text)
        print(f"advgame: {text}", file=sys.stderr, flush=True)
