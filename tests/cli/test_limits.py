"""Input past a limit is refused before the work that it would cause. benchmarks/scale.py times the refusals."""

import gzip

import pytest

from advgame.support import limits
from helpers import write

SPREAD = "[data]\nsizes = [30, 20]\nseparation = 9\n"
AXIS = list(range(1, 200))


@pytest.mark.parametrize(
    "content",
    [
        SPREAD + "points = 1e12",
        SPREAD + "points = 1e7\ndimensions = 100",
        f"[data]\nsizes = {[5] * 2000}\nseparation = 9",
        f"[data]\ncounts = {[5] * 2000}",
        "data.counts = [1e15, 1]",
        "trials = 1_000_000\n" + SPREAD,
        SPREAD + f"[sweep]\ndata.separation = {AXIS}\nrules.tolerance = {AXIS}",
        "data.counts = " + "[" * 50 + "]" * 50,
        "data.counts = " + "[" * 100_000,
        "a" + ".a" * 100_000 + " = 1",
    ],
    ids=range(10),
)
def test_a_scenario_past_a_limit(cli, content):
    assert cli("run", write("s.toml", content)).refused("s.toml", "limit")


@pytest.mark.parametrize(("command", "limit"), [("run", "SCENARIO"), ("break", "TABLE"), ("replay", "STORED")])
def test_a_file_past_its_limit_is_not_read(cli, command, limit):
    with open("big", "wb") as file:
        file.truncate(getattr(limits, f"{limit}_BYTES") + 1)
    assert cli(command, "big").refused("big", "limit")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv.gz", lambda: gzip.compress(b"1,2\n" * 2**18) * 300),
        ("t.csv", lambda: b"1\n" * (limits.ROWS + 100)),
        ("t.csv", lambda: (b"1," * 2000 + b"1\n") * 3),
    ],
)
def test_a_table_past_a_limit(cli, name, content):
    assert cli("break", write(name, content()), "--clusters", 2).refused(name, "limit")
