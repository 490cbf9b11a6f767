"""A scenario, unrolled: every board and every combination of swept values is one setting."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ..game.goal import Goal
from ..game.rules import RULE_NAMES, Rules
from ..players.adapting import new_game
from ..players.registry import Registry
from ..players.specs import Spec, label_of, parameters, plain_data
from ..support import limits
from ..support.documents import convert
from ..support.errors import InputError, located, quoted, unknown, whole
from ..support.words import distinct
from .schema import Data, RulesTable, Scenario
from .sources import BoardSource, source_of

_SPREAD_DEFENDERS = ("em", "weighted-em", "threshold-em", "rrem")
_MOST_PROBED_LIMITS = 4  # each costs a round for every pairing
_MOST_DRAWN_LIMITS = 50  # each takes a solution of the exact game
_KINDS = {"defenders": "defender", "adversaries": "adversary"}


@dataclass(frozen=True)
class Player:
    name: str
    spec: Spec
    code: tuple[str, ...]


@dataclass(frozen=True)
class Setting:
    board: str
    varied: dict[str, Any]
    source: BoardSource
    points: int
    clusters: int
    rules: Rules
    keep: tuple[int, ...]
    limits: tuple[int, ...]
    every_limit: tuple[int, ...]  # for each L from K down to 1, for the figure of survivors
    budgets: tuple[int, ...] | None
    defenders: tuple[Player, ...]
    adversaries: tuple[Player, ...]
    probes: tuple[int, ...]  # after a search, the budgets at which every pairing is played, to compare them


class Entrants(NamedTuple):
    """Strategies that play beside a scenario's own, and stand after them."""

    defenders: Sequence[Spec] = ()
    adversaries: Sequence[Spec] = ()


def settings_of(scenario: Scenario, folder: Path, registry: Registry, entrants: Entrants) -> list[Setting]:
    """Every setting, checked: each defender can meet each adversary, or this raises the reason."""
    whole("seed", scenario.seed)
    whole("trials", scenario.trials, 1, limits.MATCHES)
    axes = dict(_axes(scenario.sweep))
    cells = len(scenario.data) * math.prod(len(values) for values in axes.values())
    limits.require(min(cells, 10**18), limits.SETTINGS, "settings in one sweep", "vary fewer values")
    pairs = max(len(scenario.defenders), 1) * max(len(scenario.adversaries), 1)
    limits.require(cells * pairs * scenario.trials, limits.MATCHES, "matches", "use fewer trials or values")
    names = distinct([data.name or data.dataset or Path(data.file or "board").name for data in scenario.data])
    settings = []
    for name, data in zip(names, scenario.data):
        sources: dict[str, BoardSource] = {}
        for values in product(*axes.values()):
            varied = dict(zip(axes, values))
            changes = _part(varied, "data")
            if repr(changes) not in sources:
                with located("sweep"):
                    own = convert(msgspec.structs.asdict(data) | changes, Data) if changes else data
                sources[repr(changes)] = source_of(own, folder, scenario.seed, registry)
            settings.append(_setting(scenario, name, varied, sources[repr(changes)], registry, entrants))
    matches = sum(len(s.defenders) * len(s.adversaries) for s in settings) * scenario.trials
    limits.require(matches, limits.MATCHES, "matches", "use fewer trials or values")
    return settings


