"""`Anchored` on real tables: what it proves, what `auto` finds, and what it costs.

python benchmarks/remedies.py ten|five|million
"""

import sys
import time

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tables import FIVE_MORE, TEN, table_and_pipeline

import advgame
from advgame.strategies import Anchored


def measured(name):
    table, pipeline = table_and_pipeline(name)
    model = Anchored.from_table(pipeline, table)
    found, smallest = advgame.audit(model, table), np.bincount(model.labels_).min()
    figures = {"agreement": model.agreement_, "proved": found.lower_bound, "found": found.budget}
    ratios = {"proved / smallest": found.lower_bound / smallest, "found / proved": found.budget / found.lower_bound}
    return figures | ratios | {"drift": model.drift_followed(), "attack": found.attack}


def a_million_rows():
    X = make_blobs(1_000_000, n_features=6, centers=4, cluster_std=3, random_state=0)[0]
    model = Anchored.from_table(make_pipeline(StandardScaler(), KMeans(4, n_init=10, random_state=0)), X)
    for name, work in (("KMeans", lambda: KMeans(4, n_init=10).fit(X)), ("refit", lambda: model.fit(X).lower_bounds())):
        started = time.perf_counter()
        work()
        print(f"{name}: {time.perf_counter() - started:.2f} s")


if sys.argv[1] == "million":
    a_million_rows()
else:
    results = pd.DataFrame.from_dict(
        {name: measured(name) for name in {"ten": TEN, "five": FIVE_MORE}[sys.argv[1]]}, "index"
    )
    print(results.round(2).to_string(), results.median(numeric_only=True).round(3), sep="\n")
