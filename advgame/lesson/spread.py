"""The lesson's real fits, on clusters with spread, ready to draw."""

from typing import Any, NamedTuple

import numpy as np

from ..game.board import Board
from ..game.move import Move, untouched
from ..game.rules import Rules
from ..game.scoring.centres import CentreScorer
from ..search.breaks import play
from ..search.worlds import two_worlds
from ..support.arrays import Floats

SIZES = (100, 60, 40)
_MEANS = np.array([[0.0, 0.0], [12.0, 0.0], [0.0, 14.0]])
_DEFENDERS = {"EM": "em", "RREM": "rrem"}
_SIDE, _EDGE = 300, 22  # pixels; a far point stands this far inside, with room for its label
_BORDER = 0.15  # of the data's extent, so that nothing else comes near that edge


class Drawing(NamedTuple):
    """One fit. Places are pixels in a square; one that lies outside it is drawn at its edge."""

    defender: str
    world: str | None
    survivors: int
    alive: list[bool]
    radius: float
    points: list[Any]
    moved: list[Any]
    true: list[Any]
    listed: list[Any]
    far: list[Any]


def _picture(name: str, world: str | None, board: Board, move: Move, listed: Floats) -> Drawing:
    kept = board.points[untouched(board, move) > 0]
    moved = board.points[:0] if move.points is None else move.points
    shown = np.vstack([kept, moved]) if world else kept
    border = _BORDER * np.ptp(shown)
    low, high = shown.min() - border, shown.max() + border

    def pixels(points: Floats) -> list[Any]:
        scaled = ((points - low) * _SIDE / (high - low)).clip(_EDGE, _SIDE - _EDGE)
        return np.column_stack([scaled[:, 0], _SIDE - scaled[:, 1]]).round(1).tolist()

    alive = CentreScorer(board, Rules()).as_listed(listed).alive
    return Drawing(
        defender=name,
        world=world,
        survivors=int(alive.sum()),
        alive=alive.tolist(),
        radius=round(Rules().tolerance * _SIDE / (high - low), 1),
        points=pixels(kept),
        moved=pixels(moved),
        true=pixels(board.centres),
        listed=pixels(listed),
        far=pixels(moved[((moved < low) | (moved > high)).any(axis=1)]),
    )


def scenes() -> dict[str, list[Drawing]]:
    """Each defender on clean data, against one far point, and in the world where the decoy beats it."""
    labels = np.repeat(np.arange(len(SIZES)), SIZES)
    points = _MEANS[labels] + np.random.default_rng(0).standard_normal((len(labels), 2))
    # The truth is the generating one, so that a round ring is exactly what the referee scores.
    board = Board(points, np.ones(len(labels), np.int64), labels, _MEANS.copy(), np.tile(np.eye(2), (len(SIZES), 1, 1)))
    found: dict[str, list[Drawing]] = {"clean": [], "far": [], "decoy": []}
    for name, defender in _DEFENDERS.items():
        for scene, budget in (("clean", 0), ("far", 1)):
            played = play(board, defender, "outlier", budget)
            found[scene].append(_picture(name, None, board, played.move, played.centres))
        proof = two_worlds(board, defender)
        lost = proof.failed[0]
        found["decoy"].append(_picture(name, "AB"[lost], proof.worlds[lost], proof.moves[lost], proof.centres))
    return found
