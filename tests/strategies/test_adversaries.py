import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import advgame
from advgame import Board, Game, InputError, Move, Rules, StrategyError, breaking_budget, play, replay
from advgame.players.specs import registered
from advgame.strategies import Auto, Mimic, Noise, Outlier, TopK
from advgame.strategies.adversaries.auto.nudges import shortened
from helpers import THREATS, TIES, blob_board, histograms
from oracles import exhaustive_budget


@pytest.mark.parametrize("name", registered("defender"))
def test_every_defender_keeps_the_contract(name):
    assert advgame.check_defender(name) is None


@pytest.mark.parametrize("adversary", ["histogram-cut", "noise", "outlier", "mimic", Auto(effort=60)], ids=str)
def test_every_adversary_keeps_the_contract(adversary):
    assert advgame.check_adversary(adversary) is None


def test_the_contract_checks_catch_faults():
    class Unseeded:
        def defend(self, view):
            return np.random.default_rng().normal(size=view.points[:1].shape)

    class Greedy:
        def attack(self, game, budget):
            return Noise().attack(game, budget + 1)

    with pytest.raises(StrategyError, match="view.seed"):
        advgame.check_defender(Unseeded())
    with pytest.raises(StrategyError, match="Greedy.*budget"):
        advgame.check_adversary(Greedy())


@pytest.mark.parametrize("defender", registered("defender"))
@pytest.mark.parametrize("threat", THREATS)
@pytest.mark.parametrize("board", [Board.from_counts([50, 30, 20, 4], 3), blob_board(d=3)], ids=["flat", "spread"])
def test_every_pair_meets_or_is_refused_with_the_reason(defender, threat, board):
    for name in registered("adversary"):
        adversary = Auto(effort=12) if name == "auto" else name
        if (name, threat) == ("outlier", "remove") or (name == "histogram-cut" and not board.flat):
            with pytest.raises(InputError, match="use mimic or auto"):
                play(board, defender, adversary, 7, threat=threat)
        else:
            played = play(board, defender, adversary, 7, threat=threat)
            assert played.spent <= 7 and played.crash is None


def test_noise_follows_its_parameters():
    board = blob_board((2000, 2000), d=1)
    normal = play(board, TopK(), Noise(mean=4, sigma=2), 3000).move.points
    uniform = play(board, TopK(), Noise(low=16, high=17), 3000).move.points
    assert (normal.mean(), normal.std()) == pytest.approx((4, 2), abs=0.1)
    assert (uniform.min(), uniform.max()) == pytest.approx((16, 17), abs=0.01)


def test_mimic_keeps_the_offsets():
    board = blob_board()
    move = play(board, TopK(), Mimic(), 10, keep=3).move
    assert set(board.labels[move.rows]) == {2}
    assert np.ptp(move.points - board.points[move.rows], axis=0) == pytest.approx([0, 0], abs=1e-9)


@settings(max_examples=15)
@given(histograms(items=3, tallest=3), st.sampled_from(THREATS), st.sampled_from(TIES))
def test_auto_finds_the_exact_budget_against_top_k(case, threat, ties):
    board, rules = (
        Board.from_counts(*case[:2]),
        {"keep": case[3], "threat": threat, "ties": ties, "list_size": case[2]},
    )
    found = breaking_budget(board, TopK(), Auto(), **rules)
    assert found.budget == exhaustive_budget(*case, threat, ties)
    assert found.exact and replay(found.witness)


@settings(max_examples=15)
@given(histograms(items=6, tallest=500), st.sampled_from(THREATS), st.sampled_from(TIES))
def test_auto_finds_it_without_being_told_that_the_defender_is_top_k(case, threat, ties):
    class Disguised:
        def defend(self, view):
            return TopK().defend(view)

    board, rules = (
        Board.from_counts(*case[:2]),
        {"keep": case[3], "threat": threat, "ties": ties, "list_size": case[2]},
    )
    found = breaking_budget(board, Disguised(), Auto(effort=150), **rules)
    assert found.budget == found.limit and not found.exact


@pytest.mark.parametrize("defender", ["em", "threshold-em", "rrem"])
@pytest.mark.parametrize("threat", ["replace", "add"])
def test_auto_is_never_worse_than_a_single_adversary(defender, threat):
    board = blob_board()
    singles = [breaking_budget(board, defender, single(), threat=threat).budget for single in (Noise, Outlier, Mimic)]
    assert breaking_budget(board, defender, Auto(effort=300), threat=threat).budget <= min(filter(None, singles))


def test_auto_repeats_and_keeps_to_its_effort():
    games = [Game(blob_board(), advgame.strategies.RREM(), Rules(), 3, keep=3) for _ in range(2)]
    for game in games:
        Auto(effort=300).search(game)
    assert games[0].fits == games[1].fits <= 302
    assert np.array_equal(games[0].best(3).move.points, games[1].best(3).move.points)


def test_no_point_can_be_dropped_from_autos_win():
    found = breaking_budget(blob_board(), "threshold-em", Auto(effort=500))
    game = Game(found.witness.board, advgame.strategies.ThresholdEM(), Rules(), found.witness.seed)
    move = found.round.move
    assert found.attack and not found.exact and replay(found.witness)
    assert all(game.play(shortened(move, 1, np.array([i]))).survivors == 3 for i in range(len(move.counts)))


@pytest.mark.parametrize(
    "rules", [{"box": True}, {"radius": 4}, {"radius": 4, "threat": "add"}, {"threat": "remove"}], ids=str
)
def test_auto_breaks_em_within_the_rules(rules):
    found = breaking_budget(blob_board(), "em", Auto(effort=200), **rules)
    assert found.budget > 1 and replay(found.witness)


def test_a_move_of_huge_counts_stays_small():
    board = Board.from_counts([6 * 10**11, 4 * 10**11])
    assert len(play(board, "em", "noise", 10**11).move.counts) <= 5000
    assert Move().cost == 0
