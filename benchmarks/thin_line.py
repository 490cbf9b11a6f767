"""`nearest-world` against a line of points along the thinnest axis of a long, tilted cluster."""

from measure import head, main, row, sized  # isort: split

import numpy as np

from advgame import Board, Game, Move, Rules
from advgame.strategies import NearestWorld

SPREADS = np.array([[3, 1, 0.3], [4, 1, 0.5], [3, 0.5, 0.5], [2, 2, 0.4]])
LABELS = np.repeat([0, 1, 2], [500, 300, 200])
LIMIT = 100


def share(spreads: np.ndarray, seed: int) -> float:
    rng, means = np.random.default_rng(seed), 30 * np.eye(3, 3, -1)
    axes = np.linalg.qr(rng.standard_normal((3, 3, 3)))[0]
    X = means[LABELS] + np.einsum("nij,nj->ni", axes[LABELS], rng.standard_normal((len(LABELS), 3)) * spreads)
    game = Game(Board.from_points(X, LABELS), NearestWorld(), Rules(), seed)
    for budget in range(5, LIMIT, 5):
        line = means[2] + np.linspace(3, 12, budget)[:, None] * spreads[2] * axes[2][:, 2]
        if game.play(Move(np.flatnonzero(LABELS == 2)[:budget], line)).survivors < 3:
            return budget / LIMIT
    return 1.0


def lines() -> None:
    shares = [share(spreads, seed) for spreads in sized(SPREADS, SPREADS[:1]) for seed in range(sized(8, 1))]
    head("boards", "median share", "least")
    row(len(shares), float(np.median(shares)), min(shares))


if __name__ == "__main__":
    main(lines)
