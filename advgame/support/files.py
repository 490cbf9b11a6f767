"""Reading and writing files, within the limits."""

import csv
import gzip
import hashlib
import io
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any

from . import limits
from .errors import InputError, quoted, unknown

_NUMBER = re.compile(r"-\d*[.,]?\d+([eE][+-]?\d+)?")
_inputs: ContextVar[list[Path] | None] = ContextVar("inputs", default=None)
# Called with a file's name and its finished draft, just before the draft takes that name. It may refuse.
before_replacing: ContextVar[Callable[[Path, Path], None] | None] = ContextVar("before_replacing", default=None)


@contextmanager
def guarding_inputs() -> Iterator[None]:
    """No file that is read inside is overwritten inside."""
    token = _inputs.set(list(_inputs.get() or ()))
    try:
        yield
    finally:
        _inputs.reset(token)


def is_input(path: Path) -> bool:
    return path.is_file() and any(other.exists() and path.samefile(other) for other in _inputs.get() or ())


def refuse_input(path: Path) -> None:
    if is_input(path):
        raise InputError(f"{path}: it is an input of this command, so it is never overwritten; write somewhere else")


def read_bytes(path: Path, limit: int, is_ours: bool = False) -> bytes:
    """A file's content, unpacked if its name ends in .gz. `-` is standard input. One that `is_ours` may be replaced."""
    if (inputs := _inputs.get()) is not None and not is_ours:
        inputs.append(path)
    try:
        if str(path) == "-":
            return _at_most(sys.stdin.buffer, limit, "standard input")
        limits.require(path.stat().st_size, limit, f"bytes in {path}", "use a smaller file")
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            if isinstance(stream, gzip.GzipFile) and path.is_file():  # measure it without holding it
                if stream.seek(limit + 1) > limit:
                    raise _too_large(str(path), limit)
                stream.rewind()
            return _at_most(stream, limit, str(path))
    except FileNotFoundError:
        raise missing(path) from None
    except (OSError, EOFError, zlib.error, ValueError) as error:
        if isinstance(error, InputError):
            raise
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot read it ({reason}); check the file") from None


def _at_most(stream: IO[bytes] | gzip.GzipFile, limit: int, name: str) -> bytes:
    content = io.BytesIO()
    while chunk := stream.read(2**20):
        if content.tell() + len(chunk) > limit:
            raise _too_large(name, limit)
        content.write(chunk)
    return content.getvalue()


def _too_large(name: str, limit: int) -> InputError:
    return InputError(f"{name}: it is past the limit of {limit:,} bytes; use a smaller file")


def missing(path: Path, others: Iterable[str] = ()) -> InputError:
    """The error for a path that does not exist, with the nearest one that does."""
    while not os.path.isdir(path.parent) and path.parent != path:
        path = path.parent
    beside = [str(other) for other in sorted(path.parent.glob("*"))]
    if not beside and not others:
        return InputError(f"unknown file {quoted(str(path))}; check the path")
    error = unknown("file", path.name, [*(Path(other).name for other in beside), *others])
    return InputError(f"{path}: {error}")


def decode(content: bytes) -> str:
    from charset_normalizer import from_bytes

    # However odd the text looks, valid UTF-8 is UTF-8.
    readings = from_bytes(
        content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1e9, preemptive_behaviour=False
    )
    best = min(readings, key=lambda reading: "utf_8" not in reading.could_be_from_charset, default=None)
    if best is None:
        raise InputError("it is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
    return str(best)


def read_text(path: Path) -> str:
    content = read_bytes(path, limits.SCENARIO_BYTES)
    try:
        return decode(content)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


@contextmanager
def writing(path: Path) -> Iterator[IO[bytes]]:
    """Write a file whole or not at all."""
    refuse_input(path)
    if path.is_dir():
        raise InputError(f"{path}: it is a folder; give a file's name")
    if path.exists() and not path.is_file():  # a pipe or a device
        with path.open("wb") as stream:
            yield stream
        return
    draft = path.with_name(f".{path.name}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as stream:
                yield stream
            with draft.open("r+b") as stream:  # or a crash of the machine could leave it empty under its name
                os.fsync(stream.fileno())
            if check := before_replacing.get():
                check(path, draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise unwritable(path, error) from None


def unwritable(path: Path, error: OSError) -> InputError:
    return InputError(f"{path}: cannot write it ({error.strerror}); make room or mend the path, and run again")


def write_bytes(path: Path, content: bytes) -> None:
    with writing(path) as stream:
        stream.write(content)


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with writing(path) as stream, io.TextIOWrapper(stream, "utf-8", newline="") as text:
        writer = csv.writer(text)
        writer.writerow(map(_inert, header))
        writer.writerows(map(_inert, row) for row in rows)


def write_frame(path: Path, frame: Any) -> None:
    """A data frame's columns, with nothing for a gap."""
    cells = frame.astype(object).where(frame.notna(), "")
    write_csv(path, [str(name) for name in frame.columns], cells.itertuples(index=False, name=None))


def _inert(cell: Any) -> Any:
    """Keep a spreadsheet from running text as a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip()[:1] in ("=", "+", "-", "@")
    return f"'{cell}" if is_formula and not _NUMBER.fullmatch(cell) else cell


def file_hash(file: str | Path) -> str:
    """Empty for standard input, and for a file that is gone."""
    if not Path(file).is_file():
        return ""
    with Path(file).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
