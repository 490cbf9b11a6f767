"""Each cluster's budget under each threat, beside its stability under chance."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..game.goal import target_of
from ..game.judge import Crash
from ..game.move import Move
from ..game.round import Round
from ..game.rules import Rules
from ..game.scoring.members import overlaps
from ..search.breaks import INTERRUPTED, Break, last_checks
from ..search.evidence import why_cut_short
from ..support.arrays import Floats
from ..support.seeds import derive
from .search import Effort, attack, concluded, try_known
from .subject import Subject

THREATS = ("any", "plausible", "copies", "deletions")
_RESAMPLES = 100  # as in R's clusterboot
_FEWEST_RESAMPLES = 10  # on a large table, where one resample is much like another
_RESAMPLED_ROWS = 2_000_000  # in all


@dataclass(frozen=True)
class Profile:
    """`cells` holds a break for each threat and cluster that was searched."""

    subject: Subject
    cells: dict[str, list[Break]]
    stability: Floats
    cut_short: str | None

    def frame(self) -> pd.DataFrame:
        board = self.subject.board
        names = pd.Index([board.name(k) for k in range(board.clusters)], name="cluster")
        frame = pd.DataFrame({"size": board.sizes}, names)
        for threat in THREATS:
            budgets = [found.budget for found in self.cells[threat]] if threat in self.cells else [None] * len(names)
            frame[threat] = pd.array(budgets, dtype="Int64")
        frame["stability"] = self.stability
        frame.attrs["cut_short"] = bool(self.cut_short)
        return frame


def _variants(rules: Rules) -> dict[str, Rules]:
    rules = replace(rules, target=None, threat="replace" if rules.threat == "remove" else rules.threat)
    variants = {values: replace(rules, values=values) for values in ("copies", "plausible", "any")}
    return variants | {"deletions": replace(rules, threat="remove", values="any")}


def with_break(profile: Profile, rules: Rules, played: Round) -> Profile:
    """The profile, with this later break in each cell where it is legal and cheaper."""
    subject, cells = profile.subject, {name: list(column) for name, column in profile.cells.items()}
    for name, column in cells.items():
        for k in np.flatnonzero(~played.alive):
            known = column[k].budget
            if known is None or played.budget < known:
                goal = target_of(subject.board, int(k))
                game = subject.game(_variants(rules)[name], [goal])
                try_known(game, played)
                found = concluded(subject, game, goal, last_checks(game, goal))
                column[k] = column[k] if found.budget is None else found
    return replace(profile, cells=cells)


def profile_of(subject: Subject, rules: Rules, effort: Effort, known: list[Round]) -> Profile:
    """One search for each threat, with a goal for each cluster. The narrowest goes first, and feeds the next."""
    board = subject.board
    goals = [target_of(board, k) for k in range(board.clusters)]
    variants = _variants(rules)
    effort = replace(effort, seconds=effort.seconds and effort.seconds / len(variants))
    cells: dict[str, list[Break]] = {}
    stopped = None
    for name, own in variants.items():
        game = subject.game(own, goals)
        evidence = attack(game, effort, f"{subject.name}, {name}: ", known)
        cells[name] = [concluded(subject, game, goal, found) for goal, found in zip(goals, evidence)]
        known = [*(found.round for found in cells[name] if found.round and found.budget), *known]
        stopped = why_cut_short(game) or stopped
        if stopped == INTERRUPTED:
            return Profile(subject, cells, np.full(board.clusters, np.nan), stopped)
    return Profile(subject, cells, stability(subject), stopped)


def stability(subject: Subject) -> Floats:
    """Each cluster's mean Jaccard similarity to its best match, over bootstrap resamples (Hennig, 2007).

    A row that is drawn twice counts once, and a resample on which the clusterer fails counts as 0.
    """
    board, n = subject.board, len(subject.board.counts)
    rng = np.random.default_rng(derive(subject.seed, "resamples"))
    totals, seen = np.zeros((2, board.clusters))
    for _ in range(min(max(_RESAMPLED_ROWS // n, _FEWEST_RESAMPLES), _RESAMPLES)):
        drawn = np.bincount(rng.integers(n, size=n), minlength=n) > 0
        try:
            groups = subject.groups_after(Move(np.flatnonzero(~drawn)))[drawn]
        except Crash:
            groups = np.full(np.count_nonzero(drawn), -1)
        shared = overlaps(board.labels[drawn], groups, (board.clusters, max(int(groups.max()), 0) + 1))
        unions = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
        totals += (shared / np.maximum(unions, 1))[1:, 1:].max(axis=1)
        seen += shared[1:].any(axis=1)
    return totals / np.maximum(seen, 1)
