"""The clusterer gets the user's own table, whatever its library and its dtypes."""

import datetime
from decimal import Decimal

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import BaseEstimator, ClusterMixin, clone
from sklearn.cluster import HDBSCAN, AgglomerativeClustering, KMeans
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

import advgame
from advgame import InputError, Move
from advgame.frames.codec import encoded
from advgame.frames.stored import stored_table, table_from
from advgame.strategies import Vote
from helpers import blobs

N = 24
NUMBERS, WHOLE = [i * 1.25 for i in range(N)], list(range(N))
MONEY, WORDS = [Decimal(i) / 4 for i in range(N)], [f"w{i % 3}" for i in range(N)]
DAYS, LISTS = [datetime.datetime(2020, 1, 1 + i) for i in range(N)], [[i, i + 0.5] for i in range(N)]
FLAGS = [i % 2 == 0 for i in range(N)]
PANDAS = [
    *((NUMBERS, dtype) for dtype in ("float64", "float32", "Float64", "double[pyarrow]", object, "Sparse[float]")),
    *((WHOLE, dtype) for dtype in ("Int8", "UInt64", "int64[pyarrow]", "category", object)),
    *((MONEY, dtype) for dtype in (object, pd.ArrowDtype(pa.decimal128(9, 2)))),
    *((WORDS, dtype) for dtype in (object, "string", "string[pyarrow]", "category", None, pd.ArrowDtype(pa.string()))),
    *((DAYS, dtype) for dtype in ("datetime64[ns]", "datetime64[us, UTC]", object, "period[D]")),
    *((LISTS, dtype) for dtype in (object, pd.ArrowDtype(pa.list_(pa.float64())))),
    *((FLAGS, dtype) for dtype in ("boolean", object)),
]
POLARS = [
    (NUMBERS, pl.Float64), (NUMBERS, pl.Float32), (WHOLE, pl.Int64), (WHOLE, pl.UInt8), (MONEY, pl.Decimal(9, 2)),
    (WORDS, pl.String), (WORDS, pl.Categorical), (WORDS, pl.Enum(["w2", "w1", "w0"])), (FLAGS, pl.Boolean),
    (DAYS, pl.Datetime("ms")), (LISTS, pl.List(pl.Float64)), (LISTS, pl.Array(pl.Float64, 2)),
]  # fmt: skip
ARROW = [
    (NUMBERS, pa.float64()), (WHOLE, pa.int16()), (MONEY, pa.decimal128(9, 2)), (WORDS, pa.string()),
    (WORDS, pa.large_string()), (WORDS, pa.dictionary(pa.int8(), pa.string())), (FLAGS, pa.bool_()),
    (DAYS, pa.timestamp("s")), (LISTS, pa.list_(pa.float64())),
]  # fmt: skip
LIBRARIES = {
    "pandas": (PANDAS, lambda cells, dtype: pd.Series(cells, dtype=dtype), pd.DataFrame),
    "polars": (POLARS, lambda cells, dtype: pl.Series(cells, dtype=dtype, strict=False), pl.DataFrame),
    "arrow": (ARROW, pa.array, pa.table),
}


def table_of(library, kinds, gaps):
    _, column, frame = LIBRARIES[library]
    x = [float(10 * (i % 3) + i / 50) for i in range(N)]
    columns = {"x": column(x, LIBRARIES[library][0][0][1])}
    for j, (cells, dtype) in enumerate(kinds):
        columns[f"c{j}"] = column([None if i in gaps else cell for i, cell in enumerate(cells)], dtype)
    return frame(columns)


def schema(table):
    return list(table.dtypes.items()) if isinstance(table, pd.DataFrame) else table.schema


def same(first, second):
    if isinstance(first, pa.Table):
        return first.schema == second.schema and first.to_pylist() == second.to_pylist()
    return type(first) is type(second) and schema(first) == schema(second) and first.equals(second)


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("gaps", [(), (0, 5)], ids=["whole", "gaps"])
def test_a_move_changes_nothing_but_its_own_rows(library, gaps):
    table = table_of(library, LIBRARIES[library][0], gaps)
    codec, points = encoded(table)
    assert same(codec.table(Move()), table) and same(table_from(stored_table(table)), table)
    assert same(codec.table(Move(range(N), points)), table)
    copied = codec.table(Move([1, 2], points[[5, 7]]))
    rows = [0, 5, 7, *range(3, N)]
    expected = (
        table.iloc[rows].set_axis(table.index) if library == "pandas" else nw.from_native(table)[rows].to_native()
    )
    assert same(copied, expected)
    assert schema(codec.table(Move(None, points[:1]))) == schema(codec.table(Move([3]))) == schema(table)


