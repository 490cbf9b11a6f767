"""EM that discards the least likely points."""

from dataclasses import KW_ONLY, dataclass, replace

from advgame.toolkit import Floats, whole

from ..mixture import loop, sweep
from ..mixture.base import RobustLoop
from ..mixture.help import with_shared_help
from ..mixture.loop import Method
from ..mixture.model import Blocks, Model
from ..mixture.scaling import Scaling


@with_shared_help
@dataclass(repr=False, eq=False)
class ThresholdEM(RobustLoop):
    """Each M-step discards the share `eta` of the points that is least likely (Sharma and Ghose, 2018).

    The slides first run `warm_iter` steps on all points. The default is none, since an outlier can
    capture a component in those steps and keep it.

    Parameters
    ----------
    {parameters}
    {eta}
    warm_iter : int, default 0
        Steps on all the points, before any is discarded.

    Attributes
    ----------
    {attributes}

    {example}
    """

    _: KW_ONLY
    warm_iter: int = 0

    def _validate_params(self) -> None:
        super()._validate_params()
        whole("warm_iter", self.warm_iter, 0, 100_000)

    def _method(self, plain: Method, scaling: Scaling) -> Method:
        return replace(plain, rule=sweep.TRIM, trim=self._share)

    def _finish(self, data: Blocks, model: Model, method: Method, scaling: Scaling, X: Floats) -> tuple[Model, Method]:
        if self.warm_iter:
            loop.run(data, model, replace(method, rule=sweep.PLAIN), int(self.warm_iter), 0.0)
        return model, method
