"""Turning matches' outcomes into result rows and witness files."""

import re
from dataclasses import asdict
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from ..scenario.grid import Player, Setting
from ..search.witness import Witness
from ..search.witness_file import MoveFile
from ..support.seeds import digest
from .match import Outcome, Played
from .result import BreakRow, FailureRow, RoundRow


class Seat(NamedTuple):
    """A match's place in the grid. Rows sort by it, so the order of play leaves no trace."""

    setting: int
    defender: int
    adversary: int  # one past the last stands for the moves that broke other defenders
    trial: int


TRANSFER = Player("transfer", {"use": "mimic"}, ())  # it only plays the moves that it is given


class Ledger:
    def __init__(self, settings: list[Setting], seed: int, out: Path | None, transfer: bool) -> None:
        self.settings, self.out, self.transfer = settings, out, transfer
        self.breaks: list[BreakRow] = []
        self.rounds: list[RoundRow] = []
        self.failures: list[FailureRow] = []
        self.wins: dict[tuple[int, int], dict[Seat, list[tuple[str, MoveFile]]]] = {}
        self._bases = [digest(s.source.identity, seed, asdict(s.rules), s.keep, s.budgets) for s in settings]

    def players(self, seat: Seat) -> tuple[Player, Player]:
        setting = self.settings[seat.setting]
        return setting.defenders[seat.defender], (*setting.adversaries, TRANSFER)[seat.adversary]

    def key(self, seat: Seat, *more: Any) -> str:
        """A match's identity: its data, rules, seed, and its players' parameters and code."""
        players = [(player.name, player.spec, player.code) for player in self.players(seat)]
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
            return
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
                )
            )
        if self.transfer and adversary is not TRANSFER:
            moves = [
                (f"{p.attack or adversary.name}, from {defender.name}", p.move)
                for p in outcome.rounds
                if p.move and p.spent
            ]
            self.wins.setdefault((seat.setting, seat.trial), {})[seat] = moves

    def _witness(self, seat: Seat, key: str, outcome: Outcome, at: int) -> str | None:
        """Write a damaging round's witness unless it is there already; its name depends on its content."""
        played, setting = outcome.rounds[at], self.settings[seat.setting]
        if self.out is None or played.move is None:
            return None
        defender, adversary = self.players(seat)
        path = (
            self.out / "witnesses" / f"{_slug(defender.name)}-{_slug(adversary.name)}-m{played.budget}-{key[:10]}.json"
        )
        if not path.exists():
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


def _slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:32] or "player"
