"""Rows summed up over trials, and the answer in words."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

from ..search.verdict import Verdict
from ..support import words
from .document import BreakRow, BreakSummary, Group, ResultDocument, RoundRow, RoundSummary, SettingRow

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


def break_summary(rows: list[BreakRow], trials: int) -> list[BreakSummary]:
    summaries = []
    for group in grouped(rows, lambda r: (r.setting, r.defender, r.adversary, r.keep)).values():
        spread, limit = _spread([row.breaking_budget for row in group]), group[0].limit
        attacks = Counter(row.attack for row in group if row.attack)
        proved = [row.lower_bound for row in group if row.lower_bound is not None]
        summary = BreakSummary(
            **_shared(group, trials),
            **spread,
            keep=group[0].keep,
            limit=limit,
            attack=attacks.most_common(1)[0][0] if attacks else None,
            share=spread["median"] / limit if spread["median"] is not None and limit else None,
            lower_bound=min(proved) if len(proved) == len(group) else None,
        )
        summaries.append(summary)
    return summaries


def round_summary(rows: list[RoundRow], settings: list[SettingRow], trials: int) -> list[RoundSummary]:
    """For rounds at fixed budgets. Of a search, only the clean round is the same in every trial."""
    summaries = []
    common = (row for row in rows if settings[row.setting].budgets or row.budget == 0)
    for group in grouped(common, lambda r: (r.setting, r.defender, r.adversary, r.budget)).values():
        errors = [row.error for row in group if row.error is not None]
        complete = len(errors) == len(group)  # a mean without the worst trials would flatter
        summary = RoundSummary(
            **_shared(group, trials),
            **_spread([row.fewest_survivors for row in group]),
            budget=group[0].budget,
            mean_survivors=statistics.fmean(row.fewest_survivors for row in group),
            mean_error=statistics.fmean(errors) if complete else None,
            error_se=statistics.stdev(errors) / len(errors) ** 0.5 if complete and len(errors) > 1 else None,
        )
        summaries.append(summary)
    return summaries


def _shared(group: list[Any], trials: int) -> dict[str, Any]:
    return {
        "setting": group[0].setting,
        "defender": group[0].defender,
        "adversary": group[0].adversary,
        "exact": all(row.exact for row in group),
        "cut_short": len(group) < trials or any(row.cut_short for row in group),
    }


def unranked(result: ResultDocument) -> set[tuple[int, str]]:
    """The settings and defenders with a match that failed, was cut short or was never played."""
    groups: list[Group] = [*result.break_summary, *result.round_summary]
    finished = {(s.setting, s.defender, s.adversary) for s in groups if not s.cut_short and s.trials == result.trials}
    return {
        (index, defender)
        for index, setting in enumerate(result.settings)
        for defender in setting.defenders
        if any((index, defender, adversary) not in finished for adversary in setting.adversaries)
    }


def worst_breaks(summaries: Iterable[BreakSummary]) -> list[BreakSummary]:
    """For each setting, defender and `keep`, the adversary with the cheapest median break."""
    groups = grouped(summaries, lambda s: (s.setting, s.defender, s.keep)).values()
    return [min(group, key=lambda s: (math.inf if s.median is None else s.median, not s.exact)) for group in groups]


def place_of(result: ResultDocument, setting: int, with_board: bool = False) -> str:
    """What tells a setting from the others; nothing if it is the only one."""
    own = result.settings[setting]
    board = [own.board] if with_board or result.settings[0].board != result.settings[-1].board else []
    if with_board and own.board == "board":  # the name of one that was given none
        board = [f"{words.count(own.points, 'point')} in {words.count(own.clusters, 'cluster')}"]
    return ", ".join([*board, *(f"{key.partition('.')[2]} = {value}" for key, value in own.varied.items())])


class Standing(NamedTuple):
    """One defender's result in a setting. `score` is None if it cannot be ranked, and else higher is better."""

    defender: str
    score: float | None
    sentence: str
    details: list[str]


def standings(result: ResultDocument, setting: int) -> list[Standing]:
    """The strongest defender first, and those with unfinished matches last."""
    own = result.settings[setting]
    found = _searches(result, setting) if own.budgets is None else _last_rounds(result, setting)
    apart = [name for index, name in unranked(result) if index == setting]
    ranked = sorted((s for s in found if s.defender not in apart), key=lambda s: -(s.score or 0))
    for name in filter(apart.__contains__, own.defenders):
        so_far = [s.sentence for s in found if s.defender == name and s.score != math.inf]
        sentence = " ".join([f"{name} is not ranked, since not all of its matches finished.", *so_far])
        ranked.append(Standing(name, None, sentence, []))
    return ranked


