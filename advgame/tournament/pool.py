"""Running matches on any Executor: in this process, on local workers, or on a Dask cluster."""

import threading
import time
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

from ..game.board import Board
from ..jobs.child import Child, tell
from ..players.registry import Registry
from ..support.errors import InputError, explained
from .match import Match, News, play_batch, warm_up
from .outcome import Lacking, Outcome, stopped

T = TypeVar("T")
_MOST_BATCH = 256  # matches; exact ones take half a millisecond, and sending one takes as long
_TRIES = 3  # a worker may die through no fault of its match
_LOOK_AGAIN = 2.0  # seconds, after which a cluster is asked again how many workers it has
# By run, and then by thread. They are kept here since a Dask worker holds nothing between tasks.
_children: dict[str, dict[int, tuple[Child, set[str]]]] = {}


class NoWorkers(UserWarning):
    """A Dask cluster has no worker yet."""


class _Inline(Executor):
    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future: Future[T] = Future()
        future.set_result(fn(*args, **kwargs))
        return future


@dataclass(frozen=True)
class Pool:
    executor: Executor
    slots: Callable[[], int]
    isolate: bool  # play each batch in a child process, which can be killed alone
    time_limit: float | None
    remote: bool = False
    run: str = field(default_factory=lambda: uuid.uuid4().hex)  # whose child processes these are


@contextmanager
def open_pool(workers: int, scheduler: Any, time_limit: float | None) -> Iterator[Pool]:
    """`scheduler` is a Dask scheduler's address, a Dask client, or None for this machine."""
    with ExitStack() as stack:
        if scheduler is not None:
            client = stack.enter_context(_connect(scheduler)) if isinstance(scheduler, str) else scheduler
            if not hasattr(client, "get_executor"):
                raise InputError("scheduler must be an address or a dask.distributed.Client")
            executor = client.get_executor(pure=False)
            pool = Pool(executor, partial(_slots, client, []), time_limit is not None, time_limit, remote=True)
            stack.callback(_leave, client, pool)
            yield pool
        elif workers > 1 or time_limit is not None:
            threads = stack.enter_context(ThreadPoolExecutor(workers))
            pool = Pool(threads, lambda: workers, True, time_limit)
            stack.callback(_kill_children, pool.run)
            stack.callback(threads.shutdown, wait=False, cancel_futures=True)
            yield pool
        else:
            yield Pool(_Inline(), lambda: 1, False, None)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('a scheduler needs Dask; in the checkout, run: pip install ".[dask]"') from None
    try:
        return Client(address, timeout="10s", set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address!r} ({explained(error)}); check the address") from None


def _slots(client: Any, warned: list[bool]) -> int:
    threads = sum(client.nthreads().values())
    if not threads and not warned:
        warned.append(True)
        waiting = "the Dask scheduler has no workers, so the run waits for one; start one with `dask worker ADDRESS`"
        warnings.warn(waiting, NoWorkers, stacklevel=1)
    return 2 * max(threads, 1)


def _leave(client: Any, pool: Pool) -> None:
    with suppress(Exception):  # the scheduler may be gone, which has been said already
        pool.executor.shutdown(wait=False)
        if pool.isolate:
            client.run(_kill_children, pool.run)


@contextmanager
def _reaching(pool: Pool) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Dask has many errors for a broken connection
        if not pool.remote:
            raise
        raise InputError(
            f"the Dask scheduler was lost ({explained(error)}); with --out, the same command resumes once it is back"
        ) from None


def _kill_children(run: str) -> None:
    for child, _ in list(_children.pop(run, {}).values()):
        child.close()


