import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import oracles
from advgame import Board, Game, InputError, Move, Rules, StrategyError, breaking_budget, play, replay
from advgame.game.scoring.centres import match
from advgame.strategies import TopK
from helpers import TIES, blob_board, blobs, histograms


class Lists:
    def __init__(self, answer):
        self.answer = answer

    def defend(self, view):
        self.view = view
        return self.answer(view) if callable(self.answer) else self.answer


class Plays:
    def __init__(self, move):
        self.move = move

    def attack(self, game, budget):
        return self.move(budget)


@given(arrays(bool, st.tuples(st.integers(1, 4), st.integers(1, 5))))
def test_survivors_are_a_maximum_matching(edges):
    alive = match(edges, np.zeros(len(edges)))
    assert alive.sum() == oracles.most_matched(edges) == oracles.most_matched(edges[alive])


@given(histograms(items=5, spare=2), st.sampled_from(TIES), st.data())
def test_any_move_on_a_histogram_is_scored_as_the_oracle_does(case, ties, data):
    counts, clusters, places, _ = case
    board, after = Board.from_counts(counts, clusters), np.array([*counts, 0, 0, 0])
    rows = data.draw(st.permutations(np.repeat(np.arange(len(counts)), counts).tolist()))[
        : data.draw(st.integers(1, 8))
    ]
    targets = [data.draw(st.integers(0, len(after) - 1)) for _ in rows]
    np.subtract.at(after, rows, 1)
    np.add.at(after, targets, 1)
    true = np.pad(board.labels >= 0, (0, 3))
    played = Game(board, TopK(), Rules(ties=ties, list_size=places), 0).play(Move(rows, targets))
    assert played.survivors == oracles.top_k_survivors(after[true], after[~true], places, ties)


def test_tolerance_is_in_each_clusters_own_distance():
    board = Board.from_points([[-3, 0], [3, 0], [0, -1], [0, 1]], [0] * 4)
    sigmas = np.sqrt([4.5, 0.5])
    for step, kept in (([1.99, 0], 1), ([2.01, 0], 0), ([0, 1.99], 1), ([0, 2.01], 0), ([1.5, 1.5], 0)):
        assert play(board, Lists([step * sigmas]), "noise", 0).survivors == kept
    assert play(board, Lists([[2.5, 0] * sigmas]), "noise", 0, tolerance=3).survivors == 1


def test_only_rounding_is_forgiven_on_a_board_without_spread():
    board = Board.from_points([[1, 5], [10, 7]], [0, 1], [2, 2])
    assert play(board, Lists([[1, 5 + 1e-14], [10, 7 + 1e-6]]), "noise", 0).alive.tolist() == [True, False]


def test_a_flat_cluster_borrows_the_pooled_spread_and_a_constant_column_is_not_scored():
    board = Board.from_points([[0, 5, 3], [2, 5, 3], [9, 6, 3], [11, 8, 3], [11, 6, 3], [9, 8, 3]], [0, 0, 1, 1, 1, 1])
    assert play(board, Lists([[1, 5.5, 99]]), "noise", 0).alive.tolist() == [True, False]
    assert play(board, Lists([[1, 1, 3]]), "noise", 0).survivors == 0


def test_one_centre_saves_one_cluster():
    board = Board.from_points([-1, 1, -0.9, 1.1], [0, 0, 1, 1])
    assert play(board, Lists([0.05]), "noise", 0).survivors == 1
    assert play(board, Lists([0.05, 0.05]), "noise", 0).survivors == 2


def test_the_error_pairs_the_centres_at_their_best():
    board = Board.from_points([0, 2, 9, 11], [0, 0, 1, 1])
    assert play(board, Lists([14, 4]), "noise", 0).error == pytest.approx(5)
    assert play(board, Lists([14]), "noise", 0).error is None


def test_the_defender_sees_sorted_merged_read_only_rows():
    spy, board = Lists([]), Board.from_points([5, 1, 5, 3, 9], [0, 1, 0, 1, 0])
    play(board, spy, Plays(lambda _: Move([4], [1.0])), 1)
    assert (spy.view.points[:, 0].tolist(), spy.view.counts.tolist()) == ([1, 3, 5], [2, 1, 2])
    assert not (spy.view.points.flags.writeable or spy.view.counts.flags.writeable or board.points.flags.writeable)


@pytest.mark.parametrize(
    ("rules", "budget", "eta"),
    [
        ({}, 25, 0.25),
        ({"threat": "add"}, 25, 0.2),
        ({"threat": "remove"}, 25, 0),
        ({"eta": 0.4}, 25, 0.4),
        ({}, 100, 0.99),
    ],
)
def test_eta_is_the_share_that_the_budget_could_corrupt(rules, budget, eta):
    spy = Lists([])
    assert play(blob_board(), spy, "noise", budget, **rules).eta == spy.view.eta == eta


