"""A witness: everything that anyone needs to replay a break."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from . import move as moves
from . import words
from .arrays import as_counts, as_floats, as_points
from .board import Board, histogram_board
from .documents import FORMAT, load_json, require_shallow
from .errors import IllegalMove, InputError, StrategyError, located, whole
from .files import write_bytes, write_csv
from .move import Move
from .players import Registry, as_defender
from .referee import Game, Round
from .rules import Rules, rules_from
from .seeds import digest
from .specs import Spec
from .version import VERSION


class _BoardFile(msgspec.Struct, omit_defaults=True):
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


class _WitnessFile(msgspec.Struct, kw_only=True):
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
    seal: str = ""
    changed_rows: list[int] | None = None  # for readers: the moved rows, as the user's file numbers them
    move: MoveFile
    board: _BoardFile


def _listed(array: Any) -> Any:
    return None if array is None else array.tolist()


@dataclass(frozen=True, eq=False)
class Witness:
    """The claim that `move`, at `budget`, leaves `survivors` < `keep` clusters."""

    board: Board
    rules: Rules
    defender: Spec
    seed: int
    eta: float
    move: Move
    budget: int
    keep: int
    survivors: int
    defender_name: str
    adversary: str
    attack: str
    _fault: str | None = field(default=None, repr=False)  # why the file that it came from cannot hold

    def _seal(self, rules: dict[str, Any]) -> str:
        move = self.move if len(self.move.counts) else Move()
        claim = [rules, self.defender, self.seed, self.eta, self.budget, self.keep, self.survivors]
        return digest(self.board._fingerprint, claim, move.rows, move.points, move.counts)

    def save(self, path: str | Path) -> None:
        """Write the witness as JSON. It holds the whole board, so it holds the user's data."""
        board, rows, rules = self.board, self.move.rows, asdict(self.rules)
        geometry = () if board.histogram else (board.points, board.centres, board.covariances)
        stored = _BoardFile(board.counts.tolist(), board.labels.tolist(), *map(_listed, geometry))
        stored.names, stored.columns = (list(part) if part else None for part in (board.names, board.columns))
        stored.row_numbers = _listed(board.row_numbers)
        document = _WitnessFile(
            format=FORMAT, kind="witness", version=VERSION, defender_name=self.defender_name,
            adversary=self.adversary, attack=self.attack, budget=self.budget, keep=self.keep,
            survivors=self.survivors, eta=self.eta, seed=self.seed, defender=self.defender, rules=rules,
            seal=self._seal(rules), move=MoveFile.of(self.move), board=stored,
            changed_rows=None if rows is None or board.row_numbers is None else board.row_numbers[rows].tolist(),
        )  # fmt: skip
        write_bytes(Path(path), msgspec.json.encode(document) + b"\n")

    @staticmethod
    def load(path: str | Path) -> "Witness":
        """Read a witness. Nothing that it names is imported or run until it is replayed."""
        stored = load_json(Path(path), _WitnessFile, "witness")
        with located(path):
            require_shallow(stored.defender)
            board, rules = _board_from(stored.board), rules_from(stored.rules)
            seed, budget = whole("seed", stored.seed, 0, 2**32 - 1), whole("budget", stored.budget)
        try:
            move, fault = stored.move.move(), None
        except IllegalMove as error:
            move, fault = Move(), str(error)
        claim = (stored.keep, stored.survivors, stored.defender_name, stored.adversary, stored.attack)
        witness = Witness(board, rules, stored.defender, seed, stored.eta, move, budget, *claim)
        if fault is None and witness._seal(stored.rules) != stored.seal:
            fault = "the file was edited after it was written"
        object.__setattr__(witness, "_fault", fault)
        return witness

    def to_csv(self, path: str | Path) -> None:
        """Write the corrupted data, in the board's order, with the moved and added rows marked."""
        moves.check(self.board, self.rules, self.move, self.budget)
        board = self.board
        if board.histogram:
            data = moves.apply(board, self.move)
            write_csv(Path(path), ["item", "count"], zip(map(board._item, data.points[:, 0]), data.counts.tolist()))
            return
        columns = board.columns or [f"x{j + 1}" for j in range(board.points.shape[1])]
        extras = [name if name not in columns else f"advgame_{name}" for name in ("label", "count", "row", "changed")]
        write_csv(Path(path), [*columns, *extras], self._corrupted_rows())

    def _corrupted_rows(self) -> Iterator[list[Any]]:
        board, move = self.board, self.move
        numbers = np.arange(len(board.counts)) if board.row_numbers is None else board.row_numbers
        names = [*(board.name(k) for k in range(board.clusters)), -1]
        landed: dict[int, list[int]] = {}
        if move.points is not None:
            for entry in np.flatnonzero(move.counts).tolist():
                landed.setdefault(-1 if move.rows is None else int(move.rows[entry]), []).append(entry)
        for row, left in [*enumerate(moves.untouched(board, move).tolist()), (-1, 0)]:
            label, number = (names[board.labels[row]], int(numbers[row])) if row >= 0 else (-1, "")
            if left:
                yield [*board.points[row].tolist(), label, left, number, "no"]
            for entry in landed.get(row, ()):
                yield [*np.asarray(move.points)[entry].tolist(), label, int(move.counts[entry]), number, "yes"]


