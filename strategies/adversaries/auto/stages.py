"""The stages of `auto`'s search. To add an attack, add an entry to STAGES, at the end of this file."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

import numpy as np

from advgame import Adversary, Game, Goal, Round
from advgame.toolkit import search_budgets

from ..geometry import Geometry
from ..mimic import Mimic
from ..noise import Noise
from ..outlier import Outlier
from .cheap import WHOLE_CLUSTER, extreme_rows, wipe_outs
from .ensemble import Member, ensemble
from .features import Features
from .influence import most_influential
from .local_search import LocalSearch
from .parts import aimed_plans, number_of_parts
from .plan import Plan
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

# Shares of the fits within one stage.
_UNAIMED = Fraction(1, 40)  # against a vote, whose rounds are dear, for attacks that ignore its parts
_SCAN = Fraction(1, 4)  # of the stage of real rows, to scan budgets; or under `remove`, to get a first bound
_RACE = Fraction(1, 2)  # for the ensemble, which leaves as many fits to improve its best members
_SHRINK = Fraction(1, 5)  # at most, to drop points from the winner, which seldom gains more than a few


@dataclass
class Run:
    """One pass through the stages, which may go on until the game has made `end` fits."""

    game: Game
    end: int
    searches: list[LocalSearch] = field(default_factory=list)  # one for each goal
    over: bool = False  # a stage has done all that is worth doing
    tried_the_cheap: bool = False  # every stage that an audit may not skip has ended

    def __post_init__(self) -> None:
        self.searches = self.searches or [LocalSearch(self.game, goal) for goal in self.game.goals]

    @property
    def left(self) -> int:
        return self.end - self.game.fits

    @property
    def finished(self) -> bool:
        """Whether nothing cheaper can exist."""
        return self.over or not any(search.target for search in self.searches)

    def through_the_stages(self) -> None:
        if Geometry.of(self.game.board).is_opaque and (features := Features.of(self.game)):
            Geometry.of(self.game.board).rank_by(features.remoteness)
        for stage in STAGES:
            self.tried_the_cheap = self.tried_the_cheap or self.finished or not stage.cheap
            if not self.finished and stage.applies(self.game):
                stage.play(self, stage.share)


def _wipe_out(run: Run, share: Fraction) -> None:
    game = run.game
    for goal in game.goals:
        any(game.wins(game.play(move, attack=WHOLE_CLUSTER), goal) for move in wipe_outs(game, goal))


def _one_extreme_row(run: Run, share: Fraction) -> None:
    game = run.game
    for moves in extreme_rows(game, game.goals[-1]):
        rounds = (game.play(move, attack="extreme value") for move in moves)
        accepted = next((played for played in rounds if not played.crash), None)
        if accepted and game.wins(accepted, game.goals[-1]):
            return


def _first_pile(run: Run, share: Fraction) -> None:
    for search in run.searches:
        search.allow(_NO_LIMIT)
        for plan in _real_rows(run.game, search.goal, 1):
            if search.can_continue:
                search.candidates.append(search.descend(plan, search.first_try, plan.name))


def _rival_clusterings(run: Run, share: Fraction) -> None:
    for search in run.searches:
        search.allow(max(int(share * run.left) // len(run.searches), _FEWEST_RIVAL_FITS))
        for budget, plan in rival_deletions(run.game, search.goal) if search.target else ():
            if search.can_continue and budget <= search.target:
                search.candidates.append(search.descend(plan, min(len(plan), search.target), plan.name))


def _push_the_centres(run: Run, share: Fraction) -> None:
    for search in run.searches:
        search.allow(_NO_LIMIT)
        for plan in pushes(run.game, search.goal):
            if search.can_continue:
                search.candidates.append(search.descend(plan, min(len(plan), search.target), plan.name))


def _openings(run: Run, share: Fraction) -> None:
    """One far point, and a decoy at the limit."""
    game, goal = run.game, run.game.goals[0]
    openings: list[tuple[str, Adversary, int]] = []
    if _places_points(game) and game.floor(goal) == 1:
        openings += [("outlier", Outlier(), 1), ("outlier", Outlier(_FAR), 1)]
    if not _rows_matter(game):
        limit = game.limit(goal)
        openings.append((_mimics_name(game), Mimic(), limit + limit // 10 + 1))
    for name, adversary, budget in openings:
        if not run.finished:
            game.wins(game.play(adversary.attack(game, budget), attack=name), goal)


def _aim_at_parts(run: Run, share: Fraction) -> None:
    for i, search in enumerate(run.searches):
        game, own = run.game, run.left // (len(run.searches) - i)
        stop, unaimed = game.fits + own, int(_UNAIMED * own)
        search.allow(own)
        for plan, budget in aimed_plans(game, search.goal):
            if search.can_continue and budget < 4 * search.target:  # or it could not reach a majority of the parts
                search.candidates.append(search.descend(plan, min(budget, search.target), plan.name))
        plans = [*_real_rows(game, search.goal, _REMOTE_ROWS), *ensemble(game, search.goal)]
        search.race(min(unaimed, stop - game.fits), plans)
        search.adapt(min(unaimed, stop - game.fits))
    run.over = True


def _search_a_sample(run: Run, share: Fraction) -> None:
    """Search small and confirm large, if the board is large and a sample behaves as it does."""
    game, rows = run.game, sample_rows(run.game)
    if rows is None:
        return
    small = game.sample(rows)
    if any(goal.met(small.clean) for goal in game.goals):
        return
    settling = whole_fits(game.board, run.left)
    on_sample = Run(small, run.end - settling)
    with game.allowing(on_sample.left):
        on_sample.through_the_stages()
    run.tried_the_cheap = on_sample.tried_the_cheap
    run.end = min(run.end, game.fits + settling)  # fits that the sample left over would cost far more here
    for i, search in enumerate(on_sample.searches):
        remote = _real_rows(game, search.goal, _REMOTE_ROWS if game.rules.values == "copies" else 2 * _REMOTE_ROWS)
        settle(game, search, remote, run.left // (len(run.searches) - i))
    run.over = True


def _race_real_rows(run: Run, share: Fraction) -> None:
    game, own = run.game, int(share * run.left) // len(run.searches)
    for search in run.searches:
        stop = game.fits + own
        if not search.target:
            continue
        if _places_points(game):
            plans = _real_rows(game, search.goal)
            search.race(int((1 - _SCAN) * own), plans)
            search.scan(min(stop - game.fits, int(_SCAN * own)), [plan for plan in plans if plan.name == "copies"])
        else:
            search.race(int(_SCAN * own), ensemble(game, search.goal))
            with game.allowing(stop - game.fits):
                search.race(stop - game.fits, [most_influential(game, search.goal)])


def _single_adversaries(run: Run, share: Fraction) -> None:
    """Each runs its own search, with this share of the fits that are left."""
    for name, single in singles(run.game):
        if not run.finished:
            with run.game.allowing(int(share * run.left)):
                search_budgets(run.game, single, name, cheaper_only=True)


def explore(run: Run, share: Fraction, rounds: tuple[Round, ...] = ()) -> None:
    """Race the ensemble for each goal, then adapt and shrink the best. A goal inherits the recipes that won before.

    At a pinned budget, a goal is skipped if one of the `rounds` so far meets it.
    """
    game, earlier = run.game, list[Member]()
    for i, search in enumerate(run.searches):
        is_met = search.pinned and any(map(search.goal.met, [*rounds, *promising(run.searches[:i])]))
        if is_met or not search.target:
            continue
        own = run.left // (len(run.searches) - i)
        stop = game.fits + own
        plans: list[Plan] = [replace(recipe, victims=_more_victims(search, recipe)) for recipe in earlier]
        plans += _real_rows(game, search.goal) if search.pinned else []
        search.race(int(_RACE * own), plans + ensemble(game, search.goal))
        reserve = 0 if search.pinned else min(search.target + _SPARE_FITS, int(_SHRINK * (stop - game.fits)))
        search.adapt(stop - game.fits - reserve)
        search.shrink(stop - game.fits)
        earlier = [elite.plan for elite in search.elites() if isinstance(elite.plan, Member) and elite.won_at]


def promising(searches: list[LocalSearch]) -> list[Round]:
    rounds = [played for search in searches for played in (*(e.played for e in search.elites()), search.winner)]
    return [played for played in rounds if played]


def singles(game: Game) -> list[tuple[str, Adversary]]:
    far: list[tuple[str, Adversary]] = [("outlier", Outlier())] if _places_points(game) else []
    return [*far, (_mimics_name(game), Mimic()), ("noise", Noise())]


def _mimics_name(game: Game) -> str:
    return "histogram-cut" if game.board.flat else "mimic"


def _real_rows(game: Game, goal: Goal, most: int | None = None) -> list[Plan]:
    return list(islice(plantings(game, goal), most)) if _rows_matter(game) and _places_points(game) else []


def _more_victims(search: LocalSearch, recipe: Member) -> tuple[int, ...]:
    """Those of an easier goal, and then the smallest of the other clusters."""
    order = dict.fromkeys([*recipe.victims, *Geometry.of(search.game.board).by_size.tolist()])
    return tuple(search.goal.victims(np.array(list(order))).tolist())


def _always(game: Game) -> bool:
    return True


def _places_points(game: Game) -> bool:
    return game.rules.threat != "remove"


def _can_wipe_out(game: Game) -> bool:
    return game.board.codec is not None and game.rules.threat != "add"


def _one_row_may_do(game: Game) -> bool:
    is_free = game.board.codec is not None and game.rules.values == "any" and _places_points(game)
    return is_free and game.floor(game.goals[0]) == 1


def _is_a_small_table(game: Game) -> bool:
    return game.board.codec is not None and sample_rows(game) is None and not _has_many_parts(game)


def _plants_rows(game: Game) -> bool:
    return _places_points(game) and _is_a_small_table(game)


def _deletes_rows(game: Game) -> bool:
    return not _places_points(game) and _is_a_small_table(game) and not is_anchored(game)


def _has_many_parts(game: Game) -> bool:
    return number_of_parts(game) >= _MANY_PARTS


def _rows_matter(game: Game) -> bool:
    """Whether the game is one of real rows, where the ensemble's Gaussian shapes are not the best guide."""
    rules = game.rules
    return not game.board.flat and (rules.survival == "members" or rules.values != "any" or bool(game.board.codec))


