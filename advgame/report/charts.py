"""The figures that compare players. Exact figures are solid or filled, and upper bounds dashed or hollow."""

import math
from collections.abc import Iterable
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator

from ..tournament.result import BreakSummary, Result, RoundRow, RoundSummary, Solution
from ..tournament.solve import curve
from ..tournament.summary import grouped, shown
from .style import COLOURS, GREY, MARKERS, canvas, colour, short, styled

Summary = BreakSummary | RoundSummary
_PLAIN = FuncFormatter(lambda value, _: f"{value:,.0f}" if 1000 <= abs(value) < 1e7 else f"{value:.3g}")


def headline(result: Result) -> list[Summary]:
    """One figure for each pairing: the breaking budget at the largest `keep`, or survivors at the largest budget."""
    breaks = [s for s in result.break_summary if s.keep == result.settings[s.setting].keep[0]]
    return [*breaks, *(s for s in result.round_summary if s.budget in (result.settings[s.setting].budgets or [])[-1:])]


def _value(summary: Summary) -> float:
    if isinstance(summary, RoundSummary):
        return summary.mean_survivors
    return math.inf if summary.median is None else summary.median


def worst(summaries: Iterable[Summary]) -> list[Summary]:
    """Each defender's figure against its worst adversary, for each setting."""
    return [min(group, key=_value) for group in grouped(summaries, lambda s: (s.setting, s.defender)).values()]


def ranked(summaries: list[Summary]) -> list[Summary]:
    return sorted(worst(summaries), key=lambda s: (s.setting, -_value(s)))


def _measure(summary: Summary) -> str:
    if isinstance(summary, RoundSummary):
        return f"mean survivors at a budget of {summary.budget:,}"
    return "breaking budget (points)"


def _cell_text(summary: Summary) -> str:
    return shown(summary.mean_survivors if isinstance(summary, RoundSummary) else summary.median, summary.exact)


def _key(figure: Figure, exact: Iterable[bool], handles: list[Any], line: bool) -> None:
    """The legend, with what tells an exact figure from an upper bound."""
    for proved in sorted(set(exact), reverse=True):
        look: Any = (
            {"linestyle": "-" if proved else "--"} if line else {"linestyle": "", "marker": "o" if proved else "<"}
        )
        handles.append(
            Line2D(
                [],
                [],
                color="black",
                markerfacecolor="black" if proved else "white",
                label="exact" if proved else "upper bound",
                **look,
            )
        )
    figure.legend(handles, [h.get_label() for h in handles], loc="outside lower center", ncols=min(len(handles), 4))


