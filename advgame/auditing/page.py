"""An audit for people: its page, its card in a notebook, and the tables that the terminal shows too."""

from pathlib import Path
from typing import Any

import pandas as pd

from ..game.move import Move
from ..game.rules import stored_rules
from ..report.commands import Replayer
from ..report.gallery import Gallery, embedded
from ..report.text_table import TextTable, frame_table
from ..search.witness import Witness
from ..support.arrays import merge_rows
from ..support.files import write_bytes
from ..support.pages import fill_template
from ..support.words import bracket, listing
from .documents import AuditDocument
from .outcome import Audit, details, origin, profile_held, row_of
from .profile import THREATS
from .sentences import plain_words

_MOST_ROWS = 25  # of changed or moved rows on a page; the CSV files hold them all


def comparison(audits: list[Audit]) -> TextTable:
    rows = []
    for found in audits:
        profile = profile_held(found)
        budget = bracket(found.lower_bound, found.budget)
        rows.append([
            origin(found).subject.name,
            f"{found.board.clusters:,}",
            f"{budget} (cut short)" if found.cut_short else budget,
            found.weakest or "",
            f"{len(found.moved):,}",
            f"{found.reseeding or 0:.0%}",
            f"{profile.stability.min():.2f}" if profile and not profile.cut_short else "",
        ])  # fmt: skip
    header = ["clusterer", "clusters", "breaking budget", "weakest", "rows moved"]
    header += ["lost by reseeding", "least stability"]
    return TextTable(header, rows, 0)


def profile_table(found: Audit) -> TextTable | None:
    profile = profile_held(found)
    if profile is None:
        return None
    board, rows = found.board, []
    for k in range(board.clusters):
        cells = [profile.cells[threat][k] if threat in profile.cells else None for threat in THREATS]
        budgets = ["not searched" if cell is None else bracket(cell.lower_bound, cell.budget) for cell in cells]
        budgets = [f"{text} (cut short)" if cell and cell.cut_short else text for cell, text in zip(cells, budgets)]
        stability = f"{profile.stability[k]:.2f}" if profile.stability[k] >= 0 else "not measured"
        rows.append([board.name(k), f"{board.sizes[k]:,}", *budgets, stability])
    return TextTable(["cluster", "size", *THREATS, "stability"], rows, 0)


def _changes_table(found: Audit) -> TextTable:
    """Changed and deleted rows by their labels, and added ones each once, with their number."""
    move, changes = found.round.move if found.round else Move(), found.changes
    if move.points is None and move.rows is not None:
        changes = origin(found).subject.codec.frame(found.board.points[move.rows[move.counts > 0]], changes.index)
    if move.rows is None and move.points is not None:
        points, times, _ = merge_rows(move.points, move.counts)
        changes = origin(found).subject.codec.frame(points, pd.Index(times, name="times")).sort_index(ascending=False)
    else:
        changes = changes.set_axis(pd.Index(changes.index.map(str).tolist(), name="row"))
    return frame_table(changes.reset_index(allow_duplicates=True), _MOST_ROWS)


def _moved_table(found: Audit) -> TextTable:
    moved = found.moved.astype(str).replace("-1", "noise")
    routes = sorted(moved.groupby(["from", "to"]).indices.items(), key=lambda route: -len(route[1]))
    rows = [[*ends, f"{len(own):,}", listing(moved.index[own].tolist(), 8)] for ends, own in routes[:_MOST_ROWS]]
    return TextTable(["from", "to", "rows", "which"], rows, len(routes) - len(rows))


def _section(found: Audit, figure: dict[str, str] | None, command: str | None) -> dict[str, Any]:
    return {
        "name": origin(found).subject.name,
        "sentence": plain_words(row_of(found, {}), stored_rules(origin(found).rules)),
        "lines": [found.summary, *details(found)],
        "warnings": found.warnings,
        "profile": profile_table(found),
        "threat": origin(found).rules.threat,
        "changes": _changes_table(found),
        "moved": _moved_table(found),
        "figure": figure,
        "command": command,
    }


def card(found: Audit) -> str:
    """For a notebook. It shows the profile once `profile()` has searched for it."""
    figure = {"source": embedded(found.plot()), "caption": "", "file": ""} if found.witness else None
    return fill_template("advgame.auditing", "card.html", section=_section(found, figure, None))


def write_page(
    audits: list[Audit], document: AuditDocument, folder: Path, paths: dict[Witness, Path], replayer: Replayer
) -> None:
    gallery, sections = Gallery(folder), []
    for number, found in enumerate(audits, 1):
        figure = command = None
        if found.witness:
            figure = gallery.add_figure(
                f"before-and-after-{number}" if len(audits) > 1 else "before-and-after", found.plot()
            )
            command = replayer.command(paths[found.witness], found.witness.defender)
        sections.append(_section(found, figure, command))
    table = comparison(audits) if len(audits) > 1 else None
    page = fill_template(
        "advgame.auditing",
        "audit.html",
        data=document.data,
        headline=document.answer,
        comparison=table,
        sections=sections,
        advice=gallery.advice(),
    )
    write_bytes(folder / "report.html", page.encode(errors="replace"))
    gallery.clear_stale()
