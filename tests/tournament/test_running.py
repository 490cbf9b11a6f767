"""Workers, Dask, and runs that are cut short. Every process that is killed here was started here."""

import json
import os
import shutil
import signal
import subprocess
import time
from functools import partial
from pathlib import Path

import pytest

import advgame
from advgame import InputError
from helpers import COMMAND, write

pytestmark = pytest.mark.usefixtures("no_figures")

posix = pytest.mark.skipif(os.name != "posix", reason="it uses POSIX signals")
MIXED = {
    "trials": 2,
    "data": [{"sizes": [30, 20], "separation": 10}, {"dataset": "iris"}, {"counts": [9, 5, 2], "clusters": 2}],
    "rules": {"keep": 2},
    "defenders": ["rrem", "sklearn.cluster:KMeans"],
    "adversaries": ["mimic", {"use": "auto", "effort": 30}],
}
# It notes each match that it plays. On the fourth, a file named `stall` makes it wait.
SLOW = """
import os, time
from pathlib import Path

class Slow:
    def defend(self, view):
        with open("played", "a") as log:
            print(os.getpid(), file=log)
        time.sleep(0.11)
        while Path("stall").exists() and len(Path("played").read_text().split()) > 3:
            Path(f"stalled-{os.getpid()}").touch()
            time.sleep(0.05)
        return [view.seed % 3 / 9, 10]
"""
SCENARIO = (
    'trials = 8\ndefenders = ["Slow"]\nadversaries = ["noise"]\n'
    "data.sizes = [9, 5]\ndata.means = [0, 10]\nrules.budgets = [1]"
)
RUN = ["run", "s.toml", "--plugin", "slow.py", "--out", "out", "--json"]


def played():
    return len(Path("played").read_text().split())


@pytest.fixture
def unbroken(cli):
    write("slow.py", SLOW)
    write("s.toml", SCENARIO)
    result = cli(*RUN).json
    shutil.rmtree("out")
    os.remove("played")
    return result


@pytest.fixture
def stalled():
    """Start a run, and wait until it has stalled. Gives it, and the process that is playing."""
    started = []

    def start(*flags):
        write("stall", "")
        # A test run in the background inherits a shell's choice to ignore Ctrl-C.
        restore = partial(signal.signal, signal.SIGINT, signal.SIG_DFL) if os.name == "posix" else None
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen([*COMMAND, *RUN, *flags], preexec_fn=restore, **pipes))
        while not (marks := list(Path().glob("stalled-*"))):
            assert started[0].poll() is None, started[0].communicate()
            time.sleep(0.05)
        return started[0], int(marks[0].name.partition("-")[2])

    yield start
    Path("stall").unlink(missing_ok=True)
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def cluster():
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as local, Client(local) as client:
        yield client


def test_series_workers_and_dask_give_the_same_bits(cluster):
    series = advgame.run(MIXED).to_dict()
    assert not series["failures"] and len(series["breaks"]) == 24
    for where in ({"workers": 2}, {"scheduler": cluster}):
        assert advgame.run(MIXED, **where).to_dict() == series
    assert advgame.run("slides", scheduler=cluster.scheduler.address).to_dict() == advgame.run("slides").to_dict()


def test_dask_workers_need_no_shared_disk_and_get_a_board_once(cluster, monkeypatch):
    from distributed.cfexecutor import ClientExecutor

    submit, boards = ClientExecutor.submit, []

    def spy(self, work, batch, *rest):
        Path("t.csv").unlink(missing_ok=True), Path("mine.py").unlink(missing_ok=True)
        boards.extend(batch.args[2])
        return submit(self, work, batch, *rest)

    monkeypatch.setattr(ClientExecutor, "submit", spy)
    write("t.csv", "party,votes\na,71\nb,40\n")
    write("mine.py", "class First:\n    def defend(self, view):\n        return view.points[:2]")
    scenario = {
        "trials": 300,
        "data": {"file": "t.csv", "count": "votes"},
        "defenders": ["First"],
        "rules": {"budgets": 1},
    }
    result = advgame.run(scenario | {"adversaries": ["mimic"]}, scheduler=cluster, plugins=["mine.py"])
    assert len(result.rounds) == 300 and 1 <= len(boards) <= 12


@posix
@pytest.mark.parametrize("workers", ["1", "2"])
@pytest.mark.parametrize("blow", ["SIGINT", "SIGKILL"])
def test_a_killed_run_resumes(cli, unbroken, stalled, blow, workers):
    process, _ = stalled("--workers", workers)
    process.send_signal(getattr(signal, blow))
    err = process.communicate(timeout=60)[1]
    assert blow == "SIGKILL" or (process.returncode == 130 and "Traceback" not in err)
    stored, before = Path("out/matches.log").read_text().count("\n"), played()
    os.remove("stall")
    assert stored >= 1 and cli(*RUN).json == unbroken and played() - before == 8 - stored


