"""What the referee asks of a scorer."""

from typing import Any, NamedTuple, Protocol, TypeVar

from ...support.arrays import Bools, Floats
from ..move import Corrupted

Answer = TypeVar("Answer", contravariant=True)


class Score(NamedTuple):
    alive: Bools
    strain: Floats  # for each cluster, how close it is to being lost: 0 is a perfect answer, 1 the edge
    listed: Floats  # the centres that counted
    groups: Any = None  # in an audit: the group of each of the table's rows


class Scorer(Protocol[Answer]):
    """Scores one kind of answer against one board."""

    def score(self, answer: Answer, data: Corrupted) -> Score:
        """Score the answer that a defender gave for this data."""
