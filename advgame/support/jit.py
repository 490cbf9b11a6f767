"""Numba, set up once."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import intrinsic, register_jitable

from ..version import VERSION
from .status import announce_once

F = TypeVar("F", bound=Callable[..., Any])

_SLOW_TO_COMPILE = "advgame.strategies.mixture"  # the other kernels take a second or two
# No `nnan` or `ninf`: the kernels rely on infinities.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"contract", "reassoc"}}


class _Announcer(event.Listener):
    """Loading a kernel from the cache is no compilation, so this is heard only on a first run."""

    def on_start(self, started: Any) -> None:
        # Every compilation in the process is heard, and a jitclass's constructor belongs to no module.
        if str(started.data["dispatcher"].py_func.__module__).startswith(_SLOW_TO_COMPILE):
            announce_once("compiling the mixtures' kernels, which takes some seconds and is needed only once")

    def on_end(self, ended: Any) -> None:
        """There is nothing to say."""


event.register("numba:compile", _Announcer())


def kernel(function: F) -> F:
    """Return `function`, compiled on first use and cached, for calls from Python."""
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return cast(F, np.errstate(all="ignore")(function))  # compiled arithmetic overflows in silence too
    # This names the cache's files. Another release's may hold classes that no longer exist.
    function.__qualname__ += f"_{VERSION}{_version_of_callees(function)}".replace(".", "_")
    try:
        return cast(F, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # no cache folder is writable
        return cast(F, numba.njit(**_OPTIONS)(function))


allocating = kernel


def _version_of_callees(function: Callable[..., Any]) -> str:
    """Numba's cache notices a change to a kernel's own file, but none to the files of the helpers that it calls."""
    callees: list[Any] = [function.__globals__.get(name) for name in function.__code__.co_names]
    files = {callee.__code__.co_filename for callee in callees if hasattr(callee, "__code__")}
    others = sorted(files - {function.__code__.co_filename})
    return "".join(f"_{zlib.crc32(Path(file).read_bytes()):x}" for file in others)


def helper(function: F) -> F:
    """Return `function`, compiled for calls from kernels only."""
    return cast(F, register_jitable(**_OPTIONS)(function))


def inlined(function: F) -> F:
    """Return `function` as a helper that is compiled only as part of its caller, which is sooner if it has one."""
    return cast(F, numba.njit(**_OPTIONS, inline="always")(function))


def _borrowed(typing_context: Any, kind: Any) -> Any:
    """In a kernel, return the same argument with arrays that own no memory, so that no references are counted.

    Counting can triple the time of a pass. The kernel's caller keeps the arrays alive, so none may be returned.
    """

    def without_owners(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, numba.types.Array):
            field = context.data_model_manager[kind].get_field_position("meminfo")
            return builder.insert_value(value, value.type.elements[field](None), field)
        members: Any = kind if isinstance(kind, numba.types.BaseTuple) else ()
        for i, member in enumerate(members):
            own = without_owners(context, builder, member, builder.extract_value(value, i))
            value = builder.insert_value(value, own, i)
        return value

    return kind(kind), lambda context, builder, _, values: without_owners(context, builder, kind, values[0])


borrowed: Any = (lambda value: value) if numba.config.DISABLE_JIT else intrinsic(_borrowed)  # type: ignore[attr-defined]
