import csv
import shlex
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import advgame
from advgame.pages.moves import before_and_after
from advgame.pages.sheet import figure_of
from helpers import blob_board

NAMES = ["<script>alert(1)</script>", "$x^$", "=1+1"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("report")
    scenario = {
        "data": {"counts": dict(zip(NAMES, (50, 30, 20)))},
        "defenders": [{"use": use, "name": name} for use, name in zip(("top-k", "em", "rrem"), NAMES)],
        "adversaries": [{"use": "histogram-cut", "name": "_cut"}, {"use": "outlier", "name": "$\\far$"}],
        "rules": {"keep": 3},
        "sweep": {"rules.ties": ["adversary", "defender"]},
    }
    advgame.run(scenario, out=out)
    return out


def test_names_stay_text_in_the_plots(folder):
    for name in ("leaderboard", "survivors", "heat-map", "sweep", "dominance"):
        texts = set(ElementTree.parse(folder / "figures" / f"{name}.svg").getroot().itertext())
        assert {"$x^$", "=1+1"} <= texts
        assert (folder / "figures" / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    assert "_cut" in (folder / "figures" / "survivors.svg").read_text()


def test_names_stay_text_in_a_spreadsheet(folder):
    for path in folder.glob("*.csv"):
        cells = {cell for row in csv.reader(path.read_text().splitlines()) for cell in row}
        assert "'=1+1" in cells and not any(cell.startswith("=") for cell in cells)


@pytest.mark.parametrize("width", [375, 1400])
def test_the_page_in_a_browser(folder, visit, width):
    page = visit(Path(shutil.copy(folder / "report.html", "alone.html")), viewport={"width": width, "height": 800})
    assert page.inner_text("h1") == advgame.Result.load(folder).answer
    assert all(name in page.inner_text("table") for name in NAMES) and not page.locator("script").count()
    assert (
        page.evaluate("[...document.images].map(image => image.naturalWidth > 0)")
        == [True] * page.locator("figure").count()
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    look = "cell => getComputedStyle(cell).fontStyle"
    assert page.locator("td.exact").first.evaluate(look) != page.locator("td.bound").first.evaluate(look)


def test_the_pages_commands_replay(folder, visit, cli, monkeypatch):
    commands = visit(folder / "report.html").locator("pre > code").all_text_contents()
    monkeypatch.chdir(folder)
    assert len(commands) >= 6 and all(cli(*shlex.split(command)[1:]).status == 0 for command in commands)


def test_the_report_is_drawn_again_from_a_moved_folder(cli):
    cli("run", "slides", "--out", "first")
    shutil.copytree("first", "moved", ignore=shutil.ignore_patterns("report.html", "figures"))
    page = Path("first/report.html").read_text()
    shutil.rmtree("first")
    assert cli("report", "moved").status == 0 and Path("moved/report.html").read_text() == page


def test_the_survivors_axis_reaches_a_break_that_does_more_damage_than_was_asked():
    scenario = {"data": {"sizes": [20, 20, 20], "separation": 9}, "defenders": ["top-k"], "adversaries": ["noise"]}
    result = advgame.run(scenario | {"rules": {"keep": 3}})
    assert result.plot("survivors").axes[0].get_ylim()[0] < result.rounds[0].survivors < 2


def test_a_large_move_is_drawn_in_proportion_and_a_far_point_beyond_the_rest():
    board = blob_board((20_000, 10_000))
    high, span = board.points.max(axis=0), np.ptp(board.points, axis=0)
    places = high + span * np.linspace(1, 4, 5000)[:, None]
    witness = advgame.breaking_budget(board, "em", "outlier").witness
    figure = figure_of(partial(before_and_after, replace(witness, move=advgame.Move(range(5000), places)), None))
    placed = next(dots for dots in figure.axes[1].collections if dots.get_label() == "placed").get_offsets()
    assert len(placed) == 500 and placed[:, 0].min() > high[0]
