"""Every kind of page, with long, Japanese and Arabic names: it fits a phone and A4, and its code runs."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from advgame.cli import main
from helpers import blobs, write

ARABIC, JAPANESE, LONG = "الدخل السنوي", "年齢と勤続年数の合計", "a_name_that_goes_on_and_on_without_a_single_space" * 2
COLUMNS = [ARABIC, JAPANESE, LONG]
OWN = ["--clusterer", "my code/p.py:model", "--clusters", 3, "--seed", 5, "--key", "customer"]
PAGES = {
    "audit": [["audit", "june's.csv", *OWN, "--effort", 25, "--show", "note"]],
    "comparison": [["audit", "june's.csv", *OWN, "--clusters", 2, "--effort", 40, "--no-profile", "--threat", "add"]],
    "harden": [["harden", "june's.csv", *OWN, "--effort", 25, "--drop-rows", 9]],
    "explain": [["explain", "june's.csv", "july.csv", *OWN]],
    "track": [["track", "june's.csv", *OWN, "--name", ARABIC], ["track", "august.csv", "--name", LONG]],
    "margins": [["margins", "votes.csv", "--item", "name", "--count", "votes", "--by", "seat"]],
    "break": [["break", "june's.csv", "--label", "note", "--defender", "em", "--adversary", "outlier", "--keep", 3]],
}
OVERFLOWING = """() => [...document.body.querySelectorAll('*')].filter(element =>
    element.checkVisibility() && element.getBoundingClientRect().right > document.documentElement.clientWidth + 1
).map(element => element.outerHTML.slice(0, 80))"""
BROKEN_HEADINGS = """() => [...document.querySelectorAll('th')].filter(cell => {
    const range = document.createRange();
    range.selectNodeContents(cell);
    return range.getClientRects().length > cell.textContent.split(' ').length;
}).map(cell => cell.textContent)"""


def table():
    X, labels = blobs((90, 70, 50), d=3)
    rows = pd.DataFrame(X + [30, 123_400, 0], columns=COLUMNS)
    return rows.assign(customer=[f"{ARABIC} {i}" for i in range(len(X))], note=np.array(COLUMNS)[labels])


@pytest.fixture(scope="module", params=PAGES)
def folder(request, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("page"))
        patch.setattr("advgame.pages.page._KINDS", ("svg",))
        table().to_csv("june's.csv", index=False, sep=";")
        table().assign(**{ARABIC: lambda rows: rows[ARABIC].mask(rows.index == 3, 9e5)}).to_csv("july.csv", index=False)
        table().assign(**{LONG: lambda rows: rows[LONG] * 100}).to_csv("august.csv", index=False)
        seats = [(seat, name, 900 - 70 * i) for seat in COLUMNS for i, name in enumerate(COLUMNS)]
        pd.DataFrame(seats, columns=["seat", "name", "votes"]).to_csv("votes.csv", index=False)
        write("my code/steps.py", f"def chosen(rows):\n    return rows[{COLUMNS!r}]\n")
        write(
            "my code/p.py",
            "from sklearn import cluster, pipeline, preprocessing as p\nfrom steps import chosen\n"
            "model = pipeline.make_pipeline(p.FunctionTransformer(chosen), p.StandardScaler(),\n"
            "    cluster.KMeans(n_init=5))",
        )
        for words in PAGES[request.param]:
            vouched = ["--row-by-row"] * (words[0] in ("harden", "track"))
            patch.setattr("sys.argv", ["advgame", *map(str, words), *vouched, "--out", request.param])
            with pytest.raises(SystemExit) as stop:
                main()
            assert stop.value.code == ("august.csv" in words)
        return Path(request.param).resolve()


@pytest.mark.filterwarnings("ignore:no installed font")
def test_a_page_fits_a_phone_and_a4_and_its_code_runs_in_a_new_process(folder, visit):
    page = visit(folder / "report.html", viewport={"width": 390, "height": 844})
    page.evaluate("document.querySelectorAll('details').forEach(folded => folded.open = true)")
    assert page.evaluate(OVERFLOWING) == []
    assert not re.search(r"\de\+\d", page.inner_text("body"))
    assert page.locator("th").count() == page.locator(".meanings li").count() > 0
    olds, news = (page.locator(f"td[data-name={name}]").all() for name in ("old", "new"))
    assert all(old.bounding_box()["x"] < new.bounding_box()["x"] for old, new in zip(olds[:9], news))
    assert olds or folder.name not in ("audit", "explain", "break")
    assert page.locator("bdi", has_text=ARABIC).count()
    page.set_viewport_size({"width": 680, "height": 1000})
    page.emulate_media(media="print")
    assert page.evaluate(OVERFLOWING) == [] and page.evaluate(BROKEN_HEADINGS) == []
    assert page.locator("tr").first.evaluate("row => getComputedStyle(row).breakInside") == "avoid"
    commands = page.locator("code.language-sh").all_text_contents()
    assert commands or folder.name == "explain"
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for command in commands:
        done = subprocess.run(command, shell=True, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True)
        assert done.returncode == 0, done.stderr
    for code in page.locator("code.language-python").all_text_contents():
        subprocess.run([sys.executable, "-c", f"{code}\nimport numpy; numpy.save('labels', labels)"], check=True)
        used = table().drop(index=7)[COLUMNS]
        measured = make_pipeline(StandardScaler(), KMeans(3, n_init=5, random_state=5)).fit_predict(used)
        assert np.array_equal(np.load("labels.npy"), measured)
        assert np.array_equal(pd.read_csv(folder / "segments/labels/june_s.csv")["cluster"], measured)
    assert Path("labels.npy").exists() == (folder.name == "harden")
