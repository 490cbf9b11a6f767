import nashpy
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import advgame
from advgame.tournament.solve import dominance, equilibrium
from helpers import write

pytestmark = pytest.mark.usefixtures("no_figures")

PAYOFFS = arrays(float, st.tuples(st.integers(1, 5), st.integers(1, 5)), elements=st.integers(0, 3), fill=st.nothing())
SPREAD = {"sizes": [30, 20], "separation": 10}


@given(PAYOFFS)
def test_the_equilibrium_agrees_with_nashpy(payoffs):
    value, mine, theirs = equilibrium(payoffs)
    rows, columns = nashpy.Game(payoffs).linear_program()
    assert value == pytest.approx(rows @ payoffs @ columns, abs=1e-7)
    assert (mine.sum(), theirs.sum()) == pytest.approx((1, 1))
    assert ((mine @ payoffs).min(), (payoffs @ theirs).max()) == pytest.approx((value, value), abs=1e-7)


@given(PAYOFFS)
def test_dominance_is_transitively_reduced(payoffs):
    players = range(len(payoffs))
    beats = {
        (a, b) for a in players for b in players if (payoffs[a] >= payoffs[b]).all() and (payoffs[a] > payoffs[b]).any()
    }
    edges = dominance(payoffs, list(players))
    assert set(nx.transitive_closure(nx.DiGraph(edges)).edges) == beats
    assert not any((a, c) in beats and (c, b) in beats for a, b in edges for c in players)


def test_the_solution_of_a_played_game():
    players = {"defenders": ["em", "rrem"], "adversaries": ["outlier", "mimic"]}
    (solution,) = advgame.run({"data": SPREAD, "rules": {"budgets": [2]}, "trials": 2, **players}).solutions
    assert solution.worst_case["rrem"] == solution.value == 2 > solution.worst_case["em"]
    assert solution.best_defence["outlier"] == "rrem" and solution.defender_dominance == [("rrem", "em")]


def test_a_sweep_varies_data_rules_and_parameters(cli):
    write(
        "s.toml",
        'trials = 3\ndefenders = ["rrem"]\nadversaries = ["mimic"]\n[data]\nsizes = [3, 2]\nseparation = 10\n'
        "[rules]\nkeep = 2\n[sweep]\ndata.points = [50, 100]\nrules.tolerance = [1, 2]\ndefenders.eta = [0.0, 0.3]",
    )
    assert cli("run", "s.toml", "--dry-run", "--out", "out", "--json").json["matches"] == 24
    result = cli("run", "s.toml", "--out", "out", "--json").json
    table = pd.read_csv("out/breaks.csv")
    assert table["breaking_budget"].tolist() == [row["breaking_budget"] for row in result["breaks"]]
    assert table.groupby("data.points")["limit"].first().tolist() == [10, 20]
    medians = table.groupby("setting")["breaking_budget"].median()
    assert medians.tolist() == [row["median"] for row in result["break_summary"]]
    by_eta = table.groupby("defenders.eta")["breaking_budget"]
    assert by_eta.max()[0.0] < by_eta.min()[0.3]


def test_a_larger_budget_never_reports_less_damage():
    plugin = "class Moody:\n    def defend(self, view):\n        return [] if view.eta == 0.02 else [0, 1]"
    scenario = {
        "data": {"counts": [60, 40]},
        "rules": {"budgets": [1, 2, 3]},
        "defenders": ["Moody"],
        "adversaries": ["noise"],
    }
    result = advgame.run(scenario, plugins=[write("moody.py", plugin)])
    assert [row.survivors for row in result.rounds] == [2, 0, 2]
    assert [row.mean_survivors for row in result.round_summary] == [2, 0, 0]
    assert np.ravel([solution.survivors for solution in result.solutions]).tolist() == [2, 0, 0]


def test_a_winning_move_is_tried_on_the_other_defenders():
    scenario = {
        "data": SPREAD,
        "transfer": True,
        "defenders": ["em", "rrem"],
        "adversaries": ["mimic"],
        "rules": {"keep": 2},
    }
    found = {(row.defender, row.adversary): row for row in advgame.run(scenario, out="out").breaks}
    borrowed = found["em", "transfer"]
    assert borrowed.breaking_budget == found["rrem", "mimic"].breaking_budget and "from rrem" in borrowed.attack
    assert advgame.replay(borrowed.witness) and found["rrem", "transfer"].breaking_budget is None
