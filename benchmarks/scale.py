"""Whole commands at a usual size and at ten times it, refusals past the limits, and tournaments."""

import gzip
import io
import math
import os
import resource
import sys
import tempfile
from contextlib import redirect_stderr
from functools import partial
from pathlib import Path
from unittest.mock import patch

from measure import ADVGAME, TINY, head, main, process, row, seconds, side_by_side, sized  # isort: split

import numpy as np
import pandas as pd

import advgame
from advgame import cli

TABLE = ["break", "points.csv", "--label", "kind", "--keep", "3"]
ONE_ROUND = [*TABLE, "--defender", "em", "--adversary", "outlier distance=1e9", "--budget", "1"]


def _command(words: list, status: int = 0, **options) -> tuple[float, float]:
    """Its seconds and peak MiB. With --tiny it runs in this process, and only its exit status is checked."""
    if not TINY:
        return process([*ADVGAME, *words], status, **options)
    with patch("sys.argv", ["advgame", *map(str, words)]), redirect_stderr(io.StringIO()) as errors:
        try:
            cli.main()
        except SystemExit as stop:
            if (stop.code or 0) != status:
                raise RuntimeError(f"{words} gave status {stop.code}: {errors.getvalue()}") from None
    return math.nan, math.nan


def _both(words: list[str]) -> str:
    return "{:.1f} s, {:.0f} MiB".format(*_command(words))


def sizes() -> None:
    _command(sized(["run", "em-variants", "--budget", "1"], ["--version"]))  # compiles the kernels
    head("rows", "read a CSV", "exact game on a CSV", "EM round", "with witness and report", "replay", "report alone")
    for n in sized((10**5, 10**6), [100]):
        rng, kinds = np.random.default_rng(0), np.arange(n) % 3
        points = 12 * np.eye(3, 4)[kinds] + rng.standard_normal((n, 4))
        pd.DataFrame(points.round(4), columns=list("abcd")).assign(kind=kinds).to_csv("points.csv", index=False)
        items = {"name": [f"item {i}" for i in range(n)], "count": rng.integers(1, 10**7, n)}
        pd.DataFrame(items).to_csv("items.csv", index=False)
        exact = ["break", "items.csv", "--count", "count", "--clusters", "10"]
        cells = [
            _both(command) for command in ([*TABLE, "--dry-run"], exact, ONE_ROUND, [*ONE_ROUND, "--out", f"out{n}"])
        ]
        witness = next(Path(f"out{n}/witnesses").iterdir())
        row(f"{n:,}", *cells, _both(["replay", str(witness)]), _both(["report", f"out{n}"]))


def refusals() -> None:
    axis, spread = list(range(1, 200)), "[data]\nsizes = [3, 2]\nseparation = 9\n"
    cases = {
        "rows.toml": spread + "points = 1e12",
        "dimensions.toml": spread + "dimensions = 1_000_000",
        "clusters.toml": f"[data]\nsizes = {[5] * 2000}\nseparation = 9",
        "counts.toml": "data.counts = [1e18, 1e18]",
        "sweep.toml": spread + f"[sweep]\ndata.points = {axis}\nrules.tolerance = {axis}",
        "nesting.toml": "data.counts = " + "[" * 10**6,
        "size.toml": "#" * 2**25,
        "rows.csv": "1\n" * (2 * 10**7),
        "columns.csv": ("1," * 10**5 + "1\n") * 10,
        "size.csv.gz": gzip.compress(b"1,2\n" * 2**18) * 4000,
    }
    # The cap is on address space, of which the libraries reserve far more than they use.
    cap = partial(resource.setrlimit, resource.RLIMIT_AS, (2 * 2**30,) * 2)
    head("past a limit", "seconds to refuse", "peak MiB")
    for name, content in list(cases.items())[: sized(None, 4)]:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        row(name, *_command(["run" if name.endswith("toml") else "break", name], 2, preexec_fn=cap))


def workers() -> None:
    Path("s.toml").write_text(
        f'trials = {sized(16, 1)}\ndefenders = ["rrem", "threshold-em"]\n'
        f'adversaries = [{{ use = "auto", effort = {sized(250, 3)} }}]\n'
        "rules.keep = 3\ndata.sizes = [500, 300, 200]\nsweep.data.separation = [6, 9, 12]"
    )
    one, two = side_by_side(*(partial(_command, ["run", "s.toml", "--workers", n]) for n in (1, sized(2, 1))), turns=1)
    head("one worker, s", "two workers, s", "speed-up")
    row(one, two, one / two)


def matches() -> None:
    def scenario(trials: int) -> dict:
        return {"trials": trials, "data": {"counts": [50, 30, 20]}, "rules": {"budgets": 10}}

    advgame.run(scenario(1))
    head("exact rounds", "ms for each", "peak MiB")
    for trials in sized((10**4, 10**5), [10]):
        peak = process([sys.executable, "-c", f"import advgame; advgame.run({scenario(trials)})"])[1]
        row(f"{trials:,}", 1e3 * seconds(partial(advgame.run, scenario(trials))) / trials, peak)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main(sizes, refusals, workers, matches)
