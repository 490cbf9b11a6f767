"""The figures that compare players. Exact figures are solid or filled, and upper bounds dashed or hollow."""

import math
from collections.abc import Iterable
from itertools import takewhile
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ...pages.sheet import PLAIN_NUMBERS, Sheet
from ...pages.style import COLOURS, GREY, MARKERS, colour, line_look, short, shorts
from ...support.arrays import Floats
from ...support.words import bracket
from ..document import BreakSummary, ResultDocument, RoundRow, RoundSummary, SettingRow, Solution
from ..solve import curve
from ..summary import grouped, shown

Summary = BreakSummary | RoundSummary
_STUB = 0.02  # of the axis: a line past its last known budget, long enough to be seen
BAND = "10th to 90th percentile of the trials"


def headline(result: ResultDocument, rank: int = 0) -> list[Summary]:
    """One figure for each pairing: the breaking budget at the largest `keep`, or survivors at the largest budget.

    With `rank`, it is the budget at a smaller `keep`, so many places down the setting's list.
    """
    breaks = [s for s in result.break_summary if s.keep in result.settings[s.setting].keep[rank : rank + 1]]
    if rank:
        return [*breaks]
    return [*breaks, *(s for s in result.round_summary if s.budget in (result.settings[s.setting].budgets or [])[-1:])]


def value_of(summary: Summary) -> float:
    if isinstance(summary, RoundSummary):
        return summary.mean_survivors
    return math.inf if summary.median is None else summary.median


def worst(summaries: Iterable[Summary]) -> list[Summary]:
    """Each defender's figure against its worst adversary, for each setting."""
    return [min(group, key=value_of) for group in grouped(summaries, lambda s: (s.setting, s.defender)).values()]


def ranked(summaries: list[Summary]) -> list[Summary]:
    return sorted(worst(summaries), key=lambda s: (s.setting, -value_of(s)))


def measure_of(*summaries: Summary) -> str:
    if budgets := {summary.budget for summary in summaries if isinstance(summary, RoundSummary)}:
        return (
            f"mean survivors at {f'a budget of {min(budgets):,}' if len(budgets) == 1 else 'the largest budget played'}"
        )
    return "breaking budget (points)"


def _cell_text(summary: Summary) -> str:
    if isinstance(summary, BreakSummary) and summary.lower_bound and not summary.exact:
        return bracket(summary.lower_bound, None if summary.median is None else math.ceil(summary.median))
    return shown(summary.mean_survivors if isinstance(summary, RoundSummary) else summary.median, summary.exact)


def legend(sheet: Sheet, exact: Iterable[bool], handles: list[Any], line: bool) -> None:
    """The legend, with what tells an exact figure from an upper bound."""
    for proved in sorted(set(exact), reverse=True):
        look: Any = {"color": "black", "markerfacecolor": "black" if proved else "white"}
        look |= {"linestyle": "-" if proved else "--"} if line else {"linestyle": "", "marker": "o"}
        handles.append(Line2D([], [], label="exact" if proved else "upper bound", **look))
    sheet.legend(handles)


