from .adversaries.auto import Auto
from .adversaries.histogram_cut import HistogramCut
from .adversaries.mimic import Mimic
from .adversaries.noise import Noise
from .adversaries.outlier import Outlier
from .defenders.anchored import Anchored, DataChanged
from .defenders.clipped import Clipped
from .defenders.em import EM
from .defenders.nearest_world import NearestWorld
from .defenders.rrem import RREM
from .defenders.tclust import TCLUST
from .defenders.threshold_em import ThresholdEM
from .defenders.top_k import TopK
from .defenders.vote import Vote
from .defenders.weighted_em import WeightedEM

__all__ = [
    "EM", "RREM", "TCLUST", "Anchored", "Auto", "Clipped", "DataChanged", "HistogramCut", "Mimic", "NearestWorld",
    "Noise", "Outlier", "ThresholdEM", "TopK", "Vote", "WeightedEM",
]  # fmt: skip
