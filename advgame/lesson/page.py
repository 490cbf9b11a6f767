"""The lesson as one page that works offline."""

from pathlib import Path

from ..pages.templates import fill_template
from ..players.adapting import DefenderLike
from ..players.specs import label_of
from ..support.errors import InputError
from ..support.files import write_bytes
from . import spread
from .facts import NOT_CLAIMED, Lesson


def write_lesson(lesson: Lesson, defender: DefenderLike, path: Path, overwrite: bool) -> None:
    page = lesson_page(lesson, defender).encode()
    if path.is_file() and not overwrite and path.read_bytes() != page:
        raise InputError(f"{path}: it exists; choose another name, or replace it with --overwrite")
    write_bytes(path, page)


def lesson_page(lesson: Lesson, defender: DefenderLike) -> str:
    twins = lesson.twins(defender)
    facts = {
        "clusters": lesson.clusters,
        "counts": lesson.counts,
        "true": lesson.true,
        "cheapest": [frame._asdict() for frame in lesson.cheapest()],
        "frames": [frame._asdict() for frame in lesson.frames()],
        "shown": twins.shown,
        "worlds": [world._asdict() for world in twins.worlds],
    }
    return fill_template(
        "advgame.lesson",
        "lesson.html",
        lesson=lesson,
        facts=facts,
        twins=twins,
        defender=label_of(defender),
        scenes=spread.scenes(),
        sizes=spread.SIZES,
        not_claimed=NOT_CLAIMED,
    )
