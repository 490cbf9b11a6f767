"""Which steps are known to give each row the same result in any company. Both proofs rest on that."""

from collections.abc import Iterator
from typing import Any

import numpy as np

# The tests try each of these beside extreme rows and gaps. NMF is missing because it stops on a test of the batch.
TRANSFORMERS = frozenset({
    "Binarizer", "KBinsDiscretizer", "MaxAbsScaler", "MinMaxScaler", "Normalizer", "PolynomialFeatures",
    "PowerTransformer", "QuantileTransformer", "RobustScaler", "SplineTransformer", "StandardScaler",
    "IterativeImputer", "KNNImputer", "MissingIndicator", "SimpleImputer",
    "OneHotEncoder", "OrdinalEncoder", "TargetEncoder",
    "FactorAnalysis", "FastICA", "FeatureAgglomeration", "GaussianRandomProjection", "IncrementalPCA", "PCA",
    "SparseRandomProjection", "TruncatedSVD", "VarianceThreshold",
    "CountVectorizer", "HashingVectorizer", "TfidfTransformer", "TfidfVectorizer",
    "FunctionTransformer",
})  # fmt: skip
CLUSTERERS = frozenset({
    "AffinityPropagation", "BayesianGaussianMixture", "Birch", "BisectingKMeans", "GaussianMixture", "KMeans",
    "MeanShift", "MiniBatchKMeans",
    "AgglomerativeClustering", "DBSCAN", "HDBSCAN", "OPTICS", "SpectralClustering",  # labelled by the nearest row
    "EM", "NearestWorld", "RREM", "TCLUST", "ThresholdEM", "WeightedEM",
})  # fmt: skip
_HOMES = ("sklearn.", "advgame.strategies.")


def known_class(step: Any) -> str:
    """The name of the step's exact class, if scikit-learn or we define it. A user's subclass has none."""
    return type(step).__name__ if type(step).__module__.startswith(_HOMES) else ""


def unknown_steps(steps: list[Any]) -> list[str]:
    """The names of those among these steps, and inside them, that might let one row change another's result."""
    return list(dict.fromkeys(_name(leaf) for step in steps for leaf in _leaves(step) if not is_known(leaf)))


def why_unknown(names: list[str]) -> str:
    return (
        f"it is not known whether {' and '.join(names)} can let one row change another's result; "
        "use scikit-learn's own steps, or if you are sure that each row is treated alone, "
        "give --row-by-row (row_by_row=True in Python)"
    )


def _leaves(step: Any) -> Iterator[Any]:
    match known_class(step):
        case "Pipeline":
            inner = [part for _, part in step.steps]
        case "FeatureUnion":
            inner = [part for _, part in step.transformer_list]
        case "ColumnTransformer":
            inner = [*(part for _, part, _ in step.transformers), step.remainder]
        case "FrozenEstimator":
            inner = [step.estimator]
        case _:
            inner = []
            if step is not None and not isinstance(step, str):  # such as "passthrough"
                yield step
    for part in inner:
        yield from _leaves(part)


def is_known(step: Any) -> bool:
    """Whether a step that holds no others treats each row alone, with the parameters that it has."""
    match name := known_class(step):
        case "FunctionTransformer":
            return step.func is None or (_is_elementwise(step.func) and not step.kw_args)
        case "IterativeImputer":
            is_linear = step.estimator is None or known_class(step.estimator) in ("BayesianRidge", "Ridge")
            return is_linear and not step.sample_posterior
        case "FeatureAgglomeration":
            return step.pooling_func is np.mean
    if name not in TRANSFORMERS | CLUSTERERS:
        return False
    # A function among the parameters is the user's own code. A type, such as `dtype`, is not.
    return not any(callable(value) and not isinstance(value, type) for value in step.get_params(deep=False).values())


def _is_elementwise(function: Any) -> bool:
    """`np.frompyfunc` makes a ufunc of any code, so it must be one of NumPy's own."""
    return isinstance(function, np.ufunc) and not function.signature and vars(np).get(function.__name__) is function


def _name(step: Any) -> str:
    if known_class(step) == "FunctionTransformer":
        return f"FunctionTransformer({getattr(step.func, '__name__', type(step.func).__name__)})"
    return type(step).__name__
