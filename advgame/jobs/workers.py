"""Whole calls, run in this process or shared among child processes that can be ended at a deadline."""

import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, Self

from ..support.errors import InputError, StrategyError
from .child import Child, ChildFailed, tell
from .memory import memory_capped

_WAKE = 0.2  # seconds; Windows does not interrupt a longer wait for Ctrl-C


class Call(NamedTuple):
    """`function` takes a function to report its progress to. Each report, and at last its answer, goes to `hear`."""

    function: Callable[[Callable[[Any], None]], Any]
    hear: Callable[[Any], None]
    died: Callable[[str], None]


class Workers:
    """With `isolate`, even a single worker is a child process."""

    def __init__(self, number: int, isolate: bool) -> None:
        self.number, self.inline = number, number == 1 and not isolate
        self._idle: list[Child] = []
        self._busy: dict[Child, Call] = {}

    def start_early(self, module: str) -> None:
        """Let a first child import this module while the caller does something else."""
        if not self.inline:
            self._idle.append(Child())
            self._idle[0].submit(_load, module)

    def run(self, calls: Iterator[Call], deadline: float = math.inf) -> None:
        """Each call is asked for only when a worker is free. A child that is still busy at the deadline is killed."""
        if self.inline:
            for call in calls:
                with memory_capped():
                    call.hear(call.function(call.hear))
            return
        events: SimpleQueue[tuple[Child, Any]] = SimpleQueue()
        try:
            while self._fill(calls, events) and time.monotonic() < deadline:
                try:
                    self._handle(*events.get(timeout=_WAKE))
                except Empty:
                    continue
        finally:
            while self._busy:
                self._busy.popitem()[0].close()

    def _fill(self, calls: Iterator[Call], events: SimpleQueue[Any]) -> bool:
        """Whether any worker is busy, once each free one has been given a call."""
        while len(self._busy) < self.number and (call := next(calls, None)):
            child = self._idle.pop() if self._idle else Child()
            child.listen = partial(_post, events, child)
            self._busy[child] = call
            child.submit(_in_child, call.function, self.number).add_done_callback(child.listen)
        return bool(self._busy)

    def _handle(self, child: Child, event: Any) -> None:
        if not isinstance(event, Future):
            self._busy[child].hear(event)
            return
        call = self._busy.pop(child)
        try:
            answer = event.result()
        except Exception as error:  # the process died, or the call could not be sent
            child.close()
            call.died(str(error) if isinstance(error, ChildFailed) else repr(error))
            return
        self._idle.append(child)
        if isinstance(answer, Exception):
            raise answer
        call.hear(answer)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        while self._idle:
            self._idle.pop().close()


def _post(events: SimpleQueue[Any], child: Child, event: Any) -> None:
    events.put((child, event))


def _load(module: str) -> None:
    __import__(module)


def _in_child(function: Callable[[Callable[[Any], None]], Any], sharers: int) -> Any:
    try:
        with memory_capped(sharers):
            return function(tell)
    except (InputError, StrategyError) as error:  # these are for the user, so the parent raises them
        return error
