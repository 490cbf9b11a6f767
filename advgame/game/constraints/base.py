"""What the referee asks of a constraint."""

from typing import Protocol

from ...support.arrays import Bools, Floats, Ints


class Constraint(Protocol):
    """A rule on a move's `points`. `rows` are the board's rows that they replace, or None for added points."""

    fault: str  # ends the sentence "the move ..."

    def allows(self, rows: Ints | None, points: Floats) -> Bools:
        """For each point, whether it keeps the rule."""

    def pull(self, rows: Ints | None, points: Floats) -> Floats:
        """The points, each at a nearby place that keeps the rule."""
