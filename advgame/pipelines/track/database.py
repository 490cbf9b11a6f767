"""The folder of `track`, which is the user's only record.

A period's files are first written to a staging folder. Replacing track.json, which is atomic, then commits them, and
they are moved into place. Whoever next opens the folder finishes that move, or drops files that were never committed.
"""

import hashlib
import pickle
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...support.arrays import Ints
from ...support.documents import load_json, write_json
from ...support.errors import InputError, explained
from ...support.files import unwritable, write_bytes, write_frame
from .document import PeriodRecord, TrackDocument

RECORD, MODEL, EARLIER_MODEL, LOADER = "track.json", "model.joblib", "model-before.joblib", "model.py"
_LOADER = f'''"""The stored models, for --clusterer {LOADER}:model. Loading one runs code."""

from pathlib import Path

import joblib

model = joblib.load(Path(__file__).with_name("{MODEL}"))
'''
_EARLIER_LOADER = f'before = joblib.load(Path(__file__).with_name("{EARLIER_MODEL}"))\n'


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
        self._labels_files = [period.labels for period in self.document.periods] if self.document else []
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

    def commit(self, document: TrackDocument, labels: pd.DataFrame, models: dict[str, bytes]) -> None:
        """Record the document's last period. The labels of a period that it replaces are kept in replaced/."""
        document.revision += 1
        staging = self._staging(document.revision)
        document.models = document.models | {name: hashlib.sha256(own).hexdigest() for name, own in models.items()}
        files = models | {LOADER: (_LOADER + _EARLIER_LOADER * (EARLIER_MODEL in document.models)).encode()}
        replaced = [self.folder / name for name in self._labels_files[len(document.periods) - 1 :]]
        for path in filter(Path.exists, replaced):
            files[f"replaced/{path.stem}-{document.revision - 1}.csv"] = path.read_bytes()
        try:
            write_frame(staging / document.periods[-1].labels, labels)
            for name, content in files.items():
                write_bytes(staging / name, content)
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
