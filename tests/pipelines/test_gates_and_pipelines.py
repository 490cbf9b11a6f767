"""A gate passes only on what it knows, and a user's pipeline and table are taken as they are."""

import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sklearn
from sklearn.cluster import KMeans
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import advgame
from helpers import blobs, write

pytestmark = pytest.mark.usefixtures("no_figures")

TABLE = pd.DataFrame(blobs((90, 70, 50))[0] + 100, columns=["x", "y"])
SCALED = make_pipeline(StandardScaler(), KMeans(3, n_init=5, random_state=0))
GATE = ["--no-profile", "--effort", 30, "--require", 5]


@pytest.mark.parametrize(
    "later, status, words",
    [
        (TABLE, 0, "passes by proof"),
        (TABLE * [10_000, 1], 1, "No row of this table is in the model's cluster"),
        (TABLE[:160], 1, "No row of this table is in the model's cluster"),
        (pd.concat([TABLE, TABLE[:40] + 60]), 1, "A new group"),
    ],
    ids=["steady", "unit", "emptied", "new group"],
)
def test_a_gate_judges_a_saved_models_own_clusters(cli, later, status, words):
    joblib.dump(advgame.strategies.Anchored.from_table(SCALED, TABLE), "model.joblib")
    write("m.py", "import joblib\nmodel = joblib.load('model.joblib')")
    later.to_csv("t.csv", index=False)
    ran = cli("audit", "t.csv", "--clusterer", "m.py:model", *GATE, "--proof")
    assert ran.status == status and words in ran.err


def test_a_model_with_an_empty_cluster_is_proved_nothing():
    found = advgame.audit(advgame.strategies.Anchored.from_table(SCALED, TABLE), TABLE[:160], effort=10)
    assert (found.state, found.budget, found.lower_bound, len(found.lost)) == ("failed", 0, None, 1)


@pytest.mark.parametrize("edited", ["code/limits.py", "code/lazy/late.py", "cap.txt"])
def test_a_search_is_reused_only_while_nothing_that_it_needs_has_changed(cli, edited):
    TABLE.to_csv("t.csv", index=False)
    for name, text in (("code/limits.py", "CAP = 130"), ("code/lazy/late.py", "CAP = 130"), ("cap.txt", "130")):
        write(name, text)
    write(
        "code/p.py",
        "from sklearn import cluster, pipeline, preprocessing\nimport limits\n"
        "read = float(open('cap.txt').read())\n"
        "def capped(rows):\n    from lazy.late import CAP\n    cap = max(CAP, limits.CAP, read)\n"
        "    return rows.clip(220 - cap, cap) if cap > 130 else rows.clip(95, 115)\n"
        "model = pipeline.make_pipeline(preprocessing.FunctionTransformer(capped), cluster.KMeans(3, n_init=5))",
    )
    command = ["audit", "t.csv", "--clusterer", "code/p.py:model", *GATE, "--effort", 80, "--out", "out"]
    first, again = cli(*command), cli(*command)
    assert first.status == again.status == 0 and "reused" in again.err
    write(edited, "1000000" if edited == "cap.txt" else "CAP = 1000000")
    after = cli(*command)
    assert after.status == 1 and "reused" not in after.err


def test_a_match_is_played_again_once_a_plugins_module_changes():
    write("p.py", "import places\nclass Mine:\n    def defend(self, view):\n        return view.points[: places.N]")
    scenario = {"data": {"counts": [5, 3]}, "defenders": ["Mine"], "adversaries": ["noise"], "rules": {"budgets": 0}}
    survivors = []
    for text in ("N = 2", "N = 1  # fewer"):
        write("places.py", text)
        survivors.append(advgame.run(scenario, plugins=["p.py"], out="out", overwrite=True).rounds[0].survivors)
    assert survivors == [2, 1]


def test_no_cell_of_a_solution_is_above_a_break_that_the_run_found():
    players = {"defenders": ["em", "rrem"], "adversaries": ["outlier", "mimic"], "rules": {"keep": [3, 2]}}
    result = advgame.run({"data": {"sizes": [40, 30, 20], "separation": 6}, "trials": 2, **players})
    rounds = pd.DataFrame(result.to_dict()["rounds"])
    for solution in result.solutions:
        known = (
            rounds[rounds["budget"] <= solution.budget].groupby(["defender", "adversary", "trial"])["survivors"].min()
        )
        means = known.groupby(["defender", "adversary"]).mean().unstack().loc[solution.defenders, solution.adversaries]
        assert (np.array(solution.survivors) <= means.to_numpy()).all()
    assert result.solutions


def test_a_frozen_pipeline_is_never_refitted():
    fitted = make_pipeline(StandardScaler(), FunctionTransformer(np.tanh)).fit(TABLE)
    pipeline, before = make_pipeline(FrozenEstimator(fitted), KMeans(3, n_init=5)), joblib.hash(fitted)
    found = advgame.audit(pipeline, TABLE + 1, effort=150)
    advgame.harden(pipeline, TABLE + 1, effort=10)
    assert joblib.hash(fitted) == before and found.budget > 1 and advgame.replay(found.witness, defender=pipeline)


def test_a_jitclass_can_be_built_after_our_kernels_are_loaded():
    code = (
        "import advgame.toolkit, numba\nfrom numba.experimental import jitclass\n"
        "@jitclass([('x', numba.int64)])\nclass Box:\n    def __init__(self):\n        self.x = 7\nprint(Box().x)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "7\n"


@pytest.mark.parametrize("threat", ["replace", "add"])
def test_an_arrow_table_keeps_its_strict_schema(threat):
    schema = pa.schema(
        [pa.field("x", pa.float64(), False), pa.field("y", pa.float64(), False), ("t", pa.string_view())]
    )
    table = pa.table([TABLE["x"].tolist(), TABLE["y"].tolist(), ["a"] * len(TABLE)], schema)
    pipeline = make_pipeline(FunctionTransformer(lambda rows: np.c_[rows["x"], rows["y"]]), SCALED[-1])
    found = advgame.audit(pipeline, table, threat=threat, effort=40)
    found.witness.save("w.json")
    assert found.corrupted.schema == schema and found.crash is None and advgame.replay("w.json", defender=pipeline)


def test_an_index_of_dates_that_a_step_reads_keeps_its_type():
    table = TABLE.set_axis(pd.date_range("2026-01-01", periods=len(TABLE), tz="UTC"))
    pipeline = make_pipeline(FunctionTransformer(lambda rows: rows.assign(day=rows.index.dayofweek / 9)), SCALED[-1])
    found = advgame.audit(pipeline, table, threat="add", effort=40)
    assert found.crash is None and found.budget == 1 and found.corrupted.index.dtype == table.index.dtype
    assert found.corrupted.index.is_unique and advgame.replay(found.witness, defender=pipeline)


def test_a_witness_keeps_the_requests_for_metadata():
    with sklearn.config_context(enable_metadata_routing=True):
        scaler, kmeans = StandardScaler(), KMeans(3, n_init=5)
        pipeline = make_pipeline(
            scaler.set_fit_request(sample_weight=False), kmeans.set_fit_request(sample_weight=True)
        )
        advgame.audit(pipeline, TABLE, sample_weight=np.arange(len(TABLE)) % 3 + 1, effort=20).witness.save("w.json")
    assert advgame.replay("w.json")


def test_a_wide_table_is_described_by_its_columns():
    X, labels = blobs(d=70)
    table = pd.DataFrame(X[:, ::-1], columns=[f"q{j}" for j in range(70)])
    assert advgame.audit(SCALED[-1], table, labels, effort=5).describe().loc["0", "description"].startswith("high q69")
