"""Writing the report: one page that works offline, its figures, and its summary as LaTeX."""

from pathlib import Path

import numpy as np

from ..support.errors import InputError, explained
from ..support.files import write_bytes
from ..support.pages import fill_template
from ..support.words import listing
from ..tournament import summary
from ..tournament.result import BreakSummary, Result, RoundSummary, Solution
from ..tournament.solve import TIE, undominated
from . import charts, result_tables
from .breaks import entries
from .commands import Replayer
from .dominance import dominance
from .gallery import Gallery
from .latex import latex
from .sweeps import sweep
from .text_table import MOST_ROWS, TextTable

_MOST_BOARDS = 8  # that get charts, at five each
_MOST_NOTES = 50


def write_report(result: Result, folder: Path, fresh: bool = True) -> Path:
    """It is `fresh` unless it is drawn again from stored results."""
    gallery, unranked = Gallery(folder), summary.unranked(result)
    figures = [s for s in charts.headline(result) if (s.setting, s.defender) not in unranked]
    boards = summary.grouped(range(len(result.settings)), lambda index: result.settings[index].board)
    sections = _charts(result, figures, list(boards.values()), gallery)
    best = charts.ranked(figures)
    leaders = [
        result_tables.break_table(result, [s for s in best if isinstance(s, BreakSummary)]),
        result_tables.round_table(result, [s for s in best if isinstance(s, RoundSummary)]),
    ]
    breaks, more_breaks = entries(result, gallery, Replayer.with_copies(folder, result.plugins, fresh))
    page = fill_template(
        "advgame.report",
        "report.html",
        result=result,
        sections=sections,
        leaders=[table for table in leaders if table.rows],
        unranked=sorted({defender for _, defender in unranked}),
        tables=result_tables.main_tables(result),
        warnings=[*result_tables.cautions(result, 100), *gallery.advice()],
        notes=list(dict.fromkeys(f"{s.board}: {note}" for s in result.settings for note in s.notes))[:_MOST_NOTES],
        game=_game_table(result),
        more_boards=len(boards) - _MOST_BOARDS,
        breaks=breaks,
        more_breaks=more_breaks,
    )
    write_bytes(folder / "summary.tex", latex(result_tables.main_tables(result)).encode(errors="replace"))
    write_bytes(folder / "report.html", page.encode(errors="replace"))
    gallery.clear_stale()
    return folder / "report.html"


def _charts(
    result: Result, figures: list[charts.Summary], boards: list[list[int]], gallery: Gallery
) -> dict[str, list[dict[str, str]]]:
    """For each board, the charts that have something to show."""
    by_setting = summary.grouped(figures, lambda s: s.setting)
    rounds = summary.grouped(result.rounds, lambda row: row.setting)
    solutions = summary.grouped(result.solutions, lambda solution: solution.setting)
    sections: dict[str, list[dict[str, str]]] = {
        name: [] for name in ("leaderboard", "survivors", "heat", "sweep", "dominance")
    }
    for number, indices in enumerate(boards[:_MOST_BOARDS], 1):
        first = next((index for index in indices if by_setting[index]), None)
        if first is None:
            continue
        own, place, tag = by_setting[first], summary.place_of(result, first), f"-{number}" if len(boards) > 1 else ""
        sections["leaderboard"].append(gallery.add_figure(f"leaderboard{tag}", charts.leaderboard(own), place))
        if not {"target", "promote"} & result.settings[first].rules.keys():  # those count no survivors
            played = [row for row in rounds[first] if row.defender in {s.defender for s in own}]
            sections["survivors"].append(
                gallery.add_figure(f"survivors{tag}", charts.survivors(result, first, played), place)
            )
        if len(own) > 1:
            sections["heat"].append(gallery.add_figure(f"heat-map{tag}", charts.heat_map(own), place))
        varied = [result.settings[index].varied for index in indices]
        if keys := [key for key in varied[0] if any(other[key] != varied[0][key] for other in varied)]:
            caption = [result.settings[first].board] if len(boards) > 1 else []
            caption += [f"Each cell is the worst over {', '.join(keys[2:])}."] if len(keys) > 2 else []
            drawn = sweep(result, [s for index in indices for s in by_setting[index]], keys)
            sections["sweep"].append(gallery.add_figure(f"sweep{tag}", drawn, " ".join(caption)))
        if games := [s for s in solutions[first] if _has_rivals(s)]:
            telling = max(games, key=lambda s: len({tuple(row) for row in s.survivors}) + len(s.adversary_dominance))
            sections["dominance"].append(gallery.add_figure(f"dominance{tag}", dominance(telling), place))
    return sections


def _has_rivals(solution: Solution) -> bool:
    return len(solution.defenders) + len(solution.adversaries) > 2


def redraw(folder: Path) -> Path:
    """The report, again, from the results stored in this folder."""
    result = Result.load(folder)
    try:
        return write_report(result, folder.parent if folder.is_file() else folder, fresh=False)
    except InputError:
        raise
    except (LookupError, ValueError, ZeroDivisionError) as error:
        raise InputError(f"{folder}: its results do not fit together ({explained(error)}); run it again") from None


def _game_table(result: Result) -> TextTable:
    games = [s for s in result.solutions if _has_rivals(s)]
    rows = []
    for s in games[:MOST_ROWS]:
        payoffs = np.array(s.survivors)
        mixes = [_best_play(payoffs, s.defender_mix, s.value), _best_play(-payoffs.T, s.adversary_mix, -s.value)]
        place = [summary.place_of(result, s.setting)] if len(result.settings) > 1 else []
        rows.append([*place, f"{s.budget:,}", f"{s.value:.3g}", *mixes, f"{max(s.worst_case.values()):.3g}"])
    header = ["budget", "value", "defender's best play", "adversary's best play", "best worst case"]
    return TextTable(["setting", *header] if len(result.settings) > 1 else header, rows, len(games) - len(rows))


def _best_play(payoffs: np.ndarray, mix: dict[str, float], value: float) -> str:
    """The undominated players that reach the value alone; or else, if none does, the mix."""
    names = list(mix)
    alone = [names[i] for i in undominated(payoffs) if payoffs[i].min() >= value - TIE]
    if len(alone) > 1:
        return f"a tie: {listing(alone, len(alone))}"
    return alone[0] if alone else "; ".join(f"{name} {share:.0%}" for name, share in mix.items() if share > TIE)
