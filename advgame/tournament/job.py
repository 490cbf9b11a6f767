"""A whole scenario: its tournament, and then its report."""

import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..players.registry import Registry
from ..support.files import guarding_inputs
from .result import Result
from .runner import Options, play_tournament, tournament_of


def run(
    scenario: str | Path | dict[str, Any],
    *,
    out: str | Path | None = None,
    workers: int = 1,
    scheduler: Any = None,
    time_limit: float | None = None,
    effort: int | None = None,
    overwrite: bool = False,
    plugins: Iterable[str | Path] = (),
    allow: Iterable[str] = (),
) -> Result:
    """Play a scenario. Ctrl-C ends it, and gives what has been found so far, marked as `cut_short`.

    Parameters
    ----------
    scenario : path, str or dict
        A file, a bundled scenario's name, or a dict with a file's keys.
    out : path, optional
        A folder for the results, the witnesses and the report. The same call resumes.
    workers : int, default 1
        Local processes to play on.
    scheduler : str or distributed.Client, optional
        A Dask cluster to play on.
    time_limit : float, optional
        The seconds after which a match is stopped, and counts as failed. Its best break so far is kept.
    effort : int, optional
        The most fits in one search, for each `auto` in the scenario.
    overwrite : bool, default False
        Let `out` replace another run's results.
    plugins : iterable of path, optional
        Python files with strategies of your own. They are run.
    allow : iterable of str, optional
        Modules whose clusterers the scenario may name.

    Returns
    -------
    Result

    Examples
    --------
    >>> [row.breaking_budget for row in advgame.run({"data": {"counts": [50, 30, 20]}}).breaks]
    [10, 26, 51]
    """
    options = Options(None if out is None else Path(out), workers, scheduler, time_limit, overwrite)
    with guarding_inputs(), warnings.catch_warnings():  # a library that is first imported here may add a filter
        return play_tournament(tournament_of(scenario, Registry.of(plugins, allow), effort=effort), options, publish)[0]


def publish(result: Result, folder: Path) -> None:
    from .folder import write_report  # Matplotlib is slow to load

    write_report(result, folder)
