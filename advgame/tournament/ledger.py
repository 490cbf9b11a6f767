"""Turning matches' outcomes into result rows and witness files."""

import math
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from ..game.rules import stored_rules
from ..scenario.grid import Player, Setting
from ..search.witness import Setup
from ..search.witness_file import MoveFile
from ..support.seeds import digest
from ..support.words import slug
from ..version import VERSION
from .document import BreakRow, FailureRow, RoundRow, Row
from .outcome import Outcome
from .solve import Cells


class MatchId(NamedTuple):
    """A match's place in the grid. Rows sort by it, so the order of play leaves no trace."""

    setting: int
    defender: int
    adversary: int  # one past the last stands for the moves that broke other defenders
    trial: int


_UNFINISHED = "-cut-short"
TRANSFER = Player("transfer", {"use": "mimic"}, ())  # it only plays the moves that it is given


class Ledger:
    def __init__(self, settings: list[Setting], seed: int, out: Path | None, transfer: bool) -> None:
        self.settings, self.out, self.transfer = settings, out, transfer
        self.breaks: list[BreakRow] = []
        self.rounds: list[RoundRow] = []
        self.failures: list[FailureRow] = []
        self.cells: Cells = {}
        self.cut_short = False
        self.wins: dict[tuple[int, int], dict[MatchId, list[tuple[str, MoveFile]]]] = {}
        self._bases = [
            digest(s.source.identity, seed, stored_rules(s.rules), s.keep, s.budgets, VERSION) for s in settings
        ]

    def players(self, match_id: MatchId) -> tuple[Player, Player]:
        setting = self.settings[match_id.setting]
        return setting.defenders[match_id.defender], (*setting.adversaries, TRANSFER)[match_id.adversary]

    def key(self, match_id: MatchId, *more: Any) -> str:
        """What its outcome is stored under: its identity, and the rounds that it plays for the solution."""
        return digest(self.identity(match_id), self.settings[match_id.setting].probes, *more)[:32]

    def identity(self, match_id: MatchId) -> str:
        """A match's identity: its data, rules, seed, and its players' parameters and code."""
        # A search that ends within its seconds gives what it would have without them.
        players = [
            (p.name, {k: v for k, v in p.spec.items() if k != "seconds"}, p.code) for p in self.players(match_id)
        ]
        return digest(self._bases[match_id.setting], players, match_id.trial)

    def add(self, match_id: MatchId, key: str, outcome: Outcome) -> None:
        defender, adversary = self.players(match_id)
        who: dict[str, Any] = {"defender": defender.name, "adversary": adversary.name}
        who |= {"setting": match_id.setting, "trial": match_id.trial}
        if outcome.failure is not None:
            self.failures.append(FailureRow(**who, reason=outcome.failure))
        if not outcome.rounds:
            return
        cut_short = bool(outcome.cut_short)
        self.cut_short |= cut_short
        if not cut_short:
            self._add_cells(match_id, outcome)
        paths = [self._witness(match_id, key, outcome, i) for i in range(len(outcome.rounds))]
        fewest = accumulate((played.survivors for played in outcome.rounds), min)
        for played, least, path in zip(outcome.rounds, fewest, paths):
            own = _fields(played, "budget spent survivors error crash shuffle centres")
            own |= {"won": played.move is not None, "lost": tuple(played.lost), "fewest_survivors": least}
            self.rounds.append(RoundRow(**who, **own, exact=outcome.exact, witness=path, cut_short=cut_short))
        for found in outcome.breaks:
            won = None if found.round is None else outcome.rounds[found.round]
            own = _fields(found, "keep limit exact rate warnings lower_bound") | _fields(won, "crash survivors shuffle")
            row = BreakRow(
                **who,
                **own,
                breaking_budget=won.budget if won else None,
                share=won.budget / found.limit if won and found.limit else None,
                attack=(won.attack or adversary.name) if won and won.budget else None,
                lost=tuple(won.lost) if won else (),
                witness=None if found.round is None else paths[found.round],
                cut_short=cut_short,
            )
            self.breaks.append(row)
        if self.transfer and adversary is not TRANSFER:
            wins = [played for played in outcome.rounds if played.spent]
            moves = [(f"{p.attack or adversary.name}, from {defender.name}", p.move) for p in wins if p.move]
            self.wins.setdefault((match_id.setting, match_id.trial), {})[match_id] = moves

    def _add_cells(self, match_id: MatchId, outcome: Outcome) -> None:
        """The fewest survivors at each budget that this match played. An adversary may spend less than its budget."""
        played = sorted([*((r.budget, r.survivors) for r in outcome.rounds), *outcome.probes.items()])
        fewest = dict(zip((budget for budget, _ in played), accumulate((survivors for _, survivors in played), min)))
        names = [player.name for player in self.players(match_id)]
        pairing = self.cells.setdefault(match_id.setting, {}).setdefault((names[0], names[1]), {})
        for budget, survivors in fewest.items():
            trials, total = pairing.get(budget, (0, 0))
            pairing[budget] = trials + 1, total + survivors

    def clear_stale(self) -> None:
        """Remove the witnesses of an earlier run's unfinished searches."""
        current = {row.witness for row in self.rounds}
        for path in (self.out / "witnesses").glob(f"*{_UNFINISHED}.json") if self.out else ():
            if str(path) not in current:
                path.unlink()

    def _witness(self, match_id: MatchId, key: str, outcome: Outcome, at: int) -> str | None:
        """Write a damaging round's witness unless it is there already; its name depends on its content."""
        played, setting = outcome.rounds[at], self.settings[match_id.setting]
        if self.out is None or played.move is None:
            return None
        defender, adversary = self.players(match_id)
        ending = f"{key[:10]}{_UNFINISHED}" if outcome.cut_short else key[:10]
        path = self.out / "witnesses" / f"{slug(defender.name)}-{slug(adversary.name)}-m{played.budget}-{ending}.json"
        if outcome.cut_short or not (path.exists() and path.stat().st_size):
            board = setting.source.board(match_id.trial)
            setup = Setup(board, setting.rules, defender.spec, outcome.seed, defender.name, adversary.name)
            setup.witness(played, played.move.move(), played.keep).save(path)
        return str(path)

    def sort(self) -> None:
        defenders = [{p.name: i for i, p in enumerate(s.defenders)} for s in self.settings]
        adversaries = [
            {TRANSFER.name: math.inf} | {p.name: i for i, p in enumerate(s.adversaries)} for s in self.settings
        ]

        def place(row: Row) -> tuple[float, ...]:
            return row.setting, defenders[row.setting][row.defender], adversaries[row.setting][row.adversary], row.trial

        for rows in (self.breaks, self.rounds, self.failures):
            rows.sort(key=place)


def _fields(record: object, names: str) -> dict[str, Any]:
    return {name: None if record is None else getattr(record, name) for name in names.split()}
