"""A truth for unlabelled data: one clustering of the clean points."""

from collections.abc import Sequence

import numpy as np

from ..game.judge import nearest_centres
from ..game.protocols import Labeller, View
from ..support.arrays import Floats, Ints, frozen, merge_rows
from ..support.errors import InputError, explained
from .adapting import DefenderLike, as_defender, defender_seed
from .clusterer import Clusterer


def own_labels(
    clusterer: DefenderLike,
    points: Floats,
    counts: Ints,
    clusters: int | None,
    seed: int,
    columns: Sequence[str] | None,
) -> Ints:
    """Each row's cluster, from the very input and seed that the defender gets in a clean round."""
    defender = as_defender(clusterer)
    rows, tally, place = merge_rows(points[counts > 0], counts[counts > 0])
    k = clusters or getattr(defender, "n_components", None)
    if isinstance(defender, Clusterer):
        defender.name_columns(columns)
    elif k is None:
        raise InputError("without labels the number of clusters is unknown; set n_components, or give clusters")
    if k is not None and k > len(rows):
        raise InputError(f"{k} clusters are more than the {len(rows)} distinct rows; ask for fewer")
    view = View(frozen(rows), frozen(tally), k or 1, k or 1, 0.0, defender_seed(defender, seed))
    try:
        if isinstance(defender, Labeller):
            groups = defender.label_rows(view)
        else:
            groups = nearest_centres(rows, np.reshape(defender.defend(view), (-1, rows.shape[1])))
    except Exception as error:
        raise InputError(f"the clusterer fails on the clean data ({explained(error)})") from error
    if groups.max() < 0:
        raise InputError("the clusterer calls every clean point noise, so there is nothing to break; tune it")
    labels = np.full(len(points), -1)
    labels[counts > 0] = groups[place]
    return labels
