"""Plain EM."""

from ..mixture.base import EMLoop


class EM(EMLoop):
    """Gaussian maximum likelihood: every point counts, so one far point captures a component.

    Dempster, Laird and Rubin (1977).
    """
