"""What is audited: the user's clusterer, their table as it is, and its clean clustering."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from ..frames.blanking import Blanks
from ..frames.codec import Codec, encoded
from ..frames.native import as_table, columns_of, names_of, select_columns
from ..game.board import Board, labelled_board, thin_clusters
from ..game.game import Keep
from ..game.protocols import Anchoring, Defender, Grouping
from ..game.round import Round
from ..game.rules import Rules
from ..game.table_judge import PipelineJudge, judge_for
from ..jobs.session import OutOfTime, Session
from ..players.adapting import DefenderLike, as_defender, check_compatible, defender_seed
from ..players.certified import VotingClusterer
from ..players.clusterer import Clusterer, as_groups, set_game_defaults
from ..players.needs import needs_of
from ..players.pipelines import steps_of
from ..players.specs import Spec, label_of
from ..players.truth import own_labels
from ..reading.identifiers import exclusion_reason
from ..search.multi_seed import MultiSeedGame
from ..support import limits
from ..support.arrays import Floats, Ints
from ..support.errors import InputError, explained, quoted, unknown, whole
from .naming import RowNames
from .unread import Probe, features_in

_MOST_HINTS = 6  # columns that one message names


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
    names: RowNames = field(repr=False, kw_only=True)
    blanks: Blanks = Blanks()

    @property
    def codec(self) -> Codec:
        assert self.board.codec
        return self.board.codec

    @cached_property
    def groups(self) -> Ints:
        """The labels, numbered from 0 with no number left out. Noise is -1."""
        return np.unique(np.append(-1, as_groups(self.labels)), return_inverse=True)[1][1:] - 1

    @property
    def read_columns(self) -> list[Any]:
        return [column.name for column in self.codec.columns if not column.ignored]

    @property
    def alarms(self) -> list[str]:
        """What a saved model says has changed in this table."""
        return list(getattr(self.fitted, "alarms_", [])) if isinstance(self.fitted, Anchoring) else []

    @property
    def empty_clusters(self) -> list[str]:
        """A saved model's own clusters that have no rows in this table."""
        if self.measure != "stability" or not isinstance(self.fitted, Anchoring):
            return []
        return [str(number) for number in np.setdiff1d(getattr(self.fitted, "clusters_", []), self.labels)]

    def light(self) -> "Subject":
        """What a worker needs of it."""
        return replace(self, fitted=None, spec=None, names=None)  # type: ignore[arg-type]

    def game(self, rules: Rules, keep: Keep) -> MultiSeedGame:
        if rules.survival == "centre" and not self.codec.numeric:
            raise InputError('a table with text or gaps has no centres; leave out tolerance and survival="centre"')
        game = MultiSeedGame(self.board, self.defender, rules, self.seed, keep)
        check_compatible(self.defender, game)
        judge = game.judge
        # A clusterer that takes no seed would answer otherwise each time.
        if isinstance(judge, PipelineJudge) and judge.by_members:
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
    clusterer: DefenderLike,
    X: Any,
    truth: Any,
    seed: int,
    rules: Rules,
    session: Session,
    weights: Any = None,
    *,
    key: Any = None,
    show: Any = None,
) -> Subject:
    """From a table in Python. The key is not clustered, unless the pipeline cannot do without it."""
    names = RowNames.of(X, key, show)
    X, truth = split_labels(X, truth)
    fit = partial(
        fitted_subject, clusterer, truth=truth, seed=seed, rules=rules, session=session, weights=weights, names=names
    )
    needs = needs_of(clusterer)
    spare = [name for name in names.key if name not in needs.named]
    if not spare:
        return fit(X)
    rest = select_columns(X, [name for name in names_of(X) or () if name not in spare])
    if needs.kind == "whole" or not needs.reads_others:
        return as_it_stands(lambda: fit(X), lambda: fit(rest), spare)
    return fit(as_documents(rest) if needs.kind == "documents" else rest)


def as_documents(table: Any) -> Any:
    """A vectoriser takes one column, and not a frame."""
    if len(names_of(table) or ()) != 1:
        raise InputError("a vectoriser reads one column of text; name it with --columns")
    return next(iter(columns_of(table))).fillna("")


def as_it_stands(whole: Callable[[], Subject], trimmed: Callable[[], Subject], spare: Sequence[Any]) -> Subject:
    """A pipeline that chooses its own columns gets the whole table, if it takes that and reads no `spare` column.

    Those are keys, identifiers and dates. Otherwise it gets the table without them, unless it cannot do without.
    """
    outcomes: list[Subject | InputError] = []
    for fit in (whole, trimmed):
        try:
            outcomes.append(subject := fit())
        except OutOfTime:
            raise
        except InputError as error:
            outcomes.append(error)
            continue
        if not set(spare) & set(subject.read_columns):
            return subject
    if isinstance(outcomes[0], InputError):
        raise outcomes[0]
    return outcomes[0]


