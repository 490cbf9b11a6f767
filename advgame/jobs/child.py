"""One worker process, which can be killed alone, can report as it works, and leaves nothing behind.

The standard library's pools can do none of the three, and each starts a tracker that outlives it.
"""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Any

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_START = "import sys; sys.path[:] = sys.argv[2:]; from advgame.jobs.child import serve; serve(int(sys.argv[1]))"
_NEWS, _ANSWER, _ERROR = range(3)
_ORPHAN_CHECK = 0.5  # seconds
_to_parent: list[IO[bytes]] = []


class ChildFailed(RuntimeError):
    """The process died, or the call raised there."""


class Child:
    """Runs calls one after another. `listen` hears whatever a call passes to `tell`."""

    def __init__(self) -> None:
        self.listen: Callable[[Any], None] = lambda news: None
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START, str(os.getpid()), *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD,
            # Out of Ctrl-C's reach: the parent decides.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._courier = ThreadPoolExecutor(1)

    def submit(self, function: Callable[..., Any], *args: Any) -> Future[Any]:
        return self._courier.submit(self._call, function, args)

    def _call(self, function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
        import cloudpickle

        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        try:
            # Twice, so that a call which the child cannot unpickle does not leave half of it in the pipe.
            pickle.dump((sys.path, cloudpickle.dumps((function, args))), requests)
            requests.flush()
            while (reply := pickle.load(replies))[0] == _NEWS:
                self.listen(reply[1])
        except (OSError, EOFError, ValueError, pickle.UnpicklingError) as error:
            raise ChildFailed("the process died") from error
        if reply[0] == _ERROR:
            raise ChildFailed(reply[1])
        return reply[1]

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._courier.shutdown(cancel_futures=True)
        with suppress(OSError):
            self._process.__exit__(None, None, None)


def tell(news: Any) -> None:
    """In a child, pass this to the parent's listener."""
    _send(_NEWS, news)


def _send(kind: int, content: Any) -> None:
    import cloudpickle

    _to_parent[0].write(cloudpickle.dumps((kind, content)))
    _to_parent[0].flush()


def serve(parent: int) -> None:
    requests = os.fdopen(os.dup(0), "rb")
    _to_parent.append(os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # a strategy's print must not reach the pipe, or the JSON
    if os.name == "posix":  # elsewhere the closing pipe ends it, after the call in hand
        threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    with suppress(EOFError, BrokenPipeError):
        while request := pickle.load(requests):
            try:
                sys.path[:], call = request  # a plugin may have added its folder
                function, args = pickle.loads(call)
                _send(_ANSWER, function(*args))
            except Exception as error:
                _send(_ERROR, repr(error))


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(_ORPHAN_CHECK)
    os._exit(1)
