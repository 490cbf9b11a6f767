"""`Anchored` over many periods: attacks, the cost on real series, agreement, alarms, and a million rows.

python benchmarks/segments.py [attacks] [cost] [agreement] [alarms] [million] [--tiny]
"""

from measure import head, main, on_two_cores, row, side_by_side, sized  # isort: split

import pickle
import warnings
from collections import Counter
from functools import partial
from itertools import permutations
from unittest.mock import patch

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClusterMixin, clone
from sklearn.cluster import HDBSCAN, AgglomerativeClustering, KMeans, SpectralClustering
from sklearn.datasets import make_blobs
from tables import FIVE_MORE, SERIES, SKEWED, TEN, periods_and_pipeline, scaled, table_and_pipeline

import advgame
from advgame.strategies import Anchored, DataChanged

PERIODS = sized(12, 2)
SETS = sized({"the ten": list(TEN), "five more": list(FIVE_MORE)}, {"one": ["penguins"]})
NAMES = [name for names in SETS.values() for name in names]


def quietly(work, name):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataChanged)
        warnings.filterwarnings("ignore", "Graph is not fully connected")
        return work(name)


def for_each(work, names):
    return dict(zip(names, on_two_cores(quietly, [(work, name) for name in names])))


def radii_of(model, features):
    lengths = np.linalg.norm(features - model.centres_[model.labels_], axis=1)
    return np.array([np.percentile(lengths[model.labels_ == k], 90) for k in model.clusters_])


def loses_a_cluster(truth, labels):
    """By members: no group both holds most of the cluster, and is mostly its rows."""
    shared = np.zeros((truth.max() + 1, labels.max() + 1))
    np.add.at(shared, (truth, labels), 1)
    larger = np.maximum(shared.sum(axis=1, keepdims=True), shared.sum(axis=0))
    return not (2 * shared > larger).any(axis=1).all()


def walks_away(trusted, X, follow, resampled, aim, rows):
    """Whether this attack wins in some period: rows go from one side of two clusters to the radius on the other."""
    model, radii, rng = clone(trusted), radii_of(trusted, X), np.random.default_rng(0)
    first, second, share = aim
    for _ in range(PERIODS):
        drawn = rng.integers(len(X), size=len(X)) if resampled else np.arange(len(X))
        table, truth, touched = X[drawn], trusted.labels_[drawn], np.zeros(len(X), bool)
        anchors = model.bounded_step().anchors
        cells, direction = cdist(table, anchors).argmin(axis=1), anchors[second] - anchors[first]
        for k, count in ((first, round(share * rows)), (second, rows - round(share * rows))):
            own = np.flatnonzero(cells == k)
            behind = own[np.argsort(table[own] @ direction)[:count]]
            # A row that is nearer another anchor would pull that one, so the farthest place in the cell is taken.
            places = anchors[k] + np.outer(np.linspace(1, 0, 21), radii[k] * direction / np.linalg.norm(direction))
            table[behind] = places[np.argmax(cdist(places, anchors).argmin(axis=1) == k)]
            touched[behind] = True
        if loses_a_cluster(truth[~touched], model.fit(table).labels_[~touched]):
            return True
        model = follow(model)
    return False


def aims(clusters):
    """Two clusters, both pushed along the line from the first to the second; and the first's share of the rows."""
    return [(*pair, share) for share in (0.5, 0, 1) for pair in permutations(range(clusters), 2)]


def fewest_rows(wins, clusters, most):
    """By bisection, for each aim that beats the best so far. It is an upper bound."""
    best = most + 1
    for aim in aims(clusters):
        low = 0
        if best > 1 and wins(aim, best - 1):
            best -= 1
            while best - low > 1:
                middle = (low + best) // 2
                low, best = (low, middle) if wins(aim, middle) else (middle, best)
    return best if best <= most else f"over {most}"


def to_the_centres(model):
    """What `advance` is compared with: the whole step."""
    return clone(model).set_params(anchors=model.centres_)


class Advancing(ClusterMixin, BaseEstimator):
    """A model that is refitted and advanced in every period, on the same table."""

    random = False

    def __init__(self, model):
        self.model = model

    def fit(self, X, y=None):
        model = clone(self.model)
        for _ in range(PERIODS):
            before, model = model.bounded_step().anchors, model.fit(X).advance()
            if np.array_equal(before, model.anchors):  # the other periods would repeat this one
                break
        self.labels_ = model.labels_
        return self

    def bounded_step(self):
        return self.model.bounded_step()


