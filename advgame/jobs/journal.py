"""The journal of an output folder: finished work, from which a later run resumes."""

import base64
import io
import os
from pathlib import Path
from typing import IO, Any, TypeVar

import msgspec
import numpy as np

from ..support.files import unwritable

T = TypeVar("T")


class Journal:
    """Each line of the journal is a key, a space and a record. Only the offsets are held."""

    def __init__(self, journal: IO[bytes]) -> None:
        self._journal = journal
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
            raise unwritable(Path(self._journal.name), error) from None


def _npy(array: Any) -> bytes:
    stream = io.BytesIO()
    np.save(stream, array, allow_pickle=False)
    return stream.getvalue()


def _array(kind: type, text: Any) -> Any:
    return np.load(io.BytesIO(base64.b64decode(text)), allow_pickle=False)
