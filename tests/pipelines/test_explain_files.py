"""The command `explain`: its folder, its restored file, its states, and the commands that `track` gives for it."""

import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from advgame.pipelines.explain import trials
from helpers import ROOT, write

KMEANS = "--clusterer", "sklearn.cluster:KMeans n_init=4", "--clusters", 3
BY_NAME = """
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline

model = make_pipeline(make_column_transformer(("passthrough", ["x", "y"])), KMeans(3, n_init=4, random_state=0))
"""


def customers(seed=0):
    rng = np.random.default_rng(seed)
    points = np.repeat([[10, 30], [20, 30], [30, 31]], 60, axis=0) + rng.standard_normal((180, 2))
    table = pd.DataFrame(points.round(2), columns=["x", "y"])
    return table.assign(id=[f"{1000 * seed + i:05}" for i in range(180)], name=[f"SECRET {i % 2}" for i in range(180)])


def with_slip(table):
    return table.assign(x=table["x"].mask(table.index == 7, 9000.5))


def explain(cli, before, after, *flags):
    before.to_csv("a.csv", index=False)
    after.to_csv("b.csv", index=False)
    return cli("explain", "a.csv", "b.csv", *flags)


def test_the_folder_holds_no_unread_cell(cli):
    write("p.py", BY_NAME)
    after = with_slip(customers())[3:].assign(id=range(3, 180), mail="SECRET@example.org")
    ran = explain(cli, customers(), after, "--clusterer", "p.py:model", "--key", "ID", "--out", "out")
    assert ran.status == 0 and "because of 1 edited row" in ran.out and "SECRET" not in ran.out + ran.err
    assert not [path for path in Path("out").rglob("*") if path.is_file() and b"SECRET" in path.read_bytes()]
    assert pd.read_csv("out/rows.csv").to_dict("records") == [
        {"row": 6, "id": 7, "x": 9000.5, "y": customers()["y"][7], "change": "edited"}
    ]
    assert list(pd.read_csv("out/moved.csv")) == ["id", "from", "to"] and not Path("out/restored.csv").exists()
    drawn = Path("out/report.html").read_text()
    assert all("hold the columns x and y, and name rows by id" in text for text in (drawn, ran.err))
    assert cli("report", "out").status == 0 and Path("out/report.html").read_text() == drawn


def test_show_adds_a_column_to_the_page_alone(cli, no_figures):
    explain(cli, customers(), with_slip(customers()), *KMEANS, "--key", "id", "--show", "name", "--out", "out")
    assert "SECRET 1" in Path("out/report.html").read_text() and "SECRET" not in Path("out/rows.csv").read_text()


def as_exported(table):
    """With a title, an empty column, semicolons, decimal commas, quotes, phone numbers and Windows line ends."""
    lines = ["Kunden", "", "id;;x;y;phone;note"]
    for row in table.itertuples():
        numbers = ";".join("" if np.isnan(value) else f"{value:.2f}".replace(".", ",") for value in (row.x, row.y))
        lines.append(f"{row.id};;{numbers};+49 30 {row.id};" + ('"=é;\nb"' if row.Index == 9 else "é"))
    return "\r\n".join([*lines, ""]).encode("cp1252")


@pytest.mark.parametrize("fault", ["edited", "added", "removed"])
def test_the_restored_file_is_the_later_one_byte_for_byte(cli, fault):
    clean = customers().assign(y=lambda table: table["y"].mask(table.index == 20))
    later = {
        "edited": with_slip(clean),
        "added": pd.concat([clean[:50], with_slip(clean)[7:8].assign(id="99999"), clean[50:]]),
        "removed": clean[:120],
    }[fault]
    Path("a.csv").write_bytes(as_exported(clean.fillna(30)))
    Path("b.csv").write_bytes(as_exported(later))
    ran = cli("explain", "a.csv", "b.csv", *KMEANS, "--key", "id", "--restored", "c.csv", "--json")
    assert ran.json["case"] == "rows" and Path("c.csv").read_bytes() == as_exported(clean)


def test_a_restored_parquet_file_keeps_its_types(cli):
    with_a_gap = pa.array([None, *range(179)])
    tables = [pa.table(own).append_column("n", with_a_gap) for own in (customers(), with_slip(customers()))]
    pq.write_table(tables[0], "a.parquet"), pq.write_table(tables[1], "b.parquet")
    ran = cli(
        "explain", "a.parquet", "b.parquet", *KMEANS, "--columns", "x,y", "--key", "id", "--restored", "c.parquet"
    )
    assert ran.status == 0 and pq.read_table("c.parquet").equals(tables[0])


def test_restored_overwrites_nothing_unasked(cli):
    mine, tables = write("mine.csv", "mine"), (customers(), with_slip(customers()))
    assert explain(cli, *tables, *KMEANS, "--restored", mine).status == 2 and mine.read_text() == "mine"
    assert "never overwritten" in explain(cli, *tables, *KMEANS, "--restored", "b.csv", "--overwrite").err
    assert (
        explain(cli, *tables, *KMEANS, "--restored", mine, "--overwrite").status == 0 and len(pd.read_csv(mine)) == 179
    )


