"""Slow, obvious references. They share no code with the package."""

import math
from itertools import combinations, permutations

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.special import expit, logsumexp
from scipy.stats import multivariate_normal


def top_k_survivors(true, others, places, ties):
    """How many of the counts in `true` make a list of the largest."""
    items = [(count, True) for count in true] + [(count, False) for count in others]
    favoured = ties == "defender"
    ranked = sorted((item for item in items if item[0] > 0), key=lambda item: (item[0], item[1] == favoured))
    return sum(is_true for _, is_true in ranked[-places:])


def exhaustive_budget(counts, clusters, places, keep, threat, ties):
    """Breadth-first search over histograms, one point at a time."""
    start = (*sorted(counts, reverse=True), *[0] * places)
    seen, frontier, budget = {start}, {start}, 0
    while all(top_k_survivors(s[:clusters], s[clusters:], places, ties) >= keep for s in frontier):
        reached = set()
        for state in frontier:
            for source in [None] if threat == "add" else [i for i, count in enumerate(state) if count]:
                for target in [None] if threat == "remove" else range(len(state)):
                    after = [count - (i == source) + (i == target) for i, count in enumerate(state)]
                    reached.add((*sorted(after[:clusters]), *sorted(after[clusters:])))
        frontier, budget = reached - seen, budget + 1
        seen |= reached
    return budget


def integer_program_budget(counts, clusters, places, keep, threat, ties):
    """The cheapest change after which at most keep - 1 true items are listed, with no choice made in advance.

    Each true item may be marked lost, and any item may be marked listed. A lost item is empty, or else is
    no higher than a bar that `places` listed items reach.
    """
    start = np.array([*sorted(counts, reverse=True), *[0] * places])
    n, big = len(start), 2 * (places + 1) * int(start.sum()) + 2
    up, down, listed, lost = (np.arange(n) + n * block for block in range(4))
    bar, full, cost = 4 * n, 4 * n + 1, 4 * n + 2
    rules = []

    def at_most(limit, *terms):
        row = np.zeros(4 * n + 3)
        for where, factor in terms:
            row[where] += factor
        rules.append(LinearConstraint(row, -np.inf, limit))

    for i in range(n):
        margin = int(ties == "defender" and i >= clusters)  # a true item may still lose a tie to another
        at_most(big + start[i] - margin, (bar, 1), (up[i], -1), (down[i], 1), (listed[i], big))
        at_most(1, (listed[i], 1), (lost[i], 1))
        at_most(big - start[i], (up[i], 1), (down[i], -1), (bar, -1), (lost[i], big))
        at_most(big - start[i], (up[i], 1), (down[i], -1), (full, -big), (lost[i], big))
    at_most(0, (listed, -1), (full, places))
    at_most(keep - 1 - clusters, (lost, -1))
    at_most(0, (up, 1), (cost, -1))
    at_most(0, (down, 1), (cost, -1))
    low, high = np.zeros(4 * n + 3), np.ones(4 * n + 3)
    high[up], high[down] = big * (threat != "remove"), start * (threat != "add")
    high[lost[clusters:]], low[bar], high[bar], high[cost] = 0, 1, big // 2, np.inf
    if threat == "replace":
        at_most(0, (up, 1), (down, -1))
        at_most(0, (up, -1), (down, 1))
    solved = milp(np.eye(4 * n + 3)[cost], constraints=rules, integrality=1, bounds=Bounds(low, high))
    return round(solved.fun)


def most_matched(edges):
    """The size of a maximum matching, by trying every pairing."""
    rows, columns = edges.shape
    for size in range(min(rows, columns), 0, -1):
        for chosen in combinations(range(rows), size):
            if any(edges[chosen, order].all() for order in permutations(range(columns), size)):
                return size
    return 0


