"""Each cluster's budget under each threat, beside its stability under chance."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from msgspec import structs

from ...game.board import Board
from ...game.goal import Goal, Target, target_of
from ...game.rules import Rules
from ...jobs.session import Task
from ..subject import Subject
from .findings import Finding, Played, cheaper
from .searches import search_task, stability_task

THREATS = ("any", "plausible", "copies", "deletions")
_NEARLY_ALL = 0.95  # of a cluster: a search that starts from all of it can always spare a few rows
_NARROWEST_FIRST = ("copies", "plausible", "any")  # a row that one allows, the next allows too


@dataclass(frozen=True)
class Profile:
    """`cells` holds a finding for each threat and cluster."""

    board: Board
    cells: dict[str, list[Finding]]
    stability: Finding

    @property
    def cut_short(self) -> bool:
        return any(found.cut_short for column in (*self.cells.values(), [self.stability]) for found in column)

    def got_nowhere(self, k: int) -> list[str]:
        """The threats under which nothing much cheaper than taking the whole of cluster k was found."""
        cells = {threat: self.cells[threat][k].best for threat in THREATS}
        return [threat for threat, best in cells.items() if best is None or self._is_nearly_all(best, k)]

    def untested(self, k: int) -> list[str]:
        """The threats under which the cheap attacks were not all tried, so that far fewer rows may do."""
        cells = {threat: self.cells[threat][k] for threat in THREATS}
        return [
            threat
            for threat, found in cells.items()
            if not found.tried_the_cheap and not (found.best and found.best.budget <= (found.lower_bound or 1))
        ]

    def _is_nearly_all(self, best: Played, k: int) -> bool:
        return best.rows is not None and best.budget >= _NEARLY_ALL * self.board.sizes[k]

    def frame(self) -> pd.DataFrame:
        board = self.board
        names = pd.Index([board.name(k) for k in range(board.clusters)], name="cluster")
        frame = pd.DataFrame({"size": board.sizes}, names)
        for threat in THREATS:
            frame[threat] = pd.array([found.best and found.best.budget for found in self.cells[threat]], dtype="Int64")
        frame["stability"] = self.stability.figures or np.nan
        if any(untested := [" ".join(self.untested(k)) for k in range(board.clusters)]):
            frame["untested"] = untested
        frame.attrs["cut_short"] = self.cut_short
        frame.attrs["got_nowhere"] = {name: self.got_nowhere(k) for k, name in enumerate(names)}
        return frame

    def records(self, paths: dict[Any, str]) -> list[dict[str, Any]]:
        """For the document. `paths` says where each cell's witness was stored."""
        frame = self.frame().reset_index()
        rows: list[dict[str, Any]] = frame.astype(object).where(frame.notna(), None).to_dict("records")
        for k, row in enumerate(rows):
            row["witnesses"] = {threat: paths.get((self.board, threat, k)) for threat in self.cells}
            row["lower_bounds"] = {threat: cells[k].lower_bound for threat, cells in self.cells.items()}
            row["cut_short"] = [threat for threat, cells in self.cells.items() if cells[k].cut_short]
            row["got_nowhere"], row["untested"] = self.got_nowhere(k), self.untested(k)
        return rows


def variants(rules: Rules) -> dict[str, Rules]:
    rules = replace(rules, target=None, threat="replace" if rules.threat == "remove" else rules.threat)
    by_values = {values: replace(rules, values=values) for values in _NARROWEST_FIRST}
    return by_values | {"deletions": replace(rules, threat="remove", values="any")}


def profile_tasks(subject: Subject, rules: Rules, effort: int) -> list[Task]:
    """A cell is the very search that an audit with that `target` makes."""
    goals = [target_of(subject.board, k) for k in range(subject.board.clusters)]
    cells = [
        search_task(subject, own, [goal], effort, f"{subject.name}, {threat}, cluster {goal.name}")
        for threat, own in variants(rules).items()
        for goal in goals
    ]
    return [stability_task(subject), *cells]


def profile_of(board: Board, rules: Rules, findings: list[Finding], headline: Finding) -> Profile:
    """From the findings of `profile_tasks`. Each cell takes the cheapest break of any search that holds for it."""
    k, cells = board.clusters, findings[1:]
    columns = {threat: cells[i * k : (i + 1) * k] for i, threat in enumerate(variants(rules))}
    known = [*breaks_in(rules, columns), (rules, headline.best), (rules, headline.stable)]
    for threat, own in variants(rules).items():
        columns[threat] = [
            structs.replace(found, best=cheapest(found.best, known, own, target_of(board, cluster), board))
            for cluster, found in enumerate(columns[threat])
        ]
    return Profile(board, columns, findings[0])


def breaks_in(rules: Rules, cells: dict[str, list[Finding]]) -> list[tuple[Rules, Played | None]]:
    return [(own, found.best) for threat, own in variants(rules).items() for found in cells[threat]]


def cheapest(
    best: Played | None, known: Iterable[tuple[Rules, Played | None]], rules: Rules, goal: Goal, board: Board
) -> Played | None:
    """The best, or a cheaper break from other rules that is legal under these and is confirmed for this goal."""
    if goal.keep < board.clusters and not isinstance(goal, Target):  # losses are confirmed one cluster at a time
        return best
    for theirs, played in known:
        is_narrower = _NARROWEST_FIRST.index(theirs.values) <= _NARROWEST_FIRST.index(rules.values)
        is_legal = theirs.threat == rules.threat and (is_narrower or rules.threat == "remove")
        if played and is_legal and goal.met(played.on(board, ~np.array(played.confirmed))):
            best = cheaper(best, played)
    return best
