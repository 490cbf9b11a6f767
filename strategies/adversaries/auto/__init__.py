"""The adversary `auto`: its ensemble, the recipes that make its moves, and its local search."""

from .adversary import Auto

__all__ = ["Auto"]
