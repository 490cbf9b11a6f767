"""One line of progress, for a person at a terminal or a notebook. A pipe or a file gets none."""

import os
import sys
import time
from typing import Any, Self

from .words import plain

COMMAND_LINE = "ADVGAME_COMMAND_LINE"  # an environment variable, which its workers inherit
_announced: set[str] = set()
_PATIENCE = 1.0  # seconds before the first line, so that quick work stays quiet


class StatusLine:
    def __init__(self) -> None:
        self._due = time.monotonic() + _PATIENCE
        self._live: Any = None

    def show(self, text: str) -> None:
        if time.monotonic() < self._due:
            return
        from rich.console import Console
        from rich.live import Live
        from rich.text import Text

        if self._live is None:
            console = Console(stderr=True)
            self._live = Live(console=console, transient=True, redirect_stdout=False, redirect_stderr=False)
            if console.is_terminal or console.is_jupyter:
                self._live.start()
        self._live.update(Text(plain(text), no_wrap=True, overflow="ellipsis"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._live:
            self._live.stop()


def announce_once(text: str) -> None:
    """Say why the command line is about to pause, if this is the command line or one of its workers."""
    if os.environ.get(COMMAND_LINE) and text not in _announced:
        _announced.add(text)
        print(f"advgame: {text}", file=sys.stderr, flush=True)
