"""The pages of audit, harden and explain, in a browser and in a notebook."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from jupyter_client.manager import run_kernel

from helpers import blobs, write

QUESTIONS = ["How bad is it?", "Which segment?", "What would it take?", "What should we do?"]
COLUMNS = ["年齢", "دخل", "<b>price</b>", *(f"a rather long column name {j}" for j in range(22))]
PIPELINE = f"""
from sklearn import cluster, compose, pipeline, preprocessing
scaled = compose.make_column_transformer((preprocessing.StandardScaler(), {[*COLUMNS, "built"]}))
model = pipeline.make_pipeline(scaled, cluster.KMeans(3, n_init=3))
"""


def wide_table():
    X, labels = blobs(d=25)
    table = pd.DataFrame(X + 3 * labels[:, None], columns=COLUMNS)
    table["<b>price</b>"] = (2252230 + 1000 * table["<b>price</b>"]).round(1)
    names = np.array(["שלום", "b\x1b[31m", "c\u202e"])[labels]
    return table.assign(built=2009 - 5 * labels, customer=[f"id {i}" for i in range(100)], kind=names)


@pytest.mark.filterwarnings("ignore:no installed font")
@pytest.mark.parametrize("job", ["audit", "harden", "explain"])
def test_the_first_screen_answers_four_questions(cli, visit, job):
    table = wide_table()
    table.to_csv("t.csv", index=False)
    table.assign(built=table["built"].mask(table.index == 3, 9e6), دخل=table["دخل"].mask(table.index == 3, 9e6)).to_csv(
        "later.csv", index=False
    )
    write("p.py", PIPELINE)
    own = (
        ["later.csv", "--key", "customer"]
        if job == "explain"
        else ["--effort", 40, "--values", "copies", *["--no-profile"] * (job == "audit")]
    )
    ran = cli(job, "t.csv", *own, "--clusterer", "p.py:model", "--label", "kind", "--drop-rows", "9", "--out", "out")
    assert ran.status == 0 and not re.search("[\x1b\u202e]", ran.out + ran.err), ran.err
    page = visit(Path("out/report.html"), viewport={"width": 390, "height": 844})
    text = page.inner_text("body")
    assert page.locator("dt").all_inner_texts() == QUESTIONS
    assert page.locator("dt").last.bounding_box()["y"] < 844
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert not re.search(r"\b(points?|groups?|defender)\b|\de\+0\d|2,00\d|[\x1b\u202e]", text), text
    assert "__" not in " ".join(page.locator("h1, dd, p, li, td").all_inner_texts())  # only code may name a parameter
    assert "chose 99 of 100 rows" in text and "could fit the clustering at most" in text
    assert str(Path.cwd()) not in " ".join(page.locator("p, li").all_inner_texts())
    if job == "audit":
        assert "changes.csv" in text and "moved.csv" in text and "customer:" not in text
        assert "(lost)" in Path("out/figures/before-and-after.svg").read_text()
        assert set(pd.read_csv("out/moved.csv")["from"].str[0]) <= {"ש", "b", "c"}


def test_a_fresh_notebook_shows_the_plot_and_the_card():
    cells = [
        "import advgame; from sklearn.cluster import KMeans\n"
        "X = [[x + i / 10] for x in (0, 10, 20) for i in range(20)]\n"
        "found = advgame.audit(KMeans(3), X, effort=30); found.plot()",
        "found",
        "advgame.explain(KMeans(3, n_init=5), X, [*X, [900.0]])",
    ]
    shown = []
    with run_kernel() as kernel:
        for cell in cells:
            messages = []
            kernel.execute_interactive(cell, output_hook=messages.append, timeout=120)
            shown += [message["content"]["data"] for message in messages if message["msg_type"] == "execute_result"]
    assert "image/png" in shown[0] and all("Which segment?" in data["text/html"] for data in shown[1:]) and shown[2]
