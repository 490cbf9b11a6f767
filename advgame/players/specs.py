"""A strategy described as plain data, for scenarios, witnesses and workers."""

import inspect
import math
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

import numpy as np

Spec = dict[str, Any]  # `use`, and the strategy's parameters

KINDS = {"defender": "advgame.defenders", "adversary": "advgame.adversaries"}
PIPELINE = "sklearn.pipeline:Pipeline"
OPAQUE = {"supplied_by_user": True}  # stands for a parameter that is not plain data


@cache
def registered(kind: str) -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group=KINDS[kind])}


@cache
def _registered_name(cls: type) -> str | None:
    for kind in KINDS:
        for name, entry in registered(kind).items():
            if entry.attr == cls.__qualname__ and f"{cls.__module__}.".startswith(f"{entry.module}."):
                return name
    return None


def class_label(cls: type) -> str:
    name = _registered_name(cls) or vars(cls).get("name")
    return name if isinstance(name, str) else cls.__name__


def public_module(cls: type) -> str:
    return ".".join(cls.__module__.split(".")[:2]) if cls.__module__.startswith("sklearn.") else cls.__module__


@cache
def parameters(cls: type) -> dict[str, Any]:
    """A class's parameters and their defaults."""
    listed = inspect.signature(cls).parameters.values()
    return {p.name: p.default for p in listed if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}


class Adapter:
    """A player that stands for a user's object, which is what labels and specs describe."""

    estimator: Any


def _unwrapped(player: object) -> Any:
    return player.estimator if isinstance(player, Adapter) else player


def label_of(player: object) -> str:
    player = _unwrapped(player)
    if hasattr(player, "named_steps"):
        return " | ".join(label_of(step) for _, step in player.steps if hasattr(step, "fit"))
    return class_label(type(player))


def describe(player: object) -> Spec:
    """A strategy as plain data: its name, and the parameters that differ from the defaults."""
    player = _unwrapped(player)
    cls: type = type(player)
    module = "plugin" if cls.__module__.startswith("advgame_plugin_") else public_module(cls)
    spec: Spec = {"use": _registered_name(cls) or f"{module}:{cls.__name__}"}
    if spec["use"] == PIPELINE:
        return spec | {"steps": [describe(step) for _, step in player.steps if hasattr(step, "fit")]}
    for name, default in parameters(cls).items():
        value = getattr(player, name, inspect.Parameter.empty)
        if name != "memory" and repr(value) != repr(default):
            spec[name] = plain_data(value)
    return spec


def plain_data(value: Any) -> Any:
    """A parameter as JSON can hold it, or a mark that it cannot."""
    if isinstance(value, (np.ndarray, np.generic)):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": repr(value)}
    if value is None or isinstance(value, (bool, int, float, str)):
        return value
    if isinstance(value, (list, tuple)):
        items = [plain_data(item) for item in value]
        if OPAQUE not in items:
            return items
    elif isinstance(value, dict) and all(isinstance(key, str) for key in value):
        entries = {key: plain_data(item) for key, item in value.items()}
        if OPAQUE not in entries.values():
            return entries
    return OPAQUE


def revived(value: Any, default: Any) -> Any:
    """Undo what TOML and JSON do to a parameter: they have no tuples, and JSON has no infinity."""
    if value in ({"float": "inf"}, {"float": "-inf"}, {"float": "nan"}):
        return float(value["float"])
    return tuple(value) if isinstance(value, list) and isinstance(default, tuple) else value
