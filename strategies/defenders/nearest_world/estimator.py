"""The defender that carries top-K's guarantee over to clusters with spread."""

import math
from dataclasses import KW_ONLY, dataclass, replace

import numpy as np
from scipy.special import chdtri

from advgame import Board, Rules
from advgame.toolkit import Floats, limits, merge_rows

from ...mixture import sweep
from ...mixture.base import RobustLoop, sample_rows
from ...mixture.density import require_distinct
from ...mixture.help import with_shared_help
from ...mixture.loop import FLOOR, Method
from ...mixture.model import new_model
from ...mixture.scaling import Scaling, scaling_of
from . import blobs
from .median import guarded_centre
from .packed import log_joint, of_groups, packed, run, unpacked
from .parts import centre_by_parts

_MOST_ROWS = 20_000  # more rows are sampled to choose the world, and all used to fit it
_MOST_COMPONENTS = 100
_MOST_WIDENINGS = 4
_AROUND = 9  # times a cluster's squared reach, within which points left out may be its own
_SUSPECT = 0.025  # the share of a cluster that may misfit before its mean is distrusted


@with_shared_help
@dataclass(repr=False, eq=False)
class NearestWorld(RobustLoop):
    """Of all clean K-cluster worlds, answer with the one that the fewest changed points turn into this data.

    With no spread that is top-K. It needs no bound on the corruption: `eta`, like the other EM parameters,
    only shapes one of the candidate worlds. `distance_` estimates the points changed. See docs/defenders.md.

    Parameters
    ----------
    {parameters}
    {eta}

    Attributes
    ----------
    {attributes}
    distance_ : float
        An estimate of the points that were changed.

    Examples
    --------
    >>> X = [[x + step / 10] for x in (0, 10) for step in range(20)] + [[1e6]]
    >>> model = advgame.strategies.NearestWorld(n_components=2, random_state=0).fit(X)
    >>> sorted(model.means_[:, 0].round().tolist())
    [1.0, 11.0]
    """

    _: KW_ONLY
    tol: float = 1e-3

    _first_steps, _finalists = 3, 1

    def _starts(self, rows: int) -> int:
        return min(max(4000 // rows, 5), 15)

    def _method(self, plain: Method, scaling: Scaling) -> Method:
        return replace(plain, rule=sweep.TRIM, trim=self._share)

    def check(self, board: Board, rules: Rules) -> None:
        """Raise InputError if the parameters do not fit this `board` and these `rules`."""
        super().check(board, rules)
        if not board.flat:
            limits.require(self.n_components or rules.list_size or 1, _MOST_COMPONENTS, "components", "use tclust")

    def _fit(self, X: Floats, weights: Floats | None, merged: bool) -> None:
        k = int(self.n_components or 1)
        weights = np.ones(len(X)) if weights is None else weights
        if not merged:
            X, weights, _ = merge_rows(X, weights)
        require_distinct(k, len(X))
        total, heaviest = weights.sum(), np.sort(np.argsort(-weights, kind="stable")[:k])
        spikes = weights[heaviest].sum()
        few = len(X) < max(24, 12 * k) and total >= 1.5 * len(X)
        if not (2 * spikes >= total or few or k > _MOST_COMPONENTS):
            self.distance_ = self._fit_spread(X, weights, k)
            # Many repeats on a line are rounded measurements if Gaussians explain them, and else items.
            if X.shape[1] > 1 or total < 2 * len(X) or self.distance_ < 0.15 * total:
                return
        elif not (2 * spikes >= total or total >= 1.5 * len(X)):
            limits.require(k, _MOST_COMPONENTS, "components", "use TCLUST")
        scaling = scaling_of(X, weights, k, self.covariance_type != "spherical")
        d = len(scaling.columns)
        model = packed(new_model(scaling.inside(X[heaviest])[None], FLOOR * np.eye(d), weights[heaviest] / spikes))[0]
        model[:, d + 1 : -1] = np.eye(d) / math.sqrt(FLOOR)
        self._keep(scaling, unpacked(model[None]), float(log_joint(model, model[:, 0]).max(axis=1).min()) - 10)
        self.means_, self.distance_ = X[heaviest], float(total - spikes)
        self.n_iter_, self.converged_ = 1, True

    def _fit_spread(self, X: Floats, weights: Floats, k: int) -> float:
        rng, everything = self._rng(), weights.sum()
        few, few_weights = sample_rows(X, weights, _MOST_ROWS, k, rng)
        super()._fit(few, few_weights, True)
        scaling, z = self._scaling, self._scaling.inside(few)
        d = z.shape[1]
        reach = float(chdtri(d, 1e-4))
        held, misfits, anchors, distance = _nearest(z, few_weights, packed(self._model)[0], reach, rng)

        # Fit the chosen world to the points that it holds.
        model = of_groups(z, few_weights * held)
        method, inside = self._plain(scaling), held.sum(axis=0) > 0.5
        if few is not X:
            run(scaling.blocks(few, few_weights), model, method, 0, 0.0)
            z = scaling.inside(X)
            inside = _within(model[0], z, reach).any(axis=0)
        # A candidate may hold planted points and only part of its cluster. The median is safe only with
        # all of the cluster, so take in what the fit reaches until nothing more comes.
        for turn in range(_MOST_WIDENINGS):
            fits = run(scaling.blocks(X[inside], weights[inside]), model, method, int(self.max_iter), self.tol)
            outside = np.flatnonzero(~inside)
            reached = outside[_within(model[0], z[outside], reach).any(axis=0)]
            if not len(reached) or turn == _MOST_WIDENINGS - 1:
                break
            inside[reached] = True
        self._note(fits, 0, scaling, float(weights[inside].sum()))

        model = model[0]
        joint = log_joint(model, z)
        scores = np.logaddexp.reduce(joint, axis=1)
        sizes, scale = held @ few_weights, few_weights.sum() / everything
        shares, around = np.exp(joint.T - scores) * weights, _within(model, z, _AROUND * reach) | inside
        for part, share, near, size, misfit in zip(model, shares, around, sizes, misfits):
            near &= share > 1e-3 * weights
            mine = near & inside
            suspect = misfit + max(share[near].sum() * scale - size, 0) > _SUSPECT * size
            if mine.sum() > 3:
                centre, moved = guarded_centre(z[mine], share[mine], anchors, suspect)
                part[0] = centre_by_parts(z[near], share[near], centre, anchors, rng) if moved else centre
        self._keep(scaling, unpacked(model[None]), float(scores[inside].min()))
        return float(distance / scale)


def _within(model: Floats, z: Floats, reach: float) -> np.ndarray:
    d = z.shape[1]
    return np.array([(((z - part[0]) @ part[d + 1 : -1].T) ** 2).sum(axis=1) <= reach for part in model])


def _nearest(
    z: Floats, weights: Floats, likely: Floats, reach: float, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats, float]:
    """The nearest world's share of each point and misfit, by cluster; the blobs' centres; its distance."""
    (n, d), k = z.shape, len(likely)
    chains, room = 2 * k + 12, 16 * k + 120
    cover = np.empty((room, n), np.float32)
    joint = log_joint(likely, z).T
    odds = np.exp(joint - joint.max(axis=0))
    inside = _within(likely, z, 1.3 * reach)  # a trimmed fit is a little narrow
    cover[:k] = odds * inside / np.maximum((odds * inside).sum(axis=0), 1e-300)
    misfits, anchors = np.zeros((room, 2)), np.empty((chains, d))
    scratch = (
        np.zeros((5, d, d)),
        np.empty((blobs.WORK_ROWS, max(n, d, chains))),
        np.empty(n + 1, np.int64),
        np.empty((4, 128)),
    )
    count, marks = blobs.grow(
        np.array(z.T, order="C"), np.array(weights), k, reach, rng.random(chains), k, cover, np.empty((room, d)),
        misfits, anchors, *scratch,
    )  # fmt: skip

    worlds = []
    for price in (-1.0, 1.0, 4.0):
        chosen = np.arange(k)
        distance = blobs.choose(
            cover[:count], weights.astype(np.float32), misfits, price, chosen, np.empty(n, np.float32)
        )
        worlds.append((distance, chosen))
    distance, chosen = min(worlds[1:], key=lambda world: world[0])
    # Where clusters overlap, many worlds are about as near, and likelihood is the better judge.
    if worlds[0][0] <= distance + 1 + 0.3 * math.sqrt((cover[:k] @ weights).min()):
        distance, chosen = worlds[0]
    return cover[chosen].astype(np.float64), misfits[chosen, 0], anchors[:marks], distance
