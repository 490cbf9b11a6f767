"""The anchored refit keeps the user's clusters, and its bound is true."""

import pickle
import warnings
from itertools import combinations, combinations_with_replacement

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import BaseEstimator, ClusterMixin, clone
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

import advgame
from advgame import InputError
from advgame.strategies import Anchored, Clipped
from advgame.strategies.adversaries.auto import stages
from advgame.strategies.adversaries.auto.pushing import pushes
from advgame.strategies.defenders.anchored.proof import BoundProver
from helpers import THREATS, blobs, real
from oracles import members_survive

pytestmark = pytest.mark.filterwarnings("ignore:the data have changed")
MIXTURES = [GaussianMixture(3, covariance_type=kind, random_state=0) for kind in ("full", "tied", "diag", "spherical")]


def scaled(last=None):
    return make_pipeline(StandardScaler(), last or KMeans(3, n_init=5, random_state=0))


@pytest.mark.parametrize("last", [None, *MIXTURES])
@pytest.mark.parametrize("name", ["penguins", "wine"])
def test_the_trusted_table_gives_the_users_own_labels(name, last):
    X = real(name)[0]
    model = Anchored.from_table(scaled(last), X)
    assert np.array_equal(model.labels_, scaled(last).fit_predict(X)) and model.agreement_ == 1
    for twin in (clone(model), pickle.loads(pickle.dumps(model))):
        assert np.array_equal(twin.fit(X[::-1]).labels_[::-1], model.labels_)


@pytest.mark.parametrize("last", [AgglomerativeClustering(3), DBSCAN(0.6)])
def test_landmarks_reproduce_a_clusterer_without_centres(last):
    X = real("penguins")[0]
    own, model = scaled(last).fit_predict(X), Anchored.from_table(scaled(last), X)
    assert 0.95 < model.agreement_ == adjusted_rand_score(own, model.labels_) and model.lower_bounds().min() > 1
    assert Anchored.from_table(scaled(last), X, landmarks=False).agreement_ < model.agreement_
    assert (model.predict(X[:1] * 100)[0] == -1) == (own.min() == -1) == (model.labels_.min() == -1)


def test_landmarks_tell_two_moons_apart():
    (X, _), (later, truth) = (make_moons(400, noise=0.05, random_state=seed) for seed in (0, 1))
    model = Anchored.from_table(AgglomerativeClustering(2, linkage="single"), X).fit(later)
    assert adjusted_rand_score(truth, model.labels_) == 1 and model.alarms_ == []


def test_a_refit_is_the_step_that_the_manual_defines():
    X, later = blobs(gap=5)[0], blobs(gap=5, seed=1)[0] + 0.3
    anchors, expected = KMeans(3, random_state=0).fit(X).cluster_centers_, []
    for k, anchor in enumerate(anchors):
        old, new = (T[np.linalg.norm(T[:, None] - anchors, axis=2).argmin(axis=1) == k] - anchor for T in (X, later))
        radius = np.percentile(np.linalg.norm(old, axis=1), 90)
        old, new = (np.mean([v * min(1, radius / np.linalg.norm(v)) for v in own], axis=0) for own in (old, new))
        expected.append(anchor + new - old)
    for form in (np.asarray, sparse.csr_matrix):
        assert Anchored.from_table(KMeans(3, random_state=0), form(X)).fit(form(later)).centres_ == pytest.approx(
            np.array(expected)
        )


def test_more_steps_follow_more_of_a_drift():
    X = blobs()[0]
    model = Anchored.from_table(KMeans(3, random_state=0), X)
    more = clone(model).set_params(steps=6).fit(X + 1)
    assert np.allclose(more.centres_, model.centres_ + 1, atol=0.01)
    assert 0.7 < model.drift_followed() < more.drift_followed() < 1.01
    assert not more.lower_bounds().any() and "one step" in more.why_unproved()


def shop(library=pd):
    X = blobs()[0]
    table = library.DataFrame({"x": X[:, 0], "y": X[:, 1], "plan": ["a", "b"] * 50})
    columns = make_column_transformer((StandardScaler(), ["x", "y"]), (OneHotEncoder(), ["plan"]))
    return table, Anchored.from_table(make_pipeline(columns, KMeans(3, random_state=0)), table)


@pytest.mark.parametrize("library", [pd, pl])
def test_a_row_that_cannot_be_transformed_affects_no_other(library):
    table, model = shop(library)
    labels, centres = model.labels_, model.centres_
    bad = library.DataFrame({"x": [np.nan, 0.0, np.inf, 1e300], "y": [0.0] * 4, "plan": ["a", "new", "a", "b"]})
    with pytest.warns(UserWarning, match="4 of 104 rows.*'x' has a gap; column 'plan' holds 'new'"):
        model.fit(library.concat([bad, table]))
    assert model.labels_.tolist() == [-1] * 4 + labels.tolist() and model.centres_ == pytest.approx(centres)


