"""A strategy described as plain data, for scenarios, witnesses and workers."""

import inspect
import math
import re
from collections.abc import Callable, Iterator
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

import numpy as np

from ..support.errors import InputError
from .pipelines import steps_of

Spec = dict[str, Any]  # `use`, and the strategy's parameters

KINDS = {"defender": "advgame.defenders", "adversary": "advgame.adversaries"}
_GROUPS = KINDS | {"remedy": "advgame.remedies"}
PIPELINE = "sklearn.pipeline:Pipeline"
OPAQUE = {"supplied_by_user": True}  # stands for a parameter that is not plain data
OBJECT = "object:"  # opens the name of a ready clusterer in a plugin's file
OUTPUT = "set_output"  # the key for what a transformer's method of that name was told
CONFIG = "set_config"  # the key for scikit-learn's global `transform_output`, where that is not the default
OUTPUT_CONFIG = "_sklearn_output_config"  # where scikit-learn keeps it; `clone` relies on that name too
ROUTING = "enable_metadata_routing"  # the key for that setting of scikit-learn's, where it is on
REQUESTS = "set_requests"  # the key for what a step's `set_fit_request` and its like were told
_TYPES = {
    cls.__name__: cls
    for cls in (bool, int, float, str, object, np.number, np.floating, np.integer, np.float32, np.float64, np.int8,
                np.uint8, np.int32, np.int64)
}  # fmt: skip


@cache
def registered(kind: str) -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group=_GROUPS[kind])}


@cache
def _registered_name(cls: type) -> str | None:
    for kind in _GROUPS:
        for name, entry in registered(kind).items():
            if entry.attr == cls.__qualname__ and f"{cls.__module__}.".startswith(f"{entry.module}."):
                return name
    return None


def class_label(cls: type) -> str:
    name = _registered_name(cls) or vars(cls).get("name")
    return name if isinstance(name, str) else cls.__name__


def public_module(cls: type) -> str:
    return cls.__module__.partition("._")[0] if cls.__module__.startswith("sklearn.") else cls.__module__


@cache
def parameters(cls: type) -> dict[str, Any]:
    """A class's parameters and their defaults."""
    listed = inspect.signature(cls).parameters.values()
    return {p.name: p.default for p in listed if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}


class Adapter:
    """A player that stands for a user's object, which is what labels and specs describe."""

    estimator: Any
    config: dict[str, Any]


def _unwrapped(player: object) -> Any:
    return player.estimator if isinstance(player, Adapter) else player


def label_of(player: object) -> str:
    player = _unwrapped(player)
    if hasattr(type(player), "named_steps"):
        return " | ".join(map(label_of, steps_of(player)))
    inner = getattr(player, "clusterer", None)
    return f"{class_label(type(player))}({label_of(inner)})" if hasattr(inner, "fit") else class_label(type(player))


def describe(player: object) -> Spec:
    """A strategy as plain data: its name, and the parameters that differ from the defaults."""
    if isinstance(player, Adapter):
        output = player.config["transform_output"]
        routing = {ROUTING: True} if player.config[ROUTING] else {}
        return describe(player.estimator) | ({} if output == "default" else {CONFIG: output}) | routing
    cls: type = type(player)
    module = "plugin" if cls.__module__.startswith("advgame_plugin_") else public_module(cls)
    spec: Spec = {"use": _registered_name(cls) or f"{module}:{cls.__name__}"}
    if output := getattr(player, OUTPUT_CONFIG, {}).get("transform"):
        spec[OUTPUT] = output
    if "_metadata_request" in getattr(player, "__dict__", ()):
        spec[REQUESTS] = _requests(player)
    if spec["use"] == PIPELINE:
        return spec | {"steps": [describe(step) for step in steps_of(player)]}
    for name, default in parameters(cls).items():
        value = getattr(player, name, inspect.Parameter.empty)
        if cls.__name__ == "FrozenEstimator" or (name == "trusted" and value is None):  # its fit is no parameter
            spec[name] = OPAQUE
        elif name == "trusted":  # a table, which must keep its type and schema
            from ..frames.stored import stored_table

            spec[name] = {"table": stored_table(value)}
        elif name != "memory" and repr(value) != repr(default):
            spec[name] = plain_data(value)
    return spec


