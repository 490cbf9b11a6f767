"""`track` keeps segments from period to period, and its folder loses nothing."""

import errno
import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from filelock import FileLock
from sklearn.cluster import KMeans
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import advgame
from advgame.pipelines.track.periods import periods_of
from helpers import COMMAND, blobs, write

START = ["--clusterer", "sklearn.preprocessing:StandardScaler | sklearn.cluster:KMeans n_init=5", "--clusters", 3]
PIPELINE = make_pipeline(StandardScaler(), KMeans(3, n_init=5))


def month(seed, moved=False):
    """With `moved`, the smallest cluster is gone and a far one has appeared."""
    X, labels = blobs((90, 70, 50), seed=seed)
    X[labels == 2] += 30 * moved
    return pd.DataFrame({"customer": [f"c{i}" for i in range(len(X))], "x": X[:, 0], "y": X[:, 1]})


def record(folder="out"):
    """Every file that the periods are kept in."""
    paths = [Path(folder, "track.json"), *Path(folder).glob("model*"), *Path(folder, "labels").iterdir()]
    return {path.relative_to(folder): path.read_bytes() for path in paths}


def states():
    return [(period["name"], period["state"]) for period in json.loads(Path("out/track.json").read_text())["periods"]]


@pytest.fixture
def track(cli, monkeypatch):
    """With June recorded. The page has tests of its own, and takes most of the time."""
    monkeypatch.setattr("advgame.pipelines.track.folder.write_page", lambda page, folder: folder)
    for seed, name in enumerate(["june", "july", "august"]):
        month(seed, moved=name == "august").to_csv(f"{name}.csv", index=False)
    assert cli("track", "june.csv", *START, "--key", "customer", "--out", "out").status == 0
    return lambda *words: cli("track", *words, "--out", "out")


def test_python_follows_the_loop_that_a_user_would_write():
    tables = {2021 + i: month(i, moved=i > 1) for i in range(4)}
    table = pd.concat(own.assign(year=year) for year, own in tables.items()).sample(frac=1, random_state=0)
    found = advgame.track(PIPELINE, table, period="year", key="customer", renew=True)
    model = None
    for year, rows in table.assign(label=found.labels).groupby("year"):
        X = rows[["x", "y"]]
        if model is None:
            model = advgame.strategies.Anchored.from_table(PIPELINE, X)
        elif (model.check(X)["status"] != "steady").any():
            model = model.renew(X)
        else:
            model = model.fit(X).advance()
        assert (model.labels_ == rows["label"]).all()
        history = found.history.query(f"period == {year} and rows > 0")
        assert history["lower_bound"].tolist() == model.lower_bounds().tolist()
        assert dict(zip(history["cluster"], history["rows"])) == rows["label"].value_counts().to_dict()
    assert set(found.alarms["period"]) == {2023} and list(found.model.used_numbers_) == [0, 1, 2, 3]
    assert found.history.query("period == 2023")["status"].tolist()[2:] == ["new", "vanished"]
    assert len(found.plot().axes[0].lines) == 4 + 1 and "steady" in str(found)


def test_a_deployed_model_keeps_its_numbers():
    june = month(0)[["x", "y"]]
    deployed = make_pipeline(StandardScaler(), KMeans(3, n_init=5, random_state=7)).fit(june)
    found = advgame.track(advgame.strategies.Anchored.from_fitted(deployed, june), june, [1] * len(june))
    assert (found.labels == deployed.predict(june)).all()


@pytest.mark.parametrize(
    "names",
    [
        [9, 10, 11],
        ["9", "10", "11"],
        ["2025-12", "2026-01", "2026-02"],
        ["January", "February", "April"],
        ["12/2025", "1/2026", "2/2026"],
        ["week 9", "week 10", "week 11"],
        ["Q4 2025", "Q1 2026", "Q2 2026"],
    ],
)
def test_periods_are_taken_in_the_order_of_time(names):
    assert [name for name, _ in periods_of(pd.Series([names[i] for i in (2, 0, 1, 2, 0)]))] == names


def test_an_order_that_only_the_file_can_tell():
    assert [name for name, _ in periods_of(pd.Series(["spring", "spring", "autumn"]))] == ["spring", "autumn"]
    with pytest.raises(advgame.InputError, match="unclear"):
        periods_of(pd.Series(["spring", "autumn", "spring"]))


