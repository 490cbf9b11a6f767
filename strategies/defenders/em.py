"""Plain EM."""

from ..mixture.base import EMLoop
from ..mixture.help import with_shared_help


@with_shared_help
class EM(EMLoop):
    """Gaussian maximum likelihood: every point counts, so one far point captures a component.

    Dempster, Laird and Rubin (1977).

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {attributes}

    Examples
    --------
    >>> X = [[x + step / 10] for x in (0, 10) for step in range(20)]
    >>> model = advgame.strategies.EM(n_components=2, random_state=0).fit(X)
    >>> sorted(model.means_[:, 0].round().tolist())
    [1.0, 11.0]
    """
