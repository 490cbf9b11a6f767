"""EM with an extra component that traps outliers."""

import math
from dataclasses import KW_ONLY, dataclass, replace

import numpy as np
from scipy.special import chdtri

from advgame.toolkit import Floats, positive, unknown

from ..mixture import loop, sweep
from ..mixture.base import RobustLoop
from ..mixture.help import with_shared_help
from ..mixture.loop import Fits, Method
from ..mixture.model import Blocks, Model
from ..mixture.scaling import Scaling


@with_shared_help
@dataclass(repr=False, eq=False)
class RREM(RobustLoop):
    """An extra cluster of constant density traps outliers, with its weight held to `eta` at most.

    "Ridiculously robust EM" (Sharma and Ghose, 2018), close to Coretto and Hennig's RIMLE. By default the
    density is that of the start's faintest cluster on its 95% contour. The slides' two are
    `noise_density=1.0` (log p = 0) and `"ball"`.

    Parameters
    ----------
    {parameters}
    {eta}
    noise_density : float, "robust" or "ball", default "robust"
        The extra cluster's density.

    Attributes
    ----------
    {attributes}
    noise_weight_ : float
        The extra cluster's weight.

    {example}
    """

    _: KW_ONLY
    noise_density: float | str = "robust"

    def _validate_params(self) -> None:
        super()._validate_params()
        if not isinstance(self.noise_density, str):
            positive("noise_density", self.noise_density)
        elif self.noise_density not in ("robust", "ball"):
            raise unknown("noise_density", self.noise_density, ("robust", "ball"))

    def _method(self, plain: Method, scaling: Scaling) -> Method:
        # The starts race by trimming, which needs no density.
        return replace(plain, rule=sweep.TRIM, trim=self._share)

    def _finish(self, data: Blocks, model: Model, method: Method, scaling: Scaling, X: Floats) -> tuple[Model, Method]:
        d, method = len(scaling.columns), replace(method, rule=sweep.PLAIN, trim=0.0)
        if self.noise_density == "robust":
            leader = model.take([0])
            if not leader.whiteners.any():  # a lone start has not raced
                loop.run(data, leader, method, 0, 0.0)
            peaks = leader.heights()[0]
            noise = peaks[peaks > -np.inf].min() - 0.5 * chdtri(d, 0.05)
        elif self.noise_density == "ball":
            used = X[:, scaling.columns]
            radius = np.hypot.reduce(np.abs(used - (used.min(axis=0) + used.max(axis=0)) / 2), axis=1).max()
            log_ball = 0.5 * d * math.log(math.pi) - math.lgamma(d / 2 + 1) + d * math.log(radius or 1.0)
            noise = scaling.log_volume - log_ball
        else:
            noise = scaling.log_volume + math.log(float(self.noise_density))
        return model, replace(method, most_noise=self._share, noise=noise)

    def _bar(self, fits: Fits, best: int) -> float:
        self.noise_weight_ = float(fits.state.noise_weights[best])
        return float(fits.state.noise_heights[best])
