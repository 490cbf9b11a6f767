"""The folder behind --out: a journal of finished matches, which one run at a time may extend."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

import msgspec
from filelock import FileLock, Timeout

from ..support.documents import FORMAT, load_json
from ..support.errors import InputError
from ..support.files import unwritable, write_bytes
from .outcome import Outcome
from .result import TABLES

_OUTPUTS = (
    "results.json",
    "report.html",
    "summary.tex",
    "audit.json",
    "margins.csv",
    "margins.json",
    *(f"{name}.csv" for name in TABLES),
)


class _Run(msgspec.Struct):
    format: int
    kind: str
    identity: str


class Store:
    """Each line of the journal is a match's identity, a space and its outcome. Only the offsets are held."""

    def __init__(self, folder: Path, journal: IO[bytes]) -> None:
        self.folder, self._journal = folder, journal
        self._offsets: dict[str, int] = {}
        self._end = 0
        journal.seek(0)
        with open(journal.fileno(), "rb", closefd=False) as lines:
            for line in lines:
                if not line.endswith(b"\n"):  # torn by a kill or a full disk
                    break
                self._offsets[line.partition(b" ")[0].decode(errors="replace")] = self._end
                self._end += len(line)
        journal.truncate(self._end)

    def get(self, key: str) -> Outcome | None:
        if key not in self._offsets:
            return None
        self._journal.seek(self._offsets.pop(key))
        with open(self._journal.fileno(), "rb", closefd=False) as lines:
            try:
                return msgspec.json.decode(lines.readline().partition(b" ")[2], type=Outcome)
            except (msgspec.DecodeError, UnicodeError):
                return None  # damaged, so play it again

    def put(self, key: str, outcome: Outcome) -> None:
        line = memoryview(key.encode() + b" " + msgspec.json.encode(outcome) + b"\n")
        try:
            while line:
                line = line[os.write(self._journal.fileno(), line) :]
        except OSError as error:
            raise unwritable(self.folder / "matches.log", error) from None


@contextmanager
def open_store(folder: Path, identity: str, overwrite: bool) -> Iterator[Store]:
    """Lock the folder, and make sure that what it holds is this run's or may be replaced."""
    lock = FileLock(folder / ".lock")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(f"{folder}: another run is writing here; wait for it, or choose another --out") from None
    except OSError as error:
        raise unwritable(folder, error) from None
    with ExitStack() as stack:
        stack.callback(lock.release)
        try:
            _claim(folder, identity, overwrite)
            store = Store(folder, stack.enter_context((folder / "matches.log").open("a+b", buffering=0)))
        except OSError as error:
            raise unwritable(folder, error) from None
        yield store


def _claim(folder: Path, identity: str, overwrite: bool) -> None:
    mark, whose = folder / "run.json", "the results of another scenario, data file or setting"
    present = [name for name in (*_OUTPUTS, "matches.log") if (folder / name).exists()]
    try:
        if load_json(mark, _Run, "run").identity == identity:
            return
    except InputError:
        whose = "results whose run.json is damaged" if mark.exists() else f"a {''.join(present[:1])} of its own"
    if present and not overwrite:
        raise InputError(f"{folder}: it holds {whose}; choose another --out, or replace with --overwrite")
    for name in _OUTPUTS:
        (folder / name).unlink(missing_ok=True)
    write_bytes(mark, msgspec.json.encode(_Run(FORMAT, "run", identity)))
