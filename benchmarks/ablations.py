"""What each part of `nearest-world` is worth: its shares with that part taken out."""

import statistics
from contextlib import nullcontext
from unittest.mock import patch

from measure import head, main, on_two_cores, row, sized  # isort: split

import numpy as np
from family import THREE, board_of
from real import TUNING, real_board

import advgame
from advgame.strategies import Auto
from advgame.strategies.defenders.nearest_world import election, estimator, medians, worlds

EFFORT = sized(400, 3)
# Clusters that overlap much, where a spike can pass for one of them.
OVERLAPPING = ("blue jays", "students")


def _likelihoods(scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """A point's whole log ratio counts, unless it abstains."""
    return np.subtract.outer(scores @ shares, scores @ shares)


def _all_vote(batches: list, points: int) -> np.ndarray:
    return np.concatenate([fits.scores.reshape(fits.model.starts, -1)[:, :points] for fits in batches])


def removals() -> dict:
    return {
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


def _shares(part: str, boards: list[advgame.Board]) -> list[float]:
    with removals()[part]:
        return [advgame.breaking_budget(board, "nearest-world", Auto(EFFORT)).share or 0.0 for board in boards]


def parts() -> None:
    boards = {name: real_board(name) for name in sized((*TUNING, *OVERLAPPING), ["iris"])}
    boards |= {name: board_of(data) for name, data in sized(THREE, {}).items()}
    head("without", *boards, "mean")
    for part, shares in zip(removals(), on_two_cores(_shares, [(part, [*boards.values()]) for part in removals()])):
        row(part, *(f"{share:.2f}" for share in [*shares, statistics.mean(shares)]))


if __name__ == "__main__":
    main(parts)
