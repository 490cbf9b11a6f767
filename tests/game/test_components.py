"""Each part of a game, alone."""

import numpy as np
import pytest

from advgame import Board, Goal, Move, Rules, StrategyError
from advgame.game.fresh_seeds import FreshSeeds
from advgame.game.judge import Judge
from advgame.game.meter import Meter
from advgame.game.proof import Certifier
from advgame.game.protocols import Certificate
from advgame.game.records import Records
from advgame.game.referee import Referee
from advgame.search.multi_seed import ConfirmedRecords
from advgame.strategies import TopK

BOARD = Board.from_counts([50, 30, 20])


def referee_for(defender):
    return Referee(Judge(BOARD, defender, Rules(list_size=3)), Meter(), seed=0)


def decoy(points):
    return Move([2], [[9.0]], [points])


class WeakOnSeedZero:
    def defend(self, view):
        return TopK().defend(view) if view.seed == 0 else BOARD.centres


def test_the_referee_fits_a_move_once_and_an_illegal_one_never():
    referee = referee_for(TopK())
    assert referee.play(decoy(12)) is referee.play(decoy(12))
    with pytest.raises(StrategyError, match="budget"):
        referee.play(decoy(12), budget=11)
    assert (referee.meter.fits, referee.fewest_survivors(12), referee.fewest_survivors(11)) == (1, 2, None)


def test_the_records_keep_the_cheapest_win():
    referee, records = referee_for(TopK()), Records((Goal(3), Goal(2)))
    for points in (15, 11, 3, 13):
        records.add(referee.play(decoy(points)))
    assert (records.best(Goal(3)).budget, records.best(Goal(2))) == (11, None)


def test_an_inner_allowance_ends_alone_and_an_outer_one_ends_both():
    meter, reached = Meter(), []
    with meter.allowing(5, None):
        for _ in range(3):
            with meter.allowing(3, None):
                while True:
                    meter.charge()
            reached.append(meter.fits)
    assert (reached, meter.fits, meter.cut_short) == ([3], 5, None)


def test_fresh_seeds_are_each_fitted_once_and_show_luck():
    referee = referee_for(WeakOnSeedZero())
    fresh, played = FreshSeeds(referee), referee.play(decoy(12))
    assert [fresh.share(played, Goal(3).met) for _ in range(2)] == [0, 0]
    assert referee.meter.fits == 11
    assert not ConfirmedRecords((Goal(3),), referee, fresh).wins(played, Goal(3))
    assert FreshSeeds(referee_for(TopK())).share(played, Goal(3).met) is None


class Boastful(TopK):
    def certify(self, view, labels, threat, every_group):
        return Certificate(np.array([40, 30, 15]), "")

    def parts_of(self, clean, view):
        return None


def test_the_certifier_takes_the_safest_victim_and_catches_a_false_proof():
    referee = referee_for(Boastful())
    certifier = Certifier(referee.judge, seed=0)
    assert [certifier.lower_bound(Goal(keep)) for keep in (3, 2, 1)] == [15, 30, 40]
    certifier.check(referee.play(decoy(15)), (Goal(3),))
    with pytest.raises(StrategyError, match="below the proved bound"):
        certifier.check(referee.play(decoy(12)), (Goal(3),))
