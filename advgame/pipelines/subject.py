"""What is audited: the user's clusterer, their table as it is, and its clean clustering."""

import time
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone

from ..frames.codec import Codec, encoded
from ..frames.native import as_table, columns_of, names_of, select_columns
from ..game.board import Board, labelled_board, thin_clusters
from ..game.game import Keep
from ..game.protocols import Defender, Grouping
from ..game.round import Round
from ..game.rules import Rules
from ..game.table_judge import PipelineJudge, judge_for
from ..jobs.session import Session
from ..players.adapting import DefenderLike, as_defender, check_compatible, defender_seed
from ..players.certified import VotingClusterer
from ..players.clusterer import Clusterer, as_groups, set_game_defaults
from ..players.pipelines import steps_of
from ..players.specs import Spec, label_of
from ..players.truth import own_labels
from ..reading.identifiers import IDENTIFIER, exclusion_reason
from ..search.multi_seed import MultiSeedGame
from ..support import limits
from ..support.arrays import Floats, Ints
from ..support.errors import InputError, explained, quoted, unknown, whole

_PROBED_ROWS, _PROBED_COLUMNS = 200, 64  # a wider table is one of measurements, all of which are read
_NEARLY_DISTINCT = 0.9  # of the rows, in a column that names them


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
    fitted: Any = field(default=None, repr=False)
    fit_seconds: float = 0.0

    @property
    def codec(self) -> Codec:
        assert self.board.codec
        return self.board.codec

    @cached_property
    def groups(self) -> Ints:
        """The labels, numbered from 0 with no number left out. Noise is -1."""
        return np.unique(np.append(-1, as_groups(self.labels)), return_inverse=True)[1][1:] - 1

    def light(self) -> "Subject":
        """What a worker needs of it."""
        return replace(self, fitted=None, spec=None)

    def game(self, rules: Rules, keep: Keep) -> MultiSeedGame:
        if rules.survival == "centre" and not self.codec.numeric:
            raise InputError('a table with text or gaps has no centres; leave out tolerance and survival="centre"')
        game = MultiSeedGame(self.board, self.defender, rules, self.seed, keep)
        check_compatible(self.defender, game)
        judge = game.judge
        if (
            isinstance(judge, PipelineJudge) and judge.by_members
        ):  # a clusterer that takes no seed would answer otherwise each time
            judge.known[self.seed] = Grouping(self.groups)
        return game

    def groups_after(self, played: Round) -> Ints:
        """The group of each of the table's rows after a round that was scored by centres. It takes a fit."""
        judge = judge_for(self.board, self.defender, Rules(survival="members", list_size=self.board.clusters))
        groups = judge.round(played.move, played.budget, self.seed).groups
        return np.full(len(self.board.counts), -1) if groups is None else groups

    def features(self, table: Any) -> Any:
        """A table as the clusterer's last step sees it, or None."""
        return features_in(self.defender, self.fitted, table)


def features_in(defender: Defender, fitted: Any, table: Any) -> Any:
    if not isinstance(defender, Clusterer):
        return None
    return defender.transformed(getattr(fitted, "estimator_", fitted), table)


class Fit(NamedTuple):
    model: Any
    labels: Any
    warnings: list[str]
    seconds: float


def split_labels(X: Any, truth: Any) -> tuple[Any, Any]:
    """The table and the labels, if those are named as one of its columns."""
    names = names_of(as_table(X)) if isinstance(truth, str) else None
    if names is None:
        return X, truth
    if truth not in names:
        raise unknown("column", truth, map(str, names))
    column = next(cells for cells in columns_of(X) if cells.name == truth)
    return select_columns(X, [name for name in names if name != truth]), column


def subject_of(
    clusterer: DefenderLike, X: Any, truth: Any, seed: int, rules: Rules, session: Session, weights: Any = None
) -> Subject:
    X, truth = split_labels(X, truth)
    defender, seed = as_defender(clusterer, for_table=True), whole("seed", seed, 0, 2**32 - 1)
    by_column = rules.survival == "centre" or rules.box or rules.radius or rules.bounds or rules.frozen
    codec, points = encoded(X, weights, cell_by_cell=bool(by_column) or not isinstance(defender, Clusterer))
    board = None if truth is None else labelled_board(points, None, truth, codec)
    if isinstance(defender, Clusterer):
        defender = _with_game_defaults(defender, board, rules)
        seed = seed if defender.random_state is None else defender.random_state
        fit = session.call(first_fit, defender, codec, seed)
        codec = _with_roles(codec, points, defender, fit.model)
    elif codec.numeric and weights is None:
        ones = np.ones(len(points), np.int64)
        fit = Fit(None, own_labels(defender, points, ones, board.clusters if board else None, seed, None), [], 0.0)
        seed = defender_seed(defender, seed)
    else:
        raise InputError(f"{label_of(defender)} takes numbers alone; drop the table's text, gaps and weights")
    board = replace_codec(board, codec) if board else _own_board(points, fit.labels, codec)
    notes = [*_identifiers(codec), *(f"the clusterer warns: {warning}" for warning in fit.warnings)]
    notes += thin_clusters(board) if rules.survival == "centre" else []
    measure = "stability" if truth is None else "recovery"
    return Subject(
        defender, board, seed, fit.labels, measure, tuple(notes), label_of(defender), None, fit.model, fit.seconds
    )


