"""Trimmed clustering."""

from dataclasses import KW_ONLY, dataclass, replace

from advgame.arrays import Floats

from ..mixture import kernel
from ..mixture.base import RobustLoop
from ..mixture.frame import Frame
from ..mixture.loop import Method


@dataclass(repr=False, eq=False)
class TCLUST(RobustLoop):
    """Trim the share `eta`, give each other point to one cluster, and bound the eigenvalue ratio.

    Garcia-Escudero, Gordaliza, Matran and Mayo-Iscar (2008). `objective_` is the sum of
    log(weight x density) over the points kept. R's tclust is `eigenvalue_ratio=12, standardize=False`.
    """

    _: KW_ONLY
    tol: float = 1e-9

    _heat = (10, 5)

    def _starts(self, rows: int) -> int:
        # Hard assignments leave many local optima, the more so on few rows, where starts are also cheap.
        return min(max(60_000 // rows, 30), 240, 3 * rows)

    def _method(self, plain: Method, frame: Frame) -> Method:
        return replace(plain, rule=kernel.TRIM, hard=True, trim=self._share)

    def _inlier_score(self, joint: Floats) -> Floats:
        return joint.max(axis=1)
