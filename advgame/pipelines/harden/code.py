"""Python code that applies a remedy. It runs as it is pasted, and gives the clusters that were measured."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from ...frames.native import names_of
from ...players.clusterer import Clusterer
from ...players.pipelines import steps_of
from ...players.plugins import files_of
from ...players.registry import Registry
from ...players.specs import OBJECT, parameters, public_module
from ..request import Request
from ..source import Source
from ..subject import Subject
from .remedies import Wrapper

_LATER = {
    "anchored": "# For each later table: model = model.fit(later).advance(), and then model.labels_",
    "clipped": "# For each later table: model.fit(later).labels_",
    "vote": "# For each later table: model.fit(later).labels_",
}


def remedy_code(opening: list[str], wrapper: Wrapper, has_weights: bool) -> str:
    """The `opening` leaves a `pipeline` and a `table`."""
    keywords = "".join(f", {name}={value!r}" for name, value in wrapper.keywords.items())
    cls, weights = f"advgame.strategies.{wrapper.name.capitalize()}", ", sample_weight=weights" * has_weights
    if wrapper.name == "anchored":
        model = f"{cls}.from_table(pipeline, table{weights}{keywords})"
    else:
        model = f"{cls}(pipeline{keywords}).fit(table{weights})"
    imports = sorted({"import advgame", *(line for line in opening if line.startswith("import "))})
    lines = [*(line for line in opening if line not in imports), f"model = {model}", "labels = model.labels_"]
    return "\n".join([*imports, "", *lines, _LATER[wrapper.name]])


def opening_in_python(clusterer: Any, X: Any, subject: Subject) -> list[str]:
    """For a user who has both at hand."""
    lines = ["# pipeline and table are those that you gave to harden.", *_settings(clusterer, subject)]
    columns = [column.name for column in subject.codec.columns]
    if names_of(X) not in (None, columns):
        lines.append(
            f"table = table[{columns!r}]" if names_of(subject.codec.original) else f"table = table[{columns[0]!r}]"
        )
    return lines


def opening_for_a_file(request: Request, source: Source, file: str, subject: Subject) -> list[str]:
    (named,), imports = request.clusterers, set[str]()
    if named.file:
        name = named.spec["use"].removeprefix(OBJECT)
        lines = [f"pipeline = {_member(named.file, name, imports)}", *_settings(request.built(named, None), subject)]
    elif isinstance(subject.defender, Clusterer):
        lines = [f"pipeline = {_expression(subject.defender.seeded(subject.seed), request, imports)}"]
    else:
        return []
    folders = {str(Path(own).resolve().parent) for own in request.files if files_of(own)}
    paths = ["import sys", *(f"sys.path.insert(0, {folder!r})" for folder in sorted(folders))] if folders else []
    table = _table(request, source, file, subject, imports)
    return [*(f"import {module}" for module in sorted(imports)), *paths, *lines, f"table = {table}"]


def _settings(given: Any, subject: Subject) -> list[str]:
    """The number of clusters and the seeds that were set."""
    if not isinstance(subject.defender, Clusterer) or not hasattr(given, "get_params"):
        return []
    before, used = given.get_params(), subject.defender.seeded(subject.seed).get_params()
    changed = {
        name: own for name, own in used.items() if isinstance(own, (int, float)) and repr(own) != repr(before.get(name))
    }
    return (
        ["import sklearn.base", f"pipeline = sklearn.base.clone(pipeline).set_params(**{changed!r})"] if changed else []
    )


def _table(request: Request, source: Source, file: str, subject: Subject, imports: set[str]) -> str:
    path = "table.csv" if file == "-" else str(Path(file).resolve())
    if source.reader is None:
        loader = "scipy.sparse.load_npz" if subject.codec.sparse_format else "numpy.load"
        imports.add(loader.rpartition(".")[0])
        return f"{loader}({path!r})"
    columns, choices = list(source.used.frame), {name: own for name, own in request.table.items() if name != "columns"}
    choices |= {"complete": list(source.used.complete)} if source.used.complete else {}
    keywords = "".join(f", {name}={value!r}" for name, value in choices.items())
    one_column = "" if names_of(subject.codec.original) else f"[{columns[0]!r}].fillna('')"
    return f"advgame.toolkit.read_table({path!r}, {columns!r}{keywords}){one_column}"


def _member(file: str, name: str, imports: set[str]) -> str:
    imports.add("runpy")
    return f"runpy.run_path({str(Path(file).resolve())!r})[{name!r}]"


def _expression(value: Any, request: Request, imports: set[str]) -> str:
    """Code that builds an estimator, or one of its parameters."""
    if hasattr(type(value), "named_steps"):
        imports.add("sklearn.pipeline")
        steps = "".join(f"    {_expression(step, request, imports)},\n" for step in steps_of(value))
        return f"sklearn.pipeline.make_pipeline(\n{steps})"
    if isinstance(value, (list, tuple)):
        items = "".join(f"{_expression(item, request, imports)}, " for item in value)
        return f"[{items[:-2]}]" if isinstance(value, list) else f"({items[:-1]})"
    if isinstance(value, (type, np.ufunc)) and any(value is own for own in vars(np).values()):
        imports.add("numpy")
        return f"numpy.{value.__name__}"
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    if not hasattr(value, "get_params"):
        return repr(value)
    cls: type = type(value)
    own = {
        name: given
        for name, given in value.get_params(deep=False).items()
        if repr(given) != repr(parameters(cls).get(name))
    }
    settings = ", ".join(f"{name}={_expression(given, request, imports)}" for name, given in own.items())
    for file in request.plugins:
        if cls in Registry.of([file]).own("part").values():
            return f"{_member(file, cls.__name__, imports)}({settings})"
    imports.add(module := "advgame.strategies" if cls.__module__.startswith("advgame.") else public_module(cls))
    return f"{module}.{cls.__name__}({settings})"