def em_step(X, w, mixture, rule="em", eta=0.0, noise=None):
    """One iteration. `mixture` is (weights, means, covariances), and `noise` is (weight, density)."""
    joint = np.column_stack([math.log(p) + multivariate_normal(mean, cov).logpdf(X) for p, mean, cov in zip(*mixture)])
    if noise:
        joint = np.column_stack([joint + math.log(1 - noise[0]), np.full(len(X), math.log(noise[0] * noise[1]))])
    score = joint.max(axis=1) if rule == "hard" else logsumexp(joint, axis=1)
    posterior = (joint == score[:, None]) * 1.0 if rule == "hard" else np.exp(joint - score[:, None])
    copies = np.repeat(np.arange(len(X)), w)
    kept = copies[np.argsort(score[copies])][math.ceil(len(copies) * eta - 1e-9) :]
    if rule in ("trim", "hard"):
        w = np.bincount(kept, minlength=len(X))
    elif rule == "soft":
        w = w * expit(score - score[kept].min())
    elif rule == "raw":
        w = w * expit(np.exp(score))
    shares = posterior * w[:, None]
    if noise:
        noise, shares = (min(shares[:, -1].sum() / w.sum(), eta), noise[1]), shares[:, :-1]
    means = [np.average(X, axis=0, weights=share) for share in shares.T]
    covariances = [np.atleast_2d(np.cov(X.T, aweights=share, bias=True)) for share in shares.T]
    return (shares.sum(axis=0) / shares.sum(), np.array(means), np.array(covariances)), noise


def clipping_loss(values, weights, clipped):
    """Twice the negative log likelihood, up to a constant, of eigenvalues moved to `clipped`."""
    return float(weights @ (np.log(clipped) + values / clipped).sum(axis=1))


def best_clipping_loss(values, weights, ratio):
    floors = np.geomspace(values.min() / ratio, values.max(), 4000)
    return min(clipping_loss(values, weights, values.clip(floor, ratio * floor)) for floor in floors)


def exhaustive_margin(counts, item, places, threat, ties, onto):
    """The fewest changes that push one item off the list, or bring it `onto` it; None if no change does."""

    def reached(own, others):
        wins_ties = onto == (ties == "adversary")
        ahead = sum(other > own or (other == own and not wins_ties) for other in others)
        return onto == (own > 0 and ahead < places)

    start = (counts[item], *sorted([*counts[:item], *counts[item + 1 :], *[0] * places]))
    seen, frontier, budget = {start}, {start}, 0
    while frontier and not any(reached(state[0], state[1:]) for state in frontier):
        following = set()
        for state in frontier:
            for source in [None] if threat == "add" else [i for i, count in enumerate(state) if count]:
                for target in [None] if threat == "remove" else range(len(state)):
                    after = [count - (i == source) + (i == target) for i, count in enumerate(state)]
                    following.add((after[0], *sorted(after[1:])))
        frontier, budget = following - seen, budget + 1
        seen |= following
    return budget if frontier else None


def members_survive(truth, groups):
    """For each true cluster, whether some group holds most of its rows, and is mostly its rows. Noise is -1."""
    found = [groups == g for g in set(groups) - {-1}]
    return [
        any(2 * ((truth == k) & group).sum() > max((truth == k).sum(), group.sum()) for group in found)
        for k in range(truth.max() + 1)
    ]


def lost_in_an_audit(clean, labels, corrupted, after, touched, threat):
    """The clusters that fail the members test twice: on the untouched rows, and with those that stayed."""
    rows = [row for row in range(len(clean)) if threat != "remove" or row not in touched]
    group = dict(zip(rows, after))
    low, high = np.percentile(clean, [25, 75], axis=0)

    def distance(row, k):
        return np.linalg.norm((row - clean[labels == k].mean(axis=0)) / (high - low))

    def stayed(row):
        farthest = max(distance(member, labels[row]) for member in clean[labels == labels[row]])
        return distance(corrupted[row], labels[row]) <= farthest + 1e-6

    def survives(k, counted):
        own = [row for row in counted if labels[row] == k]
        groups = [[row for row in counted if group[row] == g] for g in set(after) - {-1}]
        return any(2 * len(set(own) & set(other)) > max(len(own), len(other)) for other in groups)

    untouched = [row for row in rows if row not in touched]
    with_stayed = [row for row in rows if row not in touched or stayed(row)]
    return [k for k in sorted(set(labels) - {-1}) if not survives(k, untouched) and not survives(k, with_stayed)]
