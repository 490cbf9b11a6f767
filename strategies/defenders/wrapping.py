"""What every remedy does with the clusterer that it wraps."""

from copy import deepcopy
from typing import Any

import numpy as np
import sklearn
from sklearn.base import BaseEstimator, clone

from advgame import InputError
from advgame.toolkit import Ints, size_parameter, steps_of


class Versioned(BaseEstimator):
    """A pickle remembers the scikit-learn under which it was first saved."""

    _saved_under: str | None = None

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_saved_under": self._saved_under or sklearn.__version__}


def private_clone(clusterer: Any) -> Any:
    """An unfitted copy that shares nothing with the user's object. `clone` alone shares each FrozenEstimator."""
    return deepcopy(clone(clusterer))


def set_clusters(clusterer: Any, clusters: int) -> None:
    last = steps_of(clusterer)[-1]
    name = size_parameter(last.get_params(deep=False))
    if name is None:
        raise InputError(f"{type(last).__name__} has no number of clusters to set; leave out n_clusters")
    last.set_params(**{name: clusters})


def checked_labels(labels: Any, rows: int) -> Ints:
    labels = np.asarray(labels)
    if labels.shape != (rows,) or labels.dtype.kind not in "iu" or labels.min() < -1:
        raise InputError(f"labels must give each of the {rows:,} rows a cluster's number from 0, or -1")
    return labels.astype(np.int64)


def check_flag(name: str, value: Any) -> None:
    """A word such as "no" would count as true."""
    if not isinstance(value, (bool, np.bool_)):
        raise InputError(f"{name} must be True or False")
