"""R's tclust and mclust as defenders. Rscript must be on PATH, with both packages."""

import shutil
import subprocess
from functools import cache

import numpy as np
from numpy.typing import NDArray

from advgame import View


@cache
def has_r() -> bool:
    command = ["Rscript", "-e", "library(tclust); library(mclust)"]
    return shutil.which("Rscript") is not None and not subprocess.run(command, capture_output=True).returncode


@cache
def _server() -> subprocess.Popen[str]:
    # Found from the repository's root, since a plugin is loaded from its text and has no __file__.
    command = ["Rscript", "benchmarks/peers.R"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def ask(job: str, X: NDArray, k: int, setting: float, seed: int = 0) -> NDArray:
    server = _server()
    assert server.stdin and server.stdout
    print(job, k, setting, seed, *X.shape, *X.ravel().tolist(), file=server.stdin, flush=True)
    reply = next(line for line in server.stdout if line.startswith("reply"))
    return np.array(reply.replace("NA", "nan").split()[1:], dtype=float)


def _centres(job: str, view: View) -> NDArray:
    X = np.repeat(view.points, view.counts, axis=0)
    return ask(job, X, view.clusters, view.eta, view.seed).reshape(-1, X.shape[1])


class RTclust:
    """R's tclust on its defaults, trimming the round's eta."""

    def defend(self, view: View) -> NDArray:
        return _centres("tclust", view)


class RMclust:
    """R's mclust with a noise component, choosing its covariance model by BIC."""

    def defend(self, view: View) -> NDArray:
        return _centres("mclust", view)
