"""What is audited: the user's clusterer, their table as it is, and its clean clustering."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from ..game.board import Board, labelled_board, thin_clusters
from ..game.game import Keep
from ..game.judge import Judge
from ..game.move import Move
from ..game.protocols import Defender, Grouping
from ..game.rules import Rules
from ..players.adapting import DefenderLike, as_defender, check_compatible, defender_seed
from ..players.certified import VotingClusterer
from ..players.clusterer import Clusterer, as_groups, set_game_defaults
from ..players.pipelines import steps_of
from ..players.specs import Spec, label_of
from ..players.truth import own_labels
from ..search.multi_seed import MultiSeedGame
from ..support import limits
from ..support.arrays import Floats, Ints
from ..support.errors import InputError, explained, quoted, unknown, whole
from ..tables.codec import Codec, encoded
from ..tables.identifiers import exclusion_reason


@dataclass(frozen=True, eq=False)
class Subject:
    """`labels` is the clusterer's own answer on the clean table. `spec` describes it where its parameters cannot."""

    defender: Defender
    board: Board
    seed: int
    labels: Any
    measure: str
    notes: tuple[str, ...]
    name: str = ""
    spec: Spec | None = field(default=None, repr=False)

    @property
    def codec(self) -> Codec:
        assert self.board.codec
        return self.board.codec

    def game(self, rules: Rules, keep: Keep) -> MultiSeedGame:
        if rules.survival == "centre" and not self.codec.numeric:
            raise InputError('a table with text or gaps has no centres; leave out tolerance and survival="centre"')
        game = MultiSeedGame(self.board, self.defender, rules, self.seed, keep)
        check_compatible(self.defender, game)
        return game

    def groups_after(self, move: Move, eta: float = 0.0) -> Ints:
        """The group of each of the table's rows after this move; meaningless for a row that it removed."""
        judge = Judge(self.board, self.defender, Rules(survival="members", list_size=self.board.clusters))
        data = judge.corrupted(move)
        answer = judge.answer(data, eta, self.seed)
        if not isinstance(answer, Grouping):  # no row is left
            return np.full(len(self.board.counts), -1)
        return answer.groups.take(data.places(), mode="clip")


def subject_of(clusterer: DefenderLike, X: Any, truth: Any, seed: int, rules: Rules) -> Subject:
    if isinstance(truth, str) and hasattr(X, "columns"):
        if truth not in X.columns:
            raise unknown("column", truth, map(str, X.columns))
        X, truth = X[[name for name in X.columns if name != truth]], X[truth]
    codec, points = encoded(X)
    defender, seed = as_defender(clusterer, for_table=True), whole("seed", seed, 0, 2**32 - 1)
    board = None if truth is None else labelled_board(points, None, truth, codec)
    notes = _identifiers(X) if isinstance(X, pd.DataFrame) else []
    if isinstance(defender, Clusterer):
        defender = _with_game_defaults(defender, board, rules)
        seed = seed if defender.random_state is None else defender.random_state
        labels = _fit(defender, codec, points, seed)
        notes += [f"the clusterer warns: {warning}" for warning in defender.warnings]
    elif codec.numeric:
        labels = own_labels(
            defender, points, np.ones(len(points), np.int64), board.clusters if board else None, seed, None
        )
        seed = defender_seed(defender, seed)
    else:
        raise InputError(f"{label_of(defender)} is given numbers alone, and the table has text or gaps; drop them")
    if board is None:
        background = as_groups(labels) < 0
        if background.all():
            raise InputError("the clusterer calls every clean point noise, so there is nothing to break; tune it")
        board = labelled_board(
            points, None, np.where(background, -1, labels) if labels.dtype.kind in "if" else labels, codec
        )
    if rules.survival == "centre":
        notes += thin_clusters(board)
    measure = "stability" if truth is None else "recovery"
    return Subject(defender, board, seed, labels, measure, tuple(notes), label_of(defender))


def _with_game_defaults(defender: Clusterer, board: Board | None, rules: Rules) -> Clusterer:
    """One of our estimators may leave K to the labels, and eta to the rules."""
    settings = defender.estimator.get_params()
    if isinstance(defender, VotingClusterer) and settings["clusterer"] is None and settings["n_clusters"] is None:
        if board is None:
            raise InputError("without labels the number of clusters is unknown; set n_clusters, or give clusters")
        return VotingClusterer(clone(defender.estimator).set_params(n_clusters=board.clusters))
    if not isinstance(steps_of(defender.estimator)[-1], Defender):
        return defender
    estimator = clone(defender.estimator)
    final = steps_of(estimator)[-1]
    set_game_defaults(final, board.clusters if board else None, rules.eta, limits.CLUSTERS)
    if final.get_params().get("n_components", 1) is None:
        raise InputError("without labels the number of clusters is unknown; set n_components, or give clusters")
    return Clusterer(estimator)


def _fit(defender: Clusterer, codec: Codec, points: Floats, seed: int) -> Any:
    try:
        labels = np.asarray(defender.fit_predict(codec.table(points, Move()), seed))
    except Exception as error:
        text = [column.name for column in codec.columns if column.levels is not None and column.dtype != bool]
        gaps = [column.name for column in codec.columns if column.flag is not None]
        cure = "does not hold numbers, so encode it, drop it or make it the labels"
        hints = [f"; column {quoted(name)} {cure}" for name in text[:1]]
        hints += [f"; column {quoted(gaps[0])} has gaps, so add an imputer or drop those rows"] if gaps else []
        raise InputError(f"the clusterer fails on the clean data ({explained(error)}){''.join(hints)}") from error
    if labels.shape != (len(points),):
        raise InputError(f"fit_predict must give one label for each of the {len(points):,} rows, not {labels.shape}")
    return labels


def _identifiers(frame: pd.DataFrame) -> list[str]:
    """A warning for each column of numbers that looks like no measurement."""
    table = frame.set_axis([str(name) for name in frame.columns], axis=1).select_dtypes("number")
    table = table.loc[:, ~table.columns.duplicated()]
    reasons = {name: exclusion_reason(table, name, table.shape[1]) for name in table}
    return [f"column {name!r} is given to the clusterer, but looks like {why}" for name, why in reasons.items() if why]
