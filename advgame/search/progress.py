"""Watching a search, and its progress in words."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from ..game.game import Game
from ..game.round import Round
from ..support.status import StatusLine

_PAUSE = 0.2  # seconds between two reports of progress; a faster line cannot be read


class Progress(NamedTuple):
    budget: int | None  # the cheapest break so far
    fits: int
    effort: float
    seconds_left: float


def progress_of(game: Game) -> Progress:
    meter = game.meter
    best = game.best(game.goals[0]) if meter.fits else None
    return Progress(None if best is None else best.budget, meter.fits, meter.cap.last_fit, meter.seconds_left)


def progress_line(progress: Progress) -> str:
    best = "no break yet" if progress.budget is None else f"cheapest break so far: {progress.budget:,}"
    if math.isinf(progress.effort):
        return f"{best}; {progress.fits:,} fits"
    return f"{best}; {progress.fits:,} of {progress.effort:,.0f} fits; about {progress.seconds_left:,.0f} s left"


@contextmanager
def reported(game: Game, tell: Callable[[Any], None], so_far: Callable[[Game], Any] | None = None) -> Iterator[None]:
    """Tell of the game's `Progress` now and then. After each new best break, tell what `so_far` makes of the game.

    That is told before the next fit, since that fit may never end.
    """
    told: list[Round | None] = [None] * len(game.goals)
    due = time.monotonic() + _PAUSE

    def watch() -> None:
        nonlocal told, due
        if not game.fits or game.solved:
            return
        if so_far and (best := [game.best(goal) for goal in game.goals]) != told:
            told = best
            tell(so_far(game))
        if time.monotonic() > due:
            due = time.monotonic() + _PAUSE
            tell(progress_of(game))

    game.meter.watch = watch
    try:
        yield
    finally:
        game.meter.watch = lambda: None


@contextmanager
def shown(game: Game) -> Iterator[None]:
    """Show the game's progress to a person, if one is there."""
    with StatusLine() as line, reported(game, lambda progress: line.show(progress_line(progress))):
        yield
