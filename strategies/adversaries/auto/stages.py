"""The stages of `auto`: one list for a board of points, and one for a user's table, at the end of this file.

benchmarks/stages.py measures what each stage adds.
"""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

import numpy as np

from advgame import Adversary, Game, Goal
from advgame.toolkit import search_budgets

from ..geometry import Geometry
from ..mimic import Mimic
from ..noise import Noise
from ..outlier import Outlier
from .cheap import WHOLE_CLUSTER, extreme_rows, wipe_outs
from .ensemble import EnsemblePlan, ensemble
from .features import Features
from .local_search import FixedBudget, LocalSearch
from .parts import aimed_plans, number_of_parts
from .plan import MovePlan
from .pushing import is_anchored, pushes
from .real_rows import plantings
from .rivals import rival_deletions
from .sampling import sample_rows, settle, whole_fits

_SPARE_FITS = 16  # for a last shrink to drop many points at a time, beside one fit for each point
_FAR = 1e7  # board extents; one point there outweighs ten million near ones
_MANY_PARTS = 10  # with fewer, the usual attacks reach a majority of them by chance
_FEWEST_RIVAL_FITS = 20  # for one bisection, and to confirm it
_NO_LIMIT = 10**9  # fits; the search's own effort still ends the stage
_REMOTE_ROWS = 4  # of a large board, which a sample would miss

# Shares of the fits that are left when a stage starts.
_RIVALS = Fraction(1, 4)  # its model is of k-means, so most of the effort is left for other clusterers
_REAL_ROWS = Fraction(2, 5)  # most breaks of real tables come from here, and the local search needs the rest
_SINGLES = Fraction(1, 4)  # each needs about thirty fits for each goal, and leaves what it does not use
_SINGLES_ON_ROWS = Fraction(1, 10)  # they seldom win on real rows

# Shares of the fits within one stage.
_UNAIMED = Fraction(1, 40)  # against a vote, whose rounds are dear, for attacks that ignore its parts
_SCAN = Fraction(1, 4)  # of the stage of real rows, to scan budgets
_RACE = Fraction(1, 2)  # for the ensemble, which leaves as many fits to improve its best members
_SHRINK = Fraction(1, 5)  # at most, to drop points from the winner, which seldom gains more than a few


class Stage(NamedTuple):
    """`play` returns at once if the stage is of no use under the game's rules or against its defender."""

    name: str
    play: Callable[["SearchState"], None]
    cheap: bool = False  # a search that ends before such a stage does has shown nothing


class StageList(NamedTuple):
    stages: tuple[Stage, ...]
    fresh_fits: int  # kept back for each goal, to try its break on fresh seeds
    real_rows: bool  # whether the rows are always real ones, whatever the rules


class SearchState:
    """What the stages share. They may play until the game has made `end` fits.

    With `fixed`, they look for the most harmful move at that budget, and else for the cheapest break.
    """

    def __init__(self, game: Game, stages: StageList, end: int, fixed: FixedBudget | None = None) -> None:
        self.game, self.stages, self.end, self.fixed = game, stages, end, fixed
        self.searches = [LocalSearch(game, goal, fixed) for goal in game.goals]
        self.skip_the_rest = False  # set by a stage that does the work of all the later ones
        self.tried_the_cheap = False  # every cheap stage has ended
        self.places_points = game.rules.threat != "remove"
        # Where real rows decide the game, the ensemble's Gaussian shapes are not the best guide.
        by_the_rules = game.rules.survival == "members" or game.rules.values != "any"
        self.real_rows = not game.board.flat and (stages.real_rows or by_the_rules)

    @property
    def left(self) -> int:
        return self.end - self.game.fits

    @property
    def finished(self) -> bool:
        return self.skip_the_rest or not any(search.target for search in self.searches)

    def play_stages(self) -> None:
        geometry = Geometry.of(self.game.board)
        if geometry.is_opaque and (features := Features.of(self.game)):
            geometry.rank_by(features.remoteness)
        for stage in self.stages.stages:
            self.tried_the_cheap = self.tried_the_cheap or self.finished or not stage.cheap
            if not self.finished:
                stage.play(self)


def _wipe_out(state: SearchState) -> None:
    """One fit, after which the budget is at most the smallest cluster's size."""
    game = state.game
    if game.rules.threat == "add":
        return
    for search in state.searches:
        for move in wipe_outs(game, search.goal):
            is_too_dear = state.fixed and move.cost > state.fixed.budget
            if is_too_dear or game.wins(search.play(move, WHOLE_CLUSTER), search.goal):
                break


