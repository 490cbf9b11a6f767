"""One command's effort, time, workers and journal. Audits, remedies and explanations all do their work through it."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from msgspec.structs import replace

from ..jobs.store import Store
from ..jobs.workers import Call, Workers
from ..search.breaks import INTERRUPTED
from ..support import limits
from ..support.errors import InputError, positive, whole
from ..support.seeds import digest
from ..support.status import StatusLine
from .findings import Finding, cheaper

_GRACE = 0.05  # of the time, and one fit more, before a process that is still fitting is killed


class OutOfTime(InputError):
    """A call that the rest depends on did not end."""


@dataclass(frozen=True)
class Effort:
    fits: int
    seconds: float | None = None
    workers: int = 1

    @staticmethod
    def checked(fits: int, seconds: float | None, workers: int) -> "Effort":
        return Effort(
            whole("effort", fits, 1, 10**9),
            None if seconds is None else positive("seconds", seconds),
            whole("workers", workers, 1, limits.WORKERS),
        )


class Job(NamedTuple):
    """`function` takes its seconds, what an earlier run had found, and a function to report each new finding to."""

    key: list[Any]
    function: Callable[[float | None, Finding, Callable[[Finding], None]], Finding]
    weight: float = 1.0  # its claim on the time


class Session:
    """With `isolate`, fits run in a child process, so that one which hangs can be ended."""

    def __init__(self, effort: Effort, isolate: bool = False) -> None:
        self.effort, self.workers = effort, Workers(effort.workers, isolate)
        self.store: Store | None = None
        self.code: Any = None  # what identifies the clusterers' code, so that edited code reuses nothing
        self.interrupted, self.reused = False, 0
        self._isolate, self._longest_fit = isolate, 0.0
        self.start_the_clock()

    def start_the_clock(self) -> None:
        self._deadline = time.monotonic() + (self.effort.seconds or math.inf)

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    @property
    def _last_moment(self) -> float:
        return self._deadline + _GRACE * (self.effort.seconds or 0) + self._longest_fit

    def call(self, function: Callable[..., Any], *args: Any) -> Any:
        """The result of a function that fits the user's clusterer."""
        if not self._isolate:
            return function(*args)
        answers: list[Any] = []
        started = time.monotonic()
        self.workers.run(iter([Call(lambda tell: function(*args), answers.append, _died)]), self._last_moment)
        if not answers:
            raise OutOfTime(f"a fit did not end within the {self.effort.seconds:g} seconds; raise --seconds")
        self._longest_fit = max(self._longest_fit, min(time.monotonic() - started, _GRACE * (self.effort.seconds or 0)))
        return answers[0]

    def run(self, jobs: list[Job], share: float = 1.0) -> list[Finding]:
        """A finding for each job, within this share of the time that is left. Finished ones are stored and reused."""
        keys = [digest(self.code, job.key) for job in jobs]
        found = [(self.store and self.store.get(key, Finding)) or Finding() for key in keys]
        pending = [i for i, finding in enumerate(found) if finding.cut_short]
        self.reused += len(jobs) - len(pending)
        end = time.monotonic() + share * self.seconds_left

        def hear(i: int, finding: Finding) -> None:
            known = found[i]
            found[i] = replace(
                finding, best=cheaper(finding.best, known.best), stable=cheaper(finding.stable, known.stable)
            )
            if self.store:
                self.store.put(keys[i], found[i])
            if finding.cut_short == INTERRUPTED:
                self.interrupted = True

        def died(i: int, why: str) -> None:
            found[i] = replace(found[i], cut_short=f"its worker failed ({why})")

        def calls(line: StatusLine) -> Iterator[Call]:
            for place, i in enumerate(pending):
                left = end - time.monotonic()
                if left <= 0 or self.interrupted:
                    return
                if line.due and not self.workers.inline:
                    line.show(f"search {place + 1} of {len(pending)}")
                claims = sum(jobs[later].weight for later in pending[place:])
                seconds = None if math.isinf(left) else left * min(self.effort.workers * jobs[i].weight / claims, 1)
                yield Call(partial(jobs[i].function, seconds, found[i]), partial(hear, i), partial(died, i))

        try:
            with StatusLine() as line:
                self.workers.run(calls(line), self._last_moment)
        except KeyboardInterrupt:
            self.interrupted = True
        return [replace(f, cut_short=INTERRUPTED) if f.cut_short and self.interrupted else f for f in found]


def _died(why: str) -> None:
    raise InputError(f"the clusterer fails on the clean data ({why})")
