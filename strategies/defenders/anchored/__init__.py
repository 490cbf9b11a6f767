"""The defender `anchored`: what it keeps of a trusted fit, one bounded refit, its proof, its alarms and its renewal."""

from .alarms import DataChanged
from .estimator import Anchored

__all__ = ["Anchored", "DataChanged"]
