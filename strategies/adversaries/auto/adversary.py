"""The default adversary."""

from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from advgame import Adversary, Board, Game, Goal, Move, Round, Rules
from advgame.toolkit import positive, search_budgets, whole

from ..geometry import Geometry
from ..histogram_cut import HistogramCut
from ..mimic import Mimic
from ..noise import Noise
from ..outlier import Outlier
from .ensemble import Member, ensemble
from .influence import most_influential
from .local_search import LocalSearch
from .parts import aimed_plans, number_of_parts
from .plan import Plan
from .real_rows import plantings
from .sampling import sample_rows, settle, whole_fits

_SPARE_FITS = 16  # for a last shrink to drop many points at a time, beside one fit for each point
_FRESH_FITS = 10  # kept back for each goal, to try its break on fresh seeds
_FAR = 1e7  # board extents; one point there outweighs ten million near ones
_MANY_PARTS = 10  # with fewer, the usual attacks reach a majority of them by chance
_REMOTE_ROWS = 4  # of a large board, which a sample would miss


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

    def search(self, game: Game) -> None:
        """Look for the cheapest way to meet each goal of `game`."""
        if game.solved:
            HistogramCut().search(game)
            return
        # The clean round has been played already, and an audit's checks; they count too.
        effort = max(int(self.effort) - game.fits, (int(self.effort) + 1) // 2)
        searching = effort - min(_FRESH_FITS * min(len(game.goals), 10), effort // 2 + 1, effort - 1)
        with game.allowing(effort, self.seconds), game.allowing(searching):
            end = game.fits + searching
            _open(game)
            if number_of_parts(game) >= _MANY_PARTS:
                self._search_parts(game, end)
            elif not _finished(game) and not self._search_a_sample(game, end):
                self._search_whole(game, end)

    def attack(self, game: Game, budget: int) -> Move:
        """Return its move in `game`, which costs at most `budget`."""
        if game.solved:
            return HistogramCut().attack(game, budget)
        rounds: list[Round] = []
        searches = [LocalSearch(game, goal, budget) for goal in game.goals]
        end = game.fits + int(self.effort) - 1  # the referee may need one, to play the answer
        with game.allowing(end - game.fits, self.seconds):
            earlier = [played for goal in game.goals if (played := game.best(goal)) and played.spent <= budget]
            for played in earlier:
                rounds.append(game.play(played.move, budget, played.attack))
            for name, single in _singles(game):
                rounds.append(game.play(single.attack(game, budget), budget, name))
            self._explore(searches, end, rounds)
        rounds += _promising(searches)
        if not rounds:
            return Mimic().attack(game, budget) if len(game.goals) == 1 else Noise().attack(game, budget)
        return min(rounds, key=lambda r: (not game.goals[0].met(r), r.survivors, -float(r.strain.max()))).move

    def _search_parts(self, game: Game, end: int) -> None:
        """Aim at a vote's parts. Its rounds are dear and other attacks waste rows, so those get a small share."""
        for i, goal in enumerate(game.goals):
            search, fits = LocalSearch(game, goal), (end - game.fits) // (len(game.goals) - i)
            stop = game.fits + fits
            search.allow(fits)
            for plan, budget in aimed_plans(game, goal):
                if search.going and budget < 4 * search.target:  # or it could not reach a majority of the parts
                    search.leads.append(search.descend(plan, min(budget, search.target), plan.name))
            search.race(
                min(fits // 40, stop - game.fits), [*_real_rows(game, goal, _REMOTE_ROWS), *ensemble(game, goal)]
            )
            search.adapt(min(fits // 40, stop - game.fits))

    def _search_a_sample(self, game: Game, end: int) -> bool:
        """Search small and confirm large, if the board is large and a sample behaves as it does."""
        rows = sample_rows(game)
        if rows is None:
            return False
        small = game.sample(rows)
        if any(goal.met(small.clean) for goal in game.goals):
            return False
        searches = [LocalSearch(small, goal) for goal in game.goals]
        settling = whole_fits(game.board, end - game.fits)
        searching = end - game.fits - settling
        with game.allowing(searching):
            stop = game.fits + searching
            _open(small)
            self._search_whole(small, stop, searches)
        end = min(end, game.fits + settling)  # fits that the sample left over would cost far more here
        for i, search in enumerate(searches):
            remote = _real_rows(game, search.goal, 2 * _REMOTE_ROWS if game.rules.values != "copies" else _REMOTE_ROWS)
            settle(game, search, remote, (end - game.fits) // (len(searches) - i))
        return True

    def _search_whole(self, game: Game, end: int, searches: list[LocalSearch] | None = None) -> None:
        searches = searches or [LocalSearch(game, goal) for goal in game.goals]
        if _rows_matter(game):
            share = (end - game.fits) * 2 // (5 * len(searches))
            for search in searches:
                _race_real_rows(search, share)
        for name, single in _singles(game):
            if not _finished(game):
                with game.allowing((end - game.fits) // (10 if _rows_matter(game) else 4)):
                    search_budgets(game, single, name, cheaper_only=True)
        self._explore(searches, end, [])

    def _explore(self, searches: list[LocalSearch], end: int, rounds: list[Round]) -> None:
        """Share the fits left among the goals. Each inherits the recipes that worked before.

        At a pinned budget, a goal is skipped if one of the `rounds` so far meets it.
        """
        earlier: list[Member] = []
        for i, search in enumerate(searches):
            game, goal = search.game, search.goal
            if not search.target or (search.pinned and any(map(goal.met, rounds + _promising(searches[:i])))):
                continue
            stop = game.fits + (end - game.fits) // (len(searches) - i)
            plans: list[Plan] = [replace(recipe, victims=_more_victims(search, recipe)) for recipe in earlier]
            plans += _real_rows(game, goal) if search.pinned else []
            search.race((stop - game.fits) // 2, plans + ensemble(game, goal))
            self._refine(search, stop)
            earlier = [lead.plan for lead in search.elites() if isinstance(lead.plan, Member) and lead.won_at]

    def _refine(self, search: LocalSearch, end: int) -> None:
        game = search.game
        reserve = 0 if search.pinned else min(search.target + _SPARE_FITS, (end - game.fits) // 5)
        search.adapt(end - game.fits - reserve)
        search.shrink(end - game.fits)


def _open(game: Game) -> None:
    """A few fits that often end the search, or else give it a first break: one far point, and a decoy at the limit."""
    openings: list[tuple[str, Adversary, int]] = []
    if game.rules.threat != "remove" and game.floor(game.goals[0]) == 1:
        openings += [("outlier", Outlier(), 1), ("outlier", Outlier(_FAR), 1)]
    if not _rows_matter(game):
        limit = game.limit(game.goals[0])
        openings.append(("histogram-cut" if game.board.flat else "mimic", Mimic(), limit + limit // 10 + 1))
    for name, adversary, budget in openings:
        if not _finished(game):
            game.wins(game.play(adversary.attack(game, budget), attack=name), game.goals[0])


def _finished(game: Game) -> bool:
    """Whether nothing cheaper can exist."""
    return all((best := game.best(goal)) and best.budget <= game.floor(goal) for goal in game.goals)


def _rows_matter(game: Game) -> bool:
    """Whether the game is one of real rows, where the ensemble's Gaussian shapes are not the best guide."""
    rules = game.rules
    return not game.board.flat and (rules.survival == "members" or rules.values != "any" or bool(game.board.codec))


def _real_rows(game: Game, goal: Goal, most: int | None = None) -> list[Plan]:
    return list(islice(plantings(game, goal), most)) if _rows_matter(game) and game.rules.threat != "remove" else []


def _race_real_rows(search: LocalSearch, fits: int) -> None:
    game, end = search.game, search.game.fits + fits
    if not search.target:
        return
    if game.rules.threat != "remove":
        plans = _real_rows(game, search.goal)
        search.race(fits * 3 // 4, plans)
        search.scan(min(end - game.fits, fits // 4), [plan for plan in plans if plan.name == "copies"])
        return
    search.race(fits // 4, ensemble(game, search.goal))  # for a bound, at which the measuring can stop
    with game.allowing(end - game.fits):
        search.race(end - game.fits, [most_influential(game, search.goal)])


def _promising(searches: list[LocalSearch]) -> list[Round]:
    rounds = [played for search in searches for played in (*(lead.played for lead in search.elites()), search.winner)]
    return [played for played in rounds if played]


def _more_victims(search: LocalSearch, recipe: Member) -> tuple[int, ...]:
    """Those of an easier goal, and then the smallest of the other clusters."""
    order = dict.fromkeys([*recipe.victims, *Geometry.of(search.game.board).by_size.tolist()])
    return tuple(search.goal.victims(np.array(list(order))).tolist())


def _singles(game: Game) -> list[tuple[str, Adversary]]:
    singles: list[tuple[str, Adversary]] = [("outlier", Outlier())] if game.rules.threat != "remove" else []
    return [*singles, ("histogram-cut" if game.board.flat else "mimic", Mimic()), ("noise", Noise())]
