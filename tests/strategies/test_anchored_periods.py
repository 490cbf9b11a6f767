"""An anchored model over many periods: adopting, advancing, checking and renewing."""

import pickle
from itertools import combinations, combinations_with_replacement

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.stats import betabinom
from sklearn.base import clone
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from advgame import InputError
from advgame.strategies import Anchored, DataChanged
from advgame.strategies.defenders.anchored.alarms import _beyond_chance
from helpers import blobs, real

pytestmark = pytest.mark.filterwarnings("ignore:the data have changed")


def customers(seed=0, sizes=(200, 200, 200)):
    X, truth = blobs(sizes, seed=seed)
    return pd.DataFrame(X, columns=["age", "spend"]).assign(name="Private Person"), truth


def segments(last=None):
    return make_pipeline(make_column_transformer((StandardScaler(), ["age", "spend"])), last or KMeans(3, n_init=3))


@pytest.fixture
def model():
    return Anchored.from_table(segments(), customers()[0])


def numbers(model):
    """The model's number for each true cluster."""
    return model.predict(customers()[0].iloc[[0, 200, 400]]).tolist()


@pytest.mark.parametrize("last", [KMeans(5, n_init=1, random_state=3), GaussianMixture(3, random_state=1)])
@pytest.mark.parametrize("wrap", [lambda fitted: fitted, FrozenEstimator])
def test_adopting_keeps_the_deployed_numbers_and_changes_nothing(last, wrap):
    production, june = segments(clone(last)).fit(customers(5)[0]), customers()[0]
    before = pickle.dumps(production)
    model = Anchored.from_fitted(wrap(production), june)
    assert np.array_equal(model.labels_, production.predict(june)) and model.trusted is None
    model.renew(customers(1)[0], n_clusters=2)
    assert pickle.dumps(production) == before
    labels = production.predict(june)
    production.fit(june[:50])
    for twin in (clone(model), clone(pickle.loads(pickle.dumps(model)))):
        assert np.array_equal(twin.fit(june).labels_, labels)
    with pytest.raises(InputError, match="holds no trusted table"):
        model.set_params(random_state=4)


@pytest.mark.parametrize("last", [AgglomerativeClustering(3), DBSCAN(0.1)])
def test_adopting_a_clusterer_without_predict_needs_its_own_table(last):
    june = customers()[0]
    with pytest.raises(InputError, match="not fitted"):
        Anchored.from_fitted(segments(last), june)
    production = segments(clone(last)).fit(june)
    assert np.mean(Anchored.from_fitted(production, june).labels_ == production[-1].labels_) > 0.98
    for other in (june[1:], june.sample(frac=1, random_state=0)):
        with pytest.raises(InputError, match="same order"):
            Anchored.from_fitted(production, other)


def test_adopting_a_pipeline_of_frozen_steps():
    june = customers()[0]
    production = segments().fit(june)
    model = Anchored.from_fitted(make_pipeline(*map(FrozenEstimator, production)), june)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(june), production.predict(june))
    with pytest.raises(InputError, match="frozen"):
        model.renew(june)


def test_assign_gives_each_rows_distance_in_radii(model):
    table = customers()[0].set_axis(range(100, 700))
    found = model.assign(table)
    features = model.estimator_[:-1].transform(table)
    lengths = pd.Series(np.linalg.norm(features - model.centres_[model.labels_], axis=1), table.index)
    assert np.array_equal(found["cluster"], model.labels_) and np.allclose(found["distance"], model.distances_)
    assert np.allclose(found["distance"], lengths / lengths.groupby(model.labels_).transform("quantile", 0.9))
    assert model.assign(table[:0]).shape == (0, 2)


def on_a_line(seed):
    rng = np.random.default_rng(seed)
    X = np.r_[rng.normal(0, 1, 7), rng.normal(rng.uniform(3, 8), rng.uniform(0.3, 2), 5)][:, None]
    return X, rng


def tables_within(X, m):
    """Each table with at most m rows deleted and m placed, far off or on a grid."""
    for deleted in range(m + 1):
        for taken in combinations(range(len(X)), deleted):
            for count in range(m + 1):
                for placed in combinations_with_replacement([-1e3, X.mean() - 1, X.mean() + 1, 1e3], count):
                    yield np.r_[np.delete(X[:, 0], taken), placed][:, None]