@posix
def test_a_dead_workers_match_is_played_again(unbroken, stalled):
    process, worker = stalled("--workers", "2")
    os.kill(worker, signal.SIGKILL)
    os.remove("stall")
    assert json.loads(process.communicate(timeout=120)[0]) == unbroken and process.returncode == 0


def test_a_second_run_on_one_folder_is_refused(cli, unbroken, stalled):
    process, _ = stalled()
    assert cli(*RUN).refused("another run")
    os.remove("stall")
    assert json.loads(process.communicate(timeout=120)[0]) == unbroken


@posix
def test_a_full_disk_loses_nothing(cli, unbroken):
    import resource

    def fill_up():
        resource.setrlimit(resource.RLIMIT_FSIZE, (900, 900))

    # Under this limit, Python 3.11 would leave cut-off bytecode for the other tests to import.
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run([*COMMAND, *RUN], capture_output=True, text=True, preexec_fn=fill_up, env=env)
    assert done.returncode == 2 and "make room" in done.stderr and "Traceback" not in done.stderr
    before = played()
    assert cli(*RUN).json == unbroken and played() - before == 8 - before + 1


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [("s.toml", "[9, 5]", "[9, 6]"), ("s.toml", "trials", "seed = 1\ntrials"), ("slow.py", "% 3", "% 2")],
)
def test_a_change_never_reuses_or_silently_replaces_results(cli, unbroken, file, old, new):
    cli(*RUN)
    stored = Path("out/results.json").read_bytes()
    write(file, Path(file).read_text().replace(old, new))
    assert cli(*RUN).refused("--overwrite") and Path("out/results.json").read_bytes() == stored
    assert cli(*RUN, "--overwrite").status == 0 and played() == 16


def test_a_changed_data_file_or_parameter_is_another_run():
    def run(counts, eta):
        write("t.csv", f"party,votes\na,{counts}\nb,40\n")
        scenario = {"data": {"file": "t.csv", "count": "votes"}, "defenders": {"use": "rrem", "eta": eta}}
        return advgame.run(scenario | {"adversaries": ["mimic"], "rules": {"budgets": 1}}, out="out")

    assert run(50, 0.1) == run(50, 0.1)
    for change in ((51, 0.1), (50, 0.2)):
        with pytest.raises(InputError, match="another scenario"):
            run(*change)


FAULTY = """
import os, threading, time

class Raises:
    def defend(self, view):
        raise KeyError("no")

class Hangs:
    def defend(self, view):
        time.sleep(600)

class Dies:
    def defend(self, view):
        os._exit(3)

class Unpicklable:
    def __init__(self):
        self.lock = threading.Lock()

    def defend(self, view):
        return view.points[:2]
"""


def test_faulty_players_fail_their_own_matches_only(cli):
    players = '["Raises", "Hangs", "Dies", "Unpicklable", "top-k"]'
    write("s.toml", f'defenders = {players}\nadversaries = ["mimic"]\ndata.counts = [9, 5]\nrules.keep = 2')
    ran = cli(
        "run", "s.toml", "--plugin", write("p.py", FAULTY), "--workers", 2, "--time-limit", 3, "--out", "out", "--json"
    )
    reasons = {row["defender"]: row["reason"] for row in ran.json["failures"]}
    assert ran.status == 1 and [row["defender"] for row in ran.json["breaks"]] == ["Unpicklable", "top-k"]
    assert "KeyError" in reasons["Raises"] and "time limit" in reasons["Hangs"] and "died" in reasons["Dies"]
    assert ran.json["solutions"][0]["defenders"] == ["Unpicklable", "top-k"]


def test_an_entrant_joins_the_matches_that_a_folder_holds(cli):
    write("s.toml", 'defenders = ["top-k"]\nadversaries = ["mimic"]\n[data]\ncounts = [9]\n')
    write("mine.py", "class Mine:\n    def defend(self, view):\n        return view.points[: view.list_size]\n")
    assert cli("run", "s.toml", "--out", "out").status == 0
    ran = cli("run", "s.toml", "--out", "out", "--plugin", "mine.py", "--defender", "Mine", "--adversary", "noise")
    assert ran.status == 0 and "reused 1 stored of 4 matches" in ran.err and "Mine" in ran.out
