"""The errors that users meet, and the checks that word them."""

import difflib
import heapq
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from numbers import Integral, Real
from typing import Any, cast

_MOST_COMPARED = 2000  # names; difflib takes a tenth of a second for these


class InputError(ValueError):
    """Bad input. The message names the place and the cure.

    Examples
    --------
    >>> try:
    ...     advgame.Rules(threat="ad")
    ... except advgame.InputError as error:
    ...     print(error)
    unknown threat 'ad'; did you mean 'add'?
    """


class StrategyError(RuntimeError):
    """A strategy broke its contract, so its match is neither won nor lost.

    Examples
    --------
    >>> try:
    ...     advgame.Move(rows=[0], counts=[-1])
    ... except advgame.StrategyError as error:
    ...     print(error)
    the move is illegal: its counts must be whole numbers of at least 0, not -1
    """


class IllegalMove(StrategyError):
    """The referee rejected a move."""


def quoted(value: Any) -> str:
    """A user's value, short enough for a one-line message."""
    text = repr(value.item() if getattr(value, "shape", None) == () else value)
    return text if len(text) <= 80 else text[:77] + "..."


def explained(error: BaseException) -> str:
    """Somebody else's exception, in one line."""
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}".removesuffix(": ")


def unknown(what: str, name: Any, valid: Iterable[str]) -> InputError:
    """The error for a mistyped name, with the nearest valid ones."""
    wanted = str(name)[:200].casefold()
    # Comparing is slow, so of very many names only those that share a stretch with this one are compared.
    pieces = {wanted[i : i + 3] for i in range(max(len(wanted) - 2, 1))}
    listed = list(valid)
    if len(listed) > _MOST_COMPARED:
        listed = heapq.nlargest(_MOST_COMPARED, listed, key=lambda v: sum(map(v.casefold().__contains__, pieces)))
    names = {v.casefold(): v for v in listed}
    near = difflib.get_close_matches(wanted, names, n=3, cutoff=0.5)
    near = near or [own for own in names if len(wanted) > 2 and wanted in own][:3]
    if near:
        cure = f"did you mean {' or '.join(quoted(names[own]) for own in near)}?"
    elif names:
        cure = "choose from " + ", ".join(islice(names.values(), 16)) + (", ..." if len(names) > 16 else "")
    else:
        cure = "remove it"
    return InputError(f"unknown {what} {quoted(name)}; {cure}")


def one_of(what: str, value: Any, valid: tuple[str, ...]) -> str:
    """`value`, in any letter case, as one of the `valid` words."""
    word = value.strip().casefold() if isinstance(value, str) else None
    if word is None or word not in valid:
        raise unknown(what, value, valid)
    return word


def whole(what: str, value: Any, low: int = 0, high: int = 2**62) -> int:
    """`value` as an int. 1e6 counts as whole, since people type it."""
    is_whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if isinstance(value, bool) or not is_whole or not low <= int(value) <= high:
        span = f"of at least {low}" if high == 2**62 else f"from {low} to {high:,}"
        if is_whole and int(value) > high:
            span = f"from {low} to {high:,}"
        raise InputError(f"{what} must be a whole number {span}, not {quoted(value)}")
    return int(value)


def positive(what: str, value: Any) -> float:
    """`value` as a float above 0."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < cast(float, value) < 1e150:
        raise InputError(f"{what} must be a positive number, not {quoted(value)}")
    return float(value)


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put a file's or a key's name in front of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
