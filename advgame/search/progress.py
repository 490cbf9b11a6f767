"""Watching a search, and its progress in words."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ..game.game import Game
from ..support.status import StatusLine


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
def monitor(game: Game, watch: Callable[[Game], None] | None) -> Iterator[None]:
    """Call `watch` before each fit."""
    meter = game.meter
    meter.watch = lambda: watch(game) if watch else None
    try:
        yield
    finally:
        meter.watch = lambda: None


@contextmanager
def shown(game: Game, title: str = "", also: Callable[[Game], None] = lambda game: None) -> Iterator[None]:
    """Show the game's progress to a person, if one is there. `also` is called before each fit."""
    with StatusLine() as line:

        def watch(game: Game) -> None:
            also(game)
            if line.due:
                line.show(title + progress_line(progress_of(game)))

        with monitor(game, watch):
            yield
