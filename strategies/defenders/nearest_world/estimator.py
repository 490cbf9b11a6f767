"""The defender that carries top-K's guarantee over to clusters with spread."""

import math
from dataclasses import KW_ONLY, dataclass, replace

import numpy as np
from scipy.special import chdtri

from advgame import Board, Rules, View
from advgame.toolkit import Floats, Ints, largest

from ...mixture import loop, sweep
from ...mixture.base import RobustLoop
from ...mixture.help import with_shared_help
from ...mixture.loop import Fits, Method
from ...mixture.model import Model
from ...mixture.rows import Rows, Sample
from ...mixture.scaling import Scaling
from ...mixture.starts import joined
from .medians import towards_medians

_OWN_FAULTS = 0.02  # of a real table's rows are wrong with no help, and are trimmed beside eta
_FORGERY = 1.5  # nats that one planted point can gain a model, for the weights and for each column that it frees
_PRIOR_ROWS = 8  # the pooled covariance counts in each cluster's as this many rows, so that a few cannot make a spike
_PRIOR_PLANTED = 0.3  # and as this share of the planted points
_EQUAL = 300.0  # a pull towards equal weights that leaves them equal to within 0.3%
_SHORTFALL = 3.0  # nats for each point that a cluster lacks of 2m, about what moving one elsewhere costs
_TAIL = 1e-4  # of a Gaussian's points lie beyond the reach at which `distance_` counts one as changed


@with_shared_help
@dataclass(repr=False, eq=False)
class NearestWorld(RobustLoop):
    """Answer with the plainest world that m = eta x N changed points could have turned into this data.

    Nothing that m points could have forged is believed: not a looser model, not a small cluster, and not a mean
    that is off its median. With no spread it is top-K. docs/defenders.md explains it.

    Parameters
    ----------
    {parameters}
    {eta}

    Attributes
    ----------
    {attributes}
    distance_ : float
        An estimate of the points that were changed: the weight that no cluster reaches.

    Examples
    --------
    >>> X = [[x + step / 10] for x in (0, 10) for step in range(20)] + [[1e6]]
    >>> model = advgame.strategies.NearestWorld(n_components=2, random_state=0).fit(X)
    >>> sorted(model.means_[:, 0].round().tolist()), model.distance_
    ([1.0, 11.0], 1.0)
    """

    _: KW_ONLY
    tol: float = 1e-3

    _first_steps = 10  # with fewer, one seed in a hundred misses a small cluster, and an adversary finds that seed
    _finalists = 2
    _subset_share = 0.3

    def _starts(self, rows: int) -> int:
        return 24

    def check(self, board: Board, rules: Rules) -> None:
        """Raise InputError if the parameters do not fit this `board` and these `rules`."""
        if board.flat:
            self._validate_params()
        else:
            super().check(board, rules)

    def defend(self, view: View) -> Floats:
        """Return the means of a fit to `view`; or on a histogram, its most frequent items."""
        if view.histogram:
            return view.points[largest(view.counts, min(self.n_components or view.list_size, view.list_size))]
        return super().defend(view)

    def label_rows(self, view: View) -> Ints:
        """Return the cluster of each row of `view`, or -1 for an outlier."""
        if not view.histogram:
            return super().label_rows(view)
        labels, listed = np.full(len(view.counts), -1), largest(view.counts, view.list_size)
        labels[listed] = np.arange(len(listed))
        return labels

    def _method(self, plain: Method, scaling: Scaling) -> Method:
        return replace(plain, rule=sweep.TRIM, trim=min(self._share + _OWN_FAULTS, 0.99))

    def _fit(self, X: Floats, weights: Floats | None, merged: bool) -> Rows:
        rows = self._rows(X, weights, merged)
        method = self._method(self._plain(rows.scaling), rows.scaling)
        model, method = self._plainest(rows, self._first_models(rows, method), method)
        self._converge(rows, model, method if self._share else replace(method, trim=0.0))
        model, sample = self._model, rows.sample
        if self._share:
            towards_medians(model, sample.z, sample.weights)
            self._keep(rows.scaling, model, method, self._cutoff)
        beyond = model.squares(sample.z).min(axis=1) > chdtri(sample.z.shape[1], _TAIL)
        self.distance_ = float(sample.weights @ beyond * rows.blocks.total / sample.blocks.total)
        return rows

    def _plainest(self, rows: Rows, starts: Model, method: Method) -> tuple[Model, Method]:
        """Fit three models, each looser than the last, and keep the best after charging each for what it frees."""
        sample, k, d = rows.sample, rows.k, len(rows.scaling.columns)
        n = rows.blocks.total if rows.blocks.whole else len(rows.X)
        models = [
            (0.0, replace(method, shrink=math.inf, even=_EQUAL)),  # one shape and one size
            (0.5, replace(method, shrink=1 / k)),  # any sizes, and shapes half way to their own
            (1.0, replace(method, shrink=_PRIOR_ROWS / n + _PRIOR_PLANTED * self._share)),
        ]
        # Hurvich and Tsai's factor: a covariance from few more rows than columns flatters itself the more.
        few_rows = (n / k) / max(n / k - d - 2, 1)
        winners: list[Model] = []
        scores = []
        for freedom, own in models:
            own = replace(own, trim=sample.trim(own.trim))
            steps = min(self._first_steps, int(self.max_iter))
            fits = loop.run(
                sample.blocks,
                starts.take(range(starts.starts)),
                replace(own, hard=True),
                steps,
                self.tol,
                final_cutoffs=False,
            )
            finalists = fits.model.take(np.argsort(-self._merit(fits, sample, own), kind="stable")[: self._finalists])
            # A plainer model's answer is a good start for a looser one.
            fits = loop.run(
                sample.blocks, joined(finalists, *winners), own, int(self.max_iter), self.tol, final_cutoffs=False
            )
            merits = self._merit(fits, sample, own)
            winners.append(fits.model.take([merits.argmax()]))
            forged = _FORGERY * self._share * (1 + freedom * d)
            by_chance = few_rows * (k - 1) * (1 + freedom * d * (d + 1) / 2) / n  # Akaike's charge
            scores.append(merits.max() - (forged + by_chance if freedom else 0.0))
        best = int(np.argmax(scores))
        return winners[best], models[best][1]

    def _merit(self, fits: Fits, sample: Sample, method: Method) -> Floats:
        """Each start's trimmed log likelihood for a point, less a charge for clusters of under 2m points.

        A world with such a cluster cannot be defended anyway, so nothing is lost by doubting it.
        """
        shares = _held(fits.model, sample) if method.even else fits.model.weights
        lacking = np.maximum(2 * self._share - shares * (1 - method.trim), 0).sum(axis=1)
        return np.asarray(fits.objective * (1 - method.trim) - _SHORTFALL * lacking)


def _held(model: Model, sample: Sample) -> Floats:
    """The share of the sample that is nearest to each mean, for starts whose components have one shape."""
    whiteners, k = model.whiteners[:, 0], model.means.shape[1]
    means = np.einsum("sij,skj->ski", whiteners, model.means)
    nearness = np.einsum("ski,sij->skj", means, whiteners) @ sample.z.T - 0.5 * (means**2).sum(axis=2)[:, :, None]
    return np.array([np.bincount(own, sample.weights, k) for own in nearness.argmax(axis=1)]) / sample.blocks.total
