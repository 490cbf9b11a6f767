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
_ROUNDS = 8  # of reweighting raise the least agreement with Ward on real tables from 0.92 to 0.97; more add little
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
    """A k-means on each cluster's rows. Rows that then get another label count double, and the k-means goes on."""
    rng, plain, weights = np.random.default_rng(seed), _with_means(features, labels, names), np.ones(len(labels))
    samples = [np.sort(rng.permutation(np.flatnonzero(labels == name))[:_LANDMARK_ROWS]) for name in names]
    radii = Refit.trusting(features[labels >= 0], plain.anchors, plain.metric).radii
    landmarks: list[Any] = ["k-means++"] * len(names)
    best, fewest = plain, len(labels) + 1
    for _ in range(_ROUNDS):
        landmarks = [_k_means(features[rows], start, weights[rows], seed) for rows, start in zip(samples, landmarks)]
        offsets = tuple(own - anchor for own, anchor in zip(landmarks, plain.anchors))
        shapes = plain._replace(metric=replace(plain.metric, landmarks=offsets))
        if labels.min() < 0:
            shapes = _with_edges(shapes, features, labels, radii)
        is_wrong = shapes.labels(features) != labels
        if is_wrong.sum() < fewest:
            best, fewest = shapes, is_wrong.sum()
        if not fewest:
            break
        weights[is_wrong] *= 2
    return best


def _with_edges(shapes: Shapes, features: Any, labels: Ints, radii: Floats) -> Shapes:
    distances = shapes.metric.distances(features, shapes.anchors)
    nearest = shapes.metric.nearest(distances)
    lengths = chosen(distances, nearest)
    edges = [
        _edge(lengths[(nearest == k) & (labels == name)], lengths[(nearest == k) & (labels < 0)], radii[k])
        for k, name in enumerate(shapes.names)
    ]
    return shapes._replace(metric=replace(shapes.metric, edges=np.array(edges)))


def _k_means(rows: Any, start: Any, weights: Floats, seed: int) -> Floats:
    count = int(np.clip(rows.shape[0] // _ROWS_FOR_A_LANDMARK, 1, _MOST_LANDMARKS))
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
