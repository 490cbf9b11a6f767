"""The referee checks each move, charges for its fit, and has it judged."""

from functools import cached_property

from ..support.seeds import digest
from .judge import Judge
from .legality import Legality
from .meter import Meter
from .move import Move
from .round import Round
from .screen import Screen

_REMEMBERED = 64  # rounds; a search that repeats a move does so soon
_LARGE_MOVE = 10_000  # entries; such a move takes an older round's place, so that memory stays small


class Referee:
    def __init__(self, judge: Judge, meter: Meter, seed: int) -> None:
        self.judge, self.meter, self.seed = judge, meter, seed
        self.legality = Legality(judge.board, judge.rules)
        self.screen: Screen | None = None
        self._recent: dict[str, Round] = {}

    @cached_property
    def clean(self) -> Round:
        return self.play(Move())

    def play(self, move: Move, budget: int | None = None, attack: str = "") -> Round:
        """Raise IllegalMove, or give the round. A move that was played recently costs no new fit."""
        if budget is None:
            budget = move.cost if isinstance(move, Move) else 0
        self.legality.check(move, budget)
        key = _key(move, int(budget))
        if key not in self._recent:
            played = self.fit(move, int(budget), self.seed, attack)
            if len(self._recent) >= _REMEMBERED or len(move.counts) > _LARGE_MOVE:
                self._recent.pop(next(iter(self._recent), ""), None)
            self._recent[key] = played
        return self._recent[key]

    def fit(self, move: Move, budget: int, seed: int, attack: str) -> Round:
        """The round of a move that is known to be legal."""
        self.meter.charge()
        played = (self.screen or self.judge).round(move, budget, seed, attack)
        if played.crash:
            self.clean  # noqa: B018 (a crash is a break only if the defender runs on clean data)
        return played

    def checked(self, played: Round, seed: int) -> Round:
        """The defender's own round, if this one was screened. It has been charged for already."""
        if not (played.screened and self.screen):
            return played
        self.meter.check_the_time()
        return self.screen.checked(played, seed)

    def fewest_survivors(self, budget: int) -> int | None:
        """In any recent round at this very budget."""
        return min((played.survivors for played in self._recent.values() if played.budget == budget), default=None)


def _key(move: Move, budget: int) -> str:
    return digest(budget, move.rows, move.points, move.counts) if len(move.counts) else str(budget)
