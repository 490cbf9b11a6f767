"""What sets each cluster apart, in the user's own columns and units."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..frames.codec import Codec, Column
from ..frames.native import columns_of
from ..game.board import Board
from ..support.arrays import Bools, Floats, Ints
from ..support.words import as_number, as_written, isolated
from .changes import column_name

_TRAITS, _TERMS = 3, 5  # as many as one line holds
_LEAST_SHIFT = 0.4  # interquartile ranges between two medians; a smaller difference is hard to see in a plot
_LEAST_EXCESS = 0.2  # between two shares
_MOST_COLUMNS = 32  # of numbers, for each cluster: in a wider table, those whose means differ most are compared
_MOST_CATEGORIES = 32
_SAMPLE = 20_000  # rows are enough to rank terms or columns
_Trait = tuple[float, str]  # how much it sets the cluster apart, and its words


def described(board: Board) -> pd.DataFrame:
    codec = board.codec
    assert codec
    traits: list[list[_Trait]] = [[] for _ in range(board.clusters)]
    if codec.by_rows:
        traits = _leading(codec.original, board.labels, board.clusters, None)
    elif board.clusters > 1:
        compared = _worth_comparing(board, codec)
        for j, (column, cells) in enumerate(zip(codec.columns, columns_of(codec.original))):
            for own, found in zip(traits, _traits(board, j, column, cells) if j in compared else ()):
                own += found
    words = ["; ".join(text for _, text in sorted(own, key=lambda trait: -trait[0])[:_TRAITS]) for own in traits]
    words = [own or "no single column sets it apart" for own in words]
    names = pd.Index([board.name(k) for k in range(board.clusters)], name="cluster")
    return pd.DataFrame({"size": board.sizes, "description": words}, names)


def _worth_comparing(board: Board, codec: Codec) -> set[int]:
    read = [j for j, column in enumerate(codec.columns) if not column.ignored]
    numeric = np.array([j for j in read if codec.columns[j].levels is None], np.int64)
    if len(numeric) <= _MOST_COLUMNS:
        return set(read)
    sample = board.points[:: -(-len(board.points) // _SAMPLE)][:, numeric]
    shifts = np.abs(board.centres[:, numeric] - sample.mean(axis=0)) / np.maximum(sample.std(axis=0), 1e-100)
    widest = numeric[np.argsort(-shifts, axis=1)[:, :_MOST_COLUMNS]]
    return set(read) - set(numeric.tolist()) | set(widest.ravel().tolist())


def _traits(board: Board, j: int, column: Column, cells: pd.Series) -> list[list[_Trait]]:
    if column.levels is not None and len(column.levels) > min(_MOST_CATEGORIES, len(cells) // 2) and _is_prose(cells):
        return _terms(cells, board)
    masks = (board.labels == k for k in range(board.clusters))
    return [list(contrast(board.points, j, column, cells, mask)) for mask in masks]


def contrast(points: Floats, j: int, column: Column, cells: pd.Series, own: Bools) -> Iterator[_Trait]:
    """How some rows differ from the others in one column, if they do."""
    name = isolated(column_name(column.name))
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
            f"{'high' if shift > 0 else 'low'} {name} (median {as_number(ours, 4)}, against {as_number(theirs, 4)})",
        )


def _is_prose(cells: pd.Series) -> bool:
    return any(isinstance(cell, str) and " " in cell.strip() for cell in cells.iloc[:20])


def _terms(cells: pd.Series, board: Board) -> list[list[_Trait]]:
    from sklearn.feature_extraction.text import TfidfVectorizer

    step = -(-len(cells) // _SAMPLE)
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
