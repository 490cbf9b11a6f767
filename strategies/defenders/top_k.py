"""The slides' defender for clusters with no spread."""

from dataclasses import dataclass

from advgame.arrays import Floats
from advgame.overpower import largest
from advgame.referee import View


@dataclass(frozen=True)
class TopK:
    """List the most frequent items. Optimal at zero variance (Sharma and Ghose, 2018)."""

    random = False
    _is_top_k = True

    def defend(self, view: View) -> Floats:
        return view.points[largest(view.counts, view.list_size)]
