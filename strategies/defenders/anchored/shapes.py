"""The anchors and the metric that reproduce a clusterer's labels: its centres, or else landmarks and edges."""

import warnings
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from advgame import InputError
from advgame.toolkit import Floats, Ints

from ..row_by_row import known_class
from .metric import Metric, chosen, mean_of
from .refit import Refit

_ROWS_FOR_A_LANDMARK = 5  # fewer would copy the table
_MOST_LANDMARKS = 64  # of a cluster; each costs a distance for every row
_LANDMARK_ROWS = 20_000  # of a cluster are enough to place those
_REWEIGHTINGS = 4  # raise the agreement with Ward on the hardest real table from 0.92 to 0.96; more add little
_BY_NEAREST_CENTRE = ("KMeans", "MiniBatchKMeans", "GaussianMixture")  # only ties and rounding give another label


class Shapes(NamedTuple):
    names: Ints  # the clusters' numbers
    anchors: Floats
    metric: Metric

    def labels(self, features: Any) -> Ints:
        return np.append(self.names, -1)[self.metric.groups(self.metric.distances(features, self.anchors))]


def shapes_of(clusterer: Any, features: Any, labels: Ints, landmarks: bool | str, seed: int) -> Shapes:
    """Under "auto", landmarks are taken if they give more rows their own label than one centre for each does."""
    names = np.unique(labels[labels >= 0])
    if not len(names):
        raise InputError("the clusterer calls every trusted row noise, so there is nothing to keep; tune it")
    centres = own_centres(clusterer, features.shape[1])
    if centres is not None:
        plain = Shapes(np.arange(len(centres)), centres, Metric.of(clusterer, len(centres)))
    else:
        plain = _with_means(features, labels, names)
    if not landmarks:
        return plain
    if landmarks != "auto":
        return _with_landmarks(features, labels, names, seed)
    if known_class(clusterer) in _BY_NEAREST_CENTRE or (same := plain.labels(features) == labels).all():
        return plain
    marked = _with_landmarks(features, labels, names, seed)
    keeps_noise = marked.metric.edges is not None
    return marked if keeps_noise or np.sum(marked.labels(features) == labels) > same.sum() else plain


def own_centres(clusterer: Any, width: int) -> Floats | None:
    centres: Any = getattr(clusterer, "cluster_centers_", getattr(clusterer, "means_", None))
    if centres is None or sparse.issparse(centres) or np.shape(centres)[1:] != (width,):
        return None
    return np.array(centres, dtype=np.float64)


def _with_means(features: Any, labels: Ints, names: Ints) -> Shapes:
    means = np.array([mean_of(features[labels == name]) for name in names])
    return Shapes(names, means, Metric(np.zeros(len(names))))


def _with_landmarks(features: Any, labels: Ints, names: Ints, seed: int) -> Shapes:
    _, anchors, metric = _with_means(features, labels, names)
    rng = np.random.default_rng(seed)
    samples = [features[np.sort(rng.permutation(np.flatnonzero(labels == name))[:_LANDMARK_ROWS])] for name in names]
    metric = replace(metric, landmarks=tuple(own - anchor for own, anchor in zip(_landmarks(samples, seed), anchors)))
    if labels.min() >= 0:
        return Shapes(names, anchors, metric)
    distances = metric.distances(features, anchors)
    nearest = metric.nearest(distances)
    lengths, radii = chosen(distances, nearest), Refit.trusting(features[labels >= 0], anchors, metric).radii
    edges = [
        _edge(lengths[(nearest == k) & (labels == name)], lengths[(nearest == k) & (labels < 0)], radii[k])
        for k, name in enumerate(names)
    ]
    return Shapes(names, anchors, replace(metric, edges=np.array(edges)))


def _landmarks(clusters: list[Any], seed: int) -> list[Floats]:
    """A k-means on each cluster's rows. Rows that are nearer another's landmarks then count double, and it goes on."""
    counts = [int(np.clip(rows.shape[0] // _ROWS_FOR_A_LANDMARK, 1, _MOST_LANDMARKS)) for rows in clusters]
    weights = [np.ones(rows.shape[0]) for rows in clusters]
    landmarks = [_k_means(rows, count, "k-means++", None, seed) for rows, count in zip(clusters, counts)]
    for _ in range(_REWEIGHTINGS):
        metric = Metric(np.zeros(len(clusters)), landmarks=tuple(landmarks))
        origins = np.zeros((len(clusters), landmarks[0].shape[1]))
        for k, rows in enumerate(clusters):
            is_wrong = metric.nearest(metric.distances(rows, origins)) != k
            if is_wrong.any():
                weights[k][is_wrong] *= 2
                landmarks[k] = _k_means(rows, counts[k], landmarks[k], weights[k], seed)
    return landmarks


def _k_means(rows: Any, count: int, start: Any, weights: Floats | None, seed: int) -> Floats:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # repeated rows may give repeated landmarks
        fitted = KMeans(count, init=start, n_init=1, random_state=seed).fit(rows, sample_weight=weights)
    return np.asarray(fitted.cluster_centers_, np.float64)


def _edge(members: Floats, noise: Floats, radius: float) -> float:
    """The distance that puts the fewest members outside and noise inside. Of several, the farthest."""
    members, noise = np.sort(members), np.sort(noise)
    limits = np.r_[0.0, members]
    wrong = np.searchsorted(noise, limits, side="right") - np.searchsorted(members, limits, side="right")
    last_inside = limits[wrong == wrong.min()].max()
    first_outside = noise[noise > last_inside].min(initial=np.inf)
    # Halfway leaves both sides the widest margin. With no noise near, the edge lies a radius past the members.
    return float(last_inside + min((first_outside - last_inside) / 2, radius))
