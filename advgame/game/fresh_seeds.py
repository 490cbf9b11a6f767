"""Playing a move again under other seeds of the defender, which tells luck from a real break."""

from collections.abc import Callable, Iterator

from ..support.seeds import derive
from .move import Move
from .protocols import Deterministic
from .referee import Referee
from .round import Round

FRESH_SEEDS = 10  # enough to tell luck from a real break, at a hundredth of the default effort
MOST_CHANCE_LOSSES = 2  # of those seeds; a cluster that is lost on more is unstable


class FreshSeeds:
    def __init__(self, referee: Referee) -> None:
        defender = referee.judge.defender
        self.matter = not isinstance(defender, Deterministic) or defender.random
        self._referee = referee
        self._refits: dict[tuple[Move, int], dict[int, Round]] = {}  # by move and budget, and then by seed

    def rounds(self, played: Round, first: int = 0, screened: bool = False) -> Iterator[Round]:
        """The same move under ten fresh seeds, from the `first` on. Each is fitted once, when it is asked for.

        With `screened`, a stand-in's round will do.
        """
        refits = self._refits.setdefault((played.move, played.budget), {})
        for number in range(first, first + FRESH_SEEDS):
            seed = derive(self._referee.seed, "fresh", number)
            if seed not in refits:
                refits[seed] = self._referee.fit(played.move, played.budget, seed, played.attack)
            if not screened:
                refits[seed] = self._referee.checked(refits[seed], seed)
            yield refits[seed]

    def so_far(self, played: Round) -> list[Round]:
        """The refits of this move that the defender itself has made."""
        return [again for again in self._refits.get((played.move, played.budget), {}).values() if not again.screened]

    def share(self, played: Round, holds: Callable[[Round], bool]) -> float | None:
        """The share of ten refits that pass the test `holds`; None if seeds do not matter."""
        return sum(map(holds, self.rounds(played))) / FRESH_SEEDS if self.matter else None
