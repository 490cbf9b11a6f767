"""The folder of `track`, which is the user's only record.

A period's files are first written to a staging folder. Replacing track.json, which is atomic, then commits them, and
they are moved into place. Whoever next opens the folder finishes that move, or drops files that were never committed.
"""

import hashlib
import pickle
import shutil
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd

from ...players.plugins import their_modules_by_value
from ...support.arrays import Ints
from ...support.documents import load_json, write_json
from ...support.errors import InputError, explained
from ...support.files import unwritable, write_bytes, write_frame
from .document import PeriodRecord, TrackDocument

RECORD, MODEL, EARLIER_MODEL, LOADER = "track.json", "model.joblib", "model-before.joblib", "model.py"
_LOADER = f'''"""The model in use, for --clusterer {LOADER}:model. Loading it runs code."""

from pathlib import Path

import joblib

model = joblib.load(Path(__file__).with_name("{MODEL}"))
'''


class Unloadable(InputError):
    """A stored model cannot be used."""


class Database:
    """The caller holds the folder's lock. `document` is None until a first period is recorded."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.document = folder, None
        if (folder / RECORD).exists():
            self.document = load_json(folder / RECORD, TrackDocument, "track", is_ours=True)
        self._settle()

    def _staging(self, revision: int) -> Path:
        return self.folder / f".staging-{revision}"

    def _settle(self) -> None:
        committed = self._staging(self.document.revision if self.document else 0)
        try:
            for file in [path for path in committed.rglob("*") if path.is_file()]:
                place = self.folder / file.relative_to(committed)
                place.parent.mkdir(exist_ok=True)
                file.replace(place)
            for staging in self.folder.glob(".staging-*"):
                shutil.rmtree(staging)
        except OSError as error:
            raise unwritable(self.folder, error) from None

    def commit(self, document: TrackDocument, labels: pd.DataFrame, model: Any, earlier_model: Any = None) -> None:
        """Record the document's last period. Without an `earlier_model`, the stored one stays."""
        document.revision += 1
        staging = self._staging(document.revision)
        try:
            write_frame(staging / document.periods[-1].labels, labels)
            for name, own in ((MODEL, model), (EARLIER_MODEL, earlier_model)):
                if own is not None:
                    write_bytes(staging / name, content := _pickled(own))
                    document.models = document.models | {name: hashlib.sha256(content).hexdigest()}
            write_bytes(staging / LOADER, _LOADER.encode())
            write_json(self.folder / RECORD, document)
        except InputError:
            shutil.rmtree(staging, ignore_errors=True)
            raise
        self.document = document
        self._settle()

    def model(self, name: str) -> Any:
        assert self.document
        try:
            content = (self.folder / name).read_bytes()
            if hashlib.sha256(content).hexdigest() != self.document.models.get(name):
                raise ValueError("it is not the file that was written")
            return pickle.loads(content)
        except Exception as error:  # a pickle runs the code of every library in it
            raise Unloadable(f"{self.folder / name} cannot be loaded ({explained(error)})") from None

    def labels(self, period: PeriodRecord) -> Ints:
        path = self.folder / period.labels
        try:
            labels = pd.read_csv(path, dtype=str).iloc[:, -2].to_numpy().astype(np.int64)
        except (OSError, ValueError, IndexError) as error:
            raise InputError(
                f"{path}: the stored labels cannot be read ({explained(error)}); restore the file"
            ) from None
        if len(labels) != period.rows:
            raise InputError(f"{path}: it has {len(labels):,} rows, and had {period.rows:,}; restore the file")
        return labels


def _pickled(model: Any) -> bytes:
    """With the user's own functions inside, so that the folder needs no other file."""
    try:
        with their_modules_by_value():
            return bytes(cloudpickle.dumps(model))
    except Exception as error:
        raise InputError(f"the pipeline cannot be saved ({explained(error)}); take that part out of it") from None
