"""A result as tables of text, for the terminal and the report alike."""

import math
from collections import Counter

from ..pages.text_table import MOST_ROWS, TextTable
from ..support.words import as_number, bracket, figure, plain
from .document import BreakSummary, Group, ResultDocument, RoundSummary
from .summary import place_of, shown, unranked

_MEANINGS = {
    "setting": "the board, and the values that the scenario varies.",
    "defender": "the clustering that was attacked.",
    "adversary": "who attacked it.",
    "keep": "a break leaves fewer than this many clusters.",
    "breaking budget": "the fewest changed points that break it; the median, if there are several trials.",
    "10th to 90th %": "the range that holds four fifths of the trials.",
    "limit": "the exact breaking budget of top-K on the same cluster sizes.",
    "share": "the breaking budget divided by the limit.",
    "attack": "the part of the adversary that found the break.",
    "budget": "the points that the adversary could change.",
    "survivors": "the true clusters that were left, as a mean over the trials.",
    "L2 error": "the mean distance from the listed centres to the true ones, with its standard error.",
    "note": "a defender is not ranked in a setting in which one of its matches did not finish.",
}


def _table(result: ResultDocument, summaries: list, cells: list[dict[str, str]]) -> TextTable:
    apart = unranked(result)
    rows = [
        {"setting": place_of(result, s.setting), "defender": s.defender, "adversary": s.adversary, **own}
        | {"note": "not ranked" * ((s.setting, s.defender) in apart)}
        for s, own in zip(summaries, cells)
    ]
    header = [name for name in (rows[0] if rows else ()) if any(row[name] for row in rows)]
    text = [[plain(row[name], 200) for name in header] for row in rows]
    return TextTable(header, text, _MEANINGS, len(summaries) - len(rows), "results.json")


def _interval(s: Group) -> str:
    return " to ".join("none" if v is None else figure(v) for v in (s.low, s.high)) if s.trials > 1 else ""


def _marked(s: Group, text: str) -> str:
    return f"{text} (cut short)" if s.cut_short else f"{text} exact" if s.exact else text


def _budget(result: ResultDocument, s: BreakSummary) -> str:
    if s.median == 0 and not result.settings[s.setting].rules.get("promote"):
        return "0 (fails clean)"
    if s.lower_bound and not s.exact:
        return _marked(s, bracket(s.lower_bound, None if s.median is None else math.ceil(s.median)))
    return shown(s.median, s.exact) if s.median is None and not s.cut_short else _marked(s, shown(s.median, s.exact))


def break_table(result: ResultDocument, summaries: list[BreakSummary]) -> TextTable:
    cells = [
        {
            "keep": str(s.keep),
            "breaking budget": _budget(result, s),
            "10th to 90th %": _interval(s),
            "limit": "" if s.exact and s.median is None else figure(s.limit),
            "share": "" if s.share is None else f"{s.share:.2f}",
            "attack": "" if s.attack in (None, s.adversary) else str(s.attack),
        }
        for s in summaries[:MOST_ROWS]
    ]
    return _table(result, summaries, cells)


def round_table(result: ResultDocument, summaries: list[RoundSummary]) -> TextTable:
    cells = [
        {
            "budget": figure(s.budget),
            "survivors": _marked(s, shown(s.mean_survivors, s.exact)),
            "10th to 90th %": _interval(s),
            "L2 error": ""
            if s.mean_error is None
            else as_number(s.mean_error, 3) + ("" if s.error_se is None else f" ± {as_number(s.error_se, 2)}"),
        }
        for s in summaries[:MOST_ROWS]
    ]
    return _table(result, summaries, cells)


def main_tables(result: ResultDocument) -> list[TextTable]:
    played = [s for s in result.round_summary if result.settings[s.setting].budgets]
    return [table for table in (break_table(result, result.break_summary), round_table(result, played)) if table.rows]


def cautions(result: ResultDocument, most: int = 20) -> list[str]:
    """The failed matches and the warnings, each once."""
    lines: Counter[str] = Counter()
    for failure in result.failures:
        match = [place_of(result, failure.setting), f"{failure.defender} against {failure.adversary}"]
        lines[f"failed match, {', '.join(filter(None, match))}: {failure.reason}"] += 1
    for row in result.breaks:
        # Most moves that broke one defender leave another standing, which is no news.
        for warning in row.warnings if row.adversary != "transfer" else ():
            match = [place_of(result, row.setting), f"{row.defender} against {row.adversary}", f"keep {row.keep}"]
            lines[f"{', '.join(filter(None, match))}: {warning}"] += 1
    listed = [plain(line, 600) + (f" ({times} trials)" if times > 1 else "") for line, times in lines.items()]
    if len(listed) > most:
        listed[most:] = [f"and {len(listed) - most:,} more, which the JSON lists"]
    return listed
