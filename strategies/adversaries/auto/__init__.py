"""The adversary `auto`: its stages, the plans that make its moves, and its local search."""

from .adversary import Auto

__all__ = ["Auto"]
