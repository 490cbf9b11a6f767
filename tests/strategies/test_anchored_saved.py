"""A saved model holds no table, works after it is loaded, and says why if it cannot."""

import json
import pickle

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from packaging.version import Version
from sklearn.base import clone
from sklearn.cluster import DBSCAN, HDBSCAN, KMeans
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import advgame
from advgame import InputError
from advgame.strategies import Anchored, Clipped, Vote
from helpers import ROOT, THREATS, blobs

STORED = ROOT / "tests" / "format_3"
EXPECTED = json.loads((STORED / "models" / "july.json").read_text())
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def reads_two(table):
    return table[["x", "y"]]


def by_position(table):
    return table.iloc[:, 1:3]


def by_type(table):
    return table.select_dtypes("float")


PICKERS = {
    "name": make_column_transformer((StandardScaler(), ["x", "y"])),
    "position": make_column_transformer((StandardScaler(), [1, 2])),
    "slice": make_column_transformer((StandardScaler(), slice("x", "y"))),
    "function": FunctionTransformer(reads_two),
    "function by position": FunctionTransformer(by_position),
    "function by type": FunctionTransformer(by_type),
}


def people():
    X, marks = blobs()[0], [f"MARK{i}" for i in range(100)]
    return pd.DataFrame({"name": pd.Categorical(marks), "x": X[:, 0], "y": X[:, 1], "mail": marks}, index=marks)


@pytest.mark.parametrize("picker", PICKERS)
def test_unread_columns_are_neither_kept_nor_needed(picker):
    table = people()
    model = Anchored.from_table(make_pipeline(PICKERS[picker], KMeans(3)), table)
    shown = [model, model._repr_html_(), model._repr_mimebundle_()]
    assert b"MARK" not in pickle.dumps(model) and "MARK" not in repr(shown) and model.trusted.equals(table)
    assert model.unread_columns_ == ["name", "mail"]
    for later in (table.drop(columns="name"), table.assign(mail=0.5)):
        assert np.array_equal(clone(model).fit(later).labels_, model.labels_)
        assert np.array_equal(model.renew(later).labels_, model.labels_)
    with pytest.raises(InputError, match="column 'x' is missing"):
        model.predict(table.drop(columns="x"))


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("remedy", [Anchored.from_table, Clipped, Vote])
def test_each_remedy_predicts_without_an_unread_column(remedy, library):
    table = people().assign(phone=np.arange(100) + 5550000.0).to_dict("list")
    pipeline = make_pipeline(PICKERS["name"], KMeans(3))
    model = remedy(pipeline).fit(library(table)) if isinstance(remedy, type) else remedy(pipeline, library(table))
    later = library({"y": table["y"], "x": table["x"], "mail": [1] * 100})
    assert np.array_equal(model.predict(later), model.labels_)
    assert b"MARK" not in pickle.dumps(model) and np.float64(5550002).tobytes() not in pickle.dumps(model)


@pytest.mark.parametrize("last", [KMeans(3), DBSCAN(2), HDBSCAN(copy=True)])
def test_a_pickle_holds_no_rows(last):
    X = blobs((300, 200, 100), d=3)[0]
    fitted = clone(last).fit(X)
    for model in (Anchored.from_table(fitted, X), Anchored.from_fitted(fitted, X)):
        saved = pickle.dumps(model)
        assert sum(cell.tobytes() in saved for cell in X[:, 0]) < 5
        assert len(saved) < 600 * 16 + 12_000  # a label and a distance for each row


def test_a_loaded_model_refits_proves_and_can_be_audited():
    table = people()
    model = Anchored.from_table(make_pipeline(PICKERS["name"], KMeans(3)), table)
    loaded = pickle.loads(pickle.dumps(model))
    assert loaded.trusted is None and model.advance().trusted is model.trusted is not None
    assert loaded.drift_followed() == model.drift_followed() and loaded.check_.equals(model.check_)
    for threat in THREATS:
        assert np.array_equal(loaded.lower_bounds(loaded.labels_, threat), model.lower_bounds(threat=threat))
    with pytest.raises(InputError, match="fit it again"):
        loaded.lower_bounds(np.zeros(100, int))
    assert advgame.audit(loaded, table, effort=10).lower_bound == model.lower_bounds().min() > 1


@pytest.mark.skipif(Version(sklearn.__version__) < Version("1.9"), reason="the models hold pickles of scikit-learn 1.9")
@pytest.mark.parametrize("name", EXPECTED)
def test_a_model_that_1_2_0_saved_gives_the_same_answers(name):
    july, expected = pd.read_csv(STORED / "july.csv"), EXPECTED[name]
    loaded = joblib.load(STORED / "models" / f"{name}.joblib")
    assert loaded.trusted is None and b"C002" not in pickle.dumps(loaded)
    for model in (loaded, pickle.loads(pickle.dumps(loaded))):
        if "predict" in expected:
            assert model.predict(july).tolist() == expected["predict"]
            assert model.lower_bounds().any() == (name != "steps")
            assert name == "steps" or model.advance().predict(july).tolist() == expected["predict"]
        model = clone(model).fit(july)
        assert (model.labels_.tolist(), model.lower_bounds().tolist()) == (expected["labels"], expected["lower_bounds"])
        assert model.advance().renew(pd.read_csv(STORED / "june.csv")).clusters_.tolist() == [0, 1, 2]


@pytest.mark.parametrize("name", ["anchored", "advanced", "ward", "clipped"])
def test_a_witness_that_1_2_0_saved_still_holds(name):
    assert advgame.replay(STORED / "witnesses" / f"{name}.json").holds


@pytest.mark.parametrize("remedy", [Anchored.from_table, Clipped, Vote])
def test_steps_that_now_raise_give_their_error_and_both_versions(remedy, monkeypatch):
    table, pipeline = people(), make_pipeline(PICKERS["name"], KMeans(3))
    model = remedy(pipeline).fit(table) if isinstance(remedy, type) else remedy(pipeline, table)
    loaded, saved_under = pickle.loads(pickle.dumps(model)), sklearn.__version__
    monkeypatch.setattr(StandardScaler, "transform", lambda self, X: self.renamed_attribute)
    with pytest.raises(AttributeError, match="renamed_attribute'$"):
        loaded.predict(table[:5])
    monkeypatch.setattr(sklearn, "__version__", "99.0")
    with pytest.raises(AttributeError, match=f"renamed_attribute.*{saved_under}.*99.0"):
        loaded.predict(table[:5])
