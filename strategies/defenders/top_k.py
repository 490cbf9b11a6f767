"""The slides' defender for clusters with no spread."""

from dataclasses import dataclass

from advgame import View
from advgame.toolkit import Floats, largest


@dataclass(frozen=True)
class TopK:
    """List the most frequent items. Optimal at zero variance (Sharma and Ghose, 2018).

    Examples
    --------
    >>> board = advgame.Board.from_counts([50, 30, 20])
    >>> advgame.breaking_budget(board, advgame.strategies.TopK()).budget
    10
    """

    random = False

    @property
    def is_top_k(self) -> bool:
        """True, unless a subclass defends in some other way."""
        return type(self).defend is TopK.defend

    def defend(self, view: View) -> Floats:
        """Return the rows of `view` that have the largest counts."""
        return view.points[largest(view.counts, view.list_size)]
