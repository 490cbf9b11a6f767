import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClusterMixin, clone
from sklearn.cluster import DBSCAN, HDBSCAN, AgglomerativeClustering, KMeans
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from advgame import Board, InputError, audit, play, replay
from advgame.strategies import RREM
from helpers import blob_board, blobs, real


@pytest.mark.parametrize("clusterer", [KMeans(3, n_init=5), GaussianMixture(3, n_init=3)], ids=["k-means", "mixture"])
@pytest.mark.parametrize("name", ["blobs", "iris", "wine", "penguins"])
def test_one_point_breaks_the_usual_tools(clusterer, name):
    X, _ = blobs() if name == "blobs" else real(name)
    pipeline = make_pipeline(StandardScaler(), clone(clusterer).set_params(random_state=0))
    found = audit(pipeline, X, pipeline.fit_predict(X))
    assert found.budget == 1 and found.measure == "recovery" and replay(found.witness)
    assert adjusted_rand_score(found.labels, pipeline.fit_predict(found.corrupted)) < 0.9


@pytest.mark.parametrize(
    "clusterer",
    [KMeans(3), AgglomerativeClustering(3), DBSCAN(2), HDBSCAN(10), RREM(3), make_pipeline(PCA(2), KMeans(3))],
    ids=lambda clusterer: type(clusterer).__name__,
)
def test_without_labels_it_measures_stability(clusterer):
    found = audit(clusterer, blobs(d=3)[0], effort=60)
    assert found.measure == "stability" and found.budget >= 1 and found.board.clusters == 3
    assert replay(found.witness) and not hasattr(clusterer, "n_features_in_")


def test_the_rows_and_values_are_in_the_users_terms():
    X, labels = blobs()
    table = pd.DataFrame(X * [1000, 1], columns=["g", "$x^$"], index=[f"bird {i}" for i in range(100)])
    table["kind"] = np.array(["a", "b", "<script>"])[labels]
    scaler = make_column_transformer((StandardScaler(), ["g", "$x^$"]))
    found = audit(make_pipeline(scaler, KMeans(3, random_state=0)), table, "kind")
    assert found.budget == 1 and found.weakest in ("a", "b", "<script>") and found.rows[0] in table.index
    table.update(found.changes)
    assert 1 in np.bincount(make_pipeline(scaler, KMeans(3, random_state=0)).fit_predict(table))
    assert "<script>" not in found._repr_html_() and "<img" in found._repr_html_() and len(found.plot().axes) == 2


def test_a_pipeline_is_scored_in_the_inputs_units():
    X, labels = blobs()
    board = Board.from_points(X * [1e4, 1e-3] + 50, labels)
    centres = play(board, make_pipeline(StandardScaler(), KMeans(3)), "noise", 0).centres
    assert np.sort(centres, axis=0) == pytest.approx(np.sort(board.centres, axis=0))


class Cuts(ClusterMixin, BaseEstimator):
    def __init__(self, rule=None):
        self.rule = rule

    def fit(self, X):
        self.labels_ = self.rule(X)
        return self


def test_labels_cannot_win_by_being_many_or_few():
    def truth(X):
        return np.where(X[:, 0] > 6, 0, 1 + (X[:, 1] > 6))

    def kept(rule, **rules):
        return play(blob_board(), Cuts(rule), "noise", 0, **rules).survivors

    def split(X):  # the largest cluster in two groups, both larger than the smallest cluster
        return np.where((truth(X) == 0) & (np.cumsum(truth(X) == 0) > 28), 7, truth(X))

    assert kept(truth) == 3
    assert (
        kept(lambda X: np.arange(len(X))) == kept(lambda X: np.zeros(len(X))) == kept(lambda X: -np.ones(len(X))) == 0
    )
    assert (kept(split), kept(split, list_size=4)) == (2, 3)


def test_text_is_refused_and_identifiers_are_named():
    table = pd.DataFrame(blobs()[0], columns=["x", "y"])
    with pytest.raises(InputError, match="'name'"):
        audit(KMeans(3), table.assign(name="a"))
    assert "'id'" in audit(KMeans(3), table.assign(id=range(100))).warnings[0]
