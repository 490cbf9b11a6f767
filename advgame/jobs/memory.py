"""Turning a fit that would exhaust the machine's memory into a MemoryError, which a search can survive."""

import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_SHARE = 0.8  # of the free memory; the rest keeps the system's own killer away


@contextmanager
def memory_capped(sharers: int = 1) -> Iterator[None]:
    """On Linux, this process may grow by its share of what is free. The limit is the whole process's."""
    if sys.platform != "linux" or threading.current_thread() is not threading.main_thread():
        yield
        return
    import resource

    before = resource.getrlimit(resource.RLIMIT_DATA)
    with suppress(OSError, ValueError):
        cap = _kilobytes("/proc/self/status", "VmData") + int(_SHARE * _free() / sharers)
        if before[0] == resource.RLIM_INFINITY or cap < before[0]:
            resource.setrlimit(resource.RLIMIT_DATA, (cap, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)


def _kilobytes(path: str, name: str) -> int:
    """The named figure, in bytes."""
    (figure,) = re.findall(rf"{name}:\s*(\d+) kB", Path(path).read_text())
    return 1024 * int(figure)


def _free() -> int:
    free = _kilobytes("/proc/meminfo", "MemAvailable")
    with suppress(OSError, ValueError):  # a container may have a lower limit of its own
        free = min(free, int(Path("/sys/fs/cgroup/memory.max").read_text()) - _kilobytes("/proc/self/status", "VmRSS"))
    return free
