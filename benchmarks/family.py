"""The three boards, and the wider family of boards that `nearest-world` is measured on."""

from typing import Any

import numpy as np

from advgame import Board
from advgame.players.registry import Registry
from advgame.tournament.runner import plan

TUNING = range(12)  # the only seeds looked at while designing the defender
REPORTED = range(1000, 1020)

THREE = {
    "equal": {"means": [[0, 0], [12, 0], [0, 12]], "sigma": 1.0},
    "unequal": {
        "means": [[0, 0], [20, 0], [0, 14]],
        "covariances": [[[9, 0], [0, 9]], [[4, 3.6], [3.6, 4]], [[0.25, 0], [0, 0.25]]],
    },
    "six dimensions": {
        "means": (9 * np.eye(6)[:3]).tolist(),
        "covariances": [np.diag(v).tolist() for v in ([1.5] * 6, [1, 2, 0.5, 1, 3, 0.3], [1] * 6)],
    },
}
THREE = {name: {"name": name, "sizes": [500, 300, 200], **board} for name, board in THREE.items()}


def board_of(data: dict[str, Any]) -> Board:
    """The first trial's board for a scenario's [data]."""
    return plan({"data": data}, Registry()).settings[0].source.board(0)


def member(seed: int) -> dict[str, Any]:
    """K from 2 to 6, d from 1 to 10, sizes from 100 up to 10 times that, eigenvalues within 30 : 1.

    Well separated: along the line between two means, the gap is at least five times the sum of the two
    standard deviations, and the closest pair is at most seven times.
    """
    rng = np.random.default_rng([2026, seed])
    k, d = int(rng.integers(2, 7)), int(rng.integers(1, 11))
    sizes = np.rint(100 * rng.uniform(1, 10) ** np.r_[0, 1, rng.random(k - 2)]).astype(int)
    ratio = rng.uniform(1, 30)
    axes = np.linalg.qr(rng.standard_normal((k, d, d)))[0]
    covariances = (axes * ratio ** rng.random((k, 1, d))) @ axes.transpose(0, 2, 1)
    means = rng.standard_normal((k, d))
    gaps = []
    for a in range(k):
        for b in range(a):
            line = means[a] - means[b]
            spread = sum(np.sqrt(line @ covariances[c] @ line) for c in (a, b))
            gaps.append(line @ line / spread)
    means *= rng.uniform(5, 7) / min(gaps)
    covariances = (covariances + covariances.transpose(0, 2, 1)) / 2
    return {
        "name": f"family {seed}",
        "sizes": sizes.tolist(),
        "means": means.tolist(),
        "covariances": covariances.tolist(),
    }


def three_blobs(n: int, d: int = 2, gap: float = 12) -> tuple[np.ndarray, np.ndarray]:
    """Round clusters with 50%, 30% and 20% of the rows, and their labels."""
    labels = np.repeat([0, 1, 2], [n // 2, 3 * n // 10, n // 5])
    return gap * np.eye(3, d, -1)[labels] + np.random.default_rng(0).standard_normal((len(labels), d)), labels
