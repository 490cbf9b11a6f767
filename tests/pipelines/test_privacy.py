"""A column that the pipeline does not read appears in nothing that is written or printed."""

import base64
import json
import re
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import KMeans
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import advgame
from helpers import THREATS, blobs, write

PHONE = 987_654_000
MARKS = re.compile(rb"SECRET|987,?654")
PIPELINES = """
from sklearn import cluster, compose, pipeline, preprocessing

def around(first):
    return pipeline.make_pipeline(first, cluster.KMeans(3, n_init=2, random_state=0))

by_name = around(compose.make_column_transformer((preprocessing.StandardScaler(), ["x", "y"])))
by_position = around(compose.make_column_transformer((preprocessing.StandardScaler(), [2, 4])))
by_function = around(preprocessing.FunctionTransformer(lambda rows: rows[["x", "y"]]))
"""


def customers(seed=0):
    X, labels = blobs((40, 30, 20), seed=seed)
    rows = np.arange(len(X))
    columns = {
        "customer": [f"c{i}" for i in rows],
        "name": [f"SECRET person {i}" for i in rows],
        "x": X[:, 0],
        "phone": PHONE + rows * 7 % 97,
        "y": X[:, 1],
        "region": [f"SECRET{label}" for label in labels],
        "tenant": "SECRET tenant",
        "balance": PHONE + rows / 8,
    }
    return pd.DataFrame(columns)


def decoded(content):
    """The bytes, and whatever they hold in base64."""
    runs = re.findall(rb"[A-Za-z0-9+/]{24,}={0,2}", content)
    return [content, *(base64.b64decode(run + b"==") for run in runs if len(run.rstrip(b"=")) % 4 != 1)]


def leaks(content):
    phones = [np.array(PHONE + 7, kind).tobytes() for kind in (np.int64, np.float64)] + [
        np.float64(PHONE + 1).tobytes()
    ]
    texts = ["SECRET".encode("utf-32-le"), *phones]
    return any(MARKS.search(part) or any(text in part for text in texts) for part in decoded(content))


def leaking_files(folder):
    return [str(path) for path in Path(folder).rglob("*") if path.is_file() and leaks(path.read_bytes())]


def test_the_search_for_marks_sees_into_a_witness():
    everything = advgame.audit(KMeans(3), customers()[["x", "phone"]], effort=5)
    everything.witness.save("out/w.json")
    assert leaking_files("out")


@pytest.mark.parametrize("name", ["by_name", "by_position", "by_function"])
def test_no_command_writes_or_prints_an_unread_cell(cli, request, name):
    if name != "by_name":  # a figure is drawn from the page's data, which are searched anyway
        request.getfixturevalue("no_figures")
    customers().to_csv("june.csv", index=False)
    customers().assign(x=lambda rows: rows["x"].mask(rows.index == 3, 9e5)).to_csv("july.csv", index=False)
    customers().assign(y=lambda rows: rows["y"] * 50).to_csv("august.csv", index=False)
    clusterer, few = ["--clusterer", f"{write('p.py', PIPELINES)}:{name}"], ["--effort", 12]
    commands = []
    for threat in THREATS if name == "by_name" else ["replace"]:  # how columns are chosen is the same under each
        commands.append(["audit", "june.csv", *few, "--threat", threat, "--no-profile", "--out", f"out/a-{threat}"])
        commands.append(["harden", "june.csv", *few, "--threat", threat, "--out", f"out/h-{threat}", "--json"])
    commands.append(["explain", "june.csv", "july.csv", "--key", "customer", "--out", "out/explain"])
    commands += [["track", f"{month}.csv", "--renew", "--out", "out/track"] for month in ("june", "july", "august")]
    for command in commands:
        ran = cli(*command, *clusterer)
        assert ran.status == 0 and not leaks((ran.out + ran.err).encode()), ran
        assert re.search("Rows of your table are in|labels/ holds", ran.err)
    replayed = cli("replay", "out/*/witnesses/*.json", "--plugin", "p.py")
    assert replayed.status == 0 and not leaks(replayed.out.encode())
    assert leaking_files("out") == []


@pytest.mark.parametrize("name", ["by_name", "by_position", "by_function"])
def test_a_bad_number_matters_only_in_a_column_that_is_read(cli, name):
    command = ["audit", "t.csv", "--clusterer", f"{write('p.py', PIPELINES)}:{name}", "--effort", 5, "--no-profile"]
    for column, status in (("phone", 0), ("x", 2)):
        table = customers().astype(object)
        table.loc[5, column] = "SECRET" if column == "phone" else "unknown?"
        table.to_csv("t.csv", index=False)
        ran = cli(*command)
        assert ran.status == status and not leaks((ran.out + ran.err).encode())
    assert "'x'" in ran.err


