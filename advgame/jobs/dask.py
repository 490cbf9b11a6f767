"""Reaching a Dask cluster."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ..support.errors import InputError, explained


class NoWorkers(UserWarning):
    """A Dask cluster has no worker yet."""


class DaskCluster:
    """`scheduler` is an address or a client. A connection that is opened here is closed by `stack`."""

    def __init__(self, scheduler: Any, stack: ExitStack) -> None:
        self.client = stack.enter_context(_connect(scheduler)) if isinstance(scheduler, str) else scheduler
        if not hasattr(self.client, "get_executor"):
            raise InputError("scheduler must be an address or a dask.distributed.Client")
        self.executor = self.client.get_executor(pure=False)
        self.is_lost = self._has_warned = False

    def slots(self) -> int:
        """How many calls to keep in flight: two for each thread, so that none waits for its next."""
        with self.reaching():
            threads = sum(self.client.nthreads().values())
        if not threads and not self._has_warned:
            self._has_warned = True
            text = "the Dask scheduler has no workers, so the run waits for one; start one with `dask worker ADDRESS`"
            warnings.warn(text, NoWorkers, stacklevel=1)
        return 2 * max(threads, 1)

    @contextmanager
    def reaching(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Dask has many errors for a broken connection
            self.is_lost = True
            cure = "with --out, the same command resumes once it is back"
            raise InputError(f"the Dask scheduler was lost ({explained(error)}); {cure}") from None


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('a scheduler needs Dask; in the checkout, run: pip install ".[dask]"') from None
    try:
        return Client(address, timeout="10s", set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address!r} ({explained(error)}); check the address") from None