@pytest.mark.parametrize(
    ("move", "rules", "reason"),
    [
        (lambda m: Move([0, 1, 2], np.zeros((3, 2))), {}, "costs 3"),
        (lambda m: Move([0], [[np.nan, 0]]), {}, "finite"),
        (lambda m: Move([0, 0], np.zeros((2, 2))), {}, "than it holds"),
        (lambda m: Move([0], [[0, 0]], [-1]), {}, "at least 0"),
        (lambda m: Move([0], [[0, 0]], [0.5]), {}, "whole"),
        (lambda m: Move([999], [[0, 0]]), {}, "lacks"),
        (lambda m: Move([0], [[0, 0, 0]]), {}, "dimensions"),
        (lambda m: Move([0], [[0, 0]]), {"threat": "add"}, "no rows"),
        (lambda m: Move([0], [[0, 0]]), {"threat": "remove"}, "no points"),
        (lambda m: Move([0], [[99, 0]]), {"box": True}, "box"),
        (lambda m: Move([0], [[0, 0]]), {"radius": 1}, "radius"),
        (lambda m: Move(None, [[99, 0]]), {"radius": 1, "threat": "add"}, "radius"),
        (lambda m: None, {}, "expected"),
    ],
)
def test_an_illegal_move_is_rejected_and_its_adversary_named(move, rules, reason):
    with pytest.raises(StrategyError, match=f"Plays.*{reason}"):
        play(blob_board(), TopK(), Plays(move), 2, **rules)


@pytest.mark.parametrize("fault", [lambda: 1 / 0, lambda: np.full((3, 2), np.inf)])
def test_a_crash_is_a_break_only_after_a_move(fault):
    board = blob_board()
    found = breaking_budget(board, Lists(lambda view: fault() if view.eta else board.centres), "outlier")
    assert (found.budget, found.round.survivors) == (1, 0) and found.round.crash
    with pytest.raises(StrategyError, match="clean data"):
        breaking_budget(board, Lists(lambda view: fault()), "outlier")


def test_a_list_that_is_too_long_is_no_win():
    with pytest.raises(StrategyError, match="list_size"):
        play(blob_board(), Lists(lambda view: view.points), "noise", 0)


def test_failing_clean_and_never_breaking_are_told_apart():
    board = blob_board()
    blind, oracle = (breaking_budget(board, Lists(answer), "noise") for answer in ([], board.centres))
    assert (blind.budget, oracle.budget, oracle.witness, oracle.exact) == (0, None, None, False)
    assert "clean data" in blind.warnings[0] and "no break" in oracle.warnings[0]


def test_the_search_looks_below_its_first_win():
    board = blob_board((500, 300, 200))
    moody = Lists(lambda view: [] if round(view.eta * 1000) in (81, 82, 83, 84) or view.eta >= 0.09 else board.centres)
    assert breaking_budget(board, moody, "noise").budget == 81


def test_a_lucky_break_is_scored_again_on_fresh_seeds():
    board = blob_board()
    seed = breaking_budget(board, Lists([]), "noise").witness.seed
    unlucky = Lists(lambda view: [] if view.eta and view.seed == seed else board.centres)
    found = breaking_budget(board, unlucky, "noise")
    assert (found.budget, found.rate) == (1, 0) and "0 of 10 fresh seeds" in found.warnings[0]
    assert replay(found.witness, defender=unlucky)


def test_every_adversary_meets_the_same_defender():
    spies = [Lists([]), Lists([])]
    for spy, adversary in zip(spies, ("noise", "mimic")):
        play(blob_board(), spy, adversary, 3, seed=5)
    assert spies[0].view.seed == spies[1].view.seed


def test_a_bounded_game_is_never_exact():
    assert not breaking_budget(Board.from_counts([50, 30, 20]), TopK(), "histogram-cut", box=True).exact


def test_the_callers_arrays_are_left_alone():
    X, labels = blobs()
    before = X.copy()
    breaking_budget(Board.from_points(X, labels), "em", "outlier")
    assert X.flags.writeable and np.array_equal(X, before)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Board.from_counts([3, -1]), "at least 0"),
        (lambda: Board.from_counts([3, 1.5]), "whole"),
        (lambda: Board.from_counts([]), "above 0"),
        (lambda: Board.from_counts([3, 0], 2), "only 1"),
        (lambda: Board.from_points([[1], [np.nan]], [0, 0]), "index 1"),
        (lambda: Board.from_points([1, 2], [0]), "each of the 2 rows"),
        (lambda: Board.from_points([1, 2], ["a", None]), "missing"),
        (lambda: play(blob_board(), "em", "noise", 1, treat="add"), "'threat'"),
        (lambda: play(blob_board(), "em", "noise", 1, list_size=2), "too short"),
        (lambda: play(blob_board(), "em", "noise", -1), "budget"),
        (lambda: play(blob_board(), TopK, "noise", 1), "instance"),
        (lambda: play(blob_board(), "em", "histogram-cut", 1), "zero variance"),
        (lambda: breaking_budget(blob_board(), "em", keep=4), "from 1 to 3"),
    ],
)
def test_bad_arguments_name_their_cause(call, words):
    with pytest.raises(InputError, match=words):
        call()
