"""A sweep: curves along one key, or a phase diagram over two."""

from numbers import Real
from typing import Any

import numpy as np
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from ...pages.sheet import PLAIN_NUMBERS, Sheet
from ...pages.style import GREY, colour, line_look, short
from ...support.words import as_written
from ..document import BreakSummary, ResultDocument, SettingRow
from ..summary import grouped, worst_breaks
from .charts import BAND, Summary, legend, measure_of, panels, scale_top, shade, value_of

_MOST_TICKS = 6  # that can be read along one axis
_AXES = {
    "rules.list_size": "places on the list, R",
    "rules.keep": "clusters to keep, L",
    "rules.budgets": "budget (points)",
}
_WIDE_RANGE = 100  # a ratio of the ends past which only a log axis shows the small values


def sweep(result: ResultDocument, summaries: list[Summary], keys: list[str], sheet: Sheet) -> None:
    """Keys past the second are at their worst."""
    ticks = [_values([_swept(setting, key) for setting in result.settings]) for key in keys[:2]]

    def place(summary: Summary) -> tuple[int, ...]:
        return tuple(values.index(_swept(result.settings[summary.setting], key)) for key, values in zip(keys, ticks))

    cells = {
        defender: {at: min(group, key=value_of) for at, group in grouped(own, place).items()}
        for defender, own in grouped(summaries, lambda s: s.defender).items()
    }
    names = [_AXES.get(key, key.partition(".")[2].replace("_", " ").replace(".", ": ")) for key in keys]
    if len(ticks) == 1:
        _curves(cells, ticks[0], names[0], sheet)
    else:
        _phases(cells, ticks, names, scale_top(summaries), sheet)


def against_keep(summaries: list[BreakSummary], sheet: Sheet) -> None:
    """One setting's breaking budgets, for each L."""
    keeps = sorted({s.keep for s in summaries})
    cells: dict[str, dict[tuple[int, ...], Summary]] = {
        defender: {(keeps.index(s.keep),): s for s in own}
        for defender, own in grouped(worst_breaks(summaries), lambda s: s.defender).items()
    }
    _curves(cells, keeps, _AXES["rules.keep"], sheet)


def _swept(setting: SettingRow, key: str) -> Any:
    """Of a list of budgets or of L, a figure shows the largest."""
    value = setting.varied[key]
    return max(value) if key in ("rules.budgets", "rules.keep") and isinstance(value, list) else value


def _is_numeric(values: list[Any]) -> bool:
    return all(isinstance(value, Real) and not isinstance(value, bool) for value in values)


def _values(swept: list[Any]) -> list[Any]:
    values = list({repr(value): value for value in swept}.values())
    return sorted(values) if _is_numeric(values) else values


def _curves(cells: dict[str, dict[tuple[int, ...], Summary]], values: list[Any], key: str, sheet: Sheet) -> None:
    axes, handles = sheet.axes(3.8), list[Any]()
    x = np.array(values, dtype=float) if _is_numeric(values) else np.arange(len(values))
    limits = np.full(len(values), np.nan)
    for i, (defender, own) in enumerate(cells.items()):
        middle, low, high = np.full((3, len(values)), np.nan)  # a value that is missing leaves a gap
        for (at,), s in own.items():
            middle[at], low[at], high[at] = np.array([value_of(s), s.low, s.high], dtype=float)
            limits[at] = s.limit if isinstance(s, BreakSummary) else np.nan
        middle[np.isinf(middle)] = np.nan
        proved = all(s.exact for s in own.values())
        axes.fill_between(x, low, high, color=colour(i), alpha=0.15, linewidth=0)
        look: Any = {"linestyle": "-" if proved else "--", "markerfacecolor": None if proved else "white"}
        handles += axes.plot(x, middle, label=short(defender, 24), **line_look(i, len(cells)), **look)
    if any(s.trials > 1 for own in cells.values() for s in own.values()):
        handles.append(Patch(color=GREY, alpha=0.15, label=BAND))
    if not np.isnan(limits).all():
        handles += axes.plot(x, limits, color=GREY, alpha=0.35, linewidth=6, zorder=0, label="limit")
    if not _is_numeric(values):
        _label(axes.xaxis, values)
    elif x[0] > 0 and x[-1] >= _WIDE_RANGE * x[0]:
        axes.set_xscale("log")
        axes.xaxis.set(major_formatter=PLAIN_NUMBERS, minor_formatter="")
    elif all(isinstance(value, int) for value in values):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.update_datalim([(x[0], 0), (x[-1], 0)])
    axes.autoscale_view()
    everyone = [s for own in cells.values() for s in own.values()]
    axes.set(xlabel=short(key, 40), ylabel=measure_of(*everyone))
    legend(sheet, (s.exact for s in everyone), handles, line=True)


def _phases(
    cells: dict[str, dict[tuple[int, ...], Summary]], ticks: list[list[Any]], keys: list[str], top: float, sheet: Sheet
) -> None:
    grid = panels(sheet, list(cells))
    for axes, own in zip(grid, cells.values()):
        image = shade(axes, {(y, x): s for (x, y), s in own.items()}, (len(ticks[1]), len(ticks[0])), top, 5)
        axes.set_ylim(-0.5, len(ticks[1]) - 0.5)
        _label(axes.xaxis, ticks[0])
        _label(axes.yaxis, ticks[1])
        axes.set(xlabel=short(keys[0]), ylabel=short(keys[1]))
    sheet.figure.colorbar(image, ax=grid, label=measure_of(*own.values()), format=PLAIN_NUMBERS)


def _label(axis: Any, values: list[Any]) -> None:
    step = len(values) // _MOST_TICKS + 1
    axis.set_ticks(range(0, len(values), step), [short(as_written(value), 14) for value in values[::step]])
