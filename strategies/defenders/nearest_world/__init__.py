"""The defender `nearest-world`, with the helpers that only it uses."""

from .estimator import NearestWorld

__all__ = ["NearestWorld"]
