"""The defender `nearest-world`, with the helper that only it uses."""

from .estimator import NearestWorld

__all__ = ["NearestWorld"]
