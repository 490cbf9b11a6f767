"""One named item: how safe is its place, and how far was it from having one?"""

from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import advgame
from advgame import Board, InputError
from helpers import THREATS, TIES, histograms, write
from oracles import exhaustive_margin

PARTIES = {"Ash": 50, "Birch": 30, "Cedar": 20, "Elm": 12, "Fir": 5}
WORKED = {
    ("replace", "adversary"): [23, 10, 4, 4, 8],
    ("replace", "defender"): [24, 10, 5, 5, 8],
    ("add", "adversary"): [88, 28, 8, 8, 15],
    ("add", "defender"): [91, 30, 9, 9, 16],
    ("remove", "adversary"): [38, 18, 8, 8, 22],
    ("remove", "defender"): [39, 19, 9, 9, 24],
}


@pytest.mark.parametrize(("threat", "ties"), WORKED)
def test_the_worked_margins(threat, ties):
    found = advgame.margins(Board.from_counts(PARTIES, 3), threat=threat, ties=ties)
    assert found["margin"].tolist() == WORKED[threat, ties]


@given(histograms(spare=0), st.sampled_from(THREATS), st.sampled_from(TIES))
def test_every_margin_is_what_exhaustive_search_finds(case, threat, ties):
    counts, clusters = sorted(case[0], reverse=True), case[1]
    board = Board.from_counts({f"p{i}": count for i, count in enumerate(counts)}, clusters)
    expected = [exhaustive_margin(counts, i, clusters, threat, ties, i >= clusters) for i in range(len(counts))]
    assert advgame.margins(board, threat=threat, ties=ties)["margin"].tolist() == expected
    for i, budget in enumerate(expected):
        goal = {"target" if i < clusters else "promote": f"p{i}"}
        found = advgame.breaking_budget(board, "top-k", threat=threat, ties=ties, **goal)
        assert (found.budget, found.exact) == (budget, True)
        assert advgame.replay(found.witness).holds


def test_an_answer_names_who_leaves_who_enters_and_the_tie():
    shuffle = advgame.breaking_budget(Board.from_counts(PARTIES, 3), "top-k", promote="Fir").shuffle
    assert (list(shuffle.leaves), list(shuffle.enters)) == (["Cedar"], ["Fir"])
    assert sum(transfer.count for transfer in shuffle.transfers) == 8
    assert advgame.breaking_budget(Board.from_counts(PARTIES, 3), "top-k").shuffle.on_tie


def test_a_misspelt_name_gets_the_nearest():
    with pytest.raises(InputError, match="Birch"):
        advgame.breaking_budget(Board.from_counts(PARTIES, 3), "top-k", target="Brich")


def test_many_contests_come_closest_first(cli, visit):
    write("t.csv", "seat,name,votes\nNorth,A,900\nNorth,B,100\nSouth,=C,510\nSouth,D,490\nEast,E,700\nEast,F,300\n")
    ran = cli("margins", "t.csv", "--count", "votes", "--item", "name", "--by", "seat", "--clusters", 1, "--out", "o")
    assert ran.out.index("South") < ran.out.index("East") < ran.out.index("North")
    assert pd.read_csv("o/margins.csv")["margin"].tolist() == [10, 200, 400]
    assert ",=C" not in Path("o/margins.csv").read_text("utf-8-sig")


def test_scores_are_refused_with_the_cure(cli):
    write("t.csv", "name,share\nA,51.5\nB,30.25\nC,18.25\n")
    assert cli("margins", "t.csv", "--count", "share", "--clusters", 1).refused("whole", "multiply")
