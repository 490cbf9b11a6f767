"""What the benchmarks share. Import it first: it holds the numerical libraries to one thread."""

import os
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterable
from typing import Any

for _name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[_name] = "1"

TINY = "--tiny" in sys.argv  # a few seconds in all, to show that a script runs; the figures mean nothing
ADVGAME = [sys.executable, "-m", "advgame"]
# A child inherits its parent's peak memory, so a small process in between starts the command and measures it.
_WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).returncode
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024, status)
"""


def sized(full: Any, tiny: Any) -> Any:
    return tiny if TINY else full


def on_two_cores(work: Callable[..., Any], cases: Iterable[tuple]) -> list[Any]:
    """`work(*case)` for each case. It is for counts: times would disturb each other."""
    from joblib import Parallel, delayed

    return Parallel(n_jobs=sized(2, 1))(delayed(work)(*case) for case in cases)


def seconds(work: Callable[[], Any], patience: float = 1.5) -> float:
    """The least time of as many runs as fit in `patience` seconds, and of at least one."""
    times: list[float] = []
    while not times or sum(times) < sized(patience, 0):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def side_by_side(*works: Callable[[], Any], turns: int = 5) -> list[float]:
    """Each one's least time. They take turns, so that a shared machine's slow spells fall on all alike."""
    return [min(times) for times in zip(*([seconds(work, 0.25) for work in works] for _ in range(sized(turns, 1))))]


def peak_bytes(work: Any) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def process(command: Iterable[Any], status: int = 0, **options: Any) -> tuple[float, float]:
    """A command's seconds, and its peak memory in MiB (on Linux)."""
    command = [str(part) for part in command]
    taken, peak, found = subprocess.check_output([sys.executable, "-c", _WATCHER, *command], **options).split()
    if int(found) != status:
        raise RuntimeError(f"{command} gave status {found.decode()}, not {status}")
    return float(taken), float(peak)


def head(*names: str) -> None:
    print()
    row(*names)
    row(*["---"] * len(names))


def row(*cells: Any) -> None:
    """One line of a Markdown table."""
    print("|", " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def main(*parts: Callable[[], None]) -> None:
    """Run the parts that the command line names, or else all."""
    known = {part.__name__: part for part in parts}
    chosen = [word for word in sys.argv[1:] if word != "--tiny"]
    if set(chosen) - set(known):
        sys.exit(f"choose from: {', '.join(known)}")
    for name in chosen or known:
        known[name]()
