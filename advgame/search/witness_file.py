"""A witness as it is stored. docs/formats.md lists the fields."""

from typing import Any

import msgspec
import numpy as np

from ..game.board import Board, WideBoard, histogram_board
from ..game.move import Move
from ..support.arrays import Ints, as_counts, as_floats, as_points
from ..support.errors import InputError
from .table_file import TableFile, codec_from


class BoardFile(msgspec.Struct, omit_defaults=True):
    counts: list[int]
    labels: list[int]
    points: list[list[float]] | None = None  # a histogram has none, nor centres or covariances
    centres: list[list[float]] | None = None
    covariances: list[list[list[float]]] | None = None
    names: list[str] | None = None
    columns: list[str] | None = None
    row_numbers: list[int] | None = None


class MoveFile(msgspec.Struct):
    counts: list[float | int]
    rows: list[float | int] | None = None
    points: list[list[float]] | None = None

    @staticmethod
    def of(move: Move) -> "MoveFile":
        return MoveFile(move.counts.tolist(), _listed(move.rows), _listed(move.points))

    def move(self) -> Move:
        return Move(self.rows, self.points or None, self.counts) if self.counts else Move()


class WitnessFile(msgspec.Struct, kw_only=True):
    format: int
    kind: str
    version: str
    defender_name: str
    adversary: str
    attack: str
    budget: int
    keep: int
    survivors: int
    eta: float
    seed: int
    defender: dict[str, Any]
    rules: dict[str, Any]
    scoring: str | None = None  # a key of `SCORINGS`
    seal: str = ""
    changed_rows: list[int] | None = None  # for readers: the moved rows, as the user's file numbers them
    move: MoveFile
    board: BoardFile
    table: TableFile | msgspec.UnsetType = msgspec.UNSET  # in an audit


def _listed(array: Any) -> Any:
    return None if array is None else array.tolist()


def stored_board(board: Board) -> BoardFile:
    stored = BoardFile(board.counts.tolist(), board.labels.tolist(), row_numbers=_listed(board.row_numbers))
    if not board.histogram:
        stored.centres = board.centres.tolist()
        if not isinstance(board, WideBoard):  # the table gives a wide board's, and they would triple the file
            stored.points = board.points.tolist()
            stored.covariances = board.covariances.tolist()
    stored.names = list(board.names) if board.names else None
    stored.columns = list(board.columns) if board.columns else None
    return stored


def board_from(stored: BoardFile, table: TableFile | None) -> Board:
    counts = as_counts("board.counts", stored.counts)
    if len(stored.labels) != len(counts) or not all(-1 <= label < len(counts) for label in stored.labels):
        raise InputError("board.labels must give each row's cluster, or -1")
    labels = np.array(stored.labels, dtype=np.int64)
    k = int(labels.max(initial=-1)) + 1
    if k == 0 or not np.bincount(labels[labels >= 0], counts[labels >= 0]).all():
        raise InputError("board.labels must leave no cluster without points")
    if table and (counts != 1).any():
        raise InputError("a table's board.counts must all be 1")
    if table and stored.points is None:
        board, named = _wide_board(stored, table, counts, labels), k
    elif stored.points is None:
        if not np.array_equal(labels[labels >= 0], np.arange(k)):
            raise InputError("a histogram's board.labels must number its clusters in order")
        board, named = histogram_board(counts, labels, stored.names), len(counts)
    else:
        points, centres = as_points("board.points", stored.points), as_points("board.centres", stored.centres)
        covariances, d = as_floats("board.covariances", stored.covariances), points.shape[1]
        numbers = None if stored.row_numbers is None else as_counts("board.row_numbers", stored.row_numbers)
        found = (len(points), centres.shape, covariances.shape, len(stored.columns or range(d)))
        if found != (len(counts), (k, d), (k, d, d), d) or (numbers is not None and len(numbers) != len(counts)):
            raise InputError("the board's arrays differ in length")
        spread = np.sqrt(np.einsum("kjj->kj", covariances).clip(0, 1e202))
        if (np.abs(covariances) > 1.001 * spread[:, :, None] * spread[:, None, :]).any():
            raise InputError("board.covariances are not covariances")
        codec = codec_from(table, points)[0] if table else None
        board = Board(points, counts, labels, centres, covariances, False, stored.names, stored.columns, numbers, codec)
        named = k
    if stored.names is not None and len(stored.names) != named:
        raise InputError(f"board.names must hold {named} names")
    return board


def _wide_board(stored: BoardFile, table: TableFile, counts: Ints, labels: Ints) -> Board:
    codec, points = codec_from(table, None)
    centres = as_points("board.centres", stored.centres, wide=True)
    if len(points) != len(counts) or centres.shape != (labels.max() + 1, points.shape[1]):
        raise InputError("the board's arrays differ in length")
    return WideBoard(points, counts, labels, centres, centres[:0], False, stored.names, stored.columns, None, codec)
