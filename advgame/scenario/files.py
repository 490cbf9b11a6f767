"""From a scenario's [data] to a board, when it names a file or a data set."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ..game.board import Board, thin_clusters
from ..game.exact.solver import ExactGame
from ..game.game import rules_for
from ..game.goal import goals_for
from ..game.rules import Rules
from ..players.registry import Registry
from ..players.specs import label_of
from ..reading.cells import read_table
from ..reading.choices import Choices, RowNumbers, conditions, separator
from ..reading.columns import Reader
from ..reading.items import Items
from ..reading.points import Points
from ..reading.table import Table
from ..support import limits
from ..support.arrays import Bools, Floats
from ..support.errors import InputError, located, one_of, whole
from .schema import Data, bundled

DATASETS = ("iris", "wine", "breast_cancer", "digits", "penguins")
_REFERENCE = "rrem"


def open_table(data: Data, folder: Path, *also_named: str) -> tuple[Reader, str]:
    """A reader for the data's file, and what messages call that file."""
    if data.decimal not in (None, ".", ","):
        raise InputError('decimal must be "." or ","')
    where, columns = conditions(data.where), data.columns.split(",") if isinstance(data.columns, str) else data.columns
    items = data.item.split(",") if data.item and "," in data.item else ()
    named = [data.label, data.count, data.item, *items, *(columns or ()), *(own.column for own in where), *also_named]
    choices = Choices(
        named=tuple(name for name in named if name),
        sep=separator(data.sep),
        sheet=None if data.sheet is None else str(data.sheet),
        header=None if data.header is None else whole("header", data.header),
        decimal=data.decimal,
        where=where,
        exclude=_names(data.exclude),
        include=_names(data.include),
        drop_rows=RowNumbers.of("drop_rows", data.drop_rows),
        keep_rows=RowNumbers.of("keep_rows", data.keep_rows),
        exact_labels=bool(data.exact_labels),
        add_up=bool(data.add_up),
        has_counts=data.count is not None,
    )
    path = Path("-") if data.file == "-" else folder / str(data.file).replace("\\", "/")
    table, place = read_table(path, choices), "standard input" if data.file == "-" else str(path)
    with located(place):
        return Reader(table, choices), place


def _names(given: str | int | list[str | int] | None) -> tuple[str, ...]:
    return tuple(str(name) for name in (given if isinstance(given, list) else [given]) if name is not None)


def _winners_and_limits(clusters: int | None, counts: Floats) -> tuple[Bools, list[int | None]]:
    """The true clusters, and the exact budgets to lose one of them and to lose all."""
    board = Board.from_counts(counts, clusters and min(clusters, len(counts)))
    rules = rules_for(board, Rules())
    goals = goals_for(board, rules, {board.clusters, 1})
    return board.labels >= 0, [ExactGame(board, rules).price(goal) for goal in goals]


def named_columns(columns: str | list[str] | None, reader: Reader) -> list[str] | None:
    if isinstance(columns, str):
        return [columns] if columns in reader.frame else [name.strip() for name in columns.split(",") if name.strip()]
    return columns


def board_of_table(
    data: Data, folder: Path, seed: int, registry: Registry
) -> tuple[Board, tuple[str, ...], str | None]:
    """The board, the notes on how it was read, and the clusterer whose answer stands for the truth, if any does."""
    label = data.label
    if data.file is not None:
        reader, place = open_table(data, folder)
    else:
        with located("data"):
            place = one_of("dataset", data.dataset, DATASETS)
        reader, label = Reader(_dataset(place), Choices()), None if data.clusters or data.reference else "label"
    with located(place):
        columns = named_columns(data.columns, reader)
        if data.dataset is not None and columns is None:
            columns = [name for name in reader.frame if name != "label"]
        found = reader.read(columns, label, data.count, data.item, partial(_winners_and_limits, data.clusters))
        notes = reader.notes if data.file else []
        if isinstance(found, Items):
            return replace(Board.from_counts(found.counts, data.clusters), names=found.names), tuple(notes), None
        reference = None
        if found.labels is None:
            reference = _label_by_reference(found, data, seed, registry)
            notes.append(
                f"with no labels, the truth is {reference}'s clustering of the clean data, so the result is stability"
            )
        elif data.reference is not None:
            raise InputError("with a label the truth is known, so reference has no use; remove one")
        board = Board.from_points(found.points, found.labels, found.counts)
        names = [found.names[int(code)] for code in board.names or ()] if found.names else board.names
        board = replace(board, names=names, columns=found.columns, row_numbers=found.rows)
        if reference is None and data.clusters not in (None, board.clusters):
            raise InputError(f"clusters is {data.clusters}, but {label!r} holds {board.clusters} labels; drop clusters")
        return board, (*notes, *thin_clusters(board)), reference


def _label_by_reference(found: Points, data: Data, seed: int, registry: Registry) -> str:
    """Give the points the labels of one clustering, and name the clusterer."""
    from ..players.truth import own_labels

    if data.clusters is None and data.reference is None:
        raise InputError(
            "the true clusters are unknown; give --label COLUMN, --clusters K or --count COLUMN "
            "(label, clusters or count in a scenario)"
        )
    k = None if data.clusters is None else whole("clusters", data.clusters, 1, limits.CLUSTERS)
    spec = data.reference if isinstance(data.reference, dict) else {"use": data.reference or _REFERENCE}
    clusterer = registry.build("defender", registry.sized(spec, k))
    found.labels = own_labels(clusterer, found.points, found.counts, k, seed, found.columns)
    return label_of(clusterer)


def _dataset(name: str) -> Table:
    if name == "penguins":
        table = read_table(bundled()["leaderboard"].with_name("penguins.csv"), Choices())
        return Table(table.frame.rename(columns={"species": "label"}), table.separator)
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name}")()
    frame = pd.DataFrame(bunch.data, columns=list(bunch.feature_names), index=pd.RangeIndex(1, len(bunch.data) + 1))
    return Table(frame.assign(label=np.asarray(bunch.target_names).astype(str)[bunch.target]))
