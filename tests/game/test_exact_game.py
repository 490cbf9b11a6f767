"""Histogram cutting is optimal against top-K."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import oracles
from advgame import Board, InputError, Rules, breaking_budget, play, replay
from advgame.game.exact.overpower import Overpower
from advgame.strategies import HistogramCut, TopK
from advgame.support.selection import largest
from helpers import THREATS, TIES, histograms, write

every_rule = pytest.mark.parametrize(("threat", "ties"), [(t, s) for t in THREATS for s in TIES])


def cheapest(case, threat, ties):
    counts, clusters, places, keep = case
    board = Board.from_counts(counts, clusters)
    return breaking_budget(board, TopK(), HistogramCut(), keep=keep, threat=threat, ties=ties, list_size=places)


@every_rule
@given(st.data())
def test_the_move_wins_and_no_cheaper_one_does(threat, ties, data):
    case = data.draw(histograms(3, 3) if threat == "add" else histograms())  # added points multiply the states
    found = cheapest(case, threat, ties)
    assert found.exact and found.budget == found.limit == found.round.move.cost
    assert found.round.survivors < case[-1] and replay(found.witness)
    assert found.budget == oracles.exhaustive_budget(*case, threat, ties)


@every_rule
@settings(max_examples=10)
@given(histograms(items=7, tallest=300, spare=2))
def test_an_integer_program_agrees_on_larger_boards(threat, ties, case):
    assert cheapest(case, threat, ties).budget == oracles.integer_program_budget(*case, threat, ties)


@every_rule
@given(histograms(items=30, tallest=10**12, spare=3), st.data())
def test_the_binary_search_equals_a_linear_scan(threat, ties, case, data):
    counts, clusters, places, _ = case
    ranked = np.sort(counts)[::-1]
    exact = Overpower(ranked[:clusters], ranked[clusters:], Rules(threat, ties, list_size=places))
    costs = [exact.cost(k) for k in range(1, clusters + 1)]
    budget = max(data.draw(st.sampled_from(costs)) + data.draw(st.integers(-1, 1)), 0)
    assert costs == sorted(costs)
    assert exact.most(budget) == sum(cost <= budget for cost in costs)
    board = Board.from_counts(counts, clusters)
    played = play(board, TopK(), HistogramCut(), budget, threat=threat, ties=ties, list_size=places)
    assert played.survivors == clusters - exact.most(budget)


@every_rule
@given(histograms(items=6, tallest=40), st.lists(st.integers(0, 120), min_size=2, max_size=5))
def test_damage_never_falls_as_the_budget_grows(threat, ties, case, budgets):
    board, rules = Board.from_counts(*case[:2]), {"threat": threat, "ties": ties, "list_size": case[2]}
    kept = [play(board, TopK(), HistogramCut(), budget, **rules).survivors for budget in sorted(budgets)]
    assert kept == sorted(kept, reverse=True)


@every_rule
@given(histograms(items=8, tallest=12), st.data())
def test_item_order_changes_nothing(threat, ties, case, data):
    shuffled = (data.draw(st.permutations(case[0])), *case[1:])
    assert cheapest(shuffled, threat, ties).budget == cheapest(case, threat, ties).budget


@given(st.lists(st.integers(1, 10**13), min_size=1, max_size=8))
def test_keeping_all_k_costs_half_the_smallest_cluster(counts):
    case = (counts, len(counts), len(counts), len(counts))
    assert cheapest(case, "replace", "adversary").budget == (min(counts) + 1) // 2
    assert cheapest(case, "replace", "defender").budget == min(counts) // 2 + 1


@every_rule
@given(histograms(items=5, tallest=9))
def test_repeated_points_play_as_their_histogram(threat, ties, case):
    counts, clusters, places, keep = case
    labels = np.repeat(Board.from_counts(counts, clusters).labels, counts)
    points = np.repeat(np.arange(len(counts))[:, None] * [0.1, -7.0], counts, axis=0)
    board = Board.from_points(points, labels)
    found = breaking_budget(board, TopK(), HistogramCut(), keep=keep, threat=threat, ties=ties, list_size=places)
    assert found.exact and found.budget == cheapest(case, threat, ties).budget


@given(st.integers(1, 3000), st.integers(1, 40), st.integers(1, 50))
def test_largest_is_a_stable_sort(items, places, tallest):
    counts = np.random.default_rng(items).integers(0, tallest + 1, items)
    wanted = [i for i in np.argsort(-counts, kind="stable")[:places] if counts[i]]
    assert largest(counts, places).tolist() == sorted(wanted)


@pytest.mark.parametrize(
    ("counts", "clusters", "places", "threat", "to_adversary", "to_defender"),
    [
        ([50, 30, 20], 3, 3, "replace", [10, 26, 51], [11, 26, 52]),
        ([50, 30, 20], 3, 3, "add", [20, 60, 150], [21, 62, 153]),
        ([50, 30, 20], 3, 3, "remove", [20, 50, 100], [20, 50, 100]),
        ([50, 30, 20], 3, 4, "replace", [14, 30, 58], None),
        ([50, 30, 20, 12, 5], 3, 3, "replace", [4, 17, 43], [5, 18, 43]),
        ([50, 30, 20, 12, 5], 3, 3, "add", [8, 43, 133], [9, 45, 136]),
        ([50, 30, 20, 12, 5], 3, 3, "remove", [8, 40, 100], [9, 42, 100]),
        ([9, 5, 5, 5], 3, 3, "replace", [0, 4, 8], [1, 4, 10]),
        ([100, 41, 40, 3, 2], 5, 5, "replace", [1, 3, 30, 55, 115], [2, 4, 31, 56, 115]),
        ([1000, 100, 10], 3, 3, "replace", [5, 67, 750], [6, 68, 751]),
    ],
)
def test_worked_values(cli, counts, clusters, places, threat, to_adversary, to_defender):
    for ties, wanted in zip(TIES, (to_adversary, to_defender)):
        rules = f'[rules]\nthreat = "{threat}"\nties = "{ties}"\nlist_size = {places}'
        path = write("case.toml", f"[data]\ncounts = {counts}\nclusters = {clusters}\n{rules}")
        assert wanted is None or cli("run", path, "--json").budgets == wanted


def test_florida(cli):
    assert cli("run", "florida-2000", "--json").budgets == [269]


def test_counts_that_could_overflow_are_refused():
    assert cheapest(([5 * 10**11, 3 * 10**11, 2 * 10**11], 3, 3, 3), "replace", "adversary").budget == 10**11
    for counts in ([2**62, 2**62], [10**30, 1], [10**15, 1]):
        with pytest.raises(InputError, match="overflow"):
            Board.from_counts(counts)
