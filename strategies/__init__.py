"""The players. Each loads on first use, so that an exact game needs no scikit-learn."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .adversaries.auto import Auto
    from .adversaries.histogram_cut import HistogramCut
    from .adversaries.mimic import Mimic
    from .adversaries.noise import Noise
    from .adversaries.outlier import Outlier
    from .defenders.anchored import Anchored
    from .defenders.clipped import Clipped
    from .defenders.em import EM
    from .defenders.nearest_world import NearestWorld
    from .defenders.rrem import RREM
    from .defenders.tclust import TCLUST
    from .defenders.threshold_em import ThresholdEM
    from .defenders.top_k import TopK
    from .defenders.vote import Vote
    from .defenders.weighted_em import WeightedEM

_HOMES = {
    "TopK": "defenders.top_k",
    "EM": "defenders.em",
    "WeightedEM": "defenders.weighted_em",
    "ThresholdEM": "defenders.threshold_em",
    "RREM": "defenders.rrem",
    "TCLUST": "defenders.tclust",
    "NearestWorld": "defenders.nearest_world",
    "Vote": "defenders.vote",
    "Anchored": "defenders.anchored",
    "Clipped": "defenders.clipped",
    "HistogramCut": "adversaries.histogram_cut",
    "Noise": "adversaries.noise",
    "Outlier": "adversaries.outlier",
    "Mimic": "adversaries.mimic",
    "Auto": "adversaries.auto",
}

__all__ = [
    "EM", "RREM", "TCLUST", "Anchored", "Auto", "Clipped", "HistogramCut", "Mimic", "NearestWorld", "Noise",
    "Outlier", "ThresholdEM", "TopK", "Vote", "WeightedEM",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return list(__all__)
