"""The folder behind --out: a journal of finished matches, which one run at a time may extend."""

import base64
import io
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, TypeVar

import msgspec
import numpy as np
from filelock import FileLock, Timeout

from ..support.documents import FORMAT, load_json
from ..support.errors import InputError
from ..support.files import unwritable, write_bytes
from .ownership import OUTPUTS, Ownership

T = TypeVar("T")


class _Run(msgspec.Struct):
    format: int
    kind: str
    identity: str


class Store:
    """Each line of the journal is a key, a space and an outcome. Only the offsets are held."""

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

    def get(self, key: str, kind: type[T]) -> T | None:
        """The last record that was stored under this key."""
        if key not in self._offsets:
            return None
        self._journal.seek(self._offsets.pop(key))
        with open(self._journal.fileno(), "rb", closefd=False) as lines:
            try:
                return msgspec.json.decode(lines.readline().partition(b" ")[2], type=kind, dec_hook=_array)
            except (msgspec.DecodeError, ValueError):
                return None  # damaged, so play it again

    def put(self, key: str, record: msgspec.Struct) -> None:
        line = memoryview(key.encode() + b" " + msgspec.json.encode(record, enc_hook=_npy) + b"\n")
        try:
            while line:
                line = line[os.write(self._journal.fileno(), line) :]
        except OSError as error:
            raise unwritable(self.folder / "matches.log", error) from None


@contextmanager
def open_store(folder: Path, identity: str, overwrite: bool, job: str = "run") -> Iterator[Store]:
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
            ownership = Ownership(folder, overwrite)
            stack.enter_context(ownership.enforced())
            _claim(ownership, identity, job)
            store = Store(folder, stack.enter_context((folder / "matches.log").open("a+b", buffering=0)))
        except OSError as error:
            raise unwritable(folder, error) from None
        yield store


def _claim(ownership: Ownership, identity: str, job: str) -> None:
    folder, mark, journal = ownership.folder, ownership.folder / "run.json", ownership.folder / "matches.log"
    try:
        earlier = load_json(mark, _Run, "run").identity
        ownership.adopt_unlisted()
    except InputError:
        earlier = None
    if earlier != identity and (earlier or ownership.owns(mark)) and _holds_results(folder) and not ownership.overwrite:
        whose = (
            "the results of another scenario, data file or setting" if earlier else "results whose run.json is damaged"
        )
        raise InputError(f"{folder}: it holds {whose}; choose another --out, or replace with --overwrite")
    ownership.require_free(folder / name for name in OUTPUTS[job])
    if earlier != identity:
        # A match is stored under all that it depends on, so another scenario can reuse it.
        is_reusable = job == "run" and not (folder / "audit.json").exists() and not (folder / "harden.json").exists()
        ownership.remove_own(sparing=[journal] if is_reusable else [])
        write_bytes(mark, msgspec.json.encode(_Run(FORMAT, "run", identity)))
    if not (journal.exists() and ownership.owns(journal)):
        write_bytes(journal, b"")


def _holds_results(folder: Path) -> bool:
    journal = folder / "matches.log"
    has_results = any((folder / name).exists() for name in ("report.html", "results.json", "audit.json", "margins.csv"))
    return has_results or (journal.exists() and journal.stat().st_size > 0)


def _npy(array: Any) -> bytes:
    stream = io.BytesIO()
    np.save(stream, array, allow_pickle=False)
    return stream.getvalue()


def _array(kind: type, text: Any) -> Any:
    return np.load(io.BytesIO(base64.b64decode(text)), allow_pickle=False)
