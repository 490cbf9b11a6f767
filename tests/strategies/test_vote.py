"""The vote, and the proof of its lower bound."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import DBSCAN, KMeans
from sklearn.compose import make_column_transformer
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import advgame
from advgame import Board
from advgame.strategies import Auto, Vote
from advgame.strategies.defenders.vote.labellings import groups_of, labellings_of
from advgame.strategies.defenders.vote.proof import Consensus
from helpers import THREATS, blobs
from oracles import members_survive


def election(parts, labellings):
    return Consensus.of(parts, labellings_of([groups_of(labels) for labels in labellings]))


@settings(max_examples=100)
@given(st.integers(0, 10**6), st.integers(5, 13), st.sampled_from(THREATS), st.floats(0, 0.15))
def test_no_adversary_that_owns_whole_parts_wins_within_the_bound(seed, parts, threat, disagreement):
    """It also deletes what rows it likes, and says how every part labels its new ones."""
    rng = np.random.default_rng(seed)
    truth = np.repeat([0, 1, 2], rng.integers(20, 200, 3))
    honest = [
        np.where(rng.random(len(truth)) < disagreement * rng.random(), rng.integers(3), truth) for _ in range(parts)
    ]
    for k, m in enumerate(election(parts, honest).safe_budgets(truth, threat).tolist()):
        added, removed = (0 if threat == "remove" else m), (0 if threat == "add" else m)
        for share in np.linspace(0.5, 1, 4 if m else 0):
            stay = np.delete(np.arange(len(truth)), rng.choice(np.flatnonzero(truth == k), removed, replace=False))
            victims = rng.permutation(np.flatnonzero(truth == k))[: int(share * (truth == k).sum()) + 1]
            lie = np.where(np.isin(np.arange(len(truth)), victims), rng.choice([-1, (k + 1) % 3]), truth)
            owned = rng.choice(parts, added + removed, replace=False)
            after = [lie if i in owned else labels for i, labels in enumerate(honest)]
            after = [np.r_[labels[stay], np.full(added, rng.integers(4))] for labels in after]
            assert members_survive(truth[stay], after[election(parts, after).winner][: len(stay)])[k]


@pytest.mark.parametrize(("parts", "threat"), [*product(range(3, 14), THREATS)])
def test_among_parts_that_agree_the_bound_is_tight(parts, threat):
    """One more row could buy half of the parts, so a bound that is off by one fails here."""
    truth = np.repeat([0, 1], 500)
    safe = election(parts, [truth] * parts).safe_budgets(truth, threat)[0]
    for m, survives in ((safe, True), (safe + 1, False)):
        owned = min(m * (2 if threat == "replace" else 1), parts)
        after = [np.zeros_like(truth)] * owned + [truth] * (parts - owned)
        assert all(members_survive(truth, after[election(parts, after).winner])) == survives


class Midrange(ClusterMixin, BaseEstimator):
    """Two clusters on a line, which one far point breaks."""

    def fit(self, X, y=None):
        self.cut_ = (X.min() + X.max()) / 2
        self.labels_ = self.predict(X)
        return self

    def predict(self, X):
        return (X[:, 0] > self.cut_).astype(int)


@pytest.mark.parametrize("threat", THREATS)
def test_exhaustive_search_finds_no_break_below_the_bound(threat):
    X = np.r_[np.linspace(0, 1, 24), np.linspace(9, 10, 24)][:, None]
    voted = Vote(Midrange(), parts=5, row_by_row=True).fit(X)
    m = voted.lower_bounds(threat=threat).min() - 1
    assert m == (1 if threat == "replace" else 2)
    values = [-1e6, -40, -7, 5, 0, 17, 23, 50, 1e3, 1e6]
    deletions = [()] if threat == "add" else combinations(range(48), m)
    for gone, new in product(deletions, [()] if threat == "remove" else list(product(values, repeat=m))):
        stay = np.delete(np.arange(48), gone)
        after = Vote(Midrange(), parts=5).fit_predict(np.r_[X[stay, 0], new][:, None])
        assert all(members_survive(voted.labels_[stay], after[: len(stay)]))


def test_auto_aims_at_the_parts_and_the_answer_is_a_bracket():
    found = advgame.audit(Vote(KMeans(3, n_init=1), parts=21), blobs((500, 400, 300))[0], effort=60)
    assert 6 == found.lower_bound <= found.budget <= 12
    assert f"between 6 and {found.budget}" in found.summary
    assert advgame.replay(found.witness).holds


def test_a_break_below_the_proof_is_an_internal_error(monkeypatch):
    monkeypatch.setattr(Vote, "lower_bounds", lambda self, *_, **__: np.full(3, 50))
    board = Board.from_points(*blobs((200, 150, 100)))
    with pytest.raises(Exception, match="internal error"):
        advgame.play(board, Vote(KMeans(3, n_init=1), parts=3), "outlier", 30, survival="members")


def test_where_nothing_is_proved_it_says_why():
    found = advgame.breaking_budget(Board.from_points(*blobs()), Vote(KMeans(3)), Auto(effort=40), survival="members")
    assert not found.lower_bound
    assert "no majority" in " ".join([found.summary, *found.warnings])


def test_it_takes_frames_with_text_and_clusterers_that_cannot_predict():
    X, labels = blobs((600, 500, 400))
    frame = pd.DataFrame(X, columns=["x", "y"]).assign(kind=np.where(np.arange(1500) == 7, "rare", "usual"))
    columns = make_column_transformer((StandardScaler(), ["x", "y"]), (OneHotEncoder(), ["kind"]))
    voted = Vote(make_pipeline(columns, KMeans(3)), n_jobs=2).fit(frame)
    assert adjusted_rand_score(labels, voted.predict(frame)) == 1
    assert adjusted_rand_score(labels, Vote(DBSCAN(2), parts=9).fit_predict(X)) > 0.99


@pytest.mark.filterwarnings("ignore")
def test_it_passes_check_estimator():
    assert "failed" not in {check["status"] for check in check_estimator(Vote(KMeans(3, n_init=1)), on_fail=None)}


def test_require_says_whether_it_passed_by_proof(cli):
    X, labels = blobs((300, 300, 300))
    pd.DataFrame(X, columns=["x", "y"]).assign(kind=labels).to_csv("t.csv", index=False)
    search = [
        "break",
        "t.csv",
        "--label",
        "kind",
        "--keep",
        3,
        "--survival",
        "members",
        "--adversary",
        "auto effort=30",
    ]
    proved = cli(*search, "--defender", "vote parts=13 | sklearn.cluster:KMeans n_init=2", "--require", 4, "--proof")
    assert proved.status == 0
    assert "by proof" in proved.out + proved.err
    assert cli(*search, "--defender", "rrem", "--require", 2).status == 0
    assert cli(*search, "--defender", "rrem", "--require", 2, "--proof").status == 1
