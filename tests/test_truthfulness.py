"""Pages, replays and messages claim only what was played."""

import json
import os
import subprocess
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest

import advgame
from advgame import Board
from helpers import COMMAND, blob_board, write

BLOBS = {"sizes": [60, 40, 30], "separation": 4}
FAULTY = "class Faulty:\n    def defend(self, view):\n        raise KeyError('my own bug')\n"


@pytest.fixture
def witness():
    return advgame.breaking_budget(blob_board(), "em", "outlier").witness


@pytest.mark.parametrize("claim, objection", [({"keep": 99}, "a keep of 99"), ({"survivors": 0}, "the claim is 0")])
def test_a_false_claim_does_not_hold_when_sealed_again(cli, witness, claim, objection):
    replace(witness, **claim).save("w.json")
    ran = cli("replay", "w.json")
    assert ran.status == 1 and "does not hold" in ran.out and objection in ran.out


def test_a_replay_names_the_defender_that_ran_and_states_odd_rules_and_truths(cli, witness):
    moved = replace(witness.board, centres=witness.board.centres + 0.01)
    replace(witness, defender_name="rrem", board=moved, rules=replace(witness.rules, tolerance=1.9)).save("w.json")
    ran = cli("replay", "w*.json")
    assert ran.status == 0
    assert all(words in ran.out for words in ("leaves em", "calls this defender 'rrem'", "tolerance", "labels"))


def test_a_break_that_loses_two_clusters_names_both():
    found = advgame.breaking_budget(Board.from_counts({"a": 9, "b": 4, "c": 3}), "top-k", keep=2)
    assert "2 of its 3" in found.summary
    assert found.lost == ["b", "c"]


def test_each_cell_of_a_solution_was_played_at_its_budget():
    scenario = {"data": BLOBS, "defenders": ["em", "rrem"], "adversaries": ["outlier", "mimic"], "rules": {"keep": 3}}
    solution = next(found for found in advgame.run(scenario).solutions if found.budget == 15)
    played = advgame.run(scenario | {"rules": {"budgets": np.int64(15)}}).solutions[0]
    assert solution.survivors == played.survivors


def test_a_failure_is_never_a_result(cli):
    write("faulty.py", FAULTY)
    write("s.toml", 'data.counts = [5, 3]\ndefenders = ["Faulty"]')
    ran = cli("run", "s.toml", "--plugin", "faulty.py", "--out", "out")
    assert ran.status == 1
    assert "No move cost" not in ran.out + Path("out/report.html").read_text()
    lesson = cli("teach", "--plugin", "faulty.py", "--defender", "Faulty")
    assert "my own bug" in lesson.out + lesson.err


@pytest.mark.parametrize("name", ["run.json", "witnesses/*"])
def test_a_resumed_run_mends_or_names_an_emptied_file(cli, name):
    command = ["run", write("s.toml", "data.counts = [5, 3]"), "--out", "out"]
    cli(*command)
    emptied = write(min(Path("out").glob(name)), "")
    ran = cli(*command)
    assert json.loads(emptied.read_text()) if ran.status == 0 else emptied.name in ran.err


def test_a_run_leaves_nothing_behind_in_the_caller():
    scenario = {"trials": 4, "data": {"counts": [5, 3]}}
    advgame.run(scenario)
    filters, children = list(warnings.filters), psutil.Process().children(recursive=True)
    advgame.run(scenario, workers=2)
    assert (warnings.filters, psutil.Process().children(recursive=True)) == (filters, children)


def test_it_runs_without_the_compiler():
    write("s.toml", 'data = {sizes = [9, 8], separation = 9}\ndefenders = ["rrem"]\nadversaries = ["outlier"]')
    command = [*COMMAND, "run", "s.toml", "--budget", "1"]
    assert subprocess.run(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, capture_output=True).returncode == 0


@pytest.mark.every_format
def test_the_report_names_what_was_lost_and_stores_pdf_and_latex(cli, visit):
    write("s.toml", 'data = {counts = {"Ash & Co_1" = 50, "100% Birch" = 30, Elm = 20}, clusters = 2}\nrules.keep = 2')
    assert cli("run", "s.toml", "--out", "out").status == 0
    page = visit(Path("out/report.html"))
    assert page.locator("td", has_text="100% Birch").count()
    assert list(Path("out/figures").glob("*.pdf"))
    assert r"\begin{tabular}" in Path("out/summary.tex").read_text()
    assert not list(Path("out/figures").glob("*heat-map*"))


@pytest.mark.parametrize("width", [390, 1024])
def test_every_bar_of_a_long_lesson_is_within_the_page(cli, visit, width):
    cli("teach", "--counts", "120,110,100,90,80,70,60,50,40,30,25,21", "--html", "l.html")
    page = visit(Path("l.html"), viewport={"width": width, "height": 768})
    edges = page.locator("#mine > *").evaluate_all("bars => bars.map(bar => bar.getBoundingClientRect().right)")
    assert len(edges) >= 12
    assert 0 < max(edges) <= width


def test_the_lesson_refuses_what_it_could_misread(cli):
    assert cli("teach", "--html", ".").refused("folder")
    assert cli("teach", "--counts", "12,500 9,300").refused("--counts")
