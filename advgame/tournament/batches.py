"""Sending matches to the workers in batches, and what happens when a batch fails."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ..game.board import Board
from ..jobs.workers import Call
from ..players.registry import Registry
from ..search.progress import Progress
from ..support.errors import explained
from .match import BoardWanted, Match, play_batch, warm_up
from .outcome import Outcome, stopped

Tagged = tuple[Any, Match]  # the tag is the caller's, to know the match by
_MOST_MATCHES = 256  # in a batch; exact ones take half a millisecond, and sending one takes as long
_TRIES = 3  # a worker may die through no fault of its match


@dataclass
class _Batch:
    matches: list[Tagged]
    with_board: bool = False
    tries: int = 0
    position: int = 0  # of the match in hand
    so_far: Outcome = field(default_factory=Outcome)


@dataclass
class Batches:
    """`next_call` feeds the workers. Batches grow while their matches prove quick."""

    matches: Iterator[Tagged]
    registry: Registry
    boards: dict[str, Board]
    time_limit: float | None
    hear: Callable[[Any, Progress | Outcome], None]
    done: Callable[[Any, Outcome], None]
    _size: int = 1
    _again: deque[_Batch] = field(default_factory=deque)
    _unplayed: deque[Tagged] = field(default_factory=deque)

    def next_call(self) -> Call | None:
        batch = self._again.popleft() if self._again else self._next_batch()
        if not batch.matches:
            return None
        first = batch.matches[0][1]
        sent = {first.board: self.boards[first.board]} if batch.with_board and isinstance(first.board, str) else {}
        return Call(
            partial(play_batch, [match for _, match in batch.matches], self.registry, sent),
            partial(self._done, batch),
            partial(self._failed, batch),
            partial(self._hear, batch),
            self.time_limit,
            partial(warm_up, first.defender.spec, first.adversary.spec, self.registry) if self.time_limit else None,
        )

    def _next_batch(self) -> _Batch:
        batch = _Batch([])
        while len(batch.matches) < self._size:
            match = self._unplayed.popleft() if self._unplayed else next(self.matches, None)
            if match is None:
                break
            batch.matches.append(match)
        return batch

    def _hear(self, batch: _Batch, report: int | Progress | Outcome) -> None:
        if isinstance(report, int):
            batch.position = report
            return
        if isinstance(report, Outcome):
            batch.so_far = report
        self.hear(batch.matches[batch.position][0], report)

    def _done(self, batch: _Batch, outcomes: list[Outcome | BoardWanted]) -> None:
        played = [outcome for outcome in outcomes if isinstance(outcome, Outcome)]
        for (tag, _), outcome in zip(batch.matches, played):
            self.done(tag, outcome)
        if len(played) < len(outcomes):
            self._again.append(_Batch([batch.matches[len(played)]], True, batch.tries))
        self._unplayed.extendleft(reversed(batch.matches[len(outcomes) :]))
        if self.time_limit is None:  # a limit is for one match
            self._size = min(2 * len(played), _MOST_MATCHES) or 1

    def _failed(self, batch: _Batch, error: BaseException) -> None:
        tag = batch.matches[0][0]
        if isinstance(error, TimeoutError) and self.time_limit:
            outcome = stopped(batch.so_far, f"it ran past the time limit of {self.time_limit:g} s")
            outcome.failure = outcome.cut_short
            self.done(tag, outcome)
        elif len(batch.matches) > 1 or batch.tries + 1 < _TRIES:  # one at a time, to find the match at fault
            self._again.extend(_Batch([match], False, batch.tries + 1) for match in batch.matches)
        else:
            self.done(tag, Outcome(failure=f"its worker died or could not run it ({explained(error)})"))
