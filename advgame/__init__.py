"""How many points does it take to break this clustering?

The names in `__all__`, here, in `advgame.strategies` and in `advgame.toolkit`, are the public interface.
They load on first use, so that `advgame --help` needs neither Numba nor scikit-learn.
"""

from pkgutil import extend_path

import lazy_loader

from .version import VERSION

__version__ = VERSION

# Python started inside a checkout finds this folder first; `strategies` and `scenarios`
# are then in the installed copy.
__path__ = extend_path(__path__, __name__)

__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in _names if name not in ("strategies", "toolkit")]