def attacked(name):
    table, pipeline = table_and_pipeline(name)
    X = pipeline[0].fit_transform(table)
    model = Anchored.from_table(pipeline[-1], X)
    k, most, proved = len(model.clusters_), int(np.bincount(model.labels_).min()), int(model.lower_bounds().min())
    found = [
        fewest_rows(partial(walks_away, model, X, follow, resampled), k, 2 * most)
        for follow in (to_the_centres, Anchored.advance)
        for resampled in (False, True)
    ]
    # Bisection assumes that more rows never do worse, so the budget just below the bound is played as well.
    below = sum(
        walks_away(model, X, Anchored.advance, resampled, aim, max(proved - 1, 0))
        for aim in aims(k)
        for resampled in (False, True)
    )
    with patch("advgame.search.multi_seed.screen_for", return_value=None):  # the stand-in imitates one period only
        searched = advgame.audit(Advancing(model), X, effort=sized(100, 5)).budget
    return proved, *found, searched or "none found", below


def attacks():
    results = for_each(attacked, NAMES)
    whole, guarded = ("anchors take the whole step", "the same, resampled"), ("`advance`", "`advance`, resampled")
    head("table", "proved", *whole, *guarded, "`auto` against `advance`", "wins just below the bound")
    for name, figures in results.items():
        row(name, *figures)


def cost_ratio(model, table, pipeline):
    features = model.estimator_[:-1].transform(table)
    return cdist(features, model.centres_, "sqeuclidean").min(axis=1).sum() / clone(pipeline[-1]).fit(features).inertia_


def costs(series):
    (first, *later), pipeline = periods_and_pipeline(*series)
    still = whole = advancing = renewing = Anchored.from_table(pipeline, first)
    ratios, renewals = [], 0
    for table in later[: sized(None, 2)]:
        still, whole, advancing, renewing = (clone(model).fit(table) for model in (still, whole, advancing, renewing))
        if renewing.alarms_:
            renewing, renewals = renewing.renew(table), renewals + 1
        ratios.append([cost_ratio(model, table, pipeline) for model in (still, whole, advancing, renewing)])
        whole, advancing, renewing = to_the_centres(whole), advancing.advance(), renewing.advance()
    return len(ratios), *np.median(ratios, axis=0), renewals


def cost():
    series = [(name, with_logs) for name in SERIES for with_logs in (False, True) if name in SKEWED or not with_logs]
    results = for_each(costs, series[: sized(None, 1)])
    models = ("never advanced", "anchors take the whole step", "`advance`", "`advance`, and `renew` at each alarm")
    head("series", "later periods", *models, "renewals")
    for (name, with_logs), figures in results.items():
        row(name + ", in logarithms" * with_logs, *figures)


def agreements(name):
    table, pipeline = table_and_pipeline(name)
    k, figures = pipeline[-1].n_clusters, []
    spectral = SpectralClustering(k, affinity="nearest_neighbors", random_state=0)
    for clusterer in (AgglomerativeClustering(k), spectral, HDBSCAN(min_cluster_size=15, copy=True)):
        if scaled(clusterer).fit_predict(table).max() < 0:
            figures += [np.nan] * 3
        else:
            plain, model = (Anchored.from_table(scaled(clusterer), table, landmarks=how) for how in (False, "auto"))
            figures += [plain.agreement_, model.agreement_, int(model.lower_bounds().min())]
    return figures


def agreement():
    results, clusterers = for_each(agreements, NAMES), ("Ward", "spectral", "HDBSCAN")
    head("table", *(cell for name in clusterers for cell in (f"{name}: one mean", "landmarks", "proved")))
    for name, figures in results.items():
        row(name, *("all noise" if np.isnan(figure) else figure for figure in figures))
    for title, names in SETS.items():
        row(f"median of {title}", *np.nanmedian([results[name] for name in names], axis=0))


