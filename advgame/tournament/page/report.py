"""A tournament's page."""

from collections.abc import Iterator

import numpy as np

from ...pages.commands import Replayer
from ...pages.page import Block, Folded, Heading, Page, Warnings
from ...pages.text_table import MOST_ROWS, TextTable
from ...support.words import count, isolated, joined, listing
from .. import summary
from .. import tables as result_tables
from ..document import BreakSummary, ResultDocument, RoundSummary
from ..solve import TIE, undominated
from . import charts
from .breaks import break_blocks
from .selection import Selection, has_rivals

_MOST_NOTES = 50
_MOST_OPEN = 4  # routine warnings; more are folded, or they would hide the leaderboard
_MARKS = (
    "A figure marked exact is proved. One marked ≤, hollow or dashed is an upper bound: a witness shows that attack "
    "working, and a better one may exist."
)
_MEANINGS = {
    "setting": "the board, and the values that the scenario varies.",
    "budget": "the points that the adversary may change. Every pairing was played at it.",
    "value": "the mean number of survivors when both sides play their best.",
    "defender's best play": "the defender, or the mix of them, that keeps that many.",
    "adversary's best play": "the adversary, or the mix of them, that allows no more.",
    "best worst case": "the most survivors that one defender keeps against every adversary.",
}
_SECTIONS = {
    "keeps": ("Asking for fewer clusters", "The budget that leaves each defender fewer than L clusters."),
    "survivors": ("Survivors against budget", "The worst damage found at or below each budget."),
    "heat": ("Defenders against adversaries", ""),
    "sweep": (
        "The sweep",
        "Each defender against its worst adversary, over every setting. A gap is a setting with no break found, or "
        "with an unfinished match.",
    ),
    "dominance": (
        "Who dominates whom",
        "An arrow leads from a player to one that it never does worse than, and sometimes beats. Players that tie "
        "share a box.",
    ),
}


def report_page(result: ResultDocument, replayer: Replayer | None) -> Page:
    chosen = Selection(result)
    cautions = result_tables.cautions(result, 100)
    is_open = bool(result.failures or result.cut_short) or len(cautions) <= _MOST_OPEN
    blocks: list[Block] = [_MARKS, Warnings(cautions, is_open=is_open), *_leaderboard(result, chosen)]
    for section, (heading, about) in _SECTIONS.items():
        if chosen.sections[section]:
            blocks += [Heading(heading), about, *chosen.sections[section]]
    if (game := _game_table(result)).rows:
        blocks.append(Folded("The game's solution at each budget", [game]))
    if breaks := break_blocks(result, replayer):
        blocks += [Heading("The breaks"), "Run each command in this report's folder.", *breaks]
    elif not (result.failures or result.cut_short):
        blocks.append("No move that was tried met the goal.")
    return Page(f"advgame report: {result.scenario}", result.answer, [*blocks, *_to_reproduce(result)])


def _leaderboard(result: ResultDocument, chosen: Selection) -> Iterator[Block]:
    tables, unranked = result_tables.main_tables(result), summary.unranked(result)
    if not tables:
        return
    best = charts.ranked([s for s in charts.headline(result) if (s.setting, s.defender) not in unranked])
    yield Heading("Leaderboard")
    yield "Each defender against the adversary that hurts it most." if best else ""
    yield result_tables.break_table(result, [s for s in best if isinstance(s, BreakSummary)])
    yield result_tables.round_table(result, [s for s in best if isinstance(s, RoundSummary)])
    if unranked:
        places = [(summary.place_of(result, index), isolated(defender)) for index, defender in sorted(unranked)]
        names = [f"{defender} (on {place})" if place else defender for place, defender in places]
        yield f"Not ranked, since a match did not finish: {joined(names[:_MOST_NOTES], len(names) - _MOST_NOTES)}."
    yield from chosen.sections["leaderboard"]
    if chosen.left_out > 0:
        yield f"{chosen.left_out:,} more boards or list sizes have no charts of their own."
    yield Folded("Every pairing; summary.tex has it as LaTeX", tables)


def _to_reproduce(result: ResultDocument) -> Iterator[Block]:
    first, versions = result.settings[0], ", ".join(f"{name} {version}" for name, version in result.versions.items())
    rules = ", ".join(f"{name} = {value}" for name, value in first.rules.items() if value is not None)
    opening = "The first setting has" if len(result.settings) > 1 else "There are"
    yield Heading("To reproduce this")
    yield f"Seed {result.seed}, {count(result.trials, 'trial')}. {versions}."
    yield f"{opening} {count(first.points, 'point')} in {count(first.clusters, 'cluster')}; {rules}."
    yield "results.json holds every rule and parameter."
    yield from list(dict.fromkeys(f"{s.board}: {note}" for s in result.settings for note in s.notes))[:_MOST_NOTES]


def _game_table(result: ResultDocument) -> TextTable:
    games = [s for s in result.solutions if has_rivals(s)]
    rows = []
    for s in games[:MOST_ROWS]:
        payoffs = np.array(s.survivors)
        mixes = [_best_play(payoffs, s.defender_mix, s.value), _best_play(-payoffs.T, s.adversary_mix, -s.value)]
        place = [summary.place_of(result, s.setting)] if len(result.settings) > 1 else []
        rows.append([*place, f"{s.budget:,}", f"{s.value:.3g}", *mixes, f"{max(s.worst_case.values()):.3g}"])
    header = ["budget", "value", "defender's best play", "adversary's best play", "best worst case"]
    return TextTable(
        ["setting", *header] if len(result.settings) > 1 else header,
        rows,
        _MEANINGS,
        len(games) - len(rows),
        "results.json",
    )


def _best_play(payoffs: np.ndarray, mix: dict[str, float], value: float) -> str:
    """The undominated players that reach the value alone; or else, if none does, the mix."""
    names = list(mix)
    alone = [names[i] for i in undominated(payoffs) if payoffs[i].min() >= value - TIE]
    if len(alone) > 1:
        return f"a tie: {listing(alone, len(alone))}"
    return alone[0] if alone else "; ".join(f"{name} {share:.0%}" for name, share in mix.items() if share > TIE)
