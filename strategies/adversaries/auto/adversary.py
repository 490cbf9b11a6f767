"""The default adversary."""

from dataclasses import dataclass, replace

import numpy as np

from advgame import Adversary, Board, Game, Move, Round, Rules
from advgame.toolkit import search_budgets, whole

from ..geometry import Geometry
from ..histogram_cut import HistogramCut
from ..mimic import Mimic
from ..noise import Noise
from ..outlier import Outlier
from .local_search import LocalSearch
from .recipes import Recipe

_SPARE_FITS = 16  # for a last shrink to drop many points at a time, beside one fit for each point


@dataclass(frozen=True)
class Auto:
    """Every other adversary's own search, then a fixed ensemble, then a local search on the best moves.

    `effort` is the number of defender fits for one search, or for one round at a fixed budget. The single
    adversaries always finish, so `auto` is never worse than one of them, even if that overruns a small
    effort. The idea of a fixed ensemble is AutoAttack's (Croce and Hein, 2020).

    Parameters
    ----------
    effort : int, default 1000

    Examples
    --------
    >>> board = advgame.Board.from_points([0, 1, 2, 10, 11, 12], [0, 0, 0, 1, 1, 1])
    >>> advgame.breaking_budget(board, "em", advgame.strategies.Auto(effort=50)).budget
    1
    """

    effort: int = 1000

    def check(self, board: Board, rules: Rules) -> None:
        """Raise InputError if it cannot play on this `board` under these `rules`."""
        whole("effort", self.effort, 1, 10**9)

    def search(self, game: Game) -> None:
        """Look for the cheapest way to meet each goal of `game`."""
        if game.solved:
            HistogramCut().search(game)
            return
        stop = game.fits + int(self.effort)
        for name, single in _singles(game):
            if all((best := game.best(goal)) and best.budget <= 1 for goal in game.goals):
                return
            search_budgets(game, single, name)
        self._explore(game, stop)

    def attack(self, game: Game, budget: int) -> Move:
        """Return its move in `game`, which costs at most `budget`."""
        if game.solved:
            return HistogramCut().attack(game, budget)
        stop = game.fits + int(self.effort)
        earlier = [played for goal in game.goals if (played := game.best(goal)) and played.spent <= budget]
        rounds = [game.play(played.move, budget, played.attack) for played in earlier]
        rounds += [game.play(single.attack(game, budget), budget, name) for name, single in _singles(game)]
        self._explore(game, stop, budget, rounds)
        return min(rounds, key=lambda played: (played.survivors, -float(played.strain.max()))).move

    def _explore(self, game: Game, stop: int, pinned: int | None = None, rounds: list[Round] | None = None) -> None:
        """Share the fits left among the goals. Each inherits the recipes that worked before.

        At a `pinned` budget, `rounds` holds those played so far, and gains the most promising.
        """
        earlier: list[Recipe] = []
        for i, goal in enumerate(game.goals):
            if rounds and any(map(goal.met, rounds)):
                continue
            search = LocalSearch(game, goal, pinned)
            end = game.fits + (stop - game.fits) // (len(game.goals) - i)
            earlier = [replace(r, victims=_more_victims(search, r.victims)) for r in earlier]
            search.race((end - game.fits) // 2, earlier)
            self._refine(search, end)
            earlier = [lead.recipe for lead in search.elites() if lead.recipe and lead.won_at]
            if rounds is not None:
                rounds += [lead.played for lead in search.elites()]
                rounds += [search.winner] if search.winner else []

    def _refine(self, search: LocalSearch, end: int) -> None:
        game = search.game
        reserve = 0 if search.pinned else min(search.target + _SPARE_FITS, (end - game.fits) // 5)
        search.adapt(end - game.fits - reserve)
        search.shrink(end - game.fits)


def _more_victims(search: LocalSearch, victims: tuple[int, ...]) -> tuple[int, ...]:
    """Those of an easier goal, and then the smallest of the other clusters."""
    order = dict.fromkeys([*victims, *Geometry.of(search.game.board).by_size.tolist()])
    return tuple(search.goal.victims(np.array(list(order))).tolist())


def _singles(game: Game) -> list[tuple[str, Adversary]]:
    singles: list[tuple[str, Adversary]] = [("outlier", Outlier())] if game.rules.threat != "remove" else []
    return [*singles, ("histogram-cut" if game.board.flat else "mimic", Mimic()), ("noise", Noise())]
