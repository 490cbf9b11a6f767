"""A tournament's report in its folder."""

from pathlib import Path

from ..pages.commands import Replayer
from ..pages.latex import latex
from ..pages.page import write_page
from ..support.errors import InputError, explained
from ..support.files import write_bytes
from .page.report import report_page
from .result import Result
from .tables import main_tables


def write_report(result: Result, folder: Path, fresh: bool = True) -> Path:
    """It is `fresh` unless it is drawn again from stored results."""
    write_bytes(folder / "summary.tex", latex(main_tables(result)).encode(errors="replace"))
    return write_page(report_page(result, Replayer.with_copies(folder, result.plugins, fresh)), folder)


def redraw(folder: Path) -> Path:
    result = Result.load(folder)
    try:
        return write_report(result, folder, fresh=False)
    except InputError:
        raise
    except (LookupError, ValueError, ZeroDivisionError) as error:
        raise InputError(f"{folder}: its results do not fit together ({explained(error)}); run it again") from None
