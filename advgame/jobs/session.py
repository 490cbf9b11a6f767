"""One command's effort, clock, workers and journal. Every job on a user's pipeline does its work through it."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self, TypeVar

from msgspec import Struct, structs

from ..search.breaks import INTERRUPTED
from ..search.progress import Progress, progress_line
from ..support import limits
from ..support.errors import InputError, positive, whole
from ..support.seeds import digest
from ..support.status import StatusLine
from .journal import Journal
from .workers import Call, Tell, Workers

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


class Record(Struct):
    """What a task has found. Until the task has ended, it counts as cut short."""

    cut_short: str | None = "its time ran out"

    def after(self, earlier: Self) -> Self:
        """This record, with whatever an earlier one of the same task found better."""
        return self


R = TypeVar("R", bound=Record)


class Task(NamedTuple):
    """`function` takes its seconds, an earlier run's record, and a function to tell of `Progress` and new records."""

    key: list[Any]  # all that its record depends on, beside the session's `code`
    function: Callable[[float | None, Any, Tell], Any]
    weight: float = 1.0  # its claim on the time
    title: str = ""


class Session:
    """With `isolate`, fits run in a child process, so that one which hangs can be ended."""

    def __init__(self, effort: Effort, isolate: bool = False) -> None:
        self.effort, self.workers = effort, Workers(effort.workers, isolate)
        self.journal: Journal | None = None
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
        started, calls = time.monotonic(), iter([Call(lambda tell: function(*args), answers.append, _died)])
        self.workers.run(partial(next, calls, None), self._last_moment)
        if not answers:
            raise OutOfTime(f"a fit did not end within the {self.effort.seconds:g} seconds; raise --seconds")
        self._longest_fit = max(self._longest_fit, min(time.monotonic() - started, _GRACE * (self.effort.seconds or 0)))
        return answers[0]

    def run(self, tasks: list[Task], kind: type[R], share: float = 1.0) -> list[R]:
        """A record for each task, within this share of the time that is left. Finished ones are stored and reused."""
        keys = [digest(self.code, task.key) for task in tasks]
        found = [(self.journal and self.journal.get(key, kind)) or kind() for key in keys]
        pending = [i for i, record in enumerate(found) if record.cut_short]
        self.reused += len(tasks) - len(pending)
        end, line = time.monotonic() + share * self.seconds_left, StatusLine()

        def hear(i: int, report: R | Progress) -> None:
            if isinstance(report, Progress):
                place = f"search {pending.index(i) + 1} of {len(pending)}, " if len(pending) > 1 else ""
                line.show(f"{place}{tasks[i].title}: {progress_line(report)}")
                return
            found[i] = report.after(found[i])
            if self.journal:
                self.journal.put(keys[i], found[i])
            self.interrupted |= report.cut_short == INTERRUPTED

        def failed(i: int, error: BaseException) -> None:
            found[i] = structs.replace(found[i], cut_short=f"its worker failed ({error})")

        def calls() -> Iterator[Call]:
            for place, i in enumerate(pending):
                left = end - time.monotonic()
                if left <= 0 or self.interrupted:
                    return
                claims = sum(tasks[later].weight for later in pending[place:])
                seconds = None if math.isinf(left) else left * min(self.effort.workers * tasks[i].weight / claims, 1)
                function = partial(tasks[i].function, seconds, found[i])
                yield Call(function, partial(hear, i), partial(failed, i), partial(hear, i))

        try:
            with line:
                self.workers.run(partial(next, calls(), None), self._last_moment)
        except KeyboardInterrupt:
            self.interrupted = True
        return [structs.replace(r, cut_short=INTERRUPTED) if r.cut_short and self.interrupted else r for r in found]


def _died(error: BaseException) -> None:
    raise InputError(f"the clusterer fails on the clean data ({error})")
