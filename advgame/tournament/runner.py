"""Playing a scenario from start to finish."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import msgspec

from ..game.board import Board
from ..game.rules import stored_rules
from ..jobs.folder import open_folder
from ..jobs.journal import Journal
from ..jobs.workers import Workers
from ..players.registry import Registry
from ..players.specs import normalize_name
from ..scenario import schema
from ..scenario.grid import Entrants, Setting, settings_of
from ..search.breaks import INTERRUPTED
from ..search.progress import Progress, progress_line
from ..support import limits
from ..support.errors import InputError, located, positive, whole
from ..support.seeds import digest
from ..support.status import StatusLine
from ..support.versions import versions
from . import summary
from .batches import Batches
from .document import FILES, SettingRow, save
from .ledger import TRANSFER, Ledger, MatchId
from .match import Match
from .outcome import Outcome, stopped
from .result import Result
from .solve import solutions


@dataclass(frozen=True)
class Tournament:
    """A scenario that has been checked, with its data read."""

    name: str
    seed: int
    trials: int
    transfer: bool
    settings: list[Setting]
    registry: Registry
    entrants: Entrants

    @property
    def matches(self) -> int:
        return self.trials * sum(len(s.defenders) * (len(s.adversaries) + self.transfer) for s in self.settings)

    def match_ids(self) -> Iterator[MatchId]:
        # Trial by trial, so that a worker draws each board once.
        for index, s in enumerate(self.settings):
            for trial, defender, adversary in product(
                range(self.trials), range(len(s.defenders)), range(len(s.adversaries))
            ):
                yield MatchId(index, defender, adversary, trial)


def tournament_of(
    source: str | Path | dict[str, Any],
    registry: Registry,
    rules: dict[str, Any] | None = None,
    entrants: Entrants | None = None,
    effort: int | None = None,
    **top: Any,
) -> Tournament:
    """Read and check a scenario. `rules` and `top` replace its keys, as command-line flags do."""
    entrants = entrants or Entrants()
    path = None if isinstance(source, dict) else schema.locate(source)
    document = source if isinstance(source, dict) else schema.read(path or Path())
    with nullcontext() if path is None else located(path):
        scenario = msgspec.structs.replace(schema.parse(document), **top)
        scenario.rules = msgspec.structs.replace(scenario.rules, **(rules or {}))
        settings = settings_of(scenario, path.parent if path else Path(), registry, entrants)
        if effort is not None:
            settings = [_with_effort(setting, whole("effort", effort, 1, 10**9)) for setting in settings]
        if scenario.transfer and any(
            s.budgets or any(p.name == TRANSFER.name for p in s.adversaries) for s in settings
        ):
            raise InputError("transfer needs a search, and the name 'transfer' for itself; remove it, or budgets")
    name = settings[0].board if path is None else path.stem
    return Tournament(name, scenario.seed, scenario.trials, scenario.transfer, settings, registry, entrants)


def _with_effort(setting: Setting, effort: int) -> Setting:
    adversaries = [
        replace(player, spec=player.spec | {"effort": effort})
        if normalize_name(player.spec["use"]) == "auto"
        else player
        for player in setting.adversaries
    ]
    return replace(setting, adversaries=tuple(adversaries))


@dataclass(frozen=True)
class Options:
    """Where and how a tournament is played. None of it changes the results."""

    out: Path | None = None
    workers: int = 1
    scheduler: Any = None
    time_limit: float | None = None
    overwrite: bool = False


@dataclass
class Tally:
    """How a run went, beside its result."""

    stored: int = 0  # matches that were reused
    played: int = 0
    interrupted: bool = False


def play_tournament(
    tournament: Tournament, options: Options, publish: Callable[[Result, Path], object]
) -> tuple[Result, Tally]:
    """Play every match, or as many as Ctrl-C allows. `publish` adds to the folder while it is still locked."""
    out = options.out
    ledger = Ledger(tournament.settings, tournament.seed, out, tournament.transfer)
    described = [_described(setting, tournament) for setting in tournament.settings]
    # Entrants are no part of a folder's identity, so that they can join the matches that it holds.
    defenders, adversaries = map(len, tournament.entrants)
    own = [
        [
            ledger.identity(MatchId(i, d, a, 0))
            for d in range(len(s.defenders) - defenders)
            for a in range(len(s.adversaries) - adversaries)
        ]
        for i, s in enumerate(tournament.settings)
    ]
    identity = digest(own, tournament.trials, tournament.transfer, [(s.board, s.varied) for s in described])
    run = _Run(tournament, options, ledger)
    folder = open_folder(out, "run", identity, options.overwrite, FILES, keeps_journal=True) if out else nullcontext()
    with folder as journal, run.line:
        run.play(journal)
        result = _result(tournament, ledger, described, run.tally.interrupted)
        if out:
            save(result, out)
            ledger.clear_stale()
            publish(result, out)
    return result, run.tally


class _Run:
    """Sends the matches out, and files what comes back."""

    def __init__(self, tournament: Tournament, options: Options, ledger: Ledger) -> None:
        self.tournament, self.scheduler, self.ledger, self.total = (
            tournament,
            options.scheduler,
            ledger,
            tournament.matches,
        )
        self.time_limit = None if options.time_limit is None else positive("the time limit", options.time_limit)
        self.workers = min(whole("workers", options.workers, 1, limits.WORKERS), self.total)
        self.tally, self.line = Tally(), StatusLine()
        self.so_far: dict[tuple[MatchId, str], Outcome] = {}

    def play(self, journal: Journal | None) -> None:
        tournament = self.tournament
        boards = {s.source.identity: s.source.origin for s in tournament.settings if isinstance(s.source.origin, Board)}
        try:
            with Workers(self.workers, self.time_limit is not None, self.scheduler) as workers:
                for stage in (((match_id, None) for match_id in tournament.match_ids()), _transfers(self.ledger)):
                    matches, file = self._missing(stage, journal), partial(self._file, journal=journal)
                    batches = Batches(matches, tournament.registry, boards, self.time_limit, self._hear, file)
                    workers.run(batches.next_call)
        except KeyboardInterrupt:
            self.tally.interrupted = True
            for (match_id, key), outcome in self.so_far.items():
                self.ledger.add(match_id, key, stopped(outcome, INTERRUPTED))

    def _file(self, tag: tuple[MatchId, str], outcome: Outcome, journal: Journal | None) -> None:
        self.so_far.pop(tag, None)
        if journal and not (outcome.failure or outcome.cut_short):  # any other is played again by the next run
            journal.put(tag[1], outcome)
        self.ledger.add(*tag, outcome)
        if outcome.cut_short == INTERRUPTED:
            raise KeyboardInterrupt
        self.tally.played += 1
        self._show("")

    def _hear(self, tag: tuple[MatchId, str], report: Progress | Outcome) -> None:
        if isinstance(report, Outcome):
            self.so_far[tag] = report
        else:
            self._show(f"{self.ledger.players(tag[0])[0].name}: {progress_line(report)}")

    def _show(self, detail: str) -> None:
        done = f"{self.tally.stored + self.tally.played:,} of {self.total:,} matches" if self.total > 1 else ""
        self.line.show("; ".join(filter(None, (done, detail))))

    def _missing(
        self, stage: Iterable[tuple[MatchId, Any]], journal: Journal | None
    ) -> Iterator[tuple[tuple[MatchId, str], Match]]:
        """The matches still to play. Stored ones go straight to the ledger."""
        for match_id, moves in stage:
            key = self.ledger.key(match_id, msgspec.to_builtins(moves)) if journal else ""
            if journal and (outcome := journal.get(key, Outcome)):
                self.ledger.add(match_id, key, outcome)
                self.tally.stored += 1
                continue
            setting = self.tournament.settings[match_id.setting]
            source, (defender, adversary) = setting.source, self.ledger.players(match_id)
            match = Match(
                board=source.identity if isinstance(source.origin, Board) else source.origin,
                seed=self.tournament.seed,
                trial=match_id.trial,
                rules=setting.rules,
                keep=setting.keep,
                budgets=setting.budgets,
                defender=defender,
                adversary=adversary,
                moves=moves,
                probes=setting.probes,
            )
            yield (match_id, key), match


def _transfers(ledger: Ledger) -> Iterator[tuple[MatchId, Any]]:
    """For each defender, the moves that broke the others on the same board."""
    for (index, trial), wins in sorted(ledger.wins.items()):
        setting = ledger.settings[index]
        for defender in range(len(setting.defenders)):
            moves = tuple(move for match_id in sorted(wins) if match_id.defender != defender for move in wins[match_id])
            yield MatchId(index, defender, len(setting.adversaries), trial), moves


def _described(setting: Setting, tournament: Tournament) -> SettingRow:
    adversaries = {p.name: p.spec for p in setting.adversaries}
    return SettingRow(
        board=setting.board,
        varied=setting.varied,
        points=setting.points,
        clusters=setting.clusters,
        rules=stored_rules(setting.rules),
        keep=list(setting.keep),
        budgets=None if setting.budgets is None else list(setting.budgets),
        limits=list(setting.limits),
        defenders={p.name: p.spec for p in setting.defenders},
        adversaries=adversaries | {TRANSFER.name: {}} if tournament.transfer else adversaries,
        reference=setting.source.reference,
        notes=list(setting.source.notes),
        every_limit=list(setting.every_limit),
    )


def _result(tournament: Tournament, ledger: Ledger, settings: list[SettingRow], interrupted: bool) -> Result:
    ledger.sort()
    points, clusters = {s.points for s in settings}, {s.clusters for s in settings}
    cut_short = ledger.cut_short or interrupted
    result = Result(
        cut_short=cut_short,
        plugins=[Path(path).resolve().as_posix() for path, _ in tournament.registry.plugins],
        scenario=tournament.name,
        seed=tournament.seed,
        trials=tournament.trials,
        versions=dict(versions()),
        answer="",
        points=points.pop() if len(points) == 1 else None,
        clusters=clusters.pop() if len(clusters) == 1 else None,
        settings=settings,
        breaks=ledger.breaks,
        rounds=ledger.rounds,
        failures=ledger.failures,
        break_summary=summary.break_summary(ledger.breaks, tournament.trials),
        round_summary=summary.round_summary(ledger.rounds, settings, tournament.trials),
        solutions=list(solutions(settings, ledger.cells, tournament.trials)),
    )
    result.answer = summary.answer(result)
    return result
