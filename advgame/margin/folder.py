"""The folder that `margins --out` writes, and its page drawn again from that folder."""

from pathlib import Path

import msgspec
import numpy as np
import pandas as pd

from ..formats.folders import margin_rows
from ..jobs.folder import open_folder
from ..pages.page import write_page
from ..search.replaying import replay
from ..search.witness import Witness
from ..support.documents import load_json
from ..support.errors import InputError
from ..support.files import write_bytes, write_frame
from ..support.seeds import digest
from .document import MarginsDocument, closest_in_words
from .page import margins_page

_FILES = ("margins.csv", "margins.json", "witnesses/closest.json")


def store(table: pd.DataFrame, document: MarginsDocument, closest: Witness, folder: Path, overwrite: bool) -> None:
    identity = digest(pd.util.hash_pandas_object(table, index=False).to_numpy().view(np.int64), document.answer)
    with open_folder(folder, "margins", identity, overwrite, _FILES):
        write_frame(folder / "margins.csv", table)
        write_bytes(folder / "margins.json", msgspec.json.encode(document) + b"\n")
        closest.save(folder / "witnesses" / "closest.json")
        write_page(margins_page(document), folder)


def redraw(folder: Path) -> Path:
    path = folder / "margins.json"
    document = load_json(path, MarginsDocument, "margins") if path.exists() else _from_the_other_files(folder)
    return write_page(margins_page(document), folder)


def _from_the_other_files(folder: Path) -> MarginsDocument:
    witness, rows = Witness.load(folder / "witnesses" / "closest.json"), margin_rows(folder)
    shuffle = replay(witness).shuffle
    if shuffle is None:
        raise InputError(f"{folder}: its witness does not replay; run margins again")
    answer, move = closest_in_words(witness, shuffle, rows[0].get("contest"))
    return MarginsDocument(margins=rows, answer=answer, move=move, threat=witness.rules.threat, ties=witness.rules.ties)
