"""What Anchored and Vote know of the user's steps: which treat rows alone, and which rows they refuse."""

import pickle
import sys
import threading
from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.decomposition import NMF, PCA
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.frozen import FrozenEstimator
from sklearn.impute import IterativeImputer, SimpleImputer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.utils import all_estimators
from threadpoolctl import ThreadpoolController

import advgame.strategies
from advgame import InputError
from advgame.strategies import Anchored, Clipped, DataChanged, Vote
from advgame.strategies.defenders.refusals import wherever_possible
from advgame.strategies.defenders.row_by_row import CLUSTERERS, TRANSFORMERS, unknown_steps
from advgame.strategies.defenders.vote.part_model import PartModel
from helpers import blobs

CLASSES = dict(all_estimators())
NUMBERS = abs(blobs((20, 15, 10), d=3)[0])
WORDS = ["red fish", "blue fish", "one two", "red red one", "", "two blue"]
PARAMETERS = {
    "FunctionTransformer": {"func": np.log1p},
    "GaussianRandomProjection": {"n_components": 2},
    "SparseRandomProjection": {"n_components": 2},
    "HashingVectorizer": {"n_features": 16},
    "MissingIndicator": {"features": "all"},
    "QuantileTransformer": {"n_quantiles": 10},
    "TargetEncoder": {"target_type": "continuous"},
}
EXTREME = st.lists(st.sampled_from([np.nan, np.inf, -1e9, 1e9, 1e300, 0.0, 1.0, 3.0]), min_size=3, max_size=3)


@cache
def fitted(name):
    """The steps, the function that applies them, and rows that they accept."""
    if name in CLUSTERERS:
        clusterer = CLASSES[name]() if name in CLASSES else getattr(advgame.strategies, name)(n_components=3)
        part = PartModel(clusterer, NUMBERS)
        return [part.model] * hasattr(clusterer, "predict"), part.predict, NUMBERS
    X = WORDS if name.endswith("Vectorizer") else NUMBERS.round() if name.endswith("Encoder") else NUMBERS
    step = CLASSES[name](**PARAMETERS.get(name, {})).fit(X, np.linspace(0, 1, len(X)))
    return [step], step.transform, X


def dense(result):
    return (result.toarray() if sparse.issparse(result) else result).astype(float)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", sorted(TRANSFORMERS | CLUSTERERS))
@settings(max_examples=5)
@given(st.lists(EXTREME, min_size=2, max_size=4))
def test_each_known_class_gives_a_row_in_company_what_it_gives_it_alone(name, extremes):
    steps, function, X = fitted(name)
    assert unknown_steps(steps) == []
    if X is WORDS:
        table = [*X[:3], *(f"fish {row}" * 50 for row in extremes)]
    else:
        table = np.vstack([X[::20], [X[0, 0], np.nan, X[0, 2]], extremes])
    together = {
        i: row for rows, result in wherever_possible(function, steps, table) for i, row in zip(rows, dense(result))
    }
    for i in range(len(table)):
        try:
            alone = dense(function(table[i : i + 1].copy()))[0]
        except ValueError:
            assert i not in together
        else:
            # IterativeImputer skips its regressions if a batch holds nothing but gaps.
            assert np.allclose(together[i], alone, equal_nan=True) or pd.isna(table[i]).all()


class Scaler(StandardScaler):
    pass


def fill_with_mean(table):
    return table.fillna(table.mean())


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "step, name",
    [
        (FunctionTransformer(fill_with_mean), "FunctionTransformer(fill_with_mean)"),
        (FunctionTransformer(np.frompyfunc(abs, 1, 1)), "FunctionTransformer(abs (vectorized))"),
        (make_union(PCA(), make_pipeline(SimpleImputer(), Scaler())), "Scaler"),
        (make_column_transformer((StandardScaler(), [0]), remainder=Scaler()), "Scaler"),
        (FrozenEstimator(Scaler().fit(NUMBERS[:, :2])), "Scaler"),
        (IterativeImputer(sample_posterior=True, max_iter=1), "IterativeImputer"),
    ],
)
def test_an_unknown_step_is_named_and_proved_only_on_the_users_word(step, name):
    table, pipeline = pd.DataFrame(blobs((100, 100, 100))[0] + 5), make_pipeline(step, KMeans(3, n_init=2))
    for model in (Anchored.from_table(pipeline, table), Vote(pipeline, 7).fit(table)):
        assert not model.lower_bounds().any() and name in model.why_unproved() and model.vouched_for() == []
        assert model.set_params(row_by_row=True).lower_bounds().all() and model.vouched_for() == [name]


