"""An explanation of two files, the folder that it writes, and its page drawn again from that folder."""

from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd

from ...frames.native import names_of, select_columns
from ...frames.stored import stored_table
from ...game.rules import Rules
from ...pages.page import write_page
from ...support.documents import load_json, write_json
from ...support.errors import located
from ...support.files import write_bytes, write_frame
from ...support.seeds import digest
from ..audit.folder import stored_drawings
from ..request import Run
from ..source import Source
from ..subject import Subject, as_documents
from .differences import Differences
from .document import ExplainDocument
from .job import Explanation, document_of, explained, picture_of, positions
from .page import explain_page

_FILES = ("explain.json", "pictures.json", "rows.csv", "moved.csv", "restored.csv")


def explain_files(run: Run, first: str, second: str) -> ExplainDocument:
    earlier, later = run.request.source(first), run.request.source(second)
    subject = run.only_subject(earlier, Rules(survival="members"))
    before, after = subject.codec.table(), _read_alike(earlier, later, subject)
    keys = (_keys(earlier), _keys(later)) if earlier.key else None
    differences = Differences(before, after, keys)
    run.claim("explain", _FILES, [subject], [digest(stored_table(after)), earlier.key])
    why = explained(subject, differences, keys, partial(select_columns, names=names_of(before) or []), run.session)
    document = document_of(why, f"{earlier.place} and {later.place}", run.procedure(earlier, later).notes)
    if run.request.out:
        _store(why, document, run.request.out, _as_written(earlier, before, later, after))
    return document


def _keys(source: Source) -> pd.Series:
    text = source.names(source.used).key.iloc[:, 0]
    return text.where(text != "")


def _read_alike(earlier: Source, later: Source, subject: Subject) -> Any:
    """The later table, in the columns that the earlier was fitted on."""
    columns = list(getattr(earlier.used.frame, "columns", ()))
    takes_gaps = any(column.flag is not None for column in subject.codec.columns)
    with located(later.place):
        later.use(later.later(columns, [] if takes_gaps else columns))
    return as_documents(later.used.frame) if isinstance(subject.codec.original, pd.Series) else later.used.frame


def _as_written(earlier: Source, before: Any, later: Source, after: Any) -> pd.DataFrame | None:
    """The rows of both files that were used, the earlier first, with every column that the files share."""
    if earlier.reader is None or later.reader is None:
        return None
    spelling = {name.casefold(): name for name in later.reader.frame}
    first = earlier.reader.frame.loc[before.index].rename(columns=lambda name: spelling.get(name.casefold(), name))
    return pd.concat([first, later.reader.frame.loc[after.index]], join="inner").rename_axis("row")


def _store(why: Explanation, document: ExplainDocument, folder: Path, both: pd.DataFrame | None) -> None:
    picture = picture_of(why)
    named, restored = positions(why)
    rows = why.rows if both is None else both.iloc[named].assign(change=why.rows.iloc[:, -1].to_numpy())
    write_frame(folder / "rows.csv", rows.reset_index(allow_duplicates=True))
    write_frame(folder / "moved.csv", why.moved.reset_index(allow_duplicates=True))
    if both is not None:
        write_frame(folder / "restored.csv", both.iloc[restored])
    write_json(folder / "explain.json", document)
    write_bytes(folder / "pictures.json", msgspec.json.encode([picture]))
    write_page(explain_page(document, picture.draw, with_files=True), folder)


def redraw(folder: Path) -> Path:
    document = load_json(folder / "explain.json", ExplainDocument, "explain")
    return write_page(explain_page(document, (stored_drawings(folder) or [None])[0], with_files=True), folder)