def _openings(state: SearchState) -> None:
    """A few fits, which often end the search: one far point, and a decoy at the limit."""
    game, goal = state.game, state.game.goals[0]
    if state.fixed:
        _openings_at(state.fixed, _singles(state))
        return
    openings: list[tuple[str, Adversary, int]] = []
    if state.places_points and game.floor(goal) == 1:
        openings += [("outlier", Outlier(), 1), ("outlier", Outlier(_FAR), 1)]
    if not state.real_rows:
        limit = game.limit(goal)
        openings.append((_mimics_name(game), Mimic(), limit + limit // 10 + 1))
    for name, adversary, budget in openings:
        if not state.finished:
            game.wins(game.play(adversary.attack(game, budget), attack=name), goal)


def _openings_at(fixed: FixedBudget, singles: list[tuple[str, Adversary]]) -> None:
    """At a fixed budget: the game's earlier breaks that fit it, and each single adversary."""
    game = fixed.game
    for played in [game.best(goal) for goal in game.goals]:
        if played and played.spent <= fixed.budget:
            fixed.play(played.move, played.attack)
    for name, single in singles:
        fixed.play(single.attack(game, fixed.budget), name)


def _one_extreme_row(state: SearchState) -> None:
    """Two fits for each column. A pipeline with a logarithm refuses the openings' far row."""
    game, search = state.game, state.searches[-1]
    if not state.places_points or game.rules.values != "any" or game.floor(game.goals[0]) > 1 or not search.target:
        return
    for moves in extreme_rows(game, search.goal):
        rounds = (search.play(move, "extreme value") for move in moves)
        accepted = next((played for played in rounds if not played.crash), None)
        if accepted and game.wins(accepted, search.goal):
            return


def _first_pile(state: SearchState) -> None:
    """One bisection, of about twenty fits. It is the least that shows anything under rules on values."""
    if not _fits_are_cheap(state.game):
        return
    for search in state.searches:
        search.allow(_NO_LIMIT)
        for plan in _plantings(state, search.goal, 1):
            if search.can_continue:
                search.candidates.append(search.descend(plan, search.first_try, plan.name))


def _rival_clusterings(state: SearchState) -> None:
    if state.places_points or is_anchored(state.game) or not _fits_are_cheap(state.game):
        return
    for search in state.searches:
        search.allow(max(int(_RIVALS * state.left) // len(state.searches), _FEWEST_RIVAL_FITS))
        for budget, plan in rival_deletions(state.game, search.goal) if search.target else ():
            if search.can_continue and budget <= search.target:
                search.candidates.append(search.descend(plan, min(len(plan), search.target), plan.name))


def _push_the_centres(state: SearchState) -> None:
    """A few dozen fits. No other attack knows that each anchored centre takes one bounded step."""
    if not is_anchored(state.game):
        return
    for search in state.searches:
        search.allow(_NO_LIMIT)
        for plan in pushes(state.game, search.goal):
            if search.can_continue:
                search.candidates.append(search.descend(plan, min(len(plan), search.target), plan.name))


def _aim_at_parts(state: SearchState) -> None:
    """No other attack reaches a majority of a vote's parts without wasting rows."""
    game = state.game
    if number_of_parts(game) < _MANY_PARTS:
        return
    for i, search in enumerate(state.searches):
        own = state.left // (len(state.searches) - i)
        stop, unaimed = game.fits + own, int(_UNAIMED * own)
        search.allow(own)
        for plan, budget in aimed_plans(game, search.goal):
            if search.can_continue and budget < 4 * search.target:  # or it could not reach a majority of the parts
                search.candidates.append(search.descend(plan, min(budget, search.target), plan.name))
        plans = [*_plantings(state, search.goal, _REMOTE_ROWS), *ensemble(game, search.goal)]
        search.race(min(unaimed, stop - game.fits), plans)
        search.adapt(min(unaimed, stop - game.fits))
    state.skip_the_rest = True


def _search_a_sample(state: SearchState) -> None:
    """On a large board, play all the stages on a sample, if the defender keeps the sample's clusters."""
    game, rows = state.game, sample_rows(state.game)
    if rows is None or state.fixed:
        return
    small = game.sample(rows)
    if any(goal.met(small.clean) for goal in game.goals):
        return
    settling = whole_fits(game.board, state.left)
    on_sample = SearchState(small, state.stages, state.end - settling)
    with game.allowing(on_sample.left):
        on_sample.play_stages()
    state.tried_the_cheap = on_sample.tried_the_cheap
    state.end = min(state.end, game.fits + settling)  # fits that the sample left over would cost far more here
    for i, search in enumerate(on_sample.searches):
        remote = _plantings(state, search.goal, _REMOTE_ROWS if game.rules.values == "copies" else 2 * _REMOTE_ROWS)
        settle(game, search, remote, state.left // (len(state.searches) - i))
    state.skip_the_rest = True


def _race_real_rows(state: SearchState) -> None:
    if not (state.real_rows and state.places_points):
        return
    game, own = state.game, int(_REAL_ROWS * state.left) // len(state.searches)
    for search in state.searches:
        if search.target:
            stop, plans = game.fits + own, _plantings(state, search.goal)
            search.race(int((1 - _SCAN) * own), plans)
            search.scan(min(stop - game.fits, int(_SCAN * own)), [plan for plan in plans if plan.name == "copies"])


def _single_adversaries(state: SearchState) -> None:
    """Each runs its own search over budgets."""
    share = _SINGLES_ON_ROWS if state.real_rows else _SINGLES
    for name, single in _singles(state):
        if not state.finished and not state.fixed:
            with state.game.allowing(int(share * state.left)):
                search_budgets(state.game, single, name, cheaper_only=True)


def _ensemble_and_local_search(state: SearchState) -> None:
    """Race the ensemble for each goal, then adapt and shrink the best. A goal inherits the plans that won before."""
    game, earlier = state.game, list[EnsemblePlan]()
    for i, search in enumerate(state.searches):
        if not search.target:
            continue
        own = state.left // (len(state.searches) - i)
        stop = game.fits + own
        inherited = [replace(plan, victims=_more_victims(search, plan)) for plan in earlier]
        search.race(int(_RACE * own), inherited + ensemble(game, search.goal))
        reserve = 0 if state.fixed else min(search.target + _SPARE_FITS, int(_SHRINK * (stop - game.fits)))
        search.adapt(stop - game.fits - reserve)
        search.shrink(stop - game.fits)
        earlier = [elite.plan for elite in search.elites() if isinstance(elite.plan, EnsemblePlan) and elite.won_at]


def _singles(state: SearchState) -> list[tuple[str, Adversary]]:
    far: list[tuple[str, Adversary]] = [("outlier", Outlier())] if state.places_points else []
    return [*far, (_mimics_name(state.game), Mimic()), ("noise", Noise())]


def _mimics_name(game: Game) -> str:
    return "histogram-cut" if game.board.flat else "mimic"


def _plantings(state: SearchState, goal: Goal, most: int | None = None) -> list[MovePlan]:
    return list(islice(plantings(state.game, goal), most)) if state.real_rows and state.places_points else []


def _more_victims(search: LocalSearch, plan: EnsemblePlan) -> tuple[int, ...]:
    """Those of an easier goal, and then the smallest of the other clusters."""
    order = dict.fromkeys([*plan.victims, *Geometry.of(search.game.board).by_size.tolist()])
    return tuple(search.goal.victims(np.array(list(order))).tolist())


def _fits_are_cheap(game: Game) -> bool:
    """They are not on a large board, or against a vote, and each of those has a stage of its own."""
    return sample_rows(game) is None and number_of_parts(game) < _MANY_PARTS


FOR_POINTS = StageList(
    (
        Stage("openings", _openings, cheap=True),
        Stage("one row in each part", _aim_at_parts),
        Stage("a sample", _search_a_sample),
        Stage("real rows", _race_real_rows),
        Stage("single adversaries", _single_adversaries),
        Stage("the ensemble and a local search", _ensemble_and_local_search),
    ),
    fresh_fits=10,
    real_rows=False,
)
FOR_TABLES = StageList(
    (
        Stage("a whole cluster", _wipe_out, cheap=True),
        Stage("openings", _openings, cheap=True),
        Stage("one extreme row", _one_extreme_row, cheap=True),
        Stage("a first pile", _first_pile, cheap=True),
        Stage("rival clusterings", _rival_clusterings, cheap=True),
        Stage("pushed centres", _push_the_centres),
        Stage("one row in each part", _aim_at_parts),
        Stage("a sample", _search_a_sample),
        Stage("real rows", _race_real_rows),
        Stage("the ensemble and a local search", _ensemble_and_local_search),
    ),
    fresh_fits=5,  # an audit's search has tried its break on the other five already
    real_rows=True,
)


def stages_for(game: Game) -> StageList:
    return FOR_TABLES if Geometry.of(game.board).is_table else FOR_POINTS
