"""Writing the report: one page that works offline, its figures, and its summary as LaTeX."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from ...pages.commands import Replayer
from ...pages.gallery import Gallery
from ...pages.latex import latex
from ...pages.templates import fill_template
from ...pages.text_table import MOST_ROWS, TextTable
from ...support.errors import InputError, explained
from ...support.files import write_bytes
from ...support.words import listing
from .. import summary
from .. import tables as result_tables
from ..result import BreakSummary, Result, RoundSummary, Solution
from ..solve import TIE, undominated
from . import charts
from .breaks import entries
from .dominance import dominance
from .sweeps import against_keep, sweep

_MOST_BOARDS = 8  # boards and list sizes that get charts
_MOST_KEEPS = 5  # values of L that get charts of their own; one more chart shows them all
_MOST_NOTES = 50


def write_report(result: Result, folder: Path, fresh: bool = True) -> Path:
    """It is `fresh` unless it is drawn again from stored results."""
    gallery, unranked = Gallery(folder), summary.unranked(result)
    figures = [s for s in charts.headline(result) if (s.setting, s.defender) not in unranked]
    sections, more_boards = _charts(result, gallery)
    best = charts.ranked(figures)
    leaders = [
        result_tables.break_table(result, [s for s in best if isinstance(s, BreakSummary)]),
        result_tables.round_table(result, [s for s in best if isinstance(s, RoundSummary)]),
    ]
    breaks, more_breaks = entries(result, gallery, Replayer.with_copies(folder, result.plugins, fresh))
    page = fill_template(
        "advgame.tournament.page",
        "report.html",
        result=result,
        sections=sections,
        leaders=[table for table in leaders if table.rows],
        unranked=sorted({defender for _, defender in unranked}),
        tables=result_tables.main_tables(result),
        warnings=[*result_tables.cautions(result, 100), *gallery.advice()],
        notes=list(dict.fromkeys(f"{s.board}: {note}" for s in result.settings for note in s.notes))[:_MOST_NOTES],
        game=_game_table(result),
        more_boards=more_boards,
        breaks=breaks,
        more_breaks=more_breaks,
    )
    write_bytes(folder / "summary.tex", latex(result_tables.main_tables(result)).encode(errors="replace"))
    write_bytes(folder / "report.html", page.encode(errors="replace"))
    gallery.clear_stale()
    return folder / "report.html"


class _Charts:
    """The charts that have something to show, by section. Each caption says which setting and which L it is for."""

    def __init__(self, result: Result, gallery: Gallery) -> None:
        self.result, self.gallery, self.unranked = result, gallery, summary.unranked(result)
        self.sections: dict[str, list[dict[str, str]]] = {
            name: [] for name in ("leaderboard", "keeps", "survivors", "heat", "sweep", "dominance")
        }
        ranks = range(min(max(len(setting.keep) for setting in result.settings), _MOST_KEEPS))
        self.by_rank = [
            summary.grouped(self._ranked(charts.headline(result, rank)), lambda s: s.setting) for rank in ranks
        ]

    def _ranked(self, summaries: Iterable[Any]) -> list[Any]:
        return [s for s in summaries if (s.setting, s.defender) not in self.unranked]

    def _add(self, section: str, name: str, figure: Any, *caption: str) -> None:
        self.sections[section].append(self.gallery.add_figure(name, figure, ", ".join(filter(None, caption))))

    def _keep(self, own: list[charts.Summary], rank: int) -> tuple[str, str]:
        """The ending of a file's name, and a caption."""
        if not isinstance(own[0], BreakSummary) or len(self.by_rank) == 1:
            return "", ""
        return f"-keep-{own[0].keep}" * bool(rank), f"to leave fewer than L = {own[0].keep} clusters"

    def of_setting(self, index: int, tag: str) -> None:
        result, place = self.result, summary.place_of(self.result, index)
        # With one pairing, the chart of the budget against L says all that a chart for each L would.
        ranks = self.by_rank if len(self.by_rank[0][index]) > 1 else self.by_rank[:1]
        for rank, own in ((rank, figures[index]) for rank, figures in enumerate(ranks) if figures[index]):
            ending, keep = self._keep(own, rank)
            self._add("leaderboard", f"leaderboard{tag}{ending}", charts.leaderboard(own), place, keep)
            if len(own) > 1 and (not rank or len(result.settings[index].adversaries) > 1):
                self._add("heat", f"heat-map{tag}{ending}", charts.heat_map(own), place, keep)
        breaks = self._ranked(s for s in result.break_summary if s.setting == index)
        if len({s.keep for s in breaks}) > 1:
            self._add("keeps", f"budget-by-keep{tag}", against_keep(breaks), place)
        if not any(map(result.settings[index].rules.get, ("target", "promote"))):  # those count no survivors
            played = self._ranked(row for row in result.rounds if row.setting == index)
            self._add("survivors", f"survivors{tag}", charts.survivors(result, index, played), place)
        if games := [s for s in result.solutions if s.setting == index and _has_rivals(s)]:
            telling = max(games, key=lambda s: len({tuple(row) for row in s.survivors}) + len(s.adversary_dominance))
            self._add("dominance", f"dominance{tag}", dominance(telling), place)

    def of_sweep(self, indices: list[int], tag: str) -> None:
        varied = [self.result.settings[index].varied for index in indices]
        keys = [key for key in varied[0] if any(other[key] != varied[0][key] for other in varied)]
        board = self.result.settings[indices[0]].board if tag else ""
        worst = f"each cell is the worst over {', '.join(keys[2:])}" if len(keys) > 2 else ""
        for rank, figures in enumerate(self.by_rank if keys else ()):
            if own := [s for index in indices for s in figures[index]]:
                ending, keep = self._keep(own, rank)
                self._add("sweep", f"sweep{tag}{ending}", sweep(self.result, own, keys), board, keep, worst)


def _charts(result: Result, gallery: Gallery) -> tuple[dict[str, list[dict[str, str]]], int]:
    """The sections, and how many boards and list sizes got no charts. Each gets those of its first ranked setting."""
    drawn, settings = _Charts(result, gallery), result.settings
    ranked = [index for index in range(len(settings)) if drawn.by_rank[0][index]]
    firsts = [
        own[0]
        for own in summary.grouped(ranked, lambda i: (settings[i].board, settings[i].rules["list_size"])).values()
    ]
    for number, index in enumerate(firsts[:_MOST_BOARDS], 1):
        drawn.of_setting(index, f"-{number}" if len(firsts) > 1 else "")
    boards = list(summary.grouped(range(len(settings)), lambda index: settings[index].board).values())
    for number, indices in enumerate(boards[:_MOST_BOARDS], 1):
        drawn.of_sweep(indices, f"-{number}" if len(boards) > 1 else "")
    return drawn.sections, len(firsts) - _MOST_BOARDS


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
