import os
import subprocess
import sys

import pandas as pd
import pytest

import advgame
from helpers import COMMAND, blobs, write

pytestmark = pytest.mark.usefixtures("no_figures")

PLUGIN = """
import numpy as np
import advgame

class Heaviest:
    def __init__(self, skip=0):
        self.skip = skip

    def defend(self, view):
        print("chatter")
        return view.points[np.argsort(-view.counts)[self.skip :][: view.list_size]]

class Eraser:
    def attack(self, game, budget):
        return advgame.Move([2], [[99.0]], [min(budget, 20)])
"""


@pytest.fixture
def table():
    X, labels = blobs()
    pd.DataFrame(X, columns=["x", "y"]).assign(kind=labels).to_csv("t.csv", index=False)
    return "t.csv"


def test_the_answer_is_said_in_words(cli):
    ran = cli("run", "slides")
    assert "10 replaced points, 10% of the data, cost top-k one of its 3 clusters; no smaller budget can." in ran.out


def test_an_upper_bound_is_called_one(cli, table):
    out = cli("break", table, "--label", "kind", "--defender", "rrem", "--adversary", "mimic", "--keep", 3).out
    assert "≤" in out and "upper bound" in out and "exact" not in out


def test_fixed_budgets(cli):
    rounds = cli("run", "slides", "--budget", 26, "--budget", 9, "--budget", 10**6, "--json").json["rounds"]
    assert [(row["budget"], row["survivors"], row["error"]) for row in rounds] == [
        (9, 3, None),
        (26, 1, None),
        (10**6, 0, None),
    ]


@pytest.mark.parametrize(("required", "status"), [(10, 0), (11, 1)])
def test_require_is_a_gate(cli, required, status):
    assert cli("run", "slides", "--require", required).status == status


def test_an_audit_from_the_command_line(cli, table):
    pipeline = "sklearn.preprocessing:StandardScaler | sklearn.cluster:KMeans n_init=3"
    ran = cli("break", table, "--columns", "x,y", "--clusters", 3, "--keep", 3, "--defender", pipeline, "--json")
    assert ran.budgets == [1] and "stability" in ran.err


def test_plugins_play_and_their_witnesses_ask_for_them(cli):
    write("mine.py", PLUGIN)
    write(
        "s.toml", 'defenders = ["Heaviest"]\nadversaries = ["Eraser"]\n[data]\ncounts = [50, 30, 20]\n[rules]\nkeep = 3'
    )
    assert cli("run", "s.toml").refused("--plugin")
    ran = cli("run", "s.toml", "--plugin", "mine.py", "--out", "out", "--json")
    witness = ran.json["breaks"][0]["witness"]
    assert ran.budgets == [10] and not ran.json["breaks"][0]["exact"]
    assert cli("replay", witness).refused("Heaviest", "--plugin")
    assert cli("replay", witness, "--plugin", "mine.py").status == 0
    assert "Heaviest" in cli("list", "--plugin", "mine.py").out


def test_a_strategy_is_found_through_an_entry_point():
    write("theirs.py", PLUGIN)
    write("theirs-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: theirs\nVersion: 1\n")
    write("theirs-1.dist-info/entry_points.txt", "[advgame.defenders]\nheaviest = theirs:Heaviest\n")
    done = subprocess.run([*COMMAND, "teach", "--defender", "heaviest"], capture_output=True, text=True)
    assert "run against heaviest" in done.stdout, done.stderr


def test_an_allowed_module_may_supply_a_clusterer(cli, table, monkeypatch):
    write("my_clusterers.py", "from sklearn.cluster import KMeans\nfrom pathlib import Path\nclass Mine(KMeans): pass")
    monkeypatch.syspath_prepend(".")
    common = ("break", table, "--label", "kind", "--keep", 3, "--json", "--defender")
    assert cli(*common, "my_clusterers:Mine").refused("--allow")
    assert cli(*common, "my_clusterers:Mine", "--allow", "my_clusterers").budgets == [1]
    assert cli(*common, "my_clusterers:Path", "--allow", "my_clusterers").refused("not a scikit-learn style")


def test_list(cli):
    listed = cli("list", "--json").json
    parameters = {entry["name"]: entry["parameters"] for entry in listed["adversaries"]}
    assert parameters["auto"] == {"effort": 1000, "seconds": None}
    assert all(entry["about"] for part in ("defenders", "adversaries", "scenarios") for entry in listed[part])
    assert "nearest-world" in cli("list").out


@pytest.mark.parametrize("args", ["run", "rum slides", "run slides --workers 0", "run slides --budget x", "report ."])
def test_bad_usage_gets_one_line(cli, args):
    assert cli(*args.split()).refused()


def test_control_characters_never_reach_the_terminal(cli):
    ran = cli("run", write("s.toml", 'data.counts = [3, 2]\n[[defenders]]\nuse = "top-k"\nname = "[bold]\\u001b[2J"'))
    assert "\x1b" not in ran.out + ran.err and "[bold]" in ran.out


def imported_by(*args):
    done = subprocess.run([sys.executable, "-X", "importtime", "-m", "advgame", *args], capture_output=True, text=True)
    assert done.returncode == 0
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_heavy_libraries_load_only_when_needed(cli):
    assert not imported_by("--help") & {"numba", "sklearn", "numpy"}
    assert not imported_by("run", "slides") & {"sklearn", "pandas", "matplotlib", "networkx"}
    assert cli("--version").out == f"advgame {advgame.__version__}\n"


def test_it_runs_where_no_cache_folder_is_writable():
    # Root may write anywhere, so leave Numba only the cache folder that the user names, and name none.
    environment = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": ""}
    done = subprocess.run([*COMMAND, "run", "florida-2000"], capture_output=True, text=True, env=environment)
    assert "269" in done.stdout, done.stderr


def test_an_upper_bound_keeps_its_mark_in_any_locale():
    command = [*COMMAND, "run", "-"]
    scenario = b'data.counts = [5, 3]\ndefenders = ["em"]\nadversaries = ["outlier"]'
    done = subprocess.run(command, input=scenario, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "≤" in done.stdout.decode()


def test_a_first_run_says_that_it_is_compiling():
    write("s.toml", 'defenders = ["em"]\n[data]\nsizes = [30, 20]\nseparation = 9\n')
    environment = os.environ | {"NUMBA_CACHE_DIR": "empty"}
    with subprocess.Popen([*COMMAND, "run", "s.toml"], env=environment, stderr=subprocess.PIPE, text=True) as process:
        first_line = process.stderr.readline()
        process.kill()
    assert "compiling" in first_line