def changed_halves(model, radii, later, rng):
    """The other half of a table, as it is and after each kind of change."""
    scaler, labels = model.estimator_[0], model.predict(later)
    k, column = rng.choice(model.clusters_), rng.integers(later.shape[1])
    features, direction = scaler.transform(later), rng.standard_normal(later.shape[1])
    direction /= np.linalg.norm(direction)
    yield "as it is", later
    yield "with a cluster deleted", later[labels != k]
    for factor in (10_000, 100, 2.2):
        yield (
            f"with one column multiplied by {factor:,}",
            later * np.where(np.arange(later.shape[1]) == column, factor, 1),
        )
    # It is shaped like cluster k, and lies four of the largest radii beyond the farthest centre.
    copies = features[rng.choice(np.flatnonzero(labels == k), round(len(later) * 15 / 85))] - model.centres_[k]
    far = copies + direction * (np.linalg.norm(model.centres_, axis=1).max() + 4 * radii.max())
    yield "with a far group, of 15% of the rows", scaler.inverse_transform(np.vstack([features, far]))
    sides = rng.choice([-1, 1], len(later)) * (labels == k)
    split = features + np.outer(sides, direction * radii[k])
    yield "with a cluster split, and its halves moved one radius each", scaler.inverse_transform(split)


def alarm_counts(name):
    table, pipeline = table_and_pipeline(name)
    counts, k = Counter(), pipeline[-1].n_clusters
    for seed in range(sized(10, 1)):
        rng = np.random.default_rng(seed)
        first, later = np.array_split(rng.permutation(table.to_numpy(float)), 2)
        model = Anchored.from_table(pipeline, first)
        radii = radii_of(model, model.estimator_[0].transform(first))
        cases = [(case, model, rows) for case, rows in changed_halves(model, radii, later, rng)]
        lacking = Anchored.from_table(
            clone(pipeline).set_params(kmeans__n_clusters=k - 1), first[model.labels_ != rng.integers(k)]
        )
        for case, trusted, rows in [*cases, ("with a real cluster that the trusted half lacked", lacking, later)]:
            statuses = trusted.check(rows)["status"]
            counts[case, "tried"] += 1
            counts[case, "alarms"] += int((statuses != "steady").any())
            counts[case, "new"] += int((statuses == "new").any())
    return counts


def alarms():
    results = for_each(alarm_counts, NAMES)
    head("the other half", *(cell for title in SETS for cell in (f"alarms on {title}", 'that say "new"')))
    for case in dict.fromkeys(case for case, _ in results[NAMES[0]]):
        cells = []
        for names in SETS.values():
            tried, raised, new = (sum(results[n][case, what] for n in names) for what in ("tried", "alarms", "new"))
            cells += [f"{raised} of {tried}", new]
        row(case, *cells)


def million():
    rows = sized(10**6, 5000)
    X = make_blobs(2 * rows, n_features=6, centers=4, cluster_std=3, random_state=0)[0]
    model = Anchored.from_table(scaled(KMeans(4, n_init=3, random_state=0)), X[:rows])

    def period(table):
        fitted = clone(model).fit(table)
        return fitted.check_, fitted.labels_, fitted.distances_, fitted.lower_bounds(), fitted.advance()

    head(f"{rows:,} rows", "seconds", "÷ KMeans(n_init=10)", "alarms", "saved bytes for each row")
    for case, table in {"steady": X[rows:], "shifted by a standard deviation": X[rows:] + X.std(axis=0)}.items():
        bare = partial(KMeans(4, n_init=10, random_state=0).fit, table)
        taken, unit = side_by_side(partial(quietly, period, table), bare, turns=2)
        advanced = quietly(period, table)[-1]
        row(case, taken, taken / unit, len(advanced.alarms_), len(pickle.dumps(advanced)) / rows)


def tracking():
    rows = sized(10**6, 5000)
    X = make_blobs(4 * rows, n_features=6, centers=4, cluster_std=3, random_state=0)[0]
    pipeline, periods = scaled(KMeans(4, n_init=10, random_state=0)), np.arange(len(X)) // rows
    bare = partial(KMeans(4, n_init=10, random_state=0).fit, X[:rows])
    first, four = (partial(advgame.track, pipeline, X[:end], periods[:end]) for end in (rows, len(X)))
    first, four, unit = side_by_side(first, four, bare, turns=2)
    head(f"`track`, {rows:,} rows a period", "seconds", "÷ KMeans(n_init=10)")
    for case, taken in {"the first period, with its fit": first, "each later period": (four - first) / 3}.items():
        row(case, taken, taken / unit)


if __name__ == "__main__":
    main(attacks, cost, agreement, alarms, million, tracking)