def _shapes_matter(game: Game) -> bool:
    return not _rows_matter(game)


class Stage(NamedTuple):
    name: str
    applies: Callable[[Game], bool]
    share: Fraction  # of the fits that are left when it starts
    play: Callable[[Run, Fraction], None]
    cheap: bool = False  # a search that ends before such a stage does has shown nothing


_ALL = Fraction(1)
STAGES = (
    # One fit, after which the budget is at most the smallest cluster's size.
    Stage("a whole cluster", _can_wipe_out, _ALL, _wipe_out, cheap=True),
    # A few fits, which often end the search.
    Stage("openings", _always, _ALL, _openings, cheap=True),
    # Two fits for each column. The openings' far row is one that a pipeline with a logarithm refuses.
    Stage("one extreme row", _one_row_may_do, _ALL, _one_extreme_row, cheap=True),
    # One bisection, of about twenty fits. It is the least that shows anything under rules on values.
    Stage("a first pile", _plants_rows, _ALL, _first_pile, cheap=True),
    # Its model is of k-means, so the rest of the effort is left for other clusterers.
    Stage("rival clusterings", _deletes_rows, Fraction(1, 4), _rival_clusterings, cheap=True),
    # A few dozen fits. No other attack knows that each centre takes one bounded step.
    Stage("pushing the centres", is_anchored, _ALL, _push_the_centres),
    # No other attack reaches a majority of a vote's parts without wasting rows.
    Stage("one row in each part", _has_many_parts, _ALL, _aim_at_parts),
    # On a large board, the later stages run on a sample.
    Stage("a sample", _always, _ALL, _search_a_sample),
    # Most breaks of real tables come from here, and the local search needs the rest to improve them.
    Stage("real rows", _rows_matter, Fraction(2, 5), _race_real_rows),
    # They seldom win on real rows.
    Stage("single adversaries", _rows_matter, Fraction(1, 10), _single_adversaries),
    # Each needs about thirty fits for each goal, and leaves what it does not use.
    Stage("single adversaries", _shapes_matter, Fraction(1, 4), _single_adversaries),
    Stage("the ensemble and a local search", _always, _ALL, explore),
)
