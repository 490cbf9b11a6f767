"""For `nearest-world`: the search for the best world of each kind, and the choice between the two."""

import math
from dataclasses import dataclass, replace

import numpy as np

from advgame.toolkit import Floats, Ints

from ...mixture import loop
from ...mixture.loop import Fits, Method
from ...mixture.model import Model
from ...mixture.rows import Sample
from ...mixture.splits import splits
from ...mixture.starts import joined
from .election import standings

_EQUAL = 300.0  # a pull towards equal weights that leaves them equal to within 0.3%
_FORGERY = 2.0  # times m: the planted points' own votes, and as many again from the true points that they displace
_FIRST_STEPS = 7  # with fewer, some seeds miss a small cluster, and an adversary finds such a seed
_SPLIT_STEPS = 5  # a split starts with all but two of its components in place
_FINALISTS = 3  # hard assignments misjudge clusters that overlap, so the runners-up converge too
_NEAR_DIGITS = 3  # of the objective; worlds that agree to so many are taken for one
_INCUMBENT = 0.002  # of the points, which count against each split, so that the same world does not win again
_PLAIN_ONLY = 0.4  # of the starts: the first are from k-means, and lead to no free world that the plain ones miss


@dataclass(frozen=True)
class WorldSearch:
    sample: Sample
    eta: float
    max_iter: int
    tol: float

    def nearest(self, starts: Model, free: Method) -> Fits:
        """The world of one size and one shape, unless the `free` one wins by more than m points could forge."""
        free = replace(free, trim=self.sample.trim(free.trim))
        plain = replace(free, shrink=math.inf, even=_EQUAL)
        varied = starts.take(range(int(_PLAIN_ONLY * starts.starts), starts.starts))
        # A lone start is the user's own, and keeps its components. Otherwise each round of splits can mend one.
        rounds = starts.means.shape[1] - 1 if starts.starts > 1 else 0
        plain_worlds = self._finalists(starts, plain, rounds)
        free_worlds = self._finalists(joined(plain_worlds, varied), free, rounds)
        worlds = [self._winner(joined(plain_worlds, free_worlds.take([0])), plain), self._winner(free_worlds, free)]
        return worlds[self._ranking(worlds, np.array([0, _FORGERY * self.eta]))[0]]

    def _finalists(self, starts: Model, method: Method, rounds: int) -> Model:
        """Give each start a few steps. Then try the splits of the leader, for as long as one of them takes over."""
        # Hard assignments need no exp, and a bound on eigenvalues would cost more than the rest of a step.
        quick = replace(method, hard=True, ratio=math.inf)
        race = self._run(starts, quick, _FIRST_STEPS)
        leaders = race.model.take(self._leaders(race, 0.0))
        for _ in range(rounds):
            race = self._run(joined(leaders, splits(leaders)), quick, _SPLIT_STEPS)
            best = self._leaders(race, np.sign(np.arange(race.model.starts), dtype=np.float64) * _INCUMBENT)
            leaders = race.model.take(best)
            if best[0] == 0:
                break
        return leaders

    def _leaders(self, race: Fits, doubts: Floats | float) -> Ints:
        order = self._ranking([race], doubts)
        objectives = race.objective[order].round(_NEAR_DIGITS).tolist()
        return order[[objectives.index(value) for value in dict.fromkeys(objectives)][:_FINALISTS]]

    def _winner(self, finalists: Model, method: Method) -> Fits:
        fits = self._run(finalists, method, self.max_iter)
        return fits.take(self._ranking([fits], 0.0)[:1])

    def _ranking(self, batches: list[Fits], doubts: Floats | float) -> Ints:
        return np.argsort(-standings(batches, self.sample, self.eta, doubts), kind="stable")

    def _run(self, starts: Model, method: Method, steps: int) -> Fits:
        return loop.run(self.sample.blocks, starts, method, min(steps, self.max_iter), self.tol)
