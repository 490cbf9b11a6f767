"""The largest of many counts, in linear time."""

import numpy as np

from .arrays import Ints
from .jit import allocating


@allocating
def _above(counts: Ints, level: int, places: int) -> Ints:
    ties = places
    for count in counts:
        ties -= count > level
    found = np.empty(places + 1, np.int64)
    n = 0
    for i in range(len(counts)):
        tie = (counts[i] == level) & (ties > 0)
        ties -= tie
        found[n] = i
        n += (counts[i] > level) | tie
    return found[:n]


def largest(counts: Ints, places: int) -> Ints:
    """The positions, in order, of the `places` largest positive counts. Of equal ones, the first."""
    if places >= len(counts):
        return np.flatnonzero(counts)
    # Any subset's threshold is a lower bound, which spares partitioning a long list for a short answer.
    stride = int((len(counts) / places) ** 0.5)
    rows = None
    if stride >= 8:
        rows = np.flatnonzero(counts >= np.partition(counts[::stride], -places)[-places])
    pool = counts if rows is None else counts[rows]
    level = int(np.partition(pool, -places)[-places])
    if level == 0:
        return np.flatnonzero(counts)
    view = pool.view()
    view.flags.writeable = False  # one compiled signature
    found = _above(view, level, places)
    return found if rows is None else rows[found]
