"""Turning matches' outcomes into result rows and witness files."""

import os
import re
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from ..game.rules import stored_rules
from ..scenario.grid import Player, Setting
from ..search.witness import Witness
from ..search.witness_file import MoveFile
from ..support.seeds import digest
from ..version import VERSION
from .outcome import Outcome, Played
from .result import BreakRow, FailureRow, RoundRow
from .solve import Cells


class Seat(NamedTuple):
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
        self.wins: dict[tuple[int, int], dict[Seat, list[tuple[str, MoveFile]]]] = {}
        self._bases = [
            digest(s.source.identity, seed, stored_rules(s.rules), s.keep, s.budgets, s.probes, VERSION)
            for s in settings
        ]

    def players(self, seat: Seat) -> tuple[Player, Player]:
        setting = self.settings[seat.setting]
        return setting.defenders[seat.defender], (*setting.adversaries, TRANSFER)[seat.adversary]

    def key(self, seat: Seat, *more: Any) -> str:
        """A match's identity: its data, rules, seed, and its players' parameters and code."""
        # A search that ends within its seconds gives what it would have without them.
        players = [(p.name, {k: v for k, v in p.spec.items() if k != "seconds"}, p.code) for p in self.players(seat)]
        return digest(self._bases[seat.setting], players, seat.trial, *more)[:32]

    def add(self, seat: Seat, key: str, outcome: Outcome) -> None:
        defender, adversary = self.players(seat)
        who: dict[str, Any] = {
            "setting": seat.setting,
            "defender": defender.name,
            "adversary": adversary.name,
            "trial": seat.trial,
        }
        if outcome.failure is not None:
            self.failures.append(FailureRow(**who, reason=outcome.failure))
        if not outcome.rounds:
            return
        cut_short = bool(outcome.cut_short)
        self.cut_short |= cut_short
        if not cut_short:
            self._add_cells(seat, outcome)
        paths = [self._witness(seat, key, outcome, i) for i in range(len(outcome.rounds))]
        fewest = accumulate((played.survivors for played in outcome.rounds), min)
        for played, least, path in zip(outcome.rounds, fewest, paths):
            self.rounds.append(
                RoundRow(
                    **who,
                    budget=played.budget,
                    spent=played.spent,
                    survivors=played.survivors,
                    fewest_survivors=least,
                    error=played.error,
                    exact=outcome.exact,
                    crash=played.crash,
                    witness=path,
                    cut_short=cut_short,
                    shuffle=played.shuffle,
                    won=played.move is not None,
                    lost=tuple(played.lost),
                    centres=played.centres,
                )
            )
        for found in outcome.breaks:
            won: Played | None = None if found.round is None else outcome.rounds[found.round]
            self.breaks.append(
                BreakRow(
                    **who,
                    keep=found.keep,
                    breaking_budget=won.budget if won else None,
                    limit=found.limit,
                    exact=found.exact,
                    share=won.budget / found.limit if won and found.limit else None,
                    attack=(won.attack or adversary.name) if won and won.budget else None,
                    rate=found.rate,
                    crash=won.crash if won else None,
                    lost=tuple(won.lost) if won else (),
                    warnings=found.warnings,
                    witness=None if found.round is None else paths[found.round],
                    lower_bound=found.lower_bound,
                    cut_short=cut_short,
                    survivors=won.survivors if won else None,
                    shuffle=won.shuffle if won else None,
                )
            )
        if self.transfer and adversary is not TRANSFER:
            moves = [
                (f"{p.attack or adversary.name}, from {defender.name}", p.move)
                for p in outcome.rounds
                if p.move and p.spent
            ]
            self.wins.setdefault((seat.setting, seat.trial), {})[seat] = moves

    def _add_cells(self, seat: Seat, outcome: Outcome) -> None:
        """The survivors at each budget that this match played. A search's breaks are not carried to other budgets."""
        played = [*((r.budget, r.survivors) for r in outcome.rounds), *outcome.probes.items()]
        fewest = dict(sorted(played, reverse=True))
        if self.settings[seat.setting].budgets is not None:  # as in the summary, an adversary may spend less
            budgets = sorted(fewest)
            fewest = dict(zip(budgets, accumulate((fewest[budget] for budget in budgets), min)))
        names = [player.name for player in self.players(seat)]
        pairing = self.cells.setdefault(seat.setting, {}).setdefault((names[0], names[1]), {})
        for budget, survivors in fewest.items():
            trials, total = pairing.get(budget, (0, 0))
            pairing[budget] = trials + 1, total + survivors

    def clear_stale(self) -> None:
        """Remove the witnesses of an earlier run's unfinished searches."""
        current = {row.witness for row in self.rounds}
        for path in (self.out / "witnesses").glob(f"*{_UNFINISHED}.json") if self.out else ():
            if str(path) not in current:
                path.unlink()

    def _witness(self, seat: Seat, key: str, outcome: Outcome, at: int) -> str | None:
        """Write a damaging round's witness unless it is there already; its name depends on its content."""
        played, setting = outcome.rounds[at], self.settings[seat.setting]
        if self.out is None or played.move is None:
            return None
        defender, adversary = self.players(seat)
        ending = f"{key[:10]}{_UNFINISHED}" if outcome.cut_short else key[:10]
        path = self.out / "witnesses" / f"{slug(defender.name)}-{slug(adversary.name)}-m{played.budget}-{ending}.json"
        if outcome.cut_short or not _is_whole(path):
            Witness(
                board=setting.source.board(seat.trial),
                rules=setting.rules,
                defender=defender.spec,
                seed=outcome.seed,
                eta=played.eta,
                move=played.move.move(),
                budget=played.budget,
                keep=played.keep,
                survivors=played.survivors,
                defender_name=defender.name,
                adversary=adversary.name,
                attack=played.attack or adversary.name,
            ).save(path)
        return str(path)

    def sort(self) -> None:
        ranks = [
            (
                {p.name: i for i, p in enumerate(s.defenders)},
                {p.name: i for i, p in enumerate((TRANSFER, *s.adversaries))},
            )
            for s in self.settings
        ]
        for rows in (self.breaks, self.rounds, self.failures):
            rows.sort(
                key=lambda r: (
                    r.setting,
                    ranks[r.setting][0][r.defender],
                    ranks[r.setting][1][r.adversary] or 10**9,
                    r.trial,
                )
            )


def _is_whole(path: Path) -> bool:
    """Whether a witness is there, with both its ends. A crash of the machine may have emptied it."""
    try:
        with path.open("rb") as file:
            start = file.read(1)
            file.seek(-3, os.SEEK_END)
            return start == b"{" and file.read() in (b"]}\n", b"}}\n")
    except OSError:
        return False


def slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:32] or "player"
