"""Which files in an --out folder are our own earlier output. No other is replaced, unless the user says so."""

import hashlib
import json
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..formats.folders import unlisted_files
from ..support.errors import InputError
from ..support.files import before_replacing, is_input, refuse_input

_LIST = ".written"  # a line for each file that was written: its name and its hash
_PERMANENT = ".permanent"  # marks a folder that is a user's only record, which --overwrite never clears


class Ownership:
    def __init__(self, folder: Path, overwrite: bool) -> None:
        self.folder, self.overwrite = folder, overwrite
        self._hashes: dict[str, str] = {}
        with suppress(FileNotFoundError):
            for line in (folder / _LIST).read_bytes().splitlines():
                with suppress(ValueError, TypeError):  # a line that a kill tore
                    name, content = json.loads(line)
                    self._hashes[str(name)] = content

    @property
    def is_permanent(self) -> bool:
        return (self.folder / _PERMANENT).exists()

    def make_permanent(self) -> None:
        (self.folder / _PERMANENT).touch()

    def adopt_unlisted(self) -> None:
        """For a folder that is known to be ours."""
        for path in () if self._hashes else unlisted_files(self.folder):
            self.record(path, path)

    def holds_any(self, but: Container[str]) -> bool:
        return any(name not in but and (self.folder / name).exists() for name in self._hashes)

    def owns(self, path: Path) -> bool:
        """A table that was edited since is the user's."""
        known = self._hashes.get(self._name(path))
        return known is not None and known == _hash(path, path)

    def require_free(self, paths: Iterable[Path]) -> None:
        for path in paths:
            refuse_input(path)
            if path.is_file() and not self.overwrite and not self.owns(path):
                raise InputError(
                    f"{self.folder}: it holds a {self._name(path)} of its own; choose another --out, or replace it "
                    "with --overwrite"
                )

    def record(self, path: Path, content: Path) -> None:
        self._hashes[self._name(path)] = _hash(path, content)
        with (self.folder / _LIST).open("a", encoding="utf-8") as lines:
            print(json.dumps([self._name(path), self._hashes[self._name(path)]]), file=lines)

    def remove_own(self, sparing: list[Path]) -> None:
        """Remove what we wrote, and nothing else."""
        spared = [path for path in sparing if self.owns(path)]
        for path in {self.folder / name for name in self._hashes} - set(spared):
            is_inside = path.resolve().is_relative_to(self.folder.resolve())
            if is_inside and path.is_file() and self.owns(path) and not is_input(path):
                path.unlink()
                if path.parent != self.folder and not any(path.parent.iterdir()):
                    path.parent.rmdir()
        self._hashes.clear()
        (self.folder / _LIST).unlink(missing_ok=True)
        for path in spared:
            self.record(path, path)

    @contextmanager
    def enforced(self) -> Iterator[None]:
        """Check and record every file that is written to the folder."""

        def check(path: Path, draft: Path) -> None:
            if path.is_relative_to(self.folder):
                self.require_free([path])
                self.record(path, draft)

        token = before_replacing.set(check)
        try:
            yield
        finally:
            before_replacing.reset(token)

    def _name(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()


def _hash(path: Path, content: Path) -> str:
    """Only tables are told apart by their content, since those are what users edit, or replace with their own."""
    if path.suffix != ".csv":
        return ""
    with content.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