def test_gaps_that_leave_most_rows_out_are_named(cli):
    after = customers().assign(x=lambda table: table["x"].mask(table.index >= 110))
    ran = explain(cli, customers(), after, *KMEANS, "--key", "id", "--json")
    assert (ran.json["case"], ran.json["columns"]) == ("drift", ["x"]) and "is empty in 39%" in ran.json["answer"]


def test_gaps_that_were_there_before_are_no_change(cli):
    table = customers().assign(x=lambda table: table["x"].mask(table.index % 3 == 0))
    found = explain(cli, table, table, *KMEANS, "--json").json
    assert (found["case"], found["columns"], sum(found["differences"].values())) == ("unchanged", [], 0)


def knifes_edge():
    line = np.concatenate([centre + np.linspace(-0.1, 0.1, 21) for centre in (-10, 0, 10)])
    return [pd.DataFrame({"x": np.r_[line, more]}) for more in ([10.001, 10.002], [-10.001])]


def ring(turn):
    angles = np.roll(np.arange(90), turn) / 90 * 2 * np.pi
    return pd.DataFrame({"x": np.cos(angles), "y": np.sin(angles)})


CLAIMS = {
    "unchanged": "No cluster was lost|later clusters continue",
    "seed": "random start",
    "rows": r"because of \d|The rows to undo|where these rows came from",
    "fragile": "fragile|not the cause",
    "drift": "because column|as a whole has changed",
    "unknown": "cut short|is unknown",
}
CASES = {
    "unchanged": (customers(), customers()[3:], *KMEANS),
    "seed": (ring(0), ring(15), "--clusterer", "sklearn.cluster:KMeans n_init=1", "--clusters", 3),
    "rows": (customers(), with_slip(customers()), *KMEANS),
    "fragile": (*knifes_edge(), "--clusterer", "sklearn.cluster:KMeans n_init=20", "--clusters", 2),
    "drift": (customers(), customers().assign(x=customers()["x"] / 1000), *KMEANS),
    "unknown": (customers(), with_slip(customers()), *KMEANS, "--effort", 3),
}


@pytest.mark.parametrize("case", CASES)
def test_each_case_makes_its_own_claims_and_no_other(cli, no_figures, case):
    ran = explain(cli, *CASES[case], "--out", "out")
    stored = Path("out/explain.json").read_text()
    document = json.loads(stored)
    assert (ran.status, document["case"], document["cut_short"]) == (0, case, case == "unknown")
    for text in (ran.out, stored, Path("out/report.html").read_text()):
        assert [own for own, claims in CLAIMS.items() if re.search(claims, text)] == [case]
    assert bool(document["rows"]) == bool(len(pd.read_csv("out/rows.csv"))) == (case in ("rows", "fragile"))


def test_ctrl_c_has_no_verdict(cli, monkeypatch):
    def interrupt(*args):
        raise KeyboardInterrupt

    monkeypatch.setattr(trials, "refit", interrupt)
    ran = explain(cli, *CASES["rows"], "--json", "--restored", "c.csv")
    assert (ran.status, ran.json["case"], ran.json["rows"]) == (130, "unknown", []) and not Path("c.csv").exists()


def test_a_folder_of_format_3_is_drawn_whole(cli):
    shutil.copytree(ROOT / "tests" / "format_3" / "explain", "old")
    assert cli("report", "old").status == 0
    page = Path("old/report.html").read_text()
    assert all(part in page for part in ("because of 2 edited rows", "C022", "8990", "high spend", "<img", "new 1"))


FAULTS = {
    "'x' was multiplied by": lambda table: table.assign(x=table["x"] * 1000),
    "now has 0|left the table": lambda table: table[:120],
    "because of 40 added rows": lambda table: pd.concat([table, customers(5)[:40].assign(y=lambda t: t["y"] + 30)]),
}


@pytest.mark.parametrize(
    ("cause", "seed", "flags"),
    [(cause, *way) for cause in FAULTS for way in [(0, ["--key", "id"]), (1, [])]],
)
def test_the_command_that_track_gives_names_the_cause(cli, no_figures, cause, seed, flags):
    periods = [customers().assign(month=6), FAULTS[cause](customers(seed)).assign(month=7)]
    pd.concat(periods).to_csv("all.csv", index=False)
    tracked = cli("track", "all.csv", "--period", "month", *KMEANS, *flags, "--out", "segments")
    command = re.search("advgame (explain .*)", tracked.out + tracked.err)[1]
    ran = cli(*shlex.split(command), "--json")
    assert "--before-where month=6 --after-where month=7" in command and ran.json["alarms"]
    assert re.search(cause, ran.json["answer"]) and "SECRET" not in ran.out + ran.err