def test_an_alarm_writes_the_labels_and_waits_for_a_renewal(track):
    assert track("july.csv").status == 0
    anchors = joblib.load("out/model.joblib").bounded_step().anchors
    alarm = track("august.csv")
    assert alarm.status == 1 and "vanished" in alarm.out and track("august.csv").status == 1
    assert np.array_equal(joblib.load("out/model.joblib").bounded_step().anchors, anchors)
    assert list(pd.read_csv("out/labels/august.csv")) == ["customer", "cluster", "distance"]
    assert track("august.csv", "--renew").status == 0
    assert states() == [("june", "trusted"), ("july", "steady"), ("august", "renewed")]
    june, august = (pd.read_csv(f"out/labels/{name}.csv")["cluster"] for name in ("june", "august"))
    assert (june[:160] == august[:160]).all() and set(august[160:]) == {3}


def test_a_recorded_table_changes_nothing(track):
    track("july.csv")
    before = record()
    pd.read_csv("july.csv", dtype=str)[::-1].to_csv("copy.csv", index=False, sep=";")
    for words in (["july.csv"], ["july.csv", "--renew"], ["copy.csv"], ["june.csv", *START]):
        ran = track(*words)
        assert ran.status == 0 and "recorded already" in ran.err and record() == before


def test_a_name_is_not_taken_twice_unless_the_last_is_replaced(track):
    track("july.csv")
    whole = record()
    shutil.copy("august.csv", "july.csv")
    assert track("july.csv").status == 2 and track("july.csv", "--name", "june", "--overwrite").status == 2
    assert record() == whole and track("july.csv", "--overwrite").status == 1
    month(1).to_csv("july.csv", index=False)
    assert track("july.csv", "--overwrite").status == 0
    assert record()[Path("labels/july.csv")] == whole[Path("labels/july.csv")]
    assert track("august.csv", "--name", "../July").status == 1 and len(os.listdir("out/labels")) == 3
    month(2).to_csv("mended.csv", index=False)
    assert track("mended.csv", "--overwrite").status == 0 and states()[2:] == [("../July", "steady")]
    assert len(os.listdir("out/replaced")) == 3


def test_the_only_period_can_be_replaced(track):
    assert track("august.csv", "--name", "june", "--overwrite").status == 0 and states() == [("june", "trusted")]


@pytest.mark.parametrize("fault", ["column", "text", "empty", "clusters"])
def test_a_bad_table_changes_nothing(track, fault):
    table, before = month(1), record()
    bad = {"column": table.drop(columns="y"), "text": table.assign(y="high"), "empty": table[:0], "clusters": table}
    bad[fault].to_csv("bad.csv", index=False)
    assert track("bad.csv", *["--clusters", 4] * (fault == "clusters")).status == 2 and record() == before


def test_a_few_gaps_are_set_aside_and_many_raise_an_alarm(track):
    month(1).assign(y=lambda rows: rows["y"].mask(rows.index < 3)).to_csv("few.csv", index=False)
    assert track("few.csv").status == 0 and pd.read_csv("out/labels/few.csv")["cluster"][:4].tolist().count(-1) == 3
    month(2).assign(y=lambda rows: rows["y"].mask(rows.index % 2 == 0)).to_csv("many.csv", index=False)
    ran = track("many.csv")
    assert ran.status == 1 and "'y'" in ran.out


def test_a_growing_file_adds_only_its_new_periods(cli):
    everything = pd.concat(month(i).assign(month=name) for i, name in enumerate(["2026-11", "2026-12", "2027-01"]))
    everything[:420].to_csv("all.csv", index=False)
    assert cli("track", "all.csv", "--period", "month", *START, "--out", "out").status == 0
    december = Path("out/labels/2026-12.csv").read_bytes()
    everything.to_csv("all.csv", index=False)
    assert cli("track", "all.csv", "--out", "out", "--require", 5).status == 0
    assert [name for name, _ in states()] == ["2026-11", "2026-12", "2027-01"]
    assert Path("out/labels/2026-12.csv").read_bytes() == december and december.startswith(b"row,cluster,distance")
    assert "fails" in (ran := cli("track", "all.csv", "--out", "out", "--require", 500)).err and ran.status == 1


class Killed(BaseException):
    pass


