"""Does `explain` name a planted cause?

A twentieth of each table's rows is swapped for other rows of it, and one cause is then planted at random. Plain
scikit-learn says whether that loses a cluster. A planting is counted if it does, and the swap alone does not.

python benchmarks/explanations.py [causes] [times] [--tiny]
"""

from measure import head, main, on_two_cores, row, seconds, sized  # isort: skip

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from tables import TEN, table_and_pipeline

import advgame


def labels_of(pipeline, table):
    return pd.Series(clone(pipeline).fit_predict(table), table.index)


def loses(pipeline, earlier, table):
    """Whether some earlier cluster has no later one that holds most of its rows, and consists mostly of them."""
    shared = pd.crosstab(*earlier.align(labels_of(pipeline, table), join="inner")).to_numpy()
    keeps = 2 * shared > np.maximum(shared.sum(axis=0), shared.sum(axis=1, keepdims=True))
    return keeps.any(axis=1).sum() < earlier.nunique()


def absurd_values(table, pipeline, earlier, rng):
    """Three values of one column become 1,000 or 10,000 times too large. None was among its lowest tenth."""
    column = rng.choice(table.columns)
    sizes = table[column].abs()
    rows = rng.choice(table.index[(sizes > 0) & (sizes >= sizes[sizes > 0].quantile(0.1))], 3, replace=False)
    table = table.copy()
    table.loc[rows, column] *= rng.choice([1000, 10_000])
    return table, set(rows)


def planted_cloud(table, pipeline, earlier, rng):
    """It lies 3 to 8 standard deviations from the mean, in any direction, and is doubled until a cluster is lost."""
    direction = rng.standard_normal(table.shape[1])
    offsets = rng.uniform(3, 8) * direction / np.linalg.norm(direction) + 0.3 * rng.standard_normal(table.shape)
    cloud = table.mean() + table.std() * pd.DataFrame(offsets, -1 - np.arange(len(table)), table.columns)
    size = max(len(table) // 100, 4)
    while 4 * size < len(table) and not loses(pipeline, earlier, pd.concat([table, cloud[:size]])):
        size *= 2
    return pd.concat([table, cloud[:size]]), set(cloud.index[:size])


def changed_unit(table, pipeline, earlier, rng):
    column = rng.choice(table.columns)
    return table.assign(**{column: table[column] * rng.choice([0.001, 0.01, 100, 1000])}), column


def removed_cluster(table, pipeline, earlier, rng):
    cluster = rng.choice(earlier.unique())
    return table.drop(earlier.index[earlier == cluster], errors="ignore"), cluster


def turnover_alone(table, pipeline, earlier, rng):
    return table, None


def noise_on_every_row(table, pipeline, earlier, rng):
    return table + 0.2 * table.std().to_numpy() * rng.standard_normal(table.shape), None


def blames_no_row(why, planted):
    return why.case in ("seed", "fragile", "drift")


# Each cause, with the right answer in words and as a test.
CAUSES = {
    absurd_values: ("`rows`, and exactly those", lambda why, rows: why.case == "rows" and set(why.rows.index) == rows),
    planted_cloud: ("`rows`", lambda why, rows: why.case == "rows"),
    changed_unit: ("the column, and no rows", lambda why, column: why.columns == [column] and why.rows.empty),
    removed_cluster: ("that its rows left", lambda why, k: why.case == "rows" and f"cluster {k} left" in str(why)),
    turnover_alone: ("no row is blamed", blames_no_row),
    noise_on_every_row: ("no row is blamed", blames_no_row),
}


def swapped(table, rng):
    order, number = rng.permutation(table.index), len(table) // 20
    return table.drop(order[:number]), table.drop(order[number : 2 * number])


def explained(pipeline, before, after):
    return advgame.explain(pipeline, *(table.assign(key=table.index) for table in (before, after)), key="key")


def trial(name, seed):
    """For each cause that is counted: whether the answer is right, the rows named, and the planted ones among them."""
    (table, scaled), rng, results = table_and_pipeline(name), np.random.default_rng([seed, *name.encode()]), {}
    before, honest = swapped(table.astype(float), rng)
    fixed = make_pipeline(FrozenEstimator(clone(scaled[0]).fit(before)), scaled[-1])
    earlier = labels_of(scaled, before)
    swap_loses = {pipeline: loses(pipeline, earlier, honest) for pipeline in (scaled, fixed)}
    for plant, (_, is_right) in CAUSES.items():
        pipeline = fixed if plant is changed_unit else scaled
        if swap_loses[pipeline] and is_right is not blames_no_row:
            continue
        after, planted = plant(honest, pipeline, earlier, rng)
        if loses(pipeline, earlier, after):
            why = explained(pipeline, before, after)
            named = set(why.rows.index) if why.case == "rows" and isinstance(planted, set) else set()
            results[plant.__name__] = is_right(why, planted), len(named), len(named and named & planted)
    return results


def causes():
    trials = on_two_cores(trial, [(name, seed) for name in sized(TEN, ["penguins"]) for seed in range(sized(10, 1))])
    head("cause", "right answer", "cases", "right", "named rows that were planted")
    for plant, (answer, _) in CAUSES.items():
        counted = np.reshape([own[plant.__name__] for own in trials if plant.__name__ in own], (-1, 3))
        right, named, planted = counted.sum(axis=0).astype(int)
        row(plant.__name__.replace("_", " "), answer, len(counted), right, f"{planted / named:.1%}" if named else "")


def times():
    """On rows that are drawn from the table of cards, with a little noise."""
    (cards, pipeline), rng = table_and_pipeline("cards"), np.random.default_rng(0)
    head("rows", "cause", "case", "seconds")
    for rows in sized([1000, 100_000], [300]):
        table = cards.sample(rows * 20 // 19, replace=True, random_state=0).reset_index(drop=True)
        before, honest = swapped(table + 0.05 * table.std().to_numpy() * rng.standard_normal(table.shape), rng)
        earlier = labels_of(pipeline, before)
        for plant in (absurd_values, planted_cloud):
            after, found = plant(honest, pipeline, earlier, rng)[0], []
            taken = seconds(lambda: found.append(explained(pipeline, before, after)), 0.1)  # noqa: B023
            row(f"{rows:,}", plant.__name__.replace("_", " "), f"`{found[0].case}`", taken)


if __name__ == "__main__":
    main(causes, times)
