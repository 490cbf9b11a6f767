"""Where a job's calls run: in this process, in child processes that can be killed, or on a Dask cluster."""

import math
import time
import uuid
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, Self

from ..support.errors import InputError, StrategyError
from .child import Child, tell
from .dask import DaskCluster
from .memory import memory_capped

Tell = Callable[[Any], None]
_WAKE = 0.2  # seconds; Windows does not interrupt a longer wait for Ctrl-C
_COUNT_AGAIN = 2.0  # seconds, after which a cluster is asked again how many workers it has


class Call(NamedTuple):
    """`function` takes a function to report to. The three callbacks run in the thread that called `run`."""

    function: Callable[[Tell], Any]
    done: Callable[[Any], None]  # takes the answer
    failed: Callable[[BaseException], None]  # takes a TimeoutError, or what went wrong with its worker
    hear: Tell = lambda report: None
    seconds: float | None = None  # after which its process is killed
    warm_up: Callable[[], None] | None = None  # runs first in the same process, outside those seconds


class _Ended(NamedTuple):
    answer: Any
    unheard: list[Any]  # from a cluster, which cannot report as it works: the last report of each type
    timed_out: bool = False


class _Children:
    """One run's child processes on one machine."""

    def __init__(self) -> None:
        self.all: list[Child] = []
        self.idle: list[Child] = []

    def take(self) -> Child:
        try:
            return self.idle.pop()
        except IndexError:
            self.all.append(child := Child())
            return child


_children: dict[str, _Children] = {}  # by run; a Dask worker holds nothing else between tasks


class Workers:
    """With `isolate`, every call runs in a child process, so that one which hangs can be ended."""

    def __init__(self, number: int = 1, isolate: bool = False, scheduler: Any = None) -> None:
        self.number, self._run, self._stack = number, uuid.uuid4().hex, ExitStack()
        self._cluster = None if scheduler is None else DaskCluster(scheduler, self._stack)
        self._in_children = isolate or (number > 1 and self._cluster is None)
        self._threads = ThreadPoolExecutor(number)

    def start_early(self, module: str) -> None:
        """Let a first child import this module while the caller does something else."""
        if self._in_children:
            children = _children.setdefault(self._run, _Children())
            children.idle.append(child := children.take())
            child.submit(_load, module)

    def run(self, next_call: Callable[[], Call | None], deadline: float = math.inf) -> None:
        """`next_call` is asked whenever a worker is free. A child that is still busy at the deadline is killed."""
        if not (self._in_children or self._cluster):
            while call := next_call():
                with memory_capped():
                    answer = call.function(call.hear)
                call.done(answer)
            return
        events: SimpleQueue[Callable[[], None]] = SimpleQueue()
        flying: set[Future[_Ended]] = set()
        slots, counted = self.number, -math.inf
        try:
            while time.monotonic() < deadline:
                if self._cluster and time.monotonic() > counted + _COUNT_AGAIN:
                    slots, counted = self._cluster.slots(), time.monotonic()
                while len(flying) < slots and (call := next_call()):
                    self._start(call, events, flying)
                if not flying:
                    return
                try:
                    event = events.get(timeout=_WAKE)
                except Empty:
                    continue
                event()
        finally:
            if flying:
                _kill_children(self._run)

    def _start(self, call: Call, events: SimpleQueue[Any], flying: set[Future[_Ended]]) -> None:
        work = call.function, call.seconds, call.warm_up, self._run if self._in_children else None
        if self._cluster:
            with self._cluster.reaching():
                future = self._cluster.executor.submit(_work, *work, 1, None)
        else:
            _children.setdefault(self._run, _Children())
            future = self._threads.submit(_work, *work, self.number, lambda said: events.put(partial(call.hear, said)))
        flying.add(future)
        future.add_done_callback(lambda _: events.put(partial(self._finish, call, future, flying)))

    def _finish(self, call: Call, future: Future[_Ended], flying: set[Future[_Ended]]) -> None:
        flying.remove(future)
        try:
            ended = future.result()
        except (Exception, CancelledError) as error:  # the process died, or the call could not be sent
            if self._cluster:
                self._cluster.slots()  # it raises if the scheduler is lost, which is no fault of the call
            call.failed(error)
            return
        for report in ended.unheard:
            call.hear(report)
        if isinstance(ended.answer, Exception):
            raise ended.answer
        if ended.timed_out:
            call.failed(TimeoutError())
        else:
            call.done(ended.answer)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self._stack:
            self._threads.shutdown(wait=False, cancel_futures=True)
            _kill_children(self._run)
            if self._cluster and not self._cluster.is_lost:
                with self._cluster.reaching():
                    self._cluster.executor.shutdown(wait=False)
                    self._cluster.client.run(_kill_children, self._run)


def _kill_children(run: str) -> None:
    for child in _children.pop(run, _Children()).all:
        child.close()


def _load(module: str) -> None:
    import_module(module)


def _work(
    function: Callable[[Tell], Any],
    seconds: float | None,
    warm_up: Callable[[], None] | None,
    run: str | None,
    sharers: int,
    listen: Tell | None,
) -> _Ended:
    """What one of an executor's threads does: the call itself or, for a `run`, handing it to a child process."""
    if run is None:
        return _Ended(function(lambda report: None), [])
    children, last = _children.setdefault(run, _Children()), dict[type, Any]()
    child = children.take()
    child.listen = listen or (lambda report: last.update({type(report): report}))
    try:
        if warm_up:
            child.submit(warm_up).result()
        answer = child.submit(_in_child, function, sharers).result(seconds)
    except Exception as error:
        child.close()
        if not isinstance(error, TimeoutError):
            raise
        return _Ended(None, list(last.values()), timed_out=True)
    children.idle.append(child)
    return _Ended(answer, [])


def _in_child(function: Callable[[Tell], Any], sharers: int) -> Any:
    try:
        with memory_capped(sharers):
            return function(tell)
    except (InputError, StrategyError) as error:  # these are for the user, so the parent raises them
        return error