def _requests(step: Any) -> dict[str, Any]:
    routing = step.get_metadata_routing()
    methods = [method for method in ("fit", "transform", "predict") if hasattr(step, f"set_{method}_request")]
    asked = {method: getattr(routing, method).requests for method in methods}
    return {method: {name: how for name, how in own.items() if how is not None} for method, own in asked.items()}


def names_in(spec: Any) -> Iterator[str]:
    """Every strategy and class that a spec uses."""
    if isinstance(spec, dict) and isinstance(spec.get("use"), str):
        yield spec["use"]
    inners = [value for key, value in spec.items() if key != "trusted"] if isinstance(spec, dict) else spec
    for inner in inners if isinstance(inners, list) else ():
        yield from names_in(inner)


def may_change(spec: Spec) -> bool:
    """Whether it uses one of our own defenders whose answer a later release may improve."""
    ours = {
        normalize_name(name) for name, entry in registered("defender").items() if entry.module.startswith("advgame.")
    }
    return any(normalize_name(use) in ours - {"topk"} or use.startswith("advgame.") for use in names_in(spec))


def normalize_name(name: str) -> str:
    return re.sub(r"[-_ ]", "", name).casefold()


def plain_data(value: Any) -> Any:
    """A parameter as JSON can hold it, or a mark that it cannot."""
    if isinstance(value, (np.ndarray, np.generic)) or type(value).__name__.endswith("Index"):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": repr(value)}
    if value is None or isinstance(value, (bool, int, float, str)):
        return value
    if isinstance(value, (list, tuple)):
        items = [plain_data(item) for item in value]
        return OPAQUE if OPAQUE in items else items
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        entries = {key: plain_data(item) for key, item in value.items()}
        return OPAQUE if OPAQUE in entries.values() else entries
    return _tagged(value)


def _tagged(value: Any) -> Any:
    """The few objects that pipelines commonly hold, none of which is a user's code."""
    if isinstance(value, type):
        return {"type": value.__name__} if value in _TYPES.values() else OPAQUE
    if isinstance(value, np.ufunc) and value in [
        member for member in vars(np).values() if isinstance(member, np.ufunc)
    ]:
        return {"ufunc": value.__name__}
    if isinstance(value, np.dtype):
        return {"dtype": value.name}
    if isinstance(value, slice):
        return {"slice": plain_data([value.start, value.stop, value.step])}
    if (public_module(type(value)), type(value).__name__) == ("sklearn.compose", "make_column_selector"):
        return {"column_selector": plain_data(vars(value))}
    return describe(value) if hasattr(value, "get_params") else OPAQUE


def deserialize(value: Any, build: Callable[[Spec], Any]) -> Any:
    """Undo `plain_data`. `build` makes an estimator that stands among the parameters, if it is allowed."""
    if isinstance(value, list):
        return [deserialize(item, build) for item in value]
    if not isinstance(value, dict):
        return value
    match value:
        case {"supplied_by_user": True}:
            raise InputError(
                "was code, which a file cannot hold; supply the defender with advgame.replay(witness, defender=...)"
            )
        case {"use": _}:
            return build(value)
        case {"float": "inf" | "-inf" | "nan" as word}:
            return float(word)
        case {"type": str(name)} if name in _TYPES:
            return _TYPES[name]
        case {"ufunc": str(name)} if isinstance(vars(np).get(name), np.ufunc):
            return vars(np)[name]
        case {"table": {"form": _} as stored}:
            from ..frames.stored import table_from

            return table_from(stored)
        case {"dtype": str(name)}:
            return np.dtype(name)
        case {"slice": [start, stop, step]}:
            return slice(start, stop, step)
        case {"column_selector": {"pattern": pattern, "dtype_include": include, "dtype_exclude": exclude}}:
            from sklearn.compose import make_column_selector

            return make_column_selector(
                pattern, dtype_include=deserialize(include, build), dtype_exclude=deserialize(exclude, build)
            )
    return {key: deserialize(item, build) for key, item in value.items()}
