"""The folder behind --out, which one run at a time may write."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from ..support.documents import FORMAT, load_json
from ..support.errors import InputError
from ..support.files import unwritable, write_bytes
from .journal import Journal
from .ownership import Ownership

_MARK, _JOURNAL, _PAGE = "run.json", "matches.log", "report.html"


class _Mark(msgspec.Struct):
    format: int
    kind: str
    identity: str
    job: str = ""
    code: str = ""


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / ".lock")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(f"{folder}: another run is writing here; wait for it, or choose another --out") from None
    except OSError as error:
        raise unwritable(folder, error) from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def open_folder(
    folder: Path,
    job: str,
    identity: str,
    overwrite: bool,
    files: Iterable[str],
    keeps_journal: bool = False,
    code: str = "",
) -> Iterator[Journal]:
    """Lock the folder, and make sure that what it holds is this run's or may be replaced.

    The job's `files` are checked before any work, and every file is checked again as it is written. A job
    `keeps_journal` if each record's key holds all that it depends on, so that another run of the job can reuse it.
    The same run with other `code` starts afresh.
    """
    with locked(folder), ExitStack() as stack:
        try:
            ownership = Ownership(folder, overwrite)
            stack.enter_context(ownership.enforced())
            _claim(ownership, _Mark(FORMAT, "run", identity, job, code), files, keeps_journal)
            journal = Journal(stack.enter_context((folder / _JOURNAL).open("a+b", buffering=0)))
        except OSError as error:
            raise unwritable(folder, error) from None
        yield journal


def _claim(ownership: Ownership, own: _Mark, files: Iterable[str], keeps_journal: bool) -> None:
    folder, journal = ownership.folder, ownership.folder / _JOURNAL
    if ownership.is_permanent:
        raise InputError(f"{folder}: it holds a record that no other command replaces; choose another --out")
    try:
        earlier = load_json(folder / _MARK, _Mark, "run", is_ours=True)
        ownership.adopt_unlisted()
    except InputError:
        earlier = None
    is_another = earlier is None or earlier.identity != own.identity
    holds_results = ownership.holds_any(but=(_MARK, _JOURNAL)) or (ownership.owns(journal) and _has_lines(journal))
    if is_another and holds_results and not ownership.overwrite:
        whose = (
            "the results of another scenario, data file or setting" if earlier else "results with a damaged run.json"
        )
        raise InputError(f"{folder}: it holds {whose}; choose another --out, or replace with --overwrite")
    ownership.require_free(folder / name for name in (_MARK, _JOURNAL, _PAGE, *files))
    if earlier != own:
        is_reusable = keeps_journal and (earlier is None or earlier.job == own.job)
        ownership.remove_own(sparing=[journal] if is_reusable else [])
        write_bytes(folder / _MARK, msgspec.json.encode(own))
    if not (journal.exists() and ownership.owns(journal)):
        write_bytes(journal, b"")


def _has_lines(journal: Path) -> bool:
    return journal.exists() and journal.stat().st_size > 0
