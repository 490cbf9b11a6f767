"""Turning a fit that would exhaust the machine's memory into a MemoryError, which a search can survive."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

_SHARE = 0.8  # of the free memory; the rest keeps the system's own killer away
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")  # psutil reports the host's memory, and not this


@contextmanager
def memory_capped(sharers: int = 1) -> Iterator[None]:
    """On Linux, this process may grow by its share of what is free. The limit is the whole process's."""
    if sys.platform != "linux" or threading.current_thread() is not threading.main_thread():
        yield
        return
    process = psutil.Process()
    before, used = process.rlimit(psutil.RLIMIT_DATA), process.memory_info()
    cap = used.data + int(_SHARE * _free(used.rss) / sharers)
    if before[0] == psutil.RLIM_INFINITY or cap < before[0]:
        process.rlimit(psutil.RLIMIT_DATA, (cap, before[1]))
    try:
        yield
    finally:
        process.rlimit(psutil.RLIMIT_DATA, before)


def _free(resident: int) -> int:
    free = psutil.virtual_memory().available
    limit = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.exists() else "max"
    return free if limit == "max" else min(free, int(limit) - resident)
