"""Opening the record for one command, and drawing its page."""

from dataclasses import replace
from pathlib import Path

from ...jobs.folder import locked
from ...jobs.ownership import Ownership
from ...pages.page import write_page
from ...support.errors import InputError
from ...support.files import write_frame
from ...support.words import listing
from ..request import Named, Request, running
from .database import EARLIER_MODEL, LOADER, MODEL, RECORD, Database
from .document import PeriodRecord, TrackDocument
from .job import frames_of
from .page import track_page
from .recording import Asked, Recording

_OURS = (MODEL, EARLIER_MODEL, LOADER, "labels", "history.csv", "report.html", "run.json")


def track_file(request: Request, asked: Asked) -> tuple[TrackDocument, list[PeriodRecord]]:
    """The record, and the periods that this command answers for: those that it added, and its file's last."""
    folder = request.out
    assert folder
    if not (folder / RECORD).exists():
        _require_a_start(request, folder)
    with locked(folder):
        database = Database(folder)
        with running(_inheriting(request, database.document)) as run:
            periods = Recording(run, database, asked, bool(request.clusterers)).record()
        assert database.document
        with Ownership(folder, overwrite=True).enforced():
            _draw(database.document, folder)
    return database.document, periods


def _require_a_start(request: Request, folder: Path) -> None:
    if theirs := [name for name in _OURS if (folder / name).exists()]:
        raise InputError(f"{folder}: it holds {listing(theirs)} but no {RECORD}; restore that, or choose another --out")
    if not request.clusterers:
        raise InputError(f"{folder}: no period is recorded here yet; check --out, or start with --clusterer")


def _inheriting(request: Request, document: TrackDocument | None) -> Request:
    """A flag that is not given is as in the first command."""
    if document is None or document.recipe is None:
        return request
    recipe = document.recipe
    return replace(
        request,
        table=recipe.table | request.table,
        clusterers=request.clusterers or [Named(**recipe.clusterer)],
        sizes=request.sizes or recipe.clusters,
        plugins=request.plugins or recipe.plugins,
        allow=request.allow or recipe.allow,
        seed=request.seed or recipe.seed,
        key=request.key or recipe.key,
        show=request.show or recipe.show,
        row_by_row=request.row_by_row or recipe.row_by_row,
    )


def _draw(document: TrackDocument, folder: Path) -> Path:
    history = frames_of(document, [period.name for period in document.periods])[0]
    write_frame(folder / "history.csv", history)
    return write_page(track_page(document), folder)


def redraw(folder: Path) -> Path:
    """It loads no model, since loading a pickle runs code."""
    with locked(folder), Ownership(folder, overwrite=True).enforced():
        document = Database(folder).document
        assert document
        return _draw(document, folder)
