"""An audit is about the user's own fit. Each verdict is checked here with plain scikit-learn."""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, ClusterMixin, clone
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA, KernelPCA
from sklearn.impute import SimpleImputer
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import kneighbors_graph
from sklearn.pipeline import FeatureUnion, make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, OneHotEncoder, StandardScaler

import advgame
from advgame import Board, InputError
from advgame.strategies import Auto
from helpers import THREATS, blobs
from oracles import members_survive

NUMBERS = ["age", "spend"]


def customers(seed=0):
    """Text, gaps, whole numbers, repeated rows and an index that is not 0, 1, 2, ..."""
    (X, labels), rng = blobs((30, 20, 14), seed=seed, gap=6), np.random.default_rng(seed)
    frame = pd.DataFrame({"age": (40 + 3 * X[:, 0]).round().astype("int64"), "spend": X[:, 1] + 9})
    frame["plan"] = pd.Categorical(np.where(rng.random(64) < 0.8, np.array(["a", "b", "c"])[labels], "a"))
    frame["owner"] = rng.choice(["yes", "no"], 64, p=[0.9, 0.1])
    frame.loc[[3, 40], "spend"] = np.nan
    return frame.iloc[rng.permutation([*range(64), 0, 0, 50])].set_axis([f"c{i}" for i in range(67)])


def encoded(*steps):
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    columns = [("numbers", numbers, NUMBERS), ("text", OneHotEncoder(sparse_output=False), ["plan", "owner"])]
    return make_pipeline(ColumnTransformer(columns), *steps)


def by_name(frame):
    return frame[NUMBERS].fillna(9)


PIPELINES = {
    "k-means": lambda seed: encoded(KMeans(3, n_init=2, random_state=seed)),
    "mixture": lambda seed: encoded(GaussianMixture(3, covariance_type="diag", reg_covar=0.1, random_state=seed)),
    "kernel": lambda seed: encoded(KernelPCA(2, random_state=seed), AgglomerativeClustering(3)),
    "union": lambda seed: encoded(FeatureUnion([("a", PCA(1)), ("b", Normalizer())]), KMeans(3, random_state=seed)),
    "names": lambda seed: make_pipeline(FunctionTransformer(by_name), KMeans(3, random_state=seed)),
    "noise": lambda seed: encoded(DBSCAN(0.9, min_samples=4)),
}


def is_lost(clusterer, table, found):
    """Whether a plain refit loses the named cluster, among the untouched rows."""
    before = pd.Series(clone(clusterer).fit_predict(table), table.index).drop(found.rows)
    after = pd.Series(clone(clusterer).fit_predict(found.corrupted), found.corrupted.index)[before.index]
    cluster = np.where(before == int(found.weakest), 0, -1)
    return cluster.max(initial=-1) < 0 or not members_survive(cluster, after.to_numpy())[0]


@pytest.mark.parametrize("name", PIPELINES)
@settings(max_examples=2)
@given(st.integers(0, 99), st.sampled_from(THREATS), st.sampled_from(["any", "plausible", "copies"]))
def test_a_plain_refit_loses_the_cluster_that_we_name(name, seed, threat, values):
    table, clusterer = customers(seed), PIPELINES[name](seed)
    found = advgame.audit(clusterer, table, effort=60, threat=threat, values=values)
    assert np.array_equal(found.labels, clone(clusterer).fit_predict(table))
    assert found.corrupted.dtypes.equals(table.dtypes)
    if found.budget is not None:
        assert is_lost(clusterer, table, found)
    else:
        assert (threat, values) != ("replace", "any")


REPLAYED = [name for name in PIPELINES if name != "names"]


@pytest.mark.parametrize("name", REPLAYED)
def test_a_saved_witness_replays_with_no_help(name):
    advgame.audit(PIPELINES[name](0), customers(), effort=60).witness.save("w.json")
    assert advgame.replay("w.json").holds


def test_a_column_transformers_witness_replays_from_its_file(cli):
    advgame.audit(PIPELINES["k-means"](0), customers(), effort=60).witness.save("w.json")
    assert cli("replay", "w.json").status == 0
    assert json.loads(Path("w.json").read_text())["format"] == 4


def test_a_witness_with_a_function_of_the_users_runs_none_of_it(cli):
    advgame.audit(PIPELINES["names"](0), customers(), effort=60).witness.save("w.json")
    assert cli("replay", "w.json").status == 2


