"""Rows summed up over trials, and the answer in words."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from ..support import words
from .result import BreakRow, BreakSummary, Result, RoundRow, RoundSummary, SettingRow

T = TypeVar("T")


def grouped(rows: Iterable[T], key: Callable[[T], Any]) -> dict[Any, list[T]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups


def _spread(values: list[int | None]) -> dict[str, Any]:
    """The median and the 10th and 90th percentiles. None, for no break found, is above every number."""
    ranked = sorted(values, key=lambda value: math.inf if value is None else value)
    n = len(ranked)
    below, above = ranked[(n - 1) // 2], ranked[n // 2]
    median = None if below is None or above is None else below if below == above else (below + above) / 2
    return {"trials": n, "median": median, "low": ranked[(n - 1) // 10], "high": ranked[-1 - (n - 1) // 10]}


def break_summary(rows: list[BreakRow]) -> list[BreakSummary]:
    summaries = []
    for (setting, defender, adversary, keep), group in grouped(
        rows, lambda r: (r.setting, r.defender, r.adversary, r.keep)
    ).items():
        spread, limit = _spread([row.breaking_budget for row in group]), group[0].limit
        attacks = Counter(row.attack for row in group if row.attack)
        summaries.append(BreakSummary(
            setting=setting, defender=defender, adversary=adversary, keep=keep, limit=limit, **spread,
            exact=all(row.exact for row in group), attack=attacks.most_common(1)[0][0] if attacks else None,
            share=spread["median"] / limit if spread["median"] is not None and limit else None,
        ))  # fmt: skip
    return summaries


def round_summary(rows: list[RoundRow], settings: list[SettingRow]) -> list[RoundSummary]:
    """For rounds at fixed budgets. Of a search, only the clean round is the same in every trial."""
    summaries = []
    common = (row for row in rows if settings[row.setting].budgets or row.budget == 0)
    for (setting, defender, adversary, budget), group in grouped(
        common, lambda r: (r.setting, r.defender, r.adversary, r.budget)
    ).items():
        errors = [row.error for row in group if row.error is not None]
        complete = len(errors) == len(group)  # a mean without the worst trials would flatter
        summaries.append(RoundSummary(
            setting=setting, defender=defender, adversary=adversary, budget=budget,
            **_spread([row.fewest_survivors for row in group]), exact=all(row.exact for row in group),
            mean_survivors=statistics.fmean(row.fewest_survivors for row in group),
            mean_error=statistics.fmean(errors) if complete else None,
            error_se=statistics.stdev(errors) / len(errors) ** 0.5 if complete and len(errors) > 1 else None,
        ))  # fmt: skip
    return summaries


def worst_breaks(summaries: Iterable[BreakSummary]) -> list[BreakSummary]:
    """For each setting, defender and `keep`, the adversary with the cheapest median break."""
    groups = grouped(summaries, lambda s: (s.setting, s.defender, s.keep)).values()
    return [min(group, key=lambda s: (math.inf if s.median is None else s.median, not s.exact)) for group in groups]


def place_of(result: Result, setting: int) -> str:
    """What tells a setting from the others; nothing if it is the only one."""
    own = result.settings[setting]
    several = result.settings[0].board != result.settings[-1].board
    return ", ".join(
        [own.board] * several + [f"{key.partition('.')[2]} = {value}" for key, value in own.varied.items()]
    )


def sentences(result: Result, setting: int) -> list[str]:
    """One sentence for each defender, the strongest first."""
    own = result.settings[setting]
    lines = []
    if own.budgets is None:
        top = [s for s in worst_breaks(result.break_summary) if s.setting == setting and s.keep == own.keep[0]]
        for s in sorted(top, key=lambda s: -math.inf if s.median is None else -s.median):
            budget = None if s.median is None else math.ceil(s.median)
            line = words.verdict(s.defender, budget, s.exact, s.keep, own.clusters, own.points, own.rules["threat"])
            lines.append(line + (f" (The median of {s.trials} trials.)" if s.trials > 1 else ""))
        return lines
    last = (s for s in result.round_summary if s.setting == setting and s.budget == own.budgets[-1])
    worst = [min(group, key=lambda s: s.mean_survivors) for group in grouped(last, lambda s: s.defender).values()]
    for r in sorted(worst, key=lambda s: -s.mean_survivors):
        mean = f", on average over {r.trials} trials" if r.trials > 1 else ""
        bound = "no move does more damage" if r.exact else "another move may do more damage"
        lines.append(
            f"At a budget of {words.count(r.budget, 'point')}, {r.defender} keeps {r.mean_survivors:.3g} of "
            f"{words.count(own.clusters, 'cluster')}{mean}; {bound}."
        )
    return lines


def answer(result: Result) -> str:
    """The headline: the first setting's strongest defender."""
    lines = sentences(result, 0)
    if not lines:
        return "No match of the first setting finished."
    place, rivals = place_of(result, 0), len(lines) - 1
    beside = f" No other of the {rivals + 1} defenders did better." if rivals else ""
    return (f"On {place}: " if place else "") + lines[0] + beside


def shown(value: float | None, exact: bool) -> str:
    """A budget or a number of survivors. An upper bound is marked as one wherever it stands."""
    if value is None:
        return "none found"
    text = words.figure(value) if value >= 10 or value == int(value) else f"{value:.3g}"
    return text if exact or value == 0 else f"≤ {text}"