@pytest.mark.parametrize("blow", [Killed(), OSError(errno.ENOSPC, "No space left on device")], ids=["kill", "disk"])
@pytest.mark.usefixtures("no_figures")
def test_a_failure_at_any_step_loses_no_finished_period(track, monkeypatch, blow):
    track("august.csv")
    shutil.copytree("out", "before")
    track("august.csv", "--renew")
    labels, replace = Path("out/labels/august.csv").read_bytes(), Path.replace
    for fatal in range(99):
        shutil.rmtree("out")
        shutil.copytree("before", "out")
        steps = iter(range(99))

        def failing(self, target, steps=steps, fatal=fatal):
            if next(steps) >= fatal:
                raise blow
            return replace(self, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", failing)
            try:
                status = track("august.csv", "--renew").status
            except Killed:
                status = None
        if status == 0:
            break
        track("june.csv")  # any command settles the folder
        is_renewed = states()[-1] == ("august", "renewed")
        assert Path("out/labels/august.csv").read_bytes() == labels if is_renewed else record() == record("before")
        assert track("august.csv", "--renew").status == 0 and Path("out/labels/august.csv").read_bytes() == labels
    assert 6 < fatal < 98


def test_two_runs_at_once_and_other_commands_are_refused(track, cli):
    before = record()
    with FileLock("out/.lock"):
        assert track("july.csv").refused("another run")
    assert cli("run", "slides", "--out", "out", "--overwrite").status == 2 and record() == before


def test_a_model_that_cannot_be_loaded_is_rebuilt_with_its_numbers(track, cli):
    track("august.csv", "--renew")
    labels = pd.read_csv("out/labels/august.csv")["cluster"]
    write("out/model.joblib", "no longer a pickle")
    assert cli("report", "out").status == 0
    month(5, moved=True).to_csv("september.csv", index=False)
    refusal = track("september.csv")
    assert refusal.status == 2 and cli(*shlex.split(refusal.err.partition("run advgame ")[2])).status == 0
    assert track("september.csv").status == 0
    assert all((pd.read_csv(f"out/labels/{name}.csv")["cluster"] == labels).all() for name in ("august", "september"))


def test_the_printed_explanation_uses_the_model_and_the_files_that_raised_the_alarm(track, cli):
    renewed = track("august.csv", "--renew")
    why = cli(*shlex.split(re.search("advgame (explain .*)", renewed.out)[1]), "--json").json
    assert why["case"] != "unchanged" and why["alarms"]
    shutil.copy("july.csv", "august.csv")
    assert "advgame explain" not in track("august.csv", "--name", "september").out


def test_a_repeated_key_is_pointed_out(track):
    pd.concat([month(1), month(1)[:20]]).to_csv("twice.csv", index=False)
    assert "20 rows repeat the key" in track("twice.csv").err


def test_a_table_that_a_function_refers_to_is_saved_without_its_unread_cells(cli):
    month(0).assign(name="SECRET").to_csv("t.csv", index=False)
    write(
        "p.py",
        "import pandas\nfrom sklearn import cluster, pipeline, preprocessing\nfirst = pandas.read_csv('t.csv')\n"
        "step = preprocessing.FunctionTransformer(lambda rows: rows[['x', 'y']] - first[['x', 'y']].median())\n"
        "model = pipeline.make_pipeline(step, cluster.KMeans(3, n_init=5))\n",
    )
    assert cli("track", "t.csv", "--clusterer", "p.py:model", "--out", "out").status == 0
    assert b"SECRET" not in Path("out/model.joblib").read_bytes()
    assert (joblib.load("out/model.joblib").predict(month(0)) == pd.read_csv("out/labels/t.csv")["cluster"]).all()


def test_another_k_is_a_renewal(track):
    assert track("june.csv", "--renew", "--clusters", 4).status == 0 and track("july.csv").status in (0, 1)
    assert pd.read_csv("out/labels/july.csv")["cluster"].nunique() == 4


@pytest.mark.usefixtures("no_figures")
def test_the_folder_needs_none_of_the_users_files(cli):
    write("code/steps.py", "def halved(rows):\n    return rows[['x', 'y']] / 2\n")
    write(
        "code/p.py",
        "from sklearn import cluster, pipeline, preprocessing\nfrom steps import halved\n"
        "model = pipeline.make_pipeline(preprocessing.FunctionTransformer(halved), cluster.KMeans(3, n_init=5))\n",
    )
    for seed in (0, 1):
        month(seed).to_csv(f"{seed}.csv", index=False)
    first = cli("track", "0.csv", "--clusterer", "code/p.py:model", "--row-by-row", "--out", "out")
    assert "on your word" in first.out
    shutil.rmtree("code")
    assert subprocess.run([*COMMAND, "track", "1.csv", "--out", "out"], capture_output=True).returncode == 0