@settings(max_examples=8)
@given(st.integers(0, 999), st.integers(1, 2), st.sampled_from([KMeans, GaussianMixture]), st.booleans())
def test_each_move_brings_an_anchor_nearer_to_the_honest_step(seed, budget, kind, landmarks):
    X, rng = on_a_line(seed)
    trusted = Anchored.from_table(kind(2, random_state=0), X, landmarks=landmarks)._trusted()
    refit, anchors, honest = trusted.refit, trusted.anchors, X + rng.normal(0, 2) + rng.normal(0, 0.2, X.shape)
    h = refit.step(honest, anchors).centres - anchors
    for table in tables_within(honest, budget):
        u = refit.safe_move(refit.step(table, anchors), budget)
        assert ((h - u) ** 2 <= h**2 - u**2 + 1e-9).all()


@settings(max_examples=6)
@given(st.integers(0, 999), st.sampled_from([KMeans, GaussianMixture]), st.booleans())
def test_no_table_within_the_budget_moves_an_anchor(seed, kind, landmarks):
    X = on_a_line(seed)[0]
    model = Anchored.from_table(kind(2, random_state=0), X, budget=1, landmarks=landmarks)
    start = model.centres_
    for table in tables_within(X, 1):
        model = model.fit(table).advance()
    assert np.allclose(model.anchors, start, rtol=0, atol=1e-9)


def test_advance_is_the_move_that_the_theory_defines():
    X = np.random.default_rng(0).normal(0, 1, (200, 1))
    model, anchor = Anchored.from_table(KMeans(1), X, budget=10), X.mean()
    radius = np.percentile(abs(X - anchor), 90)
    offset = (X - anchor).clip(-radius, radius).mean()
    for _ in range(20):
        pull = (X + 3 - anchor).clip(-radius, radius).mean()
        anchor += (pull - offset) * max(0, 1 - (radius + abs(pull)) * 20 / 200 / abs(pull - offset))
    advanced = pickle.loads(pickle.dumps(model.fit(X + 3))).advance()
    assert advanced.anchors[0, 0] == pytest.approx(anchor) and 2.5 < anchor < 3 and model.anchors is None
    assert np.array_equal(advanced.predict(X + 3), advanced.labels_)
    assert np.array_equal(advanced.advance().anchors, advanced.anchors)


def test_the_default_budget():
    X = real("penguins")[0]
    model = Anchored.from_table(make_pipeline(StandardScaler(), KMeans(3)), X)
    assert model.budget_ == model.lower_bounds().min() - 1 > 5
    assert clone(model).set_params(steps=2).fit(X).budget_ == np.ceil(np.bincount(model.labels_).min() / 20)


def test_a_model_does_not_grow_with_the_periods(model):
    sizes = []
    for seed in range(6):
        model = pickle.loads(pickle.dumps(model.fit(customers(seed)[0]).advance()))
        sizes.append(len(pickle.dumps(model)))
    assert max(sizes) < sizes[0] + 200


def test_an_honest_table_is_steady_and_check_changes_nothing(model):
    before, later = pickle.dumps(model), customers(1, (100, 100, 100))[0]
    found = model.check(later)
    assert pickle.dumps(model) == before and list(found.index) == model.clusters_.tolist() == [0, 1, 2]
    assert found[["rows", "expected_rows", "status"]].values.tolist() == [[100, 100, "steady"]] * 3
    assert model.fit(later).check_.equals(found) and model.alarms_ == []


def test_a_cluster_without_rows_has_vanished_and_is_never_proved(model):
    table, truth = customers(1)
    gone = truth == numbers(model).index(2)
    with pytest.warns(DataChanged, match="Cluster 2 has vanished"):
        model.fit(table[~gone])
    assert model.check_["status"].tolist() == ["steady", "steady", "vanished"]
    assert (model.lower_bounds() > 0).tolist() == [True, True, False] and "cluster 2 has no" in model.why_unproved()


def test_a_cluster_that_spreads_has_changed(model):
    table, truth = customers(1)
    table.loc[truth == 2, ["age", "spend"]] *= 1.7
    assert model.check(table).query("status != 'steady'")["status"].to_dict() == {numbers(model)[2]: "changed"}