@pytest.mark.parametrize("library", LIBRARIES)
@settings(max_examples=3)
@given(data=st.data())
def test_any_frame_is_audited_as_it_is(library, data):
    kinds = data.draw(st.lists(st.sampled_from(LIBRARIES[library][0]), max_size=4))
    table = table_of(library, kinds, data.draw(st.sets(st.integers(0, N - 1), max_size=3)))
    pipeline = make_pipeline(make_column_transformer((StandardScaler(), ["x"])), KMeans(3, n_init=3, random_state=0))
    found = advgame.audit(pipeline, table, effort=30, threat=data.draw(st.sampled_from(["add", "replace"])))
    assert np.array_equal(found.labels, clone(pipeline).fit_predict(table))
    assert type(found.corrupted) is type(table) and schema(found.corrupted) == schema(table)
    assert found.budget == len(found.changes) == 1 and "weakest" in str(found)
    found.witness.save("w.json")
    assert advgame.replay("w.json").holds


def kmeans():
    return KMeans(3, n_init=3, random_state=0)


def test_polars_nulls_stay_nulls():
    X = blobs()[0] + 50
    table = pl.DataFrame({"a": [None if i % 4 == 0 else v for i, v in enumerate(X[:, 0])], "b": X[:, 1]})
    table = table.with_columns(kind=pl.Series(["p", None, "q", "p"] * 25))
    columns = (FunctionTransformer(lambda frame: frame.fill_null(0)), ["a", "b"]), (OneHotEncoder(), ["kind"])
    pipeline = make_pipeline(make_column_transformer(*columns), kmeans())
    assert np.array_equal(advgame.audit(pipeline, table, effort=30).labels, pipeline.fit_predict(table))
    assert list(advgame.compare([pipeline], table, effort=30)["budget"]) == [1]
    assert len(Vote(pipeline, 3).fit(table).labels_) == 100
    with pytest.raises(InputError, match="collect"):
        advgame.audit(pipeline, table.lazy())


def test_decimals_are_numbers():
    table = pd.DataFrame(blobs()[0], columns=["a", "b"]).map(lambda value: Decimal(f"{value:.2f}"))
    found = advgame.audit(make_pipeline(StandardScaler(), kmeans()), table, effort=40, bounds={"a": (-1e4, 1e4)})
    assert found.budget == 1 and set(map(type, found.corrupted.to_numpy().ravel())) == {Decimal}


def test_a_column_of_lists_reaches_the_pipeline(cli):
    pd.DataFrame({"name": [f"n{i}" for i in range(100)], "vector": list(blobs(d=5)[0])}).to_parquet("t.parquet")
    with open("p.py", "w") as file:
        file.write(
            "import numpy\nfrom sklearn import cluster, pipeline, preprocessing\n"
            "stack = preprocessing.FunctionTransformer(lambda t: numpy.stack(t['vector']))\n"
            "model = pipeline.make_pipeline(stack, cluster.KMeans(3, random_state=0))\n"
        )
    ran = cli("audit", "t.parquet", "--clusterer", "p.py:model", "--effort", 40, "--no-profile", "--json")
    assert 1 <= ran.budgets[0] <= 20


def documents():
    rng = np.random.default_rng(0)
    return [
        " ".join(f"{topic}{word}" for word in rng.integers(5, size=8))
        for topic in ["ab", "cd", "ef"]
        for _ in range(15)
    ]


@pytest.mark.parametrize("form", [list, pd.Series, np.array, pl.Series])
def test_raw_text(form):
    pipeline, texts = make_pipeline(TfidfVectorizer(), kmeans()), form(documents())
    found = advgame.audit(pipeline, texts, effort=50)
    assert type(found.corrupted) is type(texts) and set(found.corrupted) <= set(documents())
    assert found.budget <= 15 and found.describe()["description"].str.startswith("leading terms").all()
    found.witness.save("w.json")
    assert advgame.replay("w.json").holds and len(found.plot().axes) == 2


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_array])
@pytest.mark.parametrize("threat", ["replace", "add", "remove"])
def test_a_wide_sparse_table_stays_sparse(kind, threat, cli):
    X = TfidfVectorizer().fit_transform(documents())
    X = kind(sparse.hstack([X, sparse.csr_matrix((45, 5000))]))
    found = advgame.audit(kmeans(), X, effort=50, threat=threat)
    assert type(found.corrupted) is kind and found.corrupted.min() >= 0 and found.budget <= 15
    assert advgame.replay(found.witness).holds
    sparse.save_npz("t.npz", X)
    flags = "--clusterer", "sklearn.cluster:KMeans n_init=3", "--clusters", 3, "--threat", threat, "--effort", 50
    assert cli("audit", "t.npz", *flags, "--no-profile", "--out", "out", "--json").budgets == [found.budget]
    assert cli("replay", "out/witnesses/break.json").status == 0


def test_embeddings_need_no_covariances():
    found = advgame.audit(kmeans(), blobs(d=3072, gap=60)[0].astype(np.float32), effort=40)
    found.witness.save("w.json")
    assert "covariances" not in vars(found.board) and found.corrupted.dtype == np.float32
    assert advgame.replay("w.json").holds and "column 1 " in found.describe()["description"].iloc[0]


