"""What kind of table a pipeline takes, as far as its steps show."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import FeatureUnion
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder
from sklearn.utils import get_tags

from ..game.protocols import Anchoring
from .pipelines import steps_of


class Needs(NamedTuple):
    """The `kind` is one column of "documents", "numbers" alone, any "cells", or the "whole" table as it stands."""

    kind: Literal["documents", "numbers", "cells", "whole"]
    takes_gaps: bool = False
    named: frozenset[str] = frozenset()  # the columns that it asks for by name
    reads_others: bool = True


def needs_of(clusterer: Any) -> Needs:
    steps = list(_steps(clusterer))
    fills = any(_is_imputer(part) for part in _parts(clusterer))
    allows = hasattr(steps[-1], "__sklearn_tags__") and get_tags(steps[-1]).input_tags.allow_nan
    takes_gaps = fills or allows or isinstance(clusterer, Anchoring)  # which counts the rows that it cannot take
    for step in steps[:-1]:
        if hasattr(step, "build_analyzer"):
            return Needs("documents")
        if isinstance(step, ColumnTransformer):
            return _of_column_transformer(step, takes_gaps)
        if isinstance(step, (OneHotEncoder, OrdinalEncoder)):
            return Needs("cells", takes_gaps)
        if isinstance(step, FeatureUnion) or runs_their_code(step):
            return Needs("whole", takes_gaps=True)
        if not (_is_imputer(step) or isinstance(step, FunctionTransformer)):
            break
    return Needs("numbers", takes_gaps)


def _of_column_transformer(step: Any, takes_gaps: bool) -> Needs:
    chosen = [columns for _, _, columns in step.transformers]
    keys = [key for columns in chosen if not callable(columns) for key in np.ravel(np.array(columns, object))]
    if not all(isinstance(key, str) for key in keys):  # positions count the columns of the whole table
        return Needs("whole", takes_gaps)
    takes_gaps = takes_gaps or any(map(runs_their_code, _parts(step)))
    return Needs("cells", takes_gaps, frozenset(keys), step.remainder != "drop" or any(map(callable, chosen)))


def may_skip_columns(clusterer: Any) -> bool:
    return any(isinstance(part, (ColumnTransformer, Anchoring)) or runs_their_code(part) for part in _parts(clusterer))


def runs_their_code(step: Any) -> bool:
    """Whether the step is, or calls, code that is not scikit-learn's, NumPy's or ours."""
    if isinstance(step, FunctionTransformer):
        return not (step.func is None or isinstance(step.func, np.ufunc))
    return type(step).__module__.partition(".")[0] not in ("sklearn", "advgame")


def _is_imputer(step: Any) -> bool:
    return type(step).__name__.endswith("Imputer")


def _steps(clusterer: Any) -> Iterator[Any]:
    """Looking inside a remedy, and inside a frozen pipeline."""
    for step in steps_of(clusterer):
        inner = step.estimator if isinstance(step, FrozenEstimator) else getattr(step, "clusterer", None)
        yield from [step] if inner is None else _steps(inner)


def _parts(clusterer: Any) -> Iterator[Any]:
    """Every estimator in it, at any depth."""
    settings = clusterer.get_params() if hasattr(clusterer, "get_params") else {}
    for part in (clusterer, *settings.values()):
        if isinstance(part, FrozenEstimator):
            yield from _parts(part.estimator)
        elif hasattr(part, "get_params") and not isinstance(part, type):
            yield part
