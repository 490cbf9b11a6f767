"""Numba, set up once. Its cache misses edits to other files, so keep a kernel's callees beside it."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from .status import announce_once

F = TypeVar("F", bound=Callable[..., Any])

_SLOW_TO_COMPILE = "advgame.strategies.mixture"  # the other kernels take under a second
# No `nnan` or `ninf`: the kernels rely on infinities.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc"},
    "no_cfunc_wrapper": True,
}


@cache
def _without_counting() -> dict[str, Any]:
    """A private option of Numba's, which spares counting references. Without it, kernels are only slower."""
    try:
        from numba.core.registry import cpu_target

        cpu_target.options.parse_as_flags(numba.core.compiler.Flags(), {"_nrt": False})
    except Exception:  # whichever way a later Numba says that it has no such thing
        return {}
    return {"_nrt": False}


class _Announcer(event.Listener):
    """Loading a kernel from the cache is no compilation, so this is heard only on a first run."""

    def on_start(self, started: Any) -> None:
        # Every compilation in the process is heard, and a jitclass's constructor belongs to no module.
        if str(started.data["dispatcher"].py_func.__module__).startswith(_SLOW_TO_COMPILE):
            announce_once("compiling the mixtures' kernels, which takes some seconds and is needed only once")

    def on_end(self, ended: Any) -> None:
        """There is nothing to say."""


event.register("numba:compile", _Announcer())


def _cached(function: F, **options: Any) -> F:
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return cast(F, np.errstate(all="ignore")(function))  # compiled arithmetic overflows in silence too
    try:
        return cast(F, numba.njit(cache=True, **_OPTIONS, **options)(function))
    except RuntimeError:  # no cache folder is writable
        return cast(F, numba.njit(**_OPTIONS, **options)(function))


def kernel(function: F) -> F:
    """For calls from Python. It cannot allocate, and so counts no references and compiles sooner."""
    return _cached(function, **_without_counting())


def allocating(function: F) -> F:
    """A kernel that makes arrays."""
    return _cached(function)


def helper(function: F) -> F:
    """For calls from kernels only. It cannot allocate either."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True} | _without_counting()
    return cast(F, numba.njit(**options)(function))
