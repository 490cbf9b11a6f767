"""The mixture defenders as scikit-learn estimators, and awkward numbers."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

import advgame
from advgame import Board, InputError, breaking_budget, play
from advgame.strategies import EM, RREM, TCLUST, NearestWorld, ThresholdEM, WeightedEM
from helpers import blobs, real

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
ROBUST = [WeightedEM, ThresholdEM, RREM, TCLUST, NearestWorld]
every_estimator = pytest.mark.parametrize("cls", [EM, *ROBUST])
SHAPES = {"full": (3, 2, 2), "tied": (2, 2), "diag": (3, 2), "spherical": (3,)}


def fit(cls, X, k=3, weights=None, **settings):
    return cls(k, random_state=0, **settings).fit(X, sample_weight=weights)


def in_order(model):
    return model.means_[np.argsort(model.means_[:, :2] @ [1, 2][: model.means_.shape[1]])]


def same_labels(first, second):
    return adjusted_rand_score(first, second) == 1 and np.array_equal(first == -1, second == -1)


@every_estimator
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_check_estimator(cls):
    results = check_estimator(cls(), on_fail=None)
    assert len(results) > 30
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@every_estimator
@pytest.mark.parametrize("shape", SHAPES)
def test_every_method_for_every_covariance_type(cls, shape):
    X, labels = blobs((150, 90, 60))
    model = fit(cls, X, covariance_type=shape)
    found = model.predict(X)
    assert model.covariances_.shape == SHAPES[shape] and model.weights_.sum() == pytest.approx(1)
    assert adjusted_rand_score(labels[found >= 0], found[found >= 0]) == 1 and (found >= 0).mean() > 0.92
    assert np.array_equal(model.predict_proba(X).argmax(axis=1)[found >= 0], found[found >= 0])
    assert model.score(X) == pytest.approx(-3.87, abs=0.2)  # the entropy of the true mixture
    assert model.bic(X) < fit(cls, X, 2, covariance_type=shape).bic(X)
    drawn, sources = model.sample(6000)
    assert drawn[sources == 0].mean(axis=0) == pytest.approx(model.means_[0], abs=0.15)


@pytest.mark.parametrize("cls", ROBUST)
def test_an_outlier_is_labelled_alone_as_in_a_batch(cls):
    X = np.vstack([blobs()[0], [[1e12, -1e12]]])
    model = fit(cls, X)
    assert model.predict(X)[-1] == -1 and np.abs(model.means_).max() < 14
    assert model.predict(X).tolist() == [model.predict(row[None])[0] for row in X]


@every_estimator
@pytest.mark.parametrize("name", ["iris", "wine", "penguins"])
def test_clean_real_data_keeps_all_three_clusters(cls, name):
    assert play(Board.from_points(*real(name)), cls(), "noise", 0).survivors == 3


@every_estimator
@pytest.mark.parametrize("name", ["iris", "penguins"])
def test_one_columns_unit_changes_no_label(cls, name):
    X = real(name)[0]
    for units in ([1000, 1, 1, 1], [1, 1, 2.54e-4, 1]):
        assert same_labels(fit(cls, X).predict(X), fit(cls, X * units).predict(X * units))


@every_estimator
@pytest.mark.parametrize(
    ("shift", "factor", "dtype"), [(2e4, 1, "f4"), (1.7e9, 1, "f8"), (0, 1e-5, "f8"), (0, 1e5, "f8")]
)
def test_no_constant_has_units(cls, shift, factor, dtype):
    X = np.round(blobs((150, 90, 60))[0] * 256) / 256  # exact after either shift
    moved = (X * factor + shift).astype(dtype)
    plain, other = fit(cls, X), fit(cls, moved)
    assert (in_order(other) - shift) / factor == pytest.approx(in_order(plain), abs=1e-4)
    assert same_labels(plain.predict(X), other.predict(moved))


@pytest.mark.parametrize("defender", ["em", "rrem", "threshold-em"])
@pytest.mark.parametrize("adversary", ["mimic", "outlier", "noise"])
def test_budgets_have_no_units(defender, adversary):
    X, labels = blobs()
    boards = [Board.from_points(data, labels) for data in (X, X + 1.7e9, X * 1e-5, X * 1e5)]
    assert len({breaking_budget(board, defender, adversary).budget for board in boards}) == 1


@every_estimator
@pytest.mark.parametrize("extra", [lambda X: np.full(len(X), 7.0), lambda X: X.sum(axis=1)], ids=["constant", "sum"])
def test_a_redundant_column_changes_nothing(cls, extra):
    X, labels = blobs()
    wide = np.column_stack([X, extra(X)])
    model = fit(cls, wide)
    assert in_order(model)[:, :2] == pytest.approx(in_order(fit(cls, X)), abs=1e-6)
    assert model.means_[:, 2] == pytest.approx(extra(model.means_[:, :2]))
    assert play(Board.from_points(wide, labels), cls(), "noise", 0).survivors == 3


@every_estimator
def test_more_components_than_distinct_rows(cls):
    with pytest.raises(InputError, match="2 distinct rows"):
        fit(cls, [[1.0], [1.0], [4.0], [4.0]])
    played = play(Board.from_counts([9, 8, 1]), cls(), "histogram-cut", 1, threat="remove", eta=0)
    assert sorted(played.centres[:, 0]) == pytest.approx([0, 1])


@every_estimator
def test_zero_variance_is_ordinary(cls):
    assert play(Board.from_counts([5 * 10**11, 3 * 10**11, 2 * 10**11]), cls(), "noise", 0).survivors == 3


@every_estimator
def test_a_weight_of_w_is_w_copies(cls):
    X, weights = blobs()[0], np.random.default_rng(0).integers(0, 4, 100)
    assert in_order(fit(cls, X, weights=weights)) == pytest.approx(in_order(fit(cls, X.repeat(weights, axis=0))))


@pytest.mark.parametrize("cls", [EM, WeightedEM, ThresholdEM, RREM, TCLUST])
def test_a_row_of_weight_zero_pulls_no_mean(cls):
    model = fit(cls, [[0], [1], [10], [11], [900]], 2, [3, 3, 2, 2, 0], **({} if cls is EM else {"eta": 0}))
    assert in_order(model)[:, 0] == pytest.approx([0.5, 10.5])


def test_nearest_world_reads_repeated_rows_as_measurements():
    model = fit(NearestWorld, [[0], [1], [10], [11], [900]], 2, [3, 3, 2, 2, 0])
    assert sorted(model.means_[:, 0]) == pytest.approx([0.5, 10.5], abs=0.2)


def test_every_attribute_describes_the_restart_that_was_kept():
    X = real("iris")[0]
    for max_iter in (3, 200):
        model = fit(EM, X, 5, n_init=8, max_iter=max_iter, tol=1e-8)
        assert len(model.lower_bounds_) == model.n_iter_ and model.lower_bounds_[-1] == model.lower_bound_
        assert model.converged_ == (abs(np.diff(model.lower_bounds_)[-1]) < 1e-8) == (max_iter == 200)
        assert 0 <= model.score(X) - model.lower_bound_ < (1e-6 if model.converged_ else 0.1)


@pytest.mark.parametrize("cls", [EM, ThresholdEM])
def test_threads_give_the_same_bits(cls):
    X = blobs((30_000, 20_000, 10_000))[0]
    assert len({fit(cls, X, n_jobs=jobs).covariances_.tobytes() for jobs in (1, 2, 3)}) == 1


def test_one_far_point_dilutes_the_ball_and_not_the_default():
    X = np.vstack([blobs()[0], np.random.default_rng(1).uniform(7, 14, (8, 2)), [[1e60, 0]]])
    assert (fit(RREM, X, eta=0.1).predict(X[100:]) == -1).all()
    assert (fit(RREM, X, eta=0.1, noise_density="ball").predict(X[100:]) == -1).sum() == 1


@pytest.mark.parametrize(
    "setting",
    [{"eta": 1}, {"covariance_type": "ful"}, {"eigenvalue_ratio": 0.5}, {"n_init": 0}, {"means_init": [[0, 0]]},
     {"tol": -1}, {"noise_density": "bal"}, {"min_sigma": 0}, {"weights_init": [1, 1, 1]}],
    ids=str,
)  # fmt: skip
def test_a_bad_parameter_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        fit(RREM, blobs()[0], **setting)


def test_an_edit_of_a_fitted_array_is_not_ignored():
    model = advgame.strategies.EM(2, random_state=0).fit([[0.0], [0.1], [5], [5.2]])
    model.means_ += 100
    for use in (model.sample, lambda: model.predict([[0.0]])):
        with pytest.raises(advgame.InputError, match="means_ was edited"):
            use()
