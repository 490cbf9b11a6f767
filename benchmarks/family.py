"""The boards that several benchmarks play on."""

from typing import Any

import numpy as np

from advgame import Board
from advgame.players.registry import Registry
from advgame.scenario import schema

_SMALL = [data for data in schema.read(schema.bundled()["leaderboard"])["data"] if data.get("name") != "large"]
LEADERBOARD_BOARDS = {data.get("name") or data["dataset"]: data for data in _SMALL}
THREE = {name: LEADERBOARD_BOARDS[name] for name in ("equal", "unequal", "six dimensions")}


def board_of(data: dict[str, Any]) -> Board:
    """The first trial's board for a scenario's [data]."""
    from advgame.tournament.runner import tournament_of  # here, so that an earlier release can import the rest

    return tournament_of({"data": data}, Registry()).settings[0].source.board(0)


def three_blobs(n: int, d: int = 2, gap: float = 12) -> tuple[np.ndarray, np.ndarray]:
    """Round clusters with 50%, 30% and 20% of the rows, and their labels."""
    labels = np.repeat([0, 1, 2], [n // 2, 3 * n // 10, n // 5])
    return gap * np.eye(3, d, -1)[labels] + np.random.default_rng(0).standard_normal((len(labels), d)), labels
