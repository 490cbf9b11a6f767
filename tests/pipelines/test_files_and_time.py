"""No command loses a user's file or its own finished work, and --seconds bounds it."""

import json
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

import advgame
from advgame.jobs.workers import Workers
from helpers import COMMAND, ROOT, blobs, write

pytestmark = pytest.mark.usefixtures("no_figures")

QUICK = ["--clusterer", "sklearn.cluster:KMeans n_init=2", "--clusters", 3, "--effort", 30, "--no-profile"]
# It stops after as many fits as the file `allowed` says, and counts its fits in the file `fits`.
STALLING = """
import pathlib, time
from sklearn.cluster import KMeans

class Stalling(KMeans):
    def fit_predict(self, X, y=None):
        with open("fits", "a") as tally:
            tally.write(".")
        while pathlib.Path("fits").stat().st_size > int(pathlib.Path("allowed").read_text()):
            pathlib.Path("stalled").touch()
            time.sleep(0.05)
        return super().fit_predict(X)

model = Stalling(3, n_init=2, random_state=0)
"""


def table(name="t.csv", seed=0, gap=12):
    pd.DataFrame(blobs(seed=seed, gap=gap)[0], columns=["x", "y"]).to_csv(name, index=False)
    return Path(name).read_bytes()


@pytest.mark.parametrize("name", ["profile.csv", "changes.csv", "moved.csv"])
def test_an_input_is_never_overwritten(cli, name):
    content = table(name)
    ran = cli("audit", name, *QUICK, "--out", ".", "--overwrite")
    assert ran.status == 2 and "never overwritten" in ran.err and Path(name).read_bytes() == content


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("changes.csv", ["audit", "t.csv", *QUICK]),
        ("remedies.csv", ["harden", "t.csv", *QUICK[:4], "--effort", 10]),
        ("rows.csv", ["explain", "t.csv", "t.csv", *QUICK[:4]]),
        ("figures/leaderboard.png", ["run", "florida-2000"]),
        ("witnesses/closest.json", ["margins", "v.csv", "--count", "votes"]),
    ],
)
@pytest.mark.every_format
def test_a_users_file_needs_overwrite(cli, name, command):
    table(), write("v.csv", "party,votes\na,5\nb,3\n")
    mine = write(f"out/{name}", "mine")
    ran = cli(*command, "--out", "out")
    assert ran.status == 2 and name in ran.err and mine.read_text() == "mine"
    assert cli(*command, "--out", "out", "--overwrite").status == 0 and mine.read_bytes() != b"mine"


def test_overwrite_removes_what_we_wrote_and_nothing_else(cli):
    table()
    shutil.copytree(ROOT / "tests" / "format_2" / "audit", "out")
    mine = [write("out/witnesses/mine.json", "{}"), write("out/notes.txt", "x")]
    assert cli("audit", "t.csv", *QUICK, "--out", "out").status == 2
    assert cli("audit", "t.csv", *QUICK, "--clusters", 2, "--out", "out", "--overwrite").status == 0
    assert not Path("out/profile").exists() and not Path("out/profile.csv").exists()
    assert cli("audit", "t.csv", *QUICK, "--out", "out", "--overwrite").status == 0
    assert sorted(path.name for path in Path("out/witnesses").iterdir()) == ["break.json", "mine.json"]
    assert all(path.exists() for path in mine)
    write("out/changes.csv", "my notes")
    assert cli("audit", "t.csv", *QUICK, "--out", "out").status == 2


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_audit_keeps_its_best_break(cli, stop):
    table(gap=4), write("p.py", STALLING), write("allowed", "60")
    command = ["audit", "t.csv", "--clusterer", "p.py:model", "--values", "copies", "--effort", "120", "--no-profile"]
    command += ["--out", "out", "--json"]
    with subprocess.Popen([*COMMAND, *command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while not Path("stalled").exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(stop)
    stored = json.loads(Path("out/matches.log").read_text().splitlines()[-1].partition(" ")[2])["best"]["budget"]
    write("allowed", "1000")
    (finished,) = cli(*command).budgets
    fits = Path("fits").stat().st_size
    assert finished <= stored < 20
    assert cli(*command).budgets == [finished] and Path("fits").stat().st_size == fits + 1


def test_seconds_ends_a_fit_that_hangs(cli):
    table(), write("p.py", STALLING), write("allowed", "14")
    ran = cli("audit", "t.csv", "--clusterer", "p.py:model", "--values", "copies", "--seconds", 12, "--json")
    assert ran.budgets == [20] and ran.json["breaks"][0]["cut_short"]
    assert ran.json["answer"].endswith("The search was cut short, so far fewer may do.")


def test_two_workers_give_the_same_profile(cli):
    table()
    one, two = (cli("audit", "t.csv", *QUICK[:-1], "--effort", 8, "--json", "--workers", n).json for n in (1, 2))
    assert one == two


@pytest.mark.parametrize("name", ["audit", "audit-of-two", "margins"])
def test_a_folder_of_1_1_0_is_drawn_again(cli, name):
    shutil.copytree(ROOT / "tests" / "format_2" / name, "out")
    assert cli("report", "out").status == 0 and "<img" in Path("out/report.html").read_text()


def test_a_run_ends_no_other_runs_workers():
    write(
        "slow.py",
        "import time\nclass Slow:\n    def defend(self, view):\n        open('calls', 'a').write('.')\n"
        "        time.sleep(0.4)\n        return view.points[:2]\n",
    )
    slow = {
        "data": {"counts": [9, 5]},
        "defenders": ["Slow"],
        "adversaries": ["noise"],
        "rules": {"budgets": [1, 2, 3]},
    }
    advgame.run(slow, plugins=["slow.py"])
    alone = Path("calls").stat().st_size
    with ThreadPoolExecutor(2) as threads:
        long = threads.submit(advgame.run, slow, plugins=["slow.py"], workers=2)
        while Path("calls").stat().st_size == alone:
            time.sleep(0.02)
        with Workers(2):
            pass
    assert not long.result().failures and Path("calls").stat().st_size <= 2 * alone
