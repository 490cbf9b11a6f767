"""An audit reports no break that is none, and gives no comfort that it has not earned."""

import sys

import numpy as np
import pandas as pd
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster.vq import kmeans2
from sklearn.base import BaseEstimator, ClusterMixin, clone
from sklearn.cluster import KMeans
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import advgame
from helpers import THREATS, blobs, real
from oracles import lost_in_an_audit

KMEANS = KMeans(3, n_init=2, random_state=0)
RULES = st.fixed_dictionaries(
    {"threat": st.sampled_from(THREATS), "values": st.sampled_from(["any", "plausible", "copies"])},
    optional={
        "radius": st.sampled_from([1e-9, 0.5, 5]),
        "box": st.just(True),
        "frozen": st.sampled_from([["0"], ["0", "1"]]),
        "bounds": st.just({"1": (-1, 3)}),
        "target": st.sampled_from(["0", "2"]),
    },
)


@settings(max_examples=12)
@given(RULES, st.integers(0, 9))
def test_a_plain_refit_really_loses_the_cluster(rules, seed):
    X = blobs((14, 10, 8), seed=seed, gap=7)[0]
    found = advgame.audit(KMEANS, X, effort=50, **rules)
    if found.budget is not None:
        after = clone(KMEANS).fit_predict(found.corrupted)
        lost = lost_in_an_audit(X, found.labels, found.corrupted, after, found.rows, rules["threat"])
        assert [str(k) for k in lost] == found.lost != []


def test_a_nudge_is_no_break():
    found = advgame.audit(KMEANS, blobs()[0], radius=1e-9, effort=80)
    assert found.budget is None and "proves no safety" in found.summary


class Seedless(ClusterMixin, BaseEstimator):
    def fit(self, X, y=None):
        tries = [kmeans2(X, 3, minit="++") for _ in range(3)]
        self.labels_ = min(tries, key=lambda found: ((X - found[0][found[1]]) ** 2).sum())[1]
        return self


def test_a_random_clusterer_without_a_seed_is_refitted():
    np.random.seed(0)
    X = blobs()[0]
    found = advgame.audit(Seedless(), X, threat="add", effort=150)
    refits = [Seedless().fit_predict(found.corrupted) for _ in range(40)]
    assert sum(bool(lost_in_an_audit(X, found.labels, found.corrupted, own, [], "add")) for own in refits) >= 12
    assert advgame.replay(found.witness, defender=Seedless()).holds


def half_unstable():
    """One round cloud that k-means cuts in two by chance, and one far cluster."""
    rng = np.random.default_rng(0)
    angles = np.linspace(0, 2 * np.pi, 120, endpoint=False)
    return np.vstack([np.c_[np.cos(angles), np.sin(angles)], rng.normal(40, 0.01, (30, 2))])


def test_unstable_clusters_are_named_first_and_fail_the_gate(cli):
    X, model = half_unstable(), KMeans(8, n_init=1, random_state=0)
    found = advgame.audit(model, X, values="copies", effort=120)
    far = str(found.labels[-1])
    assert found.unstable and far not in found.unstable and found.stable_budget >= found.budget
    assert found.summary.index("Unstable") < found.summary.index("of the data")
    assert set(advgame.replay(found.stable_witness).round.lost) - set(found.unstable)
    pd.DataFrame(X, columns=["x", "y"]).to_csv("t.csv", index=False)
    ran = cli("audit", "t.csv", "--clusterer", "sklearn.cluster:KMeans n_clusters=8", "--no-profile", "--require", 1)
    assert ran.status == 1 and "a new seed alone loses" in ran.err


def test_a_steady_clustering_has_one_budget():
    found = advgame.audit(KMEANS, blobs()[0], effort=40)
    assert (found.unstable, found.stable_budget, found.budget) == ([], 1, 1)


@pytest.mark.parametrize("step", [np.log1p, np.log, np.sqrt, np.arcsinh])
def test_one_large_row_is_found_behind_a_logarithm(step):
    X = real("penguins")[0]
    pipeline = make_pipeline(FunctionTransformer(step), StandardScaler(), KMeans(3, n_init=10, random_state=0))
    assert advgame.audit(pipeline, X, effort=50).budget == 1


class Fixed(ClusterMixin, BaseEstimator):
    random = False

    def fit(self, X, y=None):
        self.labels_ = np.where(X[:, 0] > 6, 0, 1 + (X[:, 1] > 6))
        return self


@pytest.mark.parametrize("threat", ["replace", "remove"])
@pytest.mark.parametrize("effort", [2, 60])
def test_the_budget_is_at_most_the_smallest_cluster(threat, effort):
    found = advgame.audit(Fixed(), blobs()[0], threat=threat, effort=effort)
    assert found.budget == 20 and "nothing cheaper was found before the effort ran out" in found.summary


def test_the_gate_fails_if_the_cheap_attacks_were_not_tried(cli):
    pd.DataFrame(blobs()[0], columns=["x", "y"]).to_csv("t.csv", index=False)
    flags = "--clusterer", "sklearn.cluster:KMeans n_init=5", "--clusters", 3, "--values", "copies", "--no-profile"
    early, whole = (cli("audit", "t.csv", *flags, "--require", 2, "--effort", effort) for effort in (6, 150))
    assert (early.status, whole.status) == (1, 0) and "cheap attacks" in early.err


def test_a_profiles_cells_are_ordered_and_no_worse_than_a_target():
    X, search = blobs((24, 16, 10), gap=5)[0], {"effort": 50}
    profile = advgame.audit(KMEANS, X, **search).profile()
    assert (profile["any"] <= profile["plausible"]).all() and (profile["plausible"] <= profile["copies"]).all()
    assert (profile["deletions"] <= profile["size"]).all() and (profile["copies"] <= profile["size"]).all()
    for name in profile.index:
        assert profile.loc[name, "copies"] <= advgame.audit(KMEANS, X, target=name, values="copies", **search).budget


def test_a_cell_that_got_nowhere_says_so():
    found = advgame.audit(Fixed(), blobs((9, 8, 7))[0], effort=20)
    assert found.profile().attrs["got_nowhere"]["0"] == ["any", "plausible", "copies", "deletions"]
    assert "search got nowhere" in found._repr_html_()


class Frail(ClusterMixin, BaseEstimator):
    def __init__(self, fault="memory"):
        self.fault = fault

    def fit(self, X, y=None):
        is_far = np.abs(X).max() > 100
        if is_far and self.fault == "memory":
            np.empty(psutil.virtual_memory().available, np.uint8)  # untouched, so only the cap refuses it
        self.labels_ = Fixed().fit_predict(X)[int(is_far and self.fault == "length") :]
        return self


@pytest.mark.parametrize("fault", ["memory", "length"])
def test_a_fit_that_fails_is_a_crash_like_any_other(fault):
    if fault == "memory" and sys.platform != "linux":
        pytest.skip("memory is capped only on Linux")
    found = advgame.audit(Frail(fault), blobs()[0], effort=60)
    assert (found.crash.budget, found.budget) == (1, 20) and any("crashed Frail" in line for line in found.warnings)