def test_the_rows_written_keep_to_the_rules():
    table, clusterer = customers(), PIPELINES["k-means"](0)
    rules = {"values": "plausible", "bounds": {"age": (35, 50)}, "frozen": ["plan"]}
    found = advgame.audit(clusterer, table, effort=150, **rules)
    changes = found.changes
    assert len(changes) == found.budget
    assert changes["plan"].tolist() == table.loc[found.rows, "plan"].tolist()
    assert changes["age"].between(35, 50).all()
    assert changes["spend"].dropna().between(table["spend"].min(), table["spend"].max()).all()
    assert set(changes["owner"]) <= {"yes", "no"}


def test_copies_are_rows_of_the_table():
    table = customers()
    changes = advgame.audit(PIPELINES["k-means"](0), table, effort=100, values="copies").changes
    assert len(changes.merge(table.drop_duplicates())) == len(changes) > 0


def test_unit_length_embeddings_are_not_broken_by_one_point():
    X = Normalizer().fit_transform(blobs((60, 50, 40), d=384, gap=20)[0])
    found = advgame.audit(make_pipeline(Normalizer(), KMeans(3, n_init=5, random_state=0)), X, effort=80)
    assert found.budget > 3
    assert len(found.moved) >= 10


def test_a_seed_is_pinned_and_reported():
    X = blobs(gap=3)[0]
    found = advgame.audit(KMeans(5), X, effort=40, seed=7)
    assert np.array_equal(found.labels, KMeans(5, random_state=found.seed).fit_predict(X))
    assert found.summary.startswith("With no attack, a new seed alone loses a cluster")


class Fussy(ClusterMixin, BaseEstimator):
    _estimator = "not the clusterer"

    def fit(self, X, y=None):
        warnings.warn("a library's warning", stacklevel=1)
        if np.abs(X).max() > 1000:
            raise OverflowError("too far")
        self.labels_ = KMeans(3, n_init=3, random_state=0).fit_predict(np.clip(X, -5, 17))
        return self


def test_a_crash_stands_beside_the_headline_and_a_warning_comes_once():
    X = blobs()[0]
    with warnings.catch_warnings(record=True) as shown:
        warnings.simplefilter("always")
        found = advgame.audit(Fussy(), X, effort=150)
    assert found.crash.budget == 1 < found.budget
    assert sum("a library's warning" in str(w) for w in [*(w.message for w in shown), *found.warnings]) == 1
    assert "Fussy" in found.witness.defender_name


@pytest.mark.parametrize("word", ["precomputed", "connectivity"])
def test_a_clusterer_that_is_tied_to_the_clean_rows_is_refused(word):
    X = blobs()[0]
    linked = AgglomerativeClustering(3, connectivity=kneighbors_graph(X, 5))
    with pytest.raises(InputError, match=word):
        advgame.audit(linked if word == "connectivity" else DBSCAN(metric="precomputed"), X)


@pytest.mark.parametrize("extra", [lambda X: np.full(len(X), 3.0), lambda X: X @ [1, 2]])
def test_a_flat_direction_does_not_cheapen_a_break_by_centres(extra):
    X, labels = blobs()
    boards = (Board.from_points(table, labels) for table in (X, np.c_[X, extra(X)]))
    plain, padded = (advgame.breaking_budget(board, "rrem", Auto(effort=200)).budget for board in boards)
    assert padded >= 0.6 * plain > 1


def test_the_profile_has_a_row_for_each_cluster():
    found = advgame.audit(KMeans(3, n_init=2, random_state=0), blobs()[0], effort=100)
    profile = found.profile()
    assert list(profile.columns)[:6] == ["size", "any", "plausible", "copies", "deletions", "stability"]
    assert sorted(profile["size"]) == [20, 30, 50]
    assert profile["any"].min() == found.budget == 1
    assert (profile["any"] <= profile["plausible"]).all()
    assert (profile["stability"] > 0.95).all()


def test_two_workers_find_the_same_break():
    search = {"effort": 80, "values": "plausible"}
    one, two = (advgame.audit(KMeans(3, random_state=0), blobs()[0], workers=n, **search) for n in (1, 2))
    assert one.changes.equals(two.changes)


def test_the_command_writes_a_page_and_witnesses_that_replay(cli, visit):
    X = blobs()[0]
    pd.DataFrame(X, columns=["<b>x</b>", "=y"]).to_csv("t.csv", index=False)
    search = ["--clusterer", "sklearn.cluster:KMeans", "--clusters", "2,3", "--effort", 60]
    ran = cli("audit", "t.csv", *search, "--out", "out")
    assert (ran.status, ran.err.count("using 100 of 100 rows")) == (0, 1), ran.err
    witnesses = sorted(Path("out/witnesses").iterdir())
    assert [advgame.replay(path).holds for path in witnesses] == [True, True]
    page = visit(Path("out/report.html"), viewport={"width": 390, "height": 800})
    assert "<b>x</b>" in page.inner_text("body")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
