"""Walking a scikit-learn pipeline: its steps, its number of clusters, and the input of its last step."""

from collections.abc import Container
from typing import Any

import numpy as np

from ..support.errors import InputError


def steps_of(estimator: Any) -> list[Any]:
    """Return the steps of `estimator`, with nested pipelines unrolled. Any other estimator is its own only step."""
    if not hasattr(type(estimator), "named_steps"):  # a FrozenEstimator lends its pipeline's, which must stay whole
        return [estimator]
    return [inner for _, step in estimator.steps if step not in (None, "passthrough") for inner in steps_of(step)]


def size_parameter(parameters: Container[str]) -> str | None:
    """Return the one of a clusterer's `parameters` that sets its number of clusters, if it has one."""
    return next((name for name in ("n_clusters", "n_components") if name in parameters), None)


def clusters_of(estimator: Any) -> int | None:
    """Return the number of clusters that the last step of `estimator` is set to find, if it has one."""
    settings = steps_of(estimator)[-1].get_params(deep=False)
    return settings.get(size_parameter(settings))


def features_of(fitted: Any, X: Any) -> Any:
    """Return the table `X` as the last step of the pipeline `fitted` receives it."""
    for step in steps_of(fitted)[:-1]:
        X = step.transform(X)
    return X


def weight_keywords(estimator: Any, weights: Any) -> dict[str, Any]:
    """Return the keywords of `fit` that hand these `weights` to the last step of `estimator`; none for None."""
    if weights is None:
        return {}
    from sklearn import get_config
    from sklearn.utils.validation import has_fit_parameter

    path, last = "", estimator
    while hasattr(type(last), "named_steps"):
        path, last = f"{path}{last.steps[-1][0]}__", last.steps[-1][1]
    if not has_fit_parameter(last, "sample_weight"):
        raise InputError(f"{type(last).__name__} takes no sample_weight; leave it out, or choose another clusterer")
    return {"sample_weight" if get_config()["enable_metadata_routing"] else f"{path}sample_weight": weights}


def as_matrix(features: Any) -> Any:
    """Return `features` as an array of floats, or as a CSR matrix if they are sparse. A gap is NaN."""
    from scipy import sparse

    if sparse.issparse(features):
        return sparse.csr_array(features, dtype=np.float64)
    if hasattr(features, "iloc"):
        features = features.to_numpy(dtype=np.float64, na_value=np.nan)
    matrix = np.asarray(features)
    matrix = matrix if matrix.dtype == np.float32 else matrix.astype(np.float64, copy=False)
    return matrix[:, None] if matrix.ndim == 1 else matrix
