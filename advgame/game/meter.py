"""A search's effort and time: what it has spent, what it may still spend, and who is watching."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple


class _Allowance(NamedTuple):
    last_fit: float
    deadline: float


class _Spent(BaseException):
    """Unwinds a search to the allowance that ran out. No strategy's `except Exception` can swallow it."""

    def __init__(self, depth: int) -> None:
        self.depth = depth


class Meter:
    """A game and the samples of it share one."""

    def __init__(self) -> None:
        self.fits = 0
        self.cut_short: str | None = None  # why
        self.cap = _Allowance(math.inf, math.inf)  # the outermost allowance of fits, which also binds the last checks
        self.watch: Callable[[], None] = lambda: None
        self._open: list[_Allowance] = []
        self._started = time.monotonic()

    def charge(self) -> None:
        """Count a fit that is about to run, unless an allowance forbids it."""
        self.watch()
        self._stop_if_spent(self.fits)
        self.fits += 1

    def check_the_time(self) -> None:
        """Before a fit that has been counted already."""
        self._stop_if_spent(-math.inf)

    def _stop_if_spent(self, fits: float) -> None:
        for depth, allowance in enumerate(self._open):
            if fits >= allowance.last_fit:
                raise _Spent(depth)
            if time.monotonic() >= allowance.deadline:
                self.cut_short = "its time ran out"
                raise _Spent(depth)

    def end_the_search(self) -> None:
        """Unwind to the outermost allowance, as if it had run out."""
        raise _Spent(0)

    @contextmanager
    def allowing(self, fits: float | None, seconds: float | None) -> Iterator[None]:
        depth = len(self._open)
        last_fit = math.inf if fits is None else self.fits + fits
        self._open.append(_Allowance(last_fit, math.inf if seconds is None else time.monotonic() + seconds))
        if all(math.isinf(outer.last_fit) for outer in self._open[:-1]):
            self.cap = self._open[-1]
        try:
            yield
        except _Spent as spent:
            if spent.depth < depth:
                raise
        finally:
            self._open.pop()

    @property
    def seconds_left(self) -> float:
        """At the pace so far, if the search uses all its effort."""
        now = time.monotonic()
        pace = (now - self._started) / max(self.fits, 1)
        deadline = min((allowance.deadline for allowance in self._open), default=math.inf)
        return max(min(pace * (self.cap.last_fit - self.fits), deadline - now), 0.0)
