import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import advgame
from helpers import MEASUREMENTS, blobs, real, write
from oracles import members_survive

OWN_CODE = """
from sklearn import cluster, pipeline, preprocessing
model = pipeline.make_pipeline(preprocessing.FunctionTransformer(lambda t: t * 2), cluster.KMeans(3, n_init=3))
"""


def test_each_remedy_is_measured_against_the_present_clusters():
    table = pd.DataFrame(real("penguins")[0], columns=MEASUREMENTS)
    pipeline = make_pipeline(StandardScaler(), KMeans(3, n_init=3, random_state=0))
    remedies, present = advgame.harden(pipeline, table, effort=50), pipeline.fit_predict(table)
    assert list(remedies.index) == ["none", "clipped", "vote", "anchored"]
    for name, row in remedies.iterrows():
        assert row["agreement"] == adjusted_rand_score(present, row["model"].fit_predict(table))
        if row["state"] == "skipped":
            assert row["agreement"] < 0.9 and pd.isna(row["budget"]) and "0.9 is needed" in row["reason"]
            continue
        untouched = ~table.index.isin(row["audit"].rows)
        after = row["model"].fit_predict(row["audit"].corrupted)[untouched]
        assert len(set(present[untouched])) < 3 or not all(members_survive(present[untouched], after)), name
        assert (name == "vote" or 0.6 < row["drift_followed"] < 1.3) and advgame.replay(row["audit"].witness).holds
    assert remedies["recommended"].tolist() == [False, False, False, True]
    advice, _, code = remedies.attrs["recommendation"].partition("\n\n")
    names = {"pipeline": pipeline, "table": table}
    exec(code, names)
    assert advice.startswith("Use Anchored.") and np.array_equal(names["labels"], present)


def test_a_remedy_that_cannot_run_gets_its_reason():
    remedies = advgame.harden(KMeans(3, random_state=0), sparse.csr_matrix(blobs()[0]), effort=30)
    assert "sparse" in remedies.loc["clipped", "reason"] and pd.isna(remedies.loc["clipped", "budget"])
    assert remedies.loc["anchored", "agreement"] == 1


def test_it_says_so_if_nothing_helps():
    X = [[0], [0.1], [5], [9], [9.1]]
    remedies = advgame.harden(KMeans(3, n_init=9, random_state=0), X, effort=100)
    assert remedies.attrs["recommendation"].startswith("No remedy helps") and not remedies["recommended"].any()


def test_the_command_resumes_and_its_witnesses_replay_in_a_moved_folder(cli, visit, monkeypatch):
    pd.DataFrame(blobs()[0], columns=["x", "y"]).to_csv("t.csv", index=False)
    command = [
        "harden",
        "t.csv",
        "--clusterer",
        f"{write('code/p.py', OWN_CODE)}:model",
        "--row-by-row",
        "--effort",
        40,
        "--out",
        "out",
    ]
    first, again = cli(*command, "--require", 5, "--proof"), cli(*command, "--require", 50, "--proof")
    assert (first.status, again.status) == (0, 1) and "Use Anchored." in first.out and "reused" in again.err
    shutil.rmtree("code")
    monkeypatch.chdir(shutil.move("out", "moved"))
    for remedy in json.loads(Path("harden.json").read_text())["remedies"]:
        assert not remedy["audit"] or cli(*shlex.split(remedy["audit"]["replay"])[1:]).status == 0
    drawn = Path("report.html").read_text()
    assert cli("report", ".").status == 0 and Path("report.html").read_text() == drawn
    assert "raises an alarm for a new cluster" in visit(Path("report.html")).inner_text("body")
    with pytest.raises(advgame.InputError, match="--plugin"):
        advgame.replay("witnesses/anchored.json")