def _board_from(stored: _BoardFile) -> Board:
    counts = as_counts("board.counts", stored.counts)
    if len(stored.labels) != len(counts) or not all(-1 <= label < len(counts) for label in stored.labels):
        raise InputError("board.labels must give each row's cluster, or -1")
    labels = np.array(stored.labels, dtype=np.int64)
    k = int(labels.max(initial=-1)) + 1
    if k == 0 or not np.bincount(labels[labels >= 0], counts[labels >= 0]).all():
        raise InputError("board.labels must leave no cluster without points")
    if stored.points is None:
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
        board = Board(points, counts, labels, centres, covariances, False, stored.names, stored.columns, numbers)
        named = k
    if stored.names is not None and len(stored.names) != named:
        raise InputError(f"board.names must hold {named} names")
    return board


@dataclass(frozen=True)
class Replay:
    """Whether a witness holds, and why. It is true if it does."""

    holds: bool
    reason: str
    round: Round | None = field(default=None, repr=False)

    def __bool__(self) -> bool:
        return self.holds


def replay(
    witness: Witness | str | Path,
    *,
    defender: Any = None,
    plugins: Iterable[str | Path] = (),
    allow: Iterable[str] = (),
) -> Replay:
    """Put a witness's move through the referee again.

    Code that is not part of advgame or scikit-learn must be supplied: as `defender`, in one of the
    `plugins` files, or in a module that you `allow`.
    """
    if not isinstance(witness, Witness):
        path, witness = witness, Witness.load(witness)
        with located(path):
            return replay(witness, defender=defender, plugins=plugins, allow=allow)
    board = witness.board
    player = as_defender(defender or Registry.of(plugins, allow).build("defender", witness.defender))
    game = Game(board, player, witness.rules, witness.seed, board.clusters)
    if hasattr(player, "check"):
        player.check(board, game.rules)
    if witness._fault:
        return Replay(False, witness._fault)
    try:
        played = game.play(witness.move, witness.budget)
    except StrategyError as error:
        return Replay(False, str(error))
    outcome = (
        f"a move of {words.count(played.spent, 'point')} leaves {witness.defender_name} "
        f"{played.survivors:,} of {words.count(board.clusters, 'cluster')}"
    )
    if played.eta != witness.eta:
        return Replay(False, f"its eta is {witness.eta:g}, but the rules give {played.eta:g}", played)
    if played.survivors >= witness.keep:
        return Replay(False, f"{outcome}, and the claim is fewer than {witness.keep:,}", played)
    return Replay(True, outcome + (f", by a crash ({played.crash})" if played.crash else ""), played)
