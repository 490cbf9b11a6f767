"""Walking a scikit-learn pipeline: its steps, its number of clusters, and the input of its last step."""

from collections.abc import Container
from typing import Any


def steps_of(estimator: Any) -> list[Any]:
    """Return the steps of `estimator`, with nested pipelines unrolled. Any other estimator is its own only step."""
    if not hasattr(estimator, "named_steps"):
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