def _panels(names: list[str], extra_height: float = 0.0) -> tuple[Figure, list[Axes]]:
    columns = min(len(names), 2 if len(names) == 4 else 3 if len(names) < 10 else 4)
    rows = -(-len(names) // columns)
    figure = canvas(9 if columns > 1 else 7, (3.2 if rows == 1 else 2.1 * rows) + 0.8 + extra_height)
    grid = list(figure.subplots(rows, columns, squeeze=False, sharey=True).flat)
    for axes in grid[len(names) :]:
        axes.remove()
    for axes, name in zip(grid, names):
        axes.set_title(short(name, 96 // columns), fontsize=9)
    return figure, grid[: len(names)]


@styled()
def leaderboard(summaries: list[Summary]) -> Figure:
    rows = ranked(summaries)[::-1]
    figure = canvas(9, 1.4 + 0.36 * len(rows))
    axes, handles = figure.subplots(), []
    limit = rows[0].limit if isinstance(rows[0], BreakSummary) else None
    edge = 1.15 * max([limit or 1, *(v for s in rows for v in (_value(s), s.high) if v is not None and v < math.inf)])
    for y, s in enumerate(rows):
        value = _value(s)
        if value < math.inf:
            axes.plot(
                [s.low or 0, edge if s.high is None else s.high],
                [y, y],
                color=COLOURS[0],
                alpha=0.3,
                linewidth=6,
                solid_capstyle="butt",
            )
            axes.plot(
                value,
                y,
                "o" if s.exact else "<",
                color=COLOURS[0],
                markerfacecolor=COLOURS[0] if s.exact else "white",
                markersize=8,
                clip_on=False,
            )
        axes.annotate(
            _cell_text(s), (value if value < math.inf else 0, y), (8, 0), textcoords="offset points", va="center"
        )
    if limit is not None:
        handles.append(axes.axvline(limit, color=GREY, linewidth=3, alpha=0.5, zorder=0, label=f"limit: {limit:,}"))
    if rows[0].trials > 1:
        handles.append(Line2D([], [], color=COLOURS[0], alpha=0.3, linewidth=6, label="10th to 90th percentile"))
    axes.set_yticks(range(len(rows)), [short(s.defender, 40) for s in rows])
    axes.set(xlim=(0, edge), ylim=(-0.7, len(rows) - 0.3), xlabel=_measure(rows[0]))
    axes.xaxis.set_major_formatter(_PLAIN)
    _key(figure, (s.exact for s in rows), handles, line=False)
    return figure


@styled()
def survivors(result: Result, index: int, rounds: list[RoundRow]) -> Figure:
    setting = result.settings[index]
    by_defender = grouped(rounds, lambda row: row.defender)
    figure, grid = _panels(list(by_defender), 0.3 * (len(setting.adversaries) // 4))
    edge = max(*(row.budget for row in rounds), setting.limits[0 if setting.budgets else -1], 1) * 1.08
    floor = min(setting.keep[-1] - 1, *(row.survivors for row in rounds))
    handles: dict[str, Any] = {}
    exact = []
    for axes, rows in zip(grid, by_defender.values()):
        steps = [setting.keep[0], *(keep - 1 for keep in setting.keep)]
        handles["\0"] = axes.step(
            [0, *setting.limits, max(edge, setting.limits[-1])],
            [*steps, steps[-1]],
            where="post",
            color=GREY,
            alpha=0.35,
            linewidth=6,
            label="limit (top-K, no spread)",
        )[0]
        for adversary, played in grouped(rows, lambda row: row.adversary).items():
            i, budgets = list(setting.adversaries).index(adversary), sorted({row.budget for row in played})
            means = curve(played, budgets, setting.clusters)
            exact.append(all(row.exact for row in played))
            look: Any = {"color": colour(i), "marker": MARKERS[i % 5], "markersize": 5}
            axes.step(
                [*budgets, edge],
                [*means, means[-1]],
                where="post",
                linestyle="-" if exact[-1] else "--",
                markerfacecolor=None if exact[-1] else "white",
                markevery=slice(0, -1, len(budgets) // 20 + 1),
                **look,
            )
            handles[adversary] = Line2D([], [], linestyle="", label=short(adversary, 24), **look)
        axes.set(xlim=(-0.02 * edge, edge), ylim=(floor - 0.2, setting.clusters + 0.2))
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.xaxis.set(major_locator=MaxNLocator(4, integer=True), major_formatter=_PLAIN)
        if axes in grid[-4:]:
            axes.set_xlabel("budget (points)")
    figure.supylabel("mean clusters surviving" if result.trials > 1 else "clusters surviving", fontsize=9)
    _key(figure, exact, list(handles.values()), line=True)
    return figure


def _shade(axes: Axes, cells: dict[tuple[int, int], Summary], shape: tuple[int, int], top: float) -> Any:
    values = np.full(shape, np.nan)
    for at, summary in cells.items():
        values[at] = min(_value(summary), top)
        if shape[0] * shape[1] <= 400 and shape[1] <= 12:
            ink = "black" if values[at] > 0.55 * top else "white"
            axes.text(
                at[1],
                at[0],
                _cell_text(summary),
                ha="center",
                va="center",
                color=ink,
                fontsize=8,
                fontweight="bold" if summary.exact else "normal",
            )
    return axes.imshow(values, cmap="cividis", vmin=0, vmax=top, aspect="auto")


def _top(summaries: list[Summary]) -> float:
    """The colour scale's end. It reaches the limit, so that the best of several poor figures looks poor."""
    limits = [s.limit for s in summaries if isinstance(s, BreakSummary)]
    return max([1.0, *limits, *(v for s in summaries if (v := _value(s)) < math.inf)])


@styled()
def heat_map(summaries: list[Summary]) -> Figure:
    defenders = [s.defender for s in ranked(summaries)]
    adversaries = list(dict.fromkeys(s.adversary for s in summaries))
    figure = canvas(min(4.5 + 1.1 * len(adversaries), 14), 1.9 + 0.36 * len(defenders))
    axes = figure.subplots()
    cells = {(defenders.index(s.defender), adversaries.index(s.adversary)): s for s in summaries}
    image = _shade(axes, cells, (len(defenders), len(adversaries)), _top(summaries))
    axes.set_yticks(range(len(defenders)), [short(name) for name in defenders])
    axes.set_xticks(range(len(adversaries)), [short(name, 20) for name in adversaries], rotation=30, ha="right")
    axes.set_title(_measure(summaries[0]), fontsize=9)
    figure.colorbar(image, format=_PLAIN)
    return figure


@styled()
def sweep(result: Result, summaries: list[Summary], keys: list[str]) -> Figure:
    """Curves along one swept key, or a phase diagram over two. Any others are at their worst."""
    ticks = [list({repr(s.varied[key]): s.varied[key] for s in result.settings}.values()) for key in keys[:2]]

    def place(summary: Summary) -> tuple[int, ...]:
        return tuple(values.index(result.settings[summary.setting].varied[key]) for key, values in zip(keys, ticks))

    by_defender = grouped(summaries, lambda s: s.defender)
    figure, grid = _panels(list(by_defender))
    for axes, own in zip(grid, by_defender.values()):
        cells = {at: min(group, key=_value) for at, group in sorted(grouped(own, place).items())}
        if len(ticks) == 2:
            image = _shade(
                axes, {(y, x): s for (x, y), s in cells.items()}, (len(ticks[1]), len(ticks[0])), _top(summaries)
            )
            axes.set_ylim(-0.5, len(ticks[1]) - 0.5)
            step = len(ticks[1]) // 10 + 1
            axes.set_yticks(range(0, len(ticks[1]), step), [short(value, 12) for value in ticks[1][::step]])
        else:
            x, rows = [at[0] for at in cells], list(cells.values())
            proved = all(s.exact for s in rows)
            values = np.array([[_value(s), s.low, s.high, getattr(s, "limit", None)] for s in rows], dtype=float)
            values[np.isinf(values)] = np.nan
            axes.fill_between(x, values[:, 1], values[:, 2], color=COLOURS[0], alpha=0.2, linewidth=0)
            limit = axes.plot(x, values[:, 3], color=GREY, alpha=0.35, linewidth=6, label="limit")
            axes.plot(
                x,
                values[:, 0],
                "o-" if proved else "<--",
                color=COLOURS[0],
                markerfacecolor=None if proved else "white",
            )
            axes.update_datalim([(0, 0)])
            axes.autoscale_view()
            axes.yaxis.set_major_formatter(_PLAIN)
        step = len(ticks[0]) // 7 + 1
        axes.set_xticks(range(0, len(ticks[0]), step), [short(value, 12) for value in ticks[0][::step]])
        axes.set_xlabel(short(keys[0]))
    if len(ticks) == 2:
        figure.supylabel(short(keys[1]), fontsize=9)
        figure.colorbar(image, ax=grid, label=_measure(summaries[0]), format=_PLAIN)
    else:
        figure.supylabel(_measure(summaries[0]), fontsize=9)
        _key(
            figure,
            (s.exact for s in summaries),
            list(limit) if isinstance(summaries[0], BreakSummary) else [],
            line=True,
        )
    return figure


@styled()
def dominance(solution: Solution) -> Figure:
    """Each side's players in layers. Players with the same payoffs share a box."""
    payoffs = np.round(solution.survivors, 9)
    sides = [
        ("Defenders", solution.defenders, solution.defender_dominance, payoffs),
        ("Adversaries", solution.adversaries, solution.adversary_dominance, payoffs.T),
    ]
    drawn = []
    for title, names, edges, rows in sides:
        if len(names) > 1:
            twins = grouped(range(len(names)), lambda i: rows[i].tobytes()).values()  # noqa: B023
            box = {names[i]: tuple(names[j] for j in group) for group in twins for i in group}
            graph: nx.DiGraph = nx.DiGraph()
            graph.add_nodes_from(box.values())
            graph.add_edges_from((box[a], box[b]) for a, b in edges)
            layers = [sorted(layer) for layer in nx.topological_generations(graph)]
            # Five boxes fit across a page.
            layers = [layer[i : i + 5] for layer in layers for i in range(0, len(layer), 5)]
            labels = {node: "\n".join(short(name, 24) for name in node) for node in graph}
            heights = [0.45 + 0.15 * max(labels[node].count("\n") + 1 for node in layer) for layer in layers]
            drawn.append((title, graph, layers, labels, heights))
    totals = [sum(side[-1]) + 0.3 for side in drawn]
    figure = canvas(9, sum(totals) + 0.2)
    for axes, (title, graph, layers, labels, heights) in zip(
        figure.subplots(len(drawn), squeeze=False, height_ratios=totals)[:, 0], drawn
    ):
        middles = np.cumsum(heights) - np.array(heights) / 2
        frame = {"boxstyle": "round,pad=0.35", "facecolor": "#EAF3FA", "edgecolor": COLOURS[0]}
        boxes = {
            node: axes.text((i + 0.5) / len(layer), -y, labels[node], ha="center", va="center", fontsize=8, bbox=frame)
            for layer, y in zip(layers, middles)
            for i, node in enumerate(layer)
        }
        for a, b in graph.edges:
            arrow = {"arrowstyle": "-|>", "color": GREY, "shrinkA": 4, "shrinkB": 4}
            axes.annotate(
                "", (0.5, 1), (0.5, 0), boxes[b], boxes[a], arrowprops=arrow, zorder=0, annotation_clip=False
            ).set_in_layout(False)
        axes.set(xlim=(0, 1), ylim=(-sum(heights), 0), title=f"{title} at a budget of {solution.budget:,}")
        axes.set_axis_off()
    return figure
