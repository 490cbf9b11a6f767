"""EM that discards the least likely points."""

from dataclasses import KW_ONLY, dataclass, replace

from advgame.arrays import Floats
from advgame.errors import whole

from ..mixture import kernel, loop
from ..mixture.base import RobustLoop
from ..mixture.frame import Frame
from ..mixture.loop import Blocks, Method


@dataclass(repr=False, eq=False)
class ThresholdEM(RobustLoop):
    """Each M-step discards the share `eta` of the points that is least likely (Sharma and Ghose, 2018).

    The slides first run `warm_iter` steps on all points. The default is none, since an outlier can
    capture a component in those steps and keep it.
    """

    _: KW_ONLY
    warm_iter: int = 0

    def _validate_params(self) -> None:
        super()._validate_params()
        whole("warm_iter", self.warm_iter, 0, 100_000)

    def _method(self, plain: Method, frame: Frame) -> Method:
        return replace(plain, rule=kernel.TRIM, trim=self._share)

    def _finish(self, data: Blocks, model: Floats, method: Method, frame: Frame, X: Floats) -> tuple[Floats, Method]:
        if self.warm_iter:
            loop.run(data, model, replace(method, rule=kernel.PLAIN), int(self.warm_iter), 0.0)
        return model, method
