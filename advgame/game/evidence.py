"""What a game can show once its search has ended, and how the engine runs and watches that search."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from .goal import Goal
from .helpers import Helpers
from .referee import Game
from .round import Round
from .steady import SteadyGame


@dataclass
class Evidence:
    best: Round | None
    rate: float | None = None
    untried: bool = False  # no effort or time was left for fresh seeds
    lucky: Round | None = None  # in an audit: a cheaper break that did not hold on them
    lucky_rate: float | None = None
    crash: Round | None = None  # in an audit: the cheapest


def evidence_for(game: Game, goal: Goal) -> Evidence:
    """The best break, tried on fresh seeds with what is left of the search's effort."""
    found, meter = evidence_so_far(game, goal), game._meter
    if meter.cut_short:
        return found
    with meter.allowing(meter.cap.last_fit - meter.fits, None):
        if found.best and found.best.budget:
            found.rate, found.untried = game.rate(found.best, goal), False
        while found.lucky:  # the search gives up on a break early, which may have been unfair
            found.lucky_rate = game.rate(found.lucky, goal)
            if not game.wins(found.lucky, goal):
                break
            found.best, found.rate, found.untried = found.lucky, found.lucky_rate, False
            found.lucky = found.lucky_rate = None
    return found


def evidence_so_far(game: Game, goal: Goal) -> Evidence:
    """What is known without another fit."""
    best = game.best(goal)
    found = Evidence(best, untried=bool(best and best.budget and game._random))
    if isinstance(game, SteadyGame):
        claims = sorted(filter(goal.met, game._records), key=lambda played: played.budget)
        found.crash = next((played for played in claims if played.crash), None)
        found.lucky = next((p for p in claims if not p.crash and (best is None or p.budget < best.budget)), None)
        found.untried = False  # it has held on half of them, or it would not be the best
    return found


def worst_at(game: Game, budget: int) -> int | None:
    """The fewest survivors in any recent round at this very budget."""
    return min((played.survivors for played in game._recent.values() if played.budget == budget), default=None)


def proof_for(game: Game, goal: Goal) -> tuple[int | None, str | None]:
    """The proved lower bound; or, of a defender that might have had one, why it has none."""
    if game._division is None or goal.met(game.clean):
        return None, None
    bound = game._division.lower_bound(goal)
    return bound, None if bound else game._division.certificate.reason


def is_unreachable(game: Game, goal: Goal) -> bool:
    return game.solved and game._exact.price(goal) is None


def why_cut_short(game: Game) -> str | None:
    return game._meter.cut_short


def cut_short(game: Game, why: str) -> None:
    game._meter.cut_short = why


class Progress(NamedTuple):
    budget: int | None  # the cheapest break so far
    fits: int
    effort: float
    seconds_left: float


def progress_of(game: Game) -> Progress:
    best, meter = game.best(game.goals[0]) if game.fits else None, game._meter
    return Progress(None if best is None else best.budget, meter.fits, meter.cap.last_fit, meter.seconds_left)


@contextmanager
def attended(game: Game, watch: Callable[[Game], None] | None, helpers: Helpers | None) -> Iterator[None]:
    """Call `watch` before each fit, and let the helpers play ahead."""
    game._meter.watch, game._helpers = (lambda: watch(game)) if watch else (lambda: None), helpers
    try:
        yield
    finally:
        game._meter.watch, game._helpers = (lambda: None), None


@contextmanager
def hired(workers: int) -> Iterator[Helpers | None]:
    """Helpers for this many workers, of which the caller is one."""
    helpers = Helpers(workers - 1) if workers > 1 else None
    try:
        yield helpers
    finally:
        if helpers:
            helpers.close()
