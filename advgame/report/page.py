"""Writing the report: one page that works offline, and its figures as SVG and PNG."""

import base64
import shlex
from pathlib import Path, PureWindowsPath
from typing import Any

from matplotlib.figure import Figure

from ..search.witness import Witness, damage
from ..support.errors import InputError, explained
from ..support.files import write_bytes
from ..support.pages import fill_template
from ..support.words import count, plain
from ..tournament import summary, text
from ..tournament.result import BreakSummary, Result, RoundRow, RoundSummary, Solution
from . import charts
from .moves import before_and_after
from .style import render

_MOST_BOARDS = 8
_MOST_PICTURES = 24
_MOST_DRAWN_BYTES = 150 * 2**20  # of witnesses, each of which holds its board
_MOST_COMMANDS = 500


def _embedded(svg: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


class _Gallery:
    def __init__(self, folder: Path) -> None:
        self.folder = folder / "figures"
        self.names: list[str] = []

    def hang(self, name: str, figure: Figure, caption: str) -> dict[str, str]:
        svg = render(figure, "svg")
        write_bytes(self.folder / f"{name}.svg", svg)
        write_bytes(self.folder / f"{name}.png", render(figure, "png"))
        self.names.append(name)
        return {"source": _embedded(svg), "caption": caption, "file": f"figures/{name}"}

    def clear_stale(self) -> None:
        """Remove the figures of an earlier report that this one no longer has, and no file of the user's."""
        listing = self.folder / ".drawn"
        for name in set(listing.read_text().split() if listing.exists() else ()) - set(self.names):
            for kind in ("svg", "png"):
                (self.folder / f"{Path(name).name}.{kind}").unlink(missing_ok=True)
        write_bytes(listing, "\n".join(self.names).encode())


def write_report(result: Result, folder: Path) -> Path:
    gallery = _Gallery(folder)
    figures = summary.grouped(charts.headline(result), lambda s: s.setting)
    rounds = summary.grouped(result.rounds, lambda row: row.setting)
    solutions = summary.grouped(result.solutions, lambda solution: solution.setting)
    boards = list(summary.grouped(sorted(figures), lambda index: result.settings[index].board).values())
    sections: dict[str, list[Any]] = {name: [] for name in ("leaderboard", "survivors", "heat", "sweep", "dominance")}
    for number, indices in enumerate(boards[:_MOST_BOARDS]):
        first, tag = indices[0], f"-{number + 1}" * (len(boards) > 1)
        place = summary.place_of(result, first)
        sections["leaderboard"].append(gallery.hang(f"leaderboard{tag}", charts.leaderboard(figures[first]), place))
        sections["survivors"].append(
            gallery.hang(f"survivors{tag}", charts.survivors(result, first, rounds[first]), place)
        )
        sections["heat"].append(gallery.hang(f"heat-map{tag}", charts.heat_map(figures[first]), place))
        varied = [result.settings[index].varied for index in indices]
        if keys := [key for key in varied[0] if any(other[key] != varied[0][key] for other in varied)]:
            drawn = charts.sweep(result, [s for index in indices for s in figures[index]], keys)
            rest = f" Each cell is the worst over {', '.join(keys[2:])}." * (len(keys) > 2)
            sections["sweep"].append(
                gallery.hang(f"sweep{tag}", drawn, result.settings[first].board * (len(boards) > 1) + rest)
            )
        if solutions[first] and len(solutions[first][0].defenders) + len(solutions[first][0].adversaries) > 2:
            telling = max(
                solutions[first], key=lambda s: len({tuple(row) for row in s.survivors}) + len(s.adversary_dominance)
            )
            sections["dominance"].append(gallery.hang(f"dominance{tag}", charts.dominance(telling), place))

    best = charts.ranked([s for group in figures.values() for s in group])
    leaders = [
        text.break_table(result, [s for s in best if isinstance(s, BreakSummary)]),
        text.round_table(result, [s for s in best if isinstance(s, RoundSummary)]),
    ]
    notes = dict.fromkeys(f"{s.board}: {note}" for s in result.settings for note in s.notes)
    page = fill_template(
        "advgame.report", "report.html", result=result, sections=sections, leaders=[t for t in leaders if t.rows],
        tables=text.main_tables(result), cautions=text.cautions(result, 100), notes=list(notes)[:50],
        game=_game_table(result), more_boards=len(boards) - _MOST_BOARDS, **_breaks(result, folder, gallery),
    )  # fmt: skip
    write_bytes(folder / "report.html", page.encode(errors="replace"))
    gallery.clear_stale()
    return folder / "report.html"


def redraw(folder: Path) -> Path:
    """The report, again, from the results stored in this folder."""
    result = Result.load(folder)
    try:
        return write_report(result, folder.parent if folder.is_file() else folder)
    except InputError:
        raise
    except (LookupError, ValueError, ZeroDivisionError) as error:
        raise InputError(f"{folder}: its results do not fit together ({explained(error)}); run it again") from None


def _game_table(result: Result) -> text.TextTable:
    def mix(shares: dict[str, float]) -> str:
        return "; ".join(
            name if share > 1 - 1e-9 else f"{name} {share:.0%}" for name, share in shares.items() if share > 1e-9
        )

    def row(s: Solution) -> list[str]:
        safest = max(s.worst_case, key=lambda name: s.worst_case[name])
        cells = [
            f"{s.budget:,}",
            f"{s.value:.3g}",
            mix(s.defender_mix),
            mix(s.adversary_mix),
            f"{safest}: {s.worst_case[safest]:.3g}",
        ]
        return [summary.place_of(result, s.setting)] * several + cells

    several, listed = len(result.settings) > 1, result.solutions[: text.MOST_ROWS]
    header = ["setting"] * several + ["budget", "value", "defender's mix", "adversary's mix", "best worst case"]
    return text.TextTable(header, [row(s) for s in listed], len(result.solutions) - len(listed))


def _breaks(result: Result, folder: Path, gallery: _Gallery) -> dict[str, Any]:
    """Every break's replay command, and pictures of the first few, starting with each defender's cheapest."""
    broken = [row for row in result.rounds if row.witness and row.budget]
    queues = summary.grouped(sorted(broken, key=lambda row: row.budget), lambda row: (row.setting, row.defender))
    turns = sorted(
        ((turn, row) for queue in queues.values() for turn, row in enumerate(queue)), key=lambda t: (t[0], t[1].setting)
    )
    entries: list[dict[str, Any]] = []
    drawn_bytes = 0
    for _, row in turns[:_MOST_COMMANDS]:
        path = folder / "witnesses" / PureWindowsPath(row.witness or "").name
        entry: dict[str, Any] = {
            "title": _title(result, row),
            "command": f"advgame replay {shlex.quote(f'witnesses/{path.name}')}",
        }
        if len(entries) < _MOST_PICTURES and drawn_bytes < _MOST_DRAWN_BYTES:
            try:
                witness = Witness.load(path)
                drawn_bytes += path.stat().st_size
                if fault := damage(witness):
                    raise InputError(fault)
                entry["figure"] = gallery.hang(f"break-{path.stem}", before_and_after(witness), "")
            except InputError:
                entry["title"] += " (its witness is missing or damaged)"
        entries.append(entry)
    return {"breaks": entries, "more_breaks": len(broken) - len(entries)}


def _title(result: Result, row: RoundRow) -> str:
    place, clusters = summary.place_of(result, row.setting), result.settings[row.setting].clusters
    trial = f", trial {row.trial}" * (result.trials > 1)
    bound = "exact" if row.exact else "an upper bound"
    return plain(
        f"{place}{': ' * bool(place)}{row.adversary} leaves {row.defender} {row.survivors} "
        f"of {count(clusters, 'cluster')} with {count(row.spent, 'point')} ({bound}){trial}"
    )


def audit_card(lines: list[str], changes: Any, figure: Figure | None) -> str:
    """An audit, for a notebook."""
    rows = [
        [str(index), *(f"{value:.6g}" for value in values)]
        for index, values in zip(changes.index[:10], changes.to_numpy())
    ]
    table = text.TextTable(["row", *map(str, changes.columns)], rows, len(changes) - len(rows))
    return fill_template(
        "advgame.report", "audit.html", lines=lines, table=table, source=figure and _embedded(render(figure, "svg"))
    )
