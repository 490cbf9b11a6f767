"""The command line. Heavy libraries load inside the commands, so that --help is instant."""

import os
import sys
import warnings

from ..support.errors import InputError, StrategyError
from ..support.files import guarding_inputs
from ..support.status import COMMAND_LINE
from ..support.words import plain
from .commands import app


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")  # a pipe on Windows would lose the ≤
    os.environ[COMMAND_LINE] = "1"
    try:
        with guarding_inputs(), warnings.catch_warnings():
            warnings.showwarning = lambda message, *where: _complain(f"warning: {message}", 0)  # type: ignore[assignment]
            status = app(sys.argv[1:] or ["--help"], prog_name="advgame", standalone_mode=False)
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        status = 141
    except MemoryError:
        status = _complain("there is not enough memory for this input; use a sample", 2)
    except (InputError, StrategyError) as error:
        status = _complain(error, 2 if isinstance(error, InputError) else 1)
    except Exception as error:
        if not hasattr(error, "format_message"):  # Typer does not export its usage errors
            raise
        status = _complain(f"{error.format_message()} See --help.", 2)
    finally:
        del os.environ[COMMAND_LINE]
    if status == 130:
        _complain("interrupted; with --out, the same command resumes", status)
    sys.exit(status or 0)


def _complain(message: object, status: int) -> int:
    print(f"advgame: {plain(message)}", file=sys.stderr)
    return status
