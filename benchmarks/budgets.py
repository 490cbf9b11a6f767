"""The budgets that `auto` finds on the leaderboard's boards and on ten real tables.

It uses only public names, so an earlier release can run it too, for comparison.
"""

import tomllib
from pathlib import Path

from measure import head, main, on_two_cores, row, sized  # isort: split

from tables import TEN, table_and_pipeline

import advgame
from advgame.strategies import Anchored

EFFORT = sized(1000, 20)
DEFENDERS = sized(["rrem", "tclust", "nearest-world"], ["rrem"])
RULES = {"any values": {}, "plausible": {"values": "plausible"}, "deletions": {"threat": "remove"}, "anchored": {}}


def _on_a_board(data: dict) -> list[int]:
    players = {"defenders": DEFENDERS, "adversaries": [{"use": "auto", "effort": EFFORT}]}
    result = advgame.run({"seed": 7, "data": data, "rules": {"keep": 3}, **players})
    budgets = {found.defender: found.breaking_budget for found in result.breaks}
    return [budgets[name] for name in DEFENDERS]


def _on_a_table(name: str) -> list[int]:
    table, pipeline = table_and_pipeline(name)
    players = dict.fromkeys(RULES, pipeline) | {"anchored": Anchored.from_table(pipeline, table)}
    return [advgame.audit(players[key], table, effort=EFFORT, **rules).budget for key, rules in RULES.items()]


def _print(header: list[str], names: list[str], budgets: list[list[int]]) -> None:
    head(*header)
    for name, own in zip(names, budgets):
        row(name, *own)
    row("sum", *("unknown" if None in column else sum(column) for column in zip(*budgets)))


def boards() -> None:
    scenario = tomllib.loads((Path(__file__).parents[1] / "scenarios" / "leaderboard.toml").read_text())
    small = [data for data in scenario["data"] if data.get("name") != "large"][: sized(None, 1)]
    names = [data.get("name") or data["dataset"] for data in small]
    _print(["board", *DEFENDERS], names, on_two_cores(_on_a_board, [(data,) for data in small]))


def tables() -> None:
    names = sized(list(TEN), ["schools"])
    _print(["table", *RULES], names, on_two_cores(_on_a_table, [(name,) for name in names]))


if __name__ == "__main__":
    main(boards, tables)
