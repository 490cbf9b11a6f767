"""The lesson's real fits, on clusters with spread, ready to draw."""

from typing import Any, NamedTuple

import numpy as np

from ..game.board import Board
from ..game.move import Move, untouched
from ..search.breaks import play
from ..search.worlds import two_worlds
from ..support.arrays import Floats

SIZES = (100, 60, 40)
_MEANS = np.array([[0.0, 0.0], [12.0, 0.0], [0.0, 12.0]])
_DEFENDERS = {"EM": "em", "RREM": "rrem"}
_SIDE = 300


class Picture(NamedTuple):
    """One fit. Places are pixels in a square; one that lies outside it is drawn at its edge."""

    defender: str
    world: str | None
    survivors: int
    radius: float
    points: list[Any]
    moved: list[Any]
    true: list[Any]
    listed: list[Any]
    far: list[Any]


def _picture(name: str, world: str | None, board: Board, move: Move, listed: Floats, survivors: int) -> Picture:
    kept, moved = (board.points[untouched(board, move) > 0], board.points[:0] if move.points is None else move.points)
    shown = np.vstack([kept, moved]) if world else kept
    low, high = shown.min() - 4, shown.max() + 4

    def pixels(points: Floats) -> list[Any]:
        scaled = ((points - low) * _SIDE / (high - low)).clip(22, _SIDE - 22)
        return np.column_stack([scaled[:, 0], _SIDE - scaled[:, 1]]).round(1).tolist()

    far = moved[((moved < low) | (moved > high)).any(axis=1)]
    radius = round(2 * _SIDE / (high - low), 1)
    return Picture(name, world, survivors, radius, *map(pixels, (kept, moved, board.centres, listed, far)))


def scenes() -> dict[str, list[Picture]]:
    """Each defender on clean data, against one far point, and in the world where the decoy beats it."""
    labels = np.repeat(np.arange(len(SIZES)), SIZES)
    board = Board.from_points(_MEANS[labels] + np.random.default_rng(0).standard_normal((len(labels), 2)), labels)
    found: dict[str, list[Picture]] = {"clean": [], "far": [], "decoy": []}
    for name, defender in _DEFENDERS.items():
        for scene, budget in (("clean", 0), ("far", 1)):
            played = play(board, defender, "outlier", budget)
            found[scene].append(_picture(name, None, board, played.move, played.centres, played.survivors))
        proof = two_worlds(board, defender)
        lost = proof.failed[0]
        found["decoy"].append(
            _picture(name, "AB"[lost], proof.worlds[lost], proof.moves[lost], proof.centres, proof.survivors[lost])
        )
    return found
