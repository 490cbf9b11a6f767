"""Running matches on any Executor: in this process, on local workers, or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from ..game.board import Board
from ..players.registry import Registry
from ..support.errors import InputError, explained
from .match import Lacking, Match, Outcome, play_batch, warm_up

T = TypeVar("T")
_MOST_BATCH = 256
_TRIES = 3  # a worker may die through no fault of its match
_local = threading.local()
_children: set[Any] = set()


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


@contextmanager
def open_pool(workers: int, scheduler: Any, time_limit: float | None) -> Iterator[Pool]:
    """`scheduler` is a Dask scheduler's address, a Dask client, or None for this machine."""
    with ExitStack() as stack:
        if scheduler is not None:
            client = stack.enter_context(_connect(scheduler)) if isinstance(scheduler, str) else scheduler
            if not hasattr(client, "get_executor"):
                raise InputError("scheduler must be an address or a dask.distributed.Client")
            executor = client.get_executor(pure=False)
            stack.callback(executor.shutdown, wait=False)
            yield Pool(
                executor, lambda: 2 * max(sum(client.nthreads().values()), 1), time_limit is not None, time_limit
            )
        elif workers > 1 or time_limit is not None:
            threads = stack.enter_context(ThreadPoolExecutor(workers))
            stack.callback(_kill_children)
            stack.callback(threads.shutdown, wait=False, cancel_futures=True)
            yield Pool(threads, lambda: workers + 1, True, time_limit)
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


def _kill_children() -> None:
    while _children:
        _children.pop().shutdown(wait=False, kill_workers=True)


def _start_child(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides
    os.dup2(2, 1)  # a strategy's print must not reach the JSON

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _work(
    matches: list[Match], registry: Registry, boards: dict[str, Board], isolate: bool, time_limit: float | None
) -> list[Outcome | Lacking]:
    """What an executor's worker runs. When it isolates, each of its threads keeps one child process."""
    if not isolate:
        return play_batch(matches, registry, boards)
    from loky import ProcessPoolExecutor

    if getattr(_local, "child", None) not in _children:
        multiprocessing.current_process().daemon = False  # a Dask worker is one, and a daemon may have no children
        threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
        _local.child = ProcessPoolExecutor(1, initializer=_start_child, initargs=(os.getpid(),), env=threads)
        _local.warm = set()
        _children.add(_local.child)
    child, use = _local.child, matches[0].defender.spec["use"]
    try:
        if time_limit is not None and use not in _local.warm:
            child.submit(warm_up, matches[0].defender.spec, matches[0].adversary.spec, registry).result()
            _local.warm.add(use)
        return list(child.submit(play_batch, matches, registry, boards).result(time_limit))
    except Exception as error:
        _children.discard(child)
        child.shutdown(wait=False, kill_workers=True)
        if isinstance(error, TimeoutError):
            return [Outcome(failure=f"it ran past the time limit of {time_limit:g} s")]
        raise


def dispatch(
    pool: Pool, jobs: Iterator[tuple[T, Match]], registry: Registry, boards: dict[str, Board]
) -> Iterator[tuple[T, Outcome]]:
    """Yield each job's tag and outcome as it finishes. Only a few batches are in flight at once."""
    again: deque[tuple[list[tuple[T, Match]], bool, int]] = deque()  # a batch, whether with its board, its tries
    flying: dict[Future[Any], tuple[list[tuple[T, Match]], int]] = {}
    waiting: deque[tuple[T, Match]] = deque()
    size, slots, asked = 1, 1, 0.0
    while True:
        if time.monotonic() > asked + 5:
            slots, asked = pool.slots(), time.monotonic()
        while len(flying) < slots:
            batch, with_board, tries = again.popleft() if again else ([], False, 0)
            while (
                not with_board
                and not tries
                and len(batch) < size
                and (job := waiting.popleft() if waiting else next(jobs, None))
            ):
                batch.append(job)
            if not batch:
                break
            key = batch[0][1].board
            sent = {key: boards[key]} if with_board and isinstance(key, str) else {}
            future = pool.executor.submit(_work, [m for _, m in batch], registry, sent, pool.isolate, pool.time_limit)
            flying[future] = batch, tries
        if not flying:
            return
        for future in wait(flying, timeout=5, return_when=FIRST_COMPLETED).done:
            batch, tries = flying.pop(future)
            try:
                outcomes = future.result()
            except (Exception, CancelledError) as error:
                if len(batch) > 1 or tries + 1 < _TRIES:  # one at a time, to find the match at fault
                    again.extend(([job], False, tries + 1) for job in batch)
                else:
                    yield (
                        batch[0][0],
                        Outcome(failure=f"its worker died or could not run it ({type(error).__name__})"),
                    )
                continue
            played = [outcome for outcome in outcomes if isinstance(outcome, Outcome)]
            yield from ((tag, outcome) for (tag, _), outcome in zip(batch, played))
            if len(played) < len(outcomes):
                again.append(([batch[len(played)]], True, tries))
            waiting.extendleft(reversed(batch[len(outcomes) :]))
            if pool.time_limit is None:
                size = min(2 * len(played), _MOST_BATCH) or 1
