"""The parts of the estimators' help that they share."""

from typing import TypeVar

from advgame.toolkit import documented

T = TypeVar("T")
_PARAMETERS = """
n_components : int, optional
    By default 1; in a game, the list's size.
covariance_type : {"full", "tied", "diag", "spherical"}, default "full"
eigenvalue_ratio : float or None, default 100 (1000 for EM)
    A bound on the largest covariance eigenvalue over the smallest, across all components. It denies a few
    equal points an infinite likelihood. `inf` lifts it.
standardize : bool, default True
    Apply that bound after a robust whitening, so that neither units nor a rotation matter.
min_sigma : float, optional
    A floor on the standard deviation, in the data's units. It turns the scaling off.
n_init : int, optional
    The number of starts; by default it follows the data's size. Each gets a few steps, and the best go on.
max_iter : int, default 200
tol : float
    Stop when the mean objective changes by less.
init_params : {"robust", "standard_normal"}, default "robust"
    Starts that outliers cannot capture, or means drawn from N(0, 1).
means_init, weights_init, precisions_init : array, optional
    A start of your own, shaped as for GaussianMixture.
n_jobs : int, optional
    Threads: -1 is all, and -2 all but one. Any number gives the same bits.
random_state : int, RandomState or Generator, optional
"""
_ETA = """
eta : float, optional
    The share of the weight that may be set aside: by default 0.05, and in a game the round's.
"""
_ATTRIBUTES = """
labels_ : ndarray
    Each row's component, or -1 for an outlier.
means_, covariances_, weights_, precisions_, precisions_cholesky_ : ndarray
    The components, shaped as for GaussianMixture.
n_iter_, converged_
    Of the start that was kept.
lower_bound_, lower_bounds_, objective_
    The objective for each point kept, the same at each step, and its sum over those points.
"""
_EXAMPLE = """
Examples
--------
>>> X = [[x + step / 10] for x in (0, 10) for step in range(20)]{outlier}
>>> model = advgame.strategies.{name}(n_components=2, random_state=0).fit(X)
>>> sorted(model.means_[:, 0].round().tolist())
[1.0, 11.0]
"""


def with_shared_help(cls: type[T]) -> type[T]:
    example = _EXAMPLE.format(name=cls.__name__, outlier=" + [[1e6]]" if hasattr(cls, "eta") else "")
    return documented(parameters=_PARAMETERS, eta=_ETA, attributes=_ATTRIBUTES, example=example)(cls)
