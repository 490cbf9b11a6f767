"""Numba, set up once. Its cache misses edits to other files, so keep a kernel's callees beside it."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

# No `nnan` or `ninf`: the kernels rely on infinities.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc"},
    "no_cfunc_wrapper": True,
}


def _cached(function: F, **options: Any) -> F:
    try:
        return cast(F, numba.njit(cache=True, **_OPTIONS, **options)(function))
    except RuntimeError:  # no cache folder is writable
        return cast(F, numba.njit(**_OPTIONS, **options)(function))


def kernel(function: F) -> F:
    """For calls from Python. It cannot allocate, and so counts no references and compiles sooner."""
    return _cached(function, _nrt=False)


def allocating(function: F) -> F:
    """A kernel that makes arrays."""
    return _cached(function)


def helper(function: F) -> F:
    """For calls from kernels only. It cannot allocate either."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True, "_nrt": False}
    return cast(F, numba.njit(**options)(function))
