"""The default adversary."""

from dataclasses import dataclass

from advgame import Board, Game, Move, Rules
from advgame.toolkit import positive, whole

from ..histogram_cut import HistogramCut
from ..mimic import Mimic
from ..noise import Noise
from .local_search import FixedBudget
from .stages import SearchState, stages_for

_MOST_GOALS = 10  # for which fits on fresh seeds are kept back; the goals of a long list mostly share their breaks


@dataclass(frozen=True)
class Auto:
    """Cheap attacks that often win, then a fixed ensemble, then a local search on the best moves.

    The idea of a fixed ensemble is AutoAttack's (Croce and Hein, 2020). docs/adversaries.md gives the stages.

    Parameters
    ----------
    effort : int, default 1000
        The most fits of the defender, for one search or for one round at a fixed budget.
    seconds : float, optional
        End the search after this long, with the best break so far, marked as cut short.

    Examples
    --------
    >>> board = advgame.Board.from_points([0, 1, 2, 10, 11, 12], [0, 0, 0, 1, 1, 1])
    >>> advgame.breaking_budget(board, "em", advgame.strategies.Auto(effort=50)).budget
    1
    """

    effort: int = 1000
    seconds: float | None = None

    def check(self, board: Board, rules: Rules) -> None:
        """Raise InputError if it cannot play on this `board` under these `rules`."""
        whole("effort", self.effort, 1, 10**9)
        if self.seconds is not None:
            positive("seconds", self.seconds)

    def search(self, game: Game) -> bool:
        """Look for the cheapest way to meet each goal of `game`. Return whether its cheap attacks were all tried."""
        if game.solved:
            HistogramCut().search(game)
            return True
        # The clean round has been played already, and an audit's checks; they count too.
        effort = max(int(self.effort) - game.fits, (int(self.effort) + 1) // 2)
        stages = stages_for(game)
        wanted = stages.fresh_fits * min(len(game.goals), _MOST_GOALS)
        kept_back = min(wanted, effort // 2 + 1)
        searching = max(effort - kept_back, 1)
        state = SearchState(game, stages, game.fits + searching)
        with game.allowing(effort, self.seconds), game.allowing(searching):
            state.play_stages()
        return state.tried_the_cheap or state.finished

    def attack(self, game: Game, budget: int) -> Move:
        """Return its move in `game`, which costs at most `budget`."""
        if game.solved:
            return HistogramCut().attack(game, budget)
        fixed = FixedBudget(game, budget)
        fits = int(self.effort) - 1  # the referee may need one, to play the answer
        with game.allowing(fits, self.seconds):
            SearchState(game, stages_for(game), game.fits + fits, fixed).play_stages()
        if fixed.strongest is None:  # the effort allowed no fit
            return Mimic().attack(game, budget) if len(game.goals) == 1 else Noise().attack(game, budget)
        return fixed.strongest.move
