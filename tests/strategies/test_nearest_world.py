import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from advgame import Board, Game, Move, Rules, breaking_budget, play
from advgame.strategies import EM, NearestWorld, TopK
from helpers import THREATS, TIES, blob_board, blobs, histograms


@given(histograms(items=40, tallest=1000, spare=2), st.sampled_from(THREATS), st.sampled_from(TIES))
def test_at_zero_variance_it_breaks_exactly_where_top_k_does(case, threat, ties):
    counts, clusters, places, keep = case
    board, rules = Board.from_counts(counts, clusters), Rules(threat, ties, list_size=places)
    found = breaking_budget(board, TopK(), "histogram-cut", keep=keep, **vars(rules))
    for move in (Move(), found.round.move):
        ours, theirs = (Game(board, defender, rules, 0).play(move) for defender in (NearestWorld(), TopK()))
        assert sorted(ours.centres[:, 0]) == sorted(theirs.centres[:, 0])


@given(st.lists(st.integers(2, 500), min_size=1, max_size=6), st.integers(1, 5), st.floats(0, 1), st.integers(0, 99))
def test_at_zero_variance_scattered_points_leave_it_top_k(sizes, d, share, seed):
    rng = np.random.default_rng(seed)
    board = Board.from_points(rng.normal(size=(len(sizes), d)), range(len(sizes)), sizes)
    budget = int(share * (min(sizes) - 1) / 2)
    ours, theirs = (play(board, defender, "noise", budget).centres for defender in (NearestWorld(), TopK()))
    assert np.array_equal(ours, theirs)


@pytest.mark.parametrize("d", [1, 2, 6])
@pytest.mark.parametrize("width", [0, 0.3, 1, 3])
@pytest.mark.parametrize("distance", [3, 5, 10, 1e6])
def test_it_holds_against_seven_tenths_of_the_limit(d, width, distance):
    board = blob_board((500, 300, 200), d, seed=d, gap=30)
    rows = 800 + np.argsort(board.points[800:, 0])[:70]
    planted = board.centres[2] + distance * np.eye(d)[0] + width * np.random.default_rng(0).normal(size=(70, d))
    assert Game(board, NearestWorld(), Rules(), 0).play(Move(rows, planted)).survivors == 3


def test_clean_error_is_close_to_ems():
    errors = np.zeros(2)
    for seed in range(30):
        X, labels = blobs((250, 150, 100), seed=seed)
        for i, cls in enumerate((NearestWorld, EM)):
            means = cls(3, random_state=0).fit(X).means_
            errors[i] += np.linalg.norm(means - 12 * np.round(means / 12))
    assert errors[0] <= 1.2 * errors[1]


def test_distance_counts_the_changed_points():
    X = blobs((500, 300, 200))[0]
    assert NearestWorld(3, random_state=0).fit(X).distance_ < 10
    X[-60:] += 100
    assert NearestWorld(3, random_state=0).fit(X).distance_ == pytest.approx(60, abs=8)


def test_many_rows_are_sampled_and_then_all_fitted():
    X = blobs((15_000, 9_000, 6_000))[0]
    X[-2_000:] = [40, 40]
    means = NearestWorld(3, random_state=0).fit(X).means_
    assert sorted(np.round(means).tolist()) == [[0, 0], [0, 12], [12, 0]]
    assert np.abs(means - np.round(means)).max() < 0.06
