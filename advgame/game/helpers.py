"""Extra processes for one search. They only play ahead, so the search is the same with any number of them."""

from concurrent.futures import Future
from dataclasses import replace
from typing import Any

from ..support.child import Child
from .judge import Judge
from .move import Move
from .round import Round

_JUDGES: dict[int, Judge] = {}  # in a helper
_MOST_JUDGES = 2  # a game's and its sample's


def _learn(number: int, judge: Judge, seed: int) -> None:
    if len(_JUDGES) >= _MOST_JUDGES:
        del _JUDGES[next(iter(_JUDGES))]
    _JUDGES[number] = judge
    judge.round(Move(), 0, seed)  # loads the libraries


def _play(number: int, move: Move, budget: int, seed: int) -> Round:
    nothing: Any = None  # the parent has these already
    return replace(_JUDGES[number].round(move, budget, seed), board=nothing, move=nothing)


class Helpers:
    def __init__(self, processes: int) -> None:
        self._children = [Child() for _ in range(processes)]
        self._judges: list[Judge] = []
        self._taught: dict[tuple[int, int], Future[None]] = {}  # by child and judge
        self._busy: dict[int, Future[Any]] = {}
        self._ahead: dict[tuple[int, str, int], Future[Round]] = {}

    def idle(self, judge: Judge, seed: int) -> list[int]:
        """The children that could play a round for this judge now. Nobody waits for one to start."""
        number, ready = self._number(judge), []
        for i, child in enumerate(self._children):
            if (i, number) not in self._taught:
                self._taught[i, number] = self._busy[i] = child.submit(_learn, number, judge, seed)
            elif self._busy[i].done() and self._taught[i, number].exception() is None:
                ready.append(i)
        return ready

    def start(self, child: int, judge: Judge, key: str, move: Move, budget: int, seed: int) -> None:
        number = self._number(judge)
        if len(self._ahead) > 4 * len(self._children):  # guesses that never came true
            del self._ahead[next(iter(self._ahead))]
        self._busy[child] = self._children[child].submit(_play, number, move, budget, seed)
        self._ahead[number, key, seed] = self._busy[child]

    def collect(self, judge: Judge, key: str, seed: int) -> Round | None:
        """The round, if a helper played it. After any failure there, the parent plays it and sees for itself."""
        future = self._ahead.pop((self._number(judge), key, seed), None)
        return None if future is None or future.exception() else future.result()

    def close(self) -> None:
        for child in self._children:
            child.close()

    def _number(self, judge: Judge) -> int:
        if judge not in self._judges:
            self._judges.append(judge)
        return self._judges.index(judge)
