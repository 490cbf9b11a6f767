"""No figure misleads, and what goes into a paper or onto a page is fit for it."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

import advgame
from advgame.tournament.page import charts
from advgame.tournament.page.sweeps import sweep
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
    axes = charts.survivors(result, 0, result.rounds).axes[0]
    limit, cut, noise = axes.lines
    drawn = dict(zip(cut.get_xdata(), cut.get_ydata()))
    assert max(drawn) < 26 < axes.get_xlim()[1] and all(drawn[s.budget] <= s.survivors[0][0] for s in result.solutions)
    assert max(limit.get_xdata()) == 10
    assert cut.get_transform().transform((0, 3))[1] != noise.get_transform().transform((0, 3))[1]


def test_a_setting_with_a_failed_adversary_has_no_solution():
    scenario = {
        "data": {"counts": [5]},
        "adversaries": ["histogram-cut", "Fussy"],
        "sweep": {"rules.threat": ["replace", "add"]},
    }
    result = advgame.run(scenario, plugins=[write("p.py", FAILS_ON_ADD)], out="out")
    assert {solution.setting for solution in result.solutions} == {0}
    marked = [line for line in Path("out/summary.tex").read_text().splitlines() if "not ranked" in line]
    assert marked and all("threat = add" in line for line in marked)


def test_a_sweep_over_budgets_has_true_axes_and_a_headline_for_all():
    result = advgame.run({"data": COUNTS, "sweep": {"rules.budgets": [5, 30, 60]}})
    axes = sweep(result, charts.headline(result), ["rules.budgets"]).axes[0]
    assert axes.get_xlabel() == "budget (points)" and "of 5" not in axes.get_ylabel()
    assert (list(axes.lines[0].get_xdata()), list(axes.lines[0].get_ydata())) == ([5, 30, 60], [3, 1, 0])
    assert result.answer.startswith("Over the 3 settings, the best number of survivors runs from 0 to 3.")


def test_each_l_and_each_list_size_gets_its_figures(visit):
    players = {"defenders": [{"use": "top-k", "name": name} for name in "ab"]}
    advgame.run({"data": {"counts": [50, 30]}, "sweep": {"rules.list_size": [2, 3]}, **players}, out="out")
    captions = visit(Path("out/report.html")).locator("figcaption").all_inner_texts()
    assert all(
        f"list_size = {r}, to leave fewer than L = {keep} clusters" in captions for r in (2, 3) for keep in (1, 2)
    )
    assert "places on the list, R" in Path("out/figures/sweep.svg").read_text()
    assert b"/Type3" not in Path("out/figures/sweep.pdf").read_bytes()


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
