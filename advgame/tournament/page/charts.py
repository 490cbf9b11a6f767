"""The figures that compare players. Exact figures are solid or filled, and upper bounds dashed or hollow."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ...pages.style import COLOURS, GREY, MARKERS, PLAIN_NUMBERS, apart, canvas, colour, short, shorts, styled
from ...support.arrays import Floats
from ...support.words import bracket
from ..result import BreakSummary, Result, RoundRow, RoundSummary, Solution
from ..solve import curve
from ..summary import grouped, shown

Summary = BreakSummary | RoundSummary
_STUB = 0.02  # of the axis: a line past its last known budget, long enough to be seen
BAND = "10th to 90th percentile of the trials"


def headline(result: Result, rank: int = 0) -> list[Summary]:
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


def legend(figure: Figure, exact: Iterable[bool], handles: list[Any], line: bool) -> None:
    """The legend, with what tells an exact figure from an upper bound."""
    for proved in sorted(set(exact), reverse=True):
        look: Any = {"color": "black", "markerfacecolor": "black" if proved else "white"}
        look |= {"linestyle": "-" if proved else "--"} if line else {"linestyle": "", "marker": "o" if proved else "<"}
        handles.append(Line2D([], [], label="exact" if proved else "upper bound", **look))
    figure.legend(handles, [h.get_label() for h in handles], loc="outside lower center", ncols=min(len(handles), 4))


def panels(names: list[str], extra_height: float = 0.0) -> tuple[Figure, list[Axes]]:
    columns = min(len(names), 2 if len(names) == 4 else 3 if len(names) < 10 else 4)
    rows = -(-len(names) // columns)
    figure = canvas(9 if columns > 1 else 7, (3.2 if rows == 1 else 2.1 * rows) + 0.8 + extra_height)
    grid = list(figure.subplots(rows, columns, squeeze=False, sharey=True).flat)
    for axes in grid[len(names) :]:
        axes.remove()
    for axes, name in zip(grid, shorts(names, 96 // columns)):
        axes.set_title(name, fontsize=9)
    return figure, grid[: len(names)]


def _row_height(names: list[str], width: int) -> float:
    """In inches, for the name with the most lines."""
    return 0.2 + 0.16 * max(short(name, width).count("\n") + 1 for name in names)


@styled()
def leaderboard(summaries: list[Summary]) -> Figure:
    rows = ranked(summaries)[::-1]
    figure = canvas(9, 1.4 + _row_height([s.defender for s in rows], 40) * len(rows))
    axes, handles = figure.subplots(), []
    limit = rows[0].limit if isinstance(rows[0], BreakSummary) else None
    edge = 1.15 * max([limit or 1, *(v for s in rows for v in (value_of(s), s.high) if v is not None and v < math.inf)])
    for y, s in enumerate(rows):
        value = value_of(s)
        if value < math.inf:
            band = [s.low or 0, edge if s.high is None else s.high]
            axes.plot(band, [y, y], color=COLOURS[0], alpha=0.3, linewidth=6, solid_capstyle="butt")
            marker, face = ("o", COLOURS[0]) if s.exact else ("<", "white")
            axes.plot(value, y, marker, color=COLOURS[0], markerfacecolor=face, markersize=8, clip_on=False)
        spot = (value if value < math.inf else 0, y)
        axes.annotate(_cell_text(s), spot, (8, 0), textcoords="offset points", va="center")
    if limit is not None:
        handles.append(axes.axvline(limit, color=GREY, linewidth=3, alpha=0.5, zorder=0, label=f"limit: {limit:,}"))
    if rows[0].trials > 1:
        handles.append(Line2D([], [], color=COLOURS[0], alpha=0.3, linewidth=6, label=BAND))
    axes.set_yticks(range(len(rows)), shorts([s.defender for s in rows], 40))
    axes.set(xlim=(0, edge), ylim=(-0.7, len(rows) - 0.3), xlabel=measure_of(rows[0]))
    axes.xaxis.set(major_locator=MaxNLocator(integer=True), major_formatter=PLAIN_NUMBERS)
    legend(figure, (s.exact for s in rows), handles, line=False)
    return figure


@styled()
def survivors(result: Result, index: int, rounds: list[RoundRow]) -> Figure:
    setting = result.settings[index]
    by_defender = grouped(rounds, lambda row: row.defender)
    figure, grid = panels(list(by_defender), 0.3 * (len(setting.adversaries) // 4))
    edge = max(*(row.budget for row in rounds), setting.limits[0 if setting.budgets else -1], 1) * 1.08
    solved = [solution for solution in result.solutions if solution.setting == index]
    floor = min(setting.keep[-1] - 1, *(row.survivors for row in rounds), *(np.min(s.survivors) for s in solved))
    # A search for some values of L says nothing exact about the others.
    is_whole = setting.budgets is not None or len(setting.keep) == setting.clusters
    handles: dict[str, Any] = {}
    exact = []
    for axes, rows in zip(grid, by_defender.values()):
        steps = [setting.keep[0], *(keep - 1 for keep in setting.keep)]
        corners = [0, *setting.limits, max(edge if setting.keep[-1] == 1 else 0, setting.limits[-1])]
        grey: Any = {"color": GREY, "alpha": 0.35, "linewidth": 6, "label": "limit (top-K, no spread)"}
        (handles["\0"],) = axes.step(corners, [*steps, steps[-1]], where="post", **grey)
        for adversary, played in grouped(rows, lambda row: row.adversary).items():
            i = list(setting.adversaries).index(adversary)
            budgets, means = _damage(played, solved, setting.clusters)
            exact.append(is_whole and all(row.exact for row in played))
            look: Any = {"color": colour(i), "marker": MARKERS[i % 5], "markersize": 5}
            line: Any = {"linestyle": "-"} if exact[-1] else {"linestyle": "--", "markerfacecolor": "white"}
            end = edge if is_whole else budgets[-1] + _STUB * edge
            marked = slice(0, -1, len(budgets) // 20 + 1)
            axes.step(
                [*budgets, end],
                [*means, means[-1]],
                where="post",
                markevery=marked,
                transform=apart(axes, i, len(setting.adversaries)),
                **line,
                **look,
            )
            handles[adversary] = Line2D([], [], linestyle="", label=short(adversary, 24), **look)
        axes.set(xlim=(-0.02 * edge, edge), ylim=(floor - 0.2, setting.clusters + 0.2))
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.xaxis.set(major_locator=MaxNLocator(4, integer=True), major_formatter=PLAIN_NUMBERS)
        if axes in grid[-4:]:
            axes.set_xlabel("budget (points)")
    figure.supylabel("mean clusters surviving" if result.trials > 1 else "clusters surviving", fontsize=9)
    legend(figure, exact, list(handles.values()), line=True)
    return figure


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


def shade(axes: Axes, cells: dict[tuple[int, int], Summary], shape: tuple[int, int], top: float) -> Any:
    values = np.full(shape, np.nan)
    for at, summary in cells.items():
        values[at] = min(value_of(summary), top)
        if shape[0] * shape[1] <= 400 and shape[1] <= 12:
            ink = "black" if values[at] > 0.55 * top else "white"
            weight = "bold" if summary.exact else "normal"
            axes.text(at[1], at[0], _cell_text(summary), ha="center", va="center", color=ink, size=8, weight=weight)
    return axes.imshow(values, cmap="cividis", vmin=0, vmax=top, aspect="auto")


def scale_top(summaries: list[Summary]) -> float:
    """The colour scale's end. It reaches the limit, so that the best of several poor figures looks poor."""
    limits = [s.limit for s in summaries if isinstance(s, BreakSummary)]
    return max([1.0, *limits, *(v for s in summaries if (v := value_of(s)) < math.inf)])


@styled()
def heat_map(summaries: list[Summary]) -> Figure:
    defenders = [s.defender for s in ranked(summaries)]
    adversaries = list(dict.fromkeys(s.adversary for s in summaries))
    figure = canvas(min(5.5 + 1.1 * len(adversaries), 14), 2.2 + _row_height(defenders, 30) * len(defenders))
    axes = figure.subplots()
    cells = {(defenders.index(s.defender), adversaries.index(s.adversary)): s for s in summaries}
    image = shade(axes, cells, (len(defenders), len(adversaries)), scale_top(summaries))
    axes.set_yticks(range(len(defenders)), shorts(defenders))
    axes.set_xticks(range(len(adversaries)), shorts(adversaries, 20), rotation=30, ha="right")
    axes.set_title(measure_of(summaries[0]), fontsize=9)
    figure.colorbar(image, format=PLAIN_NUMBERS)
    return figure
