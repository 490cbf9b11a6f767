"""A model as bytes, with the user's own functions inside, so that the record needs no other file."""

import io
import pickle
from collections.abc import Collection
from typing import Any

import cloudpickle
import pandas as pd

from ...frames.blanking import Blanks, blanked
from ...players.plugins import their_modules_by_value
from ...support.errors import InputError, explained


class _Emptying(cloudpickle.Pickler):
    """A function brings the globals that it uses, and one of those may be the user's whole table."""

    def __init__(self, stream: io.BytesIO, unread: Collection[str]) -> None:
        super().__init__(stream)
        self.unread, self.has_emptied = unread, False

    def reducer_override(self, obj: Any) -> Any:
        names = obj.columns if isinstance(obj, pd.DataFrame) else ()
        if columns := frozenset(j for j, name in enumerate(names) if name in self.unread):
            self.has_emptied = True
            return blanked(obj, Blanks(columns)).__reduce_ex__(pickle.HIGHEST_PROTOCOL)
        return super().reducer_override(obj)


def pickled(model: Any, table: Any, unread: Collection[str]) -> tuple[bytes, bool]:
    """The bytes, and whether they had to keep a table with `unread` columns, to give this `table` the same answer."""
    try:
        content, has_emptied = _dumped(model, unread)
        if has_emptied and not _answers_alike(content, model, table):
            return _dumped(model, ())[0], True
    except Exception as error:  # any object of the user's may refuse
        raise InputError(f"the pipeline cannot be saved ({explained(error)}); take that part out of it") from None
    return content, False


def _dumped(model: Any, unread: Collection[str]) -> tuple[bytes, bool]:
    pickler = _Emptying(stream := io.BytesIO(), unread)
    with their_modules_by_value():
        pickler.dump(model)
    return stream.getvalue(), pickler.has_emptied


def _answers_alike(content: bytes, model: Any, table: Any) -> bool:
    try:
        return bool(pickle.loads(content).assign(table).equals(model.assign(table)))
    except Exception:  # a step that fails has read what was emptied
        return False
