"""Which of a tournament's charts have something to show. Each names its board, and the L that it is for."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from typing import Any

from ...pages.page import Chart
from ...pages.sheet import Draw, Sheet
from .. import summary
from ..document import BreakSummary, ResultDocument, Solution
from . import charts
from .dominance import dominance
from .sweeps import against_keep, sweep

_MOST_BOARDS = 8  # boards and list sizes that get charts of their own
_MOST_COMPARED = 30  # of them in the one chart that compares them
_MOST_KEEPS = 5  # values of L that get charts of their own; one more chart shows them all


def has_rivals(solution: Solution) -> bool:
    return len(solution.defenders) + len(solution.adversaries) > 2


class Selection:
    """Each board and list size gets the charts of its first ranked setting. `left_out` counts those that get none."""

    def __init__(self, result: ResultDocument) -> None:
        self.sections: dict[str, list[Chart]] = defaultdict(list)
        self._result, self._unranked, settings = result, summary.unranked(result), result.settings
        ranks = range(min(max(len(setting.keep) for setting in settings), _MOST_KEEPS))
        self._by_rank = [
            summary.grouped(self._ranked(charts.headline(result, rank)), lambda s: s.setting) for rank in ranks
        ]
        ranked = [index for index in range(len(settings)) if self._by_rank[0][index]]
        alike = summary.grouped(ranked, lambda i: (settings[i].board, settings[i].rules["list_size"]))
        firsts = [own[0] for own in alike.values()]
        self.left_out = len(firsts) - _MOST_BOARDS
        if len(firsts) > 1:
            self._across_boards(firsts[:_MOST_COMPARED])
        for number, index in enumerate(firsts[:_MOST_BOARDS], 1):
            self._of_setting(index, f"-{number}" if len(firsts) > 1 else "")
        boards = list(summary.grouped(range(len(settings)), lambda index: settings[index].board).values())
        for number, indices in enumerate(boards[:_MOST_BOARDS], 1):
            self._of_sweep(indices, f"-{number}" if len(boards) > 1 else "")

    def _ranked(self, summaries: Iterable[Any]) -> list[Any]:
        return [s for s in summaries if (s.setting, s.defender) not in self._unranked]

    def _place(self, index: int) -> str:
        return summary.place_of(self._result, index, with_board=True)

    def _add(self, section: str, name: str, draw: Draw, *about: str) -> None:
        title = ", ".join(filter(None, about))

        def titled(sheet: Sheet) -> None:
            draw(sheet)
            sheet.title(title)

        self.sections[section].append(Chart(name, titled, f"{name}: {title}"))

    def _keep(self, own: list[charts.Summary], rank: int) -> tuple[str, str]:
        """The ending of a file's name, and words for its title."""
        if not isinstance(own[0], BreakSummary) or len(self._by_rank) == 1:
            return "", ""
        return f"-keep-{own[0].keep}" * bool(rank), f"to leave fewer than L = {own[0].keep} clusters"

    def _across_boards(self, indices: list[int]) -> None:
        settings = [self._result.settings[index] for index in indices]
        names = [setting.board for setting in settings]
        if len(set(names)) < len(names):
            names = [f"{setting.board}, R = {setting.rules['list_size']}" for setting in settings]
        shared = [
            (key, value) for key, value in settings[0].varied.items() if all(s.varied[key] == value for s in settings)
        ]
        draw = partial(charts.across_boards, {name: self._by_rank[0][index] for name, index in zip(names, indices)})
        values = (f"{key.partition('.')[2]} = {value}" for key, value in shared)
        self._add("leaderboard", "leaderboard", draw, self._result.scenario, *values)

    def _of_setting(self, index: int, tag: str) -> None:
        result, place = self._result, self._place(index)
        # With one pairing, the chart of the budget against L says all that a chart for each L would.
        ranks = self._by_rank if len(self._by_rank[0][index]) > 1 else self._by_rank[:1]
        for rank, own in ((rank, figures[index]) for rank, figures in enumerate(ranks) if figures[index]):
            ending, keep = self._keep(own, rank)
            self._add("leaderboard", f"leaderboard{tag}{ending}", partial(charts.leaderboard, own), place, keep)
            if len(own) > 1 and (not rank or len(result.settings[index].adversaries) > 1):
                self._add("heat", f"heat-map{tag}{ending}", partial(charts.heat_map, own), place, keep)
        breaks = self._ranked(s for s in result.break_summary if s.setting == index)
        if len({s.keep for s in breaks}) > 1:
            self._add("keeps", f"budget-by-keep{tag}", partial(against_keep, breaks), place)
        if not any(map(result.settings[index].rules.get, ("target", "promote"))):  # those count no survivors
            played = self._ranked(row for row in result.rounds if row.setting == index)
            self._add("survivors", f"survivors{tag}", partial(charts.survivors, result, index, played), place)
        if games := [s for s in result.solutions if s.setting == index and has_rivals(s) and s.budget]:
            telling = max(games, key=lambda s: len({tuple(row) for row in s.survivors}) + len(s.adversary_dominance))
            self._add("dominance", f"dominance{tag}", partial(dominance, telling), place)

    def _of_sweep(self, indices: list[int], tag: str) -> None:
        settings = [self._result.settings[index] for index in indices]
        keys = [key for key, value in settings[0].varied.items() if any(s.varied[key] != value for s in settings)]
        worst = f"each cell is the worst over {', '.join(keys[2:])}" if len(keys) > 2 else ""
        for rank, figures in enumerate(self._by_rank if keys else ()):
            if own := [s for index in indices for s in figures[index]]:
                ending, keep = self._keep(own, rank)
                draw = partial(sweep, self._result, own, keys)
                self._add("sweep", f"sweep{tag}{ending}", draw, settings[0].board, keep, worst)
