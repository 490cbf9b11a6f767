"""Finding strategies by name. A file chooses only among code that the user has allowed."""

import inspect
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import EntryPoint
from pathlib import Path
from typing import Any

from ..game.adversary import Adversary
from ..game.protocols import Defender
from ..support.errors import InputError, located, quoted, unknown
from ..support.files import read_text
from .pipelines import size_parameter
from .plugins import Plugin, forget_if_stale, loaded, module_mark
from .specs import (
    CONFIG,
    KINDS,
    OBJECT,
    OPAQUE,
    OUTPUT,
    PIPELINE,
    REQUESTS,
    ROUTING,
    Spec,
    class_label,
    deserialize,
    names_in,
    normalize_name,
    parameters,
    public_module,
    registered,
)

_SKLEARN = tuple(
    f"sklearn.{name}"
    for name in ("cluster", "mixture", "pipeline", "preprocessing", "decomposition", "impute",
                 "random_projection", "kernel_approximation", "feature_selection", "manifold", "compose", "frozen",
                 "feature_extraction", "feature_extraction.text")
)  # fmt: skip


@dataclass(frozen=True)
class Registry:
    """The code that the user allows: installed strategies, plugin files and named modules.

    A plugin is held as its source, so that it reaches workers that share no disk.
    """

    plugins: tuple[tuple[str, str], ...] = ()
    allowed: tuple[str, ...] = ()

    @staticmethod
    def of(plugins: Iterable[str | Path] = (), allow: Iterable[str] = ()) -> "Registry":
        paths = [plugins] if isinstance(plugins, (str, Path)) else plugins
        sources = tuple((str(path), read_text(Path(path))) for path in paths)
        for path, source in sources:
            forget_if_stale(path, source)
        return Registry(sources, (allow,) if isinstance(allow, str) else tuple(allow))

    def own(self, kind: str) -> dict[str, type]:
        """The plugins' strategies, by name."""
        classes = [cls for path, source in self.plugins for cls in _load_plugin(path, source)]
        found = {class_label(cls): cls for cls in classes if _plays(kind, cls)}
        for name in found.keys() & _installed(kind).keys():
            raise InputError(f"a plugin's {kind} is called {name!r}, as an installed one is; rename the class")
        return found

    def find(self, kind: str, use: Any) -> type:
        if not isinstance(use, str):
            raise InputError(f'each {kind} needs use = "NAME"; `advgame list` shows the names')
        own = self.own(kind)
        if ":" in use:
            mine = [cls for cls in own.values() if cls.__name__ == use.rpartition(":")[2]]
            return mine[0] if mine and not use.startswith("sklearn.") else self._import(kind, use)
        installed = _installed(kind)
        for name, entry in installed.items():
            if normalize_name(name) == normalize_name(use):
                return entry.load()
        for name, cls in own.items():
            if normalize_name(use) in (normalize_name(name), normalize_name(cls.__name__)):
                return cls
        peers = [f"sklearn.{name}" for name in _PEERS.get(kind, _PEERS["defender"])]
        short = [peer for peer in peers if normalize_name(peer.partition(":")[2]) == normalize_name(use)]
        if short:
            raise InputError(f"unknown {kind} {quoted(use)}; did you mean {short[0]!r}?")
        error = unknown(kind, use, [*installed, *own, *peers])
        raise InputError(f"{error} (a strategy of your own needs --plugin FILE.py)")

    def _import(self, kind: str, use: str) -> type:
        module, _, name = use.partition(":")
        if kind == "adversary":
            raise InputError(f"{quoted(use)} is not a registered adversary; supply its code with --plugin FILE.py")
        if not self._allows(module):
            if module.partition(".")[0] == "sklearn":
                error = unknown("scikit-learn module", module, _SKLEARN)
                raise InputError(f"{error} (any other needs --allow {quoted(module)})")
            raise InputError(
                f"{quoted(use)} is code that you have not allowed. If you trust it, supply its file with "
                f"--plugin FILE.py, or allow an installed clusterer's module with --allow {quoted(module)}"
            )
        try:
            members = vars(import_module(module))
        except ImportError as error:
            raise InputError(f"cannot import {quoted(module)} ({error}); install it") from None
        if name not in members:
            raise unknown(f"class in {module}", name, (n for n, m in members.items() if isinstance(m, type)))
        cls = members[name]
        # An allowed module may have imported anything, so the class must come from one too.
        if not (isinstance(cls, type) and self._allows(public_module(cls)) and is_estimator(kind, cls)):
            needed = "transformer" if kind == "step" else "clusterer"
            raise InputError(f"{quoted(use)} is not a scikit-learn style {needed} class of an allowed module")
        return cls

    def _allows(self, module: str) -> bool:
        if not all(part.isidentifier() and not part.startswith("__") for part in module.split(".")):
            return False
        return module in _SKLEARN or any(f"{module}.".startswith(f"{name}.") for name in self.allowed)

    def build(self, kind: str, spec: Spec) -> Any:
        """The strategy, or a pipeline's step, that a spec describes. The kind "part" may be a step or a defender."""
        if not isinstance(spec, dict):
            raise InputError(f'each {kind} must be a table with use = "NAME", not {quoted(spec)}')
        if str(spec.get("use")).startswith(OBJECT):
            from .clusterer import with_clusters

            ready = self.ready(spec["use"].removeprefix(OBJECT))
            return with_clusters(ready, spec["clusters"]) if "clusters" in spec else ready
        cls = self.find(kind, spec.get("use"))
        given = {key: value for key, value in spec.items() if key not in ("use", OUTPUT, CONFIG, ROUTING, REQUESTS)}
        with located(spec["use"]):
            if cls.__name__ == "FrozenEstimator":
                raise InputError(
                    "a fitted step is more than a file can hold; supply the pipeline with "
                    "advgame.replay(witness, defender=...), since --allow cannot"
                )
            if "memory" in given:
                raise InputError("the parameter 'memory' is refused, since it loads pickles; remove it")
            if given.get("input", "content") != "content":
                raise InputError("the parameter 'input' is refused, since it opens files; pass the text itself")
            for key, value in given.items():
                if key not in parameters(cls) and not _takes_any(cls):
                    raise unknown("parameter", key, parameters(cls))
                if (spec["use"], key) != (PIPELINE, "steps"):
                    given[key] = self._parameter(key, value, parameters(cls).get(key))
            if spec["use"] == PIPELINE:
                given["steps"] = self._steps(given.get("steps"), kind)
            try:
                player = cls(**given)
                _check_parameters(player)
                if OUTPUT in spec:
                    player.set_output(transform=spec[OUTPUT])
                if REQUESTS in spec:
                    _set_requests(player, spec[REQUESTS])
            except (TypeError, ValueError, AttributeError) as error:
                raise InputError(" ".join(str(error).split())) from None
        return player

    def ready(self, name: str) -> Any:
        """A ready clusterer that a plugin's file holds."""
        members = {key: value for path, source in self.plugins for key, value in loaded(path, source).members.items()}
        ready = {key: value for key, value in members.items() if _plays("defender", type(value))}
        if not self.plugins:
            raise InputError(
                f"{quoted(name)} is an object in a file of the user's; if you trust it, give --plugin FILE.py"
            )
        if isinstance(members.get(name), type) and _plays("defender", members[name]):
            return self.build("defender", {"use": name})
        if name not in ready:
            absent = InputError(f"{quoted(name)} is no clusterer in that file")
            raise unknown("clusterer", name, ready) if ready else absent
        return ready[name]

    def _parameter(self, key: str, value: Any, default: Any) -> Any:
        value = {"use": value} if key == "clusterer" and isinstance(value, str) else value
        try:
            value = deserialize(value, lambda inner: self.build("part", inner))
        except InputError as error:
            raise InputError(f"the parameter {key!r} {error}" if value == OPAQUE else f"{key}: {error}") from None
        # TOML and JSON have no tuples.
        if key in ("transformers", "transformer_list") and isinstance(value, list):
            return [tuple(entry) if isinstance(entry, list) else entry for entry in value]
        return tuple(value) if isinstance(value, list) and isinstance(default, tuple) else value

    def _steps(self, steps: Any, kind: str) -> list[tuple[str, Any]]:
        if not isinstance(steps, list) or not steps:
            raise InputError('steps must list tables, such as { use = "sklearn.preprocessing:StandardScaler" }')
        built = [*(self.build("step", step) for step in steps[:-1]), self.build(kind, steps[-1])]
        return [(f"step{i}", step) for i, step in enumerate(built)]

    def sized(self, spec: Spec, clusters: int | None) -> Spec:
        """The spec, with a scikit-learn clusterer's number of clusters set to K if it is left open."""
        if str(spec.get("use")).startswith(OBJECT):
            return spec
        cls = self.find("defender", spec.get("use"))
        steps = spec.get("steps")
        if spec["use"] == PIPELINE and isinstance(steps, list) and steps and isinstance(steps[-1], dict):
            return spec | {"steps": [*steps[:-1], self.sized(steps[-1], clusters)]}
        if inner := spec.get("clusterer"):  # a wrapper, such as a vote
            return spec | {"clusterer": self.sized(inner if isinstance(inner, dict) else {"use": inner}, clusters)}
        if clusters is None or _defends(cls) or "distance_threshold" in spec:
            return spec
        name = size_parameter(parameters(cls))
        return {name: clusters} | spec if name else spec

    def _loaded(self) -> list[Plugin]:
        return [loaded(path, source) for path, source in self.plugins]

    def marks(self) -> list[str]:
        """What identifies each plugin and each allowed module, with all that it depends on."""
        files = [str(getattr(sys.modules.get(name), "__file__", "")) for name in self.allowed]
        modules = [module_mark(Path(file)) for file in files if file.endswith(".py")]
        return [*(plugin.mark for plugin in self._loaded()), *modules]

    def code(self, kind: str, spec: Spec) -> list[str]:
        """What identifies the code behind a spec, so that edited code never reuses a stored result."""
        marks = []
        for use in names_in(spec):
            if use.startswith(OBJECT):
                marks += self.marks()
                continue
            cls = self.find("adversary" if kind == "adversary" else "part", use)
            package = sys.modules[cls.__module__.partition(".")[0]]
            marks += [cls.__module__, str(getattr(package, "__version__", ""))]
            path = getattr(sys.modules[cls.__module__], "__file__", None)
            if cls.__module__.startswith("advgame_plugin_"):
                marks += [own.mark for own in self._loaded() if own.members["__name__"] == cls.__module__]
            elif path and path.endswith(".py") and package.__name__ not in ("advgame", "sklearn"):
                marks.append(module_mark(Path(path)))
        return marks


