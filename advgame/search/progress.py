"""A search's progress, in words."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from ..game.evidence import Progress, attended, progress_of
from ..game.helpers import Helpers
from ..game.referee import Game
from ..support.status import StatusLine


def progress_line(progress: Progress) -> str:
    best = "no break yet" if progress.budget is None else f"cheapest break so far: {progress.budget:,}"
    if math.isinf(progress.effort):
        return f"{best}; {progress.fits:,} fits"
    return f"{best}; {progress.fits:,} of {progress.effort:,.0f} fits; about {progress.seconds_left:,.0f} s left"


@contextmanager
def shown(game: Game, helpers: Helpers | None, title: str = "") -> Iterator[None]:
    """Show the game's progress to a person, if one is there."""
    with StatusLine() as line:

        def watch(game: Game) -> None:
            if line.due:
                line.show(title + progress_line(progress_of(game)))

        with attended(game, watch, helpers):
            yield
