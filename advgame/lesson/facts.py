"""The lesson's figures, for one histogram. The terminal and the page only show them."""

from typing import Any, NamedTuple

import numpy as np

from ..game.board import Board, true_items
from ..game.exact.overpower import Overpower
from ..game.rules import Rules
from ..players.adapting import DefenderLike
from ..search.worlds import Proof, two_worlds
from ..support import limits
from ..support.arrays import level
from ..support.errors import StrategyError
from ..support.words import count, figure

MOST_BARS = 12  # with as many empty ones, they fill a projector
_MOST_FRAMES = 200  # on the slider, which has about as many pixels on a phone

NOT_CLAIMED = (
    "It does not say that every defender fails on every data set. It fails in one of the two worlds, and may be "
    "lucky in yours.",
    "It does not say that the attack is hard to notice. You may well see that something is wrong; you cannot "
    "tell which world it came from.",
    "It does not say that a defender is safe below the bound. Top-K is, with no spread. Plain EM falls to one point.",
    "It says nothing against a defender who knows more than the data, such as where the clusters should be.",
)


class Cut(NamedTuple):
    """Histogram cutting with all of a budget. The victims are cut to `water`."""

    budget: int
    lost: int
    counts: list[int]
    water: int
    steps: list[tuple[int, int]]


class World(NamedTuple):
    counts: list[int]
    true: list[int]
    moved: int
    survivors: int


class Twins(NamedTuple):
    """A proof, in bars. `listed` is the defender's answer in words."""

    budget: int
    shown: list[int]
    worlds: list[World]
    listed: str


class Lesson:
    """Bars are numbered from 1. After the teacher's come enough empty ones for every attack."""

    def __init__(self, counts: list[int], clusters: int | None) -> None:
        limits.require(len(counts), MOST_BARS, "bars", "give fewer, so that a class can read them")
        self.board = Board.from_counts(counts, clusters)
        self.clusters = self.board.clusters
        self.true: list[int] = true_items(self.board).tolist()
        self.counts = [*counts, *[0] * max(2 * self.clusters - len(counts), 1)]
        self.runners_up = len(counts) > self.clusters
        self.smallest = int(self.board.sizes.min())
        self.limit = self.price(1)

    def _overpower(self, **rules: Any) -> Overpower:
        return Overpower(self.board.sizes, np.delete(self.board.counts, self.true), Rules(**rules))

    def price(self, lost: int, **rules: Any) -> int:
        """The fewest points that cost top-K this many clusters."""
        return self._overpower(**rules).cost(lost)

    def frame(self, budget: int) -> Cut:
        exact, counts = self._overpower(), np.array(self.counts)
        lost = exact.most(budget)
        order = np.argsort(-counts, kind="stable")
        victims = order[: self.clusters][::-1][: max(lost, 1)]
        challengers = order[self.clusters :][: len(victims)]
        spent = min(budget, int(counts[victims].sum()))
        counts[victims] -= level(spent, counts[victims])
        # Filling the lowest bars first is cutting, upside down.
        counts[challengers] += level(spent, counts.max() + spent - counts[challengers])
        return Cut(budget, lost, counts.tolist(), int(counts[victims].max()), exact.bisect(budget))

    def cheapest(self) -> list[Cut]:
        """The cheapest attack on 1, 2, ... K clusters."""
        return [self.frame(self.price(k)) for k in range(1, self.clusters + 1)]

    def frames(self) -> list[Cut]:
        """Budgets up to the price of every cluster, with those on both sides of each loss."""
        prices = [self.price(k) for k in range(1, self.clusters + 1)]
        budgets = {prices[-1] * i // _MOST_FRAMES for i in range(_MOST_FRAMES + 1)} | {self.exercise_budget}
        return [self.frame(m) for m in sorted(budgets | {max(p - less, 0) for p in prices for less in (0, 1)})]

    def price_of_keep(self) -> list[tuple[int, int]]:
        return [(self.clusters - k + 1, self.price(k)) for k in range(1, self.clusters + 1)]

    def price_of_list(self) -> list[tuple[int, int]]:
        return [(size, self.price(1, list_size=size)) for size in range(self.clusters, self.clusters + 6)]

    def twins(self, defender: DefenderLike) -> Twins:
        proof = two_worlds(self.board, defender)
        if proof.crash:
            raise StrategyError(f"the defender failed, so the proof was not run against it: {proof.crash}")
        shown = np.zeros(len(proof.worlds[0].counts), np.int64)
        shown[proof.points[:, 0].astype(np.int64)] = proof.counts
        worlds = [
            World(world.counts.tolist(), true_items(world).tolist(), move.cost, kept)
            for world, move, kept in zip(proof.worlds, proof.moves, proof.survivors)
        ]
        return Twins(proof.budget, shown.tolist(), worlds, _listed(proof))

    @property
    def exercise_budget(self) -> int:
        """One that loses some clusters, and for most counts not all."""
        return (self.price(1) + self.price(self.clusters)) // 2 + 1

    def _answer(self, usual_reason: str, **rules: Any) -> str:
        """The price under these rules, and why."""
        price, reason = self.price(1, **rules), usual_reason
        if price == 0:
            reason = "The runners-up are level with the smallest cluster already, and ties go to the adversary."
        elif price == self.smallest and rules.get("threat") != "add":
            reason = "That is all of the smallest cluster, and a bar with no points is never listed."
        return f"{count(price, 'point')}. {reason}"

    def exercises(self) -> list[tuple[str, str]]:
        """Five questions, each with its answer."""
        k, budget = self.clusters, self.exercise_budget
        rival = "the best runner-up" if self.runners_up else "an empty bar"
        prices = "; ".join(f"{figure(price)} to lose {k - keep + 1}" for keep, price in self.price_of_keep())
        passing = f"A draw is no longer enough: {rival} must pass the smallest cluster."
        if self.price(1, ties="defender") == self.limit:
            passing = f"The gap is odd, so the last point takes {rival} past the smallest cluster in any case."
        return [
            (
                "What is the fewest replaced points that costs top-K a cluster, if ties go to the adversary?",
                self._answer(f"Each one moved from the smallest cluster to {rival} closes their gap by 2."),
            ),
            ("And if ties go to the defender?", self._answer(passing, ties="defender")),
            (
                "The adversary may only add points. How many does it need now?",
                self._answer("Each raises a rival and cuts nothing, so it closes the gap by only 1.", threat="add"),
            ),
            (
                f"How many clusters survive {count(budget, 'replaced point')}?",
                f"{k - self._overpower().most(budget)} of {k}. In all, it takes {prices}.",
            ),
            (
                f"The defender may list {k + 1} bars. What does a break cost, and how many worlds does the proof need?",
                self._answer("Two rivals must now reach the smallest cluster.", list_size=k + 1)
                + f" The proof needs 3 worlds, which have {k + 2} true places between them.",
            ),
        ]


def _listed(proof: Proof) -> str:
    places = sorted(proof.centres[:, 0] + 1)
    bars = [f"bar {p:.0f}" if abs(p - round(p)) < 1e-11 else f"a place off the bars ({p:.6g})" for p in places]
    return ", ".join(bars) or "nothing"
