"""An audit's witnesses, which hold no cell of a column that the pipeline does not read."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...frames.blanking import Blanks, blanked
from ...frames.native import names_of
from ...frames.stored import stored_table, table_from
from ...game.board import Board
from ...game.game import Game
from ...game.goal import Goal
from ...game.round import Round
from ...game.table_judge import judge_for
from ...players.clusterer import Clusterer
from ...search.breaks import witness_of
from ...search.witness import Witness
from ..subject import Subject, replace_codec


def witness_for(subject: Subject, game: Game, goal: Goal, played: Round | None) -> Witness | None:
    """The emptied table is replayed. If the result differs, some column was read after all, and that one stays."""
    if played is None:
        return None
    witness, blanks = witness_of(game, played, goal, subject.name, "auto"), subject.blanks
    witness = replace(witness, defender=subject.spec or witness.defender)
    one_stays = [blanks._replace(columns=blanks.columns - {j}) for j in sorted(blanks.columns)]
    others = [blanks._replace(labels=False), *one_stays, blanks._replace(columns=frozenset())]
    for tried in filter(None, dict.fromkeys([blanks, *others])):
        board = _emptied(subject, tried)
        if _plays_alike(subject, game, played, board):
            return replace(witness, board=board, defender=_with_trusted(subject, witness.defender, tried))
    return replace(witness, defender=_with_trusted(subject, witness.defender, Blanks()))


def columns_in(subject: Subject, witness: Witness) -> list[Any]:
    """Those that it holds."""
    codec = witness.board.codec or subject.codec
    return [column.name for j, column in enumerate(codec.columns) if j not in codec.emptied]


def _emptied(subject: Subject, blanks: Blanks) -> Board:
    table = blanked(subject.codec.original, blanks)
    index = table.index if blanks.labels else subject.codec.index
    return replace_codec(subject.board, replace(subject.codec, original=table, index=index, emptied=blanks.columns))


def _plays_alike(subject: Subject, game: Game, played: Round, board: Board) -> bool:
    again = judge_for(board, subject.defender, game.rules).round(played.move, played.budget, subject.seed)
    is_by_chance = isinstance(subject.defender, Clusterer) and subject.defender.seedless
    return bool(again.crash) == bool(played.crash) and (is_by_chance or np.array_equal(again.alive, played.alive))


def _with_trusted(subject: Subject, spec: dict[str, Any], blanks: Blanks) -> dict[str, Any]:
    """A witness for `Anchored` holds its trusted table too, which may have other unread columns."""
    if "table" not in spec.get("trusted", {}):
        return spec
    trusted, read = table_from(spec["trusted"]["table"]), set(range(len(subject.codec.columns))) - blanks.columns
    if names := names_of(trusted):
        unread = set(subject.fitted.unread_columns_) | {str(subject.codec.columns[j].name) for j in blanks.columns}
        unread -= {str(subject.codec.columns[j].name) for j in read}
        blanks = blanks._replace(columns=frozenset(j for j, name in enumerate(names) if str(name) in unread))
    is_labelled = hasattr(trusted, "iloc") and trusted.index.dtype.kind not in "iu"
    index = is_labelled and (blanks.labels or subject.codec.index.dtype.kind in "iu")
    return spec | {"trusted": {"table": stored_table(blanked(trusted, blanks._replace(labels=index)))}}