def _axes(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    for key, values in table.items():
        if isinstance(values, dict):
            yield from _axes(values, f"{prefix}{key}.")
            continue
        section, _, rest = f"{prefix}{key}".partition(".")
        section = section.lower()
        with located(f"sweep.{prefix}{key}"):
            fields = {"data": Data.__struct_fields__, "rules": RulesTable.__struct_fields__}
            if section not in (*fields, *_KINDS) or not rest:
                keys = [f"{own}.{field}" for own in fields for field in fields[own]]
                raise unknown("key", f"{prefix}{key}", keys + [f"{own}.NAME.PARAMETER" for own in _KINDS])
            if section in fields and rest.lower() not in fields[section]:
                raise unknown(f"key of {section}", rest, fields[section])
            if not isinstance(values, list) or not values or len({repr(v) for v in values}) < len(values):
                raise InputError("give a list of different values")
        yield f"{section}.{rest.lower() if section in fields else rest}", values


def _part(varied: dict[str, Any], section: str) -> dict[str, Any]:
    return {key.partition(".")[2]: value for key, value in varied.items() if key.startswith(f"{section}.")}


def _setting(
    scenario: Scenario, name: str, varied: dict[str, Any], source: BoardSource, registry: Registry, entrants: Entrants
) -> Setting:
    board = source.board(0)
    with located("rules"):
        table = convert(msgspec.structs.asdict(scenario.rules) | _part(varied, "rules"), RulesTable)
        rules = Rules(**{key: getattr(table, key) for key in RULE_NAMES if getattr(table, key) is not None})
        budgets = None
        if table.budgets is not None:
            given = table.budgets if isinstance(table.budgets, list) else [table.budgets]
            limits.require(len(given), limits.KEEPS, "budgets", "give fewer")
            budgets = tuple(sorted({whole("a budget", budget) for budget in given}))
            if not budgets:
                raise InputError("budgets is empty; list some, or leave it out to search")
    entries = scenario.defenders or [{"use": use} for use in (("top-k",) if board.flat else _SPREAD_DEFENDERS)]
    defenders = _players("defenders", [*entries, *entrants.defenders], varied, registry, board.clusters)
    exact = board.flat and all(label_of(built) == "top-k" for _, built in defenders[: len(entries)])
    attackers = scenario.adversaries or [{"use": "histogram-cut" if exact else "auto"}]
    adversaries = _players("adversaries", [*attackers, *entrants.adversaries], varied, registry, 0)
    keep = board.clusters if table.keep is None and budgets and board.clusters > limits.KEEPS else table.keep
    # A strategy's `check` concerns itself and the board, so each need meet only one opponent.
    pairings = [*product(defenders, adversaries[:1]), *product(defenders[:1], adversaries[1:])]
    for (_, defender), (_, adversary) in pairings:
        game = new_game(board, defender, adversary, rules, scenario.seed, keep=keep)
    own_limits = tuple(map(game.limit, game.goals))
    drawn = range(board.clusters, 0, -1) if board.clusters <= _MOST_DRAWN_LIMITS else ()
    # With one pairing there is nothing to compare, so only the exact game, whose rounds are free, is probed.
    compared = budgets is None and (game.solved or len(defenders) * len(adversaries) > 1)
    probes = {own_limits[0] // 2, *own_limits[:_MOST_PROBED_LIMITS]} - {0} if compared else ()
    return Setting(
        board=name,
        varied={key: plain_data(value) for key, value in varied.items()},
        source=source,
        points=board.total,
        clusters=board.clusters,
        rules=game.rules,
        keep=game.keep,
        limits=own_limits,
        every_limit=tuple(game.limit(Goal(keep)) for keep in drawn),
        budgets=budgets,
        defenders=tuple(player for player, _ in defenders),
        adversaries=tuple(player for player, _ in adversaries),
        probes=tuple(sorted(probes)),
    )


def _players(
    section: str, entries: list[dict[str, Any]], varied: dict[str, Any], registry: Registry, clusters: int
) -> list[tuple[Player, Any]]:
    kind, specs, names = _KINDS[section], [], []
    for i, entry in enumerate(entries):
        with located(f"{section}[{i}]"):
            spec = {key: value for key, value in entry.items() if key != "name"}
            name = entry["name"] if "name" in entry else label_of(registry.build(kind, spec))
            if not isinstance(name, str) or not name.strip():
                raise InputError(f"name must be text, not {quoted(name)}")
            if "name" in entry and name in names:
                raise InputError(f"two {section} are named {quoted(name)}; rename one")
        specs.append(spec)
        names.append(name)
    # Entries that share a strategy are told apart by their parameters.
    repeated = {name for name in names if names.count(name) > 1}
    for i, spec in enumerate(specs):
        tag = ", ".join(f"{key}={quoted(value)}" for key, value in spec.items() if key not in ("use", "steps"))
        if names[i] in repeated and tag and "name" not in entries[i]:
            names[i] += f" ({tag})"
    names = distinct(names)
    for key, value in _part(varied, section).items():
        who, _, parameter = key.rpartition(".")
        chosen = [spec for spec, name in zip(specs, names) if who in (name, spec.get("use"))]
        if not who:  # every entry that has the parameter
            known = [parameters(registry.find(kind, spec.get("use"))) for spec in specs]
            chosen = [spec for spec, own in zip(specs, known) if parameter in own]
        if not chosen or parameter == "use":
            with located(f"sweep.{section}.{key}"):
                if who:
                    raise unknown(kind, who, names)
                raise unknown("parameter", parameter, {p: 0 for own in known for p in own})
        for spec in chosen:
            spec[parameter] = value
    players = []
    for i, (name, spec) in enumerate(zip(names, specs)):
        with located(f"{section}[{i}]"):
            spec = registry.sized(spec, clusters) if kind == "defender" else spec
            built = registry.build(kind, spec)
            players.append((Player(name, _stored(spec), tuple(registry.code(kind, spec))), built))
    return players


def _stored(spec: Spec) -> Spec:
    return {key: plain_data(value) for key, value in spec.items()}
