"""The versions that a result was found with."""

import platform
from functools import cache
from importlib.metadata import version

from ..version import VERSION


@cache
def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "numba", "scipy", "scikit-learn")}
    return {"advgame": VERSION, "python": platform.python_version(), **libraries}
