"""No figure misleads, and what goes into a paper or onto a page is fit for it."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread

import advgame
from advgame.support.words import as_number
from helpers import write

COUNTS = {"counts": [50, 30, 20]}
FAILS_ON_ADD = """
import advgame
class Fussy:
    def attack(self, game, budget):
        assert game.rules.threat == "replace"
        return advgame.Move()
class Mine:
    def defend(self, view):
        return view.points[: view.list_size]
"""


def test_survivors_use_the_rounds_played_for_the_solution():
    players = {"defenders": ["top-k"], "adversaries": ["histogram-cut", "noise"]}
    result = advgame.run({"data": COUNTS, "rules": {"keep": 3}, **players})
    axes = result.plot("survivors").axes[0]
    limit, cut, noise = axes.lines
    drawn = dict(zip(cut.get_xdata(), cut.get_ydata()))
    assert max(drawn) < 26 < axes.get_xlim()[1] and all(drawn[s.budget] <= s.survivors[0][0] for s in result.solutions)
    assert list(limit.get_xdata()[:4]) == [0, 10, 26, 51] and cut.get_linewidth() > noise.get_linewidth()


def test_a_setting_with_a_failed_adversary_has_no_solution():
    scenario = {
        "data": {"counts": [5]},
        "adversaries": ["histogram-cut", "Fussy"],
        "sweep": {"rules.threat": ["replace", "add"]},
    }
    result = advgame.run(scenario, plugins=[write("p.py", FAILS_ON_ADD)], out="out")
    assert {solution.setting for solution in result.solutions} == {0}
    marked = [line for line in Path("out/summary.tex").read_text().splitlines() if "not ranked" in line]
    assert "failed match, threat = add, " in Path("out/report.html").read_text()
    assert "top-k (on threat = add)" in Path("out/report.html").read_text()
    assert marked and all("threat = add" in line for line in marked)


def test_a_sweep_over_budgets_has_true_axes_and_a_headline_for_all():
    result = advgame.run({"data": COUNTS, "sweep": {"rules.budgets": [5, 30, 60]}})
    axes = result.plot("sweep").axes[0]
    assert axes.get_xlabel() == "budget (points)" and "of 5" not in axes.get_ylabel()
    assert (list(axes.lines[0].get_xdata()), list(axes.lines[0].get_ydata())) == ([5, 30, 60], [3, 1, 0])
    assert result.answer.startswith("Over the 3 settings, the best number of survivors runs from 0 to 3.")


def test_each_l_and_each_list_size_gets_its_figures(visit):
    players = {"defenders": [{"use": "top-k", "name": name} for name in "ab"]}
    advgame.run({"data": {"counts": [50, 30]}, "sweep": {"rules.list_size": [2, 3]}, **players}, out="out")
    titles = " ".join(image.get_attribute("alt") for image in visit(Path("out/report.html")).locator("img").all())
    assert all(f"list_size = {r}, to leave fewer than L = {keep} clusters" in titles for r in (2, 3) for keep in (1, 2))
    assert "places on the list, R" in Path("out/figures/sweep.svg").read_text()


def test_long_names_stay_different(cli):
    names = [
        f"The Very Long Name of the United Party of the {side} for Work, Bread and Freedom in All Lands"
        for side in "AB"
    ]
    write("t.csv", f'party,votes\n"{names[0]}",60\n"{names[1]}",40\n')
    ran = cli("break", "t.csv", "--count", "votes", "--clusters", 1, "--out", "out")
    source, destination = re.search(r"The move: 10 from (.*) to (.*)\. It", ran.out).groups()
    assert " A " in source and " B " in destination
    drawn = "".join(path.read_text() for path in Path("out/figures").glob("*.svg"))
    assert " A for" in drawn and " B for" in drawn


def test_a_plugins_replay_command_survives_a_move(cli, visit, monkeypatch):
    scenario = {"data": COUNTS, "defenders": ["Mine"], "rules": {"keep": 3}}
    advgame.run(scenario, plugins=[write("code/p.py", FAILS_ON_ADD)], out="out")
    shutil.rmtree("code")
    monkeypatch.chdir(shutil.move("out", "elsewhere"))
    assert cli("report", ".").status == 0
    command = visit(Path("report.html")).locator("code", has_text="advgame replay").first.inner_text()
    assert cli(*shlex.split(command)[1:]).status == 0


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no LaTeX on PATH")
def test_the_summary_compiles():
    name = 'a_b & 5% #1 {x} $y$ ~^\\ <[*]> | `q\' "z" -- \\input{/none} Zoë \x1b'
    advgame.run({"data": COUNTS, "defenders": [{"use": "top-k", "name": name}], "rules": {"keep": 3}}, out="out")
    write("paper.tex", r"\documentclass{article}\begin{document}\input{out/summary.tex}\end{document}")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "-draftmode", "paper.tex"], capture_output=True, stdin=subprocess.DEVNULL
    )
    assert done.returncode == 0, done.stdout[-900:]


def test_the_margins_page_speaks_of_votes(cli, visit):
    write("poll.csv", "seat,name,votes\nA,Oak,29250\nA,Elm,29250\nB,שלום,900\nb,Fi\u202e\x1br,70\nC,Yew,8\n")
    ran = cli("margins", "poll.csv", "--item", "name", "--count", "votes", "--by", "seat", "--out", "out")
    text = visit(Path("out/report.html")).inner_text("body")
    for shown in (text, ran.out):
        assert "dead heat between Oak and Elm" in shown and "a new candidate" in shown and "A tie counts" in shown
        assert not re.search(r"top-k|decoy|cluster|\bpoints?\b|e\+0|[\x1b\u202e]", shown)
    assert "poll.csv" in text and "differ only in case" in text and "58,500" in text
    alone = cli("margins", "poll.csv", "--item", "name", "--count", "votes", "--where", "seat=B")
    assert "\u2068שלום\u2069" in alone.out.splitlines()[-1]


@pytest.mark.parametrize("command", ["audit", "break"])
def test_a_huge_value_is_refused_by_every_command(cli, command):
    write("t.csv", "x,y\n" + "1,2\n3,4.5\n" * 5 + "1e200,3\n")
    flag = "--clusterer" if command == "audit" else "--defender"
    ran = cli(command, "t.csv", flag, "sklearn.cluster:KMeans", "--clusters", 2)
    assert ran.status == 2 and "past the limit" in ran.err


def test_the_limit_line_steps_down_at_every_l_whichever_was_searched():
    scenario = {"data": {"counts": [50, 30, 20, 12, 5], "clusters": 3}, "rules": {"keep": 1}}
    limit = advgame.run(scenario).plot("survivors").axes[0].lines[0]
    assert list(zip(limit.get_xdata(), limit.get_ydata()))[:4] == [(0, 3), (4, 2), (17, 1), (43, 0)]


def test_one_figure_compares_the_boards_and_each_other_names_its_own():
    boards = [{"name": "even", "counts": [5e7, 5e7]}, {"name": "skewed", "counts": [9e7, 2e6]}]
    result = advgame.run({"data": boards})
    compared = result.plot("leaderboard").axes[0]
    assert [label.get_text() for label in compared.get_yticklabels()] == ["even", "skewed"]
    second = result.plot("leaderboard-2")
    assert second.get_suptitle().startswith("skewed")
    second.draw_without_rendering()
    ticks = second.axes[0].get_xticklabels()
    assert not second.axes[0].xaxis.get_offset_text().get_text() and all("e" not in tick.get_text() for tick in ticks)
    assert not any(a.get_window_extent().overlaps(b.get_window_extent()) for a, b in zip(ticks, ticks[1:]))
    with pytest.raises(advgame.InputError, match="survivors"):
        result.plot("survivor")


@pytest.mark.parametrize("name, panels", [("leaderboard", 1), ("survivors", 2)])
def test_a_figure_is_drawn_on_the_users_axes(name, panels):
    result = advgame.run({"data": COUNTS, "defenders": [{"use": "top-k", "name": own} for own in "ab"]})
    figure = Figure()
    theirs, given = figure.subplots(1, 2)
    assert result.plot(name, given) is figure and len(figure.axes) == 1 + panels
    assert not theirs.lines and all(axes.lines for axes in figure.axes[1:])


def test_effort_is_that_of_each_auto(cli):
    scenario = {"data": {"sizes": [20, 20], "separation": 9}, "defenders": ["em"], "adversaries": ["auto", "noise"]}
    played = advgame.run(scenario, effort=7).settings[0].adversaries
    assert played["auto"]["effort"] == 7 and "effort" not in played["noise"]
    ran = cli(
        "run",
        write("s.toml", 'data = { sizes = [20, 20], separation = 9 }\ndefenders = ["em"]'),
        "--effort",
        9,
        "--json",
    )
    assert ran.json["settings"][0]["adversaries"]["auto"]["effort"] == 9


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="no Poppler on PATH")
@pytest.mark.parametrize("name", ["日本語の名前", "한국어이름"])
@pytest.mark.every_format
def test_a_pdf_shows_names_in_other_scripts_in_a_second_renderer(cli, name):
    write("t.csv", f"item,votes\n{name * 2},60\n.,40\n")
    if "no installed font" in cli("margins", "t.csv", "--count", "votes", "--out", "out").err:
        pytest.skip("no font has these letters")
    drawn = subprocess.run(["pdftoppm", "-png", "-singlefile", "out/figures/margins.pdf", "page"], capture_output=True)
    assert drawn.returncode == 0 and not drawn.stderr
    for path in ("page.png", "out/figures/margins.png"):  # only the name stands at the left edge
        image = imread(path)[:, :, 0]
        assert (image[:, : image.shape[1] // 12] < 0.5).mean() > 0.005


def test_teach_replaces_no_file_of_the_users(cli):
    write("notes.html", "mine")
    assert cli("teach", "--html", "notes.html").refused("--overwrite") and Path("notes.html").read_text() == "mine"
    assert cli("teach", "--html", "notes.html", "--overwrite").status == 0


@pytest.mark.parametrize(
    "value, text",
    [(123400.0, "123,400"), (2009.0, "2009"), (0.00012, "0.00012"), (-0.0, "0"), (1234567.89, "1,234,568")],
)
def test_numbers_are_written_as_people_write_them(value, text):
    assert as_number(value) == text


@pytest.mark.every_format
def test_a_pdf_has_no_type_3_font(cli):
    write("t.csv", "party,votes\nRed,60\nBlue,40\n")
    cli("margins", "t.csv", "--count", "votes", "--out", "out")
    fonts = [b"/Type3" in path.read_bytes() for path in Path("out/figures").glob("*.pdf")]
    assert fonts and not any(fonts)
