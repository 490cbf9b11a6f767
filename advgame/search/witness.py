"""A witness: everything that anyone needs to replay a break."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from ..formats.witnesses import defender_of, scoring_of
from ..game import move as moves
from ..game.board import Board, fingerprint, item_name
from ..game.legality import Legality
from ..game.move import Move
from ..game.rules import SCORINGS, Rules, rules_from, stored_rules
from ..players.specs import Spec
from ..support.documents import FORMAT, load_json, require_shallow
from ..support.errors import IllegalMove, InputError, located, one_of, whole
from ..support.files import write_bytes, write_csv, write_frame
from ..support.seeds import digest
from ..version import VERSION
from .table_file import TableFile, table_file
from .witness_file import MoveFile, WitnessFile, board_from, stored_board


@dataclass(frozen=True, eq=False)
class Witness:
    """The claim that a move breaks a defender, with all that `replay` needs to check it.

    Attributes
    ----------
    board : Board
    rules : Rules
    defender : dict
        The defender as plain data, like a scenario's table.
    seed : int
        The defender's.
    eta : float
        The corrupted share that the defender was told.
    move : Move
    budget, keep, survivors : int
        The claim: at `budget`, the move leaves `survivors` clusters, which is fewer than `keep`.
    defender_name, adversary, attack : str
        The players' labels, and the attack that won.
    version : str
        Of the advgame that found the break.

    Examples
    --------
    >>> advgame.breaking_budget(advgame.Board.from_counts([50, 30, 20]), "top-k").witness.save("w.json")
    >>> advgame.Witness.load("w.json").budget
    10
    """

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
    version: str = field(default=VERSION, kw_only=True)

    def save(self, path: str | Path) -> None:
        """Write the witness to `path` as JSON. It holds every row, in the columns that the defender reads."""
        board, rows, rules = self.board, self.move.rows, stored_rules(self.rules)
        table = table_file(board.codec) if board.codec else None
        scoring = next(name for name, kind in SCORINGS.items() if type(self.rules) is kind)
        document = WitnessFile(
            format=FORMAT,
            kind="witness",
            version=self.version,
            defender_name=self.defender_name,
            adversary=self.adversary,
            attack=self.attack,
            budget=self.budget,
            keep=self.keep,
            survivors=self.survivors,
            eta=self.eta,
            seed=self.seed,
            defender=self.defender,
            rules=rules,
            scoring=scoring,
            seal=_seal(self, rules, table, scoring),
            changed_rows=None if rows is None or board.row_numbers is None else board.row_numbers[rows].tolist(),
            move=MoveFile.of(self.move),
            board=stored_board(board),
            table=table or msgspec.UNSET,
        )
        write_bytes(Path(path), msgspec.json.encode(document) + b"\n")

    @staticmethod
    def load(path: str | Path) -> "Witness":
        """Return the witness at `path`. Nothing that it names is imported or run until it is replayed."""
        stored = load_json(Path(path), WitnessFile, "witness")
        with located(path):
            require_shallow(stored.defender)
            board = board_from(stored.board, stored.table or None)
            scoring = one_of("scoring", stored.scoring or scoring_of(stored.format, board), tuple(SCORINGS))
            rules = SCORINGS[scoring](**asdict(rules_from(stored.rules)))
            seed, budget = whole("seed", stored.seed, 0, 2**32 - 1), whole("budget", stored.budget)
        try:
            move, fault = stored.move.move(), None
        except IllegalMove as error:
            move, fault = Move(), str(error)
        claim = (stored.keep, stored.survivors, stored.defender_name, stored.adversary, stored.attack)
        witness = Witness(board, rules, stored.defender, seed, stored.eta, move, budget, *claim, version=stored.version)
        if fault is None and _seal(witness, stored.rules, stored.table or None, stored.scoring) != stored.seal:
            fault = "the file was edited after it was written"
        if fault:
            return DamagedWitness(**vars(witness), fault=fault)
        return replace(witness, defender=defender_of(stored.format, stored.defender))

    def to_csv(self, path: str | Path) -> None:
        """Write the corrupted data to `path`, in the board's order, with the moved and added rows marked.

        An audit's witness writes the table in its own columns alone, ready to fit.
        """
        Legality(self.board, self.rules).check(self.move, self.budget)
        board = self.board
        if board.histogram:
            data = moves.apply(board, self.move)
            names = (item_name(board, place) for place in data.points[:, 0])
            write_csv(Path(path), ["item", "count"], zip(names, data.counts.tolist()))
            return
        if board.codec:
            if not board.codec.fits_a_frame:
                raise InputError("this sparse table is too wide for a CSV file; an audit's `corrupted` gives it whole")
            write_frame(Path(path), board.codec.native.to_pandas(board.codec.table(self.move)))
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


@dataclass(frozen=True, eq=False)
class DamagedWitness(Witness):
    """A witness from a file that cannot hold, whatever the defender does."""

    fault: str


def _seal(witness: Witness, rules: dict[str, Any], table: TableFile | None, scoring: str | None) -> str:
    """A hash of what the file holds, as it holds it."""
    move = witness.move if len(witness.move.counts) else Move()
    claim = [rules, witness.defender, witness.seed, witness.eta, witness.budget, witness.keep, witness.survivors]
    claim += [msgspec.to_builtins(part) for part in (table, scoring) if part]
    return digest(fingerprint(witness.board), claim, move.rows, move.points, move.counts)


class Setup(NamedTuple):
    """The game in which a move was played."""

    board: Board
    rules: Rules
    defender: Spec
    seed: int
    defender_name: str
    adversary: str

    def witness(self, played: Any, move: Move, keep: int) -> Witness:
        """`played` is the move's round, or a stored record of it."""
        claim = {"eta": played.eta, "budget": played.budget, "keep": keep, "survivors": played.survivors}
        return Witness(**self._asdict(), **claim, move=move, attack=played.attack or self.adversary)
