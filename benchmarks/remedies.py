"""`Anchored` on real tables, for one refit: what it proves, what `auto` finds, and how much drift it follows.

python benchmarks/remedies.py [ten] [five] [--tiny]
"""

from measure import head, main, on_two_cores, row, sized  # isort: split

import numpy as np
from tables import FIVE_MORE, TEN, table_and_pipeline

import advgame
from advgame.strategies import Anchored


def measured(name):
    table, pipeline = table_and_pipeline(name)
    model = Anchored.from_table(pipeline, table)
    found, smallest = advgame.audit(model, table, effort=sized(1000, 10)), np.bincount(model.labels_).min()
    proved, budget = found.lower_bound or np.nan, found.budget or np.nan
    return model.agreement_, proved, budget, budget / proved, proved / smallest, model.drift_followed()


def report(names):
    names = sized(list(names), list(names)[1:2])
    results = on_two_cores(measured, [(name,) for name in names])
    head("table", "agreement", "rows proved", "rows found", "found ÷ proved", "proved ÷ smallest", "drift followed")
    for name, figures in zip(names, results):
        row(name, *figures)
    row("median", *np.nanmedian(results, axis=0))


def ten():
    report(TEN)


def five():
    report(FIVE_MORE)


if __name__ == "__main__":
    main(ten, five)
