"""A scenario's result, as Python users get it."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from ..support.documents import load_json
from ..support.errors import unknown
from .document import ResultDocument

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Result(ResultDocument, kw_only=True):
    """What `advgame.run` gives and `--json` prints. docs/formats.md lists the fields of each row.

    Attributes
    ----------
    format, kind, scenario, seed, trials, versions
        What was played, and with which libraries.
    points, clusters : int or None
        N and K, or None if the settings differ.
    answer : str
        The result in a sentence.
    settings : list
        Each board with its rules and players.
    breaks, rounds, failures : list
        A row for each breaking budget, round and failed match.
    break_summary, round_summary : list
        The same, summed up over the trials.
    solutions : list
        The zero-sum game between the players, at each budget.
    cut_short : bool
        Whether Ctrl-C or a limit on time stopped any search. The same call finishes it.
    plugins : list of str
        The files of strategies that it was played with.

    Examples
    --------
    >>> advgame.run("slides").breaks[0].breaking_budget
    10
    """

    def __repr__(self) -> str:
        return f"Result({self.answer!r})"

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON document."""
        return dict(json.loads(msgspec.json.encode(self)))

    @staticmethod
    def load(folder: str | Path) -> "Result":
        """Return the result that `--out` stored in `folder`."""
        path = Path(folder)
        return load_json(path if path.is_file() else path / "results.json", Result, "result")

    def plot(self, name: str = "leaderboard", ax: "Axes | None" = None) -> "Figure":
        """Return the report's figure of this `name`, as in its figures/ folder, drawn on `ax` if that is given.

        A figure of several panels shares out the place of `ax`. Where each board has its own figure, a name without
        its number, such as "survivors", gives the first.
        """
        from ..pages.page import charts_in
        from ..pages.sheet import figure_of
        from .page.report import report_page

        charts = {chart.name: chart for chart in charts_in(report_page(self, None).blocks)}
        chart = charts.get(name) or charts.get(f"{name}-1")
        if chart is None:
            raise unknown("figure", name, charts)
        return figure_of(chart.draw, ax=ax)