def test_a_key_names_rows_and_shown_columns_reach_the_page_alone(cli):
    customers().to_csv("t.csv", index=False)
    flags = ["--key", "customer", "--show", "name", "--values", "copies", "--effort", 20]
    assert (
        cli("audit", "t.csv", "--clusterer", f"{write('p.py', PIPELINES)}:by_name", *flags, "--out", "out").status == 0
    )
    assert sorted(leaking_files("out")) == ["out/audit.json", "out/report.html"]
    changes, table = pd.read_csv("out/changes.csv", index_col="customer"), customers().set_index("customer")
    assert list(changes) == ["old x", "x", "old y", "y"] and np.allclose(
        changes["old x"], table.loc[changes.index, "x"]
    )
    assert list(pd.read_csv("out/moved.csv")) == ["customer", "from", "to"]
    assert json.loads(Path("out/audit.json").read_text())["breaks"][0]["rows"] == list(changes.index)
    assert "hold the columns x and y, and name rows by customer" in Path("out/report.html").read_text()


TABLES = {
    "text index": lambda table: table.set_index("name", drop=False),
    "categories": lambda table: table.astype({"region": "category", "phone": "Int64"}),
    "polars": lambda table: pl.from_pandas(table).with_columns(pl.col("region").cast(pl.Categorical)),
    "arrow": pa.Table.from_pandas,
    "array": lambda table: table.to_numpy(),
}


@pytest.mark.parametrize("kind", TABLES)
def test_python_shows_no_unread_cell_and_returns_them_all(kind):
    table, pipeline = TABLES[kind](customers()), runpy.run_path(write("p.py", PIPELINES))["by_position"]
    if kind == "arrow":
        pipeline = make_pipeline(FunctionTransformer(lambda rows: np.c_[rows["x"], rows["y"]]), pipeline[-1])
    found = advgame.audit(pipeline, table, effort=12)
    found.witness.save("out/w.json")
    assert not leaks(f"{found} {found!r} {found._repr_html_()}".encode()) and leaking_files("out") == []
    assert advgame.replay("out/w.json", defender=pipeline) and "SECRET person 7" in str(np.array(found.corrupted)[7])


def test_a_witness_keeps_an_unread_columns_type():
    pipeline = runpy.run_path(write("p.py", PIPELINES))["by_name"]
    advgame.audit(pipeline, customers(), effort=12).witness.save("w.json")
    stored = advgame.Witness.load("w.json").board.codec.original
    assert stored.drop(columns=["x", "y"]).isna().all().all()
    assert advgame.toolkit.column_types(stored[["phone", "balance"]]) == {
        "phone": "whole numbers",
        "balance": "numbers",
    }


def test_a_model_reads_only_the_columns_that_it_was_trusted_on():
    model = advgame.strategies.Anchored.from_table(KMeans(3, n_init=2), customers()[["x", "y"]])
    found = advgame.audit(model, customers(1), effort=20)
    found.witness.save("out/w.json")
    assert not leaks(found._repr_html_().encode()) and leaking_files("out") == [] and advgame.replay("out/w.json")


class OwnChoice(ClusterMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.labels_ = KMeans(3, n_init=2, random_state=0).fit_predict(X[["x", "y"]])
        return self


def test_a_clusterer_that_chooses_its_columns_as_it_fits():
    advgame.audit(OwnChoice(), customers(), effort=12).witness.save("out/w.json")
    assert leaking_files("out") == [] and advgame.replay("out/w.json", defender=OwnChoice())


def far_rows_need_a_region(rows):
    return rows[["x", "y"]].mul(rows["region"].notna() | (rows[["x", "y"]].abs().max(axis=1) < 1e3), axis=0)


def test_a_column_that_only_the_move_reads_stays_and_no_other():
    pipeline = make_pipeline(FunctionTransformer(far_rows_need_a_region), KMeans(3, n_init=2, random_state=0))
    witness = advgame.audit(pipeline, customers(), effort=30).witness
    held = witness.board.codec.original.notna().any()
    assert advgame.replay(witness, defender=pipeline) and list(held[held].index) == ["x", "y", "region"]


def test_a_key_is_not_clustered_in_python():
    found = advgame.audit(KMeans(3, n_init=2), customers()[["customer", "x", "y"]], key="customer", effort=12)
    assert found.moved.index.name == "customer" and all(row.startswith("c") for row in found.rows)
