"""What a witness in an older format leaves unsaid."""

from ..game.board import Board
from ..game.scoring.spread import has_flat_direction


def scoring_of(version: int, board: Board) -> str:
    """Formats 1 to 3 do not name their scoring, since the format implied it."""
    if board.codec and version < 3:
        return "untouched"
    return "unforgiving" if version == 1 and has_flat_direction(board) else "standard"
