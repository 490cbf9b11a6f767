"""What `run` and `break` do."""

import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from json import dumps
from typing import Any

from ..scenario.grid import Entrants
from ..support.documents import FORMAT
from ..support.words import count, plain
from ..tournament import summary
from ..tournament import tables as result_tables
from ..tournament.document import json_pieces
from ..tournament.job import publish
from ..tournament.result import Result
from ..tournament.runner import Options, Tournament, play_tournament, tournament_of
from .gate import Claim, passes
from .given import Given, parse_player
from .output import INTERRUPTED_STATUS, print_table, say


def scenario_of(given: Given) -> dict[str, Any]:
    """The scenario that `break` plays."""
    table, defenders = given.table(), [parse_player(spec) for spec in given["defender"] or ()]
    if len(defenders) == 1 and not given.those_set("label", "count", "item"):  # the truth is its own clustering
        table["reference"] = defenders[0]
    return {
        "data": table,
        "defenders": defenders,
        "adversaries": [parse_player(spec) for spec in given["adversary"] or ()],
    }


def entrants_of(given: Given) -> Entrants:
    return Entrants(*([parse_player(spec) for spec in given[kind] or ()] for kind in ("defender", "adversary")))


def play(source: str | dict[str, Any], given: Given, entrants: Entrants | None = None) -> int:
    options = Options(**given.those_set("out", "workers", "scheduler", "time_limit", "overwrite"))
    rules = given.rules() | given.those_set("keep", "budgets")
    with redirect_stdout(sys.stderr):  # whatever a strategy prints
        checked = tournament_of(
            source, given.registry(), rules, entrants, **given.those_set("effort", "seed", "trials")
        )
        for note in dict.fromkeys(f"{s.board}: {note}" for s in checked.settings for note in s.source.notes):
            say(note)
        played = None if given["dry_run"] else play_tournament(checked, options, publish)
    if played is None:
        _show_plan(checked, given["json"])
        return 0
    result, tally = played
    if tally.stored:
        say(f"reused {tally.stored:,} stored of {checked.matches:,} matches, and played {tally.played:,}")
    if given["json"]:
        sys.stdout.buffer.writelines(json_pieces(result))
    else:
        _show(result)
    sys.stdout.flush()
    for line in result_tables.cautions(result):
        say(f"warning: {line}")
    if options.out:
        say(f"wrote the results and witnesses to {options.out}; open {options.out / 'report.html'}")
    passed = not given["require"] or passes(_claims(result), given["require"], given["proof"])
    return INTERRUPTED_STATUS if tally.interrupted else int(not passed or bool(result.failures))


def _claims(result: Result) -> Iterator[Claim]:
    finished = not (result.cut_short or result.failures)
    for row in result.breaks:
        if row.keep == result.settings[row.setting].keep[0]:
            impossible = row.exact and row.breaking_budget is None
            proved = sys.maxsize if impossible else row.lower_bound
            yield Claim(f"{row.adversary} breaks {row.defender}", row.breaking_budget, proved, finished)
    for played in result.rounds:
        if result.settings[played.setting].budgets:
            budget = played.budget if played.won else None
            yield Claim(f"{played.adversary} breaks {played.defender}", budget, None, finished)


def _show_plan(checked: Tournament, json: bool) -> None:
    settings, trials = len(checked.settings), checked.trials
    if json:
        print(dumps({"format": FORMAT, "matches": checked.matches, "settings": settings, "trials": trials}))
    else:
        print(
            f"{count(checked.matches, 'match', 'matches')}, "
            f"in {count(settings, 'setting')} and {count(trials, 'trial')}"
        )


def _show(result: Result) -> None:
    for table in result_tables.main_tables(result):
        print_table(table)
    if len(result.settings) > 1:
        print(plain(result.answer))
        return
    for standing in summary.standings(result, 0):
        print(*map(plain, [standing.sentence, *standing.details]), sep="\n")
