"""Audits of sparse, wide and long tables: their time, their memory, and the share that the user's own fits take.

python benchmarks/large_audits.py sparse|dense [VALUES]|plausible|seconds|million
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.preprocessing import normalize

from advgame import audit

TIMED = """
import time
from sklearn.cluster import KMeans
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

class Timed(Pipeline):
    def fit_predict(self, X, y=None):
        started = time.perf_counter()
        labels = super().fit_predict(X)
        with open("fits.txt", "a") as log:
            print(time.perf_counter() - started, file=log)
        return labels

model = Timed([("scale", StandardScaler()), ("cluster", KMeans(4, n_init=10, random_state=0))])
"""


class TimedKMeans(KMeans):
    seconds = 0.0

    def fit_predict(self, X, y=None):
        started = time.perf_counter()
        labels = super().fit_predict(X)
        TimedKMeans.seconds += time.perf_counter() - started
        return labels


def documents(rows=20_000, terms=50_000, topics=20, length=100):
    """Half of a document's words follow Zipf's law over all terms, and half over its topic's own."""
    rng = np.random.default_rng(0)
    words = rng.zipf(1.2, (rows, length)) % terms
    words[:, length // 2 :] = (words[:, length // 2 :] + (1 + np.arange(rows)[:, None] % topics) * 2000) % terms
    return normalize(sparse.csr_matrix((np.ones(words.size), (np.arange(words.size) // length, words.ravel()))))


def embeddings(rows, columns, clusters=8):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, columns), dtype=np.float32)
    for k, centre in enumerate(rng.standard_normal((clusters, columns), dtype=np.float32)):
        X[k::clusters] += centre / 2
    return normalize(X, copy=False)


def audited(X, k, **settings):
    started = time.perf_counter()
    found = audit(TimedKMeans(k, n_init=1, random_state=0), X, **settings)
    seconds, peak = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    data = (X.data if sparse.issparse(X) else X).nbytes / 2**20
    print(f"budget {found.budget}; {seconds:.1f} s, {TimedKMeans.seconds / seconds:.0%} of it in fits;", end=" ")
    print(f"peak {peak:.0f} MiB for {data:.0f} MiB of data")


def command(*flags):
    with tempfile.TemporaryDirectory() as folder:
        X = make_blobs(1_000_000, n_features=6, centers=4, cluster_std=3, random_state=0)[0]
        pd.DataFrame(X, columns=list("abcdef")).to_csv(Path(folder, "t.csv"), index=False, float_format="%.4f")
        Path(folder, "p.py").write_text(TIMED)
        started = time.perf_counter()
        words = [sys.executable, "-m", "advgame", "audit", "t.csv", "--clusterer", "p.py:model", *flags]
        subprocess.run(words, cwd=folder, check=True)
        seconds, fits = time.perf_counter() - started, np.loadtxt(Path(folder, "fits.txt")).sum()
        print(f"{seconds:.1f} s, {fits / seconds:.0%} of it in fits")


{
    "sparse": lambda: audited(documents(), 20, effort=40),
    "dense": lambda: audited(embeddings(20_000, 1536), 8, effort=40, values=(sys.argv[2:] or ["any"])[0]),
    "plausible": lambda: audited(embeddings(5000, 384), 8, effort=30, values="plausible"),
    "seconds": lambda: (audited(embeddings(5000, 384), 8, seconds=10, values="plausible"), command("--seconds", "10")),
    "million": lambda: command("--effort", "40", "--no-profile", "--out", "out"),
}[sys.argv[1]]()