def test_known_steps_need_nobodys_word():
    X = blobs((100, 100, 100))[0] + 5
    first = make_column_transformer((FunctionTransformer(np.sqrt), [0]), remainder="passthrough")
    pipeline = make_pipeline(FrozenEstimator(make_pipeline(first, StandardScaler()).fit(X)), "passthrough", KMeans(3))
    before = pickle.dumps(pipeline)
    for model in (Anchored.from_table(pipeline, X + 1, row_by_row=True), Vote(pipeline, 7).fit(X + 1)):
        assert model.lower_bounds().all() and model.vouched_for() == []
    Clipped(pipeline).fit(X + 1)
    assert pickle.dumps(pipeline) == before


class OwnPredict(KMeans):
    pass


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("clusterer, name", [(make_pipeline(NMF(2), KMeans(3)), "NMF"), (OwnPredict(3), "OwnPredict")])
def test_a_vote_proves_nothing_around_an_unknown_class(clusterer, name):
    voted = Vote(clusterer, 7).fit(blobs((100, 100, 100))[0] + 5)
    assert not voted.lower_bounds().any() and name in voted.why_unproved()


def remedies(pipeline, table):
    return [Anchored.from_table(pipeline, table), Vote(pipeline, 3).fit(table), Clipped(pipeline).fit(table)]


def test_steps_that_write_into_their_input_change_nothing_of_the_users():
    X = blobs()[0]
    for model in remedies(make_pipeline(StandardScaler(copy=False), KMeans(3)), X):
        assert np.array_equal(model.predict(X), model.labels_) and np.array_equal(X, blobs()[0])


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame])
def test_many_unseen_values_are_named_after_few_transforms(library, monkeypatch):
    X = blobs((400, 300, 300))[0]
    table = {"x": X[:, 0], "y": X[:, 1], "plan": ["a", "b"] * 500}
    columns = make_column_transformer((StandardScaler(), ["x", "y"]), (make_pipeline(OneHotEncoder()), ["plan"]))
    model = Anchored.from_table(make_pipeline(columns, KMeans(3)), library(table))
    calls, transform = [], type(columns).transform
    monkeypatch.setattr(type(columns), "transform", lambda self, X: calls.append(1) or transform(self, X))
    with pytest.warns(DataChanged, match="400 of 1,000 rows .* column 'plan' holds 'gold'"):
        model.fit(library(table | {"plan": ["a", "gold", "b", "gold", "a"] * 200}))
    assert (model.labels_ == -1).tolist() == [False, True, False, True, False] * 200 and len(calls) < 300
    with pytest.raises(ValueError, match="unknown categories"):
        model.predict(library(table | {"plan": ["gold"] * 1000}))


def test_each_remedy_names_the_column_of_a_refused_row():
    table = pd.DataFrame(blobs()[0], columns=["x", "y"])
    for model in remedies(make_pipeline(PCA(), KMeans(3)), table):
        with pytest.warns(UserWarning, match="1 of 100 rows .* column 'y' has a gap"):
            labels = model.predict(table.assign(y=table["y"].where(table.index != 7)))
        assert labels[7] == -1 and np.array_equal(np.delete(labels, 7), np.delete(model.labels_, 7))
        with pytest.raises(ValueError, match="NaN"):
            model.predict(table.assign(y=np.nan))
    with pytest.raises(InputError, match="gap in column 'y'"):
        Anchored.from_table(make_pipeline(StandardScaler(), KMeans(3)), table).fit(table.assign(y=np.nan))


def test_each_thread_of_a_vote_keeps_to_one_openmp_thread():
    openmp, seen = ThreadpoolController().select(user_api="openmp"), []

    class Counting(KMeans):
        def fit(self, X, y=None):
            seen.append((threading.get_ident(), openmp.info()[0]["num_threads"]))
            return super().fit(X)

    # A new thread starts at OpenMP's default, which the environment may have set to 1 already.
    threading.settrace(lambda *_: openmp.limit(limits=2) and sys.settrace(None))
    try:
        Vote(Counting(3), 6, n_jobs=2).fit(blobs()[0])
    finally:
        threading.settrace(None)
    assert len({thread for thread, _ in seen}) > 1 and {threads for _, threads in seen} == {1}
