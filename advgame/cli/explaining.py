"""What `explain` does."""

from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd

from ..frames.native import names_of, select_columns
from ..frames.stored import stored_table
from ..game.rules import Rules
from ..pages.picture import drawn
from ..pipelines.audit.folder import stored_figures, write_json
from ..pipelines.documents import ExplainDocument
from ..pipelines.explain.differences import Differences
from ..pipelines.explain.job import Explanation, document_of, explained, picture_of, positions
from ..pipelines.explain.page import explain_page, in_full
from ..pipelines.page import changes_table, write_page
from ..pipelines.subject import Subject
from ..reading.numbers import as_text
from ..reading.readings import readings
from ..support.documents import load_json
from ..support.errors import InputError, located
from ..support.files import write_bytes, write_frame
from ..support.seeds import digest
from ..support.words import listing, plain
from .auditing import finish, print_json
from .given import Given
from .output import print_table
from .subjects import Source, method_of, only_subject, open_out, session_of


def show_explanation(given: Given) -> int:
    with session_of(given) as (session, stack):
        earlier, later = (Source(given, given[name], given["key"] or "") for name in ("before", "after"))
        _require_the_same_columns(earlier, later)
        key = _key(earlier, given["key"])
        subject = only_subject(earlier, Rules(survival="members"), session, key)
        before, after = subject.codec.table(), _read_alike(later, subject)
        keys = None if key is None else (_keys(earlier, key, before), _keys(later, _key(later, key) or key, after))
        differences = Differences(before, after, keys)
        open_out(given, "explain", [subject], [digest(stored_table(after)), key], session, stack)
        why = explained(subject, differences, keys, partial(select_columns, names=names_of(before) or []), session)
        document = document_of(why, f"{earlier.place} and {later.place}", method_of(session, earlier, later).notes)
        if given["out"]:
            _store(why, document, given["out"], _as_written(earlier, before, later, after))
    if given["json"]:
        print_json(document)
    else:
        print(*map(plain, in_full(msgspec.structs.replace(document, warnings=[]))), sep="\n", end="\n\n")
        if document.rows:
            print_table(changes_table(document.rows, len(why.rows)))
    return finish(given, session, document.warnings, [])


def _require_the_same_columns(earlier: Source, later: Source) -> None:
    if earlier.reader is None or later.reader is None or earlier.given["columns"]:
        return
    for own, other in ((earlier, later), (later, earlier)):
        names = {name.casefold() for name in other.reader.frame}  # type: ignore[union-attr]
        if extra := [name for name in own.reader.frame if name.casefold() not in names]:  # type: ignore[union-attr]
            raise InputError(f"the columns differ: only {own.place} has {listing(extra)}; drop it, or give --columns")


def _key(source: Source, key: str | None) -> str | None:
    if key is None:
        return None
    with located(source.place):
        if source.reader is None:
            raise InputError("a matrix has no column of keys; leave out --key")
        return source.reader.column(key)


def _keys(source: Source, key: str, table: Any) -> pd.Series:
    assert source.reader
    text = as_text(source.reader.frame[key][table.index])
    return text.where(text != "").rename(key)


def _read_alike(later: Source, subject: Subject) -> Any:
    """The later table, in the columns that the earlier was fitted on."""
    before = subject.codec.original
    with located(later.place):
        if later.reader is None or not isinstance(before, (pd.DataFrame, pd.Series)):
            reading = next(later.readings(False))
            later.used(reading)
            return reading.frame
        names = [before.name] if isinstance(before, pd.Series) else list(before.columns)
        choices = list(readings(later.reader, names, None, True))
    takes_gaps = any(column.flag is not None for column in subject.codec.columns) or _fits(subject, choices[0].frame)
    reading = choices[0] if takes_gaps else choices[-1]
    later.used(reading)
    table = reading.frame.set_axis(names, axis=1)
    return table.iloc[:, 0].fillna("") if isinstance(before, pd.Series) else table


def _fits(subject: Subject, table: pd.DataFrame) -> bool:
    """Whether the pipeline fills the gaps of this table."""
    features = subject.features(table[table.isna().any(axis=1)])
    return features is not None and not pd.isna(features.sum())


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
    _draw(document, drawn(picture), folder)


def _draw(document: ExplainDocument, figure: Any, folder: Path) -> Path:
    return write_page(explain_page(document, figure, with_files=True), f"advgame explain: {document.data}", folder)


def redraw(folder: Path) -> Path:
    document = load_json(folder / "explain.json", ExplainDocument, "explain")
    return _draw(document, (stored_figures(folder) or [None])[0], folder)
