"""The players' contract. A player needs no base class: it only has to have these members."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, runtime_checkable

from ..support.arrays import Floats, Ints
from .board import Board
from .rules import Rules


@dataclass(frozen=True, eq=False)
class View:
    """All that a defender sees. The rows are sorted and distinct, so equal data is equal input.

    Attributes
    ----------
    points : ndarray of shape (rows, d)
        The data after the move, read-only.
    counts : ndarray of shape (rows,)
        How many points stand on each row.
    clusters : int
        K, the number of true clusters.
    list_size : int
        The most centres that may be listed.
    eta : float
        The share of the points that the round's budget could have written.
    seed : int
        The only source of randomness that a defender may use.
    table : object or None
        Only for a scikit-learn clusterer in an audit: the user's table. `points` is then empty, unless
        survival is by centres.
    sample_weight : ndarray or None
        The weight of each row of `table`, if the user gave any.
    histogram : bool
        Whether the rows are items with no spread, and not measurements. That is no secret.

    Examples
    --------
    >>> class Spy:
    ...     def defend(self, view):
    ...         print(view.counts, view.eta)
    ...         return view.points[: view.list_size]
    >>> played = advgame.play(advgame.Board.from_counts([6, 4]), Spy(), "histogram-cut", 2)
    [6 2 2] 0.2
    """

    points: Floats
    counts: Ints
    clusters: int
    list_size: int
    eta: float
    seed: int
    table: Any = None
    histogram: bool = False
    sample_weight: Floats | None = None


@dataclass(frozen=True)
class Grouping:
    """The answer of a clusterer without centres: a group for each row of the view, -1 for noise."""

    groups: Ints


@runtime_checkable
class TakesTables(Protocol):
    """The adapter for a scikit-learn clusterer, which an audit shows the user's table as it is."""

    config: dict[str, Any]  # scikit-learn's, under which it is fitted
    seedless: bool  # it may be random, though it takes no seed
    estimator: Any
    only_scales: bool  # the steps before its last only shift and stretch each column

    def features(self, view: View) -> Callable[[Any], Any]:
        """A function that gives any table as the last step would see it, once the earlier ones are fitted here."""

    def stand_in(self, codec: Any) -> Callable[[Any, int], Ints | None] | None:
        """A quick imitation of the clusterer on this table, for a `Screen`, if it has one."""


class Certificate(NamedTuple):
    """For each cluster, a budget below which no move can lose it by members, or 0; and why, if some is 0."""

    bounds: Ints
    reason: str


@runtime_checkable
class Certified(Protocol):
    """The adapter for a clusterer that proves its own budget. Each view has one point on each row."""

    def certify(self, view: View, labels: Ints, threat: str, every_group: bool) -> Certificate:
        """What is proved of this clean data, whose true clusters are `labels`."""

    def parts_of(self, clean: View, view: View) -> Ints | None:
        """The part of each of the view's rows, among as many as the clean data has. None unless it votes."""


RADIUS_PERCENTILE = 90  # of a cluster's distances; a lower radius follows less drift, and a higher one proves less


class BoundedStep(NamedTuple):
    """How a refit moves each centre from its anchor: by the mean of its rows' shortened offsets, less a constant."""

    anchors: Floats  # a row for each cluster, in the space that the pipeline's last step sees
    landmarks: list[Floats]  # for each cluster, the points to which distances are measured; they move with the centre
    clip: Callable[[Any], tuple[Ints, Floats]]  # from features to each row's anchor, and the factor on its offset
    groups: Callable[[Any], Ints]  # from a table's features to its groups after the refit


@runtime_checkable
class Anchoring(Protocol):
    """A clusterer whose steps are frozen, and whose refit is one bounded step. It keeps none of that secret."""

    def bounded_step(self) -> BoundedStep:
        """Return the step that the next refit takes."""


@runtime_checkable
class Defender(Protocol):
    """A player that clusters what it is shown.

    Examples
    --------
    >>> isinstance(advgame.strategies.TopK(), advgame.Defender)
    True
    """

    def defend(self, view: View) -> Any:
        """Return up to the `list_size` of `view` in centres, as the rows of an array or a list."""


@runtime_checkable
class Selective(Protocol):
    """A player that cannot play every game.

    Examples
    --------
    >>> isinstance(advgame.strategies.HistogramCut(), advgame.Selective)
    True
    """

    def check(self, board: Board, rules: Rules) -> None:
        """Raise InputError, with the reason, to refuse this `board` under these `rules`."""


@runtime_checkable
class Labeller(Protocol):
    """A defender that can say which group each row is in. Any other labels a row by its nearest centre.

    Examples
    --------
    >>> isinstance(advgame.strategies.RREM(), advgame.Labeller)
    True
    """

    def label_rows(self, view: View) -> Ints:
        """Return a group for each row of `view`, numbered from 0, or -1 for noise."""


@runtime_checkable
class Seeded(Protocol):
    """A defender with a seed of its own.

    Attributes
    ----------
    random_state : int or None
        If it is a whole number, every round uses it as `view.seed`.

    Examples
    --------
    >>> isinstance(advgame.strategies.EM(random_state=7), advgame.Seeded)
    True
    """

    random_state: Any


@runtime_checkable
class Deterministic(Protocol):
    """A defender that says whether its seed matters.

    Attributes
    ----------
    random : bool
        False if it ignores its seed, so that a break need not be tried on fresh ones.

    Examples
    --------
    >>> isinstance(advgame.strategies.TopK(), advgame.Deterministic)
    True
    """

    random: bool


@runtime_checkable
class Solvable(Protocol):
    """A defender that the exact solver may speak for.

    Attributes
    ----------
    is_top_k : bool
        True if it always lists the most frequent rows. Without spread, its budgets are then marked exact.

    Examples
    --------
    >>> advgame.strategies.TopK().is_top_k
    True
    """

    @property
    def is_top_k(self) -> bool:
        """Whether it always lists the most frequent rows."""
