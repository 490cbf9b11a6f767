"""What each part of `nearest-world` is worth: its shares with that part taken out. It takes a quarter of an hour."""

import statistics
from contextlib import nullcontext
from unittest.mock import patch

from measure import head, main, row  # isort: split

import numpy as np
from family import THREE, board_of
from real import TUNING, real_board

import advgame
from advgame.strategies import Auto
from advgame.strategies.defenders.nearest_world import election, estimator, medians, worlds

EFFORT = 400
# Clusters that overlap much, where a spike can pass for one of them.
OVERLAPPING = ("blue jays", "students")


def _likelihoods(scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """A point's whole log ratio counts, unless it abstains."""
    return np.subtract.outer(scores @ shares, scores @ shares)


def _all_vote(batches: list, points: int) -> np.ndarray:
    return np.concatenate([fits.scores.reshape(fits.model.starts, -1)[:, :points] for fits in batches])


WITHOUT = {
    "nothing": nullcontext(),
    "the bound on a vote": patch.object(election, "_leads", _likelihoods),
    "abstention": patch.object(election, "_scores", _all_vote),
    "the plain world": patch.object(worlds, "_FORGERY", -1e6),
    "the least size": patch.object(election, "_LEAST_SIZE", 0),
    "the 2% beside eta": patch.object(estimator, "_OWN_FAULTS", 1e-9),
    "the splits": patch.object(worlds, "splits", lambda leaders: leaders.take([])),
    "the thin axis": patch.object(medians, "_SKEW_COLUMNS", 0),
    "the medians": patch.object(estimator, "restore_medians", lambda *arguments: None),
}


def parts() -> None:
    boards = {name: real_board(name) for name in (*TUNING, *OVERLAPPING)}
    boards |= {name: board_of(data) for name, data in THREE.items()}
    head("without", *boards, "mean")
    for part, removal in WITHOUT.items():
        with removal:
            shares = [advgame.breaking_budget(board, "nearest-world", Auto(EFFORT)).share for board in boards.values()]
        row(part, *(f"{share:.2f}" for share in [*shares, statistics.mean(shares)]))


if __name__ == "__main__":
    main(parts)
