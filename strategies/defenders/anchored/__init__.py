"""The defender `anchored`: what it keeps of a trusted fit, one bounded refit, and the proof."""

from .estimator import Anchored, DataChanged

__all__ = ["Anchored", "DataChanged"]
