"""EM with an extra component that traps outliers."""

import math
from dataclasses import KW_ONLY, dataclass, replace

import numpy as np
from scipy.special import chdtri

from advgame.arrays import Floats
from advgame.errors import positive, unknown

from ..mixture import kernel, loop
from ..mixture.base import RobustLoop
from ..mixture.frame import Frame
from ..mixture.loop import Blocks, Fits, Method


@dataclass(repr=False, eq=False)
class RREM(RobustLoop):
    """An extra cluster of constant density traps outliers, with its weight held to `eta` at most.

    "Ridiculously robust EM" (Sharma and Ghose, 2018), close to Coretto and Hennig's RIMLE. By default the
    density is that of the start's faintest cluster on its 95% contour. The slides' two are
    `noise_density=1.0` (log p = 0) and `"ball"`. The noise's fitted weight is `noise_weight_`.
    """

    _: KW_ONLY
    noise_density: float | str = "robust"

    def _validate_params(self) -> None:
        super()._validate_params()
        if not isinstance(self.noise_density, str):
            positive("noise_density", self.noise_density)
        elif self.noise_density not in ("robust", "ball"):
            raise unknown("noise_density", self.noise_density, ("robust", "ball"))

    def _method(self, plain: Method, frame: Frame) -> Method:
        # The starts race by trimming, which needs no density.
        return replace(plain, rule=kernel.TRIM, trim=self._share)

    def _finish(self, data: Blocks, model: Floats, method: Method, frame: Frame, X: Floats) -> tuple[Floats, Method]:
        d, method = len(frame.columns), replace(method, rule=kernel.PLAIN, trim=0.0)
        if self.noise_density == "robust":
            peaks = loop.run(data, model[:1], method, 0, 0.0).heights[0, :-1]
            noise = peaks[peaks > -np.inf].min() - 0.5 * chdtri(d, 0.05)
        elif self.noise_density == "ball":
            used = X[:, frame.columns]
            radius = np.hypot.reduce(np.abs(used - (used.min(axis=0) + used.max(axis=0)) / 2), axis=1).max()
            log_ball = 0.5 * d * math.log(math.pi) - math.lgamma(d / 2 + 1) + d * math.log(radius or 1.0)
            noise = frame.log_volume - log_ball
        else:
            noise = frame.log_volume + math.log(float(self.noise_density))
        return model, replace(method, most_noise=self._share, noise=noise)

    def _bar(self, fits: Fits, best: int) -> float:
        self.noise_weight_ = float(fits.noise_weights[best])
        return float(fits.heights[best, -1])