def _searches(result: ResultDocument, setting: int) -> Iterator[Standing]:
    own = result.settings[setting]
    rows = grouped(
        (r for r in result.breaks if (r.setting, r.keep) == (setting, own.keep[0])), lambda r: (r.defender, r.adversary)
    )
    for s in worst_breaks(s for s in result.break_summary if (s.setting, s.keep) == (setting, own.keep[0])):
        row = rows[s.defender, s.adversary][0] if s.trials == 1 else None  # a median is no one break
        verdict = Verdict(
            defender=s.defender,
            budget=None if s.median is None else math.ceil(s.median),
            exact=s.exact,
            keep=s.keep,
            clusters=own.clusters,
            points=own.points,
            rules=own.rules,
            fallen=0 if row is None else len(row.lost) if row.survivors is None else own.clusters - row.survivors,
            lost=row.lost if row else (),
            lower_bound=s.lower_bound,
            cut_short=s.cut_short,
        )
        sentence = str(verdict) if row else f"{verdict} (The median of {s.trials} trials; it may cost more clusters.)"
        details = []
        if row and row.shuffle:
            details.append(str(row.shuffle))
        elif row and len(row.lost) == 1:
            details.append(f"Lost: {words.isolated(row.lost[0])}.")
        yield Standing(s.defender, math.inf if s.median is None else s.median, sentence, details)


def _last_rounds(result: ResultDocument, setting: int) -> Iterator[Standing]:
    own = result.settings[setting]
    last = (s for s in result.round_summary if s.setting == setting and s.budget in (own.budgets or [])[-1:])
    for group in grouped(last, lambda s: s.defender).values():
        r = min(group, key=lambda s: s.mean_survivors)
        mean = f", on average over {r.trials} trials" if r.trials > 1 else ""
        bound = "no move does more damage" if r.exact else "another move may do more damage"
        sentence = (
            f"At a budget of {words.count(r.budget, 'point')}, {r.defender} keeps {r.mean_survivors:.3g} of "
            f"{words.count(own.clusters, 'cluster')}{mean}; {bound}."
        )
        place = (setting, r.defender, r.adversary, r.budget)
        same = (row for row in result.rounds if (row.setting, row.defender, row.adversary, row.budget) == place)
        details = [str(row.shuffle) for row in same if row.shuffle] if r.trials == 1 else []
        yield Standing(r.defender, r.mean_survivors, sentence, details)


def answer(result: ResultDocument) -> str:
    """The headline: who did best over the settings, and the first setting's strongest defender."""
    return " ".join(filter(None, [_over_the_settings(result), _in_the_first_setting(result)]))


def _over_the_settings(result: ResultDocument) -> str:
    if len(result.settings) == 1:
        return ""
    apart, wins, best = unranked(result), Counter[str](), []
    for index, scores in _scores(result).items():
        scores = {defender: score for defender, score in scores.items() if (index, defender) not in apart}
        best += [max(scores.values())] if scores else []
        wins.update(defender for defender, score in scores.items() if score == best[-1])
    if not best:
        return ""
    leaders = words.joined([f"{words.isolated(name)} in {n:,}" for name, n in wins.most_common(3)], len(wins) - 3)
    low, high = ("no break found" if math.isinf(end) else words.figure(end) for end in (min(best), max(best)))
    measure = "breaking budget" if result.break_summary else "number of survivors"
    span = f"is {low} in each" if low == high else f"runs from {low} to {high}"
    ranked = (
        f"{len(best):,} of the {len(result.settings):,}" if len(best) < len(result.settings) else f"the {len(best):,}"
    )
    return f"Over {ranked} settings, the best {measure} {span}. Best or tied for best: {leaders}."


def _scores(result: ResultDocument) -> dict[int, dict[str, float]]:
    """By setting, each defender's figure against its worst adversary."""
    scores: dict[int, dict[str, float]] = defaultdict(dict)
    breaks = [s for s in result.break_summary if s.keep == result.settings[s.setting].keep[0]]
    rounds = [s for s in result.round_summary if s.budget in (result.settings[s.setting].budgets or [])[-1:]]
    figures: list[tuple[Group, float]] = [(s, math.inf if s.median is None else s.median) for s in breaks]
    for s, score in figures + [(s, s.mean_survivors) for s in rounds]:
        scores[s.setting][s.defender] = min(score, scores[s.setting].get(s.defender, math.inf))
    return scores


def _in_the_first_setting(result: ResultDocument) -> str:
    everyone = standings(result, 0)
    ranked = [s for s in everyone if s.score is not None]
    place = place_of(result, 0)
    parts = [f"On {place}:"] if place else []
    if not ranked:
        so_far = [s.sentence for s in everyone[:1] if result.cut_short]
        return " ".join([*parts, "No defender finished its matches, so there is no result.", *so_far])
    parts.append(ranked[0].sentence)
    tied = [s.defender for s in ranked[1:] if s.score == ranked[0].score]
    if tied:
        parts.append(f"It ties with {words.listing(tied)}.")
    if len(ranked) > len(tied) + 1:
        parts.append(f"No other of the {len(ranked)} defenders did better.")
    if len(ranked) < len(everyone):
        parts.append(
            f"Not ranked, for unfinished matches: {words.listing([s.defender for s in everyone[len(ranked) :]])}."
        )
    return " ".join(parts)


def shown(value: float | None, exact: bool) -> str:
    """A budget or a number of survivors. An upper bound is marked as one wherever it stands."""
    if value is None:
        return "impossible" if exact else "none found"
    text = words.figure(value) if value >= 10 or value == int(value) else f"{value:.3g}"
    return text if exact or value == 0 else f"≤ {text}"