def test_it_pins_the_column_types():
    table, model = shop()
    assert np.array_equal(model.predict(table.assign(extra=1).iloc[:, ::-1]), model.labels_)
    for later in (table.astype({"y": str}), table.drop(columns="y")):
        with pytest.raises(InputError, match="column 'y'"):
            model.fit(later)


def test_it_warns_when_the_data_have_changed():
    table, model = shop()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        model.fit(table.assign(x=table["x"] + 0.3))
    with pytest.warns(UserWarning, match="full refit is due"):
        model.fit(table.assign(x=table["x"] + 5))


@pytest.mark.parametrize(
    "step", [lambda d: (d - d.mean()) / d.std(), lambda d: d.clip(upper=d.quantile(0.99), axis=1), lambda d: d.rank()]
)
def test_nothing_is_proved_if_rows_affect_each_other(step):
    table = pd.DataFrame(blobs()[0])
    model = Anchored.from_table(make_pipeline(FunctionTransformer(step), KMeans(3)), table, row_by_row=True)
    assert not model.lower_bounds().any() and "lets one row change another" in model.why_unproved()
    assert model.vouched_for() == []


def breaks_below_the_bound(model, X, threat):
    """Try every move of up to three points on a line, with new points on a grid."""
    truth, bounds = model.fit(X).labels_, model.lower_bounds(threat=threat)
    refit = refit_on_a_line(model)
    assert np.array_equal(refit(X[:, 0]), truth)
    spots = [-1e3, *np.linspace(X.min(), X.max(), 7), 1e3]
    for m in range(1, min(bounds.max(), 4 if threat != "replace" else 3)):
        for taken in combinations(range(len(X)), 0 if threat == "add" else m):
            for placed in combinations_with_replacement(spots, 0 if threat == "remove" else m):
                kept = np.delete(np.arange(len(X)), taken)
                after = refit(np.r_[X[kept, 0], placed])[: len(kept)]
                for k in np.flatnonzero(bounds > m):
                    if k not in truth[kept] or not members_survive(np.where(truth[kept] == k, 0, -1), after)[0]:
                        return True
    return False


def refit_on_a_line(model):
    """The refit as the theory defines it, from the model's trusted figures."""
    trusted = model._trusted()
    anchors, refit, metric = trusted.anchors[:, 0], trusted.refit, trusted.refit.metric
    scales = np.ones(len(anchors)) if metric.whiteners is None else metric.whiteners.ravel()
    marks = [np.ravel(own) for own in metric.landmarks or np.zeros(len(anchors))]
    edges = np.full(len(anchors), np.inf) if metric.edges is None else metric.edges

    def nearest(x, centres):
        apart = np.array([s * abs(x[:, None] - c - own).min(axis=1) for c, s, own in zip(centres, scales, marks)]).T
        cells = (apart**2 + metric.penalties).argmin(axis=1)
        return cells, apart[np.arange(len(x)), cells]

    def labels(x):
        cells, centres = nearest(x, anchors)[0], anchors.copy()
        for k in set(cells):
            radius = refit.radii[k] / scales[k]
            centres[k] += (x[cells == k] - anchors[k]).clip(-radius, radius).mean() - refit.offsets[k, 0]
        cells, apart = nearest(x, centres)
        return np.where(apart <= edges[cells], cells, -1)

    return labels


@settings(max_examples=10)
@given(st.integers(0, 999), st.sampled_from(THREATS), st.booleans())
def test_the_bound_against_every_small_move(seed, threat, is_mixture):
    rng = np.random.default_rng(seed)
    X = np.r_[rng.normal(0, 1, 5), rng.normal(rng.uniform(2, 7), rng.uniform(0.3, 2), 4)][:, None]
    model = Anchored.from_table((GaussianMixture if is_mixture else KMeans)(2, random_state=0), X)
    assert not breaks_below_the_bound(model, X + rng.normal(0, 0.3, X.shape), threat)


class Given(ClusterMixin, BaseEstimator):
    def __init__(self, labels=None):
        self.labels = labels

    def fit(self, X, y=None):
        self.labels_ = np.array(self.labels)
        return self


@settings(max_examples=20)
@given(st.integers(0, 999), st.sampled_from(THREATS), st.booleans())
def test_the_bound_with_landmarks_and_edges_against_every_small_move(seed, threat, has_noise):
    rng = np.random.default_rng(seed)
    gap, fringe = rng.uniform(3, 8), rng.uniform(0.1, 2)
    noise = [-2 - fringe, gap + 2 + fringe] * has_noise
    X = np.r_[rng.uniform(-2, 2, 10), gap + rng.uniform(-2, 2, 10), noise][:, None]
    model = Anchored.from_table(Given([0] * 10 + [1] * 10 + [-1] * len(noise)), X, landmarks=True)
    later = np.r_[X[rng.permutation(20)[:9], 0] + rng.normal(0, 0.4, 9), noise][:, None]
    assert not breaks_below_the_bound(model, later, threat)


