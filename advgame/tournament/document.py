"""A scenario's result. Its JSON is the stored format; docs/formats.md lists the fields."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from ..search.shuffle import Shuffle
from ..support.documents import FORMAT
from ..support.files import write_csv, writing


class Row(Struct, kw_only=True, gc=False):
    """Which match a row belongs to. `setting` is a position in `Result.settings`."""

    setting: int
    defender: str
    adversary: str
    trial: int


class BreakRow(Row, kw_only=True):
    keep: int
    breaking_budget: int | None
    limit: int
    exact: bool
    share: float | None
    attack: str | None
    rate: float | None
    crash: str | None
    lost: tuple[str, ...]
    warnings: tuple[str, ...]
    witness: str | None
    lower_bound: int | None = None
    cut_short: bool = False
    survivors: int | None = None
    shuffle: Shuffle | None = None

    def __post_init__(self) -> None:
        if self.exact:
            self.lower_bound = self.breaking_budget


class RoundRow(Row, kw_only=True):
    budget: int
    spent: int
    survivors: int
    fewest_survivors: int  # at this budget or any smaller one
    error: float | None
    exact: bool
    crash: str | None
    witness: str | None
    cut_short: bool = False
    shuffle: Shuffle | None = None
    won: bool | None = None  # whether it met a goal
    lost: tuple[str, ...] = ()
    centres: list[list[float]] | None = None  # what the defender listed, if it failed on clean data


class FailureRow(Row, kw_only=True):
    reason: str


class SettingRow(Struct):
    board: str
    varied: dict[str, Any]
    points: int
    clusters: int
    rules: dict[str, Any]
    keep: list[int]
    budgets: list[int] | None
    limits: list[int]  # for each `keep`
    defenders: dict[str, dict[str, Any]]
    adversaries: dict[str, dict[str, Any]]
    reference: str | None
    notes: list[str]
    every_limit: list[int] = []  # for each L from K down to 1; none if K is large


class Group(Struct, kw_only=True):
    """The trials of one pairing. `low` and `high` are their 10th and 90th percentiles."""

    setting: int
    defender: str
    adversary: str
    trials: int
    median: int | float | None
    low: int | None
    high: int | None
    exact: bool
    cut_short: bool = False  # or some trial failed


class BreakSummary(Group, kw_only=True):
    keep: int
    limit: int
    share: float | None
    attack: str | None
    lower_bound: int | None = None  # the least over the trials


class RoundSummary(Group, kw_only=True):
    budget: int
    mean_survivors: float
    mean_error: float | None
    error_se: float | None


class Solution(Struct):
    """The zero-sum game at one budget. `survivors[i][j]` is for defender i and adversary j."""

    setting: int
    budget: int
    defenders: list[str]
    adversaries: list[str]
    survivors: list[list[float]]
    worst_case: dict[str, float]
    best_attack: dict[str, str]
    best_defence: dict[str, str]
    value: float
    defender_mix: dict[str, float]
    adversary_mix: dict[str, float]
    defender_dominance: list[tuple[str, str]]
    adversary_dominance: list[tuple[str, str]]


class ResultDocument(Struct, kw_only=True):
    format: int = FORMAT
    kind: str = "result"
    scenario: str
    seed: int
    trials: int
    versions: dict[str, str]
    points: int | None  # None where the settings differ
    clusters: int | None
    answer: str
    settings: list[SettingRow]
    breaks: list[BreakRow]
    rounds: list[RoundRow]
    failures: list[FailureRow]
    break_summary: list[BreakSummary]
    round_summary: list[RoundSummary]
    solutions: list[Solution]
    cut_short: bool = False
    plugins: list[str] = []


TABLES = {"breaks": BreakRow, "rounds": RoundRow, "break_summary": BreakSummary, "round_summary": RoundSummary}
FILES = ("results.json", "summary.tex", *(f"{name}.csv" for name in TABLES))


def json_pieces(result: ResultDocument) -> Iterator[bytes]:
    """The JSON, a row to a line, and never all in memory at once."""
    for i, name in enumerate(result.__struct_fields__):
        value = getattr(result, name)
        yield (b",\n" if i else b"{\n") + b'  "%s": ' % name.encode()
        if isinstance(value, list) and value:
            for j, row in enumerate(value):
                yield (b",\n    " if j else b"[\n    ") + msgspec.json.format(msgspec.json.encode(row), indent=0)
            yield b"\n  ]"
        else:
            yield msgspec.json.format(msgspec.json.encode(value), indent=0)
    yield b"\n}\n"


def save(result: ResultDocument, folder: Path) -> None:
    """results.json, and each table as tidy CSV with a column for each swept key."""
    with writing(folder / "results.json") as stream:
        stream.writelines(json_pieces(result))
    keys = list(result.settings[0].varied)
    heads = [[s.board, *(_cell(s.varied[key]) for key in keys)] for s in result.settings]
    for name, kind in TABLES.items():
        fields = kind.__struct_fields__
        rows = (
            [*heads[row.setting], *(_cell(getattr(row, field)) for field in fields)] for row in getattr(result, name)
        )
        write_csv(folder / f"{name}.csv", ["board", *keys, *fields], rows)


def _cell(value: Any) -> Any:
    if isinstance(value, Shuffle):
        return str(value)
    if isinstance(value, tuple):
        return "; ".join(value)
    return json.dumps(value) if isinstance(value, (bool, list, dict)) else value
