from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import advgame
from advgame import InputError
from helpers import blobs
from oracles import members_survive

KMEANS = KMeans(3, n_init=4, random_state=0)


def month(seed=0, gap=12):
    return pd.DataFrame(blobs(seed=seed, gap=gap)[0], columns=["x", "y"]).assign(id=[f"c{i}" for i in range(100)])


def with_cloud(table, size=6, at=200):
    cloud = pd.DataFrame({"x": at + np.arange(size) / 9, "y": 0.5, "id": [f"new{i}" for i in range(size)]})
    return pd.concat([table, cloud], ignore_index=True)


@settings(max_examples=10)
@given(st.integers(0, 99), st.integers(0, 8), st.integers(0, 30), st.integers(0, 9), st.booleans())
def test_a_plain_refit_on_restored_keeps_the_earlier_clusters(seed, added, removed, edited, has_centres):
    clusterer, before = KMEANS if has_centres else AgglomerativeClustering(3), month(seed, gap=5)
    after = with_cloud(before.iloc[: 100 - removed], added, at=30)
    after.loc[: edited - 1, "y"] -= 40
    why = advgame.explain(clusterer, before, after.sample(frac=1, random_state=seed), key="id")
    assert (why.case == "unchanged") == (why.lost == []) and (why.case in ("unchanged", "seed")) == why.rows.empty
    if not why.rows.empty:
        old, new = (table.assign(k=clusterer.fit_predict(table[["x", "y"]])) for table in (before, why.restored))
        shared = old.merge(new, on=["id", "x", "y"])
        assert members_survive(shared["k_x"].to_numpy(), shared["k_y"].to_numpy()) == [True] * 3
        assert why.restored["id"].tolist()[:50] == before["id"].tolist()[:50]


@pytest.mark.parametrize("form", [lambda t: t, pl.from_pandas, pd.DataFrame.to_numpy, sparse.csr_matrix])
def test_the_rows_that_did_it_are_named(form):
    before, after = (table[["x", "y"]] for table in (month(), with_cloud(month().iloc[3:])))
    why = advgame.explain(KMEANS, form(before), form(after))
    assert (why.case, why.rows["change"].tolist()) == ("rows", ["added"] * 6) and why.rows.iloc[:, 0].min() >= 200
    assert type(why.restored) is type(form(after)) and why.restored.shape == (97, 2)
    assert len(why.moved) >= 20 and "attack" not in str(why) + why._repr_html_()


def test_an_edit_and_a_removal_are_undone():
    before = month()
    edited = advgame.explain(KMEANS, before, before.assign(x=before["x"].mask(before["id"] == "c7", 900)), key="id")
    assert edited.rows[["id", "change"]].to_numpy().tolist() == [["c7", "edited"]] and edited.restored.equals(before)
    assert "high x (median 900" in str(edited)
    removed = advgame.explain(KMEANS, before, before.iloc[:80], key="id")
    assert set(removed.rows["change"]) == {"removed"}


def test_nothing_lost_and_chance_blame_no_row():
    after = month().iloc[4:]
    why = advgame.explain(KMEANS, month(), after, key="id")
    assert (why.case, why.lost, len(why.rows)) == ("unchanged", [], 0) and why.restored is after
    ring = np.c_[np.cos(np.arange(90) / 90 * 2 * np.pi), np.sin(np.arange(90) / 90 * 2 * np.pi)]
    cases = {advgame.explain(KMeans(4, n_init=1, random_state=0), ring, np.roll(ring, s, 0)).case for s in range(12)}
    assert cases == {"unchanged", "seed"}


def test_a_knifes_edge_is_fragile():
    """Three equal clusters in a row, and K = 2. The middle one joins whichever end is lighter."""
    line = np.concatenate([centre + np.linspace(-0.1, 0.1, 21) for centre in (-10, 0, 10)])
    before, after = np.r_[line, 10.001, 10.002][:, None], np.r_[line, -10.001][:, None]
    why = advgame.explain(KMeans(2, n_init=20, random_state=0), before, after)
    assert why.case == "fragile" and "not the cause" in str(why)


def test_a_change_of_every_row_is_drift():
    before = month()
    after = before.assign(x=np.random.default_rng(0).normal(0, 30, 100), y=np.random.default_rng(1).normal(0, 30, 100))
    assert advgame.explain(KMEANS, before, after, key="id").case == "drift"


def test_a_search_that_is_cut_short_blames_no_row():
    why = advgame.explain(KMEANS, month(), with_cloud(month()), key="id", effort=3)
    assert why.cut_short and why.case != "rows" and "cut short" in str(why)


@pytest.mark.parametrize(
    ("after", "key", "words"),
    [
        (month().assign(z=1), "id", "only the later table has z"),
        (month().astype({"x": str}), "id", "column 'x' now holds text"),
        (month(), "name", "'name' is no column"),
        (month().assign(id="c1"), "id", "repeated in the later table"),
        (month().replace({"c1": None}), "id", "missing in a row"),
    ],
)
def test_tables_that_cannot_be_compared(after, key, words):
    with pytest.raises(InputError, match=words):
        advgame.explain(KMEANS, month(), after, key=key)


def test_the_command(cli):
    month().to_csv("a.csv", index=False)
    with_cloud(month().iloc[3:]).to_csv("b.csv", index=False, sep=";")
    flags = "--clusterer", "sklearn.cluster:KMeans n_init=4", "--clusters", 3, "--key", "ID"
    ran = cli("explain", "a.csv", "b.csv", *flags, "--out", "out", "--json")
    assert ran.json["case"] == "rows" and ran.json["undone"] == {"added": 6, "removed": 0, "edited": 0}
    assert pd.read_csv("out/restored.csv")["id"].tolist() == month()["id"].tolist()[3:]
    assert sorted(pd.read_csv("out/rows.csv")["id"]) == [f"new{i}" for i in range(6)]
    drawn = Path("out/report.html").read_text()
    assert cli("report", "out").status == 0 and Path("out/report.html").read_text() == drawn
    assert "because of 6 added rows" in cli("explain", "a.csv", "b.csv", *flags).out


def test_a_description_is_true_of_the_table():
    table = month().assign(owner=np.where(np.arange(100) < 50, "yes", "no"), unused=np.arange(100) % 7)
    table["flag"] = table["owner"] == "yes"
    columns = make_column_transformer((StandardScaler(), ["x", "y", "flag"]))
    found = advgame.audit(make_pipeline(columns, KMEANS), table, effort=20)
    row, own = found.describe().loc[str(found.labels[0])], found.labels == found.labels[0]
    medians = f"high x (median {table['x'][own].median():.4g}, against {table['x'][~own].median():.4g})"
    assert row["size"] == 50 and medians in row["description"] and "flag mostly True (100%" in row["description"]


def test_far_rows_are_blamed_together_though_each_is_needed():
    before = month()
    after = pd.concat([before, pd.DataFrame({"x": [45.0, 45, 45], "y": [40.0, 45, 50], "id": ["p", "q", "r"]})])
    why = advgame.explain(KMeans(3, n_init=30, random_state=0), before, after, key="id")
    assert why.case == "rows" and set(why.rows["id"]) <= set("pqr")
