from itertools import combinations_with_replacement

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import DBSCAN, KMeans

from advgame import Board, Game, Move, Rules, two_worlds
from advgame.game.legality import Legality
from advgame.game.move import apply
from advgame.strategies import TopK
from helpers import blob_board, histograms


@st.composite
def boards(draw):
    """A board of any kind, and a list size."""
    counts, clusters, places, _ = draw(histograms(items=5, tallest=15, spare=3))
    if draw(st.booleans()):
        return Board.from_counts(counts, clusters), places
    rng, d = np.random.default_rng(draw(st.integers(0, 99))), draw(st.integers(1, 3))
    labels = np.repeat(np.where(np.arange(len(counts)) < clusters, np.arange(len(counts)), -1), counts)
    spread = draw(st.sampled_from([0, 0.1, 3]))
    points = 5 * rng.normal(size=(6, d))[labels] + spread * rng.normal(size=(len(labels), d))
    return Board.from_points(points, labels, rng.integers(1, draw(st.integers(2, 4)), len(labels))), places


class Arbitrary:
    """Lists whatever Hypothesis likes among the places that could save a cluster in some world."""

    def __init__(self, data, places):
        self.data, self.places, self.calls = data, places, 0

    def defend(self, view):
        self.calls += 1
        options = st.sampled_from([*self.places.tolist(), *view.points.tolist()])
        return self.data.draw(st.lists(options, min_size=view.list_size, max_size=view.list_size))


@given(boards())
def test_every_world_leads_to_the_same_data_within_the_budget(case):
    board, places = case
    proof = two_worlds(board, TopK(), list_size=places)
    assert len(proof.worlds) == places - board.clusters + 2
    assert np.array_equal(proof.worlds[0].centres, board.centres)
    for world, move in zip(proof.worlds, proof.moves):
        Legality(world, Rules()).check(move, proof.budget)
        data = apply(world, move)
        assert np.array_equal(data.points, proof.points) and np.array_equal(data.counts, proof.counts)
        assert sorted(world.sizes) == sorted(board.sizes)


def test_a_cluster_at_one_edge_is_not_sent_onto_the_other():
    proof = two_worlds(Board.from_points([[0.0], [9.0]], [0, 1], [4, 6]), TopK())
    assert proof.budget == 2 and proof.failed and proof.worlds[1].centres[0, 0] > 9


@given(boards(), st.data())
def test_any_defender_fails_in_some_world(case, data):
    board, places = case
    worlds = two_worlds(board, TopK(), list_size=places).worlds
    defender = Arbitrary(data, np.unique(np.vstack([world.centres for world in worlds]), axis=0))
    assert two_worlds(board, defender, list_size=places).failed and defender.calls == 1


@pytest.mark.parametrize("defender", ["top-k", "em", "rrem", "tclust", "nearest-world", KMeans(3), DBSCAN(2)], ids=str)
@pytest.mark.parametrize("board", [Board.from_counts([50, 30, 21]), blob_board((50, 30, 21))], ids=["flat", "spread"])
def test_real_defenders_fail_at_half_the_smallest_cluster(board, defender):
    proof = two_worlds(board, defender)
    assert proof.budget == 11 and proof.failed


@given(histograms(items=4, tallest=7, spare=0))
def test_top_k_survives_every_move_below_the_bound(case):
    counts, clusters = case[:2]
    board = Board.from_counts(counts, clusters)
    bound, game = two_worlds(board, TopK()).budget, Game(board, TopK(), Rules(), 0)
    assert bound == game.limit(clusters)
    # Taking from a true cluster and giving to another item is never worse than any other step.
    steps = [(s, t) for s in np.flatnonzero(board.labels >= 0) for t in [*np.flatnonzero(board.labels < 0), 8, 9]]
    for size in range(1, bound):
        for chosen in combinations_with_replacement(steps, size):
            assert game.play(Move(*zip(*chosen))).survivors == clusters