def fitted_subject(
    clusterer: DefenderLike,
    X: Any,
    *,
    truth: Any,
    seed: int,
    rules: Rules,
    session: Session,
    names: RowNames,
    weights: Any = None,
) -> Subject:
    defender, seed = as_defender(clusterer, for_table=True), whole("seed", seed, 0, 2**32 - 1)
    by_column = rules.survival == "centre" or rules.box or rules.radius or rules.bounds or rules.frozen
    cell_by_cell = bool(by_column) or not isinstance(defender, Clusterer)
    (codec, points), blanks = encoded(X, weights, cell_by_cell), Blanks()
    board = None if truth is None else labelled_board(points, None, truth, codec)
    if isinstance(defender, Clusterer):
        defender = _with_game_defaults(defender, board, rules)
        seed = seed if defender.random_state is None else defender.random_state
        fit, ignored, blanks = session.call(_probed_fit, defender, codec, points, seed)
        if blanks.columns:
            codec, points = encoded(codec.original, weights, cell_by_cell, blanks.columns)
        codec = replace(codec, columns=tuple(replace(c, ignored=j in ignored) for j, c in enumerate(codec.columns)))
        board = labelled_board(points, None, truth, codec) if board and ignored else board
    elif codec.numeric and weights is None:
        ones = np.ones(len(points), np.int64)
        fit = Fit(None, own_labels(defender, points, ones, board.clusters if board else None, seed, None), [], 0.0)
        seed = defender_seed(defender, seed)
    else:
        raise InputError(f"{label_of(defender)} takes numbers alone; drop the table's text, gaps and weights")
    board = board or _own_board(points, fit.labels, codec)
    # A saved model's alarms are reported as such.
    warned = [f"the clusterer warns: {warning}" for warning in fit.warnings if not warning.startswith("DataChanged")]
    notes = (*_identifiers(codec), *warned, *(thin_clusters(board) if rules.survival == "centre" else ()))
    measure, name = "stability" if truth is None else "recovery", label_of(defender)
    return Subject(
        defender, board, seed, fit.labels, measure, notes, name, None, fit.model, fit.seconds, blanks, names=names
    )


def vouched(clusterer: Any, row_by_row: bool) -> Any:
    """A copy with the user's word that each step treats each row alone, if it is a remedy that asks for that."""
    if row_by_row and hasattr(clusterer, "vouched_for"):
        return clone(clusterer).set_params(row_by_row=True)
    return clusterer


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
        raise InputError(f"the clusterer fails on the clean data ({explained(error)}){_hints(codec)}") from error
    return Fit(model, labels, list(defender.warnings), time.perf_counter() - started)


def _probed_fit(defender: Clusterer, codec: Codec, points: Floats, seed: int) -> tuple[Fit, set[int], Blanks]:
    fit = first_fit(defender, codec, seed)
    return fit, *Probe(defender, fit.model, codec, seed).unread(points)


def _hints(codec: Codec) -> str:
    """The columns that may be the cause."""
    if codec.by_rows or len(codec.columns) == 1:
        return ""
    pairs = zip(codec.columns, columns_of(codec.original))
    text = [quoted(column.name) for column, cells in pairs if column.levels is not None and cells.dtype.kind != "b"]
    gaps = [quoted(column.name) for column in codec.columns if column.flag is not None]
    hints = [f"; if it reads {_one_of(text)}, which holds no numbers, encode it or drop it"] if text else []
    return "".join([*hints, *([f"; if it reads {_one_of(gaps)}, which has gaps, add an imputer"] if gaps else [])])


def _one_of(names: list[str]) -> str:
    return "column " + " or ".join(names[:_MOST_HINTS]) + " or another" * (len(names) > _MOST_HINTS)


def _identifiers(codec: Codec) -> list[str]:
    """A warning for each column of numbers that the clusterer reads, and that looks like no measurement."""
    if names_of(codec.original) is None or len(codec.columns) > limits.DIMENSIONS:
        return []
    pairs = zip(codec.columns, columns_of(codec.original))
    read = {str(c.name): cells.reset_index(drop=True) for c, cells in pairs if c.levels is None and not c.ignored}
    table = pd.DataFrame(read)
    reasons = {name: exclusion_reason(table, name, table.shape[1]) for name in table}
    return [f"column {name!r} is given to the clusterer, but looks like {why}" for name, why in reasons.items() if why]
