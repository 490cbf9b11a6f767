"""What a witness in an older format leaves unsaid."""

from typing import Any

from ..game.board import Board
from ..game.scoring.spread import has_flat_direction


def scoring_of(version: int, board: Board) -> str:
    """Formats 1 to 3 do not name their scoring, since the format implied it."""
    if board.codec and version < 3:
        return "untouched"
    return "unforgiving" if version == 1 and has_flat_direction(board) else "standard"


def defender_of(version: int, spec: dict[str, Any]) -> dict[str, Any]:
    """Before format 4, `Anchored` kept one mean for each cluster."""
    return spec | {"landmarks": False} if version < 4 and spec.get("use") == "anchored" else spec
