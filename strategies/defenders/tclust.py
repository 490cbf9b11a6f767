"""Trimmed clustering."""

import math
from dataclasses import KW_ONLY, dataclass, replace

from ..mixture import sweep
from ..mixture.base import RobustLoop
from ..mixture.help import with_shared_help
from ..mixture.loop import Method
from ..mixture.model import Model
from ..mixture.rows import Sample
from ..mixture.scaling import Scaling
from ..mixture.splits import splits

# The number of starts falls from the most, on few rows, to the fewest at about a thousand. With the splits, that
# finds optima as good as twice the starts do without them.
_MOST_STARTS, _FEWEST_STARTS, _FEW_ROWS, _DECAY = 240, 24, 150, 1.25
_PRIOR_ROWS = 1  # of the pooled covariance in each cluster's: enough to keep it invertible, and too few to rank by
_LOOSE_STEPS, _STEPS = 8, 10  # hard assignments settle slowly, so earlier ranks mislead
_SHORTLIST = 0.1  # of the starts; on sixty tables, to bound them all found no better optima
_GAIN = 1e-4  # nats for each point; a split that gains less has found the same clusters
_FINALISTS = 5  # as in R's tclust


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

    _subset_share = 0.5

    def _starts(self, rows: int, columns: int) -> int:
        # Hard assignments leave many local optima, the more so on few rows, where starts are also cheap.
        wanted = int(_MOST_STARTS * (_FEW_ROWS / rows) ** _DECAY)
        return min(max(wanted, _FEWEST_STARTS), _MOST_STARTS, 3 * rows)

    def _finalists(self, sample: Sample, model: Model, method: Method) -> Model:
        # To bound the eigenvalues costs several times the rest of a step, so a prior stands in for it at first.
        loose = replace(method, ratio=math.inf, shrink=_PRIOR_ROWS / len(sample.z))
        shortlist = self._run(sample, model, loose, _LOOSE_STEPS).best(max(int(_SHORTLIST * model.starts), _FINALISTS))
        race = self._run(sample, shortlist, method, _STEPS)
        for _ in range(model.means.shape[1] - 1):  # each round can mend one component
            rivals = self._run(sample, splits(race.best(1)), method, _STEPS)
            if rivals.objective.max() < race.objective.max() + _GAIN:
                break
            race = rivals
        return race.best(_FINALISTS)

    def _method(self, plain: Method, scaling: Scaling) -> Method:
        return replace(plain, rule=sweep.TRIM, hard=True, trim=self._share)
