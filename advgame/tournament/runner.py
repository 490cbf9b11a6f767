"""Playing a scenario from start to finish."""

import platform
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from functools import cache
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Any

import msgspec

from ..game.board import Board
from ..players.registry import Registry
from ..scenario import schema
from ..scenario.grid import Setting, settings_of
from ..support.errors import InputError, located, positive, whole
from ..support.seeds import digest
from ..version import VERSION
from . import summary
from .ledger import TRANSFER, Ledger, Seat
from .match import Match
from .pool import dispatch, open_pool
from .result import Result, SettingRow, save
from .solve import solutions
from .store import Store, open_store


@dataclass(frozen=True)
class Plan:
    """A scenario that has been checked, with its data read."""

    name: str
    seed: int
    trials: int
    transfer: bool
    settings: list[Setting]
    registry: Registry

    @property
    def matches(self) -> int:
        return self.trials * sum(len(s.defenders) * (len(s.adversaries) + self.transfer) for s in self.settings)

    def seats(self) -> Iterator[Seat]:
        # Trial by trial, so that a worker draws each board once.
        for index, s in enumerate(self.settings):
            for trial, defender, adversary in product(
                range(self.trials), range(len(s.defenders)), range(len(s.adversaries))
            ):
                yield Seat(index, defender, adversary, trial)


def plan(
    source: str | Path | dict[str, Any], registry: Registry, rules: dict[str, Any] | None = None, **top: Any
) -> Plan:
    """Read and check a scenario. `rules` and `top` replace its keys, as command-line flags do."""
    path = None if isinstance(source, dict) else schema.locate(source)
    document = source if isinstance(source, dict) else schema.read(path or Path())
    with nullcontext() if path is None else located(path):
        scenario = msgspec.structs.replace(schema.parse(document), **top)
        scenario.rules = msgspec.structs.replace(scenario.rules, **(rules or {}))
        settings = settings_of(scenario, path.parent if path else Path(), registry)
        if scenario.transfer and any(
            s.budgets or any(p.name == TRANSFER.name for p in s.adversaries) for s in settings
        ):
            raise InputError("transfer needs a search, and the name 'transfer' for itself; remove it, or budgets")
    name = settings[0].board if path is None else path.stem
    return Plan(name, scenario.seed, scenario.trials, scenario.transfer, settings, registry)


@dataclass(frozen=True)
class Options:
    """Where and how a plan is played. None of it changes the results."""

    out: Path | None = None
    workers: int = 1
    scheduler: Any = None
    time_limit: float | None = None
    overwrite: bool = False


def play_plan(
    plan: Plan,
    options: Options,
    publish: Callable[[Result, Path], object],
    advance: Callable[[bool], None] = lambda stored: None,
) -> Result:
    """Play every match. `publish` adds to the stored results while their folder is still locked.

    `advance` is called for each finished match, with whether it came from the store.
    """
    out, workers = options.out, whole("workers", options.workers, 1, 1024)
    time_limit = None if options.time_limit is None else positive("the time limit", options.time_limit)
    ledger = Ledger(plan.settings, plan.seed, out, plan.transfer)
    boards = {s.source.identity: s.source.origin for s in plan.settings if isinstance(s.source.origin, Board)}
    described = [_described(setting, plan) for setting in plan.settings]
    everything = [
        [ledger.key(Seat(i, d, a, 0)) for d in range(len(s.defenders)) for a in range(len(s.adversaries))]
        for i, s in enumerate(plan.settings)
    ]
    identity = digest(everything, plan.trials, plan.transfer, [(s.board, s.varied) for s in described])
    with open_store(out, identity, options.overwrite) if out else nullcontext() as store:
        with open_pool(workers, options.scheduler, time_limit) as pool:
            for stage in (((seat, None) for seat in plan.seats()), _transfers(ledger)):
                for (seat, key), outcome in dispatch(
                    pool, _missing(plan, stage, ledger, store, advance), plan.registry, boards
                ):
                    if store and outcome.failure is None:  # a failed match is tried again by the next run
                        store.put(key, outcome)
                    ledger.add(seat, key, outcome)
                    advance(False)
        result = _result(plan, ledger, described)
        if out:
            save(result, out)
            publish(result, out)
    return result


def _transfers(ledger: Ledger) -> Iterator[tuple[Seat, Any]]:
    """For each defender, the moves that broke the others on the same board."""
    for (index, trial), wins in sorted(ledger.wins.items()):
        setting = ledger.settings[index]
        for defender in range(len(setting.defenders)):
            moves = tuple(move for seat in sorted(wins) if seat.defender != defender for move in wins[seat])
            yield Seat(index, defender, len(setting.adversaries), trial), moves


def _missing(
    plan: Plan, stage: Iterable[tuple[Seat, Any]], ledger: Ledger, store: Store | None, advance: Callable[[bool], None]
) -> Iterator[tuple[tuple[Seat, str], Match]]:
    """The matches still to play. Stored ones go straight to the ledger."""
    for seat, moves in stage:
        key = ledger.key(seat, msgspec.to_builtins(moves)) if store else ""
        if store and (outcome := store.get(key)):
            ledger.add(seat, key, outcome)
            advance(True)
            continue
        s = plan.settings[seat.setting]
        board = s.source.identity if isinstance(s.source.origin, Board) else s.source.origin
        yield (
            (seat, key),
            Match(board, plan.seed, seat.trial, s.rules, s.keep, s.budgets, *ledger.players(seat), moves),
        )


def _described(setting: Setting, plan: Plan) -> SettingRow:
    return SettingRow(
        setting.board,
        setting.varied,
        setting.points,
        setting.clusters,
        asdict(setting.rules),
        list(setting.keep),
        None if setting.budgets is None else list(setting.budgets),
        list(setting.limits),
        {p.name: p.spec for p in setting.defenders},
        {p.name: p.spec for p in setting.adversaries} | ({TRANSFER.name: {}} if plan.transfer else {}),
        setting.source.reference,
        list(setting.source.notes),
    )


@cache
def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "numba", "scipy", "scikit-learn")}
    return {"advgame": VERSION, "python": platform.python_version(), **libraries}


def _result(plan: Plan, ledger: Ledger, settings: list[SettingRow]) -> Result:
    ledger.sort()
    points, clusters = {s.points for s in settings}, {s.clusters for s in settings}
    result = Result(
        scenario=plan.name,
        seed=plan.seed,
        trials=plan.trials,
        versions=dict(_versions()),
        answer="",
        points=points.pop() if len(points) == 1 else None,
        clusters=clusters.pop() if len(clusters) == 1 else None,
        settings=settings,
        breaks=ledger.breaks,
        rounds=ledger.rounds,
        failures=ledger.failures,
        break_summary=summary.break_summary(ledger.breaks),
        round_summary=summary.round_summary(ledger.rounds, settings),
        solutions=list(solutions(settings, ledger.rounds)),
    )
    result.answer = summary.answer(result)
    return result