def test_a_cluster_that_is_hollow_has_changed(model):
    table, truth = customers(1)
    table.loc[truth == 2, ["age", "spend"]] = [[1.7, 0], [-1.7, 0]] * 100
    assert len(model.fit(table).alarms_) == 1 and "its core holds 0 of the 100 rows" in model.alarms_[0]


def test_a_cluster_that_only_shrinks_or_drifts_a_little_is_steady(model):
    table = customers(1)[0]
    assert model.fit(table[:480]).alarms_ == [] == model.fit(table.assign(age=table["age"] + 1)).alarms_


def with_a_new_group(rows=90):
    table = customers(1)[0]
    return pd.concat([table, customers(2, (1, 1, rows))[0][2:].eval("spend = spend + 40").assign(name="Secret")])


def test_a_new_group_is_described_in_the_read_columns(model):
    new = model.fit(with_a_new_group()).check_.query("status == 'new'")
    assert new["rows"].to_dict() == {-2: 90} and new["description"].iloc[0].startswith("spend is about 39.9, against")
    assert "A new group of 90 rows" in model.alarms_[-1] and "Secret" not in str(model.alarms_)


def test_a_new_group_in_a_sparse_table():
    model = Anchored.from_table(KMeans(3), sparse.csr_array(customers()[0].iloc[:, :2].to_numpy()))
    assert model.check(sparse.csr_array(with_a_new_group().iloc[:, :2].to_numpy()))["status"].iloc[-1] == "new"


def test_rows_that_lie_exactly_at_the_radius_raise_no_alarm():
    def survey(seed):
        return pd.DataFrame(np.random.default_rng(seed).choice(list("aab"), (300, 3)))

    model = Anchored.from_table(make_pipeline(OneHotEncoder(), KMeans(3)), survey(0))
    assert [model.fit(survey(seed)).alarms_ for seed in range(1, 6)] == [[]] * 5


@given(st.integers(1, 300), st.integers(1, 300), st.data())
def test_chance_is_the_beta_binomial_tail(rows, trusted_rows, data):
    count, usual = data.draw(st.integers(0, rows)), data.draw(st.integers(0, trusted_rows))
    tail = betabinom.sf(count - 1, rows, usual + 1, trusted_rows - usual + 1)
    assert _beyond_chance(count, rows, usual, trusted_rows) == (tail < 0.001)


def events(model):
    return sorted(model.lineage_["event"])


def test_renewal_keeps_the_numbers_that_continue_and_never_reuses_one(model):
    first = numbers(model)
    grown = model.renew(with_a_new_group(300), n_clusters=4)
    assert numbers(grown) == first and events(grown) == ["continued"] * 3 + ["new"] and grown.labels_[-1] == 3
    assert grown.trusted is None and not hasattr(model, "lineage_")
    back = pickle.loads(pickle.dumps(grown)).renew(customers(3)[0], n_clusters=3)
    assert numbers(back) == first and back.lineage_.query("event == 'vanished'")["earlier"].tolist() == [3]
    again = back.advance().renew(with_a_new_group(), n_clusters=4)
    assert again.clusters_.tolist() == [0, 1, 2, 4] and again.used_numbers_.tolist() == [0, 1, 2, 3, 4]
    assert again.lower_bounds().tolist() == np.delete(again.lower_bounds(again.labels_), 3).tolist()
    assert again.lower_bounds().argmin() == 3 and again.check_["rows"].tolist() == [200, 200, 200, 90]


def test_renewal_tells_a_split_and_a_merger(model):
    table = customers(1)[0]
    merged = model.renew(table, n_clusters=2)
    assert events(merged) == ["continued", "merged", "merged"] and merged.clusters_[-1] == 3
    lineage = model.renew(table, n_clusters=4).lineage_
    split = lineage[lineage["earlier"].duplicated(keep=False)]
    assert split["rows"].sum() == 200 and split["later"].tolist()[-1] >= 3 and split["event"].tolist()[-1] == "split"


def test_a_lost_model_is_rebuilt_from_its_labels():
    table, truth = customers()
    stored = np.array([7, 2, -1])[truth]
    model = Anchored.from_table(segments(), table, labels=stored, used_numbers=range(9))
    assert numbers(model) == [7, 2, 9] and model.used_numbers_.tolist() == list(range(10)) and model.trusted is None