@pytest.mark.parametrize("members, noise", [([-1.15] * 3 + [1.15] * 3, []), ([-1.0, 1] * 2, [1.25] * 5 + [-1.25] * 4)])
def test_rows_that_could_cross_an_edge_are_counted(members, noise):
    """In the first case members leave, and in the second noise enters. Without edges, both would be proved."""
    X = np.array([-1, -0.5, 0, 0.5, 1, -1.4, 1.4])[:, None]
    model, later = Anchored.from_table(Given([0] * 5 + [-1] * 2), X), np.r_[members, noise][:, None]
    assert not breaks_below_the_bound(model, later, "add")
    model.lower_bounds = lambda threat: np.array([4])
    assert breaks_below_the_bound(model, later, "add")


def test_a_planted_error_in_the_bound_is_caught(monkeypatch):
    X = np.array([[-4.0], [-3], [0], [0.5], [1], [1.8], [2.2], [3], [7], [8]])
    model = Anchored.from_table(KMeans(2, init=[[-1], [4]], n_init=1), X)
    assert not breaks_below_the_bound(model, X[2:-2], "add")
    true_movement = BoundProver.movement
    monkeypatch.setattr(BoundProver, "movement", lambda *args: true_movement(*args) / 4)
    assert breaks_below_the_bound(model, X[2:-2], "add")


@pytest.mark.parametrize("last", [None, MIXTURES[0]], ids=["k-means", "mixture"])
@pytest.mark.parametrize("threat", THREATS)
def test_the_strongest_attack_stays_above_the_bound(threat, last):
    X = real("penguins")[0]
    model = Anchored.from_table(scaled(last), X)
    found = advgame.audit(model, X, threat=threat, effort=120)
    assert 5 < found.lower_bound == model.lower_bounds(threat=threat).min() <= (found.budget or np.inf)
    if (threat, last) == ("replace", None):
        assert found.budget <= 2.5 * found.lower_bound
        found.witness.save("w.json")
        assert advgame.replay("w.json").holds


@pytest.mark.parametrize(
    "last", [KMeans(3, n_init=5, random_state=0), AgglomerativeClustering(3)], ids=["centres", "ward"]
)
def test_pushing_the_centres_breaks_an_adopted_or_renumbered_model(last, monkeypatch):
    X = blobs((120, 90, 60), gap=2.5)[0]  # they overlap, so that moving a centre moves rows
    adopted = Anchored.from_fitted(scaled(last).fit(X), X)
    renumbered = Anchored.from_table(scaled(last), X, labels=np.array([9, 4, 6])[adopted.labels_])
    games = []
    monkeypatch.setattr(stages, "pushes", lambda game, goal: games.append((game, goal)) or ())
    for model in (adopted, renumbered):
        bound, (game, goal) = advgame.audit(model, X, effort=30).lower_bound, games[-1]
        sizes = range(bound, np.bincount(adopted.labels_).min(), 4)  # fewer rows than the smallest cluster has
        moves = (plan.move(game, min(len(plan), size)) for plan in pushes(game, goal) for size in sizes)
        wins = (game.play(move).survivors < 3 for move in moves)
        assert bound > 3 and any(wins) and model.why_unproved() == ""


@pytest.mark.parametrize("library", [pd, pl])
def test_clipped_caps_each_column_of_numbers(library):
    table, model = shop(library)
    capped = Clipped(model.clusterer, share=0.1).fit(table)
    X = blobs()[0]
    plain = pd.DataFrame(X.clip(*np.quantile(X, [0.1, 0.9], axis=0)), columns=["x", "y"]).assign(plan=["a", "b"] * 50)
    direct = clone(model.clusterer).fit(plain)
    assert capped.estimator_[-1].cluster_centers_ == pytest.approx(direct[-1].cluster_centers_)
    assert np.array_equal(capped.predict(table), capped.labels_)


def test_a_clusterer_that_only_shows_its_bounded_step_can_be_audited():
    class Showing(ClusterMixin, BaseEstimator):
        def __init__(self, model):
            self.model = model

        def fit(self, X, y=None):
            self.labels_ = clone(self.model).fit(X).labels_
            return self

        def bounded_step(self):
            return self.model.bounded_step()

    X = make_blobs(120, centers=3, random_state=1)[0]
    model = Anchored.from_table(KMeans(3, random_state=0), X)
    assert model.lower_bounds().min() <= advgame.audit(Showing(model), X, effort=30).budget <= 40
