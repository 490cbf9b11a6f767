"""EM with a sigmoid weight on each point."""

import math
from dataclasses import KW_ONLY, dataclass, replace

from advgame.errors import unknown

from ..mixture import kernel
from ..mixture.base import RobustLoop
from ..mixture.frame import Frame
from ..mixture.loop import Fits, Method


@dataclass(repr=False, eq=False)
class WeightedEM(RobustLoop):
    """Each point's posterior is multiplied by a sigmoid of its likelihood (Sharma and Ghose, 2018).

    By default the sigmoid takes the log likelihood less its `eta` quantile, which has no units.
    `weighting="raw"` is the slides' literal rule, a sigmoid of the likelihood itself.
    """

    _: KW_ONLY
    weighting: str = "relative"

    def _validate_params(self) -> None:
        super()._validate_params()
        if self.weighting not in ("relative", "raw"):
            raise unknown("weighting", self.weighting, ("relative", "raw"))

    def _method(self, plain: Method, frame: Frame) -> Method:
        if self.weighting == "raw":
            return replace(plain, rule=kernel.RAW_SIGMOID, raw_offset=-frame.log_volume)
        return replace(plain, rule=kernel.SOFT_TRIM, trim=self._share)

    def _bar(self, fits: Fits, best: int) -> float:
        return -math.inf if self.weighting == "raw" else super()._bar(fits, best)