def panels(sheet: Sheet, names: list[str]) -> list[Axes]:
    """One for each name."""
    columns = min(len(names), 2 if len(names) == 4 else 3 if len(names) < 10 else 4)
    grid = sheet.panels(len(names), columns, 3.4 if len(names) == columns and not sheet.narrow else 2.3, sharey=True)
    for axes, name in zip(grid, shorts(names, 40 if sheet.narrow else 96 // columns)):
        axes.set_title(name)
    return grid


def _row_height(names: list[str]) -> float:
    """In inches, for the name with the most lines."""
    return 0.2 + 0.16 * max(name.count("\n") + 1 for name in names)


def leaderboard(summaries: list[Summary], sheet: Sheet) -> None:
    rows = ranked(summaries)[::-1]
    names = sheet.names([s.defender for s in rows], 40)
    axes, handles = sheet.axes(0.9 + _row_height(names) * len(rows)), []
    limit = rows[0].limit if isinstance(rows[0], BreakSummary) else None
    edge = (1.4 if sheet.narrow else 1.15) * max(
        [limit or 1, *(v for s in rows for v in (value_of(s), s.high) if v is not None and v < math.inf)]
    )
    for y, s in enumerate(rows):
        value = value_of(s)
        if value < math.inf:
            band = [s.low or 0, edge if s.high is None else s.high]
            axes.plot(band, [y, y], color=COLOURS[0], alpha=0.3, linewidth=6, solid_capstyle="butt")
            face = COLOURS[0] if s.exact else "white"
            axes.plot(value, y, "o", color=COLOURS[0], markerfacecolor=face, markersize=8, clip_on=False)
        spot = (max(value, s.high or 0) if value < math.inf else 0, y)
        axes.annotate(_cell_text(s), spot, (8, 0), textcoords="offset points", va="center")
    if limit is not None:
        handles.append(axes.axvline(limit, color=GREY, linewidth=3, alpha=0.5, zorder=0, label=f"limit: {limit:,}"))
    if rows[0].trials > 1:
        handles.append(Line2D([], [], color=COLOURS[0], alpha=0.3, linewidth=6, label=BAND))
    axes.set_yticks(range(len(rows)), names)
    axes.set(xlim=(0, edge), ylim=(-0.7, len(rows) - 0.3), xlabel=measure_of(rows[0]))
    axes.locator_params("x", integer=True)
    legend(sheet, (s.exact for s in rows), handles, line=False)


def across_boards(by_board: dict[str, list[Summary]], sheet: Sheet) -> None:
    """Each defender against its worst adversary. A budget is shown as a share of its board's limit."""
    best = [worst(summaries) for summaries in by_board.values()]
    defenders = list(dict.fromkeys(s.defender for own in best for s in own))
    boards = sheet.names(list(by_board), 30)
    axes = sheet.axes(0.9 + max(_row_height(boards), 0.09 * len(defenders)) * len(boards))
    looks: list[Any] = [{"color": colour(i), "marker": MARKERS[i % len(MARKERS)]} for i in range(len(defenders))]
    for y, own in enumerate(best):
        axes.axhspan(y - 0.5, y + 0.5, color=GREY, alpha=0.1 * (y % 2), linewidth=0)
        for s in own:
            i, value = defenders.index(s.defender), s.share if isinstance(s, BreakSummary) else s.mean_survivors
            if value is not None:
                face, offset = None if s.exact else "white", 0.8 * ((i + 0.5) / len(defenders) - 0.5)
                axes.plot(value, y + offset, markerfacecolor=face, clip_on=False, **looks[i])
    names = sheet.names(defenders, 24)
    handles = [Line2D([], [], linestyle="", label=name, **look) for name, look in zip(names, looks)]
    are_breaks = isinstance(best[0][0], BreakSummary)
    if are_breaks:
        handles.append(axes.axvline(1, color=GREY, linewidth=3, alpha=0.5, zorder=0, label="limit"))
    axes.set_yticks(range(len(boards)), boards)
    axes.set(xlim=(0, None), ylim=(len(boards) - 0.5, -0.5))
    axes.set_xlabel("breaking budget ÷ limit" if are_breaks else "mean clusters surviving")
    legend(sheet, (s.exact for own in best for s in own), handles, line=False)


def survivors(result: ResultDocument, index: int, rounds: list[RoundRow], sheet: Sheet) -> None:
    setting, by_defender = result.settings[index], grouped(rounds, lambda row: row.defender)
    grid = panels(sheet, list(by_defender))
    edge = max(*(row.budget for row in rounds), setting.limits[0 if setting.budgets else -1], 1) * 1.08
    solved = [solution for solution in result.solutions if solution.setting == index]
    floor = min(setting.keep[-1] - 1, *(row.survivors for row in rounds), *(np.min(s.survivors) for s in solved))
    # A search for some values of L says nothing exact about the others.
    is_whole = setting.budgets is not None or len(setting.keep) == setting.clusters
    handles: list[Any] = []
    exact = []
    for axes, rows in zip(grid, by_defender.values()):
        handles += _draw_limit(axes, setting, edge)
        for adversary, played in grouped(rows, lambda row: row.adversary).items():
            look = line_look(list(setting.adversaries).index(adversary), len(setting.adversaries))
            budgets, means = _damage(played, solved, setting.clusters)
            exact.append(is_whole and all(row.exact for row in played))
            line: Any = {"linestyle": "-"} if exact[-1] else {"linestyle": "--", "markerfacecolor": "white"}
            end = edge if is_whole else budgets[-1] + _STUB * edge
            marked = slice(0, -1, len(budgets) // 20 + 1)
            axes.step([*budgets, end], [*means, means[-1]], where="post", markevery=marked, **line, **look)
            handles.append(Line2D([], [], linestyle="", label=short(adversary, 24), **look))
        axes.set(xlim=(-0.02 * edge, edge), ylim=(floor - 0.2, setting.clusters + 0.2), xlabel="budget (points)")
        axes.locator_params(integer=True, nbins=5)
        if axes.get_subplotspec() is None or axes.get_subplotspec().is_first_col():  # type: ignore[union-attr]
            axes.set_ylabel("mean clusters surviving" if result.trials > 1 else "clusters surviving")
    legend(sheet, exact, handles, line=True)


def _draw_limit(axes: Axes, setting: SettingRow, edge: float) -> list[Line2D]:
    """Top-K's survivors, as far as the limit is known for each L from K down."""
    known, every_keep = dict(zip(setting.keep, setting.limits)), range(setting.clusters, 0, -1)
    limits = setting.every_limit or [known[keep] for keep in takewhile(known.__contains__, every_keep)]
    if not limits:
        return []
    steps = [setting.clusters - lost for lost in range(len(limits) + 1)]
    end = limits[-1] if steps[-1] else max(edge, limits[-1])
    look: Any = {"color": GREY, "alpha": 0.35, "linewidth": 7, "label": "limit (top-K, no spread)"}
    return axes.step([0, *limits, end], [*steps, steps[-1]], where="post", **look)


def _damage(played: list[RoundRow], solved: list[Solution], clusters: int) -> tuple[list[int], Floats]:
    """One pairing's fewest survivors at each budget, from its search and from the rounds played for the solution."""
    defender, adversary = played[0].defender, played[0].adversary
    probes = {
        s.budget: s.survivors[s.defenders.index(defender)][s.adversaries.index(adversary)]
        for s in solved
        if defender in s.defenders and adversary in s.adversaries
    }
    budgets = sorted({row.budget for row in played} | probes.keys())
    means = np.minimum(curve(played, budgets, clusters), [probes.get(budget, clusters) for budget in budgets])
    return budgets, np.minimum.accumulate(means)


def shade(axes: Axes, cells: dict[tuple[int, int], Summary], shape: tuple[int, int], top: float, room: int) -> Any:
    """Each cell has its figure too, if there is `room` for so many columns of them."""
    values = np.full(shape, np.nan)
    for at, summary in cells.items():
        values[at] = min(value_of(summary), top)
        if shape[0] * shape[1] <= 400 and shape[1] <= room:
            ink = "black" if values[at] > 0.55 * top else "white"
            weight = "bold" if summary.exact else "normal"
            axes.text(at[1], at[0], _cell_text(summary), ha="center", va="center", color=ink, size=8, weight=weight)
    return axes.imshow(values, cmap="cividis", vmin=0, vmax=top, aspect="auto")


def scale_top(summaries: list[Summary]) -> float:
    """The colour scale's end. It reaches the limit, so that the best of several poor figures looks poor."""
    limits = [s.limit for s in summaries if isinstance(s, BreakSummary)]
    return max([1.0, *limits, *(v for s in summaries if (v := value_of(s)) < math.inf)])


def heat_map(summaries: list[Summary], sheet: Sheet) -> None:
    defenders = [s.defender for s in ranked(summaries)]
    adversaries = list(dict.fromkeys(s.adversary for s in summaries))
    names = sheet.names(defenders, 30)
    axes = sheet.axes(1.8 + _row_height(names) * len(names))
    cells = {(defenders.index(s.defender), adversaries.index(s.adversary)): s for s in summaries}
    image = shade(axes, cells, (len(defenders), len(adversaries)), scale_top(summaries), 4 if sheet.narrow else 10)
    axes.set_yticks(range(len(defenders)), names)
    axes.set_xticks(range(len(adversaries)), sheet.names(adversaries, 20), rotation=30, ha="right")
    sheet.figure.colorbar(image, ax=axes, format=PLAIN_NUMBERS, label=sheet.wrapped(measure_of(summaries[0]), 0.25))
