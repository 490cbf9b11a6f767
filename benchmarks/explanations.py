"""Does `explain` name the rows that were planted?

A twentieth of each table is swapped for other rows of it. A cloud is then planted half as far out again as its most
remote row, with twice as many rows as break the clustering.

python benchmarks/explanations.py [SEED]
"""

import sys
import time

import numpy as np
import pandas as pd
from tables import TEN, table_and_pipeline

import advgame

SEED = int(sys.argv[1]) if len(sys.argv) > 1 else 0


def trial(name, table, pipeline, rng):
    order, swapped = rng.permutation(len(table)), len(table) // 20
    before, swap = (
        table.iloc[np.sort(order[swapped:])],
        table.iloc[np.sort(np.delete(order, range(swapped, 2 * swapped)))],
    )
    if advgame.explain(pipeline, before, swap, effort=1).lost:
        return f"{name}: the swap alone breaks it"
    centre = table.iloc[(((table - table.mean()) / table.std()) ** 2).sum(axis=1).argmax()].to_numpy()
    centre = centre + 0.5 * (centre - table.mean().to_numpy())
    cloud = pd.DataFrame(
        centre + 0.3 * table.std().to_numpy() * rng.standard_normal(table.shape), columns=table.columns
    )
    cloud.index += len(table)
    size = 1
    while not advgame.explain(pipeline, before, pd.concat([before, cloud[:size]]), effort=1).lost:
        size += 1 + size // 10
        if size > len(table) // 2:
            return f"{name}: no such cloud breaks it"
    started = time.perf_counter()
    why = advgame.explain(pipeline, before, pd.concat([swap, cloud[: 2 * size]]))
    planted = np.mean(why.rows.index >= len(table)) if len(why.rows) else 0
    seconds = time.perf_counter() - started
    named = f"{len(why.rows)} rows named, {planted:.0%} of them among the {2 * size} planted"
    return f"{name}: {why.case}; {named}; {seconds:.1f} s"


for name in TEN:
    print(trial(name, *table_and_pipeline(name), np.random.default_rng(SEED)), flush=True)
rng, (cards, pipeline) = np.random.default_rng(SEED), table_and_pipeline("cards")
large = cards.sample(105_000, replace=True, random_state=SEED).reset_index(drop=True)
print(
    trial(
        "cards, 100,000 rows", large + 0.05 * large.std().to_numpy() * rng.standard_normal(large.shape), pipeline, rng
    )
)