@pytest.mark.parametrize("X", [np.zeros((3, 4097)), sparse.csr_matrix((3, 1_000_001))], ids=["dense", "sparse"])
def test_a_table_past_the_limit_is_refused(X):
    with pytest.raises(InputError, match="columns is past the limit"):
        advgame.audit(kmeans(), X)


class Weighed(ClusterMixin, BaseEstimator):
    seen = []

    def fit(self, X, y=None, sample_weight=None):
        Weighed.seen.append(sample_weight)
        self.labels_ = kmeans().fit_predict(X, sample_weight=sample_weight)
        return self


def test_weights_reach_the_clusterer():
    X, weights = blobs()[0], np.arange(1.0, 101)
    found = advgame.audit(make_pipeline(StandardScaler(), Weighed()), X, effort=40, threat="add", sample_weight=weights)
    assert all(np.array_equal(seen[:100], weights) and (seen[100:] == 50.5).all() for seen in Weighed.seen)
    assert found.corrupted_weight[100:].tolist() == [50.5] * found.budget
    Weighed.seen.clear()
    Vote(Weighed(), 3).fit(X, sample_weight=weights)
    assert set(np.concatenate(Weighed.seen)) == set(weights)
    with pytest.raises(InputError, match="takes no sample_weight"):
        advgame.audit(AgglomerativeClustering(3), X, sample_weight=weights)


def by_column_names():
    first = make_column_transformer((StandardScaler(), ["a", "b"]), verbose_feature_names_out=False)
    return make_pipeline(first, make_column_transformer(("passthrough", ["a", "b"])), kmeans())


def test_scikit_learns_configuration_travels():
    table = pd.DataFrame(blobs((200, 150, 100))[0], columns=["a", "b"])
    with sklearn.config_context(transform_output="pandas"):
        advgame.audit(by_column_names(), table, effort=30).witness.save("w.json")
        one, two = (Vote(by_column_names(), 9, n_jobs=n).fit_predict(table) for n in (1, 2))
    assert advgame.replay("w.json").holds and np.array_equal(one, two)


def test_a_frozen_step_is_not_silently_refitted():
    X = blobs()[0]
    pipeline = make_pipeline(FrozenEstimator(StandardScaler().fit(X)), kmeans())
    advgame.audit(pipeline, X, effort=30).witness.save("w.json")
    with pytest.raises(InputError, match="--allow"):
        advgame.replay("w.json")
    assert advgame.replay("w.json", defender=pipeline).holds


def test_a_witness_cannot_make_a_vectoriser_open_files():
    witness = advgame.audit(make_pipeline(TfidfVectorizer(), kmeans()), documents(), effort=20).witness
    witness.defender["steps"][0]["input"] = "filename"
    with pytest.raises(InputError, match="opens files"):
        advgame.replay(witness)


def test_a_vote_keeps_its_clusterers_metric():
    rng = np.random.default_rng(0)
    labels = np.arange(600) % 3
    angles = labels * 0.6 + rng.normal(0, 0.03, 600)
    X = np.c_[np.cos(angles), np.sin(angles)] * rng.lognormal(0, 2, (600, 1))
    voted = Vote(AgglomerativeClustering(3, metric="cosine", linkage="average"), 11).fit_predict(X)
    assert adjusted_rand_score(labels, voted) == 1


def test_a_vote_survives_gaps_that_its_clusterer_takes():
    X = blobs((200, 200, 200))[0]
    X[::60, 0] = np.nan
    voted = Vote(HDBSCAN(copy=True)).fit_predict(X)
    assert voted.max() == 2 and np.mean(voted < 0) < 0.1


def test_a_vote_names_a_column_whose_type_changed():
    table = pd.DataFrame(blobs()[0], columns=["a", "b"])
    voted, spoiled = Vote(kmeans(), 3).fit(table), table.astype({"b": str})
    for refused in (voted.predict, clone(voted).set_params(column_types=voted.column_types_).fit):
        with pytest.raises(InputError, match="'b' now holds text"):
            refused(spoiled)


CELLS = st.one_of(st.integers(-3, 3), st.sampled_from([0.5, None, np.nan, "?", "a", True, 2**60 + 1]))


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=8), st.tuples(CELLS, CELLS))
def test_no_row_changes_another_rows_part(rows, new):
    voted = Vote(kmeans(), 3).fit(pd.DataFrame(blobs()[0]))
    voted.n_parts_ = 1009
    # Equal rows get different parts by their copy numbers, which a widened dtype may merge.
    rows = [
        row for _, row in pd.DataFrame(rows, dtype=object).replace({True: 1}).fillna(9).drop_duplicates().iterrows()
    ]
    rows = [tuple(row) for row in rows]
    before, after = (voted.parts_of(pd.DataFrame(table)) for table in (rows, [*rows, new]))
    assert np.array_equal(before, after[:-1])
