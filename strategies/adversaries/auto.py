"""The default adversary."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from advgame.board import Board
from advgame.errors import whole
from advgame.ladder import attack_once, climb
from advgame.move import Move
from advgame.referee import Game, Round
from advgame.rules import Rules

from .histogram_cut import HistogramCut
from .hunt import Hunt
from .mimic import Mimic
from .noise import Noise
from .outlier import Outlier
from .recipes import Recipe
from .terrain import Terrain


@dataclass(frozen=True)
class Auto:
    """Every other adversary's own search, then a fixed ensemble, then a local search on the best moves.

    `effort` is the number of defender fits for one search, or for one round at a fixed budget. The single
    adversaries always finish, so `auto` is never worse than one of them, even if that overruns a small
    effort. The idea of a fixed ensemble is AutoAttack's (Croce and Hein, 2020).
    """

    effort: int = 1000

    def check(self, board: Board, rules: Rules) -> None:
        whole("effort", self.effort, 1, 10**9)

    def search(self, game: Game) -> None:
        if game._solved:
            return HistogramCut().search(game)
        stop = game.fits + int(self.effort)
        for name, single in _singles(game):
            if all((best := game.best(keep)) and best.budget <= 1 for keep in game.keep):
                return None
            climb(game, partial(attack_once, game, single, label=name))
        self._hunt(game, stop, None)
        return None

    def attack(self, game: Game, budget: int) -> Move:
        if game._solved:
            return HistogramCut().attack(game, budget)
        stop = game.fits + int(self.effort)
        earlier = [played for keep in game.keep if (played := game.best(keep)) and played.spent <= budget]
        rounds = [game.play(played.move, budget, played.attack) for played in earlier]
        rounds += [attack_once(game, single, budget, name) for name, single in _singles(game)]
        rounds += self._hunt(game, stop, budget, min(played.survivors for played in rounds))
        return min(rounds, key=lambda played: (played.survivors, -float(played.strain.max()))).move

    def _hunt(self, game: Game, stop: int, pinned: int | None, survivors: int | None = None) -> list[Round]:
        """Share the fits left among the values of `keep`. Each inherits the recipes that worked before."""
        rounds: list[Round] = []
        earlier: list[Recipe] = []
        for i, keep in enumerate(game.keep):
            if survivors is not None and min([survivors, *(played.survivors for played in rounds)]) < keep:
                continue
            hunt = Hunt(game, keep, pinned)
            end = game.fits + (stop - game.fits) // (len(game.keep) - i)
            smallest = Terrain.of(game.board).by_size.tolist()
            earlier = [replace(r, victims=tuple(dict.fromkeys([*r.victims, *smallest]))[: hunt.k]) for r in earlier]
            hunt.race((end - game.fits) // 2, earlier)
            self._refine(hunt, end)
            earlier = [lead.recipe for lead in hunt.elites() if lead.recipe and lead.won_at]
            rounds += [lead.played for lead in hunt.elites()] + ([hunt.winner] if hunt.winner else [])
        return rounds

    def _refine(self, hunt: Hunt, end: int) -> None:
        game = hunt.game
        # Keep back a fit for each point of the best move, which is what a last shrink needs.
        reserve = 0 if hunt.pinned else min(hunt.target + 16, (end - game.fits) // 5)
        hunt.adapt(end - game.fits - reserve)
        hunt.shrink(end - game.fits)


def _singles(game: Game) -> list[tuple[str, Any]]:
    singles = [("outlier", Outlier())] if game.rules.threat != "remove" else []
    return [*singles, ("histogram-cut" if game.board.flat else "mimic", Mimic()), ("noise", Noise())]