def replace_codec(board: Board, codec: Codec) -> Board:
    return replace(board, codec=codec, covariances=vars(board).get("covariances"))  # type: ignore[arg-type]


def _own_board(points: Floats, labels: Any, codec: Codec) -> Board:
    background = as_groups(labels) < 0
    if background.all():
        raise InputError("the clusterer calls every clean row noise, so there is nothing to break; tune it")
    return labelled_board(
        points, None, np.where(background, -1, labels) if labels.dtype.kind in "if" else labels, codec
    )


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


def first_fit(defender: Clusterer, codec: Codec, seed: int) -> Fit:
    table, started = codec.table(), time.perf_counter()
    try:
        model, labels = defender.fitted(table, seed, codec.weights)
    except InputError as error:
        raise InputError(f"{label_of(defender)}: {error}") from error
    except Exception as error:
        raise InputError(f"the clusterer fails on the clean data ({explained(error)}){_hints(codec, error)}") from error
    return Fit(model, labels, list(defender.warnings), time.perf_counter() - started)


def _hints(codec: Codec, error: Exception) -> str:
    """The columns that may be the cause. A value that the error quotes tells which."""
    if codec.by_rows:
        return ""
    pairs = zip(codec.columns, columns_of(codec.original))
    coded = [(column, cells) for column, cells in pairs if column.levels is not None and cells.dtype.kind != "b"]
    quoted_in_error = [column for column, cells in coded if repr(cells.iloc[0]) in str(error)]
    nested = [column for column, cells in coded if np.ndim(cells.iloc[0]) and "sequence" in str(error)]
    text = [*quoted_in_error, *nested, *(column for column, _ in coded)]
    gaps = [column for column in codec.columns if column.flag is not None]
    hints = [f"{quoted(c.name)} does not hold numbers, so encode it, drop it or make it the labels" for c in text[:1]]
    hints += [f"{quoted(c.name)} has gaps, so add an imputer or drop those rows" for c in gaps[:1]]
    return "".join(f"; column {hint}" for hint in hints)


def _with_roles(codec: Codec, points: Floats, defender: Clusterer, fitted: Any) -> Codec:
    """Mark the columns that the pipeline does not read, by changing each and seeing whether its features change."""
    if codec.by_rows or not 1 < len(codec.columns) <= _PROBED_COLUMNS:
        return codec
    rows = np.random.default_rng(0).permutation(len(points))[:_PROBED_ROWS]
    sample, columns = points[rows], []
    clean = features_in(defender, fitted, codec.new_rows(sample))
    for j, column in enumerate(codec.columns):
        changed, extremes = sample.copy(), [points[:, j].min(), points[:, j].max()]
        changed[:, j] = np.roll(sample[:, j], 1)
        changed[:2, j], changed[2:4, j] = extremes[: len(changed[:2])], extremes[::-1][: len(changed[2:4])]
        ignored = extremes[0] < extremes[1] and _same(clean, features_in(defender, fitted, codec.new_rows(changed)))
        # A vote hashes every column, and the attack on it must be free to choose each.
        identifies = ignored and not isinstance(defender, VotingClusterer) and _names_rows(column.name, points[:, j])
        columns.append(replace(column, ignored=bool(ignored), identifies=bool(identifies)))
    return replace(codec, columns=tuple(columns))


def _same(first: Any, second: Any) -> bool:
    if first is None or second is None or first.shape != second.shape:
        return False
    return not (first != second).nnz if sparse.issparse(first) else np.array_equal(first, second, equal_nan=True)


def _names_rows(name: Any, values: Floats) -> bool:
    is_whole = bool((values == np.rint(values)).all())
    return is_whole and bool(
        IDENTIFIER.fullmatch(str(name)) or len(np.unique(values)) >= _NEARLY_DISTINCT * len(values)
    )


def _identifiers(codec: Codec) -> list[str]:
    """A warning for each column of numbers that the clusterer reads, and that looks like no measurement."""
    if names_of(codec.original) is None or len(codec.columns) > limits.DIMENSIONS:
        return []
    pairs = zip(codec.columns, columns_of(codec.original))
    read = {str(c.name): cells.reset_index(drop=True) for c, cells in pairs if c.levels is None and not c.ignored}
    table = pd.DataFrame(read)
    reasons = {name: exclusion_reason(table, name, table.shape[1]) for name in table}
    return [f"column {name!r} is given to the clusterer, but looks like {why}" for name, why in reasons.items() if why]