_PEERS = {
    "adversary": (),
    "step": ("preprocessing:StandardScaler", "preprocessing:RobustScaler", "preprocessing:MinMaxScaler",
             "decomposition:PCA"),
    "defender": ("cluster:KMeans", "cluster:DBSCAN", "cluster:HDBSCAN", "cluster:AgglomerativeClustering",
                 "mixture:GaussianMixture", "mixture:BayesianGaussianMixture"),
}  # fmt: skip


def _load_plugin(path: str, source: str) -> list[type]:
    members = loaded(path, source).members
    classes = [m for m in members.values() if isinstance(m, type) and m.__module__ == members["__name__"]]
    held = [*classes, *map(type, members.values())]
    if not any(_plays(kind, cls) for kind in (*KINDS, "step") for cls in held):
        raise InputError(f"{path}: no class here has a defend or an attack method; add one")
    return classes


def _set_requests(step: Any, requests: Any) -> None:
    from sklearn import config_context

    with config_context(enable_metadata_routing=True):
        for method, asked in requests.items():
            getattr(step, f"set_{method}_request")(**asked)


def _check_parameters(player: Any) -> None:
    """Refuse a bad parameter before any fit, where the class declares which are good. `FeatureUnion` does not."""
    if hasattr(player, "_parameter_constraints") or type(player).__module__.startswith("advgame."):
        getattr(player, "_validate_params", lambda: None)()


def is_estimator(kind: str, cls: type) -> bool:
    """Whether this is a scikit-learn style clusterer, or for the kind "step", a transformer."""
    if not (hasattr(cls, "get_params") and hasattr(cls, "fit")):
        return False
    if cls.__name__ == "FrozenEstimator":  # it has whatever methods its estimator has
        return kind != "defender"
    if kind != "defender" and hasattr(cls, "fit_transform"):
        return True
    if kind == "step":
        return False
    detects_outliers = any(base.__name__ == "OutlierMixin" for base in cls.__mro__)
    return hasattr(cls, "fit_predict") and not detects_outliers


def _installed(kind: str) -> dict[str, EntryPoint]:
    if kind in ("defender", "part"):
        return registered("defender") | registered("remedy")
    return {} if kind == "step" else registered(kind)


def _defends(cls: type) -> bool:
    return issubclass(cls, Defender)


def _plays(kind: str, cls: type) -> bool:
    if kind == "adversary":
        return issubclass(cls, Adversary)
    return (kind != "step" and _defends(cls)) or is_estimator(kind, cls)


def _takes_any(cls: type) -> bool:
    return any(p.kind == p.VAR_KEYWORD for p in inspect.signature(cls).parameters.values())
