"""A search keeps to its effort, can be stopped at any time, and samples a large board."""

from pathlib import Path

import numpy as np
import pytest

import advgame
from advgame.strategies import Auto
from helpers import blob_board, write

pytestmark = pytest.mark.usefixtures("no_figures")


class Medians:
    """Counts its fits, and is interrupted at one of them."""

    def __init__(self, stop_at=None):
        self.sizes, self.stop_at = [], stop_at

    def defend(self, view):
        self.sizes.append(int(view.counts.sum()))
        if len(self.sizes) == self.stop_at:
            raise KeyboardInterrupt
        rows = np.repeat(view.points, view.counts, axis=0)
        nearest = np.linalg.norm(rows[:, None] - 12 * np.eye(3, 2), axis=2).argmin(axis=1)
        return [np.median(rows[nearest == k], axis=0) for k in np.unique(nearest)]


@pytest.mark.parametrize("effort", [20, 50, 300])
def test_effort_caps_the_fits(effort):
    defender = Medians()
    advgame.breaking_budget(blob_board(), defender, Auto(effort=effort))
    assert effort / 4 < len(defender.sizes) <= effort


def test_a_search_stops_at_a_budget_of_one():
    class Mean(Medians):
        def defend(self, view):
            return np.array(super().defend(view)) + view.points.mean(axis=0) - [6, 3.6]

    defender = Mean()
    assert advgame.breaking_budget(blob_board(), defender).budget == 1
    assert len(defender.sizes) < 30


def test_ctrl_c_keeps_the_best_break_so_far():
    found = advgame.breaking_budget(blob_board(), Medians(stop_at=40))
    assert found.cut_short
    assert "cut short" in found.summary
    assert advgame.replay(found.witness, defender=Medians()).holds


def test_a_large_board_is_searched_on_a_sample_and_refereed_whole():
    board, defender = blob_board((15_000, 9000, 6000)), Medians()
    found = advgame.breaking_budget(board, defender, Auto(effort=300))
    assert defender.sizes.count(30_000) < len(defender.sizes) / 2
    assert found.budget <= found.limit
    assert advgame.replay(found.witness, defender=Medians()).holds


SLOW = """
import os, time
from advgame.strategies import RREM

class Slow:
    fits = 0

    def defend(self, view):
        Slow.fits += 1
        time.sleep(600 if Slow.fits > 40 and os.path.exists("slow") else 0)
        return RREM(3, eta=view.eta, random_state=0).fit(view.points, sample_weight=view.counts).means_
"""


def test_a_time_limit_stores_the_best_break_and_a_resumed_run_finishes_it(cli):
    advgame.play(blob_board(), "rrem", "noise", 1)  # so that no compiling counts against the limit
    write("slow.py", SLOW), write("slow", "")
    write("s.toml", 'defenders = ["Slow"]\nadversaries = [{use = "auto", effort = 120}]\nrules.keep = 3\n'
          "data = {sizes = [50, 30, 20], separation = 12}")  # fmt: skip
    command = ["run", "s.toml", "--plugin", "slow.py", "--out", "out", "--json"]
    stopped = cli(*command, "--time-limit", 10)
    assert stopped.status == 1
    (short,) = stopped.json["breaks"]
    assert short["cut_short"]
    assert cli("replay", short["witness"], "--plugin", "slow.py").status == 0
    Path("slow").unlink()
    (whole,) = cli(*command).json["breaks"]
    assert not whole["cut_short"]
    assert whole["breaking_budget"] <= short["breaking_budget"]


def test_a_search_cut_short_never_passes_require(cli):
    write("s.toml", 'defenders = ["rrem"]\nadversaries = [{use = "auto", seconds = 1e-6}]\nrules.keep = 3\n'
          "data = {sizes = [50, 30, 20], separation = 12}")  # fmt: skip
    assert cli("run", "s.toml", "--require", 1).status == 1
