"""In each state, the terminal, the JSON and the page make no claim that the state forbids."""

import html
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans

import advgame
from helpers import blobs, write

CLUSTERERS = """
import numpy as np
from sklearn import base, cluster, pipeline, preprocessing
import advgame

class Stub(base.ClusterMixin, base.BaseEstimator):
    random = False

    def __init__(self, fits=10**9, n_clusters=3):
        self.fits, self.n_clusters = fits, n_clusters

    def fit(self, X, y=None):
        calls.append(1)
        if len(calls) > self.fits:
            calls.clear()
            raise KeyboardInterrupt
        self.labels_ = np.searchsorted([40, 70], np.arange(len(X)), "right") % self.n_clusters
        return self

calls = []
kmeans = cluster.KMeans(3, n_init=5)
two = cluster.KMeans(2, n_init=5)
chancy = cluster.KMeans(9, n_init=1)
by_place = Stub()
is_largest = preprocessing.FunctionTransformer(lambda rows: 1.0 * (rows[["x"]].rank() == len(rows)))
far_apart = pipeline.make_pipeline(is_largest, two)
interrupted = Stub(fits=2)

class Chancy(Stub):
    random = True

interrupted_early = Chancy(fits=2)
capped = advgame.strategies.Clipped(kmeans)
table = __import__("pandas").read_csv("t.csv")[["x", "y"]]
anchored = advgame.strategies.Anchored.from_table(kmeans, table)
vouched = pipeline.make_pipeline(preprocessing.FunctionTransformer(lambda rows: rows * 2), kmeans)
"""
PROVED, HARDEN, RANKED = "It is proved|by proof", "advgame harden", "held longest|did best|tied for best"


@pytest.fixture
def said(cli, monkeypatch):
    """Run a command, and give its JSON and all its words: on the terminal, in the JSON and on the page."""
    monkeypatch.setattr("advgame.pages.sheet.render", lambda figure, kind: b"")  # figures take most of the time
    X, labels = blobs((40, 30, 20))
    pd.DataFrame({"x": X[:, 0], "y": X[:, 1], "kind": labels}).to_csv("t.csv", index=False)
    write("p.py", CLUSTERERS)

    def run(job, name, *flags):
        ran = cli(job, "t.csv", "--clusterer", f"p.py:{name}", "--columns", "x,y", "--out", "out", *flags)
        page = html.unescape(
            re.sub(r'(?s)<ul class="small meanings">.*?</ul>', "", Path("out/report.html").read_text())
        )
        document = Path(f"out/{job}.json").read_text()
        return ran.status, json.loads(document), [ran.out + ran.err, document, page]

    return run


def claims(texts, pattern):
    return [bool(re.search(pattern, text)) for text in texts]


@pytest.mark.parametrize(
    "state, name, flags, forbidden, needed",
    [
        ("finished", "kmeans", [], f"{PROVED}|cut short", "breaks up|costs"),
        ("proved", "anchored", [], HARDEN, "proved|proof"),
        ("failed", "two", ["--label", "kind"], f"{PROVED}|{HARDEN}|breaks up", "no attack"),
        ("unstable", "chancy", [], f"{PROVED}|{HARDEN}", "seed alone"),
        ("untested", "capped", ["--effort", 4], f"{PROVED}|{HARDEN}", "far fewer"),
        ("no break found", "by_place", ["--threat", "add", "--effort", 300], f"{PROVED}|{HARDEN}", "no (proof|safety)"),
        ("cut short", "interrupted", [], f"{PROVED}|{HARDEN}|None was broken|found no way", "cut short"),
    ],
)
def test_an_audit(said, state, name, flags, forbidden, needed):
    status, document, texts = said("audit", name, "--no-profile", "--effort", 60, *flags)
    assert document["breaks"][0]["state"] == state and status == (130 if state == "cut short" else 0)
    assert claims(texts, forbidden) == [False] * 3 and claims(texts, needed) == [True] * 3


def test_a_comparison_sets_the_unstable_aside_and_says_whose_each_warning_is(said):
    _, document, texts = said("audit", "chancy", "--clusterer", "p.py:kmeans", "--no-profile", "--effort", 40)
    assert re.match("Set aside as unstable.*: chancy. That leaves kmeans", document["answer"])
    assert "For kmeans, which did best" in texts[2]
    assert all(f"chancy: {line}" in texts[0] for line in document["breaks"][0]["warnings"])


def test_a_comparison_that_is_cut_short_has_no_winner_and_no_zero(said):
    flags = ["--clusterer", "p.py:chancy", "--no-profile", "--effort", 40]
    _, document, texts = said("audit", "interrupted_early", *flags)
    assert document["breaks"][1]["reseeding"] is None and claims(texts, RANKED) == [False] * 3
    assert "not measured" in texts[0] and not re.search(r"\b0%", texts[0] + texts[2].partition("</style>")[2])


@pytest.mark.parametrize(
    "name, flags, verdict, states",
    [
        ("kmeans", ["--keep", 2], "Use Anchored.*breaking 2 of the 3 clusters", {"anchored": "proved"}),
        ("chancy", ["--remedies", "anchored"], "seed alone.*freeze one seed's", {"none": "unstable"}),
        ("far_apart", ["--remedies", "clipped"], r"agreement with them is .*0\.9 is needed", {"clipped": "skipped"}),
        ("anchored", [], "No remedy can run", {"vote": "cannot run"}),
        ("vouched", ["--remedies", "anchored", "--row-by-row"], "on your word", {"anchored": "proved"}),
    ],
)
def test_the_remedies(said, name, flags, verdict, states):
    _, document, texts = said("harden", name, "--effort", 40, *flags)
    remedies = {remedy["remedy"]: remedy for remedy in document["remedies"]}
    assert {remedy: remedies[remedy]["state"] for remedy in states} == states
    assert claims(texts, f"(?s){verdict}") == [True] * 3
    assert claims(texts, "Use [ACV]") == [document["recommended"] is not None] * 3
    assert all(own["budget"] is None and own["reason"] for own in remedies.values() if own["audit"] is None)


def test_a_remedy_that_had_no_time_was_not_tried():
    table = advgame.harden(KMeans(3, n_init=5), blobs()[0], seconds=1e-9)
    assert table["state"].tolist() == ["cut short", *["not tried"] * 3] and table["budget"][1:].isna().all()
    assert "more time" in table.attrs["recommendation"]


def test_an_outranked_remedy_is_stopped_early_and_says_so():
    table = advgame.harden(KMeans(3, n_init=5), blobs((90, 70, 50))[0], effort=100, remedies=["clipped", "anchored"])
    assert list(table.index) == ["none", "clipped", "anchored"] and table.loc["clipped", "state"] == "stopped early"
    assert "Anchored proves" in table.loc["clipped", "reason"]
    assert advgame.replay(table.loc["clipped", "audit"].witness)


def test_an_untested_budget_is_marked_in_each_data_frame():
    X, capped = blobs()[0], advgame.strategies.Clipped(KMeans(3, n_init=5))
    assert advgame.harden(capped.clusterer, X, effort=4, remedies=["clipped"]).loc["clipped", "state"] == "untested"
    assert advgame.compare(capped, X, effort=4)["state"].tolist() == ["untested"]
    assert np.all(advgame.audit(capped, X, effort=4).profile()["untested"].str.contains("any"))
