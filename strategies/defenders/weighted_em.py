"""EM with a sigmoid weight on each point."""

import math
from dataclasses import KW_ONLY, dataclass, replace

from advgame.toolkit import unknown

from ..mixture import sweep
from ..mixture.base import RobustLoop
from ..mixture.help import with_shared_help
from ..mixture.loop import Fits, Method
from ..mixture.scaling import Scaling


@with_shared_help
@dataclass(repr=False, eq=False)
class WeightedEM(RobustLoop):
    """Each point's posterior is multiplied by a sigmoid of its likelihood (Sharma and Ghose, 2018).

    By default the sigmoid takes the log likelihood less its `eta` quantile, which has no units.
    `weighting="raw"` is the slides' literal rule, a sigmoid of the likelihood itself.

    Parameters
    ----------
    {parameters}
    {eta}
    weighting : {"relative", "raw"}, default "relative"
        What the sigmoid is taken of.

    Attributes
    ----------
    {attributes}

    {example}
    """

    _: KW_ONLY
    weighting: str = "relative"

    def _validate_params(self) -> None:
        super()._validate_params()
        if self.weighting not in ("relative", "raw"):
            raise unknown("weighting", self.weighting, ("relative", "raw"))

    def _method(self, plain: Method, scaling: Scaling) -> Method:
        if self.weighting == "raw":
            return replace(plain, rule=sweep.RAW_SIGMOID, raw_offset=-scaling.log_volume)
        return replace(plain, rule=sweep.SOFT_TRIM, trim=self._share)

    def _bar(self, fits: Fits, best: int) -> float:
        return -math.inf if self.weighting == "raw" else super()._bar(fits, best)
