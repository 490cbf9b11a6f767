"""An audit screens its moves with a stand-in for KMeans, which must change its cost and nothing else."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.cluster import KMeans, MiniBatchKMeans
from sklearn.compose import make_column_transformer
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, OneHotEncoder, RobustScaler, StandardScaler

import advgame
from advgame import Move
from advgame.frames.codec import encoded
from advgame.game.board import labelled_board
from advgame.game.judge import Judge
from advgame.game.move import apply_in_order
from advgame.game.table_judge import judge_for, screen_for
from advgame.players.clusterer import Clusterer
from advgame.players.stand_in import StandIn
from advgame.search.multi_seed import MultiSeedGame
from advgame.strategies import Anchored, Clipped


def table(rows=150):
    """No true clusters, so that each start ends somewhere else."""
    X = np.random.default_rng(0).gamma(2, size=(rows, 3)) * [1, 30, 900]
    return pd.DataFrame(X, columns=["a", "b", "c"]).astype({"b": int})


def scaled(scaler=None, **settings):
    return make_pipeline(scaler or StandardScaler(), KMeans(**{"n_clusters": 4, "n_init": 3} | settings))


def by_column():
    encoder = OneHotEncoder(max_categories=3, handle_unknown="ignore")
    return make_column_transformer((StandardScaler(), ["a", "c"]), (encoder, ["b"]))


@pytest.mark.parametrize(
    ("pipeline", "weighted"),
    [
        (KMeans(3), False),
        (scaled(), False),
        (scaled(random_state=np.random.RandomState(3), n_clusters=9), True),
        (scaled(MinMaxScaler(), init="random", n_init="auto"), True),
        (scaled(RobustScaler(), max_iter=2), False),
        (scaled(MaxAbsScaler(), tol=0.1, algorithm="elkan"), False),
        (scaled(by_column()), True),
        (Clipped(scaled(), 0.1), False),
        (Clipped(scaled(by_column()), 0.1), False),
    ],
)
def test_the_stand_in_gives_the_pipelines_own_groups(pipeline, weighted):
    X, adapter = table(), Clusterer(pipeline)
    codec, points = encoded(X, np.random.default_rng(1).integers(4, size=len(X)) if weighted else None)
    board, stand_in = labelled_board(points, None, np.arange(len(X)) % 2, codec), adapter.stand_in(codec)
    for seed, move in enumerate([Move([1, 5], points[:2] * 2), Move(range(40)), Move(None, points[:1], [12])]):
        own = adapter.fitted(codec.table(move), seed, codec.weights_after(move))[1]
        assert adjusted_rand_score(stand_in(apply_in_order(board, move), seed), own) == 1


def test_it_declines_what_it_cannot_imitate():
    codec, points = encoded(table())
    assert Clusterer(MiniBatchKMeans(3)).stand_in(codec) is None
    board, stand_in = labelled_board(points, None, np.arange(150) % 2, codec), Clusterer(KMeans(3)).stand_in(codec)
    too_few, too_far = Move(range(148)), Move([0], [[1e15, 0, 0]])
    assert [stand_in(apply_in_order(board, move), 0) for move in (too_few, too_far)] == [None, None]


@pytest.fixture
def own_rounds(monkeypatch):
    """The move and seed of each round that the user's pipeline played."""
    played, judge = [], Judge.round

    def spy(self, move, budget, seed, attack=""):
        played.append((move, seed))
        return judge(self, move, budget, seed, attack)

    monkeypatch.setattr(Judge, "round", spy)
    return played


PIPELINE = scaled(n_clusters=2, n_init=2, random_state=0)


def test_screening_spares_most_fits_and_changes_no_result(own_rounds, monkeypatch):
    screened = advgame.audit(PIPELINE, table(), effort=150, values="plausible")
    fits = len(own_rounds)
    monkeypatch.setattr(MultiSeedGame, "start_screening", lambda self: None)
    assert str(advgame.audit(PIPELINE, table(), effort=150, values="plausible")) == str(screened)
    assert fits < 0.7 * (len(own_rounds) - fits)


@pytest.mark.parametrize("head", [RobustScaler(), by_column()])
def test_a_screened_round_against_anchored_is_its_own(head):
    X = table()
    model, (codec, points) = Anchored.from_table(scaled(head), X, steps=2), encoded(X)
    board = labelled_board(points, None, model.labels_, codec)
    judge = judge_for(board, Clusterer(model), advgame.Rules(survival="members"))
    screen = screen_for(judge)
    moves = [Move(range(60), points[60:120] * 3), Move(range(90)), Move(None, -points[:2], [50, 30])]
    rounds = [screen.round(move, move.cost, 0, "") for move in moves * 3]
    assert {played.move for played in rounds if played.screened} == set(moves)
    for played in rounds:
        assert played.strain.tolist() == judge.round(played.move, played.budget, 0).strain.tolist()


@pytest.mark.parametrize("lie", [np.zeros_like, lambda labels: labels], ids=["always lost", "never lost"])
def test_a_wrong_stand_in_is_dropped_and_its_breaks_are_not_reported(lie, own_rounds, monkeypatch):
    X, asked = table(), []
    clean = clone(PIPELINE).fit_predict(X)
    monkeypatch.setattr(StandIn, "__call__", lambda self, data, seed: asked.append(seed) or lie(clean))
    found = advgame.audit(PIPELINE, X, effort=120, values="copies")
    assert 0 < len(asked) < 70
    move = found.witness.move
    seeds = {seed for own, seed in own_rounds if np.array_equal(own.points, move.points)}
    assert 0 in seeds
    assert len(seeds) > 10
    assert found.budget < np.bincount(clean).min()
