"""What sets each cluster apart, in the user's own columns and units."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..frames.codec import Column
from ..frames.native import columns_of
from ..game.board import Board
from ..support.arrays import Bools, Floats, Ints
from ..support.words import as_written, isolated, joined
from .subject import Subject

_TRAITS, _TERMS, _CENTRAL = 3, 5, 3  # as many as one line holds
_LEAST_SHIFT = 0.4  # interquartile ranges between two medians; a smaller difference is hard to see in a plot
_LEAST_EXCESS = 0.2  # between two shares
_MOST_COLUMNS = 64  # a wider table is an embedding, whose columns mean nothing alone
_MOST_CATEGORIES = 32
_READ_DOCUMENTS = 20_000  # are enough to rank terms
_Trait = tuple[float, str]  # how much it sets the cluster apart, and its words


def described(subject: Subject) -> pd.DataFrame:
    board, codec = subject.board, subject.codec
    traits: list[list[_Trait]] = [[] for _ in range(board.clusters)]
    if codec.by_rows:
        traits = _leading(codec.original, board.labels, board.clusters, None)
    elif len(codec.columns) <= _MOST_COLUMNS and board.clusters > 1:
        for j, (column, cells) in enumerate(zip(codec.columns, columns_of(codec.original))):
            for own, found in zip(traits, [] if column.ignored else _traits(board, j, column, cells)):
                own += found
    words = ["; ".join(text for _, text in sorted(own, key=lambda trait: -trait[0])[:_TRAITS]) for own in traits]
    if not all(words):
        words = [own or typical for own, typical in zip(words, _most_typical(subject))]
    names = pd.Index([board.name(k) for k in range(board.clusters)], name="cluster")
    return pd.DataFrame({"size": board.sizes, "description": words}, names)


def _traits(board: Board, j: int, column: Column, cells: pd.Series) -> list[list[_Trait]]:
    if column.levels is not None and len(column.levels) > min(_MOST_CATEGORIES, len(cells) // 2) and _is_prose(cells):
        return _terms(cells, board)
    masks = (board.labels == k for k in range(board.clusters))
    return [list(contrast(board.points, j, column, cells, mask)) for mask in masks]


def contrast(points: Floats, j: int, column: Column, cells: pd.Series, own: Bools) -> Iterator[_Trait]:
    """How some rows differ from the others in one column, if they do."""
    name = isolated(column.name, 60) if isinstance(column.name, str) else f"column {column.name}"
    present = np.ones(len(own), bool) if column.flag is None else points[:, column.flag] == 0
    values, inside = points[present, j], own[present]
    if inside.all() or not inside.any():
        return
    if column.levels is not None or ((values == values.min()) | (values == values.max())).all():
        distinct, tally = np.unique(values[inside], return_counts=True)
        holds = values == distinct[tally.argmax()]
        ours, theirs = holds[inside].mean(), holds[~inside].mean()
        cell = cells.iloc[np.flatnonzero(present)[holds.argmax()]]
        if ours > 0.5 and ours - theirs >= _LEAST_EXCESS and not np.ndim(cell):
            value = "missing" if pd.isna(cell) else isolated(as_written(cell), 60)
            yield 2 * (ours - theirs), f"{name} mostly {value} ({ours:.0%}, against {theirs:.0%})"
        return
    ours, theirs = float(np.median(values[inside])), float(np.median(values[~inside]))
    shift = (ours - theirs) / (np.subtract(*np.percentile(values, [75, 25])) or values.std())
    if abs(shift) >= _LEAST_SHIFT:
        yield (
            abs(shift),
            f"{'high' if shift > 0 else 'low'} {name} (median {_rounded(ours)}, against {_rounded(theirs)})",
        )


def _rounded(value: float) -> str:
    return as_written(float(round(value, 1) if abs(value) >= 100 else f"{value:.4g}"))


def _is_prose(cells: pd.Series) -> bool:
    return any(isinstance(cell, str) and " " in cell.strip() for cell in cells.iloc[:20])


def _terms(cells: pd.Series, board: Board) -> list[list[_Trait]]:
    from sklearn.feature_extraction.text import TfidfVectorizer

    step = -(-len(cells) // _READ_DOCUMENTS)
    vectoriser = TfidfVectorizer(stop_words="english")
    try:
        matrix = vectoriser.fit_transform([cell if isinstance(cell, str) else "" for cell in cells.iloc[::step]])
    except ValueError:  # it holds no word
        return []
    return _leading(matrix, board.labels[::step], board.clusters, vectoriser.get_feature_names_out())


def _leading(matrix: Any, labels: Ints, clusters: int, terms: Any) -> list[list[_Trait]]:
    """The columns of a sparse matrix whose mean in each cluster most exceeds their mean in the whole."""
    whole, found = np.asarray(matrix.mean(axis=0)).ravel(), []
    for k in range(clusters):
        excess = np.asarray(matrix[labels == k].sum(axis=0)).ravel() / max(np.count_nonzero(labels == k), 1) - whole
        top = [j for j in np.argsort(-excess, kind="stable")[:_TERMS].tolist() if excess[j] > 0]
        names = [str(j) if terms is None else isolated(terms[j], 30) for j in top]
        found.append(
            [(np.inf, f"leading {'columns' if terms is None else 'terms'}: {', '.join(names)}")] if top else []
        )
    return found


def _most_typical(subject: Subject) -> Iterator[str]:
    """The rows nearest to each cluster's mean."""
    from sklearn.metrics import euclidean_distances

    features = subject.features(subject.codec.table())
    features = subject.board.points if features is None else features
    for rows in subject.board.members:
        own = features[rows] if sparse.issparse(features) else np.nan_to_num(features[rows], posinf=0, neginf=0)
        distances = euclidean_distances(own, np.asarray(own.mean(axis=0)).reshape(1, -1))[:, 0]
        central = subject.codec.index[rows[np.argsort(distances, kind="stable")[:_CENTRAL]]]
        yield f"most central rows: {joined([isolated(label, 40) for label in central])}"