def _work(
    matches: list[Match],
    registry: Registry,
    boards: dict[str, Board],
    run: str | None,
    time_limit: float | None,
    listen: Callable[[News], None] | None,
) -> list[Outcome | Lacking]:
    """What an executor's worker runs. For an isolated `run`, each of its threads keeps one child process."""
    if run is None:
        return play_batch(matches, registry, boards, listen)
    own, thread = _children.setdefault(run, {}), threading.get_ident()
    if thread not in own:
        own[thread] = Child(), set()
    (child, warm), use, latest = own[thread], matches[0].defender.spec["use"], [Outcome()]

    def hear(news: News) -> None:
        latest[0] = news.outcome or latest[0]
        if listen:
            listen(news)

    child.listen = hear
    try:
        if time_limit is not None and use not in warm:
            child.submit(warm_up, matches[0].defender.spec, matches[0].adversary.spec, registry).result()
            warm.add(use)
        return list(child.submit(play_batch, matches, registry, boards, tell).result(time_limit))
    except Exception as error:
        del own[thread]
        child.close()
        if not isinstance(error, TimeoutError):
            raise
        outcome = stopped(latest[0], f"it ran past the time limit of {time_limit:g} s")
        outcome.failure = outcome.cut_short
        return [outcome]


class _Batch(NamedTuple, Generic[T]):
    jobs: list[tuple[T, Match]]
    with_board: bool = False
    tries: int = 0


def dispatch(
    pool: Pool,
    jobs: Iterator[tuple[T, Match]],
    registry: Registry,
    boards: dict[str, Board],
    listen: Callable[[T, News], None],
) -> Iterator[tuple[T, Outcome]]:
    """Yield each job's tag and outcome as it finishes. Only a few batches are in flight at once."""
    again: deque[_Batch[T]] = deque()
    flying: dict[Future[Any], _Batch[T]] = {}
    waiting: deque[tuple[T, Match]] = deque()
    size, slots, asked = 1, 1, -_LOOK_AGAIN

    def next_batch() -> _Batch[T]:
        batch: _Batch[T] = _Batch([])
        while len(batch.jobs) < size and (job := waiting.popleft() if waiting else next(jobs, None)):
            batch.jobs.append(job)
        return batch

    def start(batch: _Batch[T]) -> Future[Any]:
        matches = [match for _, match in batch.jobs]
        key = matches[0].board
        sent = {key: boards[key]} if batch.with_board and isinstance(key, str) else {}
        relay = None if pool.remote else lambda news: listen(batch.jobs[news.position][0], news)
        with _reaching(pool):
            return pool.executor.submit(
                _work, matches, registry, sent, pool.run if pool.isolate else None, pool.time_limit, relay
            )

    while True:
        if time.monotonic() > asked + _LOOK_AGAIN:
            with _reaching(pool):
                slots, asked = pool.slots(), time.monotonic()
        while len(flying) < slots and (batch := again.popleft() if again else next_batch()).jobs:
            flying[start(batch)] = batch
        if not flying:
            return
        for future in wait(flying, timeout=_LOOK_AGAIN, return_when=FIRST_COMPLETED).done:
            batch = flying.pop(future)
            try:
                outcomes = future.result()
            except (Exception, CancelledError) as error:
                with _reaching(pool):
                    pool.slots()  # a lost scheduler is no fault of the match
                if len(batch.jobs) > 1 or batch.tries + 1 < _TRIES:  # one at a time, to find the match at fault
                    again.extend(_Batch([job], False, batch.tries + 1) for job in batch.jobs)
                else:
                    yield batch.jobs[0][0], Outcome(failure=f"its worker died or could not run it ({explained(error)})")
                continue
            played = [outcome for outcome in outcomes if isinstance(outcome, Outcome)]
            yield from ((tag, outcome) for (tag, _), outcome in zip(batch.jobs, played))
            if len(played) < len(outcomes):
                again.append(_Batch([batch.jobs[len(played)]], True, batch.tries))
            waiting.extendleft(reversed(batch.jobs[len(outcomes) :]))
            if pool.time_limit is None:
                size = min(2 * len(played), _MOST_BATCH) or 1
