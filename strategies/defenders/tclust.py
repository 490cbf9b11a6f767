"""Trimmed clustering."""

from dataclasses import KW_ONLY, dataclass, replace

from ..mixture import sweep
from ..mixture.base import RobustLoop
from ..mixture.help import with_shared_help
from ..mixture.loop import Method
from ..mixture.scaling import Scaling


@with_shared_help
@dataclass(repr=False, eq=False)
class TCLUST(RobustLoop):
    """Trim the share `eta`, give each other point to one cluster, and bound the eigenvalue ratio.

    Garcia-Escudero, Gordaliza, Matran and Mayo-Iscar (2008). `objective_` is the sum of
    log(weight x density) over the points kept. R's tclust is `eigenvalue_ratio=12, standardize=False`.

    Parameters
    ----------
    {parameters}
    {eta}

    Attributes
    ----------
    {attributes}

    {example}
    """

    _: KW_ONLY
    tol: float = 1e-9

    _first_steps = 10  # hard assignments settle slowly, so early ranks mislead
    _subset_share = 0.5
    _finalists = 5  # as in R's tclust

    def _starts(self, rows: int) -> int:
        # Hard assignments leave many local optima, the more so on few rows, where starts are also cheap.
        return min(max(60_000 // rows, 30), 240, 3 * rows)

    def _method(self, plain: Method, scaling: Scaling) -> Method:
        return replace(plain, rule=sweep.TRIM, hard=True, trim=self._share)
