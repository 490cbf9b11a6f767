"""What a move does to a list of items, by name."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from ..game.board import Board, item_name, listed_items
from ..game.game import Game
from ..game.move import Move, apply
from ..game.round import Round
from ..support.arrays import Floats, find_rows, merge_rows
from ..support.selection import largest
from ..support.words import isolated, joined, listing, shortened

_MOST = 20  # names or transfers, the largest first; the witness holds them all
_WORDED = 4  # transfers in a sentence
_MOST_MERGED = 10_000  # entries; a longer move is the exact game's, which repeats no pair


class Transfer(Struct, frozen=True):
    """`source` is None for added votes, and `destination` for removed ones."""

    source: str | None
    destination: str | None
    count: int


class Shuffle(Struct, frozen=True):
    leaves: tuple[str, ...]
    enters: tuple[str, ...]
    transfers: tuple[Transfer, ...]
    on_tie: bool  # an item off the list ends level with one on it, so the tie rule decides

    def __str__(self) -> str:
        names = shortened([*self.leaves, *self.enters], 60)
        leaves, enters = listing(names[: len(self.leaves)]), listing(names[len(self.leaves) :])
        parts = [f"Off the list: {leaves or 'nobody'}.", f"Onto it: {enters or 'nobody'}."]
        if self.transfers:
            parts.append(f"The move: {moves_in_words(self.transfers)}.")
        tie = "It rests on a tie. Two items end level, and the tie rule decides."
        parts.append(tie if self.on_tie else "It rests on no tie.")
        return " ".join(parts)


def moves_in_words(transfers: Sequence[Transfer]) -> str:
    """The largest few."""
    names = list(
        dict.fromkeys(name for own in transfers[:_WORDED] for name in (own.source, own.destination) if name is not None)
    )
    cut = dict(zip(names, map(isolated, shortened(names, 60))))

    def worded(transfer: Transfer) -> str:
        if transfer.source is None:
            return f"{transfer.count:,} added to {cut[str(transfer.destination)]}"
        if transfer.destination is None:
            return f"{transfer.count:,} removed from {cut[transfer.source]}"
        return f"{transfer.count:,} from {cut[transfer.source]} to {cut[transfer.destination]}"

    return joined([worded(transfer) for transfer in transfers[:_WORDED]], len(transfers) - _WORDED)


def shuffle_of(game: Game, played: Round) -> Shuffle | None:
    """None unless the board is a histogram."""
    board = game.board
    if not board.histogram:
        return None
    before, after = _places(board, game.clean.centres), _places(board, played.centres)
    if (game.rules.list_size or 0) == board.clusters:  # a tie on clean data may have cost it a true item already
        before = board.centres[:, 0] if game.rules.target is None and game.rules.promote is None else before
    data = apply(board, played.move)
    rows = find_rows(data.points, after[:, None]) if len(after) and len(data.counts) else np.empty(0, np.int64)
    heights = data.counts[rows[rows >= 0]]
    on_tie = bool(len(heights)) and np.count_nonzero(data.counts == heights.min()) > np.count_nonzero(
        heights == heights.min()
    )
    leaves, enters = (
        tuple(item_name(board, place) for place in own[~np.isin(own, other)][:_MOST])
        for own, other in ((before, after), (after, before))
    )
    return Shuffle(leaves, enters, tuple(transfers_of(board, played.move, _MOST)), bool(on_tie))


def _places(board: Board, centres: Floats) -> Floats:
    items = listed_items(board, centres)
    return np.where(items >= 0, items, centres[:, 0])


def transfers_of(board: Board, move: Move, most: int) -> list[Transfer]:
    """The largest of a move's transfers between a histogram's items."""
    if not move.cost:
        return []
    n = len(move.counts)
    ends = np.column_stack([np.zeros(n) if part is None else part.reshape(n) for part in (move.rows, move.points)])
    if n <= _MOST_MERGED:
        ends, amounts, _ = merge_rows(ends, move.counts)
    else:
        amounts = move.counts
    return [
        Transfer(
            None if move.rows is None else item_name(board, ends[i, 0]),
            None if move.points is None else item_name(board, ends[i, 1]),
            int(amounts[i]),
        )
        for i in sorted(largest(amounts, most), key=lambda i: -amounts[i])
    ]
