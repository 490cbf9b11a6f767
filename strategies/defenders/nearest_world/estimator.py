"""The defender that carries top-K's guarantee over to clusters with spread."""

from dataclasses import KW_ONLY, dataclass, replace

import numpy as np
from joblib import effective_n_jobs
from scipy.special import chdtri

from advgame import Board, Rules, View
from advgame.toolkit import Floats, Ints, largest

from ...mixture import loop, sweep
from ...mixture.base import RobustLoop
from ...mixture.density import clusters_in
from ...mixture.help import with_shared_help
from ...mixture.loop import Method
from ...mixture.model import Model
from ...mixture.rows import MOST_TRIM, Rows
from .medians import restore_medians
from .spares import parts_of, with_spares
from .worlds import WorldSearch

_OWN_FAULTS = 0.02  # of a real table's rows are wrong with no help, and are trimmed beside eta
_PRIOR_ROWS = 16  # the pooled covariance counts in each cluster's as this many rows, so that a few cannot make a spike
_SPARE_TRIM = 0.3  # of eta, in a fit with a spare component: what remains of a victim must not be trimmed away
_TAIL = 1e-4  # of a Gaussian's points are beyond its reach: hardly any of a clean cluster's


@with_shared_help
@dataclass(repr=False, eq=False)
class NearestWorld(RobustLoop):
    """Answer with the plainest world that m = eta x N changed points could have turned into this data.

    Each point has one vote between two fitted worlds, so m points can swing no more than 2m votes. Only rows that
    no cluster reaches are outliers. With no spread it is top-K. docs/defenders.md explains it.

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

    _subset_share = 0.5  # they find the long, overlapping clusters of real tables, which k-means cuts across

    def _starts(self, rows: int, columns: int) -> int:
        # The more columns, the more ways there are to cut across the clusters, which no split mends.
        return min(6 * max(columns, 2), 24)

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
        if self.n_components or view.list_size <= view.clusters or self.means_init is not None:
            return super().defend(view)
        best = clusters_in(self, replace(view, list_size=view.clusters))
        sizes = [(view.clusters + 1, _SPARE_TRIM), (view.list_size, 0.0), (view.list_size + 1, _SPARE_TRIM)]
        others = [clusters_in(self, replace(view, list_size=size), share) for size, share in sizes]
        parts = parts_of(best, view, view.eta if self.eta is None else self.eta)
        return with_spares(best, others + parts, view.list_size)

    def label_rows(self, view: View) -> Ints:
        """Return the cluster of each row of `view`, or -1 for an outlier."""
        if not view.histogram:
            return super().label_rows(view)
        labels, listed = np.full(len(view.counts), -1), largest(view.counts, view.list_size)
        labels[listed] = np.arange(len(listed))
        return labels

    def _fit(self, X: Floats, weights: Floats | None, merged: bool) -> Rows:
        rows = self._rows(X, weights, merged)
        free = self._free(rows)
        search = WorldSearch(rows.sample, self._share, int(self.max_iter), self.tol)
        world = search.nearest(self._first_models(rows, free), free)
        self._note(world, 0, rows.scaling, rows.blocks.total - loop.discarded(rows.blocks, free.trim))
        self._settle(rows, world.model, free)
        return rows

    def _free(self, rows: Rows) -> Method:
        """The world in which each cluster has a size and a shape of its own."""
        n = rows.blocks.total if rows.blocks.whole else len(rows.X)
        trim = min(self._share + _OWN_FAULTS, MOST_TRIM)
        return replace(self._plain(rows.scaling), rule=sweep.TRIM, trim=trim, shrink=_PRIOR_ROWS / n)

    def _settle(self, rows: Rows, model: Model, free: Method) -> None:
        """Give each cluster the size, shape and centre of all the rows that it reaches.

        To go on trimming its own tails would cost precision. One step is enough, and more could drift to a
        world that lost the election.
        """
        z = rows.sample.z if rows.sample.is_whole else rows.scaling.inside(rows.X)
        is_beyond = model.squares(z).min(axis=1) > _reach(model)
        beyond = float(np.average(is_beyond, weights=rows.weights))
        self.distance_ = beyond * rows.blocks.total
        method = replace(free, trim=min(beyond, free.trim))
        step = loop.run(rows.blocks, model, method, 1, self.tol, effective_n_jobs(self.n_jobs))
        if self._share:
            restore_medians(model, rows.sample.z, rows.sample.weights, _reach(model))
        # A new row that no cluster reaches is an outlier, even if the fit had none.
        edge = model.heights().min() - _reach(model) / 2
        self._keep(rows.scaling, model, method, max(self._bar(step, 0), float(edge)))


def _reach(model: Model) -> float:
    """The squared Mahalanobis distance beyond which a point is not a cluster's."""
    return float(chdtri(model.means.shape[2], _TAIL))
