"""The defender `vote`: splitting rows into parts, comparing their labellings, and the proof."""

from .estimator import Vote

__all__ = ["Vote"]
