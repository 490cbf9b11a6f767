"""What each stage of `auto`, and each member of its ensemble, adds: how the budgets change without it.

A case is played again without a stage only if that stage spent fits in it, and without a member only if that member
ever held the best break. Rounds are remembered within a case, so a replay pays only for its new moves.
With --all it plays every board and table at the default effort, which takes most of an hour.
"""

import sys
from collections import Counter, defaultdict
from dataclasses import replace
from importlib import import_module
from typing import NamedTuple
from unittest.mock import patch

from measure import head, on_two_cores, row, sized  # isort: split

from family import LEADERBOARD_BOARDS, board_of
from tables import TEN, table_and_pipeline

import advgame
from advgame.game.judge import Judge
from advgame.strategies import Anchored, Auto
from advgame.strategies.adversaries.auto import stages
from advgame.support.seeds import digest

ensemble = import_module("advgame.strategies.adversaries.auto.ensemble")
ALL = "--all" in sys.argv
BOARD_EFFORT = sized(1000, 30)  # the default, since a smaller one would never reach the ensemble's later members
TABLE_EFFORT = sized(1000 if ALL else 250, 30)  # a pipeline's fit costs several of a defender's
RULES = {"any values": {}, "plausible": {"values": "plausible"}, "deletions": {"threat": "remove"}, "anchored": {}}


class Case(NamedTuple):
    subject: str  # a board or a table
    setting: str  # a defender for a board, or a key of RULES for a table

    @property
    def stage_list(self) -> str:
        return "FOR_TABLES" if self.setting in RULES else "FOR_POINTS"

    def budget(self) -> int | None:
        if self.setting not in RULES:
            board = board_of(LEADERBOARD_BOARDS[self.subject])
            return advgame.breaking_budget(board, self.setting, Auto(BOARD_EFFORT)).budget
        table, pipeline = table_and_pipeline(self.subject)
        clusterer = Anchored.from_table(pipeline, table) if self.setting == "anchored" else pipeline
        return advgame.audit(clusterer, table, effort=TABLE_EFFORT, **RULES[self.setting]).budget


def cases() -> list[Case]:
    """The slowest first, so that both cores end together."""
    boards, tables = list(LEADERBOARD_BOARDS), list(TEN)
    chosen = [Case(name, "nearest-world") for name in (boards if ALL else ["equal", "thin"])]
    chosen += [Case(name, "rrem") for name in boards]
    for turn, setting in enumerate(["plausible", "deletions", "anchored"]):
        chosen += [Case(name, setting) for name in (tables if ALL else tables[turn % 2 :: 2])]
    chosen += [Case(name, "any values") for name in tables]
    return sized(chosen, [Case("iris", "rrem"), Case("schools", "anchored")])


class Observer:
    """Notes which stages spend fits, and which stages and members ever improve the best break."""

    def __init__(self) -> None:
        self.spent, self.improved, self.attacks = set(), set(), set()

    def watching(self, stage: stages.Stage) -> stages.Stage:
        def play(state: stages.SearchState) -> None:
            game = state.game
            fits, best = game.fits, game.best(game.goals[0])
            game_play = game.play

            def noting_the_best(*arguments, **keywords):
                self._note(game)
                return game_play(*arguments, **keywords)

            try:
                with patch.object(game, "play", noting_the_best):
                    stage.play(state)
            finally:  # a stage is left by an exception when the effort is spent
                self._note(game)
                if game.fits > fits:
                    self.spent.add(stage.name)
                if game.best(game.goals[0]) is not best:
                    self.improved.add(stage.name)

        return stage._replace(play=play)

    def _note(self, game: advgame.Game) -> None:
        if best := game.best(game.goals[0]):
            self.attacks.add(best.attack.removesuffix(", adapted"))


def remembering_rounds():
    known, fresh = {}, Judge.round

    def round_(judge, move, budget, seed, attack=""):
        key = type(judge), digest(budget, seed, move.rows, move.points, move.counts)
        if key not in known:
            known[key] = fresh(judge, move, budget, seed, attack)
        return replace(known[key], attack=attack, board=judge.board, move=move)

    return patch.object(Judge, "round", round_)


class Outcome(NamedTuple):
    budget: int | None
    improved: set[str]  # the stages and members that ever improved the best break
    without: dict[str, int | None]  # the budget, by the stage or member that was taken out


def ablate(case: Case) -> Outcome:
    listed, members = getattr(stages, case.stage_list), list(ensemble.members())
    observer, without = Observer(), {}

    def budget_with(chosen: list[stages.Stage]) -> int | None:
        with patch.object(stages, case.stage_list, listed._replace(stages=tuple(chosen))):
            return case.budget()

    with remembering_rounds():
        budget = budget_with([observer.watching(stage) for stage in listed.stages])
        for name in observer.spent:
            without[name] = budget_with([stage for stage in listed.stages if stage.name != name])
        winners = observer.attacks & {name for name, _ in members}
        for name in winners:
            with patch.object(ensemble, "members", return_value=[own for own in members if own[0] != name]):
                without[name] = case.budget()
    return Outcome(budget, observer.improved | winners, without)


def report(title: str, names: list[str], outcomes: dict[Case, Outcome]) -> None:
    head(title, "cases replayed", "it improved", "budgets that rise", "that fall", "their sum", "largest rise")
    improved = Counter(name for outcome in outcomes.values() for name in outcome.improved)
    pairs = defaultdict(dict)
    for case, outcome in outcomes.items():
        for name, budget in outcome.without.items():
            pairs[name][case] = outcome.budget or float("inf"), budget or float("inf")
    for name in names:
        rises = {case: pair for case, pair in pairs[name].items() if pair[1] > pair[0]}
        falls = sum(after < before for before, after in pairs[name].values())
        before, after = (sum(pair[side] for pair in pairs[name].values()) for side in (0, 1))
        worst = max(rises, key=lambda case: rises[case][1] / rises[case][0], default=None)
        largest = "{}, {}: {} to {}".format(*worst, *rises[worst]) if worst else ""
        row(
            name, len(pairs[name]), improved[name], len(rises), falls, f"{before} to {after}" if before else "", largest
        )


if __name__ == "__main__":
    played = dict(zip(cases(), on_two_cores(ablate, [(case,) for case in cases()])))
    for attribute, title in (("FOR_POINTS", "on boards, without"), ("FOR_TABLES", "on tables, without")):
        own = {case: outcome for case, outcome in played.items() if case.stage_list == attribute}
        report(title, [stage.name for stage in getattr(stages, attribute).stages], own)
    report("without the member", list(dict.fromkeys(name for name, _ in ensemble.members())), played)
