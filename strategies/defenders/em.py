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

    {example}
    """
