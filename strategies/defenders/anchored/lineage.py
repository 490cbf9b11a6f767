"""Which clusters of a fresh fit continue earlier ones, and so keep their numbers."""

from collections.abc import Collection
from itertools import count

import numpy as np
import pandas as pd

from advgame.toolkit import Ints

_EVENTS = {(True, True): "continued", (True, False): "merged", (False, True): "split"}


def lineage(
    earlier: Ints, later: Ints, numbers: Ints, fresh: Ints, first_unused: int, vanished: Collection[int] = ()
) -> tuple[Ints, pd.DataFrame]:
    """The number that each of the `fresh` clusters takes, and what became of each of the earlier `numbers`.

    `earlier` and `later` label the same rows. By the members rule, a cluster continues in one that holds most of
    its rows and is mostly its rows. A cluster that has `vanished` is not said to merge for a few stray rows.
    """
    shared = pd.Series(1, index=pd.MultiIndex.from_arrays([earlier, later])).groupby(level=[0, 1]).sum()
    before, after = shared.groupby(level=0).sum(), shared.groupby(level=1).sum()
    links = []
    for (old, new), rows in shared.items():
        event = _EVENTS.get((2 * rows > before[old], 2 * rows > after[new]))
        if event and min(old, new) >= 0 and not (event == "merged" and old in vanished):
            links.append((old, new, rows, event))
    kept, unused = {new: old for old, new, _, event in links if event == "continued"}, count(first_unused)
    taken = {new: kept[new] if new in kept else next(unused) for new in fresh.tolist()}
    olds, news = {link[0] for link in links}, {link[1] for link in links}
    lines = [(old, taken[new], rows, event) for old, new, rows, event in links]
    lines += [(old, None, before.get(old, 0), "vanished") for old in numbers.tolist() if old not in olds]
    lines += [(None, taken[new], after.get(new, 0), "new") for new in taken if new not in news]
    frame = pd.DataFrame(lines, columns=["earlier", "later", "rows", "event"])
    frame = frame.astype({"earlier": "Int64", "later": "Int64"}).sort_values(["earlier", "later"], ignore_index=True)
    return np.array(list(taken.values())), frame
